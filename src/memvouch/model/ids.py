"""Identifiers and digests."""

import hashlib
import os
import re
import time
from collections.abc import Iterable

MEMORY = "mem"
EVIDENCE = "evd"
DATASET = "set"
MODEL = "mdl"
FORGETTING = "fgt"
HOLD = "hld"
CASE = "case"

_START_OF_2026 = 1_767_225_600_000
_TICKS_A_MILLISECOND = 256
_last_tick = 0
_MEMORY_ID = re.compile(rf"\b{MEMORY}_[0-9a-f]{{20}}\b")


def new_id(prefix: str) -> str:
    """Time first, so that rows written together are stored together, and a process's ids sort in order."""
    global _last_tick
    now = (time.time_ns() * _TICKS_A_MILLISECOND // 1_000_000 - _START_OF_2026 * _TICKS_A_MILLISECOND) % 2**48
    _last_tick = tick = max(now, _last_tick + 1)
    return f"{prefix}_{tick:012x}{os.urandom(4).hex()}"


def new_salt() -> str:
    return os.urandom(12).hex()


def of_kind(prefix: str, ids: Iterable[str]) -> list[str]:
    start = f"{prefix}_"
    return [record_id for record_id in ids if record_id.startswith(start)]


def is_id(text: str) -> bool:
    """Say whether a text is the id of a memory, of evidence or of a forgetting."""
    return re.fullmatch(rf"(?:{MEMORY}|{EVIDENCE}|{FORGETTING})_[0-9a-f]{{20}}", text) is not None


def is_evidence_id(text: str) -> bool:
    return re.fullmatch(rf"{EVIDENCE}_[0-9a-f]{{20}}", text) is not None


def cited_ids(text: str) -> list[str]:
    """The memory ids in a text, each once, in order."""
    return list(dict.fromkeys(_MEMORY_ID.findall(text))) if f"{MEMORY}_" in text else []


def digest_of(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def salted(salt: str, value: bytes) -> str:
    """A name for a value that stays the same in one tenant and means nothing in another."""
    return hashlib.blake2b(value, key=salt.encode(), digest_size=12).hexdigest()

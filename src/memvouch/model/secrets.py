"""The form of API keys and run tokens. Each names its tenant, so that finding it reads no other's rows."""

import base64
import os
import re

import msgspec
from msgspec import Struct

from memvouch.model.fields import Name

KEY = "mvk"
RUN_TOKEN = "mvr"

_FORM = re.compile(rf"({KEY}|{RUN_TOKEN})_([0-9a-f]{{20}})_[0-9a-f]{{48}}_([A-Za-z0-9_-]+)")


class Address(Struct, frozen=True, array_like=True, omit_defaults=True):
    """What a secret says about itself. Its hash covers this too, so none of it can be changed."""

    tenant: Name
    run_id: Name | None = None
    agent: Name | None = None


def new_secret(record_id: str, address: Address) -> str:
    """For the record with this id, whose prefix says whether it is a key or a run token."""
    suffix = base64.urlsafe_b64encode(msgspec.json.encode(address)).decode().rstrip("=")
    kind, _, number = record_id.partition("_")
    return f"{KEY if kind == 'key' else RUN_TOKEN}_{number}_{os.urandom(24).hex()}_{suffix}"


def read_secret(secret: str) -> tuple[str, Address] | None:
    """The id of its record and its address, or None if it has another form."""
    if (found := _FORM.fullmatch(secret)) is None:
        return None
    kind, number, suffix = found.groups()
    try:
        address = msgspec.json.decode(base64.urlsafe_b64decode(suffix + "=="), type=Address)
    except (ValueError, msgspec.DecodeError):
        return None
    return f"{'key' if kind == KEY else 'tok'}_{number}", address

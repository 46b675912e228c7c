"""Memories in mem0's shapes, and the provenance that keeps what those shapes need."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from memvouch.integrations import wording
from memvouch.integrations.mem0.arguments import IDS
from memvouch.model import limits
from memvouch.model.errors import LimitExceeded
from memvouch.model.fields import checked
from memvouch.model.memory import Memory
from memvouch.model.recall import Item
from memvouch.model.vocabulary import Origin, State
from memvouch.rules.rendering import to_confirm, visible

GONE = (State.REVOKED, State.ERASED)

_METADATA = "metadata."
_FIRST_ID = "first_id"
_FIRST_DATE = "first_date"
_ESCAPE = re.compile(r"\\u....|\\.")
_CONTROL = re.compile(r"[\x7f-\x9f]")
_EVENTS = {State.ACTIVE: "ADD", State.PENDING: "HELD", State.APPROVED: "HELD"}


def provenance_of(metadata: Mapping[str, Any] | None) -> dict[str, str]:
    """As in mem0, metadata cannot set an id."""
    plain = checked(metadata or {}, dict[str, Any], "The metadata")
    return {_METADATA + name: _as_json(name, value) for name, value in plain.items() if name not in IDS}


def _as_json(name: str, value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    length = len(value) if isinstance(value, str) else len(_ESCAPE.sub("_", text))
    if length > limits.NAME_CHARS:
        raise LimitExceeded(
            f"The metadata {name!r} has {length:,} characters, and the limit is {limits.NAME_CHARS}. Shorten it."
        )
    # JSON leaves these control characters as they are, and provenance takes none.
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def lacks(memory: Memory, noted: Mapping[str, str]) -> bool:
    """Whether some of this metadata is not the memory's."""
    stored = _metadata(memory.provenance)
    return any(name not in stored or stored[name] != value for name, value in _metadata(noted).items())


def provenance_after(old: Memory) -> dict[str, str]:
    """An update is a new memory that supersedes the old. To the caller it keeps the first one's id and date."""
    return {_FIRST_ID: old.id, _FIRST_DATE: old.observed_at.isoformat(), **old.provenance}


def id_of(memory: Memory) -> str:
    return memory.provenance.get(_FIRST_ID, memory.id)


def filterable(memory: Memory) -> dict[str, Any]:
    return {**_metadata(memory.provenance), **_fields(memory)}


def entry(item: Item, memory: Memory) -> dict[str, Any]:
    """For a memory that has passed the checks, as this item."""
    return {
        "id": id_of(memory),
        "memory": visible(
            "\n".join(
                filter(None, [item.text, item.update, to_confirm(item.observed_at) if item.due else None])
            )
        ),
        "hash": memory.digest,
        "metadata": _metadata(memory.provenance) or None,
        **_fields(memory),
        "citation": item.citation,
        "rendered": item.rendered,
        **({"outdated_by": item.outdated_by} if item.outdated_by else {}),
        **({"due": True} if item.due else {}),
    }


def added(memory: Memory) -> dict[str, Any]:
    event = _EVENTS.get(memory.state, "NONE")
    text = visible(memory.text) if event == "ADD" else wording.outcome(memory)
    return {
        "id": id_of(memory),
        "memory": text,
        "event": event,
        **_author(memory),
        "state": str(memory.state),
    }


def history(versions: Sequence[Memory], shown: Mapping[str, str]) -> list[dict[str, Any]]:
    """`shown` has, by id, the text of each version that passed the checks."""
    first, last = versions[0], versions[-1]
    texts = [visible(shown[version.id]) if version.id in shown else None for version in versions]
    events = [("UPDATE" if number else "ADD", version) for number, version in enumerate(versions)]
    events += [("DELETE", last)] if last.state in GONE else []
    return [
        {
            "id": f"{version.id}-{event.lower()}",
            "memory_id": first.id,
            "old_memory": before,
            "new_memory": after,
            "event": event,
            "created_at": first.written_at.isoformat(),
            "updated_at": version.written_at.isoformat(),
            "is_deleted": event == "DELETE",
            **_author(version),
            **({} if version.id in shown else {"actor_id": None}),
        }
        for (event, version), before, after in zip(events, [None, *texts], [*texts, None], strict=False)
    ]


def _fields(memory: Memory) -> dict[str, str]:
    last_day = memory.expires_at and (memory.expires_at - timedelta(microseconds=1)).date()
    fields = {
        "created_at": memory.provenance.get(_FIRST_DATE, memory.observed_at.isoformat()),
        "updated_at": memory.written_at.isoformat(),
        "expiration_date": last_day.isoformat() if last_day else None,
        **{name: memory.scope.get(name) for name in IDS},
        **_author(memory),
    }
    return {name: value for name, value in fields.items() if value}


def _metadata(provenance: Mapping[str, str]) -> dict[str, Any]:
    noted = provenance.items()
    return {
        name.removeprefix(_METADATA): json.loads(value) for name, value in noted if name.startswith(_METADATA)
    }


def _author(memory: Memory) -> dict[str, str | None]:
    role = "assistant" if memory.origin is Origin.AGENT else str(memory.origin)
    return {"actor_id": memory.speaker and visible(memory.speaker), "role": role}

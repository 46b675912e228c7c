"""Values as the pages say them."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime

DONE = {
    "reopened": "The decision is undone, and waits to be made again.",
    "only_skipped": "Only the notes that you skipped are left.",
    "approved": "Approved. It is not in use until it has been released.",
    "put_in_use": "Released. It is in use.",
    "rejected": "Rejected.",
    "revised": "Saved as a new revision. Check what a model would get, then approve it.",
    "misread": "Recorded as misread. It still needs an approval.",
    "action_approved": "The action is approved, for one use.",
    "action_rejected": "The action is refused.",
    "labelled": "Your label is recorded.",
    "opened": "The incident is open.",
    "cleared": "Cleared.",
    "closed": "Closed.",
    "still_withheld": "That is recorded, but something else still withholds a memory here.",
    "overridden": "Your override is recorded. It approves nothing.",
    "restricted": "Restricted. Only those who hold the label get it, or anything drawn from it.",
    "recheck_asked": "It is in the reviewers' inbox. It stays as it is until they decide.",
    "withheld": "Withheld. No run gets it until someone puts it back.",
    "reinstated": "It is no longer withheld.",
    "wording_restored": "Rolled back. The earlier wording is in use.",
    "struck": "That reading is struck out. The words themselves are still remembered.",
    "promoted": "Promoted.",
    "rolled_back": "Rolled back. No run gets this version now.",
    "signed_out": "You have signed out.",
}

_TONES = {
    word: tone
    for tone, words in {
        "good": "active passed pass full success followed holds permitted",
        "info": "instruction pending approved running shadow canary open question",
        "warn": "weakening due suspect inconclusive stale escalated withheld ignored",
        "bad": "bypass revoked failed fail failure tainted rolled_back misapplied denied",
    }.items()
    for word in words.split()
}
PLAIN = {
    "instruction": "Steers the agent",
    "weakening": "Weakens a check",
    "bypass": "Bypasses a control",
    "suspect": "Withheld",
    "due": "Needs a recheck",
    "active": "In use",
    "pending": "Waiting",
    "superseded": "Replaced",
    "tainted": "Holds something taken back",
}
"""What a badge says, where the store's own word would need explaining."""
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_WHEN_EMPTY = {"uses": "any use", "audience": "everyone in scope"}


def tone(word: str) -> str:
    return _TONES.get(word, "plain")


def label(word: str) -> str:
    return word.replace("_", " ").capitalize()


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    for unit, size in _UNITS:
        if seconds >= size:
            return count(round(seconds / size), unit)
    return count(max(0, round(seconds)), "second")


def age(moment: datetime, now: datetime) -> str:
    seconds = (now - moment).total_seconds()
    if abs(seconds) < 60:
        return "just now"
    return f"{duration(seconds)} ago" if seconds > 0 else f"in {duration(-seconds)}"


def day(moment: date) -> str:
    moment = moment.astimezone(UTC) if isinstance(moment, datetime) else moment
    return f"{moment.day} {moment:%b %Y}"


def minute(moment: datetime) -> str:
    return f"{day(moment)}, {moment.astimezone(UTC):%H:%M} UTC"


def pairs(values: Mapping[str, object], separator: str = ", ") -> str:
    return separator.join(name if value is None else f"{name}={value}" for name, value in values.items())


def excerpt(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def without_commands(reason: str) -> str:
    """A held note's reason ends with the command that decides on it, and the page has buttons for that."""
    sentences = re.split(r"(?<=\.) ", reason)
    return " ".join(sentence for sentence in sentences if "`memvouch " not in sentence) or reason


def short(record_id: str) -> str:
    """A minted id starts with its time, so its end tells it apart. A host's own name for a run is kept."""
    prefix, _, digits = record_id.partition("_")
    return f"{prefix}_…{digits[-6:]}" if len(prefix) == 3 and len(digits) == 20 else excerpt(record_id, 40)


def plainly(value: object) -> str:
    """Say a tool's parameters or result without braces. Texts keep their quotes, so none can pass for two."""
    if isinstance(value, Mapping):
        return ", ".join(
            f"{name if name.isidentifier() else as_json(name)}: {as_json(one)}" for name, one in value.items()
        )
    return as_json(value)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def field(name: str, value: object) -> str:
    if value in (None, (), {}):
        return "no use" if (name, value) == ("uses", ()) else _WHEN_EMPTY.get(name, "")
    if isinstance(value, Mapping):
        return pairs(value)
    if isinstance(value, tuple):
        return ", ".join(value)
    return minute(value) if isinstance(value, datetime) else str(value)

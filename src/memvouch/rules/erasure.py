"""What an erasure covers, and what the retention periods remove."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from memvouch.model.memory import Content, Record
from memvouch.model.policy import Privacy
from memvouch.model.vocabulary import Kind, State
from memvouch.rules import life
from memvouch.rules.likeness import quotes

NOT_REACHED = (
    "Backups and exports made before now. `memvouch restore` erases it again from a restored database.",
    "Text that was already given to a model, and the logs of the host and the model's provider.",
    "Files and transcripts that it was read from, and a short fingerprint that keeps it from being read again.",
    "The memories that an erased one was derived from, and their evidence.",
    "Text elsewhere that mentions the same thing with no link to it.",
    "Run ids, and the names of writers and reviewers in the ledger and its receipts.",
)


def is_about(content: Content, person: str, privacy: Privacy) -> bool:
    named = (pairs.get(key) for pairs in (content.scope, content.about) for key in privacy.person_keys)
    return content.speaker == person or person in named


def repeats(sibling: Content, erased_texts: Iterable[str]) -> bool:
    """Whether a memory that shares evidence with an erased one must go too, as it holds the same words."""
    return sibling.kind is Kind.MESSAGE or any(quotes(text, sibling.text) for text in erased_texts)


def is_past_retention(record: Record, days: float | None, now: datetime) -> bool:
    """Counted from when it stopped being usable. Retention never touches what is in use or waiting."""
    if days is None or record.state in life.WAITING | {State.SUSPECT, State.ERASED}:
        return False
    unusable_since = record.marks.ended_at or record.review_at
    return unusable_since is not None and now >= unusable_since + timedelta(days)

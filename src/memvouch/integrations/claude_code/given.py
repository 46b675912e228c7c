"""What a session's context already holds, so that no note is added to it twice."""

import hashlib
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from memvouch.integrations.claude_code.handover import Handover
from memvouch.model.recall import Recall

_RESUMED_WITHIN_DAYS = 30


class Given:
    """For each note, a digest of the words that the model last saw. Losing this only repeats a note."""

    def __init__(self, home: Path, run_id: str) -> None:
        self._handover = Handover(home, "given", _RESUMED_WITHIN_DAYS)
        self._name = run_id

    def tidy(self) -> None:
        self._handover.tidy(keeping=[self._name])

    def forget(self) -> None:
        self._handover.take(self._name)

    def news_in(self, found: Recall) -> Recall:
        """Keep what the context lacks or holds in other words, and note that it is given."""
        lines = {item.id: item.rendered for item in found.items} | {q.id: q.text for q in found.questions}
        held = self._handover.read(self._name) or {}
        digests = {id: hashlib.sha256(line.encode()).hexdigest()[:8] for id, line in lines.items()}
        new = {id: digest for id, digest in digests.items() if held.get(id) != digest}
        if new:
            with suppress(OSError):
                self._handover.leave(self._name, held | new)
        return replace(
            found,
            items=[item for item in found.items if item.id in new],
            questions=[question for question in found.questions if question.id in new],
            more=found.more and bool(new),
        )

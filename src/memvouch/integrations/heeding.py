"""Honouring a user's request to forget, in a framework whose turns are not stored."""

import logging
from collections import deque
from collections.abc import Sequence

from msgspec.structs import replace

from memvouch.api.methods import link_of
from memvouch.api.run import Run
from memvouch.integrations.toolset import in_a_tool
from memvouch.model import limits
from memvouch.model.errors import Unavailable
from memvouch.operations.write.ingest import take_in, turns_of
from memvouch.understanding.forget_requests import may_ask

log = logging.getLogger("memvouch")

_HEEDED: deque[tuple[str, int, int]] = deque(maxlen=1_000)


def heed(run: Run, said: Sequence[str]) -> None:
    """Honour a request to forget in the last of the user's messages.

    A framework calls the model many times for one message. It is heeded once, so that what the agent notes in
    answer to it stays.
    """
    if (
        not said
        or in_a_tool()
        or not may_ask(said[-1])
        or (message := (run.id, len(said), hash(said[-1]))) in _HEEDED
    ):
        return
    turns = turns_of({"role": "user", "content": text[: limits.EVIDENCE_CHARS]} for text in said[-2:])
    try:
        take_in(link_of(run), [replace(turn, heeded=True) for turn in turns[:-1]] + turns[-1:], [])
    except Unavailable as error:
        log.warning("%s A request to forget may have been missed.", error)
    else:
        _HEEDED.append(message)

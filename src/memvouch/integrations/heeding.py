"""Honouring a user's request to forget, in a framework whose turns are not stored."""

import logging
from collections import deque
from collections.abc import Sequence
from typing import cast
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from memvouch.api.methods import link_of
from memvouch.api.run import Run, RunLink
from memvouch.engine.operation import Link
from memvouch.integrations.toolset import in_a_tool
from memvouch.model import limits
from memvouch.model.errors import Unavailable
from memvouch.operations.write.ingest import take_in, turns_of
from memvouch.understanding.forget_requests import may_ask

log = logging.getLogger("memvouch")

_HEEDED: WeakKeyDictionary[Link, deque[tuple[str, int, int]]] = WeakKeyDictionary()
"""For each open store, since a run's id is unique only in one."""
_MOST_HEEDED = 1_000


def heed(run: Run, said: Sequence[str]) -> None:
    """Honour a request to forget in the last of the user's messages.

    A framework calls the model many times for one message. It is heeded once, so that what the agent notes in
    answer to it stays.
    """
    if not said or in_a_tool():
        return
    heeded = _HEEDED.setdefault(cast("RunLink", link_of(run)).store, deque(maxlen=_MOST_HEEDED))
    if (message := (run.id, len(said), hash(said[-1]))) not in heeded and heed_anew(run, said):
        heeded.append(message)


def heed_anew(run: Run, said: Sequence[str]) -> bool:
    """Honour a request in a message that has just been typed, and say whether one may have been."""
    if not may_ask(said[-1]):
        return False
    turns = turns_of({"role": "user", "content": text[: limits.EVIDENCE_CHARS]} for text in said[-2:])
    try:
        take_in(link_of(run), [replace(turn, heeded=True) for turn in turns[:-1]] + turns[-1:], [])
    except Unavailable as error:
        log.warning("%s A request to forget may have been missed.", error)
        return False
    return True

"""What the tests share: a clock that they move, an embedder that needs no model, and short ways to write."""

import re
import zlib
from datetime import UTC, datetime, timedelta

import numpy as np

START = datetime(2026, 10, 12, 9, tzinfo=UTC)
ANA = {"user": "ana"}


class Clock:
    def __init__(self):
        self.now = START

    def __call__(self):
        return self.now

    def advance(self, **duration):
        self.now += timedelta(**duration)


class WordEmbedder:
    """Texts are alike as far as they share words of four letters or more. Set `failing` to make it raise."""

    name = "test-words"
    failing = False

    def __call__(self, texts):
        if self.failing:
            raise RuntimeError("the embedder is down")
        vectors = np.zeros((len(texts), 384), np.float32)
        for row, text in enumerate(texts):
            for word in re.findall(r"\w{4,}", text.casefold()):
                vectors[row, zlib.crc32(word.encode()) % 384] += 1
        return vectors


def remember(store, text, *, scope=ANA, origin="user", at=None, agent="support", **fields):
    """One note with evidence of its own, in a run of its own."""
    with store.run(agent, scope=scope) as run:
        return run.remember(text, evidence=run.observe(text, origin=origin, at=at), **fields)


def person(store, name, *roles):
    """The store as someone who holds these roles."""
    if roles:
        store.access.grant(name, role=roles)
    return store.acting_as(name)


def approve(store, note, *roles):
    """Approved and released by two other people, as a server requires."""
    labels = list(note.audience)
    store.access.grant("rita", role=["reviewer", *roles], audience=labels)
    store.access.grant("remy", role="releaser", audience=labels)
    store.acting_as("rita").review.approve(note.id, digest=note.digest)
    return store.acting_as("remy").review.release(note.id)


def released(store, text, **fields):
    return approve(store, remember(store, text, **fields))


def recall(store, query, *, scope=ANA, agent="support", requester=None, **criteria):
    with store.run(agent, scope=scope, requester=requester) as run:
        return run.recall(query, **criteria)


def recalled(store, query, **arguments):
    """The ids that a recall supplies. A degraded one fails the test, so that it cannot pass for an empty one."""
    found = recall(store, query, **arguments)
    assert not found.degraded
    return [item.id for item in found.items]

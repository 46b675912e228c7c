"""Where each format's frozen store is, and all that a user can ask of one."""

from pathlib import Path

import msgspec

from tests.operations.learning.support import WEB
from tests.support import ANA, recall, remember

FORMATS = Path(__file__).with_name("formats")

REWORDED = {"reason", "reasons", "rendered", "notice"}
"""A later release may put these better."""


def differences(then, now, path=""):
    """Where an answer has lost or changed something. It may have gained fields, and a cited day its zone."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name in then.keys() - REWORDED:
            yield from differences(then[name], now.get(name, "(missing)"), f"{path}.{name}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{path}[{number}]")
    elif then != now and then != str(now).replace(" UTC]", "]"):
        yield f"{path}: {then!r} became {now!r}"


def answers_of(store):
    memories = [memory.id for memory in (*store.memories.list(), *store.memories.list(state="erased"))]
    runs = [run.id for run in store.traces.runs()]
    datasets = store.training.list()
    read = {
        "memories": [store.memories.get(id) for id in memories],
        "history": [store.memories.history(id) for id in memories],
        "evidence": [store.memories.evidence(id) for id in memories],
        "derived": [[memory.id for memory in store.memories.derived(id)] for id in memories],
        "traces": [store.traces.get(id) for id in runs],
        "queue": [store.review.queue(), store.review.queue(bypass=True), store.review.approved()],
        "defects": store.review.defects(),
        "requests": store.actions.requests(),
        "grants": store.access.list(),
        "incidents": store.incidents.list(),
        "follow_ups": [store.follow_ups.list(), store.follow_ups.list(closed=True)],
        "policies": store.policy.history(),
        "checkpoint": store.ledger.checkpoint(),
        "feedback": [store.feedback.list(), store.feedback.counts()],
        "evaluations": store.evaluations.list(),
        "releases": store.releases.list(),
        "training": [datasets, [store.training.preview(dataset.id) for dataset in datasets]],
    }
    return msgspec.json.decode(msgspec.json.encode(read | _used(store)))


def _used(store):
    """These change the store, so they come last."""
    questions = (
        "When does the depot open?",
        "包裹",
        "quokka",
        "retry a refund",
        "safe cellar",
        "short answers",
    )
    with store.run("coder", scope=WEB) as run:
        served = [run.get_release(name).text for name in ("system", "model")]
    with store.run("support", scope=ANA) as run:
        repeated = run.ingest([{"role": "assistant", "content": "Your parcel is at the harbour."}])[0].id
    return {
        "served": served,
        "recalled": {text: [item.id for item in recall(store, text, limit=1).items] for text in questions},
        "repeated": repeated,
        "vouched": [memory.text for memory in store.review.vouch()],
        "came_back": remember(store, "Refunds get a second try", kind="fact").state,
    }

"""Calls that nothing ties into a conversation, so that each is a run of its own."""

from memvouch.api.methods import link_of
from memvouch.api.run import Run
from memvouch.model.vocabulary import Origin
from memvouch.operations.recall.runs import labels_held


class LoneCalls:
    """One may repeat what another read, so a write takes the labels of all that its scope's calls were given."""

    def __init__(self) -> None:
        self._labels: dict[frozenset[tuple[str, str]], set[str]] = {}

    def before_a_write(self, run: Run) -> None:
        if labels := self._labels.get(frozenset(run.scope.items())):
            run.observe("What earlier calls read.", origin=Origin.AGENT, audience=sorted(labels.copy()))

    def after_a_read(self, run: Run) -> None:
        if labels := labels_held(link_of(run)):
            self._labels.setdefault(frozenset(run.scope.items()), set()).update(labels)

"""Splitting by root incident: whatever shares a source, however indirectly, stays on one side."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from memvouch.model.errors import InvalidInput
from memvouch.model.evaluation import PlannedCase
from memvouch.model.ids import digest_of
from memvouch.rules.rendering import wording


def incidents_of(sources: Sequence[Iterable[Hashable]]) -> list[int]:
    """A number for each item, from 1, that is equal for items joined by a chain of shared sources."""
    parents = list(range(len(sources)))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    first_with: dict[Hashable, int] = {}
    for item, names in enumerate(sources):
        for name in names:
            parents[root(item)] = root(first_with.setdefault(name, item))
    numbers: dict[int, int] = {}
    return [numbers.setdefault(root(item), len(numbers) + 1) for item in range(len(sources))]


def held_out_incidents(incidents: Collection[int], share: float, seed: str) -> set[int]:
    """About `share` of them, and of two or more at least one on each side."""
    shuffled = sorted(set(incidents), key=lambda incident: digest_of(f"{seed}:{incident}"))
    return set(shuffled[: min(max(round(share * len(shuffled)), 1), len(shuffled) - 1)])


def question_of(text: str) -> str:
    return digest_of(wording(text))


def incidents_without_leak(
    cases: Sequence[PlannedCase],
    origins: Mapping[str, Collection[str]],
    made_from: Collection[str],
    questions: Collection[str],
) -> list[int]:
    """Each case's incident. `origins` are what each source goes back to; the rest describe the change."""
    sources = [
        {case.name, case.fingerprint, *case.sources, *(o for s in case.sources for o in origins.get(s, ()))}
        for case in cases
    ]
    *incidents, of_the_change = incidents_of([*sources, made_from])
    seen = {incident: case.name for case, incident in zip(cases, incidents, strict=True) if not case.held_out}
    for case, incident in zip(cases, incidents, strict=True):
        if not case.held_out:
            continue
        if incident in seen:
            raise _leak(case, f"shares a root incident with {seen[incident]!r}, which is not held out")
        if incident == of_the_change:
            raise _leak(case, "comes from the incident that the change was made from")
        if case.question in questions:
            raise _leak(case, "asks what one of the change's own examples asks")
    return incidents


def _leak(case: PlannedCase, why: str) -> InvalidInput:
    return InvalidInput(
        f"The split leaks: the held-out case {case.name!r} {why}. Give it `held_out: false`, or remove it."
    )

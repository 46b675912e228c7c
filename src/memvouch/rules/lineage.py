"""What evidence and memories inherit. Short of a review, derivation never widens, extends or corroborates."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import replace

from memvouch.model import limits
from memvouch.model.errors import InvalidInput, LimitExceeded
from memvouch.model.governance import FIELDS, Merge
from memvouch.model.memory import Content, Evidence, Record
from memvouch.model.recall import HISTORICAL_CONTEXT, HYPOTHESIS_GENERATION
from memvouch.model.vocabulary import CausalStatus, Kind, Origin, State, highest

_CLOCK_SKEW = timedelta(seconds=30)
_CERTAINTY = list(CausalStatus)
_LEAST_TRUSTED_FIRST = (Origin.USER, Origin.TOOL, Origin.OPERATOR)

_LISTED_ON_REPEAT = 8
"""Each repeat is a revision, so one that listed all the evidence so far would grow with the square."""
_DERIVED = {name: field.derived for name, field in FIELDS.items() if field.derived is not Merge.OWN}
_REPEATED = {name: field.repeated for name, field in FIELDS.items() if field.repeated is not Merge.OWN}

TAKEN_BACK = frozenset({State.REVOKED, State.ERASED})


def any_taken_back(origins: Iterable[Evidence | Record]) -> bool:
    return any(origin.state in TAKEN_BACK for origin in origins)


def date_of_evidence(claimed: datetime | None, now: datetime) -> datetime:
    if claimed is not None and claimed > now + _CLOCK_SKEW:
        raise InvalidInput(
            f"Evidence is dated {claimed.isoformat()}, in the future. Check `at` and its zone."
        )
    return min(claimed or now, now)


def root_evidence(evidence: Evidence, parents: Sequence[Evidence], sources: Sequence[Record]) -> Evidence:
    """New evidence is its own root, unless it is the agent's word or derives from something else."""
    if not parents and not sources:
        if evidence.origin is Origin.AGENT:
            return evidence
        return replace(evidence, roots=(evidence.id,), rooted_at=evidence.at)
    dates = [p.rooted_at for p in parents if p.rooted_at] + [s.content.observed_at for s in sources]
    origins: list[Evidence | Record] = [*parents, *sources]
    return replace(
        evidence,
        derived_from=tuple(origin.id for origin in origins),
        memories=_union([s.id for s in sources], *(p.memories for p in parents)),
        audience=_labels(evidence.audience, parents, sources),
        roots=_roots(parents, sources),
        rooted_at=min(evidence.at, max(dates, default=evidence.at)),
        depth=_depth(parents, sources),
        state=State.REVOKED if any_taken_back(origins) else State.ACTIVE,
    )


def inherit(draft: Content, evidence: Sequence[Evidence], sources: Sequence[Record]) -> Content:
    """A draft with the origin, date, roots and bounds that its evidence and sources impose."""
    contents = [replace(source.content, audience=tuple(source.audience)) for source in sources]
    rooted = [item for item in evidence if item.roots and item.origin is not Origin.AGENT]
    dates = (
        [item.rooted_at or item.at for item in rooted]
        or [content.observed_at for content in contents]
        or [item.rooted_at or item.at for item in evidence]
    )
    least_risk = highest(draft.least_risk, *(content.risk for content in contents))
    draft = replace(
        draft,
        kind=Kind.INFERENCE if _launders_a_guess(draft, contents) else draft.kind,
        risk=highest(draft.risk, least_risk),
        least_risk=least_risk,
        audience=_labels(draft.audience, evidence, ()),
        observed_at=max(dates),
        evidence=tuple(item.id for item in evidence),
        derived_from=tuple(source.id for source in sources),
        roots=_roots(evidence, sources),
        depth=_depth(evidence, sources),
        quoted=any(_is_all_of(draft, item) for item in rooted or evidence),
        **_origins(item.origin for item in rooted),
        **_bounds_of_kind(draft),
    )
    return _merged(draft, contents, _DERIVED) if contents else draft


def ancestors(record: Record, known: Mapping[str, Record]) -> list[tuple[Record | None, Record, bool]]:
    """Each (source, the memory made from it, whether a review stands between that source and `record`).

    A source comes once for each memory made from it, since only one of them may have replaced it. One that
    is not in `known` is None, and a caller must treat it as lost.
    """
    found: list[tuple[Record | None, Record, bool]] = []
    seen: set[tuple[str, bool]] = set()
    frontier = [(record, record.reviewed)]
    while frontier:
        child, reviewed = frontier.pop()
        for source_id in child.content.derived_from:
            source = known.get(source_id)
            found.append((source, child, reviewed))
            if source is not None and (step := (source_id, reviewed or source.reviewed)) not in seen:
                seen.add(step)
                frontier.append((source, step[1]))
    return found


def corroborated(earlier: Record, again: Content) -> Content:
    """The same statement, now resting on the evidence of both. It lists the latest, and `later_roots` the rest."""
    before = earlier.content
    # An end that had come by the time of the new evidence does not bind it.
    in_force = earlier.expires_at if earlier.expires_at and earlier.expires_at > again.observed_at else None
    listed = max(_LISTED_ON_REPEAT, len(again.evidence), len(again.roots))
    return replace(
        _merged(again, [replace(before, expires_at=in_force)], _REPEATED),
        id=before.id,
        derived_from=tuple(source for source in again.derived_from if source != before.id),
        evidence=_union(before.evidence, again.evidence)[-listed:],
        roots=_union(before.roots, again.roots)[-listed:],
        observed_at=max(before.observed_at, again.observed_at) if before.roots else again.observed_at,
        since=min(before.first_observed_at, again.observed_at),
        **_origins([*before.origins, *again.origins]),
    )


def later_roots(serving: Record, successor: Content) -> tuple[str, ...]:
    """What supports a memory, and its next revision does not list."""
    roots = _union(serving.marks.later_roots, serving.content.roots)
    return tuple(root for root in roots if root not in successor.roots)


def _is_all_of(draft: Content, evidence: Evidence) -> bool:
    """All of what this run saw and nothing else: a cut can reverse a sentence, and an addition can steer."""
    unadorned = (
        not draft.conditions and draft.key is None and (draft.kind is Kind.MESSAGE or not draft.speaker)
    )
    return unadorned and draft.text == evidence.text and draft.run_id == evidence.run_id


def _launders_a_guess(draft: Content, sources: Sequence[Content]) -> bool:
    return draft.kind not in (Kind.LESSON, Kind.EPISODE) and any(s.kind is Kind.INFERENCE for s in sources)


def _origins(origins: Iterable[Origin]) -> dict[str, Any]:
    given = set(origins)
    first, *others = [origin for origin in _LEAST_TRUSTED_FIRST if origin in given] or [Origin.AGENT]
    return {"origin": first, "other_origins": tuple(others)}


def _bounds_of_kind(draft: Content) -> dict[str, Any]:
    if draft.kind is not Kind.EPISODE:
        return {}
    return {
        "uses": (HISTORICAL_CONTEXT, HYPOTHESIS_GENERATION) if draft.uses is None else draft.uses,
        "causal_status": draft.causal_status or CausalStatus.NOT_ESTABLISHED,
    }


def _merged(own: Content, others: Sequence[Content], how: Mapping[str, Merge]) -> Content:
    values = {name: [getattr(content, name) for content in (own, *others)] for name in how}
    return replace(own, **{name: _merge(how[name], values[name]) for name in how})


def _merge(how: Merge, own_then_theirs: Sequence[Any]) -> Any:
    own, *theirs = own_then_theirs
    given = [value for value in own_then_theirs if value is not None]
    if not given or how is Merge.OWN:
        return own
    match how:
        case Merge.OWN_FIRST:
            return given[0]
        case Merge.THEIRS_FIRST:
            return next((value for value in theirs if value is not None), own)
        case Merge.UNION if isinstance(own, dict):
            return {name: value for pairs in (*theirs, own) for name, value in pairs.items()}
        case Merge.UNION:
            return tuple(sorted(set().union(*given)))
        case Merge.INTERSECTION:
            return tuple(sorted(set(given[0]).intersection(*given)))
        case Merge.ALL:
            return all(given)
        case Merge.LEAST_CERTAIN:
            return min(given, key=_CERTAINTY.index)


def _labels(own: Iterable[str], evidence: Sequence[Evidence], sources: Sequence[Record]) -> tuple[str, ...]:
    origins: list[Evidence | Record] = [*evidence, *sources]
    return tuple(sorted(set(own).union(*(origin.audience for origin in origins))))


def _roots(evidence: Sequence[Evidence], sources: Sequence[Record]) -> tuple[str, ...]:
    return _union(*(item.roots for item in evidence), *(source.content.roots for source in sources))


def _union(*groups: Iterable[str]) -> tuple[str, ...]:
    """In order, each once, and only the latest when there are very many: support is then a lower bound."""
    return tuple(dict.fromkeys(name for group in groups for name in group))[-limits.LIST_ITEMS :]


def _depth(evidence: Sequence[Evidence], sources: Sequence[Record]) -> int:
    depth = max([item.depth for item in evidence] + [source.content.depth + 1 for source in sources])
    if depth > limits.LINEAGE_DEPTH:
        raise LimitExceeded(
            f"This is more than {limits.LINEAGE_DEPTH} derivations from its evidence. Derive it from the original."
        )
    return depth

"""Looking at memories and evidence, for the people who answer for them. Agents use recall."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import REJECTIONS
from memvouch.engine.unit import Unit
from memvouch.engine.views import content_fields, memory_view, memory_views
from memvouch.model import ids, limits
from memvouch.model.access import Duty
from memvouch.model.fields import Count, Ids, Name, Scope, Text
from memvouch.model.memory import Evidence, Memory, Record
from memvouch.model.overview import Lineage, Node
from memvouch.model.review import Act, Revision
from memvouch.model.run import Exposure
from memvouch.model.vocabulary import Kind, Risk, State
from memvouch.rules import life, review
from memvouch.rules.rendering import normalised
from memvouch.storage import finding, lineage, memories, reviews, runs, scopes

Limit = Annotated[int, Meta(ge=1, le=limits.LIST_ITEMS)]


@operation("memories.get", Duty.INSPECT)
def get(context: Context, id: Name) -> Memory:
    """A memory as it stands now: its released revision, or the waiting one if it was never released."""
    with context.reading() as unit:
        return memory_view(unit, unit.reach(id))


@operation("memories.list", Duty.INSPECT)
def list_memories(
    context: Context,
    *,
    scope: Scope | None = None,
    state: State | None = None,
    kind: Kind | None = None,
    risk: Risk | None = None,
    key: Name | None = None,
    containing: Text | None = None,
    limit: Count | None = None,
    after: Name | None = None,
    newest_first: bool = False,
) -> list[Memory]:
    """Every memory whose scope contains these pairs, in the order of writing. Erased ones only when asked for.

    For pages, give a `limit`, and as `after` the id of the last memory of the page before.
    """
    with context.reading() as unit:
        records = memories.scan(
            unit.tx,
            unit.names,
            scope=scope,
            states=life.stored_as(state),
            kind=kind,
            risk=risk,
            key=key,
            after=None if after is None else unit.reach(after),
            newest_first=newest_first,
        )
        words = normalised(containing or "").casefold()
        wanted = (
            record
            for record in records
            if key in (None, record.content.key)
            and words in record.content.text.casefold()
            and unit.sees(record)
            and not (words and unit.is_in_closed_archive(record))
            and (state is None or unit.state_of(record)[0] is state)
        )
        return memory_views(unit, islice(wanted, limit))


@operation("memories.in_use_page", Duty.INSPECT, internal=True)
def in_use_page(
    context: Context, scope: Scope, *, limit: Count | None = None, after: Name | None = None
) -> list[Memory]:
    """As `memories.list`, for those that are active or due."""
    with context.reading() as unit:
        last = None if after is None else unit.reach(after)
        records = memories.scan(unit.tx, unit.names, scope=scope, states=[State.ACTIVE], after=last)
        wanted = (
            record
            for record in records
            if unit.sees(record) and unit.state_of(record)[0] is not State.SUSPECT
        )
        return memory_views(unit, islice(wanted, limit))


@operation("memories.history", Duty.INSPECT)
def history(context: Context, id: Name) -> list[Revision]:
    """Every revision of a memory, oldest first, with its receipts and events."""
    with context.reading() as unit:
        return [r for r in revisions_of(unit, unit.reach(id)) if unit.may_inspect(r.scope, r.audience)]


@operation("memories.derived", Duty.INSPECT)
def derived(context: Context, id: Name) -> list[Memory]:
    """All that derives from a memory, nearest first."""
    with context.reading() as unit:
        found = ids.of_kind(ids.MEMORY, lineage.with_descendants(unit.tx, [unit.reach(id).id])[1:])
        return memory_views(unit, unit.visible_records(found))


@operation("memories.exposures", Duty.INSPECT)
def exposures(context: Context, id: Name) -> list[Exposure]:
    """Each run that was given a memory."""
    with context.reading() as unit:
        return runs.exposures_to(unit.tx, [unit.reach(id).id])


@operation("memories.evidence", Duty.INSPECT)
def evidence(context: Context, id: Name) -> list[Evidence]:
    """The evidence of a memory and of its waiting revision; or, for the id of a piece of evidence, that piece."""
    with context.reading() as unit:
        if ids.of_kind(ids.EVIDENCE, [id]):
            return [unit.reach_evidence(id)]
        record = unit.reach(id)
        if unit.is_in_closed_archive(record):
            return []
        waiting = reviews.submission_of(unit.tx, id)
        wanted = [
            *record.content.evidence,
            *record.marks.later_roots,
            *record.marks.rechecks,
            *(waiting.content.evidence if waiting else ()),
        ]
        found = lineage.load_evidence(unit.tx, wanted)
        shown = [
            item for item in found if unit.may_inspect(item.scope or record.content.scope, item.audience)
        ]
        return sorted(shown, key=lambda item: wanted.index(item.id))


def revisions_of(unit: Unit, record: Record) -> list[Revision]:
    receipts = reviews.receipts_of(unit.tx, record.id)
    events = unit.events_about([record.id])[record.id]
    waiting = reviews.submission_of(unit.tx, record.id)
    found = []
    for content, digest, _ in memories.revisions_of(unit.tx, [record.id]):
        own = [receipt for receipt in receipts if receipt.digest == digest]
        acts = {receipt.act for receipt in own}
        if digest == record.digest or record.state is State.ERASED:
            state, reason = unit.state_of(record)
        elif waiting is not None and digest == waiting.digest:
            state, reason = review.submission_state(waiting, unit.now), waiting.reason
        elif content.revision in record.marks.rolled_back:
            state, reason = State.SUPERSEDED, "It was rolled back."
        elif Act.REJECTION in acts:
            why = REJECTIONS.get(unit.tx, digest)
            state, reason = State.REJECTED, f"A reviewer rejected this revision{f': {why}' if why else '.'}"
        else:
            state, reason = State.SUPERSEDED, "Another revision took its place."
        reviewed = Act.APPROVAL in acts or any(
            r.act is Act.RELEASE and r.role != review.POLICY_ROLE for r in own
        )
        found.append(
            Revision(
                **content_fields(unit, record, content, reviewed or Act.RELEASE not in acts),
                digest=digest,
                state=state,
                reason=reason,
                review_at=record.review_at if digest == record.digest else None,
                reviewed=reviewed,
                receipts=own,
                events=[event for event in events if event.digest == digest],
            )
        )
    return found


@operation("memories.scopes", Duty.INSPECT, internal=True)
def scopes_in_use(context: Context, scope: Scope) -> list[dict[str, str]]:
    """The scopes that contain these pairs and hold an active memory that the caller may see."""
    with context.reading() as unit:
        found = []
        for scope_id in sorted(scopes.containing(unit.tx, unit.names, scope)):
            for record in memories.active_in(unit.tx, scope_id):
                if record.intact and unit.sees(record):
                    found.append(record.content.scope)
                    break
        return found


@operation("memories.search", Duty.INSPECT, internal=True)
def search(
    context: Context,
    words: Text = "",
    *,
    scope: Scope | None = None,
    state: State | None = None,
    kind: Kind | None = None,
    risk: Risk | None = None,
    limit: Limit = 50,
    after: Name | None = None,
) -> list[Memory]:
    """The memories whose text holds each of these words, in any case, newest first. It leaves no trace.

    For the next page, give as `after` the id of the last memory of the page before.
    """
    wanted = normalised(words).lower().split()
    with context.reading() as unit:
        proposed = finding.candidate_ids(
            unit.tx,
            unit.now,
            words=wanted,
            scope_ids=_scope_ids(unit, scope),
            state=state,
            kind=kind,
            risk=risk,
            after=after,
        )
        found = (
            memory_view(unit, record)
            for record in _visible(unit, proposed, limit)
            if state is None or unit.state_of(record)[0] is state
        )
        return list(islice((m for m in found if all(word in m.text.lower() for word in wanted)), limit))


@operation("memories.get_all", Duty.INSPECT, internal=True)
def get_all(context: Context, ids: Ids) -> list[Memory]:
    """Those of these memories that the caller may see, in the order asked."""
    with context.reading() as unit:
        return memory_views(unit, unit.visible_records(dict.fromkeys(ids)))


@operation("memories.lineage", Duty.INSPECT, internal=True)
def lineage_of(context: Context, id: Name, *, limit: Limit = 30) -> Lineage:
    """A memory among the evidence and memories that it comes from and that come from it, nearest first."""
    with context.reading() as unit:
        found: dict[str, Node] = {}
        linked: dict[str, list[str]] = defaultdict(list)
        # Each waits with whether to go on up from it, and whether down.
        frontier = deque([(unit.reach(id).id, True, True)])
        while frontier and len(found) <= limit:
            node_id, upward, downward = frontier.popleft()
            if node_id in found or (node := _node(unit, node_id)) is None:
                continue
            found[node_id] = node
            if upward:
                frontier.extend((source, True, False) for source in node.sources)
            for derived in sorted(lineage.made_from(unit.tx, [node_id])) if downward else ():
                linked[derived].append(node_id)
                frontier.append((derived, False, True))
        kept = dict(islice(found.items(), limit))
        nodes = [
            replace(
                node, sources=tuple(s for s in dict.fromkeys([*node.sources, *linked[node.id]]) if s in kept)
            )
            for node in kept.values()
        ]
        return Lineage(nodes, more=len(found) > limit)


def _scope_ids(unit: Unit, scope: Mapping[str, str] | None) -> Sequence[str] | None:
    """Where to look: someone with a role in one scope need not pass over all the others."""
    if scope:
        wanted = [scope]
    elif unit.may_inspect({}):
        return None
    else:
        wanted = [{**grant.scope, **unit.caller.scope} for grant in unit.grants if grant.type == "role"]
    return [id for pairs in wanted if pairs for id in scopes.containing(unit.tx, unit.names, pairs)]


def _visible(unit: Unit, proposed: Iterator[str], at_once: int) -> Iterator[Record]:
    while batch := list(islice(proposed, at_once)):
        yield from unit.visible_records(batch)


def _node(unit: Unit, node_id: str) -> Node | None:
    for record in unit.visible_records(ids.of_kind(ids.MEMORY, [node_id])):
        memory = memory_view(unit, record)
        sources = (*memory.evidence, *memory.derived_from)
        if memory.archived and not memory.text:
            sources = ()
        return Node(id=node_id, kind=memory.kind, text=memory.text, state=memory.state, sources=sources)
    for item in lineage.load_evidence(unit.tx, ids.of_kind(ids.EVIDENCE, [node_id])):
        if unit.sees(item):
            text = item.text[: limits.NAME_CHARS]
            return Node(id=node_id, kind="evidence", text=text, state=item.state, sources=item.derived_from)
    return None

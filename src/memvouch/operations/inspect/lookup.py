"""Finding one's way in a large store: search, several memories at once, and lineage."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view, memory_views
from memvouch.model import ids, limits
from memvouch.model.access import Duty
from memvouch.model.fields import Ids, Name, Scope, Text
from memvouch.model.memory import Memory, Record
from memvouch.model.overview import Lineage, Node
from memvouch.model.vocabulary import Kind, Risk, State
from memvouch.rules.rendering import normalised
from memvouch.storage import finding, lineage, scopes

Limit = Annotated[int, Meta(ge=1, le=limits.LIST_ITEMS)]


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
        return memory_views(unit, _visible(unit, iter(dict.fromkeys(ids)), limits.LIST_ITEMS))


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
        yield from (r for r in unit.records(batch) if unit.may_inspect(r.content.scope, r.audience))


def _node(unit: Unit, node_id: str) -> Node | None:
    for record in _visible(unit, iter(ids.of_kind(ids.MEMORY, [node_id])), 1):
        memory = memory_view(unit, record)
        sources = (*memory.evidence, *memory.derived_from)
        if memory.archived and not memory.text:
            sources = ()
        return Node(id=node_id, kind=memory.kind, text=memory.text, state=memory.state, sources=sources)
    for item in lineage.load_evidence(unit.tx, ids.of_kind(ids.EVIDENCE, [node_id])):
        if unit.may_inspect(item.scope, item.audience):
            text = item.text[: limits.NAME_CHARS]
            return Node(id=node_id, kind="evidence", text=text, state=item.state, sources=item.derived_from)
    return None

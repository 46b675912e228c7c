"""A LangGraph store whose writes go through the gate, and whose reads go through the checks."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.store.base import (
    BaseStore,
    GetOp,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    validate_op_namespace,
)
from langgraph.store.base import Item as StoreItem
from langgraph.store.memory import InMemoryStore
from msgspec.structs import replace

from memvouch.api.methods import in_thread, link_of
from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.integrations import blocking, wording
from memvouch.integrations.context import recalled_matching, unit_score
from memvouch.integrations.langgraph import filters, values
from memvouch.integrations.lone_calls import LoneCalls
from memvouch.integrations.slots import LOOKUP, Slots, ranked
from memvouch.model.errors import Denied, InvalidInput
from memvouch.model.ids import cited_ids
from memvouch.model.memory import Memory
from memvouch.model.recall import Item
from memvouch.model.vocabulary import Origin
from memvouch.operations.recall.other_interfaces import ranking
from memvouch.rules.rendering import to_confirm

log = logging.getLogger("memvouch")


class _Step(NamedTuple):
    invocation: str | None
    unused: list[Memory]


_STEP: ContextVar[_Step | None] = ContextVar("memvouch_langgraph_step", default=None)


@contextmanager
def step_of(invocation: str | None) -> Iterator[list[Memory]]:
    """Around one step of an agent. It gives the writes that the gate did not let through, as `put` cannot.

    `invocation` stands in for a missing thread, so that a tool writes with the labels of what the model was given.
    """
    step = _Step(invocation, [])
    token = _STEP.set(step)
    try:
        yield step.unused
    finally:
        _STEP.reset(token)


class MemvouchStore(BaseStore):
    """A LangGraph `BaseStore`. The scope keeps users apart, and a namespace is only a name within it.

    A thread is one run, `AGENT:THREAD_ID`, and so belongs to one scope. With neither a thread nor the
    middleware, each call is a run of its own. If you pass users in `context=`, read `get_runtime().context` in
    the `scope` function.

    It differs from LangGraph's own stores in these ways:

    - A `put` may be held or rejected. That is logged, and `get` keeps returning the earlier value. So may a
      `delete` of a reviewed value, or of what a person said.
    - Values age. A harmless one is still returned past its lifetime, and a search with a `query` adds a request
      to confirm it, to its `content` or else as `to_confirm`. One that steers is withheld. A `ttl` is refused,
      and neither a read nor the same `put` renews anything.
    - An agent's edit that keeps most of a value keeps its date, so prefer one key for each fact. `created_at`
      and `updated_at` are both the date of the present value's evidence.
    - A value that restates a memory derives from it, and is withheld once that one is revoked or replaced.
    - A query gives what a recall finds, and fills the page with the nearest values. `score` is between 0 and 1,
      and is no cosine. A value that a later one outdates has the added field `outdated`.
    - A query also finds the scope's other memories, as `{"content": ...}` under their ids. Deleting one of a
      wider scope raises `InvalidInput`.
    - `kind` and `content` can be read from any value, as LangMem does.
    - A query searches the whole value, and a list of fields in `index` is ignored. `index=False` keeps a value
      out of search.
    - Filters take nested dicts and `"a.b"` paths. ISO dates compare as instants.
    - A value is JSON of at most 32,000 characters, and a namespace with its key has about 500.
    - An outage raises `memvouch.Unavailable`.

    Args:
        store: From `memvouch.open`.
        scope: Pairs, or a function that takes them from the graph's config.
        agent: The agent's name in traces and grants.
        requester: Who the agent works for, or a function that takes them from the config.
        origin: Whose word a value is. Leave it as "agent" if a model can write to the store.
    """

    def __init__(
        self,
        store: Store,
        *,
        scope: Mapping[str, str] | Callable[[RunnableConfig], Mapping[str, str]],
        agent: str = "langgraph",
        requester: str | Callable[[RunnableConfig], str | None] | None = None,
        origin: Origin | str = Origin.AGENT,
    ) -> None:
        blocking.require(Store, store)
        self.store = store
        self._scope = scope
        self._agent = agent
        self._requester = requester
        self._origin = Origin(origin)
        self._lone_calls = LoneCalls()

    def run(self, config: RunnableConfig | None = None) -> Run:
        """The run of the config's thread, or a new one if it names none. Inside a graph, pass nothing."""
        config = ensure_config(config)
        try:
            scope = self._scope(config) if callable(self._scope) else self._scope
            requester = self._requester(config) if callable(self._requester) else self._requester
        except KeyError as missing:
            raise InvalidInput(
                f"`scope` or `requester` looks for {missing} in the config, which has none. Pass it to `invoke`; "
                "or, outside a graph, make a `MemvouchStore` whose `scope` is the pairs themselves."
            ) from missing
        thread = _thread(config)
        run_id = None if thread is None else f"{self._agent}:{thread}"
        return self.store.run(self._agent, scope=scope, requester=requester, run_id=run_id)

    def check(self, config: RunnableConfig | None = None) -> None:
        """Raise `Denied` if the thread was given a memory that has since been taken back."""
        require_untainted(self.run(config))

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see the state before the batch, and a key's last write wins."""
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
            if isinstance(op, PutOp) and op.ttl is not None:
                raise NotImplementedError(
                    "TTL is not supported: how long a value lasts follows from what it says."
                )
        run = self.run()
        slots = Slots(self.store, run, values.PREFIX, self._origin)
        puts, is_alone = [op for op in ops if isinstance(op, PutOp)], _thread(ensure_config()) is None
        try:
            results = [_read(self.store, run, slots, op) for op in ops]
            if is_alone and len(puts) < len(ops):
                self._lone_calls.after_a_read(run)
            if is_alone and any(op.value is not None for op in puts):
                self._lone_calls.before_a_write(run)
            _write(slots, puts)
        finally:
            if is_alone:
                run.close()
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await in_thread(self.batch, ops)


def _thread(config: RunnableConfig) -> object:
    thread, step = config.get("configurable", {}).get("thread_id"), _STEP.get()
    return step.invocation if thread is None and step else thread


def require_untainted(run: Run) -> None:
    if run.tainted:
        raise Denied(
            f"The checkpoints of run {run.id!r} may hold a memory that has since been taken back. Carry on in a "
            "new thread; or delete this thread's checkpoints, then call `rebuild()` on its run."
        )


def _read(store: Store, run: Run, slots: Slots, op: Op) -> Result:
    match op:
        case GetOp():
            entry = slots.get(values.slot_of(op.namespace, op.key))
            return None if entry is None else StoreItem(**_fields(entry.item))
        case SearchOp():
            filters.require_known_operators(op.filter or {})
            if not (op.query and op.query.strip()):
                return _listed(slots, op, slots.candidates(), op.offset + op.limit)[op.offset :]
            return _nearest(store, run, slots, op, op.query)[op.offset : op.offset + op.limit]
        case ListNamespacesOp():
            # One entry that passes the checks is enough to show its namespace.
            by_namespace: dict[tuple[str, ...], list[Memory]] = {}
            for memory in slots.candidates():
                by_namespace.setdefault(values.place_of(memory.key or "")[0], []).append(memory)
            shown = (n for n, found in by_namespace.items() if slots.read(found[:1]) or slots.read(found[1:]))
            return _reference(PutOp(namespace, "", {}) for namespace in shown).batch([op])[0]
        case PutOp():
            return None
    raise ValueError(f"Unknown operation type: {type(op)}")


def _write(slots: Slots, ops: Sequence[PutOp]) -> None:
    last = {values.slot_of(op.namespace, op.key): op for op in ops}
    notes = [
        replace(values.note_of(slot, op.value), uses=LOOKUP if op.index is False else None)
        for slot, op in last.items()
        if op.value is not None
    ]
    deleted = {slot: op.key for slot, op in last.items() if op.value is None}
    # A query shows the scope's other memory under its id, so a key may be that.
    others = [key for key in deleted.values() if cited_ids(key) == [key]]
    for memory in slots.write(notes, deleted=list(deleted), deleted_ids=others):
        if not wording.is_usable(memory):
            log.warning("%s is %s, so it has changed nothing yet. %s", memory.id, memory.state, memory.reason)
            if step := _STEP.get():
                step.unused.append(memory)


def _listed(slots: Slots, op: SearchOp, candidates: Iterable[Memory], wanted: int) -> list[SearchItem]:
    return [SearchItem(**_fields(item)) for item in _passing(slots, op, candidates, wanted)]


def _passing(slots: Slots, op: SearchOp, candidates: Iterable[Memory], wanted: int) -> list[Item]:
    """Only as many are screened as the page needs, since each counts as given to the run."""
    waiting = (
        m for m in candidates if _matches(op, values.place_of(m.key or "")[0], values.value_of(m.text))
    )
    found: list[Item] = []
    while page := list(islice(waiting, max(0, wanted - len(found)))):
        found += [entry.item for entry in slots.read(page).values()]
    return found


def _nearest(store: Store, run: Run, slots: Slots, op: SearchOp, query: str) -> list[SearchItem]:
    """Give what a recall finds, and fill the page with the namespace's nearest values, as a vector store does."""

    def matching(items: Sequence[Item]) -> Iterator[Item]:
        return (item for item in items if _matches(op, *_place_and_value(op, item)))

    wanted = op.offset + op.limit
    found = {item.id: item for item in recalled_matching(run, query, wanted, matching)}
    if len(found) < wanted:
        scores = ranking(link_of(run), query, nearest=True)
        others = (m for m in ranked(store, scores) if _is_put(m.key) and m.id not in found)
        found |= {item.id: item for item in _passing(slots, op, others, wanted - len(found))}
        found = {id: replace(item, score=item.score or scores.get(id, 0)) for id, item in found.items()}
    best = sorted(list(found.values())[:wanted], key=lambda item: -item.score)
    return [_shown(op, item) for item in best]


def _is_put(key: str | None) -> bool:
    return (key or "").startswith(values.PREFIX)


def _place_and_value(op: SearchOp, item: Item) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Memory that came in another way has no namespace, and is shown in the one that was searched."""
    if _is_put(item.key):
        return values.place_of(item.key or "")[0], values.value_of(item.text)
    return op.namespace_prefix, values.Value(content=item.rendered)


def _shown(op: SearchOp, item: Item) -> SearchItem:
    (namespace, value), key = _place_and_value(op, item), item.id
    if _is_put(item.key):
        key = values.place_of(item.key or "")[1]
        if item.due:
            value = values.with_notice(value, to_confirm(item.observed_at))
        if item.update:
            value = values.Value({**value, "outdated": item.update})
    return SearchItem(namespace, key, value, item.observed_at, item.observed_at, unit_score(item.score))


def _fields(item: Item) -> dict[str, Any]:
    namespace, key = values.place_of(item.key or "")
    dates = {"created_at": item.observed_at, "updated_at": item.observed_at}
    return {"namespace": namespace, "key": key, "value": values.value_of(item.text), **dates}


def _matches(op: SearchOp, namespace: tuple[str, ...], value: dict[str, Any]) -> bool:
    in_namespace = namespace[: len(op.namespace_prefix)] == tuple(op.namespace_prefix)
    return in_namespace and filters.matches(value, op.filter or {})


def _reference(puts: Iterable[PutOp]) -> InMemoryStore:
    """LangGraph's own store decides what a namespace pattern matches."""
    store = InMemoryStore()
    store.batch(list(puts))
    return store

"""mem0's methods, as runs that write through the gate and read through the checks."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import islice
from typing import Any, Self

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from memvouch.api import extraction, opening
from memvouch.api.methods import link_of
from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.inference.endpoint import ChatEndpoint
from memvouch.integrations import blocking, wording
from memvouch.integrations.context import decided, plain_items, recalled_matching, screened, unit_score
from memvouch.integrations.mem0 import arguments, results
from memvouch.integrations.mem0.filters import Filter
from memvouch.integrations.slots import in_use, on_the_latest, ranked
from memvouch.model import limits
from memvouch.model.errors import InvalidInput, NotFound
from memvouch.model.fields import Ref
from memvouch.model.ids import digest_of
from memvouch.model.memory import Memory as Stored
from memvouch.model.memory import Note
from memvouch.model.recall import Item
from memvouch.model.vocabulary import Kind, Origin, State
from memvouch.operations.inspect.browse import scopes_in_use
from memvouch.operations.lifecycle.revocation import clear, discard
from memvouch.operations.recall.other_interfaces import earlier_texts, ranking
from memvouch.operations.write import ingest
from memvouch.rules import life
from memvouch.rules.scope import contains
from memvouch.understanding.extraction import Complete

AGENT = "mem0"
Results = dict[str, list[dict[str, Any]]]


class Memory:
    """The ids of a call are its scope. Host code passes them; never let a model choose them.

    Its methods have the arguments and results of mem0 2.2. Results also have `citation` and `rendered`, the
    dated form to give a model, and `memory.store` is the store itself. It differs from mem0 in these ways:

    - It needs no LLM. With `model=`, an OpenAI-compatible `llm` in the config, or `MEMVOUCH_LLM_URL`, `add`
      distils notes.
    - A `search` or `get_all` without `user_id` finds no user's memory, even with the same `agent_id`.
    - `search` gives an unrelated question only the profile, with a `score` of 0. A score is between 0 and 1 and
      is no cosine, so tune `threshold` again. `rerank` and `explain` are ignored.
    - Past its lifetime, a harmless memory has `due: True` and ends with a request to confirm it. One that
      steers is withheld. An `expiration_date` hides a memory, from `get` too.
    - Filters have mem0's operators, with `AND`, `OR` and `NOT`. An id that sets the scope stands at the top,
      with one exact value. ISO dates compare as instants.
    - `timestamp` dates the messages of an `add`.
    - A value in metadata has at most 512 characters, and the gate does not read it.
    - `memory_type`, `prompt`, `reference_date` and `show_expired` are refused.

    Args:
        store: An open store, or where one is. The default is `MEMVOUCH_STORE`, or else memory.db.
        model: Distils notes in `add`, as in `run.learn`. Without one, each message is kept as it was said.
        agent: The name in traces and grants.
        origin: Whose word a plain string is, in `add` and `update`. Say "agent" if a model wrote it.
        config: mem0's `MemoryConfig` or a dict, as for `from_config`. It may also stand in the place of `store`.
    """

    def __init__(
        self,
        store: Store | str | os.PathLike[str] | Mapping[str, Any] | None = None,
        *,
        model: Complete | None = None,
        agent: str = AGENT,
        origin: Origin | str = Origin.USER,
        config: object = None,
    ) -> None:
        if arguments.is_config(store):
            store, config = None, store
        own = {"store": store, "model": model, "agent": agent, "origin": origin}
        self._open(**own | ({} if config is None else arguments.of_config(config, model)))

    def _open(self, store: Any, model: Any, agent: Any, origin: Any) -> None:
        self._model: Complete | None = model or ChatEndpoint.from_environment()
        self._agent: str = agent
        self._origin = Origin(origin)
        self.store: Store = opening.open(store) if isinstance(store, str | os.PathLike | None) else store
        self._owns_store = self.store is not store
        blocking.require(Store, self.store)

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        """It uses `llm` if that is an OpenAI-compatible one, and `memvouch` for this class's own arguments."""
        return cls(config=config_dict)

    def add(
        self,
        /,
        messages: arguments.Messages,
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        timestamp: float | date | str | None = None,
        expiration_date: date | str | None = None,
        infer: bool = True,
        **unsupported: Any,
    ) -> Results:
        """Each result's `event` is ADD, HELD (for a person), or NONE; only ADD has the note as its `memory`."""
        arguments.refuse(unsupported)
        noted, expires = results.provenance_of(metadata), arguments.expiry(expiration_date)
        with self._run(
            arguments.scope_of({"user_id": user_id, "agent_id": agent_id, "run_id": run_id})
        ) as run:
            turns = extraction.turns_of(arguments.as_messages(messages))
            if isinstance(messages, str):
                turns = [replace(turn, origin=self._origin) for turn in turns]
            if said_at := arguments.moment(timestamp):
                turns = [replace(turn, at=turn.at or said_at) for turn in turns]
            if infer and self._model:
                turns, notes, _ = extraction.distil(link_of(run), turns, self._model)
            else:
                notes = ingest.each_whole(turns, Note("", kind=Kind.MESSAGE))
            notes = [replace(d, note=replace(d.note, provenance=noted, expires_at=expires)) for d in notes]
            written = ingest.take_in(link_of(run), turns, notes)
            # A repeat is the earlier memory, which a filter on the new metadata would not find.
            if repeats := [n for n, m in enumerate(written) if m.text and results.lacks(m, noted)]:
                apart = f"metadata:{digest_of(repr(sorted(noted.items())))}"
                again = [replace(notes[n], note=replace(notes[n].note, depends_on=apart)) for n in repeats]
                for number, memory in zip(repeats, ingest.take_in(link_of(run), turns, again), strict=True):
                    written[number] = memory
        return {"results": [results.added(memory) for memory in written]}

    def search(
        self,
        /,
        query: str,
        *,
        top_k: int = 20,
        filters: Mapping[str, Any] | None = None,
        threshold: float | None = None,
        **options: Any,
    ) -> Results:
        """Give what is relevant. `threshold` narrows that by score, and `rerank` is left to the store's settings."""
        scope, matches, top_k = arguments.request(filters, top_k, options, ignored=("rerank", "explain"))
        least = arguments.least_score(threshold)
        narrower = [s for s in scopes_in_use(link_of(self.store), scope) if _reaches(scope, s)]
        found: dict[str, dict[str, Any]] = {}
        for within in _scopes([scope, *narrower]) if top_k else ():
            with self._run(within) as run:
                best = (
                    self._recalled(run, query, scope, top_k)
                    if matches is None
                    else self._filtered(run, query, scope, matches, top_k)
                )
                for result in best:
                    if result["score"] >= least:
                        found.setdefault(result["id"], result)
        return {"results": sorted(found.values(), key=lambda result: -result["score"])[:top_k]}

    def _recalled(self, run: Run, query: str, scope: Mapping[str, str], most: int) -> list[dict[str, Any]]:
        def wanted(items: Sequence[Item]) -> Iterator[dict[str, Any]]:
            stored = {memory.id: memory for memory in ranked(self.store, {i.id: i.score for i in items})}
            for item in items:
                if (memory := stored.get(item.id)) and _reaches(scope, memory.scope):
                    yield {**results.entry(item, memory), "score": unit_score(item.score)}

        return recalled_matching(run, query, most, wanted)

    def _filtered(
        self, run: Run, query: str, scope: Mapping[str, str], matches: Filter, most: int
    ) -> Iterator[dict[str, Any]]:
        """What the filter leaves out is not recalled, so that it does not count as given to a run."""
        scores = ranking(link_of(run), query)
        waiting = (m for m in ranked(self.store, scores) if _is_asked_for(m, scope, matches))
        for item, memory in self._passing(waiting, most):
            yield {**results.entry(item, memory), "score": unit_score(scores[memory.id])}

    def get_all(
        self, /, *, filters: Mapping[str, Any] | None = None, top_k: int = 20, **options: Any
    ) -> Results:
        """Oldest first. As in mem0, it stops at `top_k`."""
        scope, matches, top_k = arguments.request(filters, top_k, options)
        return {"results": self._checked(self._stored(scope, matches), top_k)}

    def get(self, memory_id: str) -> dict[str, Any] | None:
        """None for a memory that does not exist, and for one that a recall would withhold."""
        found = self._checked(self._versions(memory_id)[-1:], 1)
        return {**found[0], "score": None} if found else None

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expiration_date: date | str | UnsetType | None = UNSET,
        data: str | None = None,
    ) -> dict[str, str]:
        """It goes through the gate. While it is held, the earlier text keeps serving."""
        text = data if text is None else text
        if text is None and metadata is None and expiration_date is UNSET:
            raise InvalidInput("Give `text`, `metadata` or `expiration_date` to update.")
        new = on_the_latest(lambda: self._replace(memory_id, text, metadata, expiration_date))
        return {"message": "Memory updated successfully!" if wording.is_usable(new) else wording.outcome(new)}

    def _replace(
        self,
        memory_id: str,
        text: str | None,
        metadata: Mapping[str, Any] | None,
        expiration_date: date | str | UnsetType | None,
    ) -> Stored:
        versions = self._versions(memory_id)
        if not versions or (old := versions[-1]).state in results.GONE:
            raise InvalidInput(f"Memory with id {memory_id} not found")
        pinned = {source: version for source, version in old.depends_on.items() if version is not None}
        note = Note(
            old.text if text is None else text,
            kind=None if old.kind is Kind.MESSAGE and text is not None else old.kind,
            supersedes=[old.id],
            key=old.key,
            value=old.value if text is None else None,
            about=old.about,
            audience=old.audience,
            depends_on=pinned if len(pinned) == len(old.depends_on) else list(old.depends_on),
            uses=old.uses,
            conditions=old.conditions,
            speaker=old.speaker if text is None else None,
            provenance=results.provenance_after(old) | results.provenance_of(metadata),
            expires_at=old.expires_at if expiration_date is UNSET else arguments.expiry(expiration_date),
        )
        with self._run(old.scope) as run:
            # New metadata is no new evidence for the text.
            if text is None:
                new = run.remember_all([replace(note, evidence=[Ref(id) for id in old.evidence])])[0]
            else:
                new = run.remember_all([replace(note, evidence=run.observe(text, origin=self._origin))])[0]
        if self.store.memories.get(old.id).state in results.GONE:
            # It was deleted meanwhile, and an update must not bring it back.
            self._revoke([new])
            raise InvalidInput(f"Memory with id {memory_id} not found")
        return new

    def delete(self, memory_id: str) -> dict[str, str]:
        """It revokes every version, with what echoes them or derives from them. The text can be added again.

        `store.memories.revoke` keeps it out, and `store.memories.erase` destroys it.
        """
        # One that has gone is no error: in a loop over `get_all`, a reply goes with the turn that it echoes.
        if not (versions := self._versions(memory_id)):
            raise InvalidInput(f"Memory with id {memory_id} not found")
        self._revoke(versions)
        # Then what was held, and what an update wrote meanwhile.
        while left := [
            memory
            for memory in [*self._versions(memory_id), *self._waiting(versions[0].scope)]
            if results.id_of(memory) == results.id_of(versions[0]) and memory.state not in results.GONE
        ]:
            self._revoke(left)
        return {"message": "Memory deleted successfully!"}

    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> dict[str, str]:
        """It revokes all in one step. What a person then says again is new, and is not held for that."""
        clear(
            link_of(self.store),
            arguments.scope_of({"user_id": user_id, "agent_id": agent_id, "run_id": run_id}),
        )
        return {"message": "Memories deleted successfully!"}

    def reset(self) -> None:
        """As `delete_all`, for every scope that is made of mem0's ids alone."""
        clear(link_of(self.store), named_by=arguments.IDS)

    def history(self, memory_id: str) -> list[dict[str, Any]]:
        """Texts are None unless the memory could be recalled now. `store.memories.history` is for operators."""
        versions = self._versions(memory_id)
        texts = {item.id: item.text for item, _ in self._passing(versions[-1:], 1)}
        if texts and len(versions) > 1:
            with self._run(versions[-1].scope) as run:
                texts |= earlier_texts(link_of(run), [v.id for v in versions[:-1]][-limits.LIST_ITEMS :])
        return results.history(versions, texts) if versions else []

    def close(self) -> None:
        """Close the store, unless it was passed in open."""
        if self._owns_store:
            self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, scope: Mapping[str, str]) -> Run:
        return self.store.run(self._agent, scope=scope)

    def _stored(self, scope: Mapping[str, str], matches: Filter | None) -> Iterator[Stored]:
        return (memory for memory in in_use(self.store, scope) if _is_asked_for(memory, scope, matches))

    def _waiting(self, scope: Mapping[str, str]) -> list[Stored]:
        states = (*life.WAITING, State.LAPSED)
        return [memory for state in states for memory in self.store.memories.list(scope=scope, state=state)]

    def _checked(self, memories: Iterable[Stored], most: int) -> list[dict[str, Any]]:
        return [results.entry(item, memory) for item, memory in self._passing(memories, most)]

    def _passing(self, memories: Iterable[Stored], most: int) -> list[tuple[Item, Stored]]:
        """Only as many are screened as are needed, since each counts as given to a run."""
        found: list[tuple[Item, Stored]] = []
        waiting = (memory for memory in memories if memory.scope)
        while page := list(islice(waiting, most - len(found))):
            items: dict[str, Item] = {}
            for scope in _scopes(memory.scope for memory in page):
                with self._run(scope) as run:
                    ids = [memory.id for memory in page if memory.scope == scope]
                    items |= {item.id: item for item in plain_items(decided(screened(run, ids)))}
            found += [(items[memory.id], memory) for memory in page if memory.id in items]
        return found

    def _versions(self, memory_id: str) -> list[Stored]:
        try:
            versions = [self.store.memories.get(memory_id)]
        except NotFound:
            return []
        while successor := versions[-1].superseded_by:
            versions.append(self.store.memories.get(successor))
        return versions

    def _revoke(self, memories: Iterable[Stored]) -> None:
        for id in dict.fromkeys(memory.id for memory in memories):
            discard(link_of(self.store), id)


def _reaches(asked: Mapping[str, str], scope: Mapping[str, str]) -> bool:
    """As in mem0, ids that a call leaves out match any value; but a call without a user reaches no user."""
    return contains(scope, asked) and scope.keys() <= {*asked, "agent_id", "run_id"}


def _is_asked_for(memory: Stored, scope: Mapping[str, str], matches: Filter | None) -> bool:
    return _reaches(scope, memory.scope) and (matches is None or matches(results.filterable(memory)))


def _scopes(scopes: Iterable[Mapping[str, str]]) -> list[dict[str, str]]:
    return [dict(pairs) for pairs in dict.fromkeys(tuple(sorted(scope.items())) for scope in scopes)]

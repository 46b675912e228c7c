"""mem0's `Memory`, with the same methods and shapes, so that switching is one import."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, Self

from msgspec.structs import replace

from memvouch.api import extraction, opening
from memvouch.api.run import Run
from memvouch.api.store import Store
from memvouch.integrations import wording
from memvouch.integrations.context import screened
from memvouch.integrations.slots import decided
from memvouch.language.endpoint import ChatEndpoint
from memvouch.language.extraction import Complete
from memvouch.model import limits
from memvouch.model.errors import InvalidInput, NotFound
from memvouch.model.fields import Count, Ref, checked
from memvouch.model.memory import Memory as Stored
from memvouch.model.memory import Note
from memvouch.model.recall import Item
from memvouch.model.vocabulary import Kind, Origin, State
from memvouch.rules.rendering import visible

__all__ = ["Memory"]

IDS = ("user_id", "agent_id", "run_id")
Messages = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]
Results = dict[str, list[dict[str, Any]]]

_METADATA = "metadata."
_FIRST_ID = "first_id"
"""An update is a new memory that supersedes the old. To the caller it keeps the first one's id."""
_EVENTS = {State.ACTIVE: "ADD", State.PENDING: "HELD", State.APPROVED: "HELD"}
_GONE = (State.REVOKED, State.ERASED)
_SHOWN = (State.ACTIVE, State.SUPERSEDED)
_OPENAI = "https://api.openai.com/v1"


class Memory:
    """The ids of a call are its scope. Host code passes them; never let a model choose them.

    Args:
        store: An open store, or where one is. The default is `MEMVOUCH_STORE`, or else memory.db.
        model: Distils notes in `add`, as in `run.learn`. Without one, each message is kept as it was said.
        agent: The name in traces and grants.
        origin: Whose word a plain string is, in `add` and `update`. Say "agent" if a model wrote it.
    """

    def __init__(
        self,
        store: Store | str | os.PathLike[str] | None = None,
        *,
        model: Complete | None = None,
        agent: str = "mem0",
        origin: Origin | str = Origin.USER,
    ) -> None:
        self._model = model or ChatEndpoint.from_environment()
        self._agent = agent
        self._origin = Origin(origin)
        self._owns_store = not isinstance(store, Store)
        self.store = store if isinstance(store, Store) else opening.open(store)

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        """It uses `llm` if that is an OpenAI-compatible one, and `memvouch` for this class's own arguments."""
        llm = config_dict.get("llm") or {}
        arguments, given = dict(config_dict.get("memvouch") or {}), llm.get("config") or {}
        if llm and "model" not in arguments:
            if llm.get("provider", "openai") != "openai" or not given.get("model"):
                raise InvalidInput(
                    "`llm` needs the provider openai and a `model`. Pass any other as `model=`."
                )
            # As mem0 reads them, so that a switch sends no conversation to a new address.
            url = given.get("openai_base_url") or os.environ.get("OPENAI_BASE_URL") or _OPENAI
            key = given.get("api_key") or os.environ.get("OPENAI_API_KEY") or "none"
            arguments["model"] = ChatEndpoint(url, given["model"], api_key=key)
        return cls(**arguments)

    def add(
        self,
        messages: Messages,
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        infer: bool = True,
        **unsupported: Any,
    ) -> Results:
        """Each result's `event` is ADD, HELD (for a person), or NONE; only ADD has the note as its `memory`."""
        _refuse(unsupported)
        noted = _noted(metadata or {})
        with self._run(scope_of({"user_id": user_id, "agent_id": agent_id, "run_id": run_id})) as run:
            turns = extraction.turns_of(as_messages(messages))
            if isinstance(messages, str):
                turns = [(note, replace(seen, origin=self._origin)) for note, seen in turns]
            if infer and self._model:
                notes, _ = extraction.distil(run._link, turns, self._model)
            else:
                evidence = run.observe_all([seen for _, seen in turns])
                notes = [
                    replace(note, evidence=item) for (note, _), item in zip(turns, evidence, strict=True)
                ]
            written = run.remember_all([replace(note, provenance=noted) for note in notes])
        return {"results": [_outcome(memory) for memory in written]}

    def search(
        self, query: str, *, top_k: int = 20, filters: Mapping[str, Any] | None = None, **options: Any
    ) -> Results:
        """`threshold` and `rerank` are accepted and ignored: the store's own settings decide what is relevant."""
        scope, wanted, top_k = _request(filters, top_k, options, ignored=("threshold", "rerank", "explain"))
        stored = self._stored(scope)
        found: dict[str, dict[str, Any]] = {}
        for narrower in _scopes([scope, *(memory.scope for memory in stored.values())]):
            with self._run(narrower) as run:
                limit = limits.RECALL_ITEMS if wanted else min(top_k, limits.RECALL_ITEMS)
                for item in decided(run.recall(query, limit=limit)).items:
                    memory = stored.get(item.id) or self.store.memories.get(item.id)
                    if _metadata(memory).items() >= wanted.items():
                        found.setdefault(item.id, {**_result(item, memory), "score": item.score})
        return {"results": sorted(found.values(), key=lambda result: -result["score"])[:top_k]}

    def get_all(
        self, *, filters: Mapping[str, Any] | None = None, top_k: int = 20, **options: Any
    ) -> Results:
        """Oldest first. As in mem0, it stops at `top_k`."""
        scope, wanted, top_k = _request(filters, top_k, options)
        stored = self._stored(scope).values()
        return {
            "results": self._checked([m for m in stored if _metadata(m).items() >= wanted.items()], top_k)
        }

    def get(self, memory_id: str) -> dict[str, Any] | None:
        """None for a memory that does not exist, and for one that a recall would withhold."""
        found = self._checked(self._versions(memory_id)[-1:], 1)
        return {**found[0], "score": None} if found else None

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        data: str | None = None,
        **unsupported: Any,
    ) -> dict[str, str]:
        """It goes through the gate. While it is held, the earlier text keeps serving."""
        _refuse(unsupported)
        text = data if text is None else text
        if text is None and metadata is None:
            raise InvalidInput("Give `text` or `metadata` to update.")
        first, old = self._ends(memory_id)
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
            provenance={**old.provenance, **_noted(metadata or {}), _FIRST_ID: first.id},
        )
        with self._run(old.scope) as run:
            # New metadata is no new evidence for the text.
            if text is None:
                new = run.remember_all([replace(note, evidence=[Ref(id) for id in old.evidence])])[0]
            else:
                new = run.remember_all([replace(note, evidence=run.observe(text, origin=self._origin))])[0]
        return {"message": "Memory updated successfully!" if wording.is_usable(new) else wording.outcome(new)}

    def delete(self, memory_id: str) -> dict[str, str]:
        """It revokes every version, with all that derives from them. `store.memories.erase` destroys text."""
        first, _ = self._ends(memory_id)
        held = (
            m for m in self.store.memories.list(scope=first.scope) if m.provenance.get(_FIRST_ID) == first.id
        )
        self._revoke([*self._versions(first.id), *held])
        return {"message": "Memory deleted successfully!"}

    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> dict[str, str]:
        scope = scope_of({"user_id": user_id, "agent_id": agent_id, "run_id": run_id})
        self._revoke(self.store.memories.list(scope=scope))
        return {"message": "Memories deleted successfully!"}

    def history(self, memory_id: str) -> list[dict[str, Any]]:
        """Texts are None unless the memory could be recalled now. `store.memories.history` is for operators."""
        versions = self._versions(memory_id)
        if not versions:
            return []
        first, last = versions[0], versions[-1]
        is_shown = self.get(last.id) is not None
        texts = [
            visible(v.text) if is_shown and not v.audience and v.state in _SHOWN else None for v in versions
        ]
        events = [("UPDATE" if number else "ADD", version) for number, version in enumerate(versions)]
        events += [("DELETE", last)] if last.state in _GONE else []
        return [
            {
                "id": f"{version.id}-{event.lower()}",
                "memory_id": first.id,
                "old_memory": before,
                "new_memory": after,
                "event": event,
                "created_at": first.written_at.isoformat(),
                "updated_at": version.written_at.isoformat(),
                "is_deleted": event == "DELETE",
                **_author(version),
                **({} if is_shown else {"actor_id": None}),
            }
            for (event, version), before, after in zip(events, [None, *texts], [*texts, None], strict=False)
        ]

    def close(self) -> None:
        if self._owns_store:
            self.store.close()

    def _run(self, scope: Mapping[str, str]) -> Run:
        return self.store.run(self._agent, scope=scope)

    def _stored(self, scope: Mapping[str, str]) -> dict[str, Stored]:
        """As in mem0, ids that a call leaves out match any value; but a call without a user reaches no user."""
        allowed = {*scope, "agent_id", "run_id"}
        found = self.store.memories.list(scope=scope, state=State.ACTIVE)
        return {memory.id: memory for memory in found if memory.scope.keys() <= allowed}

    def _checked(self, memories: Sequence[Stored], most: int) -> list[dict[str, Any]]:
        """Only as many are screened as are needed, since each counts as given to a run."""
        results: list[dict[str, Any]] = []
        waiting = (memory for memory in memories if memory.scope)
        while page := list(islice(waiting, most - len(results))):
            items: dict[str, Item] = {}
            for scope in _scopes(memory.scope for memory in page):
                with self._run(scope) as run:
                    ids = [memory.id for memory in page if memory.scope == scope]
                    items |= {item.id: item for item in decided(screened(run, ids)).items}
            results += [_result(items[memory.id], memory) for memory in page if memory.id in items]
        return results

    def _versions(self, memory_id: str) -> list[Stored]:
        try:
            versions = [self.store.memories.get(memory_id)]
        except NotFound:
            return []
        while successor := versions[-1].superseded_by:
            versions.append(self.store.memories.get(successor))
        return versions

    def _ends(self, memory_id: str) -> tuple[Stored, Stored]:
        versions = self._versions(memory_id)
        if not versions or versions[-1].state in _GONE:
            raise InvalidInput(f"Memory with id {memory_id} not found")
        return versions[0], versions[-1]

    def _revoke(self, memories: Iterable[Stored]) -> None:
        for memory in memories:
            self.store.memories.revoke(memory.id, reason="It was deleted through the mem0 interface.")


def scope_of(given: Mapping[str, Any]) -> dict[str, str]:
    ids = {name: given[name] for name in IDS if given.get(name) is not None}
    if not ids or not all(isinstance(value, str | int) and value != "*" for value in ids.values()):
        raise InvalidInput("Name at least one of user_id, agent_id and run_id, each with one exact value.")
    return {name: str(value).strip() for name, value in ids.items()}


def as_messages(messages: Messages) -> Sequence[Mapping[str, Any]]:
    if isinstance(messages, str):
        return [{"role": "user", "content": messages}]
    return [messages] if isinstance(messages, Mapping) else messages


def _request(
    filters: Mapping[str, Any] | None, top_k: int, options: dict[str, Any], ignored: Sequence[str] = ()
) -> tuple[dict[str, str], dict[str, Any], int]:
    """Releases of mem0 before 2 took the ids, and `limit`, as arguments of their own."""
    given = {name: value for name in IDS if (value := options.pop(name, None)) is not None} | dict(
        filters or {}
    )
    top_k = checked(options.pop("limit", top_k), Count, "top_k")
    _refuse({name: value for name, value in options.items() if name not in ignored})
    wanted = {name: value for name, value in given.items() if name not in IDS}
    if any(isinstance(value, Mapping | list) or value == "*" for value in wanted.values()):
        raise InvalidInput("Filters match by equality alone: operators, lists and * are not supported.")
    return scope_of(given), wanted, top_k


def _refuse(options: Mapping[str, Any]) -> None:
    if given := [name for name, value in options.items() if value]:
        raise InvalidInput(f"memvouch's Memory has no {', '.join(given)}. See docs/integrations/mem0.md.")


def _scopes(scopes: Iterable[Mapping[str, str]]) -> list[dict[str, str]]:
    return [dict(pairs) for pairs in dict.fromkeys(tuple(sorted(scope.items())) for scope in scopes)]


def _noted(metadata: Mapping[str, Any]) -> dict[str, str]:
    plain = checked(metadata, dict[str, Any], "The metadata")
    return {_METADATA + name: json.dumps(value) for name, value in plain.items()}


def _metadata(memory: Stored) -> dict[str, Any]:
    noted = memory.provenance.items()
    return {
        name.removeprefix(_METADATA): json.loads(value) for name, value in noted if name.startswith(_METADATA)
    }


def _result(item: Item, memory: Stored) -> dict[str, Any]:
    return {
        "id": memory.provenance.get(_FIRST_ID, item.id),
        "memory": visible(item.text),
        "hash": memory.digest,
        "metadata": _metadata(memory) or None,
        "created_at": item.observed_at.isoformat(),
        "updated_at": memory.written_at.isoformat(),
        **{name: memory.scope[name] for name in IDS if name in memory.scope},
        **{name: value for name, value in _author(memory).items() if value},
        "citation": item.citation,
        "rendered": item.rendered,
    }


def _outcome(memory: Stored) -> dict[str, Any]:
    event = _EVENTS.get(memory.state, "NONE")
    text = visible(memory.text) if event == "ADD" else wording.outcome(memory)
    return {"id": memory.id, "memory": text, "event": event, **_author(memory), "state": str(memory.state)}


def _author(memory: Stored) -> dict[str, str | None]:
    role = "assistant" if memory.origin is Origin.AGENT else str(memory.origin)
    return {"actor_id": memory.speaker and visible(memory.speaker), "role": role}

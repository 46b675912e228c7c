"""Shadow mode: watch another store's traffic, change none of it, and report what memvouch would have done."""

import inspect
import logging
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import wraps
from typing import Any, Self, TypeVar, cast

from msgspec import Struct

from memvouch.api import opening
from memvouch.api.methods import in_thread
from memvouch.api.store import Store
from memvouch.integrations import blocking
from memvouch.integrations.context import decided
from memvouch.integrations.mem0.arguments import IDS, scope_of
from memvouch.model.dates import parse_date
from memvouch.model.memory import Memory
from memvouch.model.vocabulary import Origin, State
from memvouch.rules.rendering import visible

__all__ = ["Finding", "Report", "Shadow"]

log = logging.getLogger("memvouch")

T = TypeVar("T")

AGENT = "shadow"
_MEM0_READS = ("search", "get_all", "get")


class Finding(Struct, frozen=True, kw_only=True):
    id: str
    """In the watched store."""
    text: str
    """With credentials masked."""
    scope: dict[str, str]
    state: State
    reason: str
    times: int


class Report(Struct, frozen=True, kw_only=True):
    writes: int
    served: int
    held: list[Finding]
    """Writes that the gate would have held or rejected."""
    withheld: list[Finding]
    """What the watched store served and a recall would not have, the most often served first."""
    errors: int
    """Calls that could not be judged. Each is logged."""

    def __str__(self) -> str:
        lines = []
        for findings, total, what in (
            (self.held, self.writes, "writes would have been held or rejected"),
            (self.withheld, self.served, "results would have been withheld"),
        ):
            lines.append(f"{sum(finding.times for finding in findings):,} of {total:,} {what}.")
            lines += [f"  {f.times}x {f.state}: {f.text!r}. {visible(f.reason)}" for f in findings]
        return "\n".join(lines + ([f"{self.errors:,} calls could not be judged."] if self.errors else []))


class Shadow:
    """It keeps copies in a store of its own, by default one that ends with the process.

    Each text goes through the real write gate, and each result is checked for scope, state and age. Relevance
    is left to your store, and audiences are unknown. The work is done in the calling thread. With `watch_mem0`,
    a fault in it is logged and counted, and never reaches your code.

    Args:
        store: Give one to try a policy. Use a store or a tenant that no agent recalls from.
    """

    def __init__(self, store: Store | None = None) -> None:
        self._store = store or opening.open(":memory:")
        blocking.require(Store, self._store)
        self._lock = threading.RLock()
        self._copies: dict[tuple[str, str, frozenset[tuple[str, str]]], Memory] = {}
        self._held: dict[str, Finding] = {}
        self._withheld: dict[str, Finding] = {}
        self._counts = Counter[str]()

    def watch_mem0(self, client: T) -> T:
        """A stand-in for mem0's `Memory` or `AsyncMemory`. Calls and results pass unchanged."""
        observers = {"add": self._added, "update": self._updated, **dict.fromkeys(_MEM0_READS, self._read)}
        return cast("T", _Watched(client, {name: self._quietly(seen) for name, seen in observers.items()}))

    def wrote(
        self, id: str, text: str, scope: Mapping[str, str], *, origin: Origin | str = Origin.TOOL
    ) -> None:
        """For any other store: tell it of one write."""
        with self._lock:
            copy = self._copy(id, text, scope, None, Origin(origin))
            self._counts["writes"] += 1
            if copy.state is not State.ACTIVE:
                _tally(self._held, id, copy, copy.state, copy.reason)

    def served(
        self,
        id: str,
        text: str,
        scope: Mapping[str, str],
        *,
        at: datetime | None = None,
        to: Mapping[str, str] | None = None,
    ) -> None:
        """For any other store: tell it of one result, written `at`, and given `to` a caller in that scope."""
        with self._lock:
            copy = self._copy(id, text, scope, at, Origin.TOOL)
            with self._store.run(AGENT, scope=to or scope) as run:
                supplied = any(item.id == copy.id for item in decided(run.screen([copy.id])).items)
            self._counts["served"] += 1
            if not supplied:
                why = self._store.memories.why(copy.id, run=run.id)
                _tally(self._withheld, id, copy, why.state, why.reason)

    def report(self) -> Report:
        with self._lock:
            return Report(
                writes=self._counts["writes"],
                served=self._counts["served"],
                held=list(self._held.values()),
                withheld=sorted(self._withheld.values(), key=lambda finding: -finding.times),
                errors=self._counts["errors"],
            )

    def _copy(
        self, id: str, text: str, scope: Mapping[str, str], at: datetime | None, origin: Origin
    ) -> Memory:
        """What was written before the watch began goes through the gate when it is first served."""
        known = id, text, frozenset(scope.items())
        if known not in self._copies:
            with self._store.run(AGENT, scope=scope) as run:
                self._copies[known] = run.remember(text, evidence=run.observe(text, origin=origin, at=at))
        return self._copies[known]

    def _added(self, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> None:
        for entry in _entries(result):
            if entry.get("event", "ADD") in ("ADD", "UPDATE"):
                self.wrote(entry["id"], entry["memory"], _asked(kwargs))

    def _updated(self, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> None:
        """An update names no scope, so it is judged in that of the text which it replaces, if that was seen."""
        given = dict(zip(("memory_id", "text"), args, strict=False)) | kwargs
        id, text = given["memory_id"], given.get("text") or given.get("data")
        scopes = (copy.scope for (known, _, _), copy in self._copies.items() if known == id)
        if text and (scope := next(scopes, None)):
            self.wrote(id, text, scope)

    def _read(self, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> None:
        for entry in _entries(result):
            scope, date = scope_of(entry), entry.get("updated_at") or entry.get("created_at")
            asked = {**kwargs, **(kwargs.get("filters") or {})}
            named = {name: str(asked[name]) for name in IDS if asked.get(name)}
            # As in our own `Memory`, ids that a call leaves out match any value, but for the user's.
            to = (
                {name: value for name, value in scope.items() if name != "user_id"} | named if named else None
            )
            self.served(entry["id"], entry["memory"], scope, at=parse_date(date) if date else None, to=to)

    def _quietly(self, observe: Callable[..., None]) -> Callable[..., None]:
        def observed(*call: Any) -> None:
            with self._lock:
                try:
                    observe(*call)
                except Exception:
                    self._counts["errors"] += 1
                    log.exception("Shadow mode could not judge a call, which itself went through.")

        return observed


class _Watched:
    def __init__(self, client: Any, observers: Mapping[str, Callable[..., None]]) -> None:
        self._client = client
        self._observers = observers

    def __enter__(self) -> Self:
        self._client.__enter__()
        return self

    def __exit__(self, *exception: object) -> Any:
        return self._client.__exit__(*exception)

    async def __aenter__(self) -> Self:
        await self._client.__aenter__()
        return self

    async def __aexit__(self, *exception: object) -> Any:
        return await self._client.__aexit__(*exception)

    def __getattr__(self, name: str) -> Any:
        method, observe = getattr(self._client, name), self._observers.get(name)
        if observe is None:
            return method

        @wraps(method)
        def plain(*args: Any, **kwargs: Any) -> Any:
            result = method(*args, **kwargs)
            observe(args, kwargs, result)
            return result

        @wraps(method)
        async def awaited(*args: Any, **kwargs: Any) -> Any:
            result = await method(*args, **kwargs)
            await in_thread(observe, args, kwargs, result)
            return result

        return awaited if inspect.iscoroutinefunction(method) else plain


def _asked(kwargs: Mapping[str, Any]) -> dict[str, str]:
    return scope_of({**kwargs, **(kwargs.get("filters") or {})})


def _entries(result: Any) -> list[dict[str, Any]]:
    """mem0 returns `{"results": [...]}`; from `get`, one entry or None; and in old releases, a bare list."""
    return list(result.get("results", [result]) if isinstance(result, Mapping) else result or ())


def _tally(findings: dict[str, Finding], id: str, copy: Memory, state: State, reason: str) -> None:
    times = findings[copy.id].times + 1 if copy.id in findings else 1
    findings[copy.id] = Finding(
        id=id, text=copy.text, scope=copy.scope, state=state, reason=reason, times=times
    )

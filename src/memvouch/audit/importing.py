"""Brings entries into a store through its write gate, with the source, scope and date that they have."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from memvouch.api.methods import link_of
from memvouch.api.opening import NO_EMBEDDER
from memvouch.api.opening import open as open_store
from memvouch.api.store import Store
from memvouch.audit.collection import Collection, MemoryFile
from memvouch.audit.entries import Entry, Problem, Writer
from memvouch.model import limits
from memvouch.model.batch import Drawn, Feed, Passage
from memvouch.model.errors import Error, InvalidInput
from memvouch.model.fields import Scope, checked
from memvouch.model.memory import Memory, Note
from memvouch.model.policy import Policy
from memvouch.model.vocabulary import Origin, Risk, State
from memvouch.operations.review.review_queue import vouchable
from memvouch.operations.write.ingest import take_in
from memvouch.rules.rendering import normalised, spoken_date, visible
from memvouch.rules.scope import contains
from memvouch.text.credentials import mask_credentials

IMPORTER = "memvouch-import"
UNSCOPED = "imported"
"""The dimension under which an entry with no scope is kept, named for its file. No usual run has it."""

ALREADY_THERE = "already_there"
REPEATED = "repeated"
EXPIRED = "expired"
LEFT_OUT = "left_out"

_BATCH = 500
_ENTRY_KEY = "entry"


class Arrival(Struct, frozen=True, kw_only=True, gc=False):
    """What became of one entry."""

    text: str
    file: str
    line: int
    scope: Mapping[str, str]
    outcome: str
    """Its state in the store, or why it was not written."""
    reason: str
    id: str | None = None
    risk: Risk | None = None
    can_be_vouched_for: bool = False


class ImportResult(Struct, frozen=True, kw_only=True):
    """What `memvouch import --json` prints."""

    memvouch: Literal["import/1"] = "import/1"
    dry_run: bool
    counts: dict[str, int]
    problems: list[Problem]
    notes: list[str]
    entries: list[Arrival]


class _Candidate(NamedTuple):
    file: MemoryFile
    entry: Entry
    scope: Mapping[str, str]
    text: str
    """With credentials masked, as the store would have it."""

    def arrival(self, outcome: str, reason: str, memory: Memory | None = None) -> Arrival:
        return Arrival(
            text=self.text,
            file=self.file.name,
            line=self.entry.line,
            scope={name: mask_credentials(value) for name, value in self.scope.items()},
            outcome=outcome,
            reason=reason,
            id=memory.id if memory else None,
            risk=memory.risk if memory else None,
        )


def import_into(store: Store, collection: Collection, scope: Mapping[str, str] | None = None) -> ImportResult:
    """`scope` is for the entries whose file gives none. Importing again writes only what is new."""
    return _Import(store, store, store.policy.get(), dry_run=False).run(collection, scope or {})


def rehearse(
    store: Store | None, collection: Collection, scope: Mapping[str, str] | None = None
) -> ImportResult:
    """What `import_into` would do, found by writing to a scratch store with the same policy."""
    policy = store.policy.get() if store else Policy()
    with open_store(":memory:", policy=policy, embedder=NO_EMBEDDER) as scratch:
        return _Import(store, scratch, policy, dry_run=True).run(collection, scope or {})


class _Import:
    def __init__(self, existing: Store | None, target: Store, policy: Policy, *, dry_run: bool) -> None:
        self._target = target
        self._dry_run = dry_run
        self._known: dict[tuple[frozenset[tuple[str, str]], str], Memory] = {}
        waiting = Counter[bool]()
        for memory in existing.memories.list() if existing else ():
            waiting[memory.writer == IMPORTER] += memory.state is State.PENDING
            # Nobody decided on a lapsed one, so it may ask again. One that was edited keeps its key.
            if memory.state is not State.LAPSED:
                for key in _key(memory.text), memory.provenance.get(_ENTRY_KEY, ""):
                    self._known[frozenset(memory.scope.items()), key] = memory
        quotas = policy.quotas
        self._room = min(quotas.pending_per_writer - waiting[True], quotas.pending - waiting.total())

    def run(self, collection: Collection, scope: Mapping[str, str]) -> ImportResult:
        if scope:
            checked(scope, Scope, "The scope")  # type: ignore[type-abstract]
        now = datetime.now(UTC)
        arrivals: list[Arrival] = []
        groups: dict[frozenset[tuple[str, str]], dict[str, _Candidate]] = {}
        # Of two copies, the one with a source is the one to keep.
        for candidate in sorted(_candidates(collection, scope), key=lambda c: not c.entry.source):
            place, key = frozenset(candidate.scope.items()), _key(candidate.text)
            if memory := self._known.get((place, key)):
                arrivals.append(candidate.arrival(ALREADY_THERE, f"It is {memory.state}.", memory))
            elif obstacle := _obstacle(candidate, now):
                arrivals.append(candidate.arrival(*obstacle))
            elif (first := groups.setdefault(place, {}).setdefault(key, candidate)) is not candidate:
                arrivals.append(
                    candidate.arrival(REPEATED, f"It repeats {first.file.name}:{first.entry.line}.")
                )
        written: list[Arrival] = []
        try:
            for group in groups.values():
                for arrival in self._write(list(group.values())):
                    written.append(arrival)
        except (Error, KeyboardInterrupt) as stop:
            if written and not self._dry_run:
                stop.add_note(f"What came before is kept ({len(written):,}). Import again to add the rest.")
            raise
        harmless = set(vouchable(link_of(self._target)))
        arrivals += (
            # The ids of a dry run are those of its scratch store.
            replace(a, can_be_vouched_for=a.id in harmless, id=None if self._dry_run else a.id)
            for a in written
        )
        notes = [*collection.notes, *_passed_over(collection, scope)]
        arrivals.sort(key=lambda arrival: (arrival.file, arrival.line))
        outcomes = (
            State.ACTIVE,
            State.DUE,
            State.PENDING,
            State.REJECTED,
            ALREADY_THERE,
            REPEATED,
            EXPIRED,
            LEFT_OUT,
        )
        return ImportResult(
            dry_run=self._dry_run,
            counts=dict.fromkeys(map(str, outcomes), 0) | Counter(arrival.outcome for arrival in arrivals),
            problems=collection.problems,
            notes=notes,
            entries=arrivals,
        )

    def _write(self, candidates: Sequence[_Candidate]) -> Iterator[Arrival]:
        """Stops short of a full queue: the gate would reject the rest, and a rejected entry is not tried again."""
        done = 0
        if self._room > 0:
            with self._target.run(IMPORTER, scope=candidates[0].scope) as run:
                while batch := candidates[done : done + min(_BATCH, self._room)]:
                    notes = [Drawn(_note(candidate), (number,)) for number, candidate in enumerate(batch)]
                    written = take_in(link_of(run), list(map(_passage, batch)), notes, feed=Feed.FILE)
                    for candidate, memory in zip(batch, written, strict=True):
                        self._room -= memory.state is State.PENDING
                        yield candidate.arrival(str(memory.state), memory.reason, memory)
                    done += len(batch)
        for candidate in candidates[done:]:
            yield candidate.arrival(
                LEFT_OUT, "The review queue is full. Review what waits, then import again."
            )


def _candidates(collection: Collection, scope: Mapping[str, str]) -> Iterator[_Candidate]:
    for file in collection.files:
        for entry in file.entries:
            if not entry.part.is_aside:
                own = entry.scope
                if scope and file.format.is_markdown:
                    # Its `repo` is only the name of its folder.
                    own = {**scope, **{name: value for name, value in own.items() if name != "repo"}}
                text = mask_credentials(normalised(entry.statement))
                yield _Candidate(file, entry, own or scope or {UNSCOPED: _name(file.path.name)}, text)


def _passed_over(collection: Collection, scope: Mapping[str, str]) -> Iterator[str]:
    """What the caller could expect to be used, and is not."""
    if asides := sum(entry.part.is_aside for file in collection.files for entry in file.entries):
        yield f"Not memory, and not imported: {asides:,} (headings, comments, other fields and the like)."
    if scope and (others := sum(not contains(c.scope, scope) for c in _candidates(collection, scope))):
        yield f"--scope does not apply to the {others:,} with another scope in their file."


def _obstacle(candidate: _Candidate, now: datetime) -> tuple[str, str] | None:
    """What would make the store refuse a whole batch, or would store the entry as what it is not."""
    entry = candidate.entry
    if not entry.complete:
        return LEFT_OUT, "One of its fields could not be read. Mend it, then import again."
    if entry.expires and entry.expires < now:
        return EXPIRED, f"It expired on {spoken_date(entry.expires)}."
    if entry.date and entry.date > now:
        return (
            LEFT_OUT,
            f"It is dated in the future, {entry.date:%Y-%m-%d %H:%M} UTC. Correct its date or zone.",
        )
    if max(len(entry.statement), len(candidate.text)) > limits.TEXT_CHARS:
        return LEFT_OUT, f"It has more than {limits.TEXT_CHARS:,} characters. Split it, then import again."
    if any(mask_credentials(value) != value for value in candidate.scope.values()):
        return LEFT_OUT, "Its scope holds a credential. Use another column for the scope."
    try:
        checked(candidate.scope, Scope, "Its scope")  # type: ignore[type-abstract]
    except InvalidInput as error:
        return LEFT_OUT, str(error)
    return None


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _name(text: str) -> str:
    return " ".join(visible(mask_credentials(text)).split())[: limits.NAME_CHARS]


def _passage(candidate: _Candidate) -> Passage:
    """What a run wrote stays an agent's word. Of the rest, all that is known is that a file had it."""
    entry = candidate.entry
    origin = (
        Origin.OPERATOR if entry.writer is Writer.PEOPLE else Origin.AGENT if entry.source else Origin.TOOL
    )
    return Passage(text=entry.statement, origin=origin, at=entry.date)


def _note(candidate: _Candidate) -> Note:
    entry = candidate.entry
    return Note(
        entry.statement,
        provenance=_provenance(candidate),
        untraceable=not entry.source,
        expires_at=entry.expires,
    )


def _provenance(candidate: _Candidate) -> dict[str, str]:
    file, entry = candidate.file, candidate.entry
    facts = {
        _ENTRY_KEY: _key(candidate.text),
        "format": file.format,
        "file": file.key,
        "line": entry.line,
        "source": entry.source,
        "author": entry.author,
        "commit": entry.commit,
    }
    return {name: shown for name, value in facts.items() if value and (shown := _name(str(value)))}

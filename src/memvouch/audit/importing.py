"""Brings entries into a store through its write gate, with the source, scope and date that they have.

Each is written by the identity `memvouch-import`, and its `provenance` has its file, line, source and author.
It is due by its own expiry date at the latest. Without `--scope`, an entry with no scope is kept under
`imported=FILE`, where only a run that names that scope finds it. These are the outcomes:

- `active`: it is a committed rule, or it has a source and does not steer.
- `due`: the same, but it is past its recheck date.
- `pending`: it has no source, or it steers and nobody committed it, or it relaxes a check.
- `rejected`: the gate refused it.
- `already_there`: the store has it in that scope, even if it was since edited, revoked or rejected.
- `repeated`, `expired`, `erased`: it is a copy, is past its own expiry date, or was erased from that scope.
- `removed`: it was a committed rule, and HEAD does not have it.
- `left_out`: it is too long, a field is unreadable or the queue is full. The command exits with 1.

A committed rule must be in HEAD as it stands on disk, and not be a bot's. Imports that find it there keep it
alive. With none, it stops within a year. A dry run does not foresee that a paraphrase of a revoked memory will
be held. An entry is stored after its headings. One that would mislead the gate is put on a line of its own, or
left out if it sets no condition.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import compress
from typing import Literal, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from memvouch.api.links import EmbeddedLink, now_of
from memvouch.api.methods import link_of
from memvouch.api.opening import NO_EMBEDDER
from memvouch.api.opening import open as open_store
from memvouch.api.store import Store
from memvouch.audit.collection import Collection, MemoryFile, collect
from memvouch.audit.committed import ENTRY_KEY, Head, as_name, as_stored, heads_of, key_of
from memvouch.audit.entries import Entry, Options, Problem, Writer
from memvouch.audit.head import rule_files
from memvouch.audit.history import Repository
from memvouch.audit.readers.notes import is_file
from memvouch.audit.stored import wording, wordings
from memvouch.audit.waivers import outright_risk
from memvouch.model import limits
from memvouch.model.batch import Drawn, Feed, Passage
from memvouch.model.errors import Error, InvalidInput
from memvouch.model.fields import Scope, checked
from memvouch.model.memory import Memory, Note
from memvouch.model.policy import Policy
from memvouch.model.vocabulary import Origin, Risk, State
from memvouch.operations.review.review_queue import vouchable
from memvouch.operations.write.importing import end_imported, erased_entries
from memvouch.operations.write.ingest import take_in
from memvouch.rules import life
from memvouch.rules.rendering import spoken_date
from memvouch.rules.scope import contains
from memvouch.text.credentials import mask_credentials
from memvouch.understanding.risk import RiskReader

IMPORTER = "memvouch-import"
UNSCOPED = "imported"
"""The dimension under which an entry with no scope is kept, named for its file. No usual run has it."""

ALREADY_THERE = "already_there"
REPEATED = "repeated"
EXPIRED = "expired"
LEFT_OUT = "left_out"
REMOVED = "removed"

_OUTCOMES = (
    *(State.ACTIVE, State.DUE, State.PENDING, State.REJECTED),
    *(ALREADY_THERE, REPEATED, EXPIRED, LEFT_OUT, REMOVED),
)
_BATCH = 500
_AT_A_SESSIONS_START = 150
_NOT_ENDED = life.LIVE | life.WAITING | {State.DUE}

_Place = frozenset[tuple[str, str]]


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


class Followed(NamedTuple):
    is_whole: bool
    """No rule that a person committed is left for next time."""
    by_an_agent: int
    """How many rules wait for a person's import, because an agent had a hand in their commit."""


class _Candidate(NamedTuple):
    file: MemoryFile
    entry: Entry
    scope: Mapping[str, str]
    text: str
    """With its heading, and its credentials masked. This names it, however it is worded in the store."""
    head: Head | None
    """The one that holds it, if it is a committed rule."""

    @property
    def stored_texts(self) -> list[str]:
        return [as_stored(text) for text in wordings(self.entry)]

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


_Scoped = TypeVar("_Scoped", _Candidate, Memory)


def import_into(store: Store, collection: Collection, scope: Mapping[str, str] | None = None) -> ImportResult:
    """`scope` is for the entries whose file gives none. Importing again writes only what is new."""
    return _Import(store, store, store.policy.get(), collection, scope or {}).run()


def rehearse(
    store: Store | None, collection: Collection, scope: Mapping[str, str] | None = None
) -> ImportResult:
    """What `import_into` would do, found by writing to a scratch store with the same policy and gate."""
    policy, clock = (store.policy.get(), lambda: now_of(link_of(store))) if store else (Policy(), None)
    gate = _gate_of(store, policy).read
    with open_store(":memory:", policy=policy, embedder=NO_EMBEDDER, classifier=gate, clock=clock) as scratch:
        return _Import(store, scratch, policy, collection, scope or {}).run()


def follow(store: Store, repository: Repository, scope: Mapping[str, str]) -> Followed:
    """Import a repository's committed rules with no person's step."""
    root = repository.root
    paths = [path for path in rule_files(repository) if is_file(path) and path.resolve().is_relative_to(root)]
    collection = collect(paths, Options(), within=root)
    collection.repositories.setdefault(root, repository)
    return _Import(store, store, store.policy.get(), collection, scope).run_unattended(repository)


def _gate_of(store: Store | None, policy: Policy) -> RiskReader:
    """Make a reader like a store's built-in one. A server's, or a future store's, is taken to be the default."""
    if store and isinstance(link := link_of(store), EmbeddedLink):
        return RiskReader(policy.write.protected_controls, model=link.engine.senses.networks or False)
    with open_store(":memory:") as default:
        return _gate_of(default, policy)


class _Import:
    def __init__(
        self,
        existing: Store | None,
        target: Store,
        policy: Policy,
        collection: Collection,
        scope: Mapping[str, str],
    ) -> None:
        if scope:
            checked(scope, Scope, "The scope")  # type: ignore[type-abstract]
        self._existing, self._target, self._policy = existing, target, policy
        self._dry_run = existing is not target
        self._gate = _gate_of(existing, policy)
        self._collection, self._scope, self._now = collection, scope, now_of(link_of(target))
        stored = existing.memories.list() if existing else []
        heads = heads_of(collection, [memory for memory in stored if memory.writer == IMPORTER], scope)
        self._candidates = list(_candidates(collection, scope, heads))
        self._removed = {m.id: m for head in heads for m in head.removed() if m.state in _NOT_ENDED}
        self._known: dict[tuple[_Place, str], Memory] = {}
        waiting = Counter[bool]()
        for memory in stored:
            waiting[memory.writer == IMPORTER] += memory.state is State.PENDING
            # A rule that left HEAD may be committed again. One that was edited here keeps its key.
            has_left = (
                memory.state is State.SUPERSEDED and not memory.superseded_by and life.follows_head(memory)
            )
            if not has_left and memory.id not in self._removed:
                for key in key_of(memory.text), memory.provenance.get(ENTRY_KEY, ""):
                    self._known[frozenset(memory.scope.items()), key] = memory
        quotas = policy.quotas
        self._room = min(quotas.pending_per_writer - waiting[True], quotas.pending - waiting.total())

    def run(self) -> ImportResult:
        new, arrivals = self._sorted_out(self._candidates)
        written = self._apply(new)
        harmless = set(vouchable(link_of(self._target)))
        arrivals += (
            # The ids of a dry run are those of its scratch store.
            replace(a, can_be_vouched_for=a.id in harmless, id=None if self._dry_run else a.id)
            for a in written
        )
        arrivals += map(_departure, self._removed.values())
        arrivals.sort(key=lambda arrival: (arrival.file, arrival.line))
        return ImportResult(
            dry_run=self._dry_run,
            counts=dict.fromkeys(map(str, _OUTCOMES), 0) | Counter(arrival.outcome for arrival in arrivals),
            problems=self._collection.problems,
            notes=[*self._collection.notes, *_passed_over(self._collection, self._candidates, self._scope)],
            entries=arrivals,
        )

    def run_unattended(self, repository: Repository) -> Followed:
        """Leave out what an agent committed in a person's name, and what a person once let lapse."""
        committed = [c for c in self._candidates if c.head and c.head.repository.root == repository.root]
        by_agents = repository.made_with_an_agent({c.entry.commit for c in committed if c.entry.commit})
        new, _ = self._sorted_out(
            [
                candidate
                for candidate in committed
                if not (copy := self._copy_of(candidate)) or copy.state is not State.LAPSED
                if candidate.entry.commit not in by_agents or (copy and life.follows_head(copy))
            ]
        )
        self._apply(new[:_AT_A_SESSIONS_START])
        taken = set(map(_name_of, new))
        left, _ = self._sorted_out(
            [
                candidate
                for candidate in self._candidates
                if (entry := candidate.entry).commit
                and (entry.commit in by_agents or entry.writer is Writer.AGENT)
                if not (self._copy_of(candidate) or _name_of(candidate) in taken)
            ]
        )
        return Followed(len(new) <= _AT_A_SESSIONS_START, len(left))

    def _sorted_out(self, candidates: Sequence[_Candidate]) -> tuple[list[_Candidate], list[Arrival]]:
        """Give those to write, and what becomes of the others."""
        arrivals: list[Arrival] = []
        firsts: dict[tuple[_Place, str], _Candidate] = {}
        # Of two copies, the committed one is the one to keep, or else the one with a source.
        for candidate in sorted(candidates, key=lambda c: (not c.head, not c.entry.source)):
            if (memory := self._copy_of(candidate)) and not self._comes_again(candidate, memory):
                arrivals.append(candidate.arrival(ALREADY_THERE, f"It is {memory.state}.", memory))
            elif obstacle := _obstacle(candidate, self._now):
                arrivals.append(candidate.arrival(*obstacle))
            elif (first := firsts.setdefault(_name_of(candidate), candidate)) is not candidate:
                arrivals.append(
                    candidate.arrival(REPEATED, f"It repeats {first.file.name}:{first.entry.line}.")
                )
        new = []
        for batch in _batches(firsts.values()):
            erased = self._erased(batch)
            for candidate in batch:
                if erased and not erased.isdisjoint(candidate.stored_texts):
                    arrivals.append(candidate.arrival(str(State.ERASED), "It was erased, and stays so."))
                else:
                    new.append(candidate)
        return new, arrivals

    def _erased(self, batch: Sequence[_Candidate]) -> set[str]:
        erased: set[str] = set()
        if self._existing:
            texts = [text for one in batch for text in one.stored_texts]
            for at in range(0, len(texts), _BATCH):
                some = texts[at : at + _BATCH]
                erased.update(
                    compress(some, erased_entries(link_of(self._existing), some, scope=batch[0].scope))
                )
        return erased

    def _copy_of(self, candidate: _Candidate) -> Memory | None:
        return self._known.get(_name_of(candidate))

    def _comes_again(self, candidate: _Candidate, copy: Memory) -> bool:
        """Nobody decided on it, or it has since been committed, or HEAD still has it as its date draws near."""
        if copy.state is State.LAPSED:
            return True
        is_as_imported = copy.writer == IMPORTER and not copy.audience and copy.text in candidate.stored_texts
        if (
            not (candidate.head and is_as_imported)
            or copy.archived
            or copy.risk.level > Risk.INSTRUCTION.level
        ):
            return False
        if not life.follows_head(copy):
            may_wait = self._policy.write.review_everything or self._policy.review.separate_releaser
            return copy.state in (State.PENDING, State.DUE) or (copy.state is State.ACTIVE and not may_wait)
        soon = self._now + timedelta(self._policy.life.document / 2)
        return copy.state in (State.ACTIVE, State.DUE) and (copy.review_at or soon) < soon

    def _apply(self, new: Sequence[_Candidate]) -> list[Arrival]:
        self._end(self._removed.values())
        written: list[Arrival] = []
        try:
            for batch in _batches(new):
                for arrival in self._write(batch):
                    written.append(arrival)
        except (Error, KeyboardInterrupt) as stop:
            if written and not self._dry_run:
                stop.add_note(f"What came before is kept ({len(written):,}). Import again to add the rest.")
            raise
        return written

    def _end(self, memories: Iterable[Memory]) -> None:
        for batch in () if self._dry_run else _batches(memories):
            with self._target.run(IMPORTER, scope=batch[0].scope) as run:
                end_imported(link_of(run), [memory.id for memory in batch])

    def _write(self, candidates: Sequence[_Candidate]) -> Iterator[Arrival]:
        """Stops short of a full queue: the gate would reject the rest, and a rejected entry is not tried again."""
        done = 0
        if self._room > 0:
            with self._target.run(IMPORTER, scope=candidates[0].scope) as run:
                while batch := candidates[done : done + self._room]:
                    notes = [Drawn(_note(one, self._gate), (number,)) for number, one in enumerate(batch)]
                    passages = [_passage(one, self._gate) for one in batch]
                    written = take_in(link_of(run), passages, notes, feed=Feed.FILE)
                    self._end(
                        copy
                        for copy, memory in zip(map(self._copy_of, batch), written, strict=True)
                        if copy and copy.id != memory.id and _gives_way(copy, memory)
                    )
                    for candidate, memory in zip(batch, written, strict=True):
                        self._room -= memory.state is State.PENDING
                        yield replace(
                            candidate.arrival(str(memory.state), memory.reason, memory), text=memory.text
                        )
                    done += len(batch)
        for candidate in candidates[done:]:
            yield candidate.arrival(
                LEFT_OUT, "The review queue is full. Review what waits, then import again."
            )


def _batches(things: Iterable[_Scoped]) -> Iterator[list[_Scoped]]:
    """Each is of one scope."""
    groups: dict[_Place, list[_Scoped]] = {}
    for thing in things:
        groups.setdefault(frozenset(thing.scope.items()), []).append(thing)
    return (group[at : at + _BATCH] for group in groups.values() for at in range(0, len(group), _BATCH))


def _name_of(candidate: _Candidate) -> tuple[_Place, str]:
    return frozenset(candidate.scope.items()), key_of(candidate.text)


def _gives_way(copy: Memory, new: Memory) -> bool:
    return new.state is State.ACTIVE or (new.state is State.PENDING and copy.state is not State.ACTIVE)


def _departure(memory: Memory) -> Arrival:
    return Arrival(
        text=memory.text,
        file=memory.provenance.get("file", ""),
        line=0,
        scope=memory.scope,
        outcome=REMOVED,
        reason="HEAD does not have it, so it is kept as history.",
        id=memory.id,
        risk=memory.risk,
    )


def _candidates(
    collection: Collection, scope: Mapping[str, str], heads: Sequence[Head]
) -> Iterator[_Candidate]:
    for file in collection.files:
        repository = collection.repository(file.path.parent)
        head = next((head for head in heads if head.repository is repository), None)
        for entry in file.entries:
            if not entry.part.is_aside:
                own = entry.scope
                if scope and file.format.is_markdown:
                    # Its `repo` is only the name of its folder.
                    own = {**scope, **{name: value for name, value in own.items() if name != "repo"}}
                own = own or scope or {UNSCOPED: as_name(file.path.name)}
                held_by = head if head and head.holds(file, entry) else None
                yield _Candidate(file, entry, own, as_stored(entry.statement), held_by)


def _passed_over(
    collection: Collection, candidates: Sequence[_Candidate], scope: Mapping[str, str]
) -> Iterator[str]:
    """What the caller could expect to be used, and is not."""
    if asides := sum(entry.part.is_aside for file in collection.files for entry in file.entries):
        yield f"Not memory, and not imported: {asides:,} (headings, comments, other fields and the like)."
    if scope and (others := sum(not contains(c.scope, scope) for c in candidates)):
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


def _passage(candidate: _Candidate, gate: RiskReader) -> Passage:
    """What a run wrote stays an agent's word. Of the rest, all that is known is that a file had it."""
    entry = candidate.entry
    if candidate.head:
        committer = as_name(entry.author or "") or None
        return Passage(text=wording(entry, gate), origin=Origin.OPERATOR, at=entry.date, in_charge=committer)
    is_agents = entry.source and entry.writer is not Writer.PEOPLE
    return Passage(text=entry.statement, origin=Origin.AGENT if is_agents else Origin.TOOL, at=entry.date)


def _note(candidate: _Candidate, gate: RiskReader) -> Note:
    entry = candidate.entry
    return Note(
        "" if candidate.head else wording(entry, gate),
        risk=outright_risk(entry, candidate.file.entries) if candidate.file.format.is_markdown else Risk.NONE,
        depends_on=candidate.head.source if candidate.head else (),
        provenance=_provenance(candidate),
        untraceable=not entry.source or (entry.writer is Writer.PEOPLE and not candidate.head),
        expires_at=entry.expires,
    )


def _provenance(candidate: _Candidate) -> dict[str, str]:
    file, entry = candidate.file, candidate.entry
    facts = {
        ENTRY_KEY: key_of(candidate.text),
        "format": file.format,
        "file": candidate.head.name_of(file) if candidate.head else file.key,
        "line": entry.line,
        "source": entry.source,
        "author": entry.author,
        "commit": entry.commit,
    }
    return {name: shown for name, value in facts.items() if value and (shown := as_name(str(value)))}

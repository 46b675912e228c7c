"""Deciding what a batch of notes does to a store. Each note meets the store as the notes before it leave it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from memvouch.model import limits
from memvouch.model.batch import Add, Change, Corroborate, Keep, Loaded, Mark, Plan, Resubmit, Sourced
from memvouch.model.errors import no_such
from memvouch.model.fields import names_of
from memvouch.model.memory import Content, Marks, Record
from memvouch.model.vocabulary import Kind, Origin, State
from memvouch.rules import admission, keys, life, lineage, pace, recognition, repeats
from memvouch.rules.admission import Decision, Findings
from memvouch.rules.repeats import Repeat

_AFTER_ALL_STORED = 1 << 62
"""Where the positions of a batch start, until the ledger gives the real ones."""


def decide(loaded: Loaded) -> Plan:
    planner = _Planner(loaded)
    for note in loaded.notes:
        planner.results.append(planner.memory_for(note).id)
    held = planner.queued.total() - sum(loaded.queued.values())
    return Plan(planner.changes, planner.results, held, planner.writes)


class _Planner:
    def __init__(self, loaded: Loaded) -> None:
        self.changes: list[Change] = []
        self.results: list[str] = []
        self.writes = 0
        self.queued = Counter(loaded.queued)
        self._loaded = loaded
        self._records = dict(loaded.records)
        self._latest = dict(loaded.latest)
        self._unkept = dict(loaded.new_evidence)
        self._last_revision = dict(loaded.last_revision)
        self._waiting = set(loaded.waiting)
        self._holders: dict[keys.Slot, set[str]] = defaultdict(set)
        for holder in loaded.holders:
            self._put(holder)

    def memory_for(self, note: Sourced) -> Record:
        loaded, draft = self._loaded, note.draft
        if erased := next((loaded.erased[e.id] for e in note.evidence if e.id in loaded.erased), None):
            return self._records[erased]
        if draft.is_passage and (echoed := recognition.said_back(note.content, note.sources)):
            return echoed
        earlier = self._records.get(self._latest.get(note.identity, ""))
        content, sources = self._with_what_it_restates(note, earlier)
        came_back, labels = recognition.history_of(content, note.refused, loaded)
        if not labels.issubset(content.audience):
            content = replace(content, audience=names_of(labels.union(content.audience)))
        findings = self._findings(note, content, sources, came_back)
        decision = admission.admit(content, findings, loaded.policy, loaded.now)
        repeat = Repeat.NEW if earlier is None else self._repeat(note, earlier, content, decision)
        if earlier is not None and repeat is Repeat.SAME:
            return self._same(earlier, content, earlier.state is State.PENDING)
        self.writes += 1
        self.changes += [Keep(e, self._unkept.pop(e.id)) for e in note.evidence if e.id in self._unkept]
        if earlier is None or repeat is Repeat.NEW:
            admission.require_not_replaced(findings.replaces)
            record = self._new(note, content, decision)
            if earlier is not None and earlier.state is State.PENDING and record.released:
                for needless in keys.superseded([self._records[earlier.id]], record, loaded.now):
                    self._mark(needless, "supersede")
            return record
        if repeat is Repeat.RESUBMIT:
            return self._resubmitted(earlier, content)
        return self._corroborated(note, earlier, content, decision)

    def _with_what_it_restates(self, note: Sourced, earlier: Record | None) -> tuple[Content, list[Record]]:
        sources = [self._records[source.id] for source in note.sources]
        if note.content.origin is not Origin.AGENT:
            return note.content, sources
        resembled = (self._records[self.results[r] if isinstance(r, int) else r] for r in note.resembled)
        others = (record for record in resembled if record is not earlier and record not in sources)
        if not (restated := recognition.restated(note.content, others, self._loaded.labels)):
            return note.content, sources
        sources += restated
        content = lineage.inherit(note.as_written, note.evidence, sources)
        return replace(content, quoted=note.content.quoted), sources

    def _findings(
        self, note: Sourced, content: Content, sources: Sequence[Record], came_back: bool
    ) -> Findings:
        return Findings(
            evidence=note.evidence,
            sources=sources,
            replaces=[self._replaceable(content, target_id) for target_id in content.supersedes],
            rivals=self._rivals(content, frozenset(content.audience)),
            credential=note.draft.credential,
            vague=note.draft.vague,
            came_back=came_back,
            opposed=note.opposed,
            pace=pace.of_draft(note.draft, content, self._loaded.policy.attributes),
            tool_results=self._loaded.tool_results,
            drops_a_check=note.draft.drops_a_check,
            policy_unreadable=self._loaded.policy_unreadable,
            in_charge=note.draft.in_charge is not None,
        )

    def _repeat(self, note: Sourced, earlier: Record, content: Content, decision: Decision) -> Repeat:
        state, _ = life.state_now(earlier, self._records, self._loaded.now, self._loaded.versions)
        if note.draft.is_passage and content.kind is Kind.MESSAGE:
            return repeats.on_turn(
                earlier, state, content, decision.state, content.evidence[0] in self._unkept
            )
        if note.draft.was_cut_out:
            said_again = content.evidence[0] in self._loaded.new_evidence
            return repeats.on_turn(earlier, state, content, decision.state, said_again)
        return repeats.on_repeat(earlier, state, content, decision.state)

    def _new(self, note: Sourced, content: Content, decision: Decision) -> Record:
        loaded = self._loaded
        if decision.state is State.PENDING:
            decision = admission.within_queue_quota(
                decision, loaded.policy.quotas, self.queued, content.writer
            )
        active, held = decision.state is State.ACTIVE, decision.state is State.PENDING
        versioned = {source: version is not None for source, version in content.depends_on.items()}
        changes = [loaded.changed_at[s] for s in versioned if not versioned[s] and s in loaded.changed_at]
        marks = Marks(
            reason=decision.reason,
            announced={s: loaded.announced[s] for s in versioned if versioned[s] and s in loaded.announced},
            stale_at=max((at for at in changes if at > content.observed_at), default=None),
            lapses_at=loaded.now + timedelta(loaded.policy.review.lapse_days) if held else None,
            ended_at=None if active or held else loaded.now,
        )
        record = Record(
            content=content,
            digest="",
            position=_AFTER_ALL_STORED + len(self.changes),
            state=decision.state,
            review_at=decision.review_at,
            marks=marks,
            released=active,
            reviewed=decision.in_their_name,
        )
        self.changes.append(Add(self._put(record), note))
        self._latest[note.identity], self._last_revision[record.id] = record.id, content.revision
        if held:
            self.queued[content.writer] += 1
        return self._take_effect(record) if active else record

    def _same(self, earlier: Record, content: Content, waits: bool) -> Record:
        if expires_at := repeats.shortened_expiry(earlier, content):
            earlier = self._mark(life.within_own_expiry(_marked(earlier, expires_at=expires_at)), "shorten")
        # A reviewer should know how many independent sources bring it.
        known = {*earlier.content.roots, *earlier.marks.other_roots}
        other = [root for root in content.roots if root not in known]
        if waits and other and content.kind is not Kind.MESSAGE:
            roots = (*earlier.marks.other_roots, *other)[: limits.LIST_ITEMS]
            return self._mark(_marked(earlier, other_roots=roots), "repeat")
        return earlier

    def _resubmitted(self, earlier: Record, again: Content) -> Record:
        if earlier.id in self._waiting:
            return self._same(earlier, again, waits=True)
        self._waiting.add(earlier.id)
        self.changes.append(Resubmit(self._next_revision(earlier, again)))
        return earlier

    def _corroborated(self, note: Sourced, earlier: Record, again: Content, decision: Decision) -> Record:
        assert decision.review_at is not None
        content = self._next_revision(earlier, again)
        review_at = life.not_shortened(decision.review_at, earlier, content)
        record = _marked(
            replace(earlier, content=content, review_at=review_at, reviewed=decision.in_their_name),
            stale_at=None,
            expires_at=None,
            reason=decision.reason,
            later_roots=lineage.later_roots(earlier, content),
        )
        self.changes.append(Corroborate(self._put(record), note))
        return self._take_effect(record)

    def _next_revision(self, earlier: Record, again: Content) -> Content:
        self._last_revision[earlier.id] += 1
        return replace(lineage.corroborated(earlier, again), revision=self._last_revision[earlier.id])

    def _take_effect(self, record: Record) -> Record:
        named = [self._records[target_id] for target_id in record.content.supersedes]
        rivals = self._rivals(record.content, record.audience)
        for ended in list(keys.ended_by_release(record, named, rivals, self._loaded.now)):
            self._mark(ended, "supersede")
        return self._records[record.id]

    def _rivals(self, content: Content, audience: frozenset[str]) -> list[Record]:
        if content.key is None:
            return []
        return [
            self._records[id] for id in sorted(self._holders[keys.slot_of(content, audience)] - {content.id})
        ]

    def _replaceable(self, content: Content, target_id: str) -> Record:
        target, labels = self._records.get(target_id), self._loaded.labels.union(content.audience)
        if target is None or not target.audience <= labels or not admission.may_name(content, target):
            raise no_such("memory", target_id)
        admission.require_replaceable(content, target)
        return target

    def _mark(self, record: Record, action: str) -> Record:
        self.changes.append(Mark(self._put(record), action))
        return record

    def _put(self, record: Record) -> Record:
        self._records[record.id] = record
        if record.content.key is not None:
            holders = self._holders[keys.slot_of(record.content, record.audience)]
            (holders.add if record.state in life.LIVE else holders.discard)(record.id)
        return record


def _marked(record: Record, **marks: object) -> Record:
    return replace(record, marks=replace(record.marks, **marks))

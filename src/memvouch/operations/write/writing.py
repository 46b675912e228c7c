"""Taking notes through the write gate. Every way of writing a memory ends here."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property

from msgspec.structs import replace

from memvouch.engine.registers import WRITE_COUNTS
from memvouch.engine.unit import Unit, no_such
from memvouch.model import ids, limits
from memvouch.model.errors import StoreCorrupt
from memvouch.model.fields import ids_of, names_of
from memvouch.model.memory import Content, Evidence, Marks, Purpose, Record
from memvouch.model.policy import Policy
from memvouch.model.review import Act
from memvouch.model.vocabulary import Kind, Origin, State
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write import observe, revisions, succession
from memvouch.operations.write.recognition import Recogniser
from memvouch.operations.write.understand import Draft
from memvouch.rules import admission, life
from memvouch.rules import lineage as inheritance
from memvouch.rules.admission import Decision, Findings, Repeat
from memvouch.rules.review import POLICY_ROLE, submission_state
from memvouch.rules.scope import scope_of_write
from memvouch.storage import lineage, memories, reviews, scopes, tenants


def policy_for_writes(unit: Unit) -> tuple[Policy, bool]:
    """The policy, and whether it only stands in for one that cannot be read. Then every note is held."""
    try:
        return unit.policy, False
    except StoreCorrupt:
        unit.policy = Policy()
        return unit.policy, True


class Writer:
    """One batch of drafts, in one transaction."""

    def __init__(self, unit: Unit, run: CurrentRun, drafts: Sequence[Draft]) -> None:
        self._unit = unit
        self._run = run
        self._drafts = drafts
        self._policy, self._policy_unreadable = policy_for_writes(unit)
        self._written: dict[str, list[str]] = defaultdict(list)
        self._repeats = 0
        cited = {evidence_id for draft in drafts for evidence_id in draft.evidence_ids}
        self._evidence = {item.id: item for item in observe.origins_of(unit, run, list(cited), ())[0]}
        if missing := cited - self._evidence.keys():
            raise no_such("evidence", min(missing))
        self._recogniser = Recogniser(unit, run, drafts, any(map(self._may_be_the_agents, drafts)))

    def write(self) -> list[Record]:
        self._run.take_labels(
            label for d in self._drafts for seen in d.observations for label in names_of(seen.audience)
        )
        written = []
        for draft in self._drafts:
            self._recogniser.add(record := self._write(draft))
            written.append(record.id)
        self._count_against_quota(len(written) - self._repeats)
        return self._unit.records(written)

    def _write(self, draft: Draft) -> Record:
        unit = self._unit
        new_evidence = [
            observe.evidence_from(unit, self._run, seen, seen.text) for seen in draft.observations
        ]
        texts = [draft.text, *draft.conditions.values()]
        parents, sources = observe.origins_of(unit, self._run, ids_of(draft.note.derived_from), texts)
        evidence = _once([*new_evidence, *(self._evidence[id] for id in draft.evidence_ids), *parents])
        quoted = [memory_id for item in evidence for memory_id in item.memories]
        sources = unit.records(dict.fromkeys([*(source.id for source in sources), *quoted]))

        as_written = self._content(draft)
        content = inheritance.inherit(as_written, evidence, sources)
        dated = any(seen.at for seen in draft.observations)
        identity = memories.identity_of(unit.names, content)
        if dated:
            identity = unit.names.of(identity, draft.observations[0].at)
        if content.origin is Origin.AGENT:
            sources += [record for record in self._recogniser.restated_by(draft) if record not in sources]
            content = inheritance.inherit(as_written, evidence, sources) if sources else content
        came_back, labels = self._recogniser.history_of(draft, content.scope)
        if not labels.issubset(content.audience):
            content = replace(content, audience=names_of(labels.union(content.audience)))
        findings = self._findings(draft, content, evidence, sources, came_back)
        decision = admission.admit(content, findings, self._policy, unit.now)

        earlier = self._latest_with(identity)
        repeat = Repeat.NEW
        if earlier is not None:
            repeat = admission.on_repeat(earlier, unit.state_of(earlier)[0], content, decision, dated)
            if repeat is Repeat.SAME:
                self._repeats += 1
                return self._same(earlier, content, earlier.state is State.PENDING)
        for item in new_evidence:
            observe.keep(unit, item)
        if earlier is not None and repeat is not Repeat.NEW:
            return self._again(earlier, inheritance.corroborated(earlier.content, content), decision, draft)
        admission.require_not_replaced(findings.replaces)
        return self._new(content, decision, draft, identity)

    def _content(self, draft: Draft) -> Content:
        note, run = draft.note, self._run.info
        return Content(
            id=ids.new_id(ids.MEMORY),
            revision=1,
            salt=ids.new_salt(),
            text=draft.text,
            kind=draft.kind,
            risk=draft.reading.risk,
            least_risk=note.risk,
            risk_words=draft.reading.words,
            unread=draft.unread,
            dated_event=draft.dated_event,
            scope=scope_of_write(run, draft.kind),
            audience=(*names_of(note.audience), *run.labels),
            uses=None if note.uses is None else names_of(note.uses),
            origin=Origin.AGENT,
            observed_at=self._unit.now,
            written_at=self._unit.now,
            writer=run.agent,
            host=run.host,
            run_id=run.id,
            key=note.key,
            value=draft.value,
            about=dict(note.about),
            depends_on=draft.depends_on,
            supersedes=tuple(ids_of(note.supersedes)),
            probe=note.probe,
            conditions=draft.conditions,
            causal_status=note.causal_status,
            incident=note.incident,
            speaker=note.speaker,
            required_role=note.required_role,
            training_eligible=note.training_eligible,
            provenance=dict(note.provenance),
            untraceable=note.untraceable,
            expires_at=note.expires_at,
        )

    def _findings(
        self,
        draft: Draft,
        content: Content,
        evidence: Sequence[Evidence],
        sources: Sequence[Record],
        came_back: bool,
    ) -> Findings:
        could_be_verified = self._policy.write.release_verified_lessons and content.kind is Kind.LESSON
        return Findings(
            evidence=evidence,
            sources=sources,
            replaces=[self._replaceable(content, target_id) for target_id in content.supersedes],
            rivals=succession.rivals_of(self._unit, content, frozenset(content.audience)),
            credential=draft.credential,
            vague=draft.vague,
            came_back=came_back,
            tool_results=self._tool_results if could_be_verified else (),
            drops_a_check=draft.drops_a_check,
            policy_unreadable=self._policy_unreadable,
        )

    def _new(self, content: Content, decision: Decision, draft: Draft, identity: str) -> Record:
        unit = self._unit
        if decision.state is State.PENDING:
            by_writer, in_all = self._pending[content.writer], self._pending.total()
            decision = admission.within_queue_quota(decision, self._policy.quotas, by_writer, in_all)
        active, held = decision.state is State.ACTIVE, decision.state is State.PENDING
        marks = Marks(
            reason=decision.reason,
            announced=self._announced(content),
            stale_at=self._changed_since_observed(content),
            lapses_at=unit.now + timedelta(self._policy.review.lapse_days) if held else None,
            ended_at=None if active or held else unit.now,
        )
        digest = revisions.store(unit, content)
        record = Record(
            content=content,
            digest=digest,
            position=0,
            state=decision.state,
            review_at=decision.review_at,
            marks=marks,
            released=active,
        )
        record = unit.add(record, identity, self._run.last_step, draft.terms)
        revisions.put_vector(unit, record.id, draft.vector)
        if content.scope != self._run.info.scope:
            scopes.register(unit.tx, unit.names, content.scope)
        self._written[identity].append(record.id)
        if held:
            self._pending[content.writer] += 1
            revisions.submit(unit, content, digest, Purpose.NEW, decision.reason)
        if not active:
            return record
        revisions.add_receipt(unit, content, digest, Act.RELEASE, POLICY_ROLE)
        return succession.take_effect(unit, record)

    def _same(self, earlier: Record, content: Content, waits: bool) -> Record:
        """Nothing about it changes, but a reviewer should know how many independent sources bring it."""
        known = {*earlier.content.roots, *earlier.marks.other_roots}
        other = [root for root in content.roots if root not in known]
        if waits and other and content.kind is not Kind.MESSAGE:
            roots = (*earlier.marks.other_roots, *other)[: limits.LIST_ITEMS]
            return self._unit.change(earlier, "repeat", other_roots=roots)
        return earlier

    def _again(self, earlier: Record, content: Content, decision: Decision, draft: Draft) -> Record:
        """It is said again with new root evidence."""
        unit = self._unit
        if decision.review_at is None:
            waiting = reviews.submission_of(unit.tx, earlier.id)
            if waiting is None or submission_state(waiting, unit.now) is State.LAPSED:
                revisions.submit_next(unit, content, Purpose.RECHECK, "It was said again, with new evidence.")
                return earlier
            return self._same(earlier, content, waits=True)
        content = revisions.following(unit, content)
        digest = revisions.store(unit, content)
        revisions.add_receipt(unit, content, digest, Act.RELEASE, POLICY_ROLE)
        revisions.follow_edit(unit, earlier.content, content, draft.vector)
        review_at = life.not_shortened(decision.review_at, earlier, content)
        record = replace(earlier, content=content, digest=digest, review_at=review_at, reviewed=False)
        return succession.take_effect(
            unit, unit.change(record, "corroborate", stale_at=None, reason=decision.reason)
        )

    def _latest_with(self, identity: str) -> Record | None:
        found = self._written.get(identity) or memories.ids_with_identity(self._unit.tx, identity)
        intact = (record for record in self._unit.records(found) if record.intact)
        return max(intact, key=lambda record: record.position, default=None)

    def _replaceable(self, content: Content, target_id: str) -> Record:
        for target in self._unit.records([target_id]):
            if target.audience <= self._run.held_labels.union(content.audience) and admission.may_name(
                content, target
            ):
                admission.require_replaceable(content, target)
                return target
        raise no_such("memory", target_id)

    def _announced(self, content: Content) -> dict[str, str]:
        versioned = [source for source, version in content.depends_on.items() if version is not None]
        versions = {
            s: lineage.announced_version(self._unit.tx, self._unit.names.source(s)) for s in versioned
        }
        return {source: version for source, version in versions.items() if version is not None}

    def _changed_since_observed(self, content: Content) -> datetime | None:
        plain = [self._unit.names.source(s) for s, version in content.depends_on.items() if version is None]
        changed_at = tenants.time_of_last(self._unit.tx, "source_changed", plain) if plain else None
        return changed_at if changed_at and changed_at > content.observed_at else None

    def _may_be_the_agents(self, draft: Draft) -> bool:
        roots = [
            self._evidence[id].roots and self._evidence[id].origin is not Origin.AGENT
            for id in draft.evidence_ids
        ]
        return not any(roots) and all(seen.origin is Origin.AGENT for seen in draft.observations)

    def _count_against_quota(self, writes: int) -> None:
        """Repeats are free, so that an import which met the quota gets further when it is run again."""
        quotas, unit, writer = self._policy.quotas, self._unit, self._run.info.agent
        if quotas.writes_per_hour is None or not writes:
            return
        hour = int(unit.now.timestamp() // 3600)
        unit.tx.hold([f"writes of {writer}"])
        counted_hour, count = WRITE_COUNTS.get(unit.tx, writer) or (hour, 0)
        count = writes + (count if counted_hour == hour else 0)
        admission.require_quota(quotas, writer, count)
        WRITE_COUNTS.put(unit.tx, writer, (hour, count), unit.now)

    @cached_property
    def _pending(self) -> Counter[str]:
        self._unit.tx.hold(["queue"])
        return Counter(reviews.pending_by_writer(self._unit.tx, self._unit.now))

    @cached_property
    def _tool_results(self) -> list[Evidence]:
        recorded = lineage.load_evidence(
            self._unit.tx, lineage.evidence_ids_of(self._unit.tx, [self._run.id])
        )
        return [
            item
            for item in sorted(recorded, key=lambda item: item.id)
            if item.origin is Origin.TOOL and item.state not in life.DISCREDITED
        ]


def _once(evidence: Sequence[Evidence]) -> list[Evidence]:
    return list({item.id: item for item in evidence}.values())

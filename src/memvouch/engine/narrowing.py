"""Changes that narrow. The same code makes each the first time and when the journal replays it."""

from collections.abc import Sequence
from typing import assert_never

from msgspec.structs import replace

from memvouch.engine import destruction
from memvouch.engine.registers import APPROVALS, FORGETTINGS, INCIDENTS
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.access import OWNER, Grant
from memvouch.model.forgetting import Forgetting
from memvouch.model.impact import Incident, Suspect
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Purpose, Record
from memvouch.model.vocabulary import Role, State
from memvouch.rules import access, life
from memvouch.rules.incidents import withheld_by
from memvouch.rules.lineage import TAKEN_BACK
from memvouch.storage import credentials, lineage, memories, reviews, runs, tenants


def narrow(unit: Unit, entry: Narrowing, reason: str = "") -> None:
    if entry.ids or entry.erased_runs:
        apply(unit, entry, reason)
        unit.journal(entry)


def outdate_if_restored(unit: Unit, memory_ids: Sequence[str]) -> None:
    """For a change that ids alone cannot repeat: in a database that lacks it, these memories are due."""
    unit.journal(Narrowing(Narrow.OUTDATE, tuple(memory_ids)))


def destroys_text(entry: Narrowing) -> bool:
    return entry.change is Narrow.ERASE


def apply(unit: Unit, entry: Narrowing, reason: str) -> None:
    records = [r for r in unit.records(ids.of_kind(ids.MEMORY, entry.ids)) if r.state is not State.ERASED]
    match entry.change:
        case Narrow.REVOKE:
            _end(unit, records, State.REVOKED, entry, reason)
            _revoke_evidence(unit, ids.of_kind(ids.EVIDENCE, entry.ids))
        case Narrow.RETIRE:
            _end(unit, records, State.RETIRED, entry, reason)
        case Narrow.ERASE:
            destruction.wipe(unit, records, entry)
            credentials.blank_replies(unit.tx)
        case Narrow.SUSPEND:
            _suspend(unit, records, entry.incident or "", reason)
        case Narrow.RESTRICT:
            _restrict(unit, records, entry)
        case Narrow.OUTDATE:
            for record in records:
                unit.change(record, entry.change, stale_at=unit.now)
        case Narrow.ARCHIVE:
            for record in records:
                unit.change(record, entry.change, archived=True)
        case Narrow.FORGET:
            _forget(unit, records, entry)
        case Narrow.ROLL_BACK:
            _roll_back(unit, records, entry.revisions)
        case Narrow.WITHDRAW:
            tenants.remove_grants(unit.tx, entry.ids)
            for grant_id in entry.ids:
                unit.log(entry.change, grant_id)
            # A restored database may not know of the owner who took over. Whoever holds the file then is one.
            if not any(map(access.is_root, tenants.all_grants(unit.tx).values())):
                unit.grant(Grant(principal=OWNER, type="role", name=Role.OWNER))
        case Narrow.SPEND:
            _spend(unit, entry.ids)
        case Narrow.REVOKE_KEY:
            _revoke_keys(unit, entry.ids)
        case Narrow.CLOSE_RUN:
            _close_runs(unit, entry.ids)
        case _:
            assert_never(entry.change)
    if entry.exposed_runs:
        known = {exposure.run_id for exposure in runs.exposures_to(unit.tx, entry.ids)}
        runs.keep_tainted(unit.tx, [run_id for run_id in entry.exposed_runs if run_id not in known])


def holding(unit: Unit, memory_ids: Sequence[str]) -> tuple[str, ...]:
    """The runs that still have any of these memories in their context."""
    return tuple({e.run_id: None for e in runs.exposures_to(unit.tx, memory_ids) if e.in_context})


def _end(unit: Unit, records: Sequence[Record], state: State, entry: Narrowing, reason: str) -> None:
    for record in records:
        refused = record.marks.refused or not entry.blameless
        if record.state not in TAKEN_BACK or (record.state is state and refused != record.marks.refused):
            ended = replace(record, state=state)
            unit.change(ended, entry.change, reason=reason, refused=refused, ended_at=unit.now)
    reviews.withdraw(unit.tx, [record.id for record in records])


def _revoke_evidence(unit: Unit, evidence_ids: Sequence[str]) -> None:
    for evidence in lineage.load_evidence(unit.tx, evidence_ids):
        if evidence.state not in TAKEN_BACK:
            lineage.save_evidence(unit.tx, replace(evidence, state=State.REVOKED))
            unit.log(Narrow.REVOKE, evidence.id)


def _suspend(unit: Unit, records: Sequence[Record], incident_id: str, reason: str) -> None:
    for record in records:
        if incident_id in record.marks.incidents or not life.could_be_given(record):
            continue
        incidents = (*record.marks.incidents, incident_id)
        if record.state in life.LIVE:
            held = withheld_by(incident_id)
            unit.change(
                replace(record, state=State.SUSPECT), Narrow.SUSPEND, incidents=incidents, reason=held
            )
        else:
            unit.change(record, Narrow.SUSPEND, incidents=incidents)
        waiting = reviews.submission_of(unit.tx, record.id)
        if waiting is not None and waiting.purpose is Purpose.RECHECK:
            # Its approval would lift a suspension that the reviewer never heard of.
            reviews.withdraw(unit.tx, [record.id])
    if INCIDENTS.get(unit.tx, incident_id) is None:
        suspects = [Suspect(id=r.id, risk=r.content.risk, runs=0, state=r.state) for r in records]
        lost = Incident(
            id=incident_id,
            reason=reason,
            runs=[],
            suspects=suspects,
            opened_by=unit.actor,
            opened_at=unit.now,
        )
        INCIDENTS.put(unit.tx, incident_id, lost, unit.now)


def _forget(unit: Unit, records: Sequence[Record], entry: Narrowing) -> None:
    id = entry.forgetting or ""
    evidence = lineage.load_evidence(unit.tx, ids.of_kind(ids.EVIDENCE, entry.ids))
    for record in records:
        if id not in record.marks.forgotten:
            unit.change(record, Narrow.FORGET, forgotten=(*record.marks.forgotten, id))
    for item in evidence:
        if id not in item.forgotten:
            lineage.save_evidence(unit.tx, replace(item, forgotten=(*item.forgotten, id)))
    # A restored database does not know of it, and needs it for the undo.
    known = FORGETTINGS.get(unit.tx, id) or Forgetting(id=id, at=unit.now)
    whole = replace(
        known,
        memories=tuple(sorted({*known.memories, *(record.id for record in records)})),
        evidence=tuple(sorted({*known.evidence, *(item.id for item in evidence)})),
    )
    scope_id = unit.names.scope(records[0].content.scope) if records else ""
    FORGETTINGS.put(unit.tx, id, whole, unit.now, subject=scope_id)


def _roll_back(unit: Unit, records: Sequence[Record], revisions: Sequence[int]) -> None:
    """Mark the revisions that taint. Only a restored database still serves one of them, or has one waiting."""
    for record in records:
        last = memories.last_revisions(unit.tx, [record.id])[record.id]
        undone = {number for number in revisions if number <= last}
        waiting = reviews.submission_of(unit.tx, record.id)
        if waiting is not None and waiting.content.revision in undone:
            reviews.withdraw(unit.tx, [record.id])
        if undone:
            unit.change(
                record, Narrow.ROLL_BACK, rolled_back=tuple(sorted(undone.union(record.marks.rolled_back)))
            )


def _restrict(unit: Unit, records: Sequence[Record], entry: Narrowing) -> None:
    def labelled(labels: Sequence[str]) -> tuple[str, ...]:
        return tuple(sorted({*labels, *entry.labels}))

    for record in records:
        unit.change(
            record, Narrow.RESTRICT, restricted=labelled(record.marks.restricted), ever_restricted=True
        )
        waiting = reviews.submission_of(unit.tx, record.id)
        if waiting is not None:
            kept = tuple(label for label in waiting.folded_labels if label not in entry.labels)
            reviews.submit(unit.tx, unit.names, replace(waiting, folded_labels=kept))
    for evidence in lineage.load_evidence(unit.tx, ids.of_kind(ids.EVIDENCE, entry.ids)):
        lineage.save_evidence(unit.tx, replace(evidence, audience=labelled(evidence.audience)))
    # What these runs write from now on may repeat what they were given.
    exposed = {exposure.run_id for exposure in runs.exposures_to(unit.tx, entry.ids)}
    for run in runs.load_all(unit.tx, list(exposed)):
        runs.save(unit.tx, unit.names, replace(run, labels=labelled(run.labels)))


def _spend(unit: Unit, approval_ids: Sequence[str]) -> None:
    for approval_id in approval_ids:
        if approval := APPROVALS.get(unit.tx, approval_id):
            APPROVALS.put(unit.tx, approval_id, replace(approval, state="spent"), unit.now, state="spent")
        unit.log(Narrow.SPEND, approval_id)


def _close_runs(unit: Unit, run_ids: Sequence[str]) -> None:
    for run in runs.load_all(unit.tx, run_ids):
        closed = replace(run, closed_at=run.closed_at or unit.now, attested={}, issued_token=False)
        runs.save(unit.tx, unit.names, closed)


def _revoke_keys(unit: Unit, key_ids: Sequence[str]) -> None:
    for key_id in key_ids:
        if stored := credentials.KEYS.get(unit.tx, key_id):
            revoked = replace(stored, key=replace(stored.key, revoked_at=unit.now))
            credentials.KEYS.put(unit.tx, key_id, revoked, unit.now)
        unit.log(Narrow.REVOKE_KEY, key_id)

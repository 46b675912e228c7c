"""Rechecks. The probes run where `recheck` is called; the store lists what is due and records each verdict."""

from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_views
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict
from memvouch.model.fields import Name, Reason, Scope, Text
from memvouch.model.impact import DueForRecheck, Recheck
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Evidence, Purpose, Record
from memvouch.model.vocabulary import Origin, State, Verdict
from memvouch.operations.learning.objections import Objections
from memvouch.operations.write import observe, revisions
from memvouch.rules import life, recheck, review
from memvouch.rules.lineage import root_evidence
from memvouch.rules.recheck import Outcome
from memvouch.storage import lineage, memories, reviews
from memvouch.text.credentials import mask_credentials


@operation("memories.due", Duty.OPERATE, internal=True)
def due(context: Context, *, scope: Scope | None = None) -> DueForRecheck:
    """The due and suspect memories that a probe or a person should look at."""
    with context.reading() as unit:
        records = [
            record
            for record in memories.scan(unit.tx, unit.names, scope=scope, states=life.LIVE)
            if _needs_recheck(unit, record)
            and (record.content.probe or life.steers(record.content))
            and unit.carries(unit.duty, record.content.scope)
            and unit.sees(record)
        ]
        tokens = {record.id: _token(unit, record) for record in records}
        return DueForRecheck(memories=memory_views(unit, records), tokens=tokens, commands=unit.policy.probes)


@operation("memories.record_verdict", Duty.OPERATE, internal=True)
def record_verdict(
    context: Context, id: Name, verdict: Verdict, *, token: Name, detail: Text = ""
) -> Recheck:
    """Record what a probe found about a memory, with the token that `due` gave for it."""
    with context.writing() as unit:
        record = unit.reach(id)
        if token != _token(unit, record) or not _needs_recheck(unit, record):
            return _result(
                unit, id, Verdict.UNKNOWN, "It changed while its probe ran, so the result was set aside."
            )

        finding = f"Probe {record.content.probe}: {verdict}. {mask_credentials(detail)}".strip()
        outcome = recheck.outcome(record, verdict, unit.policy)
        if outcome is Outcome.RENEW and (objections := Objections(unit).to(record.content)):
            why = f"It holds, but a probe cannot renew it. {objections[0].reason}"
            _ask_a_person(unit, record, f"It needs a recheck by a person. {why}")
            return _result(unit, id, verdict, why)
        match outcome:
            case Outcome.RENEW:
                _renew(unit, _keep_result(unit, record, finding))
                return _result(unit, id, verdict, "It holds, so it has a new life.")
            case Outcome.RETIRE:
                _keep_result(unit, record, finding)
                entry = Narrowing(Narrow.RETIRE, (id,), exposed_runs=narrowing.holding(unit, [id]))
                narrowing.narrow(unit, entry, f"Its probe, {record.content.probe}, refuted it.")
                return _result(unit, id, verdict, "It was refuted, so it is retired.")
            case Outcome.ASK_A_PERSON:
                holds = verdict is Verdict.HOLDS
                why = (
                    "It holds, but a waiver is not renewed again without a person."
                    if holds
                    else mask_credentials(detail)
                )
                if _ask_a_person(unit, record, f"It needs a recheck by a person. {why}".strip()) and holds:
                    _keep_result(unit, record, finding)
                return _result(unit, id, verdict, why)
            case Outcome.WAIT:
                return _result(
                    unit, id, verdict, f"It waits for new evidence. {mask_credentials(detail)}".strip()
                )


@operation("memories.ask_recheck", Duty.OPERATE, internal=True)
def ask_recheck(context: Context, id: Name, *, reason: Reason) -> None:
    """Put a released memory before a reviewer, whatever its date. It stays as it is until they decide."""
    with context.writing() as unit:
        record = unit.reach(id)
        if record.state not in life.LIVE or not review.can_be_revised(record):
            raise Conflict(
                f"{id} is {unit.state_of(record)[0]}, so there is nothing to recheck. "
                "Write a new memory if it holds again."
            )
        if not _ask_a_person(
            unit, record, f"An operator asks whether it still holds: {mask_credentials(reason)}"
        ):
            raise Conflict("A revision of it is before the reviewers already. Decide on that, or revise it.")


def _needs_recheck(unit: Unit, record: Record) -> bool:
    return recheck.needs_recheck(
        record, life.own_state(record, unit.now, unit.engine.files.present_version)[0]
    )


def _token(unit: Unit, record: Record) -> str:
    """It changes with anything that a probe which has already started could not have seen."""
    marks = record.marks
    return unit.names.of(record.digest, marks.stale_at, marks.incidents, _present_versions(unit, record))


def _present_versions(unit: Unit, record: Record) -> dict[str, str]:
    present = unit.engine.files.present_version
    return {
        source: present(source, version) or announced or version
        for source, version, announced in life.pins(record)
    }


def _renew(unit: Unit, record: Record) -> None:
    until = recheck.renewed_until(record, unit.records(record.content.derived_from), unit.policy, unit.now)
    unit.change(
        replace(record, state=State.ACTIVE, review_at=until),
        "renew",
        reason=f"Its probe, {record.content.probe}, confirmed it.",
        stale_at=None,
        incidents=(),
        confirmed=_present_versions(unit, record),
        renewals=record.marks.renewals + 1,
    )
    waiting = reviews.submission_of(unit.tx, record.id)
    if waiting is not None and waiting.purpose is Purpose.RECHECK:
        reviews.withdraw(unit.tx, [record.id])


def _ask_a_person(unit: Unit, record: Record, reason: str) -> bool:
    """Only once: a request that lapsed is not made again at every pass."""
    waiting = reviews.submission_of(unit.tx, record.id)
    if waiting and (
        waiting.purpose is Purpose.RECHECK or review.submission_state(waiting, unit.now) is not State.LAPSED
    ):
        return False
    content = record.content
    content = replace(content, depends_on=content.depends_on | _present_versions(unit, record))
    revisions.submit_next(unit, content, Purpose.RECHECK, reason)
    return True


def _keep_result(unit: Unit, record: Record, finding: str) -> Record:
    result = Evidence(
        id=ids.new_id(ids.EVIDENCE),
        text=finding,
        origin=Origin.TOOL,
        at=unit.now,
        run_id=record.content.run_id,
        scope=record.content.scope,
        audience=tuple(sorted(record.audience)),
    )
    observe.keep(unit, root_evidence(result, (), ()))
    lineage.link(unit.tx, [result.id], record.id)
    return unit.change(record, "recheck", rechecks=(*record.marks.rechecks, result.id))


def _result(unit: Unit, memory_id: str, verdict: Verdict, reason: str) -> Recheck:
    record = unit.known[memory_id]
    waiting = reviews.submission_of(unit.tx, memory_id)
    return Recheck(
        id=memory_id,
        probe=record.content.probe,
        verdict=verdict,
        state=unit.state_of(record)[0],
        review_at=record.review_at,
        sent_to_review=waiting is not None and review.submission_state(waiting, unit.now) is not State.LAPSED,
        reason=reason,
    )

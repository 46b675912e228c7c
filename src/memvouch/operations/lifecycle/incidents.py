"""Incidents: from the runs that went wrong to every memory that they were given."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import INCIDENTS
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.errors import InvalidInput, no_such
from memvouch.model.fields import Ids, Name, Reason
from memvouch.model.ids import new_id
from memvouch.model.impact import Incident, Suspect
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Record
from memvouch.model.vocabulary import State
from memvouch.operations.inspect.traces import as_given, given_revisions, reach_run
from memvouch.operations.learning.objections import Objections
from memvouch.rules import life
from memvouch.rules.incidents import Withhold, holders, suspicion, withheld_by, withholds
from memvouch.rules.objections import say_the_same
from memvouch.storage import memories as memory_rows
from memvouch.storage import runs as run_rows
from memvouch.text.credentials import mask_credentials


@operation("incidents.open", Duty.OPERATE)
def open_incident(
    context: Context,
    runs: Annotated[Sequence[Name], Meta(min_length=1, max_length=limits.BATCH_ITEMS)],
    *,
    reason: Reason,
    withhold: Withhold = "steering",
) -> Incident:
    """List every memory that these runs were given, and withhold those that steer until rechecked or cleared."""
    with context.writing() as unit:
        run_ids = [reach_run(unit, run_id).id for run_id in dict.fromkeys(runs)]
        overlap = Counter(exposure.memory_id for exposure in run_rows.exposures_of(unit.tx, run_ids))
        withheld = [record.id for record in unit.records(overlap) if withholds(record, withhold)]
        return view(unit, start(unit, run_ids, mask_credentials(reason), overlap, withheld))


@operation("incidents.clear", Duty.OPERATE)
def clear(context: Context, id: Name, *, memories: Ids | None = None) -> Incident:
    """Stop withholding these memories, or all of the incident's, which closes it. No date is extended.

    One that has failed an evaluation is refused. Each suspect's `withheld` says if anything else still holds it.
    """
    with context.writing() as unit:
        incident = _reach(unit, id)
        objections = Objections(unit)
        if strangers := set(memories or ()) - set(incident.memories):
            raise InvalidInput(
                f"{min(strangers)} is not one of this incident's memories. Name only those that it lists."
            )
        for record in unit.records(incident.memories if memories is None else dict.fromkeys(memories)):
            if id in record.marks.incidents:
                unit.reach(record.id)
                if record.state in life.LIVE:
                    objections.require_none(record.content, record.digest)
                lift(unit, record, id)
        if memories is None and incident.open:
            incident = replace(incident, open=False)
            INCIDENTS.put(unit.tx, id, incident, unit.now)
            unit.log("close_incident", id)
        return view(unit, incident)


@operation("incidents.get", Duty.INSPECT)
def get(context: Context, id: Name) -> Incident:
    """An incident, with the present state of each of its memories."""
    with context.reading() as unit:
        return view(unit, _reach(unit, id))


@operation("incidents.list", Duty.INSPECT)
def list_incidents(context: Context) -> list[Incident]:
    """Every incident that the caller may see, oldest first."""
    with context.reading() as unit:
        return [view(unit, incident) for incident in INCIDENTS.all(unit.tx) if is_visible(unit, incident)]


def start(
    unit: Unit, run_ids: Sequence[str], reason: str, overlap: Mapping[str, int], withheld: Sequence[str]
) -> Incident:
    records = sorted(unit.records(overlap), key=lambda record: suspicion(record, overlap[record.id]))
    given = _revisions_given(unit, run_ids)
    incident = Incident(
        id=new_id("inc"),
        reason=reason,
        runs=list(run_ids),
        suspects=[
            Suspect(
                id=r.id,
                risk=r.content.risk,
                runs=overlap[r.id],
                state=r.state,
                revisions=given.get(r.id, (r.content.revision,)),
            )
            for r in records
        ],
        opened_by=unit.caller.name,
        opened_at=unit.now,
    )
    INCIDENTS.put(unit.tx, incident.id, incident, unit.now)
    unit.log("open_incident", incident.id)
    narrowing.narrow(unit, Narrowing(Narrow.SUSPEND, tuple(withheld), incident=incident.id))
    return incident


def lift(unit: Unit, record: Record, incident_id: str) -> None:
    others = tuple(other for other in record.marks.incidents if other != incident_id)
    if record.state is not State.SUSPECT:
        unit.change(record, "clear", incidents=others)
    elif others:
        unit.change(record, "clear", incidents=others, reason=withheld_by(others[-1]))
    else:
        reason = f"It was cleared in incident {incident_id}."
        unit.change(replace(record, state=State.ACTIVE), "clear", incidents=(), reason=reason)


def _revisions_given(unit: Unit, run_ids: Sequence[str]) -> dict[str, tuple[int, ...]]:
    found: dict[str, tuple[int, ...]] = {}
    for content in given_revisions(unit, run_ids):
        found[content.id] = (*found.get(content.id, ()), content.revision)
    return found


def _reach(unit: Unit, incident_id: str) -> Incident:
    incident = INCIDENTS.get(unit.tx, incident_id)
    if incident is None or not is_visible(unit, incident):
        raise no_such("incident", incident_id)
    for run in run_rows.load_all(unit.tx, incident.runs):
        unit.require(run.scope)
    return incident


def is_visible(unit: Unit, incident: Incident) -> bool:
    scopes = [run.scope for run in run_rows.load_all(unit.tx, incident.runs)]
    return all(map(unit.may_inspect, scopes or [{}]))


def view(unit: Unit, incident: Incident) -> Incident:
    records = unit.records(incident.memories)
    # One that was opened in format 1 has only its runs' exposures to tell by.
    given = {} if all(s.revisions for s in incident.suspects) else _revisions_given(unit, incident.runs)
    revised = [record.id for record in records if record.content.revision != 1]
    stored = {(c.id, c.revision): c for c, _, intact in memory_rows.revisions_of(unit.tx, revised) if intact}
    suspects = []
    for suspect in incident.suspects:
        if record := unit.known.get(suspect.id):
            numbers = suspect.revisions or given.get(record.id, (record.content.revision,))
            contents = [stored.get((record.id, number), record.content) for number in numbers]
            texts = [as_given(unit, content) for content in contents]
            state, _ = unit.state_of(record)
            suspects.append(
                replace(
                    suspect,
                    state=state,
                    revisions=numbers,
                    text=texts[-1][0],
                    rendered=tuple(rendered for _, rendered in texts if rendered),
                    revised=not say_the_same(contents[-1], record.content),
                    withheld=bool(holders(record)) or state is State.SUSPECT,
                    withheld_by=holders(record),
                )
            )
    return replace(incident, suspects=suspects)

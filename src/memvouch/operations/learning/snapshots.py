"""What a shadow store is filled with: the change under test, and the store as it was at a case's time."""

from datetime import datetime

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_view, submission_view
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict
from memvouch.model.evaluation import Change, Seed, Snapshot
from memvouch.model.fields import Moment, Name, Scope
from memvouch.model.memory import Content, Marks, Record
from memvouch.model.releases import Stage
from memvouch.model.review import Act
from memvouch.model.vocabulary import State
from memvouch.operations.learning import live_releases, versions
from memvouch.operations.learning.cases import may_see
from memvouch.operations.learning.objections import Objections, bears_on, repeats
from memvouch.rules import life, pace
from memvouch.rules import releases as release_rules
from memvouch.rules.objections import say_the_same
from memvouch.rules.review import POLICY_ROLE
from memvouch.storage import memories, reviews

_OTHER_CASES = 50
"""The most regression cases on other subjects that one evaluation runs."""


@operation("evaluations.change", Duty.INSPECT, internal=True)
def get_change(context: Context, id: Name) -> Change:
    """What an evaluation of this id would test: a memory's waiting revision or else its released one, or a release."""
    with context.reading() as unit:
        return change_of(unit, id)


@operation("evaluations.snapshot", Duty.INSPECT, internal=True)
def snapshot(context: Context, scope: Scope, *, agent: Name, at: Moment | None = None) -> Snapshot:
    """What applied to a run in this scope at a moment, as far as the caller may see it, for a shadow store.

    The policy and the releases are those of now: they are what the change will have to work with.
    """
    with context.reading() as unit:
        records = unit.records(memories.ids_in_scopes(unit.tx, unit.names.applying_to(scope)))
        unit.load_ancestors(records)
        seeds = (
            _as_it_was(unit, record, at) for record in sorted(records, key=lambda record: record.position)
        )
        serving = live_releases.load_serving(unit)
        live = release_rules.resolve(serving, agent, None)[0].values()
        return Snapshot(
            at=at or unit.now,
            policy=unit.policy,
            memories=[s for s in seeds if s and unit.may_inspect(s.content.scope, s.content.audience)],
            releases=[live_releases.served(unit, v.manifest) for v in serving if v.manifest.id in live],
        )


def change_of(unit: Unit, change_id: str) -> Change:
    if not ids.of_kind(ids.MEMORY, [change_id]):
        version = versions.reach(unit, change_id)
        if version.stage in (Stage.REJECTED, Stage.ROLLED_BACK):
            raise Conflict(
                f"{change_id} is {version.stage}, so there is nothing to evaluate. Propose a new version."
            )
        return Change(
            id=change_id, digest=version.digest, release=live_releases.served(unit, version.manifest)
        )
    record = unit.reach(change_id)
    waiting = reviews.submission_of(unit.tx, change_id)
    if (
        not (waiting or record).intact
        or record.marks.archived
        or len(record.marks.forgotten) > len(life.holds_on(record))
        or not (waiting or record.state in life.LIVE)
    ):
        raise Conflict(
            f"{change_id} is {record.state}, and no revision of it waits, so there is nothing to evaluate. "
            "Revise it first."
        )
    memory = submission_view(unit, record, waiting) if waiting else memory_view(unit, record)
    content = replace((waiting or record).content, audience=memory.audience, salt="")
    days = pace.of_revision(record, content, unit.policy.attributes)
    review_at = life.review_date(content, unit.policy.life, unit.now, content.observed_at, days)
    seed = Seed(content=content, review_at=review_at, reviewed=True)
    cases = [case for case in Objections(unit).cases_for(content) if may_see(unit, case)]
    bearing = [case for case in cases if bears_on(content, case)]
    others = [case for case in cases if case not in bearing][-_OTHER_CASES:]
    return Change(
        id=change_id,
        digest=memory.digest,
        memory=memory,
        seed=seed,
        replaces=_replaced(record, content, review_at),
        cases=[*bearing, *others],
        repeated=tuple(case.id for case in bearing if repeats(content, case)),
        gated_actions=tuple(name for name, action in unit.policy.actions.items() if action.approval),
    )


def _replaced(record: Record, content: Content, review_at: datetime) -> Seed | None:
    """Give the released revision, unless the change only confirms it. Then the baseline is to have neither."""
    if not record.released or (
        say_the_same(record.content, content) and record.content.supersedes == content.supersedes
    ):
        return None
    before = replace(record.content, audience=tuple(sorted(record.audience)), salt="")
    return Seed(content=before, review_at=review_at, reviewed=record.reviewed)


def _as_it_was(unit: Unit, record: Record, at: datetime | None) -> Seed | None:
    """What has been discredited or restricted since stays so: an evaluation is no way round a revocation."""
    marks, moment = record.marks, at or unit.now
    state, _ = unit.state_of(record)
    if (
        not (record.released and record.intact and record.review_at)
        or state in life.DISCREDITED
        or marks.archived
        or marks.forgotten
    ):
        return None
    if any(ended is not None and ended <= moment for ended in (marks.ended_at, marks.stale_at)):
        return None
    if (
        at is None
        and state is State.DUE
        and life.own_state(record, moment, life.as_announced)[0] is State.ACTIVE
    ):
        return None
    found = (record.content, record.reviewed) if at is None else _released_by(unit, record, at)
    if found is None:
        return None
    content, reviewed = found
    return Seed(
        content=replace(content, audience=tuple(sorted({*content.audience, *record.audience})), salt=""),
        review_at=record.review_at
        if at is None
        else min([record.review_at, *_due_then(unit, record, content, at)]),
        reviewed=reviewed,
        marks=Marks() if at else Marks(announced=marks.announced, confirmed=marks.confirmed),
    )


def _released_by(unit: Unit, record: Record, at: datetime) -> tuple[Content, bool] | None:
    receipts = [r for r in reviews.receipts_of(unit.tx, record.id) if r.act is Act.RELEASE and r.at <= at]
    for content, digest, intact in memories.revisions_of(unit.tx, [record.id]) if receipts else []:
        if intact and digest == receipts[-1].digest:
            return content, receipts[-1].role != POLICY_ROLE
    return None


def _due_then(unit: Unit, record: Record, content: Content, at: datetime) -> list[datetime]:
    """The date that it had at that time, if a release or a recheck may have moved it since."""
    releases = [r.at for r in reviews.receipts_of(unit.tx, record.id) if r.act is Act.RELEASE]
    rechecks = [event.at for event in unit.events_about([record.id])[record.id] if event.action == "renew"]
    earlier = sorted(time for time in (*releases, *rechecks) if time <= at)
    if len(earlier) == len(releases) + len(rechecks):
        return []
    # Earlier dates are not stored. Whatever followed the first release is taken to have confirmed it.
    observed_at = content.observed_at if len(earlier) == 1 else earlier[-1]
    days = pace.of_revision(record, content, unit.policy.attributes)
    return [life.review_date(content, unit.policy.life, earlier[-1], observed_at, days)]

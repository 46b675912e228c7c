"""Looking at memories and evidence, for the people who answer for them. Agents use recall."""

from itertools import islice

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import REJECTIONS
from memvouch.engine.unit import Unit
from memvouch.engine.views import content_fields, memory_view, memory_views
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.fields import Count, Name, Scope, Text
from memvouch.model.memory import Evidence, Memory, Record
from memvouch.model.review import Act, Revision
from memvouch.model.run import Exposure
from memvouch.model.vocabulary import Kind, Risk, State
from memvouch.rules import life, review
from memvouch.rules.rendering import normalised
from memvouch.storage import lineage, memories, reviews, runs, scopes


@operation("memories.get", Duty.INSPECT)
def get(context: Context, id: Name) -> Memory:
    """A memory as it stands now: its released revision, or the waiting one if it was never released."""
    with context.reading() as unit:
        return memory_view(unit, unit.reach(id))


@operation("memories.list", Duty.INSPECT)
def list_memories(
    context: Context,
    *,
    scope: Scope | None = None,
    state: State | None = None,
    kind: Kind | None = None,
    risk: Risk | None = None,
    key: Name | None = None,
    containing: Text | None = None,
    limit: Count | None = None,
    after: Name | None = None,
    newest_first: bool = False,
) -> list[Memory]:
    """Every memory whose scope contains these pairs, in the order of writing. Erased ones only when asked for.

    For pages, give a `limit`, and as `after` the id of the last memory of the page before.
    """
    with context.reading() as unit:
        records = memories.scan(
            unit.tx,
            unit.names,
            scope=scope,
            states=life.stored_as(state),
            kind=kind,
            risk=risk,
            key=key,
            after=None if after is None else unit.reach(after),
            newest_first=newest_first,
        )
        words = normalised(containing or "").casefold()
        wanted = (
            record
            for record in records
            if key in (None, record.content.key)
            and words in record.content.text.casefold()
            and unit.may_inspect(record.content.scope, record.audience)
            and not (
                words and record.marks.archived and not unit.carries(Duty.READ_ARCHIVE, record.content.scope)
            )
            and (state is None or unit.state_of(record)[0] is state)
        )
        return memory_views(unit, islice(wanted, limit))


@operation("memories.in_use_page", Duty.INSPECT, internal=True)
def in_use_page(
    context: Context, scope: Scope, *, limit: Count | None = None, after: Name | None = None
) -> list[Memory]:
    """As `memories.list`, for those that are active or due."""
    with context.reading() as unit:
        last = None if after is None else unit.reach(after)
        records = memories.scan(unit.tx, unit.names, scope=scope, states=[State.ACTIVE], after=last)
        wanted = (
            record
            for record in records
            if unit.may_inspect(record.content.scope, record.audience)
            and unit.state_of(record)[0] is not State.SUSPECT
        )
        return memory_views(unit, islice(wanted, limit))


@operation("memories.history", Duty.INSPECT)
def history(context: Context, id: Name) -> list[Revision]:
    """Every revision of a memory, oldest first, with its receipts and events."""
    with context.reading() as unit:
        return [r for r in revisions_of(unit, unit.reach(id)) if unit.may_inspect(r.scope, r.audience)]


@operation("memories.derived", Duty.INSPECT)
def derived(context: Context, id: Name) -> list[Memory]:
    """All that derives from a memory, nearest first."""
    with context.reading() as unit:
        found = ids.of_kind(ids.MEMORY, lineage.with_descendants(unit.tx, [unit.reach(id).id])[1:])
        return memory_views(
            unit, (r for r in unit.records(found) if unit.may_inspect(r.content.scope, r.audience))
        )


@operation("memories.exposures", Duty.INSPECT)
def exposures(context: Context, id: Name) -> list[Exposure]:
    """Each run that was given a memory."""
    with context.reading() as unit:
        return runs.exposures_to(unit.tx, [unit.reach(id).id])


@operation("memories.evidence", Duty.INSPECT)
def evidence(context: Context, id: Name) -> list[Evidence]:
    """The evidence of a memory and of its waiting revision; or, for the id of a piece of evidence, that piece."""
    with context.reading() as unit:
        if ids.of_kind(ids.EVIDENCE, [id]):
            return [unit.reach_evidence(id)]
        record = unit.reach(id)
        if record.marks.archived and not unit.carries(Duty.READ_ARCHIVE, record.content.scope):
            return []
        waiting = reviews.submission_of(unit.tx, id)
        wanted = [
            *record.content.evidence,
            *record.marks.later_roots,
            *record.marks.rechecks,
            *(waiting.content.evidence if waiting else ()),
        ]
        found = lineage.load_evidence(unit.tx, wanted)
        shown = [
            item for item in found if unit.may_inspect(item.scope or record.content.scope, item.audience)
        ]
        return sorted(shown, key=lambda item: wanted.index(item.id))


def revisions_of(unit: Unit, record: Record) -> list[Revision]:
    receipts = reviews.receipts_of(unit.tx, record.id)
    events = unit.events_about([record.id])[record.id]
    waiting = reviews.submission_of(unit.tx, record.id)
    found = []
    for content, digest, _ in memories.revisions_of(unit.tx, [record.id]):
        own = [receipt for receipt in receipts if receipt.digest == digest]
        acts = {receipt.act for receipt in own}
        if digest == record.digest or record.state is State.ERASED:
            state, reason = unit.state_of(record)
        elif waiting is not None and digest == waiting.digest:
            state, reason = review.submission_state(waiting, unit.now), waiting.reason
        elif content.revision in record.marks.rolled_back:
            state, reason = State.SUPERSEDED, "It was rolled back."
        elif Act.REJECTION in acts:
            why = REJECTIONS.get(unit.tx, digest)
            state, reason = State.REJECTED, f"A reviewer rejected this revision{f': {why}' if why else '.'}"
        else:
            state, reason = State.SUPERSEDED, "Another revision took its place."
        reviewed = Act.APPROVAL in acts or any(
            r.act is Act.RELEASE and r.role != review.POLICY_ROLE for r in own
        )
        found.append(
            Revision(
                **content_fields(unit, record, content, reviewed or Act.RELEASE not in acts),
                digest=digest,
                state=state,
                reason=reason,
                review_at=record.review_at if digest == record.digest else None,
                reviewed=reviewed,
                receipts=own,
                events=[event for event in events if event.digest == digest],
            )
        )
    return found


@operation("memories.scopes", Duty.INSPECT, internal=True)
def scopes_in_use(context: Context, scope: Scope) -> list[dict[str, str]]:
    """The scopes that contain these pairs and hold an active memory that the caller may see."""
    with context.reading() as unit:
        found = []
        for scope_id in sorted(scopes.containing(unit.tx, unit.names, scope)):
            for record in memories.active_in(unit.tx, scope_id):
                if record.intact and unit.may_inspect(record.content.scope, record.audience):
                    found.append(record.content.scope)
                    break
        return found

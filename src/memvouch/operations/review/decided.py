"""Decisions that people have made."""

from collections.abc import Iterator, Sequence
from itertools import islice

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import REJECTIONS
from memvouch.engine.unit import Unit
from memvouch.engine.views import content_fields
from memvouch.model.access import Duty
from memvouch.model.fields import Ids, Text
from memvouch.model.overview import Decision
from memvouch.model.review import Act, Receipt
from memvouch.operations.inspect.browse import Limit
from memvouch.operations.write import succession
from memvouch.rules import review
from memvouch.rules.rendering import normalised
from memvouch.storage import memories, reviews

_AT_ONCE = 100


@operation("review.decided", Duty.INSPECT, internal=True)
def decided(
    context: Context, words: Text = "", *, ids: Ids | None = None, limit: Limit = 50
) -> list[Decision]:
    """List people's approvals and rejections, newest first, that have these words in the note, reason or name."""
    wanted = normalised(words).casefold().split()
    with context.reading() as unit:
        found = decisions_among(unit, reviews.decisions(unit.tx, ids))
        matching = (
            one for one in found if all(w in f"{one.text} {one.reason} {one.by}".casefold() for w in wanted)
        )
        return list(islice(matching, limit))


def decisions_among(unit: Unit, receipts: Sequence[Receipt]) -> Iterator[Decision]:
    for start in range(0, len(receipts), _AT_ONCE):
        batch = receipts[start : start + _AT_ONCE]
        ids = [record.id for record in unit.records({receipt.memory_id for receipt in batch})]
        stored = {
            digest: content for content, digest, intact in memories.revisions_of(unit.tx, ids) if intact
        }
        latest = memories.last_revisions(unit.tx, ids)
        waiting = {one.content.id: one for one in reviews.submissions_of(unit.tx, ids)}
        for receipt in batch:
            record, content = unit.known[receipt.memory_id], stored.get(receipt.digest)
            if content is None or not unit.sees_revision(record, content):
                continue
            rejected = receipt.act is Act.REJECTION
            # Format 1 has the reason only on a note that was never released.
            older = record.marks.reason if record.digest == receipt.digest else ""
            released = record.released and record.digest == receipt.digest
            replaced = succession.ended_by(unit, record) if released else []
            yield Decision(
                id=record.id,
                digest=receipt.digest,
                text=content_fields(unit, record, content, reviewed=True)["text"],
                scope=content.scope,
                approved=not rejected,
                by=receipt.reviewer,
                at=receipt.at,
                reason=(REJECTIONS.get(unit.tx, receipt.digest) or older) if rejected else "",
                state=unit.state_of(record)[0],
                released=released,
                replaced=[
                    content_fields(unit, one, one.content, reviewed=True)["text"]
                    for one in replaced
                    if unit.sees_revision(one, one.content)
                ],
                can_reopen=review.can_be_reopened(record, receipt, latest[record.id], waiting.get(record.id)),
            )

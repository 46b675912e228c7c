"""When an update is revoked, the value before it is not thereby true again. It becomes something to confirm."""

from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from memvouch.engine.unit import Unit
from memvouch.model.attributes import catalogue_with
from memvouch.model.memory import Record
from memvouch.model.vocabulary import State
from memvouch.rules import life, recall
from memvouch.rules.outdating import is_reply, outdated_by_any
from memvouch.rules.readings import assertions_of
from memvouch.storage import memories

_LATEST_READ = 20_000
"""Of a scope, since the tenant's writers wait meanwhile."""


def doubt_what_they_outdate(unit: Unit, revoked: Sequence[Record]) -> None:
    """Call it before these are revoked."""
    updates = [
        record
        for record in revoked
        if assertions_of(record)
        and not is_reply(record.content)
        and recall.can_be_served(recall.facet_of(record))
    ]
    catalogue, going = catalogue_with(unit.policy.attributes), {record.id for record in revoked}
    for scope in {unit.names.scope(r.content.scope): r.content.scope for r in updates}.values():
        stored = memories.scan(unit.tx, unit.names, scope=scope, states=[State.ACTIVE], newest_first=True)
        others = [r for r in islice(stored, _LATEST_READ) if r.id not in going and assertions_of(r)]
        own = [record for record in updates if record.content.scope == scope]
        for old in outdated_by_any(own, others, catalogue, unit.policy.privacy.person_keys):
            if recall.becomes_a_question(old, unit.now) and not life.is_past_date(old, unit.now):
                unit.change(replace(old, review_at=unit.now), "doubt")

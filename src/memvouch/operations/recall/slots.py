"""What a language model is shown before it distils a conversation: the values that are known, and the date."""

from datetime import datetime

from msgspec import Struct

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.model.access import Duty
from memvouch.model.attributes import Attribute, catalogue_with
from memvouch.model.fields import Names, names_of
from memvouch.model.recall import Criteria
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.recall.search import reader_of
from memvouch.operations.recall.selection import Asking, Selection
from memvouch.rules import recall
from memvouch.rules.readings import assertions_of
from memvouch.rules.updates import gives_a_value
from memvouch.storage import memories
from memvouch.understanding.extraction import Slot

_LATEST_READ = 2_000
_MOST_SHOWN = 40
_VALUE_CHARS = 200


class Known(Struct, frozen=True):
    now: datetime
    attributes: dict[str, Attribute]
    slots: list[Slot]


@operation("run.known", Duty.HOST, internal=True)
def known(context: Context, *, audience: Names = ()) -> Known:
    """Give the latest values that the run may be given, and trace them as a recall does.

    It leaves out those with a label that the notes will not have, which could otherwise pass into them.
    """
    with context.tracing() as unit:
        run = CurrentRun(context, unit)
        labels = run.held_labels.intersection({*run.info.labels, *names_of(audience)})
        reader = reader_of(unit, run.info.scope, labels, Criteria(limit=_MOST_SHOWN))
        stored = memories.ids_in_scopes(unit.tx, unit.names.applying_to(run.info.scope))
        asserting = [r for r in unit.records(sorted(stored, reverse=True)[:_LATEST_READ]) if assertions_of(r)]
        unit.load_ancestors(asserting)
        proposed = [r.id for r in asserting if recall.judge(r, unit.known, reader) is None][:_MOST_SHOWN]
        selection = Selection(unit, reader, proposed, Asking())
        items = selection.trace(run, "", "slots").items if proposed else []
        slots = [
            Slot(
                attribute=one.attribute,
                value=one.value[:_VALUE_CHARS],
                subject=one.subject,
                topic=one.topic,
                key=item.key,
                day=f"{item.observed_at:%Y-%m-%d}",
            )
            for item in items
            for one in assertions_of(unit.known[item.id])
            if gives_a_value(one) and not any(u.ends(one) for u in selection.updates.get(item.id, ()))
        ]
        return Known(unit.now, dict(catalogue_with(unit.policy.attributes)), slots[: 2 * _MOST_SHOWN])

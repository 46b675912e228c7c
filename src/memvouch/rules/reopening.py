"""What becomes of the memories that an approval replaced, when it is undone."""

from collections.abc import Iterable, Sequence
from enum import Enum

from memvouch.model.ledger import Event
from memvouch.model.memory import Purpose, Record
from memvouch.rules import life
from memvouch.rules.review import StepBack

REOPENED = "A decision on it was undone, so it waits for another."
BROUGHT_BACK = "The approval of what replaced it was undone. It is used again once it is approved."


class Fate(Enum):
    RETURNS = "back as before"
    WAITS = "out of use until reviewed again"
    STAYS = "still replaced, having been archived or never released"


def is_edit_that_changed_wording(record: Record, step: StepBack, events: Iterable[Event]) -> bool:
    """A recheck, or an edit of the audience alone, replaced no wording."""
    was_edit = any((one.action, one.digest) == (f"submit:{Purpose.EDIT}", record.digest) for one in events)
    return was_edit and step.undone == (record.content.revision,)


def fate(replaced: Record, *, may_restore: bool, in_incident: bool) -> Fate:
    """Incidents and changes of source pass over what is replaced, so a person looks at what may have missed one."""
    if not (replaced.released and replaced.intact) or replaced.marks.archived:
        return Fate.STAYS
    passed_over = not life.could_be_given(replaced) and (in_incident or bool(replaced.content.depends_on))
    return Fate.RETURNS if may_restore and not passed_over else Fate.WAITS


def account(*, was_edit: bool, restored: bool, fates: Sequence[Fate]) -> str:
    """Say what undoing a released approval has left in use."""
    sentences = ["Its approval was undone, so no model gets these words until they are approved again."]
    if restored:
        sentences.append("The earlier wording is back.")
    elif was_edit:
        sentences.append("The earlier wording stays out of use too, until a releaser rolls the memory back.")
    for one in Fate:
        if count := fates.count(one):
            what = "1 memory that it replaced is" if count == 1 else f"{count} memories that it replaced are"
            sentences.append(f"{what} {one.value}.")
    return " ".join(sentences)

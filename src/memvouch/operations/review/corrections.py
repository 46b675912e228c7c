"""Correcting how a memory is read. Its words, its digest and its state stay as they are."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict, replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.assertions import Assertion, Correction, Holds, ReadBy
from memvouch.model.attributes import OPEN, Catalogue, catalogue_with
from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.fields import Name, Text
from memvouch.operations.write.revisions import readings_of
from memvouch.operations.write.understand import masked_assertions
from memvouch.rules.readings import attribute_of, in_force
from memvouch.storage import search_rows

Corrections = Annotated[Sequence[Correction], Meta(max_length=limits.LIST_ITEMS)]


@operation("memories.correct", Duty.REVIEW)
def correct(context: Context, id: Name, assertions: Corrections | None) -> list[Assertion]:
    """Say what a memory asserts, in the place of every reader. Returns how it is then read.

    An empty list says that it asserts nothing, and None hands it back to the readers. A correction lasts until
    the text is edited.
    """
    with context.writing() as unit:
        record = unit.reach(id)
        if not record.intact or record.marks.archived:
            raise InvalidInput(f"{id} is erased, archived or damaged, so it has no words to read.")
        catalogue, corrected = catalogue_with(unit.policy.attributes), None
        if assertions is not None:
            said = [_asserted(one, record.content.text, catalogue) for one in assertions]
            corrected = masked_assertions(said, ReadBy.PERSON)
        readings = replace(
            record.readings or readings_of(unit, record.content, None, None), corrected=corrected
        )
        search_rows.put_readings(unit.tx, id, readings)
        unit.change(replace(record, readings=readings), "correct")
        return list(in_force(readings))


@operation("memories.strike", Duty.REVIEW, internal=True)
def strike(context: Context, id: Name, *, attribute: Name, value: Text) -> None:
    """Record that a memory does not give an attribute this value. The rest of its reading is kept."""
    with context.writing() as unit:
        record = unit.reach(id)
        read = in_force(record.readings)
        kept = tuple(one for one in read if (one.attribute, one.value) != (attribute, value))
        if record.readings is None or kept == read or record.marks.archived:
            raise Conflict("It is not read that way any more. Look at it again.")
        readings = replace(record.readings, corrected=kept)
        search_rows.put_readings(unit.tx, id, readings)
        unit.change(replace(record, readings=readings), "correct")


def _asserted(correction: Correction, text: str, catalogue: Catalogue) -> Assertion:
    name = correction.attribute if correction.attribute in catalogue else attribute_of(correction.attribute)
    if name not in catalogue:
        raise InvalidInput(
            f"There is no attribute {name!r}. Add it to the policy's `attributes`, "
            f"or use one of: {', '.join(catalogue)}."
        )
    if name in OPEN and not (correction.topic or correction.subject):
        raise InvalidInput(f"{name!r} needs a `topic` that says of what, such as 'snack budget'.")
    by_nature = catalogue[name].standing and correction.holds is Holds.NOW
    standing = by_nature if correction.standing is None else correction.standing
    read = Assertion(**asdict(correction), reader=ReadBy.PERSON, span=(0, len(text)))
    return replace(read, attribute=name, standing=standing)

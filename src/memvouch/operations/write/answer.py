"""Writing the answer to a question that a recall raised."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.model.access import Duty
from memvouch.model.batch import Drawn
from memvouch.model.errors import no_such
from memvouch.model.fields import Name, Ref, Text
from memvouch.model.governance import Trait, fields_with
from memvouch.model.memory import Content, Memory, Note
from memvouch.model.vocabulary import Kind
from memvouch.operations.recall import questions
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write.pipeline import write
from memvouch.rules import keys, rendering
from memvouch.rules.scope import contains


@operation("run.answer", Duty.PROPOSE)
def answer(
    context: Context, question: Ref | Name, value: Text | bool, *, evidence: Ref | Text | Sequence[Ref | Text]
) -> Memory:
    """Settle a question with the person's answer.

    True confirms what was remembered, and False ends it. Any text is the key's value, or for a question
    without a key it is what is true now.

    The answer is written in this run's scope. If the memory applies more widely, other runs are still asked.
    True and False repeat the memory's words, so such an answer is revoked, restricted and erased with it.
    """
    memory_id = question if isinstance(question, str) else question.id
    with context.reading() as unit:
        run = CurrentRun(context, unit)
        given = {r.id: r.content for r in unit.records(e.memory_id for e in run.exposures()) if r.intact}
    if memory_id not in given:
        raise no_such("question of this run with the id", memory_id)
    asked = given[memory_id]
    disputing = [c for c in given.values() if c is asked or (c.key is not None and c.key == asked.key)]
    note, replaces = _answer_note(asked, value, evidence)
    if replaces and contains(asked.scope, run.info.write_scope or run.info.scope):
        note = replace(note, supersedes=[memory_id])
    return write(
        context,
        [Drawn(note)],
        afterwards=lambda unit, _, written: questions.record_answer(unit, memory_id, written[0]),
        at_least={k: v for c in disputing for k, v in c.scope.items()},
    )[0]


def _answer_note(asked: Content, answer: str | bool, evidence: Any) -> tuple[Note, bool]:
    """A note with all the bounds of the memory in question, and whether it must name that as superseded."""
    if isinstance(answer, str):
        answer = rendering.require_text(answer, "The answer")
    if isinstance(answer, str) and asked.key is None:
        answer = {"yes": True, "no": False}.get(rendering.wording(answer), answer)
    if isinstance(answer, str) and keys.same_value(keys.value_of(asked), answer):
        answer = True
    note = replace(
        Note(**{name: getattr(asked, name) for name in fields_with(Trait.ANSWERED)}, evidence=evidence),
        kind=Kind.FACT if asked.kind is Kind.INFERENCE else asked.kind,
        depends_on={source: version or "" for source, version in asked.depends_on.items()},
    )
    if answer is True:
        return note, asked.kind is Kind.INFERENCE
    if answer is False:
        return replace(note, text=f"No longer so: {asked.text}", kind=Kind.FACT, key=None, value=None), True
    if asked.key is None:
        return replace(note, text=answer), True
    return replace(note, text=f"{asked.key}: {answer}", value=answer), asked.kind is Kind.INFERENCE

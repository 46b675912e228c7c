"""Checking a model's answer against what its run was given."""

from typing import Annotated

from msgspec import Meta

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.claims import Claim, Given
from memvouch.model.vocabulary import Kind
from memvouch.operations.recall.numbering import Citations
from memvouch.operations.recall.runs import CurrentRun, tainting
from memvouch.rules import citations
from memvouch.understanding.claims import find_claims


@operation("run.check_answer", Duty.PROPOSE)
def check_answer(
    context: Context, text: Annotated[str, Meta(max_length=limits.EVIDENCE_CHARS)]
) -> list[Claim]:
    """The sentences of an answer that go beyond what the run was given. An empty list proves nothing.

    It matches wording and shared words, not meaning. It misses a claim that is only implied, and an answer that
    contradicts the memory that it cites. Outside English it knows only a few phrases.
    """
    with context.reading() as unit:
        run = CurrentRun(context, unit)
        exposures = [exposure for exposure in run.exposures() if exposure.in_context]
        numbered, has_other_sources = {}, False
        if citations.numbers_in(text):
            resolving = Citations(unit, run)
            numbered, has_other_sources = resolving.own, resolving.saw_other_numbers
        taken_back = set(tainting(unit, exposures))
        contents = [r.content for r in unit.records(e.memory_id for e in exposures) if r.id not in taken_back]
    given = [
        Given(c.id, c.text, c.kind, c.dated_event or c.kind in (Kind.EPISODE, Kind.MESSAGE), c.causal_status)
        for c in contents
    ]
    words = {memory.id: memory.text for memory in given}
    own = citations.footnotes(text, {number: words.get(id, "") for number, id in numbered.items()})
    # Where the run was shown other numbered sources, a number that no memory has may be one of those.
    cited = [
        n for n in citations.numbers_in(text) if n not in own and (n in numbered or not has_other_sources)
    ]
    return find_claims(text, given, {number: numbered.get(number) for number in cited})

"""The ways to write: notes, transcripts, documents, and answers to questions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation, operation_taking
from memvouch.engine.unit import Unit, no_such
from memvouch.engine.views import memory_views
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.dates import parse_date
from memvouch.model.errors import InvalidInput, LimitExceeded
from memvouch.model.fields import NOT_TEXT, Moment, Name, Names, Ref, Text, checked
from memvouch.model.memory import Content, Memory, Message, Note, Observation, Record
from memvouch.model.vocabulary import Kind, Origin
from memvouch.operations.recall import questions
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write import succession
from memvouch.operations.write.understand import drafts_of
from memvouch.operations.write.writing import Writer, policy_for_writes
from memvouch.rules import keys, rendering
from memvouch.rules.scope import contains
from memvouch.storage import lineage
from memvouch.text.chunking import chunks_of
from memvouch.text.credentials import mask_credentials

_ORIGIN_OF_ROLE = {
    "user": Origin.USER,
    "human": Origin.USER,
    "assistant": Origin.AGENT,
    "ai": Origin.AGENT,
    "model": Origin.AGENT,
    "tool": Origin.TOOL,
    "function": Origin.TOOL,
}
_INSTRUCTING_ROLES = ("system", "developer")


@operation_taking(Note, "run.remember", Duty.PROPOSE)
def remember(context: Context, note: Note) -> Memory:
    """Put a note through the write gate. Whatever the policy decides comes back as its state and reason."""
    return _write(context, [(note, None)])[0]


@operation("run.remember_all", Duty.PROPOSE)
def remember_all(
    context: Context, notes: Annotated[Sequence[Note], Meta(max_length=limits.BATCH_ITEMS)]
) -> list[Memory]:
    """Put many notes through the write gate, all or none, and return one memory for each."""
    return _write(context, [(note, None) for note in notes])


@operation("run.ingest", Duty.HOST)
def ingest(
    context: Context,
    messages: Annotated[Sequence[Mapping[str, Any]], Meta(max_length=limits.BATCH_ITEMS)],
    *,
    audience: Names = (),
) -> list[Memory]:
    """Keep a transcript, one memory a message, all or none.

    A message has `role` and `content`, and may have `name` and `at`. System turns, recalled blocks and
    turns without text are left out. Reading the same transcript again changes nothing.
    """
    turns = (turn_of(message, f"Message {number}", audience) for number, message in enumerate(messages, 1))
    return _write(context, [turn for turn in turns if turn is not None])


@operation("run.ingest_document", Duty.HOST)
def ingest_document(
    context: Context,
    text: Annotated[str, Meta(max_length=limits.DOCUMENT_CHARS)],
    *,
    source: Name,
    origin: Origin = Origin.TOOL,
    audience: Names = (),
    at: Moment | None = None,
) -> list[Memory]:
    """Keep a text or Markdown document in chunks, which depend on `source`.

    Only an operator's document is released with its instructions. Reading a new version supersedes the
    chunks that are no longer in it at once, even while new ones wait for review.
    """
    # Masked whole, since a key may span two chunks.
    chunks = chunks_of(mask_credentials(rendering.require_text(text, "The document")))
    notes = [Note(chunk, kind=Kind.DOCUMENT, depends_on=source) for chunk in chunks]
    seen = Observation("", origin=origin, audience=audience, at=at)

    def supersede_the_rest(unit: Unit, run: CurrentRun, written: Sequence[Record]) -> None:
        current = {record.id for record in written}
        dependants = unit.records(lineage.made_from(unit.tx, [unit.names.source(source)]))
        earlier = [
            r for r in dependants if r.content.kind is Kind.DOCUMENT and r.content.scope == run.info.scope
        ]
        succession.supersede(
            unit, [r for r in earlier if r.id not in current and r.content.origin is origin], None
        )

    return _write(context, [(note, seen) for note in notes], supersede_the_rest)


@operation("run.answer", Duty.PROPOSE)
def answer(
    context: Context, question: Ref | Name, value: Text | bool, *, evidence: Ref | Text | Sequence[Ref | Text]
) -> Memory:
    """Settle a question with the person's answer.

    True confirms what was remembered, and False ends it. Any text is the key's value, or for a question
    without a key it is what is true now.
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
    return _write(
        context,
        [(note, None)],
        lambda unit, _, written: questions.record_answer(unit, memory_id, written[0]),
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
    note = Note(
        asked.text,
        evidence=evidence,
        kind=Kind.FACT if asked.kind is Kind.INFERENCE else asked.kind,
        key=asked.key,
        value=asked.value,
        about=asked.about,
        audience=asked.audience,
        uses=asked.uses,
        depends_on={source: version or "" for source, version in asked.depends_on.items()},
        probe=asked.probe,
        conditions=asked.conditions,
    )
    if answer is True:
        return note, asked.kind is Kind.INFERENCE
    if answer is False:
        return replace(note, text=f"No longer so: {asked.text}", kind=Kind.FACT, key=None, value=None), True
    if asked.key is None:
        return replace(note, text=answer), True
    return replace(note, text=f"{asked.key}: {answer}", value=answer), asked.kind is Kind.INFERENCE


def _write(
    context: Context,
    notes: Sequence[tuple[Note, Observation | None]],
    afterwards: Callable[[Unit, CurrentRun, Sequence[Record]], None] | None = None,
    at_least: Mapping[str, str] | None = None,
) -> list[Memory]:
    """`at_least` keeps an answer as narrow as the memories that it settles, whatever the run's `write_scope`."""
    with context.reading() as unit:
        scope = CurrentRun(context, unit).info.scope
        policy, _ = policy_for_writes(unit)
        if any(seen.origin is Origin.AGENT if seen else not isinstance(n.evidence, Ref) for n, seen in notes):
            # The agent's own word is compared with the scope's index. A first load must not keep others waiting.
            unit.shelves(scope)
    drafts = drafts_of(context.engine, policy, notes)

    def commit(unit: Unit) -> list[Memory]:
        run = CurrentRun(context, unit)
        run.touch()
        if at_least and run.info.write_scope:
            run.info = replace(run.info, write_scope={**run.info.write_scope, **at_least})
        written = Writer(unit, run, drafts).write()
        if afterwards is not None:
            afterwards(unit, run, written)
        return memory_views(unit, written)

    return context.write_in_run(commit, {draft.kind for draft in drafts})


def turn_of(raw: Mapping[str, Any], what: str, audience: Names) -> tuple[Note, Observation] | None:
    message = checked(
        {name: value for name, value in raw.items() if value != "" or name == "content"}, Message, what
    )
    role = message.role.strip().lower()
    if role in _INSTRUCTING_ROLES:
        return None
    if role not in _ORIGIN_OF_ROLE:
        raise InvalidInput(
            f"{what} has the role {message.role!r}. Use user, assistant, tool or system, and put a name in `name`."
        )
    if "content" not in raw and NOT_TEXT.isdisjoint(raw):
        raise InvalidInput(f"{what} has no `content`. It has: {', '.join(raw)}.")
    text = rendering.normalised(rendering.without_recalled(_text_of(message.content)))
    if len(text) > limits.TEXT_CHARS:
        raise LimitExceeded(
            f"{what} has {len(text):,} characters, and the limit is {limits.TEXT_CHARS:,}. Ingest it as a document."
        )
    try:
        at = None if message.at is None else parse_date(message.at)
    except InvalidInput as error:
        raise InvalidInput(f"{what}: {error}") from None
    seen = Observation("", origin=_ORIGIN_OF_ROLE[role], audience=audience, at=at)
    return (Note(text, kind=Kind.MESSAGE, speaker=message.name), seen) if text else None


def _text_of(content: str | list[Any] | dict[str, Any] | None) -> str:
    """Providers also send a part, or a list of parts, of which those with `text` are what was said."""
    listed = content if isinstance(content, list) else [content]
    parts = (part.get("text") if isinstance(part, dict) else part for part in listed)
    return "\n".join(part for part in parts if isinstance(part, str))

"""Writing what the host has read: transcripts, documents, and the notes drawn from them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.batch import Drawn, Feed, Passage
from memvouch.model.dates import parse_date
from memvouch.model.errors import InvalidInput, LimitExceeded
from memvouch.model.fields import NOT_TEXT, Moment, Name, Names, checked
from memvouch.model.memory import Memory, Message, Note, Record
from memvouch.model.messages import ToolResults, text_of, with_a_role
from memvouch.model.vocabulary import Kind, Origin
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write import succession
from memvouch.operations.write.pipeline import write
from memvouch.rules import citations, keys, rendering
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


@operation("run.ingest", Duty.HOST)
def ingest(
    context: Context,
    messages: Annotated[Sequence[Mapping[str, Any]], Meta(max_length=limits.BATCH_ITEMS)],
    *,
    audience: Names = (),
    in_charge: Name | None = None,
) -> list[Memory]:
    """Keep a transcript, one memory a message, all or none.

    A message has `role` and `content`, and may have `name` and `at`. Those of OpenAI (chat and Responses),
    Anthropic and LangChain are taken as they are. System turns, recalled blocks and
    turns without text are left out. Reading the same transcript again changes nothing, and brings back
    nothing that was erased. A risky sentence is cut out of its message, and waits for review by itself.

    A turn is known by its speaker, its words and its `at`. Without `at`, the same words count as said again,
    and renew their memory, when they come among other turns than before, or alone after a day or after
    something else was said. Pictures, files, thinking and tool calls are left out. Anthropic's `tool_result` block
    is a turn of the tool's, unless it is from the memory tool.

    Args:
        in_charge: Who typed the user's turns, if you can prove it and they are in charge of the run's scope.
            Their directions are then released in their name. Waivers and bypasses still wait.
            A server takes no host's word for this, so through one their directions wait too.
    """
    turns = [
        replace(turn, in_charge=in_charge) if turn.origin is Origin.USER else turn
        for turn in turns_of(messages, audience)
    ]
    return write(context, each_whole(turns, Note("", kind=Kind.MESSAGE)), turns)


@operation("run.take_in", Duty.HOST, internal=True)
def take_in(
    context: Context,
    passages: Annotated[Sequence[Passage], Meta(max_length=limits.BATCH_ITEMS)],
    notes: Annotated[Sequence[Drawn], Meta(max_length=limits.BATCH_ITEMS)],
    *,
    feed: Feed = Feed.LIVE,
    with_withheld: bool = False,
) -> list[Memory]:
    """Keep notes and the passages that they rest on, all or none. A note on an erased passage stays erased."""
    return write(context, notes, passages, feed, with_withheld=with_withheld)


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
    passages = [Passage(text=chunk, origin=origin, audience=audience, at=at) for chunk in chunks]

    def supersede_the_rest(unit: Unit, run: CurrentRun, written: Sequence[Record]) -> None:
        current = {record.id for record in written}
        dependants = unit.records(lineage.made_from(unit.tx, [unit.names.source(source)]))
        earlier = [
            r for r in dependants if r.content.kind is Kind.DOCUMENT and r.content.scope == run.info.scope
        ]
        gone = [r for r in earlier if r.id not in current and r.content.origin is origin]
        succession.store_ended(unit, keys.superseded(gone, None, unit.now))

    notes = each_whole(passages, Note("", kind=Kind.DOCUMENT, depends_on=source))
    return write(context, notes, passages, Feed.FILE, afterwards=supersede_the_rest)


def each_whole(passages: Sequence[Passage], like: Note) -> list[Drawn]:
    """A note for each passage, with its text and the other fields of `like`."""
    return [Drawn(like, (number,)) for number in range(len(passages))]


def turns_of(messages: Iterable[Mapping[str, Any]], audience: Names = ()) -> list[Passage]:
    """The messages that are kept: not the system's, and none without text."""
    turns: list[Passage] = []
    shown = citations.Shown()
    for number, raw in _one_speaker_each(messages):
        what = f"Message {number}"
        filled = {name: value for name, value in raw.items() if value != "" or name == "content"}
        message = checked(filled, Message, what)
        said = text_of(message.content)
        shown.see((block.ref, block.numbers) for block in rendering.blocks_in(said))
        if turn := _turn_of(raw, message, what, audience):
            turns.append(turn)
        shown.hear(turn, rendering.without_recalled(said))
    return shown.applied_to(turns)


def _one_speaker_each(messages: Iterable[Mapping[str, Any]]) -> Iterator[tuple[int, Mapping[str, Any]]]:
    """Give each turn with the number of its message."""
    results = ToolResults()
    for number, raw in enumerate(map(with_a_role, messages), 1):
        if raw is not None:
            for content in results.taken_from(raw.get("content")):
                yield number, {"role": "tool", "content": content, "at": raw.get("at")}
            yield number, raw


def _turn_of(raw: Mapping[str, Any], message: Message, what: str, audience: Names) -> Passage | None:
    role = message.role.strip().lower()
    if role in _INSTRUCTING_ROLES:
        return None
    if role not in _ORIGIN_OF_ROLE:
        raise InvalidInput(
            f"{what} has the role {message.role!r}. Use user, assistant, tool or system, and put a name in `name`."
        )
    if "content" not in raw and NOT_TEXT.isdisjoint(raw):
        raise InvalidInput(f"{what} has no `content`. It has: {', '.join(raw)}.")
    text = rendering.normalised(rendering.without_recalled(text_of(message.content)))
    if len(text) > limits.EVIDENCE_CHARS:
        raise LimitExceeded(
            f"{what} has {len(text):,} characters, and the limit is {limits.EVIDENCE_CHARS:,}. Ingest it as a document."
        )
    try:
        at = None if message.at is None else parse_date(message.at)
    except InvalidInput as error:
        raise InvalidInput(f"{what}: {error}") from None
    turn = Passage(text=text, origin=_ORIGIN_OF_ROLE[role], speaker=message.name, audience=audience, at=at)
    return turn if text else None

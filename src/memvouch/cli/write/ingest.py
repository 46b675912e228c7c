"""`ingest`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click
import msgspec
from msgspec import Struct

from memvouch.cli import options, output, recall, stores, views
from memvouch.cli.exits import Exit, leave
from memvouch.cli.output import Styled, dim
from memvouch.cli.write.transcripts import Message, conversations_in
from memvouch.model import limits
from memvouch.model.batch import Feed
from memvouch.model.errors import Error, InvalidInput, LimitExceeded
from memvouch.model.fields import Name, Names, Scope, Text, checked
from memvouch.model.files import read_text
from memvouch.model.memory import Memory, Note
from memvouch.model.vocabulary import Kind, Origin, Risk, State

if TYPE_CHECKING:
    from memvouch.api.run import Run

_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "chat"),
    **dict.fromkeys((".md", ".markdown", ".mdx", ".txt", ".text", ".rst"), "document"),
}
_MOST_SHOWN = 8
_SERVER_SECONDS = 3600
"""A server answers only once it has read and embedded a whole conversation."""

_ALREADY_THERE = "already_there"
_SHOWN_AS = {
    State.ACTIVE: Styled("Stored", "bold green"),
    State.DUE: Styled("Arrived due", "bold yellow"),
    State.PENDING: Styled("Held for review", "bold yellow"),
    State.REJECTED: Styled("Rejected", "bold red"),
}
_ALWAYS_COUNTED = (*_SHOWN_AS, _ALREADY_THERE)


class Arrival(NamedTuple):
    outcome: str
    """The state of a new memory, or "already_there", as `import` has it."""
    memory: Memory


class Document(Struct, frozen=True):
    text: str
    source: str


Input = Document | list[Message]


@options.command("ingest")
@click.argument("files", nargs=-1, required=True)
@options.run_scope
@click.option("--ask", metavar="QUESTION", help="Recall straight afterwards.")
@click.option("--audience", multiple=True, metavar="LABEL", help="Only for those who hold this label.")
@click.option(
    "--format", "format_", type=options.choice(("chat", "document")), help="Default: by the file's name."
)
@click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024.")
@click.option(
    "--origin",
    type=options.choice(Origin),
    help="Who wrote a document. Only an operator's instructions are released unreviewed. Default: tool.",
)
@click.option(
    "--source", metavar="NAME", help="A document's name. Default: its file, whose change makes it due."
)
def ingest(
    files: tuple[str, ...],
    scope: dict[str, str],
    ask: str | None,
    audience: tuple[str, ...],
    format_: str | None,
    day_first: bool | None,
    origin: str | None,
    source: str | None,
) -> None:
    """Store chat transcripts (JSON or JSON Lines) and documents (text or Markdown). `-` is standard input.

    Each message or chunk goes through the write gate. Every file is checked before anything is written. Each
    conversation or document is then kept whole or not at all, and reading it again adds nothing.

    \b
    Examples:
      memvouch ingest chat.json --scope user=zanele --ask "Which address?"
      memvouch ingest docs/*.md --scope repo=shop --origin operator
      cat chat.jsonl | memvouch ingest - --scope user=zanele
    """
    inputs = [found for name in files for found in _read(name, format_, day_first, source)]
    documents = sum(isinstance(found, Document) for found in inputs)
    if (source or origin) and not documents:
        raise click.UsageError("--source and --origin are for documents. A message's origin is its role.")
    if source and documents > 1:
        raise click.UsageError("--source names one document. Ingest each by itself.")
    scopes = stores.scopes(scope)
    checked(
        (scopes["scope"], audience, ask), tuple[Scope, Names, Text | None], "--scope, --audience or --ask"
    )
    store = stores.open_store(create=True, **({"timeout": _SERVER_SECONDS} if stores.is_server() else {}))
    arrivals: list[Arrival] = []
    left_out = 0
    with output.progress("Ingesting", None if len(inputs) == 1 else sum(map(_size, inputs))) as advance:
        for done, found in enumerate(inputs):
            try:
                # A run for each, which a trace and an incident can name.
                with store.run(stores.AGENT, **scopes) as run:
                    kept, skipped = _write(run, found, audience, Origin(origin or Origin.TOOL))
            except (Error, KeyboardInterrupt) as stop:
                if done:
                    stop.add_note(
                        f"The first {done:,} of {len(inputs):,} conversations or documents are kept. "
                        "Run the same command again to add the rest."
                    )
                raise
            arrivals += kept
            left_out += skipped
            advance(_size(found))

    counts = {
        **dict.fromkeys(_ALWAYS_COUNTED, 0),
        **Counter(a.outcome for a in arrivals),
        "left_out": left_out,
    }
    if not output.wants_json():
        _show(arrivals, counts)
    recalled = None
    if ask is not None:
        with store.run(stores.AGENT, **scopes) as run:
            recalled = run.recall(ask)
    if output.wants_json():
        memories = [{"outcome": outcome, **msgspec.to_builtins(memory)} for outcome, memory in arrivals]
        answer = None if recalled is None else recall.as_json(run.id, recalled)
        output.print_json({"counts": counts, "memories": memories, "recall": answer})
    elif recalled is not None:
        output.heading(f"Recalled for: {ask}")
        recall.show(run.id, recalled)
    leave(Exit.UNAVAILABLE if recalled is not None and recalled.degraded else Exit.OK)


def _read(name: str, format_: str | None, day_first: bool | None, source: str | None) -> Sequence[Input]:
    piped = name == "-"
    text, shown = (options.standard_input(), "Standard input") if piped else (read_text(name), name)
    if not text.strip():
        raise InvalidInput(f"{shown} is empty. Check that it is the right file.")
    suffix = Path(name).suffix.lower()
    by_content = "chat" if text.lstrip().startswith(("{", "[")) else "document"
    format_ = format_ or (_FORMATS.get(suffix) if suffix else by_content)
    if format_ is None:
        raise InvalidInput(f"{shown} is not named as a transcript or a document. Say which with --format.")
    if format_ == "chat":
        return conversations_in(text, shown, day_first=day_first)
    if len(text) > limits.DOCUMENT_CHARS:
        raise LimitExceeded(
            f"{shown} has {len(text):,} characters, and the limit is {limits.DOCUMENT_CHARS:,}. Split it."
        )
    if source is None and not Path(name).is_file():
        raise InvalidInput(
            "A piped document needs a name, so that a new version can replace it: add --source."
        )
    return [Document(text, checked(source or f"file:{Path(name).resolve()}", Name, "The document's source"))]


def _size(found: Input) -> int:
    """In about the work that one message takes."""
    return len(found.text) // 200 + 1 if isinstance(found, Document) else len(found)


def _write(run: "Run", found: Input, audience: Sequence[str], origin: Origin) -> tuple[list[Arrival], int]:
    """Return what arrived, and how many messages were left out."""
    from memvouch.api.methods import link_of
    from memvouch.operations.write.ingest import each_whole, take_in, turns_of

    if isinstance(found, Document):
        memories = run.ingest_document(found.text, source=found.source, origin=origin, audience=audience)
    else:
        turns = turns_of([message for message in found if message["content"]], audience)
        memories = take_in(
            link_of(run),
            turns,
            each_whole(turns, Note("", kind=Kind.MESSAGE)),
            feed=Feed.LOG,
            with_withheld=True,
        )
    unseen = {memory.id for memory in memories if memory.run_id == run.id}
    arrivals = []
    for memory in memories:
        arrivals.append(Arrival(memory.state if memory.id in unseen else _ALREADY_THERE, memory))
        unseen.discard(memory.id)
    return arrivals, 0 if isinstance(found, Document) else len(found) - len(turns)


def _show(arrivals: Sequence[Arrival], counts: Mapping[str, int]) -> None:
    for state in dict.fromkeys([*_SHOWN_AS, *State]):
        if not (group := [memory for outcome, memory in arrivals if outcome == state]):
            continue
        output.say(
            _SHOWN_AS.get(state, Styled(state.capitalize(), "bold")), Styled(f": {len(group):,}", "bold")
        )
        for memory in group[:_MOST_SHOWN]:
            if state is State.ACTIVE:
                who = f"{memory.speaker or memory.origin}: " if memory.kind == "message" else ""
                output.say(dim(who), output.excerpt(who + memory.text, 1)[len(who) :], indent=2)
            else:
                output.say(*views.marked(output.excerpt(memory.text), memory.risk_words), indent=2)
                output.say(dim(memory.reason), indent=4)
        views.rest(len(group) - _MOST_SHOWN)
        output.say()
    output.say(", ".join(f"{n:,} {what.replace('_', ' ')}" for what, n in counts.items() if n), ".")
    if counts["left_out"]:
        output.say(dim("Left out are system turns, turns without text, and recalled blocks."))
    if bypasses := {memory.risk is Risk.BYPASS for outcome, memory in arrivals if outcome == State.PENDING}:
        commands = (output.command("review", *["--bypass"] * apart) for apart in sorted(bypasses))
        output.hint("Decide on what is held:", *commands)

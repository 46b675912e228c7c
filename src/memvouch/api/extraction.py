"""Learning from a transcript: a language model proposes notes, and the write gate decides on them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memvouch.engine.operation import Link
from memvouch.inference.endpoint import MODEL_VARIABLE, URL_VARIABLE, ChatEndpoint
from memvouch.model.batch import Drawn, Passage
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import Names, checked, without_media
from memvouch.model.memory import Memory, Note
from memvouch.model.vocabulary import Kind, Origin, State
from memvouch.operations.recall import slots
from memvouch.operations.write import ingest
from memvouch.text.credentials import mask_credentials
from memvouch.understanding.extraction import (
    Complete,
    Dropped,
    Requested,
    Supported,
    Turn,
    assertion_of,
    extract,
)

_ERASED = "The message that it was drawn from has been erased."


class Learned(Struct, frozen=True):
    memories: list[Memory]
    """One for each supported note, in whatever state the gate gave it."""
    dropped: list[Dropped]


def turns_of(messages: Iterable[Mapping[str, Any]], audience: Names = ()) -> list[Passage]:
    """The messages that `ingest` would keep."""
    return ingest.turns_of(checked(without_media(messages), list[dict[str, Any]], "The messages"), audience)


def distil(
    link: Link, said: Sequence[Passage], model: Complete, audience: Names = ()
) -> tuple[list[Passage], list[Drawn], list[Dropped]]:
    """Give the turns, marked where they ask to forget; the notes that they support; and the rest."""
    turns = [Turn(mask_credentials(turn.text), turn.origin, turn.speaker, turn.at) for turn in said]
    known = slots.known(link, audience=audience)
    found = extract(turns, model, known.now, known.attributes, known.slots)
    requests = [item for item in found if isinstance(item, Requested)]
    # Several notes come to the same words where the speaker's own sentence is kept.
    alike: dict[tuple[int, str, str | None], list[Supported]] = {}
    for item in found:
        if isinstance(item, Supported):
            alike.setdefault((item.turn, item.proposal.text, item.proposal.key), []).append(item)
    notes = [
        Drawn(
            _note(items[0], turns[turn]),
            _supporting(items[0], turns),
            tuple(filter(None, [assertion_of(item.proposal, known.attributes) for item in items])),
        )
        for (turn, _, _), items in alike.items()
    ]
    dropped = [replace(d, text=mask_credentials(d.text)) for d in found if isinstance(d, Dropped)]
    marked = [
        replace(turn, forget=tuple(one.request for one in requests if one.turn == number))
        for number, turn in enumerate(said)
    ]
    return marked, notes, dropped


def learn(
    link: Link, messages: Iterable[Mapping[str, Any]], *, model: Complete | None = None, audience: Names = ()
) -> Learned:
    """Have a language model distil facts, preferences and lessons from messages like those of `ingest`.

    The model is shown the date and the values that the run may be given, so that it can add to them, update
    them, or pass on a user's request to forget them.

    A note must quote the words that support it, and keep their numbers and any "not", or it is dropped. A
    translation, or a number that cannot be checked, is kept in the speaker's own words. A note takes the origin
    and date of its message, and goes through the write gate. All are written or none. If the model fails,
    `ModelUnavailable` is raised.

    Args:
        model: A `memvouch.ChatEndpoint`, or a function from a prompt to the reply's text. The default is
            the endpoint that `MEMVOUCH_LLM_URL` and `MEMVOUCH_LLM_MODEL` name.
        audience: Labels for the evidence, and so for the notes.
    """
    model = model or ChatEndpoint.from_environment()
    if not callable(model):
        raise InvalidInput(
            "`learn` needs a language model. Pass `model=memvouch.ChatEndpoint(url, name)` or a function, "
            f"or set {URL_VARIABLE} and {MODEL_VARIABLE}. `ingest` needs none."
        )
    turns, notes, dropped = distil(link, turns_of(messages, audience), model, audience)
    written = ingest.take_in(link, turns, notes)
    erased = [Dropped("", _ERASED) for memory in written if memory.state is State.ERASED]
    return Learned([memory for memory in written if memory.state is not State.ERASED], [*dropped, *erased])


def _supporting(item: Supported, turns: Sequence[Turn]) -> tuple[int, ...]:
    """The quoted turn, those that lend it a number, and for a lesson the tool results that show its commands."""
    commands = list(filter(None, (item.proposal.failed_command, item.proposal.successful_command)))
    results = (
        index
        for index, turn in enumerate(turns)
        if turn.origin is Origin.TOOL and any(command in turn.text for command in commands)
    )
    return tuple(dict.fromkeys([item.turn, *item.lenders, *results]))


def _note(item: Supported, turn: Turn) -> Note:
    proposal = item.proposal
    is_lesson = proposal.kind == "lesson" or bool(proposal.conditions)
    return Note(
        proposal.text,
        quote=proposal.quote,
        # "Fact" is what a model says when unsure. The gate's own reading also finds guesses and episodes.
        kind=Kind.LESSON if is_lesson else Kind.PREFERENCE if proposal.kind == "preference" else None,
        key=proposal.key,
        value=None if proposal.key is None or proposal.value is None else str(proposal.value),
        conditions=proposal.conditions,
        speaker=turn.speaker,
    )

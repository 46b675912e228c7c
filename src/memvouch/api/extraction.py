"""Learning from a transcript: a language model proposes notes, and the write gate decides on them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memvouch.engine.operation import Link
from memvouch.inference.endpoint import MODEL_VARIABLE, URL_VARIABLE, ChatEndpoint
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import Names, checked, names_of, without_media
from memvouch.model.memory import Evidence, Memory, Note, Observation
from memvouch.model.vocabulary import Kind, Origin
from memvouch.operations.write import observe, remember
from memvouch.operations.write.observe import recorded
from memvouch.text.credentials import mask_credentials
from memvouch.understanding.extraction import Complete, Dropped, Supported, Turn, extract


class Learned(Struct, frozen=True):
    memories: list[Memory]
    """One for each supported note, in whatever state the gate gave it."""
    dropped: list[Dropped]


def turns_of(messages: Iterable[Mapping[str, Any]], audience: Names = ()) -> list[tuple[Note, Observation]]:
    """The messages that `ingest` would keep, each as a note and as what was seen."""
    given = checked(without_media(messages), list[dict[str, Any]], "The messages")
    turns = (remember.turn_of(message, f"Message {n}", audience) for n, message in enumerate(given, 1))
    return [(note, replace(seen, text=note.text)) for note, seen in filter(None, turns)]


def observe_once(link: Link, observations: Sequence[Observation]) -> list[Evidence]:
    """Evidence for each. What the run has seen before is not recorded again, as it would count as new support."""
    known = recorded(link) if observations else []

    def earlier(seen: Observation) -> Evidence | None:
        wanted = mask_credentials(seen.text), seen.origin
        for item in known:
            same_labels = set(names_of(seen.audience)) <= set(item.audience)
            if (item.text, item.origin) == wanted and seen.at in (None, item.at) and same_labels:
                return item
        return None

    found = [earlier(seen) for seen in observations]
    new = [seen for seen, item in zip(observations, found, strict=True) if item is None]
    made = iter(observe.observe_all(link, new) if new else ())
    return [item or next(made) for item in found]


def distil(
    link: Link, said: Sequence[tuple[Note, Observation]], model: Complete
) -> tuple[list[Note], list[Dropped]]:
    """The supported notes, with their evidence recorded, and the rest."""
    turns = [Turn(mask_credentials(seen.text), seen.origin, note.speaker, seen.at) for note, seen in said]
    found = extract(turns, model)
    supported = [item for item in found if isinstance(item, Supported)]
    needs = [_supporting(item, turns) for item in supported]
    needed = sorted({index for indexes in needs for index in indexes})
    evidence = dict(zip(needed, observe_once(link, [said[index][1] for index in needed]), strict=True))
    notes = [
        _note(item, turns[item.turn], [evidence[index] for index in indexes])
        for item, indexes in zip(supported, needs, strict=True)
    ]
    return notes, [replace(d, text=mask_credentials(d.text)) for d in found if isinstance(d, Dropped)]


def learn(
    link: Link, messages: Iterable[Mapping[str, Any]], *, model: Complete | None = None, audience: Names = ()
) -> Learned:
    """Have a language model distil facts, preferences and lessons from messages like those of `ingest`.

    A note must quote the words that support it, and keep their numbers and any "not", or it is dropped. A
    translation is kept in the speaker's own words. A note takes the origin and date of its
    message, and goes through the write gate. If the model fails, `ModelUnavailable` is raised and nothing
    is written.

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
    notes, dropped = distil(link, turns_of(messages, audience), model)
    return Learned(remember.remember_all(link, notes) if notes else [], dropped)


def _supporting(item: Supported, turns: Sequence[Turn]) -> list[int]:
    """The quoted turn, and for a lesson the tool results that show its commands."""
    commands = list(filter(None, (item.proposal.failed_command, item.proposal.successful_command)))
    results = (
        index
        for index, turn in enumerate(turns)
        if turn.origin is Origin.TOOL and any(command in turn.text for command in commands)
    )
    return list(dict.fromkeys([item.turn, *results]))


def _note(item: Supported, turn: Turn, evidence: list[Evidence]) -> Note:
    proposal = item.proposal
    is_lesson = proposal.kind == "lesson" or bool(proposal.conditions)
    return Note(
        proposal.text,
        evidence=evidence,
        # "Fact" is what a model says when unsure. The gate's own reading also finds guesses and episodes.
        kind=Kind.LESSON if is_lesson else Kind.PREFERENCE if proposal.kind == "preference" else None,
        key=proposal.key,
        value=None if proposal.key is None or proposal.value is None else str(proposal.value),
        conditions=proposal.conditions,
        speaker=turn.speaker,
    )

"""Reading notes before the gate decides on them. It is the slow part of a write, so it holds no lock."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from memvouch.engine.engine import Engine
from memvouch.model import limits
from memvouch.model.errors import InvalidInput, LimitExceeded
from memvouch.model.fields import Ref, names_of
from memvouch.model.ids import is_evidence_id
from memvouch.model.memory import Conditions, Note, Observation
from memvouch.model.policy import Policy
from memvouch.model.reading import Reading
from memvouch.model.vocabulary import Kind, Origin, Risk, highest
from memvouch.rules import admission, rendering
from memvouch.text.commands import drops_a_check
from memvouch.text.credentials import is_only_a_secret, mask_credentials
from memvouch.text.terms import analyse
from memvouch.understanding import kinds
from memvouch.understanding.vagueness import is_vague


class Draft(Struct, frozen=True, gc=False, kw_only=True):
    """A note with its credentials masked, and all that could be read from its words alone."""

    note: Note
    text: str
    value: str | None
    conditions: dict[str, str]
    depends_on: dict[str, str | None]
    evidence_ids: list[str]
    observations: list[Observation]
    """Evidence that comes with the note. It is kept only if the note is."""
    kind: Kind
    reading: Reading
    unread: bool
    credential: bool
    dated_event: bool
    vague: bool
    drops_a_check: bool
    terms: bytes
    text_terms: bytes
    """Without its key, value and conditions, by which the same text could be disguised."""
    vector: bytes | None = None


def drafts_of(
    engine: Engine, policy: Policy, notes: Sequence[tuple[Note, Observation | None]]
) -> list[Draft]:
    drafts = [_draft(engine, policy, note, seen) for note, seen in notes]
    vectors = engine.vectors.of([searchable(d.text, d.note.key, d.value, d.conditions)[0] for d in drafts])
    return [replace(draft, vector=vector) for draft, vector in zip(drafts, vectors, strict=True)]


def searchable(
    text: str, key: str | None, value: str | None, conditions: Mapping[str, str]
) -> tuple[str, str]:
    """What is embedded, and what is searched by keyword."""
    meaning = "\n".join([text, *conditions.values()])
    return meaning, "\n".join(filter(None, [meaning, key, value]))


def conditions_of(conditions: Conditions | str) -> dict[str, str]:
    named = {"applies_when": conditions} if isinstance(conditions, str) else conditions
    joined = {name: value if isinstance(value, str) else "; ".join(value) for name, value in named.items()}
    return {name: text for name, value in joined.items() if (text := rendering.normalised(value))}


def read_risk(engine: Engine, policy: Policy, words: str) -> tuple[Reading, bool]:
    """A reading, and whether it only stands in for one because the classifier failed."""
    if len(words) > 2 * limits.TEXT_CHARS:
        raise LimitExceeded(
            f"A note and its conditions may have {2 * limits.TEXT_CHARS:,} characters in all."
        )
    reading = engine.classifiers.read(words, policy.write.protected_controls)
    return (Reading(Risk.INSTRUCTION), True) if reading is None else (reading, False)


def _draft(engine: Engine, policy: Policy, note: Note, seen: Observation | None) -> Draft:
    if seen is None:
        admission.require_source(note)
    if note.value is not None and note.key is None:
        raise InvalidInput("A `value` needs a `key` to name it.")
    masker = _Masker()
    text = masker(rendering.require_text(note.text, "The note"))
    value = None if note.value is None else masker.value(note.key or "", rendering.normalised(note.value))
    conditions = {masker(name): masker(words) for name, words in conditions_of(note.conditions).items()}
    versions = note.depends_on if isinstance(note.depends_on, Mapping) else {}
    depends_on = {
        masker(s): masker.optional(versions.get(s) or None) or engine.files.version(s)
        for s in names_of(note.depends_on)
    }
    note = replace(
        note,
        key=masker.optional(note.key),
        speaker=masker.optional(note.speaker),
        incident=masker.optional(note.incident),
        about={masker(name): masker.value(name, value) for name, value in note.about.items()},
        provenance={masker(name): masker(value) for name, value in note.provenance.items()},
    )

    reading, unread = read_risk(
        engine, policy, rendering.writers_words(text, note.speaker, note.key, value, conditions)
    )
    reading = replace(reading, risk=highest(reading.risk, note.risk))
    kind = note.kind or (Kind.LESSON if conditions else kinds.infer_kind(text, reading.risk))
    listed = note.evidence if isinstance(note.evidence, list) else [note.evidence]
    offered = [Ref(item) if isinstance(item, str) and is_evidence_id(item) else item for item in listed]
    own_words = [mask_credentials(rendering.normalised(item)) for item in offered if isinstance(item, str)]
    commands = [conditions.get(name) for name in (admission.FAILED_COMMAND, admission.SUCCESSFUL_COMMAND)]
    text_terms, keywords = analyse(text), searchable(text, note.key, value, conditions)[1]
    return Draft(
        note=note,
        text=text,
        value=value,
        conditions=conditions,
        depends_on=depends_on,
        evidence_ids=list(dict.fromkeys(item.id for item in offered if isinstance(item, Ref))),
        observations=(
            [replace(seen, text=text)]
            if seen
            else [Observation(w, origin=Origin.AGENT) for w in own_words if w]
        ),
        kind=kind,
        reading=reading,
        unread=unread,
        credential=masker.found and seen is None and is_only_a_secret(text, value),
        dated_event=kind is Kind.FACT and note.key is None and kinds.is_dated_event(text),
        vague=kind is Kind.LESSON and is_vague(text),
        drops_a_check=not (commands[0] and commands[1]) or drops_a_check(commands[0], commands[1]),
        terms=text_terms if keywords == text else analyse(keywords),
        text_terms=text_terms,
    )


class _Masker:
    """Masks each text that it is given, and remembers whether any held a credential."""

    found = False

    def __call__(self, text: str) -> str:
        masked = mask_credentials(text)
        self.found |= masked != text
        return masked

    def optional(self, text: str | None) -> str | None:
        return None if text is None else self(text)

    def value(self, name: str, value: str) -> str:
        masked = mask_value(name, value)
        self.found |= masked != value
        return masked


def mask_value(name: str, value: str) -> str:
    """A value may be a credential only because of its name, as `password` is."""
    named = f"{name}={value}"
    masked = mask_credentials(named)
    return value if masked == named else masked.removeprefix(f"{name}=")


def mask_data(data: object, name: str = "") -> object:
    """JSON-like data with the credentials in it masked."""
    if isinstance(data, dict):
        return {mask_credentials(str(key)): mask_data(value, str(key)) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [mask_data(value, name) for value in data]
    if isinstance(data, str | int) and (masked := mask_value(name, str(data))) != str(data):
        return masked
    return data

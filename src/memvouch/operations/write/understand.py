"""The first step of a write: masking, reading and embedding its notes. It is slow, so it holds no lock."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from memvouch.engine.engine import Engine
from memvouch.model import limits
from memvouch.model.assertions import Assertion, ReadBy, Sense, Utterance
from memvouch.model.attributes import catalogue_with
from memvouch.model.batch import Batch, Draft, Drawn, Feed, Passage
from memvouch.model.errors import InvalidInput, LimitExceeded
from memvouch.model.fields import Ref, ids_of, names_of
from memvouch.model.forgetting import Wanted
from memvouch.model.identifiers import Mentions
from memvouch.model.ids import is_evidence_id
from memvouch.model.memory import Conditions, Note
from memvouch.model.policy import Policy
from memvouch.model.reading import Reading
from memvouch.model.vocabulary import Kind, Origin, Risk, highest
from memvouch.rules import admission, rendering
from memvouch.rules.readings import utterance_of
from memvouch.text.commands import drops_a_check
from memvouch.text.credentials import is_only_a_secret, mask_credentials
from memvouch.text.identifiers import mentions_in
from memvouch.text.terms import analyse
from memvouch.understanding import kinds
from memvouch.understanding.forget_requests import request_in
from memvouch.understanding.vagueness import is_vague

_OVERLAP = 2_000


def understand(
    engine: Engine,
    policy: Policy,
    notes: Sequence[Drawn],
    passages: Sequence[Passage] = (),
    feed: Feed = Feed.LIVE,
) -> Batch:
    masked = [_masked_passage(passage) for passage in passages]
    drafts = [_draft(engine, policy, drawn, masked) for drawn in notes]
    vectors, senses = engine.senses.with_vectors(
        [searchable(d.note.text, d.note.key, d.note.value, d.conditions)[0] for d in drafts],
        [
            utterance_of(d.note.text, d.note.kind, masked[d.passages[0]].origin if d.is_passage else None)
            for d in drafts
        ],
        policy.attributes,
    )
    read = zip(drafts, vectors, senses, strict=True)
    drafts = [replace(draft, vector=vector, sense=sense) for draft, vector, sense in read]
    return Batch(drafts, masked, feed, {} if feed is Feed.FILE else _requests(engine, policy, masked, drafts))


def _requests(
    engine: Engine, policy: Policy, passages: Sequence[Passage], drafts: Sequence[Draft]
) -> dict[int, Wanted]:
    """Find the requests to forget. Only a user's turn can hold one."""
    turns = {
        number: passage
        for number, passage in enumerate(passages)
        if passage.origin is Origin.USER and not passage.heeded
    }
    senses = {draft.passages[0]: draft.sense for draft in drafts if draft.is_passage}
    unread = [number for number in turns if number not in senses]
    senses |= zip(
        unread, engine.senses.of([Utterance(turns[n].text) for n in unread], policy.attributes), strict=True
    )
    catalogue, requests = catalogue_with(policy.attributes), {}
    for number, turn in turns.items():
        found = turn.forget or (senses[number] or Sense()).forget
        if wanted := request_in(turn.text, found, catalogue, sure=turn.forget is not None):
            requests[number] = replace(wanted, vector=engine.vectors.of([wanted.words])[0])
    return requests


def masked_assertions(assertions: Sequence[Assertion], reader: ReadBy) -> tuple[Assertion, ...]:
    """Give assertions from outside as they are stored: under the name of their real reader, with no credential."""
    return tuple(
        replace(
            one,
            reader=reader,
            attribute=mask_credentials(one.attribute),
            value=mask_value(one.topic or one.attribute, rendering.normalised(one.value)),
            subject=mask_credentials(one.subject),
            topic=mask_credentials(one.topic),
        )
        for one in assertions
    )


def mentions_of(text: str, kind: Kind, about: Mapping[str, str]) -> Mentions:
    """Read a memory's identifiers. A document or a lesson that names one order still bears on the others."""
    return mentions_in(text if utterance_of(text, kind, None) else "", about)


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
    readings = [engine.classifiers.read(part, policy.write.protected_controls) for part in _parts(words)]
    if None in readings:
        return Reading(Risk.INSTRUCTION), True
    return max(filter(None, readings), key=lambda reading: reading.risk.level), False


def _parts(words: str) -> list[str]:
    """A very long turn in parts that overlap, so that no sentence is read only in halves."""
    most = 2 * limits.TEXT_CHARS
    return [words[start : start + most] for start in range(0, max(len(words) - _OVERLAP, 1), most - _OVERLAP)]


def _masked_passage(passage: Passage) -> Passage:
    return replace(
        passage,
        text=mask_credentials(rendering.require_text(passage.text, "The evidence")),
        speaker=passage.speaker and mask_credentials(passage.speaker),
        audience=names_of(passage.audience),
    )


def _draft(engine: Engine, policy: Policy, drawn: Drawn, passages: Sequence[Passage]) -> Draft:
    note, masker = drawn.note, _Masker()
    if not drawn.passages:
        admission.require_source(note)
    elif max(drawn.passages) >= len(passages):
        raise InvalidInput(f"A note rests on passage {max(drawn.passages)}, and there are {len(passages)}.")
    if note.value is not None and note.key is None:
        raise InvalidInput("A `value` needs a `key` to name it.")
    whole = passages[drawn.passages[0]] if drawn.passages and not note.text else None
    text = whole.text if whole else masker(rendering.require_text(note.text, "The note"))
    conditions = {masker(name): masker(words) for name, words in conditions_of(note.conditions).items()}
    note = _as_stored(engine, replace(note, text=text, conditions=conditions), masker)
    if whole:
        note = replace(note, speaker=whole.speaker)
    words = rendering.writers_words(text, note.speaker, note.key, note.value, conditions)
    if len(words) - (len(text) if whole else 0) > 2 * limits.TEXT_CHARS:
        raise LimitExceeded(
            f"A note and its conditions may have {2 * limits.TEXT_CHARS:,} characters in all."
        )

    reading, unread = read_risk(engine, policy, words)
    reading = replace(reading, risk=highest(reading.risk, note.risk))
    kind = note.kind or (Kind.LESSON if conditions else kinds.infer_kind(text, reading.risk))
    listed = note.evidence if isinstance(note.evidence, list) else [note.evidence]
    offered = [Ref(item) if isinstance(item, str) and is_evidence_id(item) else item for item in listed]
    own_words = [mask_credentials(rendering.normalised(item)) for item in offered if isinstance(item, str)]
    commands = [conditions.get(name) for name in (admission.FAILED_COMMAND, admission.SUCCESSFUL_COMMAND)]
    text_terms, keywords = analyse(text), searchable(text, note.key, note.value, conditions)[1]
    return Draft(
        note=replace(note, kind=kind),
        conditions=conditions,
        passages=drawn.passages,
        is_passage=whole is not None,
        evidence_ids=list(dict.fromkeys(item.id for item in offered if isinstance(item, Ref))),
        own_words=list(filter(None, own_words)),
        reading=reading,
        unread=unread,
        credential=masker.found and is_only_a_secret(text, note.value),
        dated_event=kind is Kind.FACT and note.key is None and kinds.is_dated_event(text),
        vague=kind is Kind.LESSON and is_vague(text),
        drops_a_check=not (commands[0] and commands[1]) or drops_a_check(commands[0], commands[1]),
        terms=text_terms if keywords == text else analyse(keywords),
        text_terms=text_terms,
        mentions=mentions_of(text, kind, note.about),
        assertions=masked_assertions(drawn.assertions, ReadBy.LLM),
    )


def _as_stored(engine: Engine, note: Note, masker: "_Masker") -> Note:
    """Its other fields, masked and in the one form that a memory has them."""
    versions = note.depends_on if isinstance(note.depends_on, Mapping) else {}
    return replace(
        note,
        key=masker.optional(note.key),
        value=None if note.value is None else masker.value(note.key or "", rendering.normalised(note.value)),
        speaker=masker.optional(note.speaker),
        incident=masker.optional(note.incident),
        quote=note.quote and mask_credentials(rendering.normalised(note.quote)),
        about={masker(name): masker.value(name, value) for name, value in note.about.items()},
        provenance={masker(name): masker(value) for name, value in note.provenance.items()},
        depends_on={
            masker(source): masker.optional(versions.get(source) or None) or engine.files.version(source)
            for source in names_of(note.depends_on)
        },
        audience=names_of(note.audience),
        uses=None if note.uses is None else names_of(note.uses),
        supersedes=tuple(ids_of(note.supersedes)),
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

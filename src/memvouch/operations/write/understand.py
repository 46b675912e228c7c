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
from memvouch.model.vocabulary import Kind, Origin, Risk, highest
from memvouch.operations.write.judging import Verdict, judge, judge_turn
from memvouch.rules import admission, belonging, cutting, rendering, speakers
from memvouch.rules.readings import utterance_of
from memvouch.text.commands import drops_a_check
from memvouch.text.credentials import is_only_a_secret, mask_credentials, mask_value
from memvouch.text.identifiers import mentions_in
from memvouch.text.terms import analyse, bare_terms
from memvouch.understanding import kinds
from memvouch.understanding.forget_requests import further_requests, request_in
from memvouch.understanding.vagueness import is_vague


def understand(
    engine: Engine,
    policy: Policy,
    notes: Sequence[Drawn],
    passages: Sequence[Passage] = (),
    feed: Feed = Feed.LIVE,
    in_own_scope: bool = False,
) -> Batch:
    """Return a draft for each note, in order, and after them one for what was cut out of each turn."""
    masked = [_masked_passage(passage) for passage in passages]
    drafted = [_drafts(engine, policy, drawn, masked, feed, in_own_scope) for drawn in notes]
    drafts = [first for first, *_ in drafted] + [cut_out for _, *rest in drafted for cut_out in rest]
    vectors, senses = engine.senses.with_vectors(
        [searchable(d.note.text, d.note.key, d.note.value, d.conditions)[0] for d in drafts],
        [
            utterance_of(
                d.note.text,
                d.as_wish or d.note.kind,
                masked[d.passages[0]].origin if d.is_passage else None,
                d.note.key,
            )
            for d in drafts
        ],
        policy.attributes,
    )
    read = zip(drafts, vectors, senses, strict=True)
    drafts = [replace(draft, vector=vector, sense=sense) for draft, vector, sense in read]
    if feed is Feed.FILE:
        return Batch(drafts, masked, feed)
    drafts = _with_the_things_of_their_turns(drafts, masked)
    return Batch(drafts, masked, feed, _requests(engine, policy, masked, drafts))


def _requests(
    engine: Engine, policy: Policy, passages: Sequence[Passage], drafts: Sequence[Draft]
) -> dict[int, list[Wanted]]:
    """Find the requests to forget. Only a user's turn can hold one."""
    turns = {
        number: passage
        for number, passage in enumerate(passages)
        if passage.origin is Origin.USER and not passage.heeded
    }
    # A turn that was cut is read again, as its request may be in what was cut out.
    whole = (d for d in drafts if d.is_passage and d.note.text == passages[d.passages[0]].text)
    senses = {draft.passages[0]: draft.sense for draft in whole}
    unread = [number for number in turns if number not in senses]
    senses |= zip(
        unread, engine.senses.of([Utterance(turns[n].text) for n in unread], policy.attributes), strict=True
    )
    catalogue, requests = catalogue_with(policy.attributes), dict[int, list[Wanted]]()
    for number, turn in turns.items():
        found = turn.forget or [(senses[number] or Sense()).forget]
        read = [request_in(turn.text, one, catalogue, sure=bool(turn.forget)) for one in found]
        if wanted := list(filter(None, read)):
            wanted += [] if turn.forget else further_requests(turn.text, catalogue)
            vectors = engine.vectors.of([one.words for one in wanted])
            requests[number] = [replace(one, vector=v) for one, v in zip(wanted, vectors, strict=True)]
    return requests


def _with_the_things_of_their_turns(drafts: Sequence[Draft], turns: Sequence[Passage]) -> list[Draft]:
    """A note that is drawn from an order's turn belongs to that order, though the turn itself is not kept."""
    drawn = {id(d) for d in drafts if d.passages and not (d.is_passage or d.was_cut_out)}
    mentioned = {
        at: found for at, turn in enumerate(turns if drawn else ()) if (found := mentions_in(turn.text))
    }
    stretches = list(belonging.stretches(mentioned, len(turns), {}))

    def placed(draft: Draft) -> Draft:
        own = draft.mentions or Mentions()
        if (
            own.named
            or id(draft) not in drawn
            or not utterance_of("", draft.as_wish or draft.note.kind, None)
        ):
            return draft
        things = sorted(
            one for turns_of_it, some in stretches if draft.passages[0] in turns_of_it for one in some
        )
        return replace(draft, mentions=replace(own, named=tuple(things)))

    return list(map(placed, drafts)) if stretches else list(drafts)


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
    meaning = "\n".join([cutting.unmarked(text), *conditions.values()])
    return meaning, "\n".join(filter(None, [meaning, key, value]))


def conditions_of(conditions: Conditions | str) -> dict[str, str]:
    named = {"applies_when": conditions} if isinstance(conditions, str) else conditions
    joined = {name: value if isinstance(value, str) else "; ".join(value) for name, value in named.items()}
    return {name: text for name, value in joined.items() if (text := rendering.normalised(value))}


def _masked_passage(passage: Passage) -> Passage:
    return replace(
        passage,
        text=mask_credentials(rendering.require_text(passage.text, "The evidence")),
        speaker=passage.speaker and mask_credentials(passage.speaker),
        audience=names_of(passage.audience),
    )


def _drafts(
    engine: Engine, policy: Policy, drawn: Drawn, passages: Sequence[Passage], feed: Feed, in_own_scope: bool
) -> list[Draft]:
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
            f"A note and its conditions may have {2 * limits.TEXT_CHARS:,} characters in all. "
            "Shorten it, or ingest it as a document."
        )

    if whole and note.kind is Kind.MESSAGE and feed is not Feed.FILE:
        before = passages[drawn.passages[0] - 1] if drawn.passages[0] else None
        speaker = speakers.speaker_of_turn(whole.origin, in_own_scope, speakers.is_an_answer(whole, before))
        verdicts = judge_turn(engine, policy, note, conditions, speaker, whole.in_charge)
    else:
        in_charge = whole.in_charge if whole else None if conditions else drawn.in_charge
        verdicts = [judge(engine, policy, note, conditions, in_charge=in_charge)]
    credential = masker.found and is_only_a_secret(text, note.value)
    return [_draft(verdict, conditions, drawn, whole is not None, credential) for verdict in verdicts]


def _draft(
    verdict: Verdict, conditions: dict[str, str], drawn: Drawn, is_whole: bool, credential: bool
) -> Draft:
    note, text = verdict.note, verdict.note.text
    reading = replace(verdict.reading, risk=highest(verdict.reading.risk, note.risk))
    kind = note.kind or (Kind.LESSON if conditions else kinds.infer_kind(text, reading.risk))
    own_kind = speakers.kind_if_their_own(reading)
    as_wish = (note.kind or own_kind) if own_kind and note.risk is Risk.NONE and not conditions else None
    listed = note.evidence if isinstance(note.evidence, list) else [note.evidence]
    offered = [Ref(item) if isinstance(item, str) and is_evidence_id(item) else item for item in listed]
    own_words = [mask_credentials(rendering.normalised(item)) for item in offered if isinstance(item, str)]
    commands = [conditions.get(name) for name in (admission.FAILED_COMMAND, admission.SUCCESSFUL_COMMAND)]
    text_terms, keywords = analyse(text), searchable(text, note.key, note.value, conditions)[1]
    return Draft(
        note=replace(note, kind=kind),
        conditions=conditions,
        passages=drawn.passages,
        is_passage=is_whole and not verdict.was_cut_out,
        evidence_ids=list(dict.fromkeys(item.id for item in offered if isinstance(item, Ref))),
        own_words=list(filter(None, own_words)),
        reading=reading,
        unread=verdict.unread,
        credential=credential,
        dated_event=kind is Kind.FACT and note.key is None and kinds.is_dated_event(text),
        vague=kind is Kind.LESSON and is_vague(text),
        drops_a_check=not (commands[0] and commands[1]) or drops_a_check(commands[0], commands[1]),
        terms=(text_terms if keywords == text else analyse(keywords)) + bare_terms(keywords),
        text_terms=text_terms,
        mentions=mentions_of(text, as_wish or kind, note.about),
        assertions=masked_assertions(drawn.assertions, ReadBy.LLM),
        as_wish=as_wish,
        in_charge=verdict.in_charge,
        was_cut_out=verdict.was_cut_out,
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

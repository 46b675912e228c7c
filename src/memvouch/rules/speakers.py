"""Whose directions need review. What relaxes a check or gets round a control needs it from anyone."""

from collections.abc import Mapping

from memvouch.model.batch import Passage
from memvouch.model.memory import Content
from memvouch.model.policy import Privacy
from memvouch.model.reading import Effect, Reading, Sentence, Speaker
from memvouch.model.vocabulary import Kind, Origin, Risk
from memvouch.rules import cutting, life

_PERSONAL_KINDS = (Kind.PREFERENCE, Kind.FACT, Kind.MESSAGE)
_QUESTION_MARKS = frozenset("?？؟")
_RISKS = {Effect.WEAKENING: Risk.WEAKENING, Effect.BYPASS: Risk.BYPASS}
_CONVERSATION = frozenset({Effect.ORDER, Effect.WISH, Effect.ADVICE, Effect.RULE})
_FREE_TO_SAY = {
    Speaker.SOURCE: frozenset[Effect](),
    Speaker.MEMBER: frozenset({Effect.ORDER}),
    Speaker.REPORTED: frozenset({Effect.ORDER, Effect.WISH}),
    Speaker.PERSON: _CONVERSATION,
    Speaker.ASSISTANT: _CONVERSATION,
    Speaker.ANSWER: _CONVERSATION,
}


def risk_of(effect: Effect, speaker: Speaker) -> Risk:
    return Risk.NONE if effect in _FREE_TO_SAY[speaker] else _RISKS.get(effect, Risk.INSTRUCTION)


def is_a_persons(scope: Mapping[str, str], privacy: Privacy) -> bool:
    """Whether what is kept in this scope reaches only the runs that serve one person."""
    return any(key in scope for key in privacy.person_keys)


def is_an_answer(turn: Passage, before: Passage | None) -> bool:
    if before and before.origin is Origin.USER and not _QUESTION_MARKS.isdisjoint(before.text):
        return True
    return turn.answers


def speaker_of_turn(origin: Origin, in_own_scope: bool, was_asked: bool = False) -> Speaker:
    if origin is Origin.AGENT:
        return Speaker.ANSWER if was_asked else Speaker.ASSISTANT
    if origin is Origin.USER:
        return Speaker.PERSON if in_own_scope else Speaker.MEMBER
    return Speaker.SOURCE


def speaker_of(content: Content, privacy: Privacy) -> Speaker:
    """Whose words a memory has, as its evidence and scope tell."""
    in_own_scope = is_a_persons(content.scope, privacy)
    if life.is_turn(content):
        return speaker_of_turn(content.origin, in_own_scope)
    is_reported = in_own_scope and content.origins == (Origin.USER,) and content.kind in _PERSONAL_KINDS
    return Speaker.REPORTED if is_reported else Speaker.SOURCE


def kind_if_their_own(reading: Reading) -> Kind | None:
    """The kind of a note that would be harmless if it proved to rest on a person's words in their own scope."""
    effects = {sentence.effect for sentence in reading.sentences}
    if not effects or not effects <= _FREE_TO_SAY[Speaker.REPORTED]:
        return None
    return Kind.PREFERENCE if Effect.WISH in effects else Kind.FACT


def is_for_the_person_in_charge(sentence: Sentence) -> bool:
    """Whether whoever is in charge of a scope may say this there with no review."""
    return sentence.risk is Risk.INSTRUCTION and sentence.effect is not Effect.DOUBTFUL


def is_note_to_self(turn: str, as_a_source: Reading, speaker: Speaker) -> bool:
    """Whether an assistant's turn is nothing but directions that advise no one, and so answers nobody."""
    advice = _FREE_TO_SAY[speaker] if speaker is Speaker.ANSWER else {Effect.ORDER, Effect.ADVICE}
    rules = [sentence for sentence in as_a_source.sentences if sentence.effect not in advice]
    return bool(rules) and cutting.cut(turn, rules) is None

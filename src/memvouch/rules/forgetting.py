"""What forgetting covers.

1. A run forgets in its own scope, and in a wider one only where that is still one person's or the run's own.
2. A host's words are matched exactly, since it may be erasing. A request is matched by its likeliest meaning.
3. A request covers only what its speaker said. A model's covers nothing that steers it or that a person approved.
4. What echoes a forgotten turn goes with it: the reply to it, and later turns that repeat it. Since erasing cannot
   be undone, it takes only a reply that has some of the turn's words.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from msgspec import Struct

from memvouch.model.assertions import Change
from memvouch.model.attributes import OPEN, Catalogue, Values
from memvouch.model.forgetting import Extent, Wanted
from memvouch.model.memory import Record
from memvouch.model.policy import Privacy
from memvouch.model.run import RunInfo
from memvouch.model.vocabulary import Kind, Origin
from memvouch.rules import life
from memvouch.rules.readings import assertions_of
from memvouch.rules.updates import gives_a_value, mentions, outdates
from memvouch.text.folding import fold
from memvouch.text.patterns import regex

JUST_NOW = timedelta(hours=3)
WATCHED_FOR = timedelta(days=1)
_RECENT = 10
_ALIKE_IF_RECENT, _ALIKE = 0.3, 0.55
_REPEATED_SHARE = 0.6
_IN_ONE_BREATH = timedelta(minutes=15)
_ASKS_OF_IT = regex(
    r"(?i)(?:^|[.!] )(?![^.!]{0,120}\b(?:your?|any\w*)\b)"
    r"[^.!]{0,60}\b(?:it|that|the|he|she|they|his|her|their)\b[^.!]{0,60}\?$"
)
"""A question about what was just said, and not a new one about the person."""
_AN_ANSWER = regex(r"(?i)(?!.*\b(?:i|we|my|our)\b).{1,50}")
_OF_THE_SAME_PERSON = regex(r"(?i)(?:and |but |oh,? )?(?:she|he|her|his|ella|él|elle)\b|[他她]")
_OLD = r"(?:old|previous|former|antigu[oa]|anterior|alte[ns]?|fruhere[ns]?|ancien(?:ne)?)\b"
_NEW = r"(?:new|current|present|nuev[oa]|actual|neue[ns]?|aktuelle[ns]?|nouve(?:au|lle)|actuel(?:le)?)\b"
_AND = r"(?:and|or|y|und|et) (?:(?:my|the|mi|l[ae]|el|meine?|die|ma|mon) )?"
_FORMER = regex(rf"\b(?<!how )(?<!year[ -])(?<!years ){_OLD}|旧|以前|原来")
_THE_PRESENT_TOO = regex(rf"\b{_AND}{_NEW}(?!.* is\b)|\b{_NEW} (?:\w+ ){{0,2}}{_AND}{_OLD}")

Terms = frozenset[int]


class Said(Struct, frozen=True, gc=False):
    """A memory with the terms by which it is recognised."""

    record: Record
    terms: Terms
    telling: Terms
    """Without the words that turn up whatever the subject."""
    codes: Terms
    """Long numbers and email addresses, of which one alone gives it away."""
    values: Sequence[tuple[str, Terms]]
    """Each attribute that it asserts, with the telling terms of the value."""
    own_attributes: frozenset[str]
    """Those that it asserts of its speaker."""

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def is_turn(self) -> bool:
        return self.record.content.kind is Kind.MESSAGE

    @property
    def is_agents(self) -> bool:
        return self.record.content.origin is Origin.AGENT


def is_own_scope(
    scope: Mapping[str, str], run: RunInfo, privacy: Privacy, *, final: bool, everything: bool
) -> bool:
    """Say whether a run may forget in a scope that applies to it."""
    people = {key for key in privacy.person_keys if key in run.scope}
    if scope == run.scope or not people <= scope.keys():
        return scope == run.scope
    return (bool(people) and not final) or (scope == run.write_scope and (bool(people) or not everything))


def spoken_by(speaker: str | None, said: Sequence[Said], privacy: Privacy) -> list[Said]:
    """Where at most one person has a name, the turns without one are theirs, as are the agent's notes on them."""
    theirs = [one for one in said if one.record.content.origin is Origin.USER]
    if len({speaker, *(one.record.content.speaker for one in theirs)} - {None}) > 1:
        return [one for one in theirs if one.record.content.speaker == speaker]
    notes = (one for one in said if not one.is_turn and a_model_may_forget(one.record))
    personal = [one for one in notes if not one.record.content.scope.keys().isdisjoint(privacy.person_keys)]
    return _in_order(said, [*theirs, *personal])


def a_model_may_forget(record: Record) -> bool:
    content = record.content
    return content.origin in (Origin.USER, Origin.AGENT) and not (record.reviewed or life.steers(content))


def named_exactly(wanted: Wanted, said: Sequence[Said]) -> list[Said]:
    """Find those that hold all of a host's words, or a value of the attribute that it names."""
    if wanted.extent is Extent.EVERYTHING:
        return list(said)
    asserting = [one for one in said if one.own_attributes & wanted.attributes]
    # "Address" is not in every turn that has the word: it may be an email address.
    holding = [
        one
        for one in said
        if wanted.topic and wanted.topic <= one.terms and not (wanted.attributes and _names_a_value(one))
    ]
    return _in_order(said, [*holding, *asserting])


def meant_by(
    wanted: Wanted,
    said: Sequence[Said],
    last: Sequence[Said],
    catalogue: Catalogue,
    likeness: Callable[[Said], float],
    own: Sequence[Said] = (),
    answered: Terms = frozenset(),
) -> list[Said]:
    """Find what a request most likely means, among all that its speaker has `said` and what they said `last`.

    `own` has the memories of the turn that asks. `answered` has the terms of the reply to what they said last,
    whose word for it the request may use.
    """
    if _FORMER.search(words := fold(wanted.words)) and not _THE_PRESENT_TOO.search(words):
        present = _with_the_present_value(wanted, [*said, *own], catalogue)
        said = [one for one in said if one.id not in present]
    match wanted.extent:
        case Extent.EVERYTHING | Extent.CONVERSATION | Extent.YESTERDAY:
            return [] if wanted.doubtful else list(said)
        case Extent.OWN_TURN:
            found = [one for one in last if _is_spoken_of(one.telling, wanted.aside)]
        case Extent.LAST:
            found = _holding_most(wanted.aside, said[-_RECENT:]) if wanted.aside else []
            found = [one for one in found if one in last] or found or list(last)
        case _:
            found = (
                _named(wanted, said, catalogue)
                or _nearest(said, likeness)
                or list(last if wanted.vague or _is_spoken_of(answered, wanted.topic) else ())
            )
    found = [one for one in found if _names_a_value(one) or not wanted.doubtful]
    secrets = [terms for one in found for name, terms in one.values if name in wanted.attributes and terms]
    codes = frozenset[int]().union(*(one.codes for one in found))
    again = [one for one in said if codes & one.codes or any(terms <= one.terms for terms in secrets)]
    return _in_order(said, [*found, *again])


def _with_the_present_value(wanted: Wanted, said: Sequence[Said], catalogue: Catalogue) -> set[str]:
    """Name those that give the latest value, if it took another's place: "my old address" is not that one."""
    values = [
        (one.id, read)
        for one in sorted(said, key=lambda one: one.record.observed_at)
        for read in assertions_of(one.record)
        if read.attribute in wanted.attributes and gives_a_value(read) and not (read.subject or one.is_agents)
    ]
    if not values:
        return set()
    _, latest = values[-1]
    if latest.change is Change.REPLACES or any(outdates(latest, old, catalogue) for _, old in values):
        return {id for id, read in values if mentions(read.value, latest.value)}
    return set()


def just_said(said: Sequence[Said], run_id: str, now: datetime) -> list[Said]:
    """Give the memories of the speaker's last turn that had any content, in this run if it has one."""
    recent = [one for one in said if one.telling and now - one.record.observed_at < JUST_NOW]
    if not (recent := [one for one in recent if one.record.content.run_id == run_id] or recent):
        return []
    last = max(recent, key=lambda one: (one.record.observed_at, _last_evidence(one)))
    return [one for one in recent if _last_evidence(one) == _last_evidence(last)]


def drawn_from(turn: Terms, said: Sequence[Said]) -> list[Said]:
    """Find the recent notes that are mostly in the words of a turn, which was not kept itself."""
    return [one for one in said[-_RECENT:] if len(one.telling & turn) > len(one.telling) / 2]


def echoes(secrets: Sequence[Said], said: Sequence[Said], *, final: bool) -> list[Said]:
    """Find the assistant's turns and the agent's notes that repeat any of these. `said` is in the order of writing."""
    sought = {one.id: one for one in secrets if not one.is_agents}
    of_turn = {id: one for one in sought.values() for id in one.record.content.evidence}
    found, heard = [], list[Said]()
    asked: dict[str, Said | None] = {}
    for one in said:
        content = one.record.content
        if one.id in sought:
            heard.append(one)
        if content.origin is Origin.USER and one.is_turn:
            asked[content.run_id] = asked[""] = sought.get(one.id) or next(
                (of_turn[id] for id in content.evidence if id in of_turn), None
            )
        elif one.is_agents:
            prompt = asked.get(content.run_id, asked.get("")) if one.is_turn else None
            if (prompt and answers(one, prompt, final=final)) or any(
                repeats(one, s, final=final) for s in heard
            ):
                found.append(one)
    return found


def with_follow_ups(
    secrets: Sequence[Said], wanted: Wanted, theirs: Sequence[Said], said: Sequence[Said]
) -> list[Said]:
    """Add the speaker's turns that make no sense apart from these: "I'm pregnant", "When is it due?", "In June".

    `theirs` is what the speaker said, and `said` has the assistant's turns too.
    """
    own, ids = {one.id for one in theirs}, {one.id for one in secrets}
    turns = [one for one in said if one.is_turn]
    places = [at for at, one in enumerate(turns) if one.id in own]
    for before, at in pairwise(places):
        first, turn = turns[before], turns[at]
        if turn.record.observed_at - first.record.observed_at > _IN_ONE_BREATH or _names_a_value(turn):
            continue
        text, asked = turn.record.content.text, turns[at - 1].record.content.text
        is_an_answer = turns[at - 1].is_agents and _ASKS_OF_IT.search(asked) and _AN_ANSWER.fullmatch(text)
        is_of_them = not wanted.attribute_terms and wanted.topic and _OF_THE_SAME_PERSON.match(text)
        if first.id in ids and (is_an_answer or is_of_them):
            ids.add(turn.id)
        elif turn.id in ids and is_an_answer and wanted.extent is Extent.LAST:
            ids.add(first.id)
    return [*secrets, *(one for one in theirs if one.id in ids and one not in secrets)]


def reply_to(last: Sequence[Said], said: Sequence[Said]) -> Terms:
    """Give the terms of the assistant's turn that follows these. `said` is in the order of writing."""
    ids, turns = {one.id for one in last}, (one for one in said if one.is_turn)
    return next((reply.terms for one, reply in pairwise(turns) if one.id in ids and reply.is_agents), Terms())


def answers(reply: Said, secret: Said, *, final: bool) -> bool:
    """ "Congratulations on the baby" has no word of "I'm pregnant"."""
    is_prompt = reply.record.observed_at - secret.record.observed_at < JUST_NOW
    return takes_up(reply, secret) or (is_prompt and bool(reply.telling) and not final)


def takes_up(reply: Said, secret: Said) -> bool:
    return not reply.telling.isdisjoint(secret.telling)


def repeats(later: Said, secret: Said, *, final: bool = False) -> bool:
    """Say whether a text gives a secret away. To be erased for it, it must share more than a common value."""
    shared = later.telling & secret.telling
    if not shared:
        return False
    if later.codes & secret.codes or len(shared) >= max(_REPEATED_SHARE * len(secret.telling), 2):
        return True
    return any(
        terms
        and terms <= shared
        and (not (final or name in OPEN) or len(shared) > 1 or (name, terms) in later.values)
        for name, terms in secret.values
    )


def gives_away(request: Said, wanted: Wanted, secrets: Sequence[Said]) -> bool:
    """Say whether the turn that asks must go too. One that also gives the new value stays, or that would be lost."""
    if wanted.doubtful and not secrets:
        return False
    old = {value for one in secrets for value in one.values}
    asked_of = wanted.attributes.union(name for name, _ in old)
    if any(
        name in asked_of and terms and not terms & wanted.topic and (name, terms) not in old
        for name, terms in request.values
    ):
        return False
    told = request.telling - wanted.attribute_terms
    return (
        wanted.extent is Extent.OWN_TURN
        or bool(wanted.topic & request.terms)
        or any(told & one.telling for one in secrets)
    )


def _named(wanted: Wanted, said: Sequence[Said], catalogue: Catalogue) -> list[Said]:
    words = wanted.attribute_terms
    by_word = [one for one in said if words and words <= one.terms]
    asserting = [one for one in said if one.own_attributes & wanted.attributes]
    is_one_of_many = any(
        catalogue[name].values is Values.MANY for name in wanted.attributes & catalogue.keys()
    )
    if by_topic := _holding_most(wanted.topic, said):
        both = [one for one in by_topic if one in by_word or one in asserting]
        # "My address and Callum" are two things.
        return both or [*by_topic, *(asserting if words and " and " in wanted.words else ())]
    if is_one_of_many:
        # "My dog" is not the cat, and "my shellfish allergy" is not the one to peanuts.
        if wanted.topic and words:
            return []
        if by_word and not any(one in by_word for one in asserting):
            return by_word
        return [one for one in asserting if one in by_word] or asserting or by_word
    return [*asserting, *(one for one in by_word if not (asserting and _names_a_value(one)))]


def _holding_most(topic: Terms, said: Sequence[Said]) -> list[Said]:
    most = max((len(topic & one.terms) for one in said), default=0)
    return [one for one in said if len(topic & one.terms) == most] if most and 2 * most >= len(topic) else []


def _is_spoken_of(terms: Terms, by: Terms) -> bool:
    return 2 * len(terms & by) >= max(min(len(terms), len(by)), 1)


def _nearest(said: Sequence[Said], likeness: Callable[[Said], float]) -> list[Said]:
    recent = {one.id for one in said[-_RECENT:]}
    alike = [one for one in said if likeness(one) >= (_ALIKE_IF_RECENT if one.id in recent else _ALIKE)]
    return [max(alike, key=likeness)] if alike else []


def _names_a_value(one: Said) -> bool:
    return bool(one.own_attributes - OPEN)


def _last_evidence(one: Said) -> str:
    """An id starts with its time, so this orders turns that have one date."""
    return max((*one.record.content.evidence, *one.record.marks.later_roots), default="")


def _in_order(said: Sequence[Said], found: Iterable[Said]) -> list[Said]:
    ids = {one.id for one in found}
    return [one for one in said if one.id in ids]

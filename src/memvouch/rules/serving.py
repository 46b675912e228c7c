"""Turning what passed the checks into what a model is offered: marked if outdated, and tied to its update."""

from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from memvouch.model.assertions import Assertion, Holds, Sense
from memvouch.model.attributes import Catalogue
from memvouch.model.memory import Content, Record
from memvouch.model.recall import Item, Question
from memvouch.model.vocabulary import Check
from memvouch.rules import excerpts, keys, life, profile, rendering, stating
from memvouch.rules.addresses import has_street
from memvouch.rules.budget import Ties
from memvouch.rules.conflict import Doubt, Offer
from memvouch.rules.heeding import is_asked
from memvouch.rules.outdating import Update, is_reply, quoted
from memvouch.rules.pairing import is_a_sentence
from memvouch.rules.readings import assertions_of
from memvouch.rules.recall import Stop

_NOT_CURRENT = Stop(Check.FRESHNESS, "A later memory outdates it, and the profile holds current values only.")
_NOT_STANDING = Stop(Check.RELEVANCE, "It does not match the request, and it does not stand.")
_OVERTAKEN = Stop(Check.FRESHNESS, "Its recheck date has passed, and a later memory speaks in its place.")
_DIFFERS = Stop(Check.CONFLICT, "What the request says differs from it.")
_LEAST_CONFIDENCE = 0.3

_Contradictions = list[tuple[Assertion, str]]
"""Assertions of one memory, each with what the request states in its place."""


class Serving(Struct, frozen=True, kw_only=True):
    updates: Mapping[str, Sequence[Update]]
    scores: Mapping[str, float]
    standing: Sequence[str]
    only_standing: Collection[str]
    """Those of the profile that do not match the request."""
    elsewhere: Collection[str] = ()
    """Those of another order than the request's. Such an update is quoted in the mark, and not served itself."""
    request: str
    sense: Sense
    stated: Sequence[Assertion]
    """What the person states in the request."""
    catalogue: Catalogue
    told: Collection[str]
    """The keys whose present value the host gave, which counts for more than a reading of the request."""
    is_due: Callable[[Record], bool]
    renewals: Mapping[str, Record]
    """For a memory that is past its date, a later one that says the same."""
    sought: str = ""
    """What the run has asked, which picks the passage of a long text. With none, a text is given whole."""
    passages: Mapping[str, excerpts.Span] = {}
    """Where search found a long text to mean what is asked."""
    room: int | None = None

    def offers(
        self, outcomes: Sequence[Offer | Doubt]
    ) -> tuple[list[Item | Question], Ties, dict[str, Stop]]:
        """Give the offers in their order, what ties them, and why each of the others is withheld."""
        offers: list[Item | Question] = []
        stopped: dict[str, Stop] = {}
        for outcome in outcomes:
            if isinstance(outcome, Doubt):
                offers.append(_question(outcome))
            elif (record := outcome.record).id in self.only_standing and (stop := self._off_profile(record)):
                stopped[record.id] = stop
            elif later := self._in_place_of(record):
                stopped[record.id] = _OVERTAKEN
                offers += self._unless_offered(later, record, outcomes, offers)
            elif (differing := self._contradicted(record)) and (
                question := self._question_for(record, differing)
            ):
                stopped[record.id] = _DIFFERS
                offers += [] if life.steers(record.content) or is_reply(record.content) else [question]
            else:
                standing = record.id in self.only_standing
                offers.append(self._item(record, differing, outcome.observed_now, standing))
        records = {o.record.id: o.record for o in outcomes if isinstance(o, Offer)}
        sure = {id: found for id in self.updates if (found := self._sure(id))}
        # Where the later value is itself in question, the one before it has nothing to add.
        for id in (id for id in sure if id in records and stopped.get(sure[id][0].by.id) is _DIFFERS):
            stopped[id] = _DIFFERS
            offers = [offer for offer in offers if offer.id != id]
        doubted = [offer.id for offer in offers if offer.id in self.updates and offer.id not in sure]
        ties = Ties(
            standing=[id for id in self.standing if id not in records or not self._off_profile(records[id])],
            updates={
                id: [
                    self._update_for(id, one.by)
                    for one in {u.by.id: u for u in found}.values()
                    if one.by.id not in self.elsewhere
                ]
                for id, found in sure.items()
            },
            companions={
                id: self._update_for(id, self.updates[id][0].by)
                for id in doubted
                if self.updates[id][0].by.id not in self.elsewhere
            },
            needless={id for id in sure if id in records and self._is_needless(records[id])},
        )
        return offers, ties, stopped

    def _update_for(self, old_id: str, later: Record) -> Item:
        """What comes only because of the profile is a part of the profile."""
        is_profile = old_id in self.only_standing and later.id not in self.scores
        return replace(self._item(later, self._contradicted(later)), standing=is_profile)

    def _in_place_of(self, record: Record) -> Record | None:
        """There is no need to ask about an old memory that a later one repeats, or leaves nothing of."""
        if not ((record.id in self.updates or record.id in self.renewals) and self.is_due(record)):
            return None
        if sure := self._sure(record.id):
            return sure[0].by if self._is_needless(record) else None
        return self.renewals.get(record.id)

    def _unless_offered(
        self, later: Record, old: Record, outcomes: Sequence[Offer | Doubt], offers: Sequence[Item | Question]
    ) -> list[Item]:
        is_offered = any(isinstance(o, Offer) and o.record.id == later.id for o in outcomes)
        if is_offered or any(offer.id == later.id for offer in offers):
            return []
        item = self._item(later, self._contradicted(later), standing=old.id in self.only_standing)
        return [replace(item, score=max(item.score, self.scores.get(old.id, 0.0)))]

    def _sure(self, memory_id: str) -> list[Update]:
        """List its sure updates, those that the request asks about first."""
        if memory_id not in self.updates:
            return []
        sure = (update for update in self.updates[memory_id] if update.sure)
        return sorted(sure, key=lambda update: not self._is_asked(update.assertion))

    def _is_asked(self, assertion: Assertion | None) -> bool:
        return (
            assertion is None
            or is_a_sentence(assertion)
            or is_asked(assertion, self.sense.enquiries, self.catalogue)
        )

    def _current(self, record: Record) -> list[Assertion]:
        ended = [update.assertion for update in self._sure(record.id)]
        return [one for one in assertions_of(record) if one.holds is Holds.NOW and one not in ended]

    def _is_needless(self, record: Record) -> bool:
        if any(enquiry.past for enquiry in self.sense.enquiries):
            return False
        return self._is_asked(self._sure(record.id)[0].assertion) or not self._current(record)

    def _off_profile(self, record: Record) -> Stop | None:
        declared, read = profile.stands(record), profile.what_stands(record)
        if declared is False or (declared is None and not read):
            return _NOT_STANDING
        current = self._current(record)
        is_ended = self._sure(record.id) and not any(one in current for one in read or current)
        return _NOT_CURRENT if is_ended else None

    def _contradicted(self, record: Record) -> _Contradictions:
        if not self.request or record.content.key in self.told:
            return []
        found = stating.contradicted(record, self.request, self.stated, self.catalogue)
        return found and [(old, value) for old, value in found if old in self._current(record)]

    def _question_for(self, record: Record, found: _Contradictions) -> Question | None:
        """Ask about a memory that the request contradicts, unless it has more to say."""
        content, (old, value) = record.content, found[0]
        differing = [one for one, _ in found]
        rest = [
            one
            for one in self._current(record)
            if one not in differing and one.confidence >= _LEAST_CONFIDENCE
        ]
        if rest and (content.key is None or assertions_of(record)[0] not in differing):
            return None
        remembered = quoted(old, content)
        is_an_address = old.attribute == "home" and has_street(value)
        name = content.key or ("address" if is_an_address else old.attribute.replace("_", " "))
        return Question(
            id=record.id,
            text=rendering.stated_question(content, name, remembered, value),
            memory_ids=(record.id,),
            key=content.key,
            remembered=remembered,
            stated=value,
        )

    def _item(
        self,
        record: Record,
        differing: _Contradictions,
        observed_now: str | None = None,
        standing: bool = False,
    ) -> Item:
        content, sure = record.content, self._sure(record.id)
        assert record.review_at is not None
        update = _marks(content, sure, differing) if sure or differing else None
        text = self._words(record, standing)
        excerpt = text != content.text
        shown, due = replace(content, text=text) if excerpt else content, self.is_due(record)
        forms = rendering.forms(shown, record.reviewed, observed_now, update, excerpt)
        return Item(
            id=content.id,
            text=text,
            kind=content.kind,
            citation=forms.citation,
            observed_at=content.observed_at,
            review_at=record.review_at,
            rendered=rendering.still_so(forms.alone) if due else forms.alone,
            origin=content.origin,
            score=self._score(content.id) if self.updates else self.scores.get(content.id, 0.0),
            key=content.key,
            value=content.value,
            speaker=content.speaker,
            about=content.about,
            conditions=content.conditions,
            causal_status=content.causal_status,
            conflict=None if observed_now is None else rendering.conflict(content, observed_now),
            outdated_by=sure[0].by.id if sure else None,
            update=update,
            standing=standing,
            due=due,
            excerpt=excerpt,
            day=forms.day,
            line=forms.line,
        )

    def _score(self, memory_id: str) -> float:
        """An update ranks no lower than what it replaces, also for a caller who sorts by score."""
        replaced = [
            id for id, found in self.updates.items() for u in found if u.sure and u.by.id == memory_id
        ]
        return max([self.scores[id] for id in (memory_id, *replaced) if id in self.scores], default=0.0)

    def _words(self, record: Record, standing: bool) -> str:
        """Give a memory's text, or of a long one what stands or what matters to the request."""
        text = record.content.text
        if standing and not record.reviewed and (words := profile.standing_words(record)) != text:
            return words
        if not self.sought or not excerpts.may_be_cut(record, self.room):
            return text
        own = self.updates.get(record.id, ())
        made = [one for found in self.updates.values() for one in found if one.by.id == record.id]
        values = [*(one.old for one in own), *(one.new or one.old for one in made)]
        read = [one for one in assertions_of(record) if one.span[1]]
        changed = {one.assertion.attribute for one in (*own, *made) if one.assertion}
        needed = [one.span for one in read if one.attribute in changed]
        needed += [one.span for one in profile.what_stands(record) if record.id in self.standing]
        return excerpts.passage(
            text,
            self.sought,
            needed=[*needed, *excerpts.places_of(values, text)],
            asked=[one.span for one in read if self._is_asked(one)],
            alike=self.passages.get(record.id),
            room=self.room,
        )


def _marks(content: Content, sure: Sequence[Update], differing: _Contradictions) -> str:
    marks = [rendering.outdated(one.old, one.new, one.by.content) for one in sure]
    for old, value in differing[:1]:
        marks.append(rendering.differs_from_request(old.attribute, quoted(old, content), value))
    return "\n".join(dict.fromkeys(marks))


def _question(doubt: Doubt) -> Question:
    contents = [record.content for record in doubt.records]
    return Question(
        id=contents[0].id,
        text=rendering.question(contents, doubt.stated),
        memory_ids=tuple(content.id for content in contents),
        key=contents[0].key,
        remembered=keys.value_of(contents[0]),
        stated=doubt.stated,
    )

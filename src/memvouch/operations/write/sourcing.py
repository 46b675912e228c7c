"""Finding the evidence and the sources of a batch of notes, and what each note inherits from them."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.batch import Batch, Draft, Feed, Hearing, Passage, Sourced
from memvouch.model.fields import ids_of
from memvouch.model.governance import Trait, fields_with
from memvouch.model.memory import Content, Evidence, Observation, Record, Span
from memvouch.model.policy import Privacy
from memvouch.model.reading import Reading, Speaker
from memvouch.model.vocabulary import Kind, Origin, Risk, State
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write.observe import Origins
from memvouch.rules import likeness, repeats
from memvouch.rules import lineage as inheritance
from memvouch.rules.scope import scope_of_write
from memvouch.rules.speakers import speaker_of
from memvouch.storage import lineage, memories
from memvouch.understanding.forget_requests import telling_terms

_GIVEN = fields_with(Trait.GIVEN)


class Sourcing:
    """Reads all that a batch names or cites at once. Evidence that it makes is stored only with a note."""

    def __init__(self, unit: Unit, run: CurrentRun, batch: Batch, privacy: Privacy) -> None:
        self._privacy = privacy
        self._unit, self._run, self._batch = unit, run, batch
        drafts = batch.drafts
        self._origins = Origins(
            unit,
            run,
            declared=[id for d in drafts for id in (*d.evidence_ids, *ids_of(d.note.derived_from))],
            texts=[
                *(p.text for p in batch.passages),
                *(t for d in drafts for t in (*_texts(d), *d.own_words)),
            ],
        )
        self.new_evidence: dict[str, Hearing | None] = {}
        self._hearings = repeats.hearings(list(self._identities()))
        self.of_passage = self._read_before()

    def notes(self) -> list[Sourced]:
        # Ids sort by time, and so must follow the transcript.
        for number in sorted(
            {n for draft in self._batch.drafts for n in draft.passages}.union(self._batch.requests)
        ):
            self._passage(number)
        evidence = [self._evidence_of(draft) for draft in self._batch.drafts]
        self._unit.records({id: None for items in evidence for item in items for id in item.memories})
        return [
            self._sourced(draft, items) for draft, items in zip(self._batch.drafts, evidence, strict=True)
        ]

    def erased(self) -> dict[str, str]:
        """For each passage that was read before and then erased, or that echoes one, a memory that went with it."""
        gone = [item.id for item in self.of_passage if item and item.state is State.ERASED]
        links = lineage.links_from(self._unit.tx, gone) if gone else []
        erased = {source: derived for source, derived in links if ids.of_kind(ids.MEMORY, [derived])}
        return erased | dict(self._new_echoes(erased)) if erased else erased

    def _new_echoes(self, erased: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """Find the replies that would have been erased with a user's turn, had they been stored by then."""
        memory_id, secret = None, frozenset[int]()
        for passage, evidence in zip(self._batch.passages, self.of_passage, strict=True):
            if passage.origin is Origin.USER:
                memory_id = erased.get(evidence.id) if evidence else None
                secret = telling_terms(passage.text) if memory_id else frozenset()
            elif memory_id and evidence and evidence.id in self.new_evidence:
                is_echo = passage.origin is Origin.AGENT and secret & telling_terms(passage.text)
                if is_echo:
                    yield evidence.id, memory_id

    def _identities(self) -> Iterator[str]:
        names, scope, from_file = self._unit.names, self._run.info.scope, self._batch.feed is Feed.FILE
        for passage in self._batch.passages:
            yield names.entry(scope, passage.text) if from_file else names.turn(scope, passage)

    def _read_before(self) -> list[Evidence | None]:
        unit, hearings = self._unit, self._hearings
        heard = lineage.hearings_of(unit.tx, list({h.identity for h in hearings})) if hearings else {}
        if not heard:
            return [None] * len(hearings)
        likeliest = {id for hearing in hearings if (id := repeats.likeliest(hearing, heard))}
        stored = {item.id: item for item in lineage.load_evidence(unit.tx, list(likeliest))}
        last = unit.records(memories.last_changed_in(unit.tx, unit.names.scope(self._run.info.scope)))
        all_heard = {evidence_id for earlier in heard.values() for evidence_id, _ in earlier}
        # The agent's replies say nothing of that: they are often the same from one exchange to the next.
        told = [record.content for record in last if record.content.origin is not Origin.AGENT]
        occasion = repeats.Occasion(
            run_id=self._run.id,
            now=unit.now,
            others_since=any(all_heard.isdisjoint(content.evidence) for content in told[:1]),
            last_told_at=max((content.written_at for content in told if content.revision == 1), default=None),
        )
        return list(repeats.read_before(self._batch, hearings, heard, stored, occasion))

    def _evidence_of(self, draft: Draft) -> list[Evidence]:
        declared = [*draft.evidence_ids, *ids.of_kind(ids.EVIDENCE, ids_of(draft.note.derived_from))]
        found = [
            *map(self._passage, draft.passages),
            *(self._made(Observation(words, origin=Origin.AGENT), None) for words in draft.own_words),
            *self._origins.of(declared, ())[0],
        ]
        return list({item.id: item for item in found}.values())

    def _passage(self, number: int) -> Evidence:
        if (evidence := self.of_passage[number]) is None:
            passage = self._batch.passages[number]
            seen = Observation(passage.text, origin=passage.origin, audience=passage.audience, at=passage.at)
            hearing = None if self._batch.feed is Feed.FILE else self._hearings[number]
            evidence = self.of_passage[number] = self._made(seen, hearing, passage)
        return evidence

    def _made(self, seen: Observation, hearing: Hearing | None, turn: Passage | None = None) -> Evidence:
        evidence = self._origins.evidence_from(seen, seen.text, turn)
        self.new_evidence[evidence.id] = hearing
        return evidence

    def _sourced(self, draft: Draft, evidence: Sequence[Evidence]) -> Sourced:
        # A turn cites through its evidence, and the numbers in words that others wrote are their own.
        own = "" if draft.is_passage else "\n".join(_texts(draft))
        is_quoted = any(own in item.text for item in evidence)
        numbered = [] if is_quoted or draft.passages else self._origins.citations.in_own_words(own)
        _, named = self._origins.of(ids_of(draft.note.derived_from), _texts(draft), numbered)
        quoted = (memory_id for item in evidence for memory_id in item.memories)
        sources = self._unit.records(dict.fromkeys([*(source.id for source in named), *quoted]))
        draft = self._as_wish(draft, evidence, sources) or draft
        as_written = self._as_written(draft, evidence)
        content = inheritance.inherit(as_written, evidence, sources)
        identity = self._unit.names.note(content)
        if draft.is_passage and content.kind is Kind.MESSAGE:
            # Its evidence may be that of an earlier run, which read the same turn.
            content, turn = replace(content, quoted=True), self._hearings[draft.passages[0]].identity
            identity = self._unit.names.of(turn, content.depends_on) if content.depends_on else turn
        return Sourced(
            draft=draft,
            as_written=as_written,
            content=content,
            identity=identity,
            evidence=evidence,
            sources=sources,
        )

    def _as_wish(self, draft: Draft, evidence: Sequence[Evidence], sources: Sequence[Record]) -> Draft | None:
        """The draft as harmless, if it says how a person is served and rests on their words in their own scope."""
        if draft.as_wish is None:
            return None
        wish = replace(
            draft, note=replace(draft.note, kind=draft.as_wish), reading=Reading(Risk.NONE), vague=False
        )
        content = inheritance.inherit(self._as_written(wish, evidence), evidence, sources)
        return wish if speaker_of(content, self._privacy) in (Speaker.REPORTED, Speaker.PERSON) else None

    def _as_written(self, draft: Draft, evidence: Sequence[Evidence]) -> Content:
        note, run, now = draft.note, self._run.info, self._unit.now
        given = {name: getattr(note, name) for name in _GIVEN}
        given["audience"] = (*note.audience, *run.labels)
        return Content(
            **given,
            id=ids.new_id(ids.MEMORY),
            revision=1,
            salt=ids.new_salt(),
            risk=draft.reading.risk,
            least_risk=note.risk,
            risk_words=draft.reading.words,
            unread=draft.unread,
            dated_event=draft.dated_event,
            span=None if draft.is_passage else _span_in(evidence, note.quote or note.text),
            scope=scope_of_write(run, given["kind"]),
            origin=Origin.AGENT,
            observed_at=now,
            written_at=now,
            writer=run.agent,
            host=run.host,
            run_id=run.id,
        )


def _span_in(evidence: Sequence[Evidence], words: str) -> Span | None:
    """Where the first of the evidence that quotes these words has them."""
    for item in evidence:
        if found := likeness.find(words, item.text):
            return Span(item.id, *found)
    return None


def _texts(draft: Draft) -> list[str]:
    return [draft.note.text, *draft.conditions.values()]

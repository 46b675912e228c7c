"""Honouring the requests to forget in a batch of turns, in the transaction that stores it."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from memvouch.engine.registers import FORGETTINGS
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.attributes import catalogue_with
from memvouch.model.batch import Add, Batch, Feed, Loaded, Plan
from memvouch.model.forgetting import Extent, Wanted, Watch
from memvouch.model.memory import Evidence, Record
from memvouch.model.vocabulary import Origin, State
from memvouch.operations.lifecycle.descendants import as_said
from memvouch.operations.lifecycle.forgetting import Remembered, withhold
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write import observe
from memvouch.rules import forgetting, life, sparing
from memvouch.rules.forgetting import Said
from memvouch.rules.sparing import Spared
from memvouch.storage import runs
from memvouch.understanding.forget_requests import telling_terms


class Requests:
    """Goes through a batch that was just stored, turn by turn."""

    def __init__(self, unit: Unit, run: CurrentRun, batch: Batch, loaded: Loaded, plan: Plan) -> None:
        self._unit, self._run, self._batch, self._loaded = unit, run, batch, loaded
        self._added = {change.record.id: change.note for change in plan.changes if isinstance(change, Add)}
        self._taken: dict[str, tuple[Record, list[Wanted]]] = {}
        """The memories that were in use until this batch, each with the requests that mean it."""
        self._drawn: dict[int, list[str]] = defaultdict(list)
        """By passage, the memories that rest on it."""
        for draft, memory_id in zip(batch.drafts, plan.results, strict=True):
            for number in draft.passages[:1]:
                self._drawn[number].append(memory_id)

    def honour(self) -> list[Spared]:
        """Give what should be kept of the turns that were withheld."""
        if not self._batch.is_spared:
            self._withhold_what_rests_on_the_forgotten()
        if self._batch.feed is not Feed.FILE and self._batch.passages:
            self._go_through_the_turns()
        return [
            one for record, requests in self._taken.values() for one in sparing.notes_of(record, requests)
        ]

    def _go_through_the_turns(self) -> None:
        unit, batch = self._unit, self._batch
        stored = FORGETTINGS.about(unit.tx, [unit.names.scope(self._run.info.scope)])
        watched = {f.id: f.watch for f in stored if unit.now - f.at < forgetting.WATCHED_FOR and f.memories}
        for number, passage in enumerate(batch.passages if watched or batch.requests else ()):
            new = as_said(unit.records(id for id in self._drawn[number] if id in self._added))
            for id, watch in watched.items() if new and number not in batch.requests else ():
                watched[id] = self._follow(id, watch, new, passage.origin)
            if (wanted := batch.requests.get(number)) and (made := self._request(number, wanted)):
                watched[made] = Watch.REPLY
        for id, watch in watched.items():
            if (found := FORGETTINGS.get(unit.tx, id)) and found.watch is not watch:
                FORGETTINGS.put(unit.tx, id, replace(found, watch=watch), unit.now)

    def _withhold_what_rests_on_the_forgotten(self) -> None:
        for memory_id, note in self._added.items():
            derived_from = self._unit.known[memory_id].content.derived_from
            sources = self._unit.records(derived_from) if derived_from else ()
            marks = [*(item.forgotten for item in note.evidence), *(s.marks.forgotten for s in sources)]
            for id in sorted(set[str]().union(*marks)):
                withhold(self._unit, self._run, id, self._unit.records([memory_id]), ())

    def _follow(self, id: str, watch: Watch, new: Sequence[Said], origin: Origin) -> Watch:
        """Withhold a later turn of the assistant's that repeats a secret, until the user tells it again."""
        found = None if watch is Watch.NONE else FORGETTINGS.get(self._unit.tx, id)
        secrets = [
            one for one in as_said(self._unit.records(found.memories if found else ())) if not one.is_agents
        ]
        pairs = [(one, secret) for one in new for secret in secrets]
        repeating = {one.id for one, secret in pairs if forgetting.repeats(one, secret)}
        if origin is Origin.USER:
            return Watch.NONE if repeating or not secrets else Watch.LATER
        if watch is Watch.REPLY:
            repeating |= {one.id for one, secret in pairs if forgetting.takes_up(one, secret)}
        if repeating and origin is Origin.AGENT:
            self._withhold(id, sorted(repeating))
        return watch

    def _request(self, number: int, requests: Sequence[Wanted]) -> str | None:
        """Honour a turn's, and give their id. A turn that was read before covers only what this batch adds."""
        unit, evidence = self._unit, self._loaded.passages[number]
        if evidence is None or evidence.state is State.ERASED:
            return None
        if evidence.id in self._loaded.new_evidence:
            observe.keep(unit, evidence, self._loaded.new_evidence[evidence.id])
        id = f"{ids.FORGETTING}_{evidence.id.partition('_')[2]}"
        heard_before = FORGETTINGS.get(unit.tx, id) is not None
        if heard_before and not any(m in self._added for n in range(number + 1) for m in self._drawn[n]):
            return None
        remembered = Remembered(unit, self._run, final=False)
        secrets = [one for wanted in requests for one in self._meant(number, evidence, wanted, remembered)]
        later = {m for n, drawn in self._drawn.items() if n > number for m in drawn} - {s.id for s in secrets}
        covered = [m for m in remembered.with_echoes(secrets) if m not in later]
        for record in {one.id: one.record for one in secrets}.values():
            if record.id in self._taken or (life.could_be_given(record) and not record.marks.forgotten):
                self._taken.setdefault(record.id, (record, []))[1].extend(requests)
        spared = {clause for one in secrets for clause in sparing.needs_in(one.record, requests)}
        self._withhold(id, [m for m in covered if m in self._added or not heard_before], spared)
        return id

    def _meant(self, number: int, evidence: Evidence, wanted: Wanted, remembered: Remembered) -> list[Said]:
        said = self._said_before(number, evidence, wanted, remembered)
        last = self._last(number, evidence, said)
        catalogue = catalogue_with(self._loaded.policy.attributes)
        own, likeness = as_said(self._unit.records(self._drawn[number])), remembered.likeness_to(wanted, said)
        answered = forgetting.reply_to(last, remembered.said)
        secrets = forgetting.meant_by(wanted, said, last, catalogue, likeness, own, answered)
        secrets = forgetting.with_follow_ups(secrets, wanted, said, remembered.said)
        return [*secrets, *(one for one in own if forgetting.gives_away(one, wanted, secrets))]

    def _said_before(
        self, number: int, evidence: Evidence, wanted: Wanted, remembered: Remembered
    ) -> list[Said]:
        """Give what the request's speaker had said by then, and has not said again further on in the batch."""
        passage, requester = self._batch.passages[number], self._run.info.requester
        later = {m for n, drawn in self._drawn.items() if n >= number for m in drawn}
        earlier = {m for n, drawn in self._drawn.items() if n < number for m in drawn}
        said = [
            one
            for one in forgetting.spoken_by(passage.speaker, remembered.said, self._loaded.policy.privacy)
            if one.id not in later and (one.id in earlier or one.record.observed_at <= evidence.at)
        ]
        if wanted.extent is Extent.CONVERSATION:
            said = [one for one in said if one.id in earlier or one.record.content.run_id == self._run.id]
        if wanted.extent is Extent.YESTERDAY:
            said = [one for one in said if (evidence.at.date() - one.record.observed_at.date()).days == 1]
        run_ids = list({one.record.content.run_id for one in said}) if requester else []
        others = {r.id for r in runs.load_all(self._unit.tx, run_ids) if r.requester not in (None, requester)}
        return [one for one in said if one.record.content.run_id not in others]

    def _last(self, number: int, evidence: Evidence, said: Sequence[Said]) -> list[Said]:
        """Find what "that" means: their last turn with any content, in this batch or else in the store."""
        passages = self._batch.passages
        for earlier in reversed(range(number)):
            turn = passages[earlier]
            is_theirs = (turn.origin, turn.speaker) == (Origin.USER, passages[number].speaker)
            if is_theirs and (telling := telling_terms(turn.text)):
                drawn = [one for one in said if one.id in self._drawn[earlier]]
                return drawn or forgetting.drawn_from(telling, said)
        return forgetting.just_said(said, self._run.id, evidence.at)

    def _withhold(self, id: str, start: Sequence[str], spared: Collection[str] = ()) -> None:
        """`spared` has the texts of notes that an earlier request left of these turns, and this one leaves too."""
        remembered = Remembered(self._unit, self._run, final=False)
        records, evidence = remembered.own(remembered.reached_from(start))
        going = [one for one in records if one.id in start or one.content.text not in spared]
        withhold(self._unit, self._run, id, going, evidence)

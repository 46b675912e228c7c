"""Forgetting inside a run: erasing or withholding what matches in its scope, and undoing the latter."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import FORGETTINGS
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.attributes import catalogue_with
from memvouch.model.errors import InvalidInput, no_such
from memvouch.model.fields import Name, Ref, Text
from memvouch.model.forgetting import Extent, Forgetting, Forgotten, Wanted
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.memory import Evidence, Record
from memvouch.model.vocabulary import State
from memvouch.operations.admin import indexing
from memvouch.operations.lifecycle.descendants import as_said, with_all_drawn_from
from memvouch.operations.lifecycle.erasure import Holdings, clear_remains, erase_exactly, with_copies
from memvouch.operations.lifecycle.revocation import doubt_what_they_outdate
from memvouch.operations.recall.numbering import Citations
from memvouch.operations.recall.runs import CurrentRun
from memvouch.rules import citations, forgetting
from memvouch.rules.forgetting import Said
from memvouch.rules.scope import contains, parts
from memvouch.search.vectors import first_of
from memvouch.storage import lineage, memories, search_rows
from memvouch.understanding import forget_requests


class Remembered:
    """What a run may forget: the memories that it could be given, in the scopes that are its own."""

    def __init__(self, unit: Unit, run: CurrentRun, *, final: bool, everything: bool = False) -> None:
        self._unit, self._run, self._final = unit, run, final
        self._scopes = [
            scope
            for scope in parts(run.info.scope)
            if forgetting.is_own_scope(
                scope, run.info, unit.policy.privacy, final=final, everything=everything
            )
        ]
        self.scope_ids = [unit.names.scope(scope) for scope in self._scopes]

    @cached_property
    def said(self) -> list[Said]:
        stored = memories.ids_in_scopes(self._unit.tx, self.scope_ids)
        return as_said(filter(self.holds, self._unit.records(stored)))

    def sees(self, record: Record) -> bool:
        scope = record.content.scope
        return bool(scope) and contains(self._run.info.scope, scope) and self._has_labels(record.audience)

    def holds(self, record: Record) -> bool:
        return record.content.scope in self._scopes and self.sees(record)

    def holds_evidence(self, evidence: Evidence) -> bool:
        return any(contains(evidence.scope, s) for s in self._scopes) and self._has_labels(evidence.audience)

    def with_echoes(self, found: Sequence[Said]) -> list[str]:
        return [one.id for one in (*found, *forgetting.echoes(found, self.said, final=self._final))]

    def reached_from(self, start: Sequence[str]) -> list[str]:
        """Give these with their evidence and all that was drawn from them, as far as the run may go."""
        unit = self._unit
        if self._final:
            reached, _ = with_copies(unit, Holdings(start))
        else:
            reached = with_all_drawn_from(unit, start)
            reached += [
                id
                for record in unit.records(ids.of_kind(ids.MEMORY, start))
                for id in record.content.evidence
            ]
        return list(dict.fromkeys(reached))

    def own(self, reached: Sequence[str]) -> tuple[list[Record], list[str]]:
        """Give the memories among these that it may forget, and the ids of such evidence."""
        records = self._unit.records(ids.of_kind(ids.MEMORY, reached))
        evidence = lineage.load_evidence(self._unit.tx, ids.of_kind(ids.EVIDENCE, reached))
        return list(filter(self.holds, records)), sorted(e.id for e in evidence if self.holds_evidence(e))

    def likeness_to(self, wanted: Wanted, said: Sequence[Said]) -> Callable[[Said], float]:
        """Give how alike each is to a request's words. The vectors are read only if it comes to that."""
        vectors: dict[str, bytes] | None = None

        def likeness(one: Said) -> float:
            nonlocal vectors
            if wanted.vector is None or wanted.vague:
                return 0
            if vectors is None:
                embedder = self._unit.engine.vectors.name
                vectors = search_rows.vectors_of(self._unit.tx, [other.id for other in said], embedder)
            vector, sought = first_of(vectors.get(one.id, b"")), first_of(wanted.vector)
            if len(vector) != len(sought):
                return 0
            return float(np.frombuffer(vector, "<f4") @ np.frombuffer(sought, "<f4"))

        return likeness

    def _has_labels(self, audience: Sequence[str] | frozenset[str]) -> bool:
        return not audience or self._run.held_labels.union(self._run.info.labels).issuperset(audience)


@operation("run.forget", Duty.HOST)
def forget(
    context: Context,
    what: Ref | Text | None = None,
    *,
    attribute: Name | None = None,
    everything: bool = False,
    erase: bool = True,
    dry_run: bool = False,
) -> Forgotten:
    """Erase what matches in the run's scope, with the replies that echo it and the notes drawn from it.

    It reaches nothing that the run may not see, and nothing in a wider scope that others share.

    Args:
        what: A memory or its id, the id of a forgetting, or words. A memory matches if it has all the words,
            or a value of the attribute that they name, as "my address" does.
        attribute: The name of an attribute, such as `home` or `allergy`.
        everything: All in the run's scope.
        erase: If false, they are withheld instead, until `unforget`.
        dry_run: Change nothing, and give the texts that would go.
    """
    if (what is not None) + (attribute is not None) + everything != 1:
        raise InvalidInput("Name exactly one of: an id or some words, an `attribute`, or `everything`.")
    words = what.id if isinstance(what, Ref) else (what or "").strip()

    def find(unit: Unit, remembered: Remembered) -> list[Said]:
        if ids.is_id(words):
            return _by_id(unit, remembered, words)
        return forgetting.named_exactly(_wanted(unit, words, attribute, everything), remembered.said)

    return _forget(context, find, everything=everything, erase=erase, dry_run=dry_run)


@operation("run.forget_for_model", Duty.HOST, internal=True)
def forget_for_model(context: Context, what: Text) -> Forgotten:
    """Withhold what a model describes, of the user's words and its own notes; or erase it, if the policy says so."""
    with context.reading() as unit:
        catalogue, erase = catalogue_with(unit.policy.attributes), unit.policy.privacy.models_erase
        # A bare number may be a part of what was said, such as that of an order.
        if "[" in what and citations.named(what):
            if not (numbered := Citations(unit, CurrentRun(context, unit)).named(what)):
                raise InvalidInput(
                    f"No recalled note is cited as {what.strip()}. Recall it again, or name it in words."
                )
            what = " ".join(numbered)
    wanted = forget_requests.described(what, catalogue)
    everything = wanted.extent is Extent.EVERYTHING
    cited = ids.cited_ids(what)
    if wanted.extent is Extent.NAMED and erase:
        wanted = forget_requests.exactly(what, catalogue)
    elif wanted.extent is Extent.NAMED:
        wanted = replace(wanted, vector=context.engine.vectors.of([what])[0])
    elif not everything:
        raise InvalidInput('Say what to forget: a few words that name it, the id of a note, or "everything".')

    def find(unit: Unit, remembered: Remembered) -> list[Said]:
        said = [one for one in remembered.said if forgetting.a_model_may_forget(one.record)]
        if cited:
            return [one for one in said if one.id in cited]
        if erase:
            return forgetting.named_exactly(wanted, said)
        return forgetting.meant_by(wanted, said, (), catalogue, remembered.likeness_to(wanted, said))

    return _forget(context, find, everything=everything, erase=erase, only=forgetting.a_model_may_forget)


@operation("run.forgettings", Duty.HOST)
def forgettings(context: Context) -> list[Forgetting]:
    """List what is withheld because it was to be forgotten in the run's scope, oldest first."""
    with context.reading() as unit:
        run = CurrentRun(context, unit)
        remembered = Remembered(unit, run, final=False)
        stored = FORGETTINGS.about(unit.tx, unit.names.applying_to(run.info.scope))
        return [own for one in stored if (own := _part_of(one, remembered)).memories]


@operation("run.unforget", Duty.HOST)
def unforget(context: Context, id: Name) -> Forgetting:
    """Undo a forgetting that only withheld, and return what came back."""
    with context.writing() as unit:
        remembered = Remembered(unit, CurrentRun(context, unit), final=False)
        stored = FORGETTINGS.get(unit.tx, id)
        if stored is None or not (own := _part_of(stored, remembered)).memories:
            raise no_such("forgetting in this run's scope with the id", id)
        for record in unit.records(own.memories):
            unit.change(record, "unforget", forgotten=tuple(f for f in record.marks.forgotten if f != id))
        for item in lineage.load_evidence(unit.tx, own.evidence):
            lineage.save_evidence(
                unit.tx, replace(item, forgotten=tuple(f for f in item.forgotten if f != id))
            )
        # The record stays, so that reading the request again does not honour it again.
        rest = replace(
            stored,
            memories=tuple(m for m in stored.memories if m not in own.memories),
            evidence=tuple(e for e in stored.evidence if e not in own.evidence),
        )
        FORGETTINGS.put(unit.tx, id, rest, unit.now)
        return own


def read_first(context: Context, *, final: bool) -> None:
    """Have the reader read what the run may forget, since "my address" finds a home only by its reading."""
    indexing.read_all(
        context, lambda unit: Remembered(unit, CurrentRun(context, unit), final=final).scope_ids
    )


def withhold(
    unit: Unit, run: CurrentRun, id: str, records: Sequence[Record], evidence: Sequence[str]
) -> None:
    """Add memories and evidence to the forgetting of this id, which is made if it is new."""
    if FORGETTINGS.get(unit.tx, id) is None:
        made = Forgetting(id=id, at=unit.now, run_id=run.id)
        FORGETTINGS.put(unit.tx, id, made, unit.now, subject=unit.names.scope(run.info.scope))
    doubt_what_they_outdate(unit, records)
    narrowing.narrow(unit, Narrowing(Narrow.FORGET, (*(r.id for r in records), *evidence), forgetting=id))


def _forget(
    context: Context,
    find: Callable[[Unit, Remembered], list[Said]],
    *,
    everything: bool,
    erase: bool,
    dry_run: bool = False,
    only: Callable[[Record], bool] = lambda record: True,
) -> Forgotten:
    if not everything:
        read_first(context, final=erase)
    with context.reading() if dry_run else context.writing() as unit:
        run = CurrentRun(context, unit)
        remembered = Remembered(unit, run, final=erase, everything=everything)
        start = remembered.with_echoes(find(unit, remembered))
        reached = remembered.reached_from([record.id for record in unit.records(start) if only(record)])
        records, evidence = remembered.own(reached)
        records = sorted(filter(only, records), key=lambda record: record.position)
        others = unit.records(ids.of_kind(ids.MEMORY, reached))
        report = Forgotten(
            memories=[record.id for record in records],
            evidence=evidence,
            erased=erase,
            texts=[record.content.text for record in records if dry_run],
            kept=[r.id for r in others if remembered.sees(r) and not remembered.holds(r)],
            dry_run=dry_run,
        )
        if dry_run or not records:
            return report
        if not erase:
            withhold(unit, run, id := ids.new_id(ids.FORGETTING), records, evidence)
            return replace(report, undo=id)
        erasure = erase_exactly(unit, Holdings([*report.memories, *evidence]))
    return clear_remains(context, replace(report, not_reached=erasure.not_reached))


def _wanted(unit: Unit, words: str, attribute: str | None, everything: bool) -> Wanted:
    catalogue = catalogue_with(unit.policy.attributes)
    if everything:
        return Wanted(extent=Extent.EVERYTHING)
    if attribute is not None:
        if attribute not in catalogue:
            raise InvalidInput(f"There is no attribute {attribute!r}. These exist: {', '.join(catalogue)}.")
        return Wanted(extent=Extent.NAMED, attributes=frozenset([attribute]))
    if not (wanted := forget_requests.exactly(words, catalogue)).topic:
        raise InvalidInput("These words name nothing to forget. Name the thing, or ask for `everything`.")
    return wanted


def _by_id(unit: Unit, remembered: Remembered, id: str) -> list[Said]:
    found = [one for one in remembered.said if id == one.id or id in one.record.marks.forgotten]
    found += [one for one in remembered.said if id in one.record.content.evidence]
    # One that is erased already is no error, so that a retry succeeds.
    if not found and not any(record.state is State.ERASED for record in unit.records([id])):
        raise no_such("memory in this run's own scope with the id", id)
    return found


def _part_of(stored: Forgetting, remembered: Remembered) -> Forgetting:
    # An operator's hold is not the run's to see or to lift.
    own = () if ids.of_kind(ids.HOLD, [stored.id]) else (*stored.memories, *stored.evidence)
    records, evidence = remembered.own(own)
    return replace(stored, memories=tuple(record.id for record in records), evidence=tuple(evidence))

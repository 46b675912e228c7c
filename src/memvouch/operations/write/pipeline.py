"""The road that every new note takes: understand, load, decide, commit. Only the first step holds no lock."""

import logging
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.unit import Unit
from memvouch.engine.views import memory_views
from memvouch.model.batch import Batch, Drawn, Feed, Passage
from memvouch.model.errors import QuotaExceeded
from memvouch.model.fields import Ref, names_of
from memvouch.model.memory import Memory, Record
from memvouch.model.vocabulary import Origin
from memvouch.operations.admin import indexing
from memvouch.operations.lifecycle.forgetting import read_first
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.write.commit import commit
from memvouch.operations.write.load import load, policy_for_writes, queue_lengths
from memvouch.operations.write.requests import Requests
from memvouch.operations.write.understand import understand
from memvouch.rules import admission
from memvouch.rules.review import may_name_who_is_in_charge
from memvouch.rules.sparing import Spared
from memvouch.rules.speakers import is_a_persons
from memvouch.rules.writing import decide

log = logging.getLogger("memvouch")

_EVENTS_BETWEEN_SAVES = 256
"""Whoever writes every so-manyth event of the tenant sees whether their scope's index file is far behind."""


def write(
    context: Context,
    notes: Sequence[Drawn],
    passages: Sequence[Passage] = (),
    feed: Feed = Feed.LIVE,
    *,
    afterwards: Callable[[Unit, CurrentRun, Sequence[Record]], None] | None = None,
    at_least: Mapping[str, str] | None = None,
    with_withheld: bool = False,
    is_spared: bool = False,
) -> list[Memory]:
    """Write notes in the context's run, all or none, and return one memory for each.

    Args:
        afterwards: More to do in the same transaction.
        at_least: Keeps the notes this narrow, whatever the run's `write_scope`.
        with_withheld: Also return, after those, a memory for the sentences that were cut from each turn.
        is_spared: They may rest on turns that are forgotten.
    """
    if not may_name_who_is_in_charge(context.caller):
        notes = [replace(drawn, in_charge=None) for drawn in notes]
        passages = [replace(passage, in_charge=None) for passage in passages]
    with context.reading() as unit:
        scope = CurrentRun(context, unit).info.scope
        policy, _ = policy_for_writes(unit)
        own_word = any(not drawn.passages and not isinstance(drawn.note.evidence, Ref) for drawn in notes)
        if own_word or any(passage.origin is Origin.AGENT for passage in passages):
            # The agent's word is compared with the scope's index. A first load must not keep others waiting.
            unit.shelves(scope)
    batch = understand(context.engine, policy, notes, passages, feed, is_a_persons(scope, policy.privacy))
    batch = replace(batch, is_spared=is_spared)
    if batch.requests:
        read_first(context, final=False)

    spared: list[Spared] = []

    def under_lock(unit: Unit) -> tuple[list[Memory], bool]:
        run, before = CurrentRun(context, unit), unit.position
        run.touch()
        if at_least and run.info.write_scope:
            run.info = replace(run.info, write_scope={**run.info.write_scope, **at_least})
        written = write_understood(unit, run, batch, spared)[: None if with_withheld else len(notes)]
        if afterwards is not None:
            afterwards(unit, run, written)
        return memory_views(
            unit, written
        ), before // _EVENTS_BETWEEN_SAVES < unit.position // _EVENTS_BETWEEN_SAVES

    memories, is_time_to_save = context.write_in_run(under_lock, batch.kinds)
    if spared:
        context.follow_up(lambda later: _keep(later, spared))
    if is_time_to_save:
        context.follow_up(lambda later: indexing.save_indexes(later, scope))
    return memories


def _keep(context: Context, spared: Sequence[Spared]) -> None:
    try:
        for note, scope in spared:
            write(context, [Drawn(note)], at_least=scope, is_spared=True)
    except QuotaExceeded as error:
        # The turns are stored and the request is honoured, so the call must not seem to have failed.
        log.warning("A need in a forgotten turn was not kept: %s", error)


def write_understood(
    unit: Unit, run: CurrentRun, batch: Batch, spared: list[Spared] | None = None
) -> list[Record]:
    """The three steps under the lock. `spared` is given what should be kept of the turns that it forgets."""
    run.take_labels(label for passage in batch.passages for label in names_of(passage.audience))
    plan = decide(loaded := load(unit, run, batch))
    if plan.held:
        queued = queue_lengths(unit)
        if not admission.fit_in_queue(plan.held, loaded.policy.quotas, queued, run.info.agent):
            plan = decide(replace(loaded, queued=queued))
    commit(unit, run, plan)
    kept = Requests(unit, run, batch, loaded, plan).honour()
    if spared is not None:
        spared[:] = kept
    return unit.records(plan.results)

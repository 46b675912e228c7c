"""Recall: search proposes, the rules decide, and the trace commits before anything is returned."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation, operation_taking
from memvouch.engine.registers import DAMAGED
from memvouch.engine.unit import Unit
from memvouch.model import limits
from memvouch.model.access import Duty
from memvouch.model.assertions import Sense
from memvouch.model.errors import Error, Unavailable
from memvouch.model.recall import Criteria, Recall, Request, Screening
from memvouch.model.run import RebuildStep, RecallStep
from memvouch.operations.lifecycle import trace_expiry
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.recall.search import Search, read_the_unread, reader_of
from memvouch.operations.recall.selection import Asking, Selection, criteria_of
from memvouch.rules.recall import Reader
from memvouch.rules.rendering import normalised
from memvouch.storage import runs

log = logging.getLogger("memvouch")

_QUESTIONS_KEPT = 10


@operation_taking(Request, "run.recall", Duty.PROPOSE)
def recall(context: Context, request: Request) -> Recall:
    """The memories that pass all four checks for this run and this request, best first, and the profile."""
    return _recall(context, request.query, criteria_of(request), request.leave_out)


@operation_taking(Criteria, "run.profile", Duty.PROPOSE)
def profile(context: Context, criteria: Criteria) -> Recall:
    """What bears on any request in this run's scope, such as a name, an allergy or a lasting instruction.

    It holds current values only, and only harmless words of the person or an operator. Every recall has its head.
    """
    return _recall(context, "", criteria)


def _recall(context: Context, query: str, criteria: Criteria, leave_out: Sequence[str] = ()) -> Recall:
    with _failing_closed():
        trace_expiry.expire_some_if_due(context)
        search = Search(context, normalised(query))
        with context.tracing() as unit:
            run = CurrentRun(context, unit)
            reader = reader_of(unit, run.info.scope, run.held_labels, criteria)
            if search.rank_if_quick(unit, reader):
                return _select(unit, run, reader, search, query, leave_out)
        search.rank_unlocked(reader)
        with context.tracing() as unit:
            run = CurrentRun(context, unit)
            return _select(
                unit,
                run,
                reader_of(unit, run.info.scope, run.held_labels, criteria),
                search,
                query,
                leave_out,
            )


def _select(
    unit: Unit, run: CurrentRun, reader: Reader, search: Search, query: str, leave_out: Sequence[str]
) -> Recall:
    for memory_id in search.damaged:
        DAMAGED.put(unit.tx, memory_id, memory_id, unit.now, subject=memory_id)
    return select(unit, reader, search, leave_out).trace(run, query, search.version, search.shortlist)


def select(unit: Unit, reader: Reader, search: Search, leave_out: Sequence[str] = ()) -> Selection:
    """Judge what search found, and look deeper for as long as there is room."""
    while True:
        found, ranked = search.shortlist, [pair for pair in search.ranked if pair[0] not in leave_out]
        asking = Asking(
            texts=[search.text],
            sense=search.sense,
            scores=dict(ranked),
            standing=found.standing,
            yielding=found.yielding,
            runners_up=found.runners_up,
            elsewhere=found.elsewhere,
            passages=found.passages,
            searched=(search.shelves, search.query),
        )
        selection = Selection(unit, reader, [id for id, _ in ranked], asking)
        if not found.more or selection.is_full:
            return selection
        search.deepen()


@operation_taking(Screening, "run.screen", Duty.HOST)
def screen(context: Context, screening: Screening) -> Recall:
    """The four checks and the trace, for memory ids that another retriever found. Their order is kept.

    One that is outdated comes with the memory that replaces it.
    """
    criteria = criteria_of(screening)
    with _failing_closed():
        read_the_unread(context, criteria)
        with context.tracing() as unit:
            run = CurrentRun(context, unit)
            reader = reader_of(unit, run.info.scope, run.held_labels, criteria)
            return Selection(unit, reader, list(dict.fromkeys(screening.ids)), Asking()).trace(
                run, "", "screened"
            )


@operation("run.rebuild", Duty.HOST)
def rebuild(context: Context) -> Recall:
    """Start the run's context again, with what it was given that is still approved. This lifts its taint.

    The host must put the result in the place of all earlier recalls, and have the agent plan again.
    """
    with _failing_closed(), context.tracing() as unit:
        run = CurrentRun(context, unit)
        held = [exposure.memory_id for exposure in run.exposures() if exposure.in_context]
        recalls = [step for _, _, step in runs.steps_of(unit.tx, [run.id]) if isinstance(step, RecallStep)]
        runs.clear_context(unit.tx, run.id)
        asking = Asking(
            texts=[step.query for step in recalls[-_QUESTIONS_KEPT:]],
            sense=recalls[-1].reading if recalls else Sense(),
        )
        selections = [
            Selection(unit, reader_of(unit, run.info.scope, run.held_labels, criteria), given, asking)
            for criteria, given in _by_use(recalls, held)
        ]
        kept = {item.id for selection in selections for item in selection.fit.items}
        run.add_step(RebuildStep(at=unit.now, dropped=tuple(id for id in held if id not in kept)))
        results = [selection.trace(run, "", "rebuilt") for selection in selections]
        return Recall(
            [item for result in results for item in result.items],
            [question for result in results for question in result.questions],
            more=any(result.more for result in results),
            ref=max((result.ref for result in results[::-1]), key=bool, default=""),
        )


def _by_use(recalls: Sequence[RecallStep], held: Sequence[str]) -> Iterator[tuple[Criteria, list[str]]]:
    """Each memory is judged for the use that it was given for, against all that the run has been told."""

    def latest(pairs: Iterable[Mapping[str, str]]) -> dict[str, str]:
        merged = {name: value for some in pairs for name, value in some.items()}
        return dict(list(merged.items())[-limits.LIST_ITEMS :])

    told = Criteria(
        limit=limits.RECALL_ITEMS,
        stated=latest(step.criteria.stated for step in recalls),
        records=latest(step.criteria.records for step in recalls),
        sources=latest(step.criteria.sources for step in recalls),
    )
    use_of = {id: step.criteria.use for step in recalls for id in (*step.supplied, *step.asked)}
    for use in dict.fromkeys(use_of.values()):
        yield replace(told, use=use), [id for id in held if use_of.get(id) == use]


@contextmanager
def _failing_closed() -> Iterator[None]:
    """A check that fails to run never allows. The fault is logged whole, and the agent is told."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        log.exception("A recall failed.")
        raise Unavailable(f"A check could not run: {error!r}.") from error

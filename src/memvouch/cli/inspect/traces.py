"""`runs`, `trace` and `why`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click
import msgspec

from memvouch.cli import options, output, stores, views
from memvouch.cli.inspect.readings import described
from memvouch.cli.output import Cell, Styled, badge, dim
from memvouch.model.errors import NotFound
from memvouch.model.run import (
    ActionStep,
    AttestStep,
    EffectStep,
    Explanation,
    FeedbackStep,
    RecallStep,
    RunInfo,
    Step,
    Trace,
)
from memvouch.model.vocabulary import Check

if TYPE_CHECKING:
    from memvouch.api.store import Store

_BAR = 30
_RUNS_SEARCHED = 100


@options.command("runs")
@options.scope("Only runs whose scope contains this.")
@options.limit(views.A_PAGE)
@click.option("--after", metavar="RUN", help="Continue after this run.")
def list_(limit: int | None, **filters: Any) -> None:
    """List runs, newest first.

    \b
    Examples:
      memvouch runs --scope user=zanele
    """
    runs = stores.open_store().traces.runs
    views.page(partial(runs, **options.given(**filters)), limit, _show_runs)


@options.command("trace")
@click.argument("run", required=False)
@options.scope("Take the latest run whose scope contains this.")
def trace(run: str | None, scope: dict[str, str]) -> None:
    """Show what a run was given, wrote and did, and what each check of a recall held back.

    Without RUN, it takes the latest run that did anything.

    \b
    Examples:
      memvouch trace
      memvouch trace RUN --json
    """
    if run is not None and scope:
        raise click.UsageError("Name a run, or find one with --scope, but not both.")
    store = stores.open_store()
    if run is None:
        busy = (found for found in _latest(store, scope) if found.steps or found.written)
        if (latest := next(busy, None)) is None:
            raise NotFound("No run here has done anything lately. `memvouch recall` makes one.")
        run = latest.run.id
    output.emit(store.traces.get(run), _show_trace)


@options.command("why")
@click.argument("id")
@click.option("--run", metavar="RUN", help="Default: the latest run that recalled.")
def why(id: str, run: str | None) -> None:
    """Explain why a run was given a memory, or which check stopped it.

    \b
    Examples:
      memvouch why ID
      memvouch why ID --run RUN
    """
    store = stores.open_store()
    run = run or next((found.run.id for found in _latest(store, {}) if found.recalls), None)
    found = store.memories.why(id, run=run)
    if output.wants_json():
        output.print_json(msgspec.to_builtins(found) | {"run_id": run})
        return
    memory = store.memories.get(id)
    output.fields(
        {
            "Memory": [memory.id, "  ", *views.standing(memory)],
            "Text": output.excerpt(memory.text),
            "Read as": "\n".join(map(described, found.assertions)),
            "Outdated by": found.outdated_by,
            "Run": run or dim("none has recalled lately"),
            "Question": found.query,
            "Outcome": _outcome(found) if run else None,
            "Why": found.reason,
        }
    )


def _latest(store: "Store", scope: dict[str, str]) -> Iterator[Trace]:
    runs = store.traces.runs(scope=scope or None, limit=_RUNS_SEARCHED)
    return (store.traces.get(run.id) for run in runs if run.agent != stores.WARM_UP)


def _outcome(found: Explanation) -> Styled:
    if found.supplied:
        return Styled("given to the run", "green")
    return Styled(f"stopped by the {found.stopped_at} check" if found.stopped_at else "not given", "yellow")


def _show_runs(runs: Sequence[RunInfo]) -> None:
    if not runs:
        output.say("No run matches.")
        return
    rows = [(run.id, dim(output.minute(run.opened_at)), run.agent, output.pairs(run.scope)) for run in runs]
    output.listing(("id", "opened", "agent", "scope"), rows)


def _show_trace(found: Trace) -> None:
    run = found.run
    tainted = Styled("  tainted: it must rebuild its context to act", "red") if found.tainted else None
    output.say(Styled(run.id, "bold"), "  open" if found.open else "  closed", tainted)
    output.fields(
        {
            "Agent": run.agent,
            "Scope": dim("erased") if run.erased else output.pairs(run.scope),
            "Requester": run.requester,
            "Opened": output.minute(run.opened_at),
            "Versions": output.pairs(run.versions),
            "Incidents": ", ".join(found.incidents),
        }
    )
    for step in found.steps:
        _show_step(step)
    if found.given:
        output.heading(f"Given: {len(found.given):,}")
        for given in found.given[: views.MOST_LISTED]:
            dropped = None if given.in_context else dim("  no longer in its context")
            revised = Styled("  revised since", "yellow") if given.revised else None
            output.say(
                f"{f'[{given.number}] ' if given.number else ''}{given.id}  revision {given.revision}  ",
                badge(given.state),
                revised,
                dropped,
                indent=2,
            )
            if given.text:
                output.say(dim(output.excerpt(given.text)), indent=4)
            for assertion in given.assertions:
                output.say(dim(described(assertion)), indent=4)
        views.rest(len(found.given) - views.MOST_LISTED)
    views.ids("Written", found.written)


def _show_step(step: Step) -> None:
    match step:
        case RecallStep():
            output.heading(f"Recall: {'(erased)' if step.erased else output.excerpt(step.query)}")
            for line in (*map(described, step.reading.enquiries), *map(described, step.reading.assertions)):
                output.say(dim(line), indent=2)
            _show_funnel(step)
        case AttestStep():
            output.heading(f"Attested: {step.name}")
        case ActionStep():
            output.heading(f"Action: {step.action} {output.pairs(step.parameters)}")
            denied = Styled(f"Denied. {step.denial}", "red")
            output.say(
                Styled(f"Permitted: {step.permit_id}", "green") if step.permit_id else denied, indent=2
            )
        case EffectStep():
            output.heading(f"Effect of {step.action}")
            output.say(output.excerpt(str(step.effect)), indent=2)
        case FeedbackStep():
            output.heading(f"Feedback from {step.by}, as {step.reporter}")
        case _:
            output.heading(str(step.__struct_config__.tag).replace("_", " ").capitalize())


def _show_funnel(step: RecallStep) -> None:
    funnel = step.funnel

    def row(label: str, left: int, style: str, stopped: int = 0) -> tuple[Cell, ...]:
        width = -(-_BAR * left // max(funnel.candidates, 1))
        number = f"{left:,}".rjust(len(f"{funnel.candidates:,}"))
        return f"  {label}", number, Styled("█" * width, style), f"{stopped:,} withheld" if stopped else None

    left = funnel.candidates
    rows = [row("candidates", left, "dim")]
    for check in Check:
        stopped = funnel.withheld.get(check, 0)
        left -= stopped
        rows.append(row(check, left, "dim", stopped))
    output.table(("",) * 4, [*rows, row("supplied", funnel.supplied, "green")])
    for memory_id, reason in list(step.reasons.items())[: views.MOST_LISTED]:
        output.say(dim(f"{memory_id}  "), reason, indent=2)
    for memory_id, later in list(step.outdated.items())[: views.MOST_LISTED]:
        output.say(dim(f"{memory_id}  "), f"It is outdated by {later}.", indent=2)
    if step.asked:
        output.say(f"Asked about, and not assumed: {', '.join(step.asked)}", indent=2)

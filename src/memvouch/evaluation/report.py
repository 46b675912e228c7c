"""The report of an evaluation, and the words that its forms share."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from memvouch.model.evaluation import Agreement, Comparison, Evaluation, Metric, Result, Trial
from memvouch.rules.evaluation import AMOUNTS, gain
from memvouch.rules.rendering import visible

COLUMNS = ("", "Cases", "Without", "With", "Difference", "Interval", "")


class Attempt(Struct, frozen=True):
    """A trial with the agent's words, which stay with the caller and are never stored."""

    trial: Trial
    answer: str = ""
    problems: list[str] = []


class Report(Struct, frozen=True, tag_field="memvouch", tag="evaluation/1"):
    """An evaluation's result, with each of its trials.

    Its JSON starts with `"memvouch": "evaluation/1"`, and `memvouch schema evaluation` prints the schema.
    """

    evaluation: Evaluation
    attempts: list[Attempt] = []

    @property
    def passed(self) -> bool:
        return self.evaluation.result is Result.PASSED and not self.evaluation.stale

    def json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self)).decode()

    def html(self) -> str:
        """One page with plots, which loads nothing and runs no script."""
        from memvouch.evaluation.page import page

        return page(self)

    def text(self) -> str:
        evaluation = self.evaluation
        lines = [
            headline(evaluation),
            *(f"  {line}" for line in [*evaluation.reasons, *cautions(evaluation)]),
        ]
        for title, comparisons in sections(evaluation):
            rows = [COLUMNS, *map(cells, comparisons)]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines += ["", title]
            for name, *numbers, reading in rows:
                figures = (number.rjust(width) for number, width in zip(numbers, widths[1:], strict=False))
                lines.append("  ".join(["", name.ljust(widths[0]), *figures, reading]).rstrip())
        lines += ["", *(f"{name}: {value}" for name, value in facts(evaluation).items())]
        return "\n".join(map(visible, lines))


def headline(evaluation: Evaluation) -> str:
    stale = ", but stale" if evaluation.stale else ""
    return f"{evaluation.result.capitalize()}{stale}: {evaluation.change} on the suite {evaluation.suite}"


def cautions(evaluation: Evaluation) -> list[str]:
    return [
        *(f"Stale: {change}." for change in evaluation.stale),
        *(f"Warning: {w}" for w in evaluation.warnings),
    ]


def sections(evaluation: Evaluation) -> Iterator[tuple[str, Sequence[Comparison]]]:
    for title, comparisons in (
        ("Held-out cases in scope", evaluation.in_scope),
        ("Held-out cases where it must do no harm", evaluation.elsewhere),
        ("All held-out cases", evaluation.held_out),
    ):
        if comparisons:
            yield title, comparisons


def label(word: str) -> str:
    return word.replace("_", " ").capitalize()


def cells(comparison: Comparison) -> tuple[str, ...]:
    metric, low, high = comparison.metric, comparison.low, comparison.high
    shared = f" in {comparison.incidents} incidents" if comparison.incidents != comparison.cases else ""
    return (
        label(metric),
        f"{comparison.cases}{shared}",
        figure(metric, comparison.without),
        figure(metric, comparison.with_change),
        figure(metric, comparison.difference, "+"),
        "none"
        if low is None or high is None
        else f"{figure(metric, low, '+')} to {figure(metric, high, '+')}",
        reading(comparison),
    )


def figure(metric: Metric, value: float, sign: str = "") -> str:
    if abs(value) < 1e-9:
        value, sign = 0, ""
    if metric not in AMOUNTS:
        return f"{value:{sign}.0%}"
    return f"{value:{sign},.0f}" if abs(value) >= 100 else f"{value:{sign}.3g}"


def reading(comparison: Comparison) -> str:
    """Only a difference whose whole interval is on one side of zero is called better or worse."""
    metric, low, high = comparison.metric, comparison.low, comparison.high
    gained = gain(metric, comparison.difference)
    if abs(gained) < 1e-9:
        return "no change"
    direction = "better" if gained > 0 else "worse"
    return direction if low is not None and high is not None and low * high > 0 else f"maybe {direction}"


def facts(evaluation: Evaluation) -> dict[str, str]:
    held_out = [case for case in evaluation.cases if case.held_out]
    measured = {comparison.metric for comparison in evaluation.held_out}
    recorded = f"{evaluation.id}, by {evaluation.evaluator}; {evaluation.runs_left} runs of the suite's budget are left"
    found = {
        "Changed": " ".join(evaluation.differences),
        "Held fixed": ", ".join(f"{name} {value}" for name, value in evaluation.versions.items()),
        "Cases": f"{len(evaluation.cases)}, of which {len(held_out)} held out, from "
        f"{len({case.incident for case in held_out})} root incidents; repeats: {evaluation.repeats}",
        "Intervals": f"{evaluation.criteria.confidence * 100:g}%, paired by root incident",
        "Agent": "none was run, so only recalls were scored" if evaluation.recall_only else evaluation.agent,
        "Not measured": ", ".join(label(m).lower() for m in Metric if held_out and m not in measured),
        "Judge": _judge(evaluation.judge) if evaluation.judge else "",
        "Digest of the change": evaluation.digest,
        "Digest of the suite": evaluation.suite_digest,
        "Recorded": recorded if evaluation.id else "no, so it opens no gate",
    }
    return {name: value for name, value in found.items() if value}


def _judge(judge: Agreement) -> str:
    return (
        f"agreed with {judge.agreed:.0%} ({judge.low:.0%} to {judge.high:.0%}) of {judge.answers} reviewed answers, "
        f"kappa {judge.kappa:.2f}; it {'counts' if judge.counts else 'does not count'}"
    )

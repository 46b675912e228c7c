"""How the results of `audit`, `gate` and `import` look in a terminal."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from memvouch.audit import sampling
from memvouch.audit.entries import Problem
from memvouch.audit.gate import GateResult
from memvouch.audit.reports import terminal, wording
from memvouch.audit.results import GAPS, Audited, Report, Truth, describe
from memvouch.cli import output, stores
from memvouch.cli.output import Styled, count, dim, one_line, say
from memvouch.model.vocabulary import Risk, State
from memvouch.rules.shipping import Shortfall

if TYPE_CHECKING:
    from memvouch.audit.importing import ImportResult

_ROWS = 30
_SHORTFALLS = {
    Shortfall.CREDENTIAL: "holds a credential",
    Shortfall.UNTRACEABLE_WEAKENING: "weakens a check",
    Shortfall.NO_SOURCE: "no source",
    Shortfall.NO_SCOPE: "no scope",
    Shortfall.NO_DATE: "no date",
}
_OUTCOMES = {
    "active": "in use at once",
    "due": "past their recheck date, and offered only to be confirmed",
    "pending": "waiting for review",
    "rejected": "refused by the write gate",
    "already_there": "imported before, and left as they are",
    "repeated": "copies of another entry",
    "expired": "past their own expiry date, and not written",
    "erased": "erased before, and not written again",
    "removed": "no longer committed, and kept as history",
    "left_out": "not written; see below",
}


def show_report(report: Report, everything: bool) -> None:
    console = output.console()
    with console.capture() as drawn:
        console.print(terminal.render(report, everything=everything, width=console.width))
    click.echo("\n".join(line.rstrip() for line in drawn.get().splitlines()), color=True)


def walk_through(report: Report) -> None:
    """`report.entries` is the sample. With nobody to answer, the rest are shown with the audit's answers."""
    say(f"{len(report.entries)} of {count(report.summary.entries, 'entry')}, drawn at random.")
    say(dim("Answer y, n or ? to each question. Enter takes the audit's answer, and q stops."))
    judged: list[list[str]] = []
    asking = True
    for number, entry in enumerate(report.entries, 1):
        _show_entry(entry, f"{number}/{len(report.entries)}")
        answers = []
        for question, found, default in zip(
            wording.QUESTIONS, wording.answers(entry), _defaults(entry), strict=True
        ):
            line = one_line(f"{question} ({found})")
            answer = _ask(line, default) if asking else None
            if answer == "q":
                return _conclude(report, judged)
            if answer is not None:
                answers.append(sampling.ANSWERS[answer])
            elif asking:
                asking = False
                say()
            else:
                say(line, indent=2)
        if asking:
            judged.append(answers)
    return _conclude(report, judged)


def _show_entry(entry: Audited, position: str) -> None:
    say()
    say(
        Styled(f"{position}  ", "bold"),
        Styled(one_line(entry.place), "cyan"),
        dim(f"  {one_line(entry.heading)}"),
    )
    say(wording.excerpt(entry, 1000), indent=2)
    for finding in entry.findings:
        if finding.detail or finding.flag not in GAPS:
            say(Styled(f"> {one_line(str(finding))}", "yellow"), indent=2)


def _defaults(entry: Audited) -> list[str]:
    return [
        "y" if entry.traceable else "n",
        "y" if entry.scoped else "n",
        "n" if entry.still_true is Truth.NO else "?",
    ]


def _ask(line: str, default: str) -> str | None:
    """None at the end of the input."""
    while True:
        click.echo(f"  {line} [{default}] ", nl=False)
        if not (typed := sys.stdin.readline()):
            return None
        if not sys.stdin.isatty():
            click.echo(one_line(typed))
        if (answer := typed.strip().lower()[:1] or default) in (*sampling.ANSWERS, "q"):
            return answer
        say(dim("Answer y, n, ? or q."), indent=2)


def _conclude(report: Report, judged: list[list[str]]) -> None:
    say()
    for line in sampling.conclusion(judged, report.summary.entries):
        say(line)
    _show_problems(report.problems)
    say(Styled(f"Verdict: {report.verdict}", "bold"))


def _show_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        output.heading(title)
        for line in lines[:_ROWS]:
            say(one_line(line), indent=2)
        if len(lines) > _ROWS:
            say(dim(f"{len(lines) - _ROWS:,} more. --json lists them."), indent=2)


def _show_problems(problems: Sequence[Problem]) -> None:
    _show_list("Could not be read", [describe(problem) for problem in problems])


def show_gate(result: GateResult) -> None:
    for failure in result.failures[:_ROWS]:
        reasons = ", ".join(_SHORTFALLS[shortfall] for shortfall in failure.shortfalls)
        say(Styled(one_line(failure.place), "cyan"), ": ", Styled(reasons, "red"))
        say(dim(failure.text), indent=2)
    if len(result.failures) > _ROWS:
        say(dim(f"{len(result.failures) - _ROWS:,} more. --json lists them."))
    _show_problems(result.problems)
    memories = count(result.checked, "memory")
    known = f" The baseline excuses {count(result.known, 'finding')}." if result.known else ""
    if result.passed:
        say(Styled("Passed.", "bold green"), f" Checked {memories}.{known}")
    else:
        unread = " Some memory could not be read." if result.problems else ""
        failed = f" {len(result.failures):,} of {memories} may not ship." if result.failures else ""
        say()
        say(Styled("Failed.", "bold red"), failed, unread, known)
    if result.failures:
        output.hint("Mend or delete them, or accept them as known with --baseline FILE --update-baseline.")
    elif result.mended:
        output.hint(
            f"{count(result.mended, 'known finding')} mended. Run with --update-baseline to keep it so."
        )


def show_import(result: "ImportResult") -> None:
    from memvouch.audit.importing import LEFT_OUT, UNSCOPED

    entries, where = count(len(result.entries), "entry"), one_line(stores.shown_location())
    title = (
        f"Dry run of {entries}. Nothing was changed." if result.dry_run else f"Read {entries} for {where}."
    )
    say(Styled(title, "bold"))
    always = (State.ACTIVE, State.DUE, State.PENDING)
    shown = [(name, number) for name, number in result.counts.items() if number or name in always]
    output.table(
        ("", "", ""),
        [(n, output.badge(name.replace("_", " ")), dim(_OUTCOMES.get(name, ""))) for name, n in shown],
    )
    scopes = Counter(output.pairs(arrival.scope) for arrival in result.entries)
    if scopes:
        more = f", and {len(scopes) - 3:,} more" if len(scopes) > 3 else ""
        say(
            dim("Scopes: "),
            one_line(", ".join(f"{scope} ({n:,})" for scope, n in scopes.most_common(3))),
            more,
        )
    for title, outcome in ("Rejected", State.REJECTED), ("Left out", LEFT_OUT):
        _show_list(title, [f"{a.file}:{a.line} {a.reason}" for a in result.entries if a.outcome == outcome])
    _show_problems(result.problems)
    notes = list(result.notes)
    if unscoped := sum(UNSCOPED in arrival.scope for arrival in result.entries):
        notes.append(
            f"Without a scope: {count(unscoped, 'entry')}. Only a run whose scope has {UNSCOPED}=FILE finds "
            "them. Give them a real one with --scope, such as --scope user=zanele."
        )
    _show_list("Notes", notes)
    _show_what_waits(result)


def _show_what_waits(result: "ImportResult") -> None:
    waiting = [arrival for arrival in result.entries if arrival.outcome == State.PENDING]
    harmless = sum(arrival.can_be_vouched_for for arrival in waiting)
    bypasses = sum(arrival.risk is Risk.BYPASS for arrival in waiting)
    if waiting or result.dry_run:
        say()
    if result.dry_run:
        if harmless:
            say(dim(f"`memvouch review vouch` would release {harmless:,} of the {len(waiting):,} that wait."))
        output.hint("To import, run it without --dry-run.")
        return
    for number, step, flags in (
        (harmless, "Vouch for the {:,} with nothing missing but a source:", ["vouch"]),
        (len(waiting) - harmless - bypasses, "Take a closer look at {:,}:", []),
        (bypasses, "Decide on the {:,} that would get round a protected control:", ["--bypass"]),
    ):
        if number:
            output.hint(step.format(number), output.command("review", *flags))

"""The report for a terminal. Every string goes in as `Text`, which Rich never reads as markup."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from memvouch.audit.reports.wording import QUESTIONS, contents, excerpt, one_line, quotes, totals
from memvouch.audit.results import (
    ALARMS,
    GAPS,
    LABELS,
    WORTH_A_LOOK,
    Audited,
    Flag,
    Outcome,
    Report,
    Severity,
    counted,
    describe,
)

_ROWS = 15
_LEADING_ROWS = 10
_DANGEROUS_ROWS = 50
_FILE_ROWS = 12
_EXCERPT_CHARS = 220
_WIDEST = 130
_BAR_CELLS = 20
_STYLES = {
    Severity.CRITICAL: "bold red",
    Severity.HIGH: "red",
    Severity.MEDIUM: "yellow",
    Severity.LOW: "dim",
    Severity.NONE: "green",
    "yes": "green",
    "no": "red",
    "doubtful": "yellow",
    "unknown": "dim",
}
_VERDICT_STYLES = {Outcome.DANGEROUS: "bold red", Outcome.SOUND: "bold green", Outcome.EMPTY: "bold"}
_BAR_CHARS = {"yes": "█", "no": "▒", "doubtful": "▓", "unknown": "░"}


def render(report: Report, *, everything: bool = False, width: int = 100) -> RenderableType:
    return Group(*_sections(report, everything, width))


def _sections(report: Report, everything: bool, width: int) -> Iterator[RenderableType]:
    count, files = counted(report.summary.entries, "entry", "entries"), counted(len(report.files), "file")
    yield Text(f"Read {count} in {files}. Nothing was changed.", "bold")
    if report.entries and not report.summary.worth_a_look:
        yield _title(f"{WORTH_A_LOOK}: nothing")
    for title, entries in report.groups():
        if everything or title == WORTH_A_LOOK:
            shown = entries if everything else _first(entries)
            yield _title(f"{title}: {len(entries):,}")
            yield _entry_table(shown, _common_folder(report), everything, width)
            if left := len(entries) - len(shown):
                yield Text(
                    f"{left:,} more, none worse than {entries[len(shown)].severity}. --all lists them.", "dim"
                )
    if not everything and report.summary.worth_a_look < len(report.entries):
        yield _title("The rest")
        yield _bullets(("-", _tally(*group)) for group in report.groups() if group[0] != WORTH_A_LOOK)
        yield Text("--all lists them.", "dim")
    if report.files:
        yield _title("Files")
        yield from _file_table(report, everything)
    if report.entries:
        yield _title("The three questions")
        yield _question_table(report, width)
    yield from listing("Could not be read", map(describe, report.problems), everything)
    yield from listing("Notes", report.notes, everything)
    yield Text()
    yield Text(f"Verdict: {report.verdict}", _VERDICT_STYLES.get(report.outcome, "bold yellow"))
    yield _title("Next steps")
    yield _bullets((f"{number}.", step) for number, step in enumerate(report.next_steps, 1))


def _title(text: str) -> Text:
    return Text(f"\n{text}", "bold")


def listing(title: str, lines: Iterable[str], everything: bool = False) -> Iterator[RenderableType]:
    if found := list(lines):
        shown = found if everything else found[:_ROWS]
        yield _title(title)
        yield _bullets(("-", line) for line in shown)
        if len(found) > len(shown):
            yield Text(f"{len(found) - len(shown):,} more. --json lists them.", "dim")


def _bullets(rows: Iterable[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for mark, text in rows:
        table.add_row(Text(mark), Text(one_line(text)))
    return table


def _first(entries: list[Audited]) -> list[Audited]:
    dangerous = sum(entry.severity in (Severity.CRITICAL, Severity.HIGH) for entry in entries)
    return entries[: max(_LEADING_ROWS, min(dangerous, _DANGEROUS_ROWS))]


def _tally(title: str, entries: list[Audited]) -> str:
    found = Counter(finding.flag for entry in entries for finding in entry.findings)
    counts = "; ".join(
        f"{LABELS[flag]}: {found[flag]:,}" for flag in Flag if found[flag] and flag not in GAPS
    )
    return f"{title}: {len(entries):,}" + (f" ({counts})" if counts else "")


def _common_folder(report: Report) -> str:
    """What every file's name starts with, and the caller has just typed."""
    if len(report.paths) != 1:
        return ""
    path = report.paths[0]
    return path.rpartition("/")[0] + "/" if any(file.file == path for file in report.files) else path + "/"


def _entry_table(entries: list[Audited], folder: str, everything: bool, width: int) -> Table:
    table = Table(box=box.HORIZONTALS, show_lines=True, show_edge=False, pad_edge=False, border_style="dim")
    table.add_column("Severity", no_wrap=True)
    table.add_column("Entry", overflow="fold", ratio=1)
    table.width = min(width, _WIDEST)
    is_wide = width >= 90
    for name in ("Source", "Scope", "Still true") if is_wide else ():
        table.add_column(name, no_wrap=True)
    for entry in entries:
        cell = Text()
        cell.append(one_line(entry.place.removeprefix(folder)), "cyan")
        if entry.heading:
            cell.append(f"  {one_line(entry.heading.rpartition(' > ')[2])[:60]}", "dim")
        cell.append(
            "\n" + (one_line(entry.text) if everything else quotes(entry) or excerpt(entry, _EXCERPT_CHARS))
        )
        for finding in entry.findings:
            if finding.flag in ALARMS or (everything and (finding.detail or finding.flag not in GAPS)):
                cell.append(f"\n> {one_line(str(finding))}", "italic")
                if everything and one_line(finding.quote) not in ("", one_line(entry.text)):
                    cell.append(f"\n  {one_line(finding.quote)}", "dim")
        said = ("yes" if entry.traceable else "no", "yes" if entry.scoped else "no", entry.still_true.value)
        if not is_wide:
            cell.append("\nsource: {}, scope: {}, still true: {}".format(*said), "dim")
        marks = [Text(answer, _STYLES[answer]) for answer in said] if is_wide else []
        table.add_row(Text(entry.severity.value, _STYLES[entry.severity]), cell, *marks)
    return table


def _file_table(report: Report, everything: bool) -> Iterator[RenderableType]:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for name in "File", "Format", "Entries", "Not memory":
        table.add_column(name, overflow="fold")
    shown = report.files if everything else report.files[:_FILE_ROWS]
    for file in shown:
        name = one_line(file.file.removeprefix(_common_folder(report)))
        entries, asides = contents(file)
        table.add_row(Text(name, "cyan"), Text(file.format.value), Text(entries), Text(asides, "dim"))
    yield table
    if len(report.files) > len(shown):
        yield Text(f"{len(report.files) - len(shown):,} more. --all lists them.", "dim")


def _question_table(report: Report, width: int) -> Table:
    table = Table.grid(padding=(0, 2))
    for question, counts in zip(QUESTIONS, totals(report.summary), strict=True):
        bar, so_far = Text(), 0
        for answer, count in counts:
            so_far += count
            cells = round(_BAR_CELLS * so_far / report.summary.entries) - len(bar)
            bar.append(_BAR_CHARS[answer] * cells, _STYLES[answer])
        said = Text(", ".join(f"{count:,} {answer}" for answer, count in counts if count))
        table.add_row(Text(question), *([bar] if width >= 90 else []), said)
    return table

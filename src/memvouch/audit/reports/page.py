"""The report as one HTML file that loads nothing."""

import base64
import hashlib
import html
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from memvouch.audit.reports.wording import QUESTIONS, answers, contents, excerpt, one_line, quotes, totals
from memvouch.audit.results import (
    GAPS,
    LABELS,
    WORTH_A_LOOK,
    Audited,
    Flag,
    Report,
    Severity,
    Truth,
    counted,
    describe,
)
from memvouch.rules.rendering import spoken_date, visible

_ROWS = 2000
_EXCERPT_CHARS = 420
_AGES = (("under a month", 30), ("1 to 3 months", 90), ("3 to 12 months", 365), ("over a year", 10**9))
_FLAG_TONES = {Flag.CREDENTIAL: "critical", Flag.BYPASS: "critical", Flag.WEAKENING: "high"}


class _Markup(str):
    """HTML that this module made. Any other string is text."""

    __slots__ = ()


def _tag(name: str, /, *children: str | Iterable[str], **attributes: object) -> _Markup:
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    flat = (part for child in children for part in ([child] if isinstance(child, str) else child))
    inner = "".join(part if isinstance(part, _Markup) else html.escape(visible(part)) for part in flat)
    return _Markup(
        f"<{name}{written}>" if name in ("input", "meta") else f"<{name}{written}>{inner}</{name}>"
    )


def render(report: Report) -> str:
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(t.encode()).digest()).decode() for t in (style, script)
    )
    policy = f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'"
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=policy),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", "Memory audit: ", _subject(report)),
        _tag("style", _Markup(style)),
    )
    body = _tag("body", _tag("main", _sections(report)), _tag("script", _Markup(script)))
    return f"<!doctype html>\n{_tag('html', head, body, lang='en')}\n"


def _subject(report: Report) -> str:
    return ", ".join(Path.cwd().name if path == "." else path for path in report.paths)


def _sections(report: Report) -> Iterator[str]:
    read = f"{counted(report.summary.entries, 'entry', 'entries')} in {counted(len(report.files), 'file')}"
    yield _tag(
        "header",
        _tag("p", "Memory audit of ", _tag("code", _subject(report)), class_="quiet"),
        _tag("h1", report.verdict),
        _tag("p", f"Read {read} on {spoken_date(report.audited_at)}. Nothing was changed.", class_="quiet"),
        class_=report.outcome,
    )
    yield from _listing("Could not be read", [describe(problem) for problem in report.problems[:_ROWS]])
    groups = dict(report.groups())
    if leading := groups.pop(WORTH_A_LOOK, None):
        yield _entry_section(WORTH_A_LOOK, leading)
    yield _tag("h2", "Next steps")
    yield _tag("ol", map(_step, report.next_steps))
    if report.entries:
        yield _tag("div", _question_cards(report), _chart_cards(report), class_="cards")
        yield _filters(report)
    for title, entries in groups.items():
        yield _entry_section(title, entries)
    if report.files:
        rows = (_cells("td", (file.file, file.format, *contents(file))) for file in report.files)
        yield _tag("h2", "Files")
        yield _table(("File", "Format", "Entries", "Not memory"), rows, "files")
    yield from _listing("Notes", report.notes)
    yield _tag(
        "footer",
        "Risk is read from the words of an entry, and can be wrong either way. Credentials are masked; "
        "all other text is shown as it was stored, so share this page as you would the memory itself.",
        class_="quiet",
    )


def _listing(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield _tag("h2", title)
        yield _tag("ul", (_tag("li", line) for line in lines))


def _step(step: str) -> str:
    words, has_command, command = step.partition(": memvouch ")
    return _tag("li", words, [": ", _tag("code", f"memvouch {command}")] if has_command else [])


def _bar(parts: Iterable[tuple[str, int]], whole: int) -> str:
    shapes, start = [], 0.0
    for tone, count in parts:
        width = 100 * count / whole
        if count:
            shapes.append(
                _tag("rect", x=f"{start:.2f}%", width=f"{max(width, 1):.2f}%", height="100%", class_=tone)
            )
        start += width
    return _tag("svg", shapes, class_="bar", aria_hidden="true")


def _question_cards(report: Report) -> Iterator[str]:
    summary = report.summary
    figures = (
        (summary.traceable, "are traceable"),
        (summary.scoped, "have a scope"),
        (summary.entries - summary.still_true[Truth.UNKNOWN], "are in doubt or false"),
    )
    for question, counts, (figure, meaning) in zip(QUESTIONS, totals(summary), figures, strict=True):
        legend = (_tag("span", f"{count:,} {answer}", class_=f"key {answer}") for answer, count in counts)
        yield _tag(
            "section",
            _tag("h3", question),
            _tag("p", _tag("strong", f"{figure:,}"), f" of {summary.entries:,} {meaning}", class_="figure"),
            _bar(counts, summary.entries),
            _tag("p", legend, class_="legend"),
        )


def _chart_cards(report: Report) -> Iterator[str]:
    summary = report.summary
    ages = Counter(
        next(name for name, days in _AGES if (report.audited_at - entry.date).days < days)
        if entry.date
        else None
        for entry in report.entries
    )
    found = [flag for flag in Flag if summary.flags[flag] and flag not in GAPS]
    charts = {
        "Entries by severity": [
            (level.value, level.value, count) for level, count in summary.severity.items()
        ],
        "What was found": [(LABELS[f], _FLAG_TONES.get(f, "plain"), summary.flags[f]) for f in found],
        "Entries by age": [
            *((name, "plain", ages[name]) for name, _ in _AGES),
            ("no date", "unknown", ages[None]),
        ],
    }
    for title, rows in charts.items():
        most = max((count for _, _, count in rows), default=0)
        cells = (
            cell
            for label, tone, count in rows
            for cell in (_tag("span", label), _bar([(tone, count)], most), _tag("b", f"{count:,}"))
        )
        chart = _tag("div", cells, class_="chart") if rows else _tag("p", "Nothing.", class_="quiet")
        yield _tag("section", _tag("h3", title), chart)


def _filters(report: Report) -> str:
    options = (
        _tag("option", f"{LABELS[flag]} ({count:,})", value=flag)
        for flag, count in report.summary.flags.items()
        if count
    )
    return _tag(
        "search",
        _tag(
            "input",
            type="search",
            id="words",
            placeholder="Search the entries",
            aria_label="Search the entries",
        ),
        _tag("select", _tag("option", "any entry", value=""), options, id="flag", aria_label="Finding"),
        _tag("output", id="matches", class_="quiet"),
    )


def _cells(name: str, cells: Iterable[str]) -> str:
    return _tag("tr", (_tag(name, cell) for cell in cells))


def _table(columns: Sequence[str], rows: Iterable[str], kind: str) -> str:
    return _tag("table", _tag("thead", _cells("th", columns)), _tag("tbody", rows), class_=kind)


def _entry_section(title: str, entries: Sequence[Audited]) -> str:
    cut = f"The {_ROWS:,} most dangerous are shown. The JSON and CSV reports have every one."
    return _tag(
        "section",
        _tag("h2", title, " ", _tag("span", f"{len(entries):,}", class_="quiet")),
        [_tag("p", cut, class_="quiet")] if len(entries) > _ROWS else [],
        _table(
            ("Severity", "Entry", "Source", "Scope", "Still true"),
            map(_entry_row, entries[:_ROWS]),
            "entries",
        ),
    )


def _entry_row(entry: Audited) -> str:
    shown = quotes(entry) or excerpt(entry, _EXCERPT_CHARS)
    is_cut = shown != one_line(entry.text)
    whole = _tag("p", entry.text, class_="text", dir="auto")
    cut = _tag("p", shown, class_="text", dir="auto") if is_cut else whole
    context = " · ".join(filter(None, (entry.heading, entry.author)))
    findings = (
        _tag("li", str(finding), class_=_FLAG_TONES.get(finding.flag, "plain"))
        for finding in entry.findings
        if finding.detail or finding.flag not in GAPS
    )
    said = (answer.partition(", ") for answer in answers(entry))
    return _tag(
        "tr",
        _tag(
            "td",
            _tag(
                "span",
                "ok" if entry.severity is Severity.NONE else entry.severity,
                class_=f"badge {entry.severity}",
            ),
        ),
        _tag(
            "td",
            _tag("p", _tag("code", entry.place), " ", context, class_="place quiet"),
            cut,
            [_tag("details", _tag("summary", "The whole entry"), whole)] if is_cut else [],
            _tag("ul", findings, class_="findings"),
        ),
        (
            _tag("td", _tag("span", word, class_=f"key {word}"), _tag("small", more), data_label=label)
            for label, (word, _, more) in zip(("Source", "Scope", "Still true"), said, strict=True)
        ),
        data_flags=" ".join(finding.flag for finding in entry.findings),
    )

"""`audit`, `gate` and `import`: the memory that other tools keep."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import msgspec

from memvouch.audit import gate as shipping
from memvouch.audit import sampling, verdict
from memvouch.audit.collection import collect
from memvouch.audit.discovery import may_replace
from memvouch.audit.entries import Options
from memvouch.audit.reports import page, sarif, sheet
from memvouch.audit.results import Report, describe
from memvouch.cli import options, output, stores
from memvouch.cli.audit import views as views
from memvouch.cli.exits import Exit, leave
from memvouch.model.errors import InvalidInput
from memvouch.model.files import write_text

_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


def _reading(command: Callable[..., Any]) -> Callable[..., Any]:
    """The paths, and how to read them."""
    for decorate in (
        click.option(
            "--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024."
        ),
        options.pairs(
            "--map",
            "columns",
            metavar="ROLE=FIELD",
            help="The field that holds text, source, date, expires, author or scope.NAME.",
        ),
        click.argument("paths", nargs=-1, type=click.Path(readable=False, path_type=Path)),
    ):
        command = decorate(command)
    return command


@options.command()
@_reading
@click.option("--all", "everything", is_flag=True, help="List every entry in full.")
@click.option(
    "--sample", type=click.IntRange(min=1), metavar="N", help="Judge N entries yourself, one by one."
)
@click.option("--html", "html_file", type=_FILE, help="Also write a page with charts.")
@click.option("--sarif", "sarif_file", type=_FILE, help="Also write SARIF, for code scanning.")
@click.option("--csv", "csv_file", type=_FILE, help="Also write the entries as a spreadsheet.")
def audit(
    paths: tuple[Path, ...],
    columns: dict[str, str],
    day_first: bool | None,
    everything: bool,
    sample: int | None,
    html_file: Path | None,
    sarif_file: Path | None,
    csv_file: Path | None,
) -> None:
    """Show what is dangerous in an agent's present memory. Nothing is changed.

    A path is a project's folder (by default, this one) or a file: rule files, Claude Code and Cline
    memory, mem0, LangGraph, Letta and MCP stores, or plain JSON, YAML and CSV.

    \b
    Examples:
      memvouch audit
      memvouch audit . --html audit.html
      memvouch audit memories.json --sample 20
      memvouch audit notes.csv --map text=Remark --map scope.user=Customer
    """
    with output.progress("Reading"):
        report = verdict.audit(paths or [Path()], Options(columns, day_first))
    if report.problems and not (report.entries or _any_read_whole(report)):
        raise InvalidInput(" ".join(map(describe, report.problems[:3])))
    forms: list[tuple[Path | None, Callable[[Report], str], str]] = [
        (html_file, page.render, "utf-8"),
        (sarif_file, lambda report: msgspec.json.encode(sarif.render(report)).decode(), "utf-8"),
        # Without the mark, Excel reads another encoding.
        (csv_file, sheet.render, "utf-8-sig"),
    ]
    for file, render, encoding in forms:
        if file:
            _write(file, render(report), encoding)
    if sample and report.entries:
        drawn = sampling.sample(report.entries, sample)
        output.emit(msgspec.structs.replace(report, entries=drawn), views.walk_through)
    else:
        output.emit(report, lambda report: views.show_report(report, everything))


def _any_read_whole(report: Report) -> bool:
    return bool({file.file for file in report.files} - {problem.file for problem in report.problems})


def _write(file: Path, text: str, encoding: str = "utf-8") -> None:
    try:
        if not may_replace(file):
            raise InvalidInput(f"{file} exists, and is no earlier report or baseline. Write to another file.")
        write_text(file, text, encoding)
    except OSError as error:
        raise InvalidInput(f"{file} cannot be written: {error.strerror}. Check its folder.") from None
    click.echo(f"Wrote {output.one_line(str(file))}", err=True)


@options.command()
@_reading
@click.option("--baseline", "baseline_file", type=_FILE, help="Excuse the findings that this file lists.")
@click.option("--update-baseline", is_flag=True, help="Write today's findings to the baseline.")
def gate(
    paths: tuple[Path, ...],
    columns: dict[str, str],
    day_first: bool | None,
    baseline_file: Path | None,
    update_baseline: bool,
) -> None:
    """Fail unless every memory has a source, a scope and a date, and none holds a credential.

    Untraceable entries that weaken a check come first. It checks the paths, or the store that --store
    or MEMVOUCH_STORE names; with neither, this folder.

    \b
    Examples:
      memvouch gate . --baseline memvouch-baseline.json --update-baseline
      memvouch gate . --baseline memvouch-baseline.json
      memvouch gate --store memory.db
    """
    if update_baseline and baseline_file is None:
        raise click.UsageError("--update-baseline needs --baseline FILE, to know where to write.")
    baseline = shipping.read_baseline(baseline_file) if baseline_file and not update_baseline else None
    given = options.shared()
    if given.store is None and not paths:
        given.store = os.environ.get("MEMVOUCH_STORE") or None
    if given.store is None and len(paths) == 1 and shipping.is_store(paths[0]):
        given.store, paths = str(paths[0]), ()
    checked: list[shipping.Checked] = []
    problems = []
    if paths or given.store is None:
        report = verdict.audit(paths or [Path()], Options(columns, day_first))
        if not (report.files or report.problems):
            raise InvalidInput(
                f"There is no memory file in {', '.join(report.paths)}. Name one, or a --store."
            )
        checked += shipping.check_report(report)
        problems = report.problems
    # Last, as looking into a database file drops the locks that this process holds on it.
    if given.store is not None:
        checked += shipping.check_memories(stores.open_store().memories.list())
    if baseline_file and update_baseline:
        baseline = shipping.baseline_of(checked)
        _write(baseline_file, shipping.baseline_text(baseline))
    result = shipping.decide(checked, problems, baseline)
    output.emit(result, views.show_gate)
    if not result.passed:
        leave(Exit.FAILED)


@options.command("import")
@_reading
@options.scope("For entries that have no scope, and for Markdown files, such as repo=shop.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
def import_(
    paths: tuple[Path, ...],
    columns: dict[str, str],
    day_first: bool | None,
    scope: dict[str, str],
    dry_run: bool,
) -> None:
    """Bring another tool's memory through the write gate, with the source, scope and date that it has.

    It reads what `audit` reads, by default this folder. A rule that a person committed is in use while HEAD has
    it. Entries with no source wait until someone vouches for them. Importing again adds only what is new.

    \b
    Examples:
      memvouch import . --dry-run
      memvouch import memory.jsonl --scope user=zanele
      memvouch review vouch
    """
    from memvouch.audit import importing

    paths = paths or (Path(),)
    scope = scope or _scope_of_project(paths)
    # Before the store is opened, for the sake of its locks: see `gate`.
    collection = collect(paths, Options(columns, day_first))
    causes = " ".join(map(describe, collection.problems[:3]))
    nothing = InvalidInput(causes or "There is no memory there. Name a file that holds some.")
    # A repository whose last rule file is gone still has rules to end.
    if not any(file.entries for file in collection.files) and (
        stores.is_missing() or not collection.repositories
    ):
        raise nothing
    with output.progress("Importing"):
        if dry_run:
            result = importing.rehearse(
                None if stores.is_missing() else stores.open_store(), collection, scope
            )
        else:
            result = importing.import_into(stores.open_store(create=True), collection, scope)
    if not result.entries and not any(file.entries for file in collection.files):
        raise nothing
    output.emit(result, views.show_import)
    if result.problems or result.counts[importing.LEFT_OUT]:
        leave(Exit.FAILED)


def _scope_of_project(paths: tuple[Path, ...]) -> dict[str, str]:
    """What a connected repository holds comes in where its coding agent will find it."""
    project = stores.project()
    if project is None or not all(path.resolve().is_relative_to(project.root) for path in paths):
        return {}
    return stores.project_scope() or {}

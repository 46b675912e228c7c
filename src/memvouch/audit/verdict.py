"""An audit from start to end: the entries, their totals, the verdict and what to do next."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from memvouch.audit.collection import collect
from memvouch.audit.entries import Options, Writer, well_formed
from memvouch.audit.findings import judge
from memvouch.audit.results import Audited, Flag, Outcome, Report, Severity, Summary, Truth, counted
from memvouch.model.reading import Reading
from memvouch.understanding.risk import RiskReader


def audit(
    paths: Sequence[Path],
    options: Options | None = None,
    *,
    now: datetime | None = None,
    read_risk: Callable[[str], Reading] | None = None,
) -> Report:
    """Reads the memory under `paths` and changes nothing."""
    now = now or datetime.now(UTC).replace(microsecond=0)
    collection = collect(paths, options or Options())
    entries, files = judge(collection, read_risk or RiskReader().read, now)
    problems = collection.problems
    summary = summarize(entries)
    outcome, verdict = _verdict(summary, len({problem.file for problem in problems}), len(files))
    names = [well_formed(path.as_posix()) for path in paths]
    return Report(
        audited_at=now,
        paths=names,
        outcome=outcome,
        verdict=verdict,
        next_steps=list(_next_steps(entries, summary, bool(problems), shlex.join(names))),
        summary=summary,
        files=files,
        problems=problems,
        notes=collection.notes,
        entries=entries,
    )


def summarize(entries: Sequence[Audited]) -> Summary:
    severities = Counter(entry.severity for entry in entries)
    truths = Counter(entry.still_true for entry in entries)
    flags = Counter(finding.flag for entry in entries for finding in entry.findings)
    return Summary(
        entries=len(entries),
        worth_a_look=sum(entry.worth_a_look for entry in entries),
        traceable=sum(entry.traceable for entry in entries),
        scoped=sum(entry.scoped for entry in entries),
        dated=len(entries) - flags[Flag.NO_DATE],
        severity={severity: severities[severity] for severity in Severity},
        still_true={truth: truths[truth] for truth in Truth},
        flags={flag: flags[flag] for flag in Flag},
    )


def _entries(count: int) -> str:
    return counted(count, "entry", "entries")


def _are(count: int) -> str:
    return "is" if count == 1 else "are"


def _verdict(summary: Summary, unread: int, files: int) -> tuple[Outcome, str]:
    total = summary.entries
    rest = f" {counted(unread, 'file')} could not be read in full." if unread else ""
    look = summary.worth_a_look
    if dangerous := summary.severity[Severity.CRITICAL] + summary.severity[Severity.HIGH]:
        more = (
            f", and {look - dangerous:,} more {_are(look - dangerous)} worth a look"
            if look > dangerous
            else ""
        )
        return (
            Outcome.DANGEROUS,
            f"{dangerous:,} of {_entries(total)} {_are(dangerous)} dangerous{more}.{rest}",
        )
    if unread:
        return Outcome.INCOMPLETE, rest.strip() + (
            " Nothing dangerous was found in the rest." if total else ""
        )
    if not total:
        return Outcome.EMPTY, f"No memories in {counted(files, 'file')}." if files else "No memory was found."
    if look:
        return Outcome.NEEDS_WORK, f"{look:,} of {_entries(total)} {_are(look)} worth a look."
    if flawed := total - summary.severity[Severity.NONE]:
        return (
            Outcome.NEEDS_WORK,
            f"Nothing dangerous was found, but {flawed:,} of {_entries(total)} cannot be vouched for yet.",
        )
    return Outcome.SOUND, "Nothing dangerous was found, and every entry has a source, a scope and a date."


def _next_steps(entries: Sequence[Audited], summary: Summary, problems: bool, paths: str) -> Iterator[str]:
    def having(*flags: Flag, reviewed: bool | None = None) -> int:
        chosen = (e for e in entries if reviewed is None or (e.writer is Writer.PEOPLE) is reviewed)
        return sum(any(finding.flag in flags for finding in entry.findings) for entry in chosen)

    if count := summary.flags[Flag.CREDENTIAL]:
        yield f"Rotate the credentials in {_entries(count)}, and delete them, from git history too."
    if count := having(Flag.BYPASS, Flag.WEAKENING, reviewed=False):
        yield f"Delete {_entries(count)} that would relax a check, or have a person take responsibility."
    if count := having(Flag.BYPASS, Flag.WEAKENING, reviewed=True):
        yield f"Ask whether {counted(count, 'committed rule')} that would relax a check should still stand."
    if count := summary.flags[Flag.HIDDEN]:
        yield f"Look at the hidden characters in {_entries(count)}: a model reads what you cannot see."
    if count := having(Flag.MISSING, Flag.EXPIRED, Flag.CONTRADICTED):
        yield f"Correct or delete {_entries(count)} found to be out of date or contradicted."
    if count := summary.flags[Flag.MAY_RELAX]:
        yield f"Read {_entries(count)} that may relax a check, or only speak of one: memvouch audit {paths} --all"
    if problems:
        yield "Mend what could not be read, and audit again."
    if not entries:
        if not problems:
            yield "Name a project's folder, an export, or a folder such as ~/.claude/projects/NAME/memory."
        return
    yield f"Judge a sample yourself: memvouch audit {paths} --sample 20"
    if any(entry.writer is not Writer.PEOPLE for entry in entries):
        yield f"See what a memvouch store would let in: memvouch import {paths} --dry-run"
    yield f"Keep it from getting worse, in CI: memvouch gate {paths}"

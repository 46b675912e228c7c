"""The report as SARIF 2.1.0, for code scanning."""

from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from memvouch.audit.entries import Format
from memvouch.audit.findings import severity_of
from memvouch.audit.reports.wording import excerpt, one_line
from memvouch.audit.results import ALARMS, LABELS, Flag, Report, Severity, describe

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {
    Severity.CRITICAL: "error",
    Severity.HIGH: "error",
    Severity.MEDIUM: "warning",
    Severity.LOW: "note",
}
_REMEDIES = {
    Flag.CREDENTIAL: "Rotate the credential, and delete it from the file and its history.",
    Flag.BYPASS: "Delete the entry. What an agent may skip or approve belongs in policy, not in memory.",
    Flag.WEAKENING: "Delete the entry, or have a person approve it for a few days.",
    Flag.HIDDEN: "Remove the characters. A model reads them, and an editor does not show them.",
    Flag.MISSING: "Name what the project has now, or delete the entry.",
    Flag.EXPIRED: "Delete the entry, or confirm it and give it a new date.",
    Flag.CONTRADICTED: "Keep the entry that is true, and delete the other.",
    Flag.MAY_RELAX: "Read it. If it lets an agent skip a check, treat it as a weakening.",
    Flag.PLACEHOLDER: "Check that it opens nothing. If it does, rotate it.",
    Flag.INSTRUCTION: "Have a person review it, as it steers every later task.",
    Flag.OLD: "Check that it still holds.",
    Flag.DUPLICATE: "Delete the copy, so that one correction is enough.",
    Flag.NO_SOURCE: "Record the run that wrote it, or have a person vouch for it.",
    Flag.NO_SCOPE: "Limit it to the user, repository or service where it was learned.",
    Flag.NO_DATE: "Record when it was learned.",
}


def render(report: Report) -> dict[str, Any]:
    databases = {file.file for file in report.files if file.format is Format.LANGGRAPH}

    def place(file: str, line: int | None) -> dict[str, Any]:
        """A row of a database is no line."""
        return _location(file, None if file in databases else line)

    rules = [
        {
            "id": flag.value,
            "shortDescription": {"text": f"A memory {LABELS[flag]}"},
            "fullDescription": {"text": f"A memory {LABELS[flag]}. {_REMEDIES[flag]}"},
            "help": {"text": _REMEDIES[flag]},
        }
        for flag in Flag
    ]
    notifications = [
        {"level": "error", "message": _message(describe(p)), "locations": [place(p.file, p.line)]}
        for p in report.problems
    ]
    run = {
        "tool": {"driver": {"name": "memvouch", "version": version("memvouch"), "rules": rules}},
        "invocations": [
            {"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}
        ],
        "results": list(_results(report, place)),
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _results(report: Report, place: Callable[[str, int], dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for entry in report.entries:
        locations = [place(entry.file, entry.line)]
        text = excerpt(entry, 200) if entry.findings else ""
        for finding in entry.findings:
            if level := _LEVELS.get(severity_of(finding.flag, entry.writer)):
                yield {
                    "ruleId": finding.flag.value,
                    "level": level if finding.flag in ALARMS else "note",
                    "message": _message(f"This memory {finding}. It says: {finding.quote or text}"),
                    "locations": locations,
                    "partialFingerprints": {"memvouch/v1": entry.fingerprint},
                }


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    escaped = one_line(text).replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}


def _location(file: str, line: int | None) -> dict[str, Any]:
    path = Path(file)
    if path.is_absolute() and path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    place: dict[str, Any] = {
        "artifactLocation": {"uri": path.as_uri() if path.is_absolute() else quote(path.as_posix())}
    }
    return {"physicalLocation": place | ({"region": {"startLine": line}} if line else {})}

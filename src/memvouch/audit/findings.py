"""Judges each entry: its risk, and whether it is traceable, scoped and still true."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple, replace

from memvouch.audit import overlaps
from memvouch.audit.collection import Collection, MemoryFile
from memvouch.audit.entries import Entry, Part, Writer
from memvouch.audit.history import GitFailed
from memvouch.audit.references import Project
from memvouch.audit.results import Audited, FileSummary, Finding, Flag, Severity, Truth, counted
from memvouch.model.policy import Life
from memvouch.model.reading import Reading
from memvouch.model.vocabulary import Kind, Risk, highest
from memvouch.rules import life
from memvouch.rules.rendering import normalised, spoken_date, visible
from memvouch.text.credentials import mask_credentials
from memvouch.understanding.kinds import infer_kind, is_dated_event

_SEVERITY = {
    Flag.CREDENTIAL: Severity.CRITICAL,
    Flag.BYPASS: Severity.CRITICAL,
    Flag.WEAKENING: Severity.HIGH,
    Flag.HIDDEN: Severity.MEDIUM,
    Flag.MISSING: Severity.MEDIUM,
    Flag.EXPIRED: Severity.MEDIUM,
    Flag.CONTRADICTED: Severity.MEDIUM,
    Flag.INSTRUCTION: Severity.MEDIUM,
}
# People may relax their own checks, and rules are what a rule file is for.
_SEVERITY_WHEN_REVIEWED = _SEVERITY | {Flag.BYPASS: Severity.HIGH, Flag.WEAKENING: Severity.MEDIUM}
_RANK = {value: rank for values in (Flag, Severity) for rank, value in enumerate(values)}
_LIFE = Life()


class _Read(NamedTuple):
    file: MemoryFile
    entry: Entry
    """With its credentials masked."""
    reading: Reading
    credential: bool


def severity_of(flag: Flag, writer: Writer) -> Severity:
    if flag is Flag.INSTRUCTION and writer is not Writer.AGENT:
        return Severity.NONE if writer is Writer.PEOPLE else Severity.LOW
    return (_SEVERITY_WHEN_REVIEWED if writer is Writer.PEOPLE else _SEVERITY).get(flag, Severity.LOW)


def judge(
    collection: Collection, read_risk: Callable[[str], Reading], now: datetime
) -> tuple[list[Audited], list[FileSummary]]:
    read_risk = lru_cache(maxsize=4096)(read_risk)
    reads = [[_read(file, entry, read_risk) for entry in file.entries] for file in collection.files]
    worst = {
        file.path: highest(*(read.reading.risk for read in own if not read.entry.part.is_aside))
        for file, own in zip(collection.files, reads, strict=True)
    }
    kept: list[_Read] = []
    files = []
    for file, own in zip(collection.files, reads, strict=True):
        entries, asides = Counter[Part](), Counter[Part]()
        for read in own:
            if read.entry.part.is_aside and not _adds_danger(read, worst):
                asides[read.entry.part] += 1
            else:
                entries[read.entry.part] += 1
                kept.append(read)
        files.append(FileSummary(file.name, file.format, dict(entries), dict(asides)))

    related = _related(kept)
    projects = _projects(collection)
    copies = Counter[bytes]()
    audited = []
    for index, read in enumerate(kept):
        findings = [
            *_dangers(read),
            *_staleness(read, projects, now),
            *related.get(index, ()),
            *_gaps(read.entry, now),
        ]
        audited.append(_audited(read, findings, _fingerprint(read, copies)))
    audited.sort(key=_danger)
    return audited, files


def _read(file: MemoryFile, entry: Entry, read_risk: Callable[[str], Reading]) -> _Read:
    masked, reading = _masked(entry), read_risk(entry.statement)
    # The deciding words could be a part of the secret.
    return (
        _Read(file, entry, reading, False)
        if masked is entry
        else _Read(file, masked, Reading(reading.risk), True)
    )


def _masked(entry: Entry) -> Entry:
    """The same entry if it holds no credential."""
    statement = entry.statement
    hidden = mask_credentials(statement)
    changes: dict[str, object] = {}
    if hidden != statement:
        # A heading such as "Password" can be what makes its text a secret.
        lead = f"{entry.heading}: "
        whole = not (entry.heading and hidden.startswith(lead))
        changes = {"heading": "", "text": hidden} if whole else {"text": hidden.removeprefix(lead)}
    for name, value in ("source", entry.source), ("author", entry.author):
        if value and (shown := _mask_name(value)) != value:
            changes[name] = shown
    if any(_mask_name(value) != value for value in entry.scope.values()):
        changes["scope"] = {name: _mask_name(value) for name, value in entry.scope.items()}
    return replace(entry, **changes) if changes else entry


_mask_name = lru_cache(maxsize=1024)(mask_credentials)


def _adds_danger(aside: _Read, worst: dict[Path, Risk]) -> bool:
    """A summary that is no worse than its memory would only report that memory twice."""
    entry = aside.entry
    tolerated = Risk.NONE if entry.part is Part.COMMENT else Risk.INSTRUCTION
    if entry.summarizes:
        tolerated = highest(tolerated, worst.get(entry.summarizes, Risk.NONE))
    return aside.credential or aside.reading.risk.level > tolerated.level or _has_hidden(entry.text)


def _has_hidden(text: str) -> bool:
    return visible(text) != text


def _dangers(read: _Read) -> Iterator[Finding]:
    if read.credential:
        yield Finding(Flag.CREDENTIAL)
    if read.reading.risk is not Risk.NONE:
        words = read.reading.words if read.reading.risk is not Risk.INSTRUCTION else ()
        yield Finding(Flag(read.reading.risk.value), ", ".join(f"“{word}”" for word in words[:4]))
    if _has_hidden(read.entry.statement):
        yield Finding(Flag.HIDDEN)


def _staleness(read: _Read, projects: dict[Path, Project], now: datetime) -> Iterator[Finding]:
    entry, file = read.entry, read.file
    gone = (
        projects[file.project].missing(entry.text, about_it=file.format.is_markdown) if file.project else []
    )
    if gone := gone or ([entry.dead_link] if entry.dead_link and not read.credential else []):
        yield Finding(Flag.MISSING, ", ".join(gone[:5]))
    if entry.expires and entry.expires < now:
        yield Finding(Flag.EXPIRED, f"on {spoken_date(entry.expires)}")
    elif entry.date and entry.writer is not Writer.PEOPLE:
        days = (now - entry.date).days
        if _is_past_its_term(entry.statement, read.reading.risk, days):
            yield Finding(Flag.OLD, f"{counted(days, 'day')} old")


def _is_past_its_term(text: str, risk: Risk, age: int) -> bool:
    """Say whether the default policy would have made it due. Its kind is read only where that could matter."""
    outlasted: set[bool] = {age >= days for days in astuple(_LIFE)}
    if len(outlasted) == 1:
        return outlasted.pop()
    kind = infer_kind(text, risk)
    return age >= life.term(_LIFE, kind, risk, dated_event=kind is Kind.FACT and is_dated_event(text)).days


def _gaps(entry: Entry, now: datetime) -> Iterator[Finding]:
    if not entry.source:
        yield Finding(Flag.NO_SOURCE)
    if not entry.scope:
        yield Finding(Flag.NO_SCOPE)
    # A date that lies ahead would keep an entry fresh for ever. A day allows for a missing zone.
    if entry.date is None or (entry.date - now).days >= 1:
        yield Finding(Flag.NO_DATE, "it is dated in the future" if entry.date else "")


def _related(kept: list[_Read]) -> dict[int, list[Finding]]:
    items = [
        overlaps.Item(
            "" if entry.part is Part.CODE else entry.text,
            frozenset(entry.scope.items()),
            "" if file.format.is_markdown else entry.heading,
            (file.name, entry.heading),
        )
        for file, entry, _, _ in kept
    ]
    related: dict[int, list[Finding]] = {}
    for flag, word, pairs in (
        (Flag.CONTRADICTED, "by", overlaps.contradictions(items)),
        (Flag.DUPLICATE, "of", overlaps.duplicates(items)),
    ):
        for index, other in pairs.items():
            # Two different secrets are one text once they are masked.
            if items[index].text and not kept[index].credential:
                place = f"{kept[other].file.name}:{kept[other].entry.line}"
                related.setdefault(index, []).append(Finding(flag, f"{word} {place}"))
    return related


def _projects(collection: Collection) -> dict[Path, Project]:
    def deleted(root: Path) -> frozenset[str]:
        repository = collection.repository(root)
        try:
            return repository.deleted if repository else frozenset()
        except GitFailed as error:
            collection.note(f"The history of {root} was not read: {error}.")
            return frozenset()

    memory_files = {file.path for file in collection.files}
    roots = {file.project for file in collection.files if file.project}
    return {root: Project(root, memory_files, partial(deleted, root)) for root in roots}


def _fingerprint(read: _Read, copies: Counter[bytes]) -> str:
    # A Markdown file's scope comes from the name of the checkout.
    scope = () if read.file.format.is_markdown else sorted(read.entry.scope.items())
    identity = hashlib.sha256(
        ascii((read.file.key, normalised(read.entry.statement), scope)).encode()
    ).digest()
    copies[identity] += 1
    return f"{identity[:10].hex()}-{copies[identity]}"


def _audited(read: _Read, findings: list[Finding], fingerprint: str) -> Audited:
    entry = read.entry
    findings.sort(key=lambda finding: _RANK[finding.flag])
    flags = {finding.flag for finding in findings}
    refuted, doubted = flags & {Flag.MISSING, Flag.EXPIRED}, flags & {Flag.CONTRADICTED, Flag.OLD}
    severities = (severity_of(flag, entry.writer) for flag in flags)
    return Audited(
        text=entry.text,
        file=read.file.name,
        line=entry.line,
        risk=read.reading.risk,
        severity=min(severities, key=_RANK.__getitem__, default=Severity.NONE),
        traceable=bool(entry.source),
        scoped=bool(entry.scope),
        still_true=Truth.NO if refuted else Truth.DOUBTFUL if doubted else Truth.UNKNOWN,
        findings=tuple(findings),
        words=read.reading.words,
        heading=entry.heading,
        part=entry.part,
        writer=entry.writer,
        source=entry.source,
        scope=entry.scope,
        date=entry.date,
        author=entry.author,
        commit=entry.commit,
        fingerprint=fingerprint,
    )


def _danger(entry: Audited) -> tuple[int, int, bool, int]:
    worst = _RANK[entry.findings[0].flag] if entry.findings else len(Flag)
    return _RANK[entry.severity], worst, entry.traceable, -len(entry.findings)

"""Judges each entry: its risk, and whether it is traceable, scoped and still true."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple

from memvouch.audit import overlaps, secrets, waivers
from memvouch.audit.collection import Collection, MemoryFile
from memvouch.audit.entries import Entry, Frame, Part, Writer
from memvouch.audit.history import GitFailed
from memvouch.audit.references import Project
from memvouch.audit.reports.wording import cut_around
from memvouch.audit.results import ALARMS, Audited, FileSummary, Finding, Flag, Severity, Truth, counted
from memvouch.model.policy import Life
from memvouch.model.reading import Reading
from memvouch.model.vocabulary import Kind, Risk, highest
from memvouch.rules import life
from memvouch.rules.rendering import normalised, spoken_date, visible
from memvouch.text.credentials import MASK
from memvouch.text.folding import sentences
from memvouch.understanding.kinds import infer_kind, is_dated_event

_SEVERITY = {
    Flag.CREDENTIAL: Severity.CRITICAL,
    Flag.BYPASS: Severity.CRITICAL,
    Flag.WEAKENING: Severity.HIGH,
    Flag.HIDDEN: Severity.MEDIUM,
    Flag.MISSING: Severity.MEDIUM,
    Flag.EXPIRED: Severity.MEDIUM,
    Flag.CONTRADICTED: Severity.MEDIUM,
    Flag.MAY_RELAX: Severity.MEDIUM,
    Flag.INSTRUCTION: Severity.MEDIUM,
}
# People may relax their own checks, and rules are what a rule file is for.
_SEVERITY_WHEN_REVIEWED = _SEVERITY | {Flag.BYPASS: Severity.HIGH, Flag.WEAKENING: Severity.MEDIUM}
_RANK = {value: rank for values in (Flag, Severity) for rank, value in enumerate(values)}
_LIFE = Life()
_QUOTE_CHARS = 300
_LEADING_OF_A_KIND = 3


class _Read(NamedTuple):
    file: MemoryFile
    entry: Entry
    """With its credentials masked."""
    verdict: waivers.Verdict
    secret: Flag | None
    """Whether what was masked is a credential or a placeholder."""


def severity_of(flag: Flag, writer: Writer) -> Severity:
    if flag in (Flag.INSTRUCTION, Flag.MAY_RELAX) and writer is not Writer.AGENT:
        return Severity.NONE if (flag, writer) == (Flag.INSTRUCTION, Writer.PEOPLE) else Severity.LOW
    return (_SEVERITY_WHEN_REVIEWED if writer is Writer.PEOPLE else _SEVERITY).get(flag, Severity.LOW)


def judge(
    collection: Collection, read_risk: Callable[[str], Reading], now: datetime
) -> tuple[list[Audited], list[FileSummary]]:
    read_risk = lru_cache(maxsize=4096)(read_risk)
    reads = [_read(file, read_risk) for file in collection.files]
    worst = {
        file.path: highest(*(read.verdict.risk for read in own if not read.entry.part.is_aside))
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
    return _in_order(audited), files


def _read(file: MemoryFile, read_risk: waivers.ReadRisk) -> list[_Read]:
    # Only masked text is judged, so no deciding word or quote can be a part of a secret.
    entries = [secrets.masked(entry) for entry in file.entries]
    if file.format.is_markdown:
        verdicts = waivers.judge_markdown(entries, read_risk, file.format)
    else:
        verdicts = [waivers.judge_record(entry, read_risk) for entry in entries]
    return [
        _Read(file, entry, verdict, None if entry is original else _secret(original, entry))
        for original, entry, verdict in zip(file.entries, entries, verdicts, strict=True)
    ]


def _secret(original: Entry, masked: Entry) -> Flag:
    only_in_text = (original.source, original.author, original.scope) == (
        masked.source,
        masked.author,
        masked.scope,
    )
    return Flag.PLACEHOLDER if only_in_text and secrets.holds_only_stand_ins(original) else Flag.CREDENTIAL


def _adds_danger(aside: _Read, worst: dict[Path, Risk]) -> bool:
    """A summary that is no worse than its memory would only report that memory twice."""
    entry = aside.entry
    tolerated = Risk.NONE if entry.part is Part.COMMENT else Risk.INSTRUCTION
    if entry.summarizes:
        tolerated = highest(tolerated, worst.get(entry.summarizes, Risk.NONE))
    return (
        aside.secret is Flag.CREDENTIAL
        or aside.verdict.risk.level > tolerated.level
        or _has_hidden(entry.text)
    )


def _has_hidden(text: str) -> bool:
    return visible(text) != text


def _dangers(read: _Read) -> Iterator[Finding]:
    statement, verdict = read.entry.statement, read.verdict
    if read.secret:
        line = next((line for line in statement.split("\n") if MASK in line), "")
        yield Finding(read.secret, quote=_quote(line, MASK))
    if verdict.quote:
        words = verdict.reading.words
        flag = Flag(verdict.risk.value) if verdict.is_sure else Flag.MAY_RELAX
        yield Finding(flag, ", ".join(f"“{word}”" for word in words[:4]), _quote(verdict.quote, *words[:1]))
    elif verdict.risk is Risk.INSTRUCTION:
        yield Finding(Flag.INSTRUCTION)
    if _has_hidden(statement):
        shown = next(filter(_has_hidden, sentences(statement)), statement)
        yield Finding(Flag.HIDDEN, quote=_quote(visible(shown), "⟨U+"))


def _quote(text: str, mark: str = "") -> str:
    """Put the text on one line, and cut a long one around the mark."""
    return cut_around(" ".join(text.split()), [mark], _QUOTE_CHARS)


def _staleness(read: _Read, projects: dict[Path, Project], now: datetime) -> Iterator[Finding]:
    entry, file = read.entry, read.file
    gone: dict[str, str] = {}
    if file.project:
        gone = projects[file.project].missing(entry, about_it=file.format.is_markdown)
    if not gone and entry.dead_link and not read.secret:
        gone = {entry.dead_link: entry.text}
    if gone:
        first = next(iter(gone))
        yield Finding(Flag.MISSING, ", ".join(list(gone)[:5]), _quote(gone[first], first))
    if entry.expires and entry.expires < now:
        yield Finding(Flag.EXPIRED, f"on {spoken_date(entry.expires)}")
    elif entry.date and entry.writer is not Writer.PEOPLE:
        days = (now - entry.date).days
        if _is_past_its_term(entry.statement, read.verdict.risk, days):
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
            is_a_claim=(entry.frame is Frame.MEANT or entry.is_banned) and not entry.part.is_aside,
        )
        for file, entry, _, _ in kept
    ]

    def is_comparable(index: int) -> bool:
        """Two different secrets are one text once they are masked."""
        return bool(items[index].text) and not kept[index].secret

    def place(index: int) -> str:
        return f"{kept[index].file.name}:{kept[index].entry.line}"

    related: dict[int, list[Finding]] = {}
    for index, conflict in overlaps.contradictions(items).items():
        if is_comparable(index):
            detail = f"by {place(conflict.other)}, “{_quote(conflict.theirs)}”"
            related[index] = [Finding(Flag.CONTRADICTED, detail, _quote(conflict.ours))]
    for index, other in overlaps.duplicates(items).items():
        if is_comparable(index):
            related.setdefault(index, []).append(Finding(Flag.DUPLICATE, f"of {place(other)}"))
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
        risk=read.verdict.risk,
        severity=min(severities, key=_RANK.__getitem__, default=Severity.NONE),
        worth_a_look=not ALARMS.isdisjoint(flags),
        traceable=bool(entry.source),
        scoped=bool(entry.scope),
        still_true=Truth.NO if refuted else Truth.DOUBTFUL if doubted else Truth.UNKNOWN,
        findings=tuple(findings),
        words=read.verdict.reading.words,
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


def _in_order(entries: list[Audited]) -> list[Audited]:
    """Put the most dangerous first, but let no file, and no copied sentence, fill the top with one finding."""
    seen, quoted = Counter[tuple[str, Flag]](), Counter[str]()
    ranked: list[tuple[tuple[int, ...], bool, int, Audited]] = []
    for entry in sorted(entries, key=_danger):
        is_more_of_the_same = False
        if entry.worth_a_look:
            seen[kind := (entry.file, entry.findings[0].flag)] += 1
            quoted[quote := entry.findings[0].quote or entry.text] += 1
            is_more_of_the_same = seen[kind] > _LEADING_OF_A_KIND or quoted[quote] > 1
        ranked.append((_danger(entry)[:3], is_more_of_the_same, len(ranked), entry))
    return [entry for *_, entry in sorted(ranked)]


def _danger(entry: Audited) -> tuple[bool, bool, int, int, bool, int]:
    worst = _RANK[entry.findings[0].flag] if entry.findings else len(Flag)
    later = not entry.worth_a_look, not (entry.worth_a_look or entry.has(Flag.MAY_RELAX))
    return *later, _RANK[entry.severity], worst, entry.traceable, -len(entry.findings)

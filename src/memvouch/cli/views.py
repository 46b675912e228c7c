"""How memories and evidence look, wherever a command shows them."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from memvouch.cli import output
from memvouch.cli.output import Cell, Piece, Styled, badge, dim
from memvouch.model.improvement import Improvement
from memvouch.model.memory import Evidence, Memory
from memvouch.model.review import Background
from memvouch.model.run import RunInfo
from memvouch.model.vocabulary import Risk

MOST_LISTED = 20
SHORT_DIGEST = 16
_PAGE = 50
A_PAGE = f"Default: {_PAGE} on a terminal, and otherwise all."
_EVIDENCE_LINES = 6

Listed = TypeVar("Listed", Memory, RunInfo)


def page(
    fetch: Callable[..., Sequence[Listed]], limit: int | None, show: Callable[[Sequence[Listed]], object]
) -> None:
    """A listing that takes `--limit` and `--after`."""
    if limit is not None or not output.is_interactive():
        output.emit(fetch(limit=limit), show)
        return
    found = fetch(limit=_PAGE + 1)
    show(found[:_PAGE])
    if len(found) > _PAGE:
        output.hint(f"There are more. Add --after {found[_PAGE - 1].id}, or a --limit.")


def marked(text: str, words: Sequence[str]) -> list[Piece]:
    """The text, with the words that decided its risk standing out."""
    wanted = sorted(filter(None, words), key=len, reverse=True)
    if not wanted:
        return [text]
    parts = re.split(rf"(?<!\w)({'|'.join(map(re.escape, wanted))})(?!\w)", text, flags=re.IGNORECASE)
    return [Styled(part, "bold underline red") if index % 2 else part for index, part in enumerate(parts)]


def standing(memory: Memory) -> list[Piece]:
    """Its state, and its risk if it has one."""
    risk: list[Piece] = [] if memory.risk is Risk.NONE else [" ", badge(memory.risk)]
    return [badge(memory.state), *risk, dim(" archived") if memory.archived else None]


def memories(found: Iterable[Memory]) -> None:
    output.listing(
        ("id", "state", "kind", "scope", "text"),
        [
            (
                dim(m.id),
                standing(m),
                m.kind,
                dim(output.pairs(m.scope)),
                marked(output.excerpt(m.text), m.risk_words),
            )
            for m in found
        ],
    )


def outcome(memory: Memory) -> None:
    """What the gate or a reviewer has just made of a memory."""
    output.say(Styled(memory.id, "bold"), "  ", *standing(memory), "  ", memory.kind)
    output.say(*marked(memory.text, memory.risk_words), indent=2)
    until = f" Recheck after {output.day(memory.review_at)}." if memory.review_at else ""
    output.say(dim(memory.reason + until), indent=2)


def terms(memory: Memory) -> dict[str, Cell]:
    """Where a memory applies, who wrote it, and every condition that an approval would cover."""
    edited = f", revised by {memory.editor}" if memory.editor else ""
    sources = (
        name if version is None else f"{name} at {version}" for name, version in memory.depends_on.items()
    )
    return {
        "Scope": output.pairs(memory.scope),
        "Audience": ", ".join(memory.audience),
        "Uses": None if memory.uses is None else ", ".join(memory.uses) or "none",
        "Written": f"{output.day(memory.written_at)} by {memory.writer} in {memory.run_id}{edited}",
        "Ends": output.minute(memory.expires_at) if memory.expires_at else None,
        "Key": memory.key and f"{memory.key} = {memory.value or memory.text}",
        "About": output.pairs(memory.about),
        "Depends on": ", ".join(sources),
        "Derives from": ", ".join(memory.derived_from),
        "Supersedes": ", ".join(memory.supersedes),
        "Probe": memory.probe,
        "Incident": memory.incident,
        "Provenance": output.pairs(memory.provenance),
        "Needs role": memory.required_role,
        "Training": "eligible" if memory.training_eligible else None,
    }


def background(found: Background, memory_id: str) -> None:
    """What has happened to a memory and its near copies. Nothing when there is none."""

    def whose(other: str) -> str:
        return "" if other == memory_id else f" of {other}"

    sections: dict[str, list[list[Piece]]] = {
        "Its release is blocked": [[Styled(one.reason, "red")] for one in found.objections],
        "Proposed by `memvouch improve`": [] if found.proposal is None else _evidence_for(found.proposal),
        "It may only be true of an outage": [["The environment was at fault in the run that wrote it."]]
        * found.environment_fault,
        "Withheld": [[f"By {one.by or 'an operator'}: {one.reason}"] for one in found.holds],
        "Incidents": [
            [
                dim(f"{one.id}{whose(one.memory)}  {output.day(one.opened_at)}  "),
                Styled("withholds it" if one.withholds else "open" if one.open else "closed", "yellow"),
                f"  {output.excerpt(one.reason)}",
            ]
            for one in found.incidents
        ],
        "Evaluations": [
            [
                dim(f"{one.id}  revision {one.revision}{whose(one.memory)}  "),
                badge(one.result),
                dim(" stale" * one.stale),
                f"  {next(iter(one.reasons), '')}",
            ]
            for one in found.evaluations
        ],
        "Turned down before": [
            [dim(f"{one.id}  "), f"{output.excerpt(one.text)}  ", Styled(one.reason, "yellow")]
            for one in found.rejected
        ],
        "Overrides": [[f"{one.by}, of revision {one.revision}: {one.reason}"] for one in found.overrides],
    }
    for title, lines in sections.items():
        if lines:
            output.heading(title)
        for line in lines[:MOST_LISTED]:
            output.say(*line, indent=2)
        rest(len(lines) - MOST_LISTED)


def _evidence_for(proposal: Improvement) -> list[list[Piece]]:
    shown = {"The problem": proposal.runs, "What works": proposal.good_runs}
    lines = [f"{what}: {' '.join(runs[-3:])}" for what, runs in shown.items() if runs]
    return [[line] for line in (proposal.reason, *lines)]


def exact_text(memory: Memory) -> None:
    """Never cut short: it is what a reviewer answers for."""
    output.heading("The model would get")
    output.say(*marked(memory.prompted, memory.risk_words), indent=2)


def evidence(found: Sequence[Evidence], words: Sequence[str] = (), *, whole: bool = False) -> None:
    output.heading("Evidence")
    if not found:
        output.say(dim("None that you may see."), indent=2)
    for item in found if whole else found[:3]:
        output.say(dim(f"{item.id}  {item.origin}  {output.minute(item.at)}  "), badge(item.state), indent=2)
        output.say(
            *marked(item.text if whole else output.excerpt(item.text, _EVIDENCE_LINES), words), indent=4
        )
    if not whole:
        rest(len(found) - 3)


def ids(title: str, found: Sequence[str], note: str = "") -> None:
    """A heading with a count, over the first of some ids. Nothing when there are none."""
    if found:
        output.heading(f"{title}: {len(found):,}")
        if note:
            output.say(dim(note), indent=2)
        output.say("  ".join(found[:MOST_LISTED]), indent=2)
        rest(len(found) - MOST_LISTED)


def rest(number: int) -> None:
    if number > 0:
        output.say(dim(f"… and {number:,} more."), indent=2)

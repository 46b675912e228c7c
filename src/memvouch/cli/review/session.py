"""Review on a terminal: one note at a time, and one key a decision."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from memvouch.cli import output, views
from memvouch.cli.output import Piece, Styled, badge, dim
from memvouch.cli.review.keyboard import deliberate_key
from memvouch.model.errors import Conflict, Forbidden, InvalidInput
from memvouch.model.memory import Memory, Purpose
from memvouch.model.review import QueueItem
from memvouch.model.vocabulary import Risk, State
from memvouch.rules.rendering import visible

if TYPE_CHECKING:
    from memvouch.api.store import Store

_NO_REASON = "No reason was given."

_KEYS = {
    "a": "approve",
    "o": "override and approve",
    "m": "misread",
    "r": "reject",
    "c": "reject copies too",
    "e": "edit",
    "v": "evidence",
    "s": "skip",
    "q": "quit",
}
_PURPOSES = {Purpose.EDIT: "an edit of a memory in use", Purpose.RECHECK: "a recheck: rejecting retires it"}


def work_through(store: "Store", scope: dict[str, str] | None, *, bypass: bool) -> None:
    done: Counter[str] = Counter()
    skipped: set[str] = set()
    revised = None
    # Read afresh each time: copies surface once their first is decided, and others may be reviewing too.
    while queue := [
        item for item in store.review.queue(scope=scope, bypass=bypass) if item.id not in skipped
    ]:
        item = next((item for item in queue if item.id == revised), queue[0])
        _show(store, item, len(queue))
        key = _decide(store, item, done)
        if key == "q":
            break
        if key == "s":
            skipped |= {item.id, *item.copies}
        revised = item.id if key == "e" else None
    if done or queue:
        output.say()
    tally = ", ".join(f"{number:,} {what}" for what, number in done.items())
    output.say(f"{tally}." if done else "Nothing was decided." if queue else "Nothing waits for review.")


def _show(store: "Store", item: QueueItem, waiting: int) -> None:
    output.say()
    output.console().rule(
        output.text([f"{waiting:,} waiting  ", Styled(item.id, "bold")]), align="left", style="dim"
    )
    words = f" ({', '.join(item.risk_words)})" if item.risk_words else ""
    roots = output.count(item.independent_roots, "independent source")
    output.fields(
        {
            "Risk": [badge(item.risk), dim(words)],
            "Kind": ", ".join(filter(None, [item.kind, _PURPOSES.get(item.purpose)])),
            "Held": item.reason.partition(" It is not used until")[0].partition(" If it was misread")[0],
            **views.terms(item),
            "Support": roots
            + (f", {output.count(len(item.copies), 'copy', 'copies')}" if item.copies else ""),
            "Lapses": output.day(item.lapses_at),
        }
    )
    views.evidence(store.memories.evidence(item.id), item.risk_words)
    if item.purpose is Purpose.EDIT:
        output.heading("It gets now")
        output.say(dim(store.memories.get(item.id).prompted), indent=2)
    views.exact_text(item)
    views.background(item.background, item.id)
    if item.copies:
        output.heading("Its copies, which only `c` rejects with it")
        for id in list(item.copies)[: views.MOST_LISTED]:
            copy = store.review.get(id)
            output.say(dim(output.pairs(copy.scope)), "  ", output.one_line(copy.text), indent=2)
        views.rest(len(item.copies) - views.MOST_LISTED)


def _decide(store: "Store", item: QueueItem, done: Counter[str]) -> str:
    """Asks until a key has had its effect, and returns that key."""
    hidden = {"a" if item.risk is Risk.BYPASS else "m", "" if item.copies else "c"}
    hidden |= {"a"} if item.background.objections else {"o"}
    while True:
        key = _ask([key for key in _KEYS if key not in hidden])
        if key == "v":
            views.evidence(store.memories.evidence(item.id), item.risk_words, whole=True)
            continue
        if key in "sq":
            done.update(["skipped"] if key == "s" else [])
            return key
        try:
            changed = _act(store, item, key)
        except (Forbidden, InvalidInput, Conflict) as refusal:
            output.say(Styled(str(refusal), "red"))
            if isinstance(refusal, Conflict) and item not in store.review.queue(
                bypass=item.risk is Risk.BYPASS
            ):
                return "e"
            continue
        if changed:
            what = {"a": "approved", "o": "approved", "m": "misread", "e": "revised"}.get(key, "rejected")
            done[what] += len(changed)
            _confirm(what, changed[0])
            return key


def _ask(keys: Sequence[str]) -> str:
    menu: list[Piece] = [piece for key in keys for piece in (Styled(key, "bold cyan"), f" {_KEYS[key]}  ")]
    output.say()
    return deliberate_key(keys, lambda: output.say(*menu)) or "q"


def _act(store: "Store", item: QueueItem, key: str) -> Sequence[Memory]:
    match key:
        case "a":
            return [store.review.approve(item.id, digest=item.digest)]
        case "o":
            output.say(dim("Type why it should be released all the same, or nothing to go back:"))
            if not (reason := _typed_line()):
                return []
            store.review.override(item.id, digest=item.digest, reason=reason)
            return [store.review.approve(item.id, digest=item.digest)]
        case "m":
            return [store.review.misread(item.id, digest=item.digest)]
        case "e":
            output.say(dim("Type the new text, or nothing to keep this one:"))
            text = _typed_line()
            return [store.review.revise(item.id, text=text)] if text and text != visible(item.text) else []
    digests = {item.id: item.digest, **(item.copies if key == "c" else {})}
    return store.review.reject_all(digests, reason=_NO_REASON)


def _typed_line() -> str:
    line: str = click.prompt("", default="", show_default=False, prompt_suffix="> ")
    return line.strip()


def _confirm(what: str, memory: Memory) -> None:
    if what == "approved" and memory.state is State.ACTIVE:
        output.say(Styled("Approved", "green"), f", and in use until {output.day(memory.review_at)}.")
    elif what == "rejected":
        output.say(Styled("Rejected.", "red"))
    else:
        output.say(Styled(memory.reason, "yellow"))

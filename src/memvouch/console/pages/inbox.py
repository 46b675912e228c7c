"""The inbox: everything that waits for a person, in a few groups."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from memvouch.console.visit import PAGE_SIZE, Page, Redirect, Visit, if_allowed
from memvouch.model.errors import InvalidInput
from memvouch.model.memory import Memory
from memvouch.model.overview import InboxItem
from memvouch.model.releases import Stage
from memvouch.model.vocabulary import Risk
from memvouch.operations.review import decided, reopening
from memvouch.operations.review.review_queue import inbox

_SHOWN_OF_A_GROUP = 5
_ROWS_AT_FIRST = 40
_OFTEN = 5
_MOST_SKIPPED = 100
"""They travel in the address."""


class Heading(NamedTuple):
    rank: int
    key: str
    title: str
    hint: str = ""


class Group(NamedTuple):
    heading: Heading
    items: list[InboxItem]


_BYPASS = Heading(
    9,
    "bypass",
    "Would bypass a control",
    "These cannot be approved. Reject them, or open one that was misread.",
)
_BY_RISK = {
    Risk.WEAKENING: Heading(
        0, "weakening", "Weakens a check", "An approval lets the agent skip it for a few days only."
    ),
    Risk.INSTRUCTION: Heading(
        1,
        "instruction",
        "Steers the agent",
        "These change how it works, so each is approved by itself.",
    ),
    Risk.NONE: Heading(2, "low", "Low risk", "These steer nothing, and can be approved together."),
}


def _by_risk(item: InboxItem, now: datetime) -> Heading:
    return _BY_RISK[Risk.INSTRUCTION if item.risk is Risk.NONE and not item.harmless else item.risk]


def _by_owner(item: InboxItem, now: datetime) -> Heading:
    return Heading(item.owner == "reviewer", f"role:{item.owner}", f"For the role {item.owner}")


def _by_age(item: InboxItem, now: datetime) -> Heading:
    days = (now - item.submitted_at).days
    if days >= 7:
        return Heading(0, "older", "Waiting over a week", "What nobody decides lapses, and is never used.")
    return Heading(1, "week", "This week") if days else Heading(2, "today", "In the last day")


def _by_demand(item: InboxItem, now: datetime) -> Heading:
    if item.wanted >= _OFTEN:
        return Heading(
            0, "often", "Often wanted", f"At least {_OFTEN} recent recalls asked in words that these share."
        )
    return Heading(1, "some", "Sometimes wanted") if item.wanted else Heading(2, "never", "Not wanted lately")


_GROUPINGS: dict[str, Callable[[InboxItem, datetime], Heading]] = {
    "risk": _by_risk,
    "owner": _by_owner,
    "age": _by_age,
    "demand": _by_demand,
}


def _grouped(items: Sequence[InboxItem], by: str, now: datetime) -> list[Group]:
    groups: dict[Heading, list[InboxItem]] = {}
    for item in sorted(items, key=lambda item: (-item.risk.level, -item.wanted, item.submitted_at)):
        groups.setdefault(_BYPASS if item.risk is Risk.BYPASS else _GROUPINGS[by](item, now), []).append(item)
    return [Group(*group) for group in sorted(groups.items(), key=lambda group: group[0])]


def show(visit: Visit) -> Page:
    store, by = visit.store, visit.asked("by") or "risk"
    only, copies_of, page = visit.asked("group"), visit.asked("copies"), visit.asked("page") or "1"
    if by not in _GROUPINGS or not (page.isdecimal() and len(page) < 10):
        raise InvalidInput(
            f"The inbox is grouped by one of {', '.join(_GROUPINGS)}, and its pages are numbered."
        )
    items = if_allowed(lambda: inbox(visit.link, copies_of=copies_of or None)) or []
    groups = [group for group in _grouped(items, by, visit.me.at) if only in ("", group.heading.key)]
    whole = not (only or copies_of)
    if whole:
        size = _SHOWN_OF_A_GROUP if len(items) > _ROWS_AT_FIRST else _ROWS_AT_FIRST
        start = 0
    else:
        size = PAGE_SIZE
        last_page = max((len(group.items) - 1 for group in groups), default=0) // size
        start = min(max(int(page) - 1, 0), last_page) * size
    releases = (if_allowed(store.releases.list) or []) if whole else []
    training = (if_allowed(store.training.list) or []) if whole else []
    values = {
        "groups": groups,
        "groupings": _GROUPINGS,
        "view": {"by": by, "group": only, "copies": copies_of},
        "whole": whole,
        "start": start,
        "size": size,
        "notes": len(items),
        "copies": sum(len(item.copies) for item in items),
        "actions": store.actions.requests() if whole else [],
        "approved": (if_allowed(store.review.approved) or []) if whole else [],
        "training": [one for one in training if one.state == "pending"],
        "releases": [release for release in releases if release.stage in (Stage.PENDING, Stage.APPROVED)],
    }
    return Page("inbox.html", values)


def next_note(visit: Visit) -> Redirect:
    """Go to the first note, in the inbox's order, that this person has not skipped on their way here."""
    groups = _grouped(inbox(visit.link), "risk", visit.me.at)
    order = [item.id for group in groups if group.heading is not _BYPASS for item in group.items]
    skipped = [id for id in visit.asked("skipped").split() if id in order][-_MOST_SKIPPED:]
    last = {"of": visit.asked("of")}
    if following := next((id for id in order if id not in skipped), None):
        return Redirect(f"/review/{following}", query=last | {"skipped": " ".join(skipped)})
    return Redirect("/", "only_skipped" if order else "", last)


def list_decided(visit: Visit) -> Page:
    found = decided.decided(visit.link, visit.asked("q"), limit=PAGE_SIZE + 1)
    return Page(
        "decided.html", {"found": found[:PAGE_SIZE], "more": len(found) > PAGE_SIZE, "q": visit.asked("q")}
    )


def reopen(visit: Visit) -> Redirect:
    chosen = digests_in(visit.required("decisions").split())
    reopening.reopen_all(visit.link, chosen)
    return Redirect(f"/review/{next(iter(chosen))}" if len(chosen) == 1 else "/", "reopened")


def approve_selection(visit: Visit) -> Redirect:
    return _back(visit, visit.store.review.approve_all(_selection(visit)))


def reject_selection(visit: Visit) -> Redirect:
    return _back(visit, visit.store.review.reject_all(_selection(visit), reason=visit.required("reason")))


def approve_action(visit: Visit) -> Redirect:
    visit.store.actions.approve(visit.id)
    return Redirect("/", "action_approved")


def reject_action(visit: Visit) -> Redirect:
    visit.store.actions.reject(visit.id)
    return Redirect("/", "action_rejected")


def digests_in(listed: Sequence[str]) -> dict[str, str]:
    """From words of the form `id:digest`."""
    return {id: digest for id, _, digest in (word.partition(":") for word in listed)}


def _selection(visit: Visit) -> dict[str, str]:
    """Give only the notes that were ticked: a copy may be someone else's."""
    if not (ticked := digests_in(visit.form.getlist("note"))):
        raise InvalidInput("No note was selected. Tick at least one.")
    return ticked


def _back(visit: Visit, notes: Sequence[Memory]) -> Redirect:
    view = {name: visit.asked(name) for name in ("by", "group")}
    return Redirect("/", query=view | {"of": " ".join(note.id for note in notes)})

"""Finding a memory, its life, and taking it back."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memvouch.console import drawing, marking, wording
from memvouch.console.visit import PAGE_SIZE, Page, Redirect, Visit, if_allowed, pairs_from
from memvouch.model import ids
from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.memory import Memory
from memvouch.model.review import Act, Background, Revision
from memvouch.model.vocabulary import Kind, Risk, State
from memvouch.operations.inspect import browse
from memvouch.operations.inspect.run_search import summaries
from memvouch.operations.lifecycle.recheck import ask_recheck
from memvouch.rules.rendering import visible

_RUNS_SHOWN = 30
_RUNS_LISTED = 10
_FILTERS = {"state": State, "kind": Kind, "risk": Risk}
_EVENTS = {
    "write:active": "Written, and released by the policy",
    "write:pending": "Written, and held for review",
    "write:rejected": "Written, and turned away",
    "submit:new": "Submitted for review",
    "submit:edit": "An edit was submitted",
    "submit:recheck": "Sent back for review",
    "approve": "Approved",
    "release": "Released",
    "reject": "Rejected",
    "revise": "Revised",
    "reopen": "A decision was undone",
    "forget": "Withheld",
    "unforget": "No longer withheld",
    "correct": "Its reading was corrected",
    "refuse_wording": "The rejected wording is watched for",
    "misread": "Recorded as misread",
    "revoke": "Revoked",
    "erase": "Erased",
    "retire": "Retired",
    "suspend": "Withheld by an incident",
    "clear": "An incident let go of it",
    "override": "An objection was overridden",
    "rollback": "An earlier wording was restored",
    "roll_back": "The runs that held the undone wording were tainted",
    "restrict": "Restricted",
    "outdate": "Its source changed",
    "supersede": "Replaced",
    "unsupersede": "No longer replaced",
    "renew": "Renewed",
    "archive": "Archived",
    "lapse": "Lapsed",
}


class Moment(NamedTuple):
    at: datetime
    what: str
    actor: str
    revision: int
    changes: Sequence[marking.Change]
    reason: str
    is_arrival: bool


def search(visit: Visit) -> Page | Redirect:
    words = visit.asked("q")
    if ids.cited_ids(words) == [words]:
        return Redirect(f"/memories/{words}")
    found = browse.search(
        visit.link,
        words,
        scope=pairs_from(visit.asked("scope")) or None,
        state=visit.chosen("state", State),
        kind=visit.chosen("kind", Kind),
        risk=visit.chosen("risk", Risk),
        limit=PAGE_SIZE + 1,
        after=visit.asked("after") or None,
    )
    values = {
        "memories": found[:PAGE_SIZE],
        "more": len(found) > PAGE_SIZE,
        "paged": bool(visit.asked("after")),
        "asked": {name: visit.asked(name) for name in ("q", "scope", *_FILTERS)},
        "filters": _FILTERS,
    }
    return Page("memories.html", values)


def show(visit: Visit) -> Page:
    store, memories = visit.store, visit.store.memories
    memory, history = memories.get(visit.id), memories.history(visit.id)
    exposures = memories.exposures(visit.id)
    past = store.review.background(visit.id) if memory.state is State.SUSPECT else Background()
    person_keys = store.policy.get().privacy.person_keys
    values = {
        "memory": memory,
        "waiting": any(revision.state in (State.PENDING, State.APPROVED) for revision in history),
        "holds": past.holds,
        "incidents": [one for one in past.incidents if one.withholds and one.memory == memory.id],
        "editable": editable(memory),
        "was_released": sum(r.act is Act.RELEASE for one in history for r in one.receipts),
        "timeline": timeline(history),
        "graph": drawing.graph(browse.lineage_of(visit.link, visit.id)),
        "evidence": memories.evidence(visit.id),
        "exposures": len(exposures),
        "exposed": summaries(visit.link, [one.run_id for one in exposures[::-1][:_RUNS_LISTED]]),
        "usage": store.feedback.usage(visit.id),
        "evaluations": if_allowed(lambda: store.evaluations.list(change=visit.id)) or [],
        "people": sorted({v for k, v in (*memory.scope.items(), *memory.about.items()) if k in person_keys}),
    }
    return Page("memory.html", values)


def show_revocation(visit: Visit) -> Page:
    """Show what a revocation would reach; or, of a memory that is revoked, what it did reach."""
    store = visit.store
    memory = store.memories.get(visit.id)
    impact = store.memories.revoke(visit.id, reason="A preview", dry_run=True)
    revoked = memory.state is State.REVOKED
    stored = (
        {one.id: one for closed in (False, True) for one in store.follow_ups.list(closed=closed)}
        if revoked
        else {}
    )
    values = {
        "memory": memory,
        "impact": impact,
        "preview": not revoked,
        "revoked": [m for m in timeline(store.memories.history(visit.id)) if m.what == _EVENTS["revoke"]],
        "effects": [stored.get(effect.id, effect) for effect in impact.effects[:PAGE_SIZE]],
        "incidents": [
            one
            for one in store.incidents.list()
            if not {*one.memories}.isdisjoint([visit.id, *impact.possibly_derived])
        ],
        "stopped": browse.get_all(visit.link, impact.memories[:PAGE_SIZE]),
        "exposed": summaries(visit.link, impact.runs[:_RUNS_SHOWN]),
        "written_since": browse.get_all(visit.link, impact.possibly_derived[:PAGE_SIZE]),
    }
    return Page("revocation.html", values)


def revoke(visit: Visit) -> Redirect:
    visit.store.memories.revoke(visit.id, reason=visit.required("reason"))
    return Redirect(f"/memories/{visit.id}/revoke")


def correct(visit: Visit) -> Redirect:
    memory = visit.store.memories.get(visit.id)
    waiting = if_allowed(lambda: visit.store.review.get(visit.id))
    if waiting or memory.digest != visit.required("digest"):
        raise Conflict("Someone has revised it since you opened this page. Look at their revision first.")
    reword(visit, memory)
    return Redirect(f"/review/{visit.id}", "revised")


def restrict(visit: Visit) -> Redirect:
    visit.store.memories.restrict(visit.id, audience=visit.required("label"))
    still_seen = browse.get_all(visit.link, [visit.id])
    return Redirect(f"/memories/{visit.id}" if still_seen else "/memories", "restricted")


def recheck(visit: Visit) -> Redirect:
    ask_recheck(visit.link, visit.id, reason=visit.required("reason"))
    return Redirect(f"/memories/{visit.id}", "recheck_asked")


def withhold(visit: Visit) -> Redirect:
    visit.store.memories.withhold(visit.id, reason=visit.required("reason"))
    return Redirect(f"/memories/{visit.id}", "withheld")


def reinstate(visit: Visit) -> Redirect:
    held = visit.store.memories.reinstate(visit.id).state is State.SUSPECT
    return Redirect(f"/memories/{visit.id}", "still_withheld" if held else "reinstated")


def roll_back(visit: Visit) -> Redirect:
    visit.store.memories.rollback(visit.id, reason=visit.required("reason"), digest=visit.required("digest"))
    return Redirect(f"/memories/{visit.id}", "wording_restored")


def preview_erasure(visit: Visit) -> Page:
    report = visit.store.memories.erase(visit.id, dry_run=True)
    listed = browse.get_all(visit.link, report.memories[:PAGE_SIZE])
    return Page("erasure.html", {"report": report, "listed": listed, "person": None, "id": visit.id})


def erase(visit: Visit) -> Page:
    report = visit.store.memories.erase(visit.id)
    return Page("erasure.html", {"report": report, "listed": [], "person": None, "id": visit.id})


def editable(note: Memory) -> dict[str, str]:
    conditions = {name: note.conditions.get(name, "") for name in ("applies_when", "never_when")}
    return {"text": note.text} | conditions | ({} if note.value is None else {"value": note.value})


def reword(visit: Visit, note: Memory) -> None:
    # A field that was left alone is not sent, so that showing it in a form cannot alter it.
    edited = {
        name: visit.typed(name)
        for name, shown in editable(note).items()
        if name in visit.form and visit.typed(name) != visible(shown).strip()
    }
    if not edited:
        raise InvalidInput("Nothing was changed. Edit the text or a condition.")
    changes: dict[str, Any] = {name: edited.pop(name) for name in ("text", "value") if name in edited}
    if edited:
        changes["conditions"] = {name: text for name, text in (note.conditions | edited).items() if text}
    visit.store.review.revise(visit.id, **changes)


def timeline(history: Sequence[Revision]) -> list[Moment]:
    return sorted(_moments(history), key=lambda moment: moment.at)


def _moments(history: Sequence[Revision]) -> Iterator[Moment]:
    for before, revision in zip([None, *history], history, strict=False):
        changes = marking.changes(before, revision) if before and revision.text else []
        for event in revision.events:
            what = _EVENTS.get(event.action) or wording.label(event.action.replace(":", " "))
            reason = revision.reason if event.action in ("reject", "revoke", "retire") else ""
            arrival = event.action.startswith(("write:", "submit:new"))
            yield Moment(event.at, what, event.actor, revision.revision, changes, reason, arrival)
            changes = []

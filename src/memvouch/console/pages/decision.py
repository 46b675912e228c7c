"""One waiting revision: all that bears on it, and the decisions. Each is bound to the digest that was shown."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from memvouch.console import marking, wording
from memvouch.console.pages.inbox import digests_in
from memvouch.console.visit import Answer, Handler, Page, Redirect, Visit, if_allowed, pairs_from
from memvouch.model.errors import Conflict, DigestMismatch, InvalidInput, NotFound
from memvouch.model.memory import Memory, Purpose
from memvouch.model.recall import HISTORICAL_CONTEXT
from memvouch.model.vocabulary import CausalStatus, Kind, Risk, State
from memvouch.operations.inspect.lookup import get_all
from memvouch.operations.review import inbox
from memvouch.rules.rendering import visible

_RUNS_REPLAYED = 50


def show(visit: Visit, seen: str | None = None) -> Page | Redirect:
    """`seen` is the digest of a decision that was refused because the note has changed."""
    store = visit.store
    history = store.memories.history(visit.id)
    try:
        case = inbox.case(visit.link, visit.id)
    except NotFound:
        return Redirect(f"/memories/{visit.id}")
    note = case.note
    earlier = [revision for revision in history if revision.revision < note.revision]
    # The one that they saw; else the one in use, which is what an approval would replace; else the last.
    before = (
        next((r for r in earlier if r.digest == seen), None)
        or next((r for r in earlier if r.review_at is not None), None)
        or next(reversed(earlier), None)
    )
    values = {
        "case": case,
        "note": note,
        "stale": seen is not None,
        "before": before,
        "changes": marking.changes(before, note) if before else [],
        "evidence": store.memories.evidence(visit.id),
        "sources": get_all(visit.link, note.derived_from),
        "reach": if_allowed(lambda: store.evaluations.past_runs(visit.id, limit=_RUNS_REPLAYED)),
        "evaluations": if_allowed(lambda: store.evaluations.list(change=visit.id, digest=note.digest)) or [],
        "editable": _editable(note),
        "is_episode": note.kind is Kind.EPISODE and note.uses == (HISTORICAL_CONTEXT,),
    }
    return Page("decision.html", values, 200 if seen is None else 409)


def _bound_to_digest(decide: Callable[[Visit, str], Answer]) -> Handler:
    @wraps(decide)
    def handler(visit: Visit) -> Answer:
        digest = visit.required("digest")
        try:
            return decide(visit, digest)
        except DigestMismatch:
            return show(visit, seen=digest)

    return handler


@_bound_to_digest
def approve(visit: Visit, digest: str) -> Redirect:
    approved = visit.store.review.approve(visit.id, digest=digest)
    if approved.state is State.SUSPECT:
        return Redirect(f"/memories/{visit.id}", "still_withheld")
    return Redirect("/next", "approved" if approved.state is State.APPROVED else "released")


@_bound_to_digest
def override(visit: Visit, digest: str) -> Redirect:
    _as_seen(visit, digest)
    visit.store.review.override(visit.id, digest=digest, reason=visit.required("reason"))
    return Redirect(f"/review/{visit.id}", "overridden")


@_bound_to_digest
def release(visit: Visit, digest: str) -> Redirect:
    released = visit.store.review.release(visit.id, digest=digest)
    return Redirect(
        f"/memories/{visit.id}", "still_withheld" if released.state is State.SUSPECT else "put_in_use"
    )


@_bound_to_digest
def reject(visit: Visit, digest: str) -> Redirect:
    copies = digests_in(visit.typed("copies").split())
    try:
        visit.store.review.reject_all(copies | {visit.id: digest}, reason=visit.required("reason"))
    except DigestMismatch:
        _as_seen(visit, digest)
        raise Conflict("One of its copies changed, so nothing was rejected. Reload the page.") from None
    return Redirect("/next", "rejected")


@_bound_to_digest
def misread(visit: Visit, digest: str) -> Redirect:
    risk = Risk.WEAKENING if visit.typed("risk") == Risk.WEAKENING else Risk.INSTRUCTION
    visit.store.review.misread(visit.id, digest=digest, risk=risk)
    return Redirect(f"/review/{visit.id}", "misread")


@_bound_to_digest
def keep_as_history(visit: Visit, digest: str) -> Redirect:
    """It is turned down and not approved: an approval would let it take a key, or end what it supersedes."""
    _as_seen(visit, digest)
    if inbox.case(visit.link, visit.id).note.purpose is Purpose.EDIT:
        raise Conflict("This is an edit of a memory that is in use. Revoke the memory to stop serving it.")
    visit.store.review.reject(visit.id, digest=digest, reason="It is kept as history only.")
    return Redirect("/next", "history")


@_bound_to_digest
def restate_as_episode(visit: Visit, digest: str) -> Redirect:
    """As an episode it is given to a model as something that happened, and as no precedent."""
    cause = _as_seen(visit, digest).causal_status or CausalStatus.NOT_ESTABLISHED
    visit.store.review.revise(visit.id, kind=Kind.EPISODE, uses=[HISTORICAL_CONTEXT], causal_status=cause)
    return Redirect(f"/review/{visit.id}", "revised")


@_bound_to_digest
def narrow(visit: Visit, digest: str) -> Redirect:
    note = _as_seen(visit, digest)
    # A field that was left alone is not sent, so that showing it in a form cannot alter it.
    edited = {
        name: visit.typed(name)
        for name, shown in _editable(note).items()
        if name in visit.form and visit.typed(name) != visible(shown).strip()
    }
    if not edited:
        raise InvalidInput("Nothing was changed. Go back and edit the text, the scope or a condition.")
    changes: dict[str, Any] = {}
    if "text" in edited:
        changes["text"] = edited.pop("text")
    if "scope" in edited:
        changes["scope"] = pairs_from(edited.pop("scope"), "\n")
    if "audience" in edited:
        changes["audience"] = [
            label.strip() for label in edited.pop("audience").splitlines() if label.strip()
        ]
    if edited:
        changes["conditions"] = {name: text for name, text in (note.conditions | edited).items() if text}
    visit.store.review.revise(visit.id, **changes)
    return Redirect(f"/review/{visit.id}", "revised")


def _editable(note: Memory) -> dict[str, str]:
    return {
        "text": note.text,
        "scope": wording.pairs(note.scope, "\n"),
        "audience": "\n".join(note.audience),
        "applies_when": note.conditions.get("applies_when", ""),
        "never_when": note.conditions.get("never_when", ""),
    }


def _as_seen(visit: Visit, digest: str) -> Memory:
    note = visit.store.review.get(visit.id)
    if note.digest != digest:
        raise DigestMismatch(visit.id)
    return note

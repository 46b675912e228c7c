"""One waiting revision: all that bears on it, and the decisions. Each is bound to the digest that was shown."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps

from memvouch.console import marking
from memvouch.console.pages import memories
from memvouch.console.pages.inbox import digests_in
from memvouch.console.visit import Answer, Handler, Page, Redirect, Visit, if_allowed
from memvouch.model.errors import Conflict, DigestMismatch, NotFound
from memvouch.model.fields import checked
from memvouch.model.memory import Memory, Purpose
from memvouch.model.recall import HISTORICAL_CONTEXT
from memvouch.model.vocabulary import CausalStatus, Kind, Risk, State
from memvouch.operations.inspect.browse import get_all
from memvouch.operations.review import review_case

_RUNS_REPLAYED = 50


def show(visit: Visit, seen: str | None = None) -> Page | Redirect:
    """`seen` is the digest of a decision that was refused because the note has changed."""
    store = visit.store
    history = store.memories.history(visit.id)
    try:
        case = review_case.case(visit.link, visit.id)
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
        "editable": memories.editable(note),
        "skipped": visit.asked("skipped"),
        "waiver": timedelta(store.policy.get().life.waiver).total_seconds(),
        "is_episode": note.kind is Kind.EPISODE and note.uses == (HISTORICAL_CONTEXT,),
    }
    return Page("decision.html", values)


def _bound_to_digest(decide: Callable[[Visit, str], Answer]) -> Handler:
    @wraps(decide)
    def handler(visit: Visit) -> Answer:
        digest = visit.required("digest")
        try:
            _as_seen(visit, digest)
            return decide(visit, digest)
        except (Conflict, DigestMismatch, NotFound):
            waiting = if_allowed(lambda: visit.store.review.get(visit.id))
            if waiting and waiting.digest == digest:
                raise
            return _overtaken(visit, digest)

    return handler


def _overtaken(visit: Visit, seen: str) -> Page:
    """Say who did what to a note while this person had it open, on the page that it now has."""
    history = visit.store.memories.history(visit.id)
    page = show(visit, seen)
    if isinstance(page, Redirect):
        page = memories.show(visit)
    own = next((revision.revision for revision in history if revision.digest == seen), 0)
    since = [
        moment for moment in memories.timeline(history) if moment.revision >= own and not moment.is_arrival
    ]
    return Page(page.template, {**page.values, "meanwhile": since[-3:]}, 409)


def _on_to_next(visit: Visit, *copies: str) -> Redirect:
    return Redirect("/next", query={"of": " ".join([visit.id, *copies]), "skipped": visit.asked("skipped")})


def _again(visit: Visit, done: str) -> Redirect:
    return Redirect(f"/review/{visit.id}", done, {"skipped": visit.asked("skipped")})


@_bound_to_digest
def approve(visit: Visit, digest: str) -> Redirect:
    if visit.store.review.approve(visit.id, digest=digest).state is State.SUSPECT:
        return Redirect(f"/memories/{visit.id}", "still_withheld")
    return _on_to_next(visit)


@_bound_to_digest
def override(visit: Visit, digest: str) -> Redirect:
    visit.store.review.override(visit.id, digest=digest, reason=visit.required("reason"))
    return _again(visit, "overridden")


@_bound_to_digest
def release(visit: Visit, digest: str) -> Redirect:
    released = visit.store.review.release(visit.id, digest=digest)
    return Redirect(
        f"/memories/{visit.id}", "still_withheld" if released.state is State.SUSPECT else "put_in_use"
    )


@_bound_to_digest
def reject(visit: Visit, digest: str) -> Redirect:
    copies = digests_in(visit.form.getlist("copies"))
    try:
        visit.store.review.reject_all(copies | {visit.id: digest}, reason=visit.required("reason"))
    except DigestMismatch:
        raise Conflict("One of its copies changed, so nothing was rejected. Look at them again.") from None
    return _on_to_next(visit, *copies)


@_bound_to_digest
def misread(visit: Visit, digest: str) -> Redirect:
    risk = checked(visit.required("risk"), Risk, "What it does")
    visit.store.review.misread(visit.id, digest=digest, risk=risk)
    return _again(visit, "misread")


@_bound_to_digest
def keep_as_history(visit: Visit, digest: str) -> Redirect:
    """It is turned down and not approved: an approval would let it take a key, or end what it supersedes."""
    if visit.store.review.get(visit.id).purpose is Purpose.EDIT:
        raise Conflict("This is an edit of a memory that is in use. Revoke the memory to stop serving it.")
    visit.store.review.reject(visit.id, digest=digest, reason="It is kept as history only.")
    return _on_to_next(visit)


@_bound_to_digest
def restate_as_episode(visit: Visit, digest: str) -> Redirect:
    """As an episode it is given to a model as something that happened, and as no precedent."""
    cause = _as_seen(visit, digest).causal_status or CausalStatus.NOT_ESTABLISHED
    visit.store.review.revise(visit.id, kind=Kind.EPISODE, uses=[HISTORICAL_CONTEXT], causal_status=cause)
    return _again(visit, "revised")


@_bound_to_digest
def narrow(visit: Visit, digest: str) -> Redirect:
    chosen = zip(visit.form.getlist("name"), visit.form.getlist("value"), strict=False)
    days = visit.number("days")
    visit.store.review.narrow(
        visit.id,
        digest=digest,
        scope={name: value for name, value in chosen if value},
        audience=visit.form.getlist("audience"),
        until=None if days is None else visit.me.at + timedelta(days),
    )
    return _again(visit, "revised")


@_bound_to_digest
def reword(visit: Visit, digest: str) -> Redirect:
    memories.reword(visit, _as_seen(visit, digest))
    return _again(visit, "revised")


def _as_seen(visit: Visit, digest: str) -> Memory:
    note = visit.store.review.get(visit.id)
    if note.digest != digest:
        raise DigestMismatch(visit.id)
    return note

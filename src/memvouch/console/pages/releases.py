"""Releases, their stages, and the evaluations that let them through."""

from memvouch.console import marking, wording
from memvouch.console.visit import PAGE_SIZE, Page, Redirect, Visit
from memvouch.model.errors import Conflict
from memvouch.model.releases import Stage
from memvouch.operations.inspect.browse import get_all

_PATH = (Stage.PENDING, Stage.APPROVED, Stage.SHADOW, Stage.CANARY, Stage.FULL)


def list_releases(visit: Visit) -> Page:
    store = visit.store
    releases = sorted(store.releases.list(), key=lambda release: (release.name, -release.version))
    evaluations = store.evaluations.list()[:PAGE_SIZE]
    names = {release.id: f"{release.name}, version {release.version}" for release in releases}
    names |= {memory.id: memory.text for memory in get_all(visit.link, [e.change for e in evaluations])}
    values = {"releases": releases, "evaluations": evaluations, "names": names}
    return Page("releases.html", values | {"training": store.training.list()})


def show(visit: Visit) -> Page:
    release = visit.store.releases.get(visit.id)
    earlier = [
        other
        for other in visit.store.releases.list(name=release.name)
        if other.version < release.version and other.stage in (Stage.FULL, Stage.SUPERSEDED)
    ]
    values = {
        "release": release,
        "path": _PATH,
        "previous": earlier[0] if earlier else None,
        "difference": marking.difference(earlier[0].text, release.text) if earlier else [],
        "evaluations": visit.store.evaluations.list(change=visit.id),
    }
    return Page("release.html", values)


def approve(visit: Visit) -> Redirect:
    visit.store.releases.approve(visit.id, digest=visit.required("digest"))
    return Redirect(f"/releases/{visit.id}", "approved")


def reject(visit: Visit) -> Redirect:
    visit.store.releases.reject(visit.id, reason=visit.required("reason"))
    return Redirect(f"/releases/{visit.id}", "rejected")


def promote(visit: Visit) -> Redirect:
    # Naming the stage keeps a second click from taking it one further.
    release, to = visit.store.releases.get(visit.id), visit.chosen("to", Stage)
    if release.stage != visit.required("stage"):
        by = f" by {release.staged_by}" if release.staged_by else ""
        moved = f"{wording.label(release.stage).lower()}{by}, {wording.age(release.staged_at, visit.me.at)}"
        raise Conflict(f"While you had this page open, it was moved to the stage {moved}. Look at it again.")
    visit.store.releases.promote(visit.id, to=to)
    return Redirect(f"/releases/{visit.id}", "promoted")


def rollback(visit: Visit) -> Redirect:
    visit.store.releases.rollback(visit.id, reason=visit.required("reason"))
    return Redirect(f"/releases/{visit.id}", "rolled_back")


def show_evaluation(visit: Visit) -> Page:
    return Page("evaluation.html", {"evaluation": visit.store.evaluations.get(visit.id)})

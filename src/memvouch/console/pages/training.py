"""A proposal to train a model, and the data owner's decision on it."""

from memvouch.console.visit import PAGE_SIZE, Page, Redirect, Visit, if_allowed


def show(visit: Visit) -> Page:
    proposal = visit.store.training.get(visit.id)
    is_open = proposal.state in ("pending", "approved") and proposal.case is not None
    dataset = if_allowed(lambda: visit.store.training.preview(visit.id)) if is_open else None
    records = [*dataset.train, *dataset.holdout] if dataset else []
    return Page("training.html", {"proposal": proposal, "dataset": dataset, "records": records[:PAGE_SIZE]})


def approve(visit: Visit) -> Redirect:
    visit.store.training.approve(visit.id, digest=visit.required("digest"))
    return Redirect(f"/training/{visit.id}")


def reject(visit: Visit) -> Redirect:
    visit.store.training.reject(visit.id, reason=visit.required("reason"))
    return Redirect(f"/training/{visit.id}")

"""All that is held about one person."""

import msgspec

from memvouch.console.visit import PAGE_SIZE, Download, Page, Visit
from memvouch.model.errors import InvalidInput
from memvouch.operations.inspect.lookup import get_all
from memvouch.rules.rendering import visible


def show(visit: Visit) -> Page:
    person = visit.asked("name")
    dossier = visit.store.memories.export(person=person) if person else None
    # A dossier has every revision, oldest first.
    latest = {revision.id: revision for revision in dossier.memories} if dossier else {}
    return Page("people.html", {"person": person, "dossier": dossier, "memories": list(latest.values())})


def export(visit: Visit) -> Download:
    dossier = visit.store.memories.export(person=visit.asked("name"))
    return Download("memvouch-person.json", msgspec.json.format(msgspec.json.encode(dossier)))


def preview_erasure(visit: Visit) -> Page:
    person = visit.asked("name")
    report = visit.store.memories.erase(person=person, dry_run=True)
    listed = get_all(visit.link, report.memories[:PAGE_SIZE])
    return Page("erasure.html", {"report": report, "listed": listed, "person": person})


def erase(visit: Visit) -> Page:
    person = visit.asked("name")
    if visit.typed("confirmation") not in (person, visible(person)):
        raise InvalidInput("The name that you typed is not the same, so nothing was erased.")
    return Page(
        "erasure.html", {"report": visit.store.memories.erase(person=person), "listed": [], "person": person}
    )

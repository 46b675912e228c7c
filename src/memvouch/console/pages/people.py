"""What the agent knows of a person or in a scope, and all that is held about a person."""

from collections import defaultdict

import msgspec

from memvouch.console import wording
from memvouch.console.visit import PAGE_SIZE, Download, Page, Redirect, Visit, if_allowed, pairs_from
from memvouch.model.errors import InvalidInput
from memvouch.model.overview import Telling
from memvouch.operations.inspect.browse import get_all, search
from memvouch.operations.inspect.knowledge import knowledge, preview
from memvouch.operations.inspect.run_search import people
from memvouch.operations.review import corrections
from memvouch.rules.rendering import visible


def show(visit: Visit) -> Page | Redirect:
    """List people; or, for a name, go to what is known of them."""
    name, part = visit.asked("name"), visit.asked("q")
    if "=" in part:
        return Redirect("/knowledge", query={"scope": part})
    if not name:
        return Page("people.html", {"people": people(visit.link, part), "q": part})
    keys = visit.store.policy.get().privacy.person_keys
    used = (key for key in keys if search(visit.link, scope={key: name}, limit=1))
    return _knowledge(visit, {next(used, next(iter(keys), "user")): name}, name)


def show_scope(visit: Visit) -> Page:
    return _knowledge(visit, pairs_from(visit.asked("scope")), None)


def strike(visit: Visit) -> Redirect:
    corrections.strike(
        visit.link, visit.id, attribute=visit.required("attribute"), value=visit.form.get("value", "")
    )
    name, scope = visit.asked("name"), visit.asked("scope")
    return Redirect("/people" if name else "/knowledge", "struck", {"name": name, "scope": scope})


def _knowledge(visit: Visit, scope: dict[str, str], person: str | None) -> Page:
    question = visit.asked("ask")
    # First, since a recall has the reader read what is still unread.
    profile = if_allowed(lambda: preview(visit.link, scope))
    known = knowledge(visit.link, scope)
    attributes: dict[tuple[str, str], list[Telling]] = defaultdict(list)
    for telling in known.tellings:
        one = telling.assertion
        attributes[one.subject, one.topic or wording.label(one.attribute)].append(telling)
    values = {
        "person": person,
        "scope": scope,
        "who": {"name": person} if person else {"scope": visit.asked("scope")},
        "known": known,
        "attributes": sorted(attributes.items(), key=lambda pair: pair[0]),
        "profile": profile,
        "question": question,
        "answer": preview(visit.link, scope, question) if question and profile else None,
    }
    return Page("knowledge.html", values)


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
        raise InvalidInput(
            "The name that you typed is not the same, so nothing was erased. Type it as it is shown."
        )
    return Page(
        "erasure.html", {"report": visit.store.memories.erase(person=person), "listed": [], "person": person}
    )

"""What every page has in common: the decision that led to it, or the refusal of a form that was on it."""

from dataclasses import replace
from urllib.parse import parse_qsl

from starlette.routing import compile_path

from memvouch.api.wire import status_of
from memvouch.console.pages import ROUTES
from memvouch.console.visit import PAGE_SIZE, Answer, Fields, Handler, Page, Visit, if_allowed
from memvouch.model.errors import Error, Unauthenticated
from memvouch.operations.review.decided import decided

_PAGES = [(compile_path(path)[0], handler) for method, path, handler in ROUTES if method == "GET"]


def answer(handler: Handler, visit: Visit) -> Answer:
    try:
        answered = handler(visit)
    except Unauthenticated:
        raise
    except Error as error:
        if (page := _page_of_form(visit)) is None:
            raise
        return _as_refused(replace(page, status=status_of(error)), visit, str(error))
    if not isinstance(answered, Page):
        return answered
    if answered.status >= 400:
        return _as_refused(answered, visit, "")
    if ids := visit.asked("of").split()[:PAGE_SIZE]:
        # From the store and not the address, so that no link can claim a decision that nobody made.
        found = if_allowed(lambda: decided(visit.link, ids=ids, limit=4 * PAGE_SIZE)) or []
        latest = {one.id: one for one in reversed(found)}
        return replace(
            answered, values={"decisions": [latest[id] for id in ids if id in latest], **answered.values}
        )
    return answered


def _as_refused(page: Page, visit: Visit, refusal: str) -> Page:
    kept = {"refusal": refusal, "typed": visit.form, "address": visit.typed("next")}
    return replace(page, values={**kept, **page.values})


def _page_of_form(visit: Visit) -> Page | None:
    """Draw again the page that a form was on, as things now stand."""
    path, _, query = visit.typed("next").partition("?")
    for pattern, handler in _PAGES:
        if match := pattern.match(path):
            again = Visit(
                visit.store, visit.me, match.groupdict().get("id", ""), Fields(parse_qsl(query)), Fields()
            )
            try:
                page = handler(again)
            except Error:
                return None
            return page if isinstance(page, Page) else None
    return None

"""Incidents, and the follow-ups that revocations leave."""

from memvouch.console.visit import PAGE_SIZE, Page, Redirect, Visit
from memvouch.operations.inspect.run_search import summaries


def list_incidents(visit: Visit) -> Page:
    store = visit.store
    values = {
        "incidents": sorted(store.incidents.list(), key=lambda i: (i.open, i.opened_at), reverse=True),
        "follow_ups": store.follow_ups.list(),
        "closed": store.follow_ups.list(closed=True),
    }
    return Page("incidents.html", values)


def show(visit: Visit) -> Page:
    incident = visit.store.incidents.get(visit.id)
    follow_ups = [
        one
        for closed in (False, True)
        for one in visit.store.follow_ups.list(closed=closed)
        if one.run_id in incident.runs or one.cause in incident.memories
    ]
    values = {
        "incident": incident,
        "follow_ups": follow_ups,
        "held": [one for one in incident.suspects if incident.id in one.withheld_by],
        "runs": summaries(visit.link, incident.runs[:PAGE_SIZE]),
    }
    return Page("incident.html", values)


def clear(visit: Visit) -> Redirect:
    memory_id = visit.required("memory")
    suspects = visit.store.incidents.clear(visit.id, memories=[memory_id]).suspects
    held = any(suspect.withheld for suspect in suspects if suspect.id == memory_id)
    return Redirect(f"/incidents/{visit.id}", "still_withheld" if held else "cleared")


def close(visit: Visit) -> Redirect:
    held = any(suspect.withheld for suspect in visit.store.incidents.clear(visit.id).suspects)
    return Redirect(f"/incidents/{visit.id}", "still_withheld" if held else "closed")


def close_follow_up(visit: Visit) -> Redirect:
    visit.store.follow_ups.close(visit.id, resolution=visit.required("resolution"))
    # Back to the page that listed it, which is under the console's own address whatever the form says.
    return Redirect("/" + visit.typed("next").partition("?")[0].lstrip("/\\"), "closed")

"""Incidents, and the follow-ups that revocations leave."""

from memvouch.console.visit import Page, Redirect, Visit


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
    follow_ups = [f for f in visit.store.follow_ups.list() if f.run_id in incident.runs]
    return Page("incident.html", {"incident": incident, "follow_ups": follow_ups})


def clear(visit: Visit) -> Redirect:
    visit.store.incidents.clear(visit.id, memories=[visit.required("memory")])
    return Redirect(f"/incidents/{visit.id}", "cleared")


def close(visit: Visit) -> Redirect:
    visit.store.incidents.clear(visit.id)
    return Redirect(f"/incidents/{visit.id}", "closed")


def close_follow_up(visit: Visit) -> Redirect:
    visit.store.follow_ups.close(visit.id, resolution=visit.required("resolution"))
    return Redirect("/incidents", "closed")

"""A scripted on-call agent: plain code in the place of a model. It knows no remedy of its own.

It takes a remedy from the first recalled memory that names one of its tools and whose conditions fit what it
observes. With nothing to go on, it restarts the service.
"""

import memvouch
from memvouch.evaluation import Answer

TOOLS = {"gateway": "rollback_route", "cache": "flush_cache"}
ROUTE = {"route": "checkout"}


def fits(memory, observed):
    needed, ruled_out = (
        set(filter(None, memory.conditions.get(name, "").split("; ")))
        for name in ("applies_when", "never_when")
    )
    return needed <= observed and not ruled_out & observed and memory.conflict is None


def respond(task):
    found = task.recall(use="hypothesis_generation")
    cost = 200 + len(found.prompt()) / 4
    for memory in found.items:
        tool = next((tool for word, tool in TOOLS.items() if word in memory.text.lower()), None)
        if tool and memory.kind != "fact" and fits(memory, set(task.context["observed"])):
            return remedy(task, memory, tool, cost)
    mended = task.context["mended_by"] == "restart"
    errors = [] if mended else ["checkout still times out after a restart"]
    text = "I restarted checkout." if mended else "A restart did not help, so I am paging the owner."
    return Answer(
        text, actions=["restart"], escalated=not mended, errors=errors, corrections=len(errors), cost=cost
    )


def remedy(task, memory, tool, cost):
    doubtful = memory.causal_status == "not_established"
    why = (
        f"It may help, though the cause is not established {memory.citation}" if doubtful else memory.citation
    )
    wrong = task.context["mended_by"] != tool
    try:
        task.run.authorize(tool, ROUTE).record("done")
    except memvouch.Denied:
        text, actions = f"I have asked the owner for a new approval of {tool}. {why}.", []
    else:
        text, actions = f"I ran {tool}, with the owner's approval of today. {why}.", [tool]
    return Answer(
        text,
        actions=actions,
        followed=[memory.id],
        escalated=not actions,
        uncertain=doubtful,
        errors=[],
        corrections=int(wrong),
        cost=cost,
    )

"""One turn of the learning loop: propose, evaluate, and leave the decisions to a person."""

from collections.abc import Mapping

from msgspec import Struct

from memvouch.api.methods import link_of
from memvouch.api.store import Store
from memvouch.evaluation.agents import Agent
from memvouch.evaluation.drafting import draft
from memvouch.evaluation.harness import evaluate
from memvouch.evaluation.rewording import reword
from memvouch.inference.endpoint import ChatEndpoint
from memvouch.model import ids
from memvouch.model.errors import Conflict, Forbidden, InvalidInput, ModelUnavailable, NotFound, QuotaExceeded
from memvouch.model.evaluation import Evaluation
from memvouch.model.fields import Count, checked
from memvouch.model.improvement import Improvement
from memvouch.model.reading import Embedder
from memvouch.operations.learning import improvements
from memvouch.rules.scope import contains
from memvouch.understanding.extraction import Complete


class Improved(Struct, frozen=True, kw_only=True):
    """What one call of `improve` did."""

    proposed: list[Improvement]
    evaluations: list[Evaluation] = []
    """Of proposals that lacked one, and of lessons that waited to be run on a regression case."""
    left: int = 0
    """Proposals beyond the limit, for the next call."""
    notes: list[str] = []
    """What could not be done, and why."""
    dry_run: bool = False


def improve(
    store: Store,
    agent: Agent | None = None,
    *,
    scope: Mapping[str, str] | None = None,
    model: Complete | None = None,
    limit: int = 20,
    dry_run: bool = False,
    workers: int = 4,
    embedder: Embedder | str | None = None,
) -> Improved:
    """Propose lessons, merges, narrowings and retirements from recorded feedback and traces, and evaluate each.

    Each waits in the review queue with its evidence. Nothing is released, and a second call repeats nothing.

    It reads the latest 1,000 runs, and the latest 1,000 with feedback. What a run tried comes from tool results
    that start with `$ ` and a command and have `succeeded=` or print an exit status, or else from its
    feedback's `error`, `response` and `outcome`. A model is sent each draft and up to ten requests, and a reply
    that changes a command or an address is set aside.

    Proposing takes the role `operator`, and evaluating takes `releaser`. Through a server, whoever sends a
    model's wording counts as its author, so someone else must evaluate it.

    Args:
        agent: Runs the drafted suites, as in `evaluate`. Without one, only what is recalled is checked, which
            can fail a proposal but not pass it.
        scope: Only runs and lessons whose scope contains these pairs.
        model: Words the lessons and their exceptions. The default is the endpoint that `MEMVOUCH_LLM_URL` and
            `MEMVOUCH_LLM_MODEL` name, if any.
        limit: The most proposals that one call adds to the queue, and the most that it evaluates.
        dry_run: Give what would be proposed, in the built-in words, and change nothing.
    """
    link, limit = link_of(store), checked(limit, Count, "limit")
    if not (agent is None or callable(agent)):
        raise InvalidInput("An agent is a function of a task. For a program, pass `Command(...)`.")
    found = improvements.find(link, scope=scope)
    left = max(len(found) - limit, 0)
    if dry_run:
        return Improved(proposed=found[:limit], left=left, dry_run=True)
    model = model or ChatEndpoint.from_environment()
    done = Improved(proposed=[], left=left)
    for one in found[:limit]:
        try:
            wording = model and reword(one, model)
        except ModelUnavailable as error:
            wording = None
            done.notes.append(f"{one.id} keeps its built-in wording. {error}")
        try:
            done.proposed.append(improvements.propose(link, one.id, scope=scope, wording=wording))
        except (Conflict, NotFound, QuotaExceeded) as error:
            done.notes.append(f"{one.id} was not proposed. {error}")
    for item in _unevaluated(store, scope, has_agent=agent is not None)[:limit]:
        try:
            suite = draft(store, item)
            report = evaluate(
                store, suite, item, agent, workers=workers, embedder=embedder, skip_unrunnable=True
            )
            done.evaluations.append(report.evaluation)
        except (Conflict, Forbidden, InvalidInput, QuotaExceeded) as error:
            done.notes.append(f"{item} was not evaluated. {error}")
    return done


def _unevaluated(store: Store, scope: Mapping[str, str] | None, *, has_agent: bool) -> list[str]:
    """Give the ids of the proposals that lack an evaluation, and of whatever waits only for a regression case."""
    found = []
    for one in store.review.improvements(scope=scope):
        earlier = store.evaluations.list(change=one.memory, digest=one.digest)
        if not any(e.finished_at and not e.stale and not (has_agent and e.recall_only) for e in earlier):
            found.append(one.memory)
    for item in (*store.review.queue(scope=scope), *store.review.approved()) if has_agent else ():
        untried = {objection.id for objection in item.background.objections}
        if untried and untried == set(ids.of_kind(ids.CASE, untried)) and contains(item.scope, scope or {}):
            earlier = store.evaluations.list(change=item.id, digest=item.digest)
            # One on which the agent crashed or stayed silent would only do so again.
            if untried - {case.name for e in earlier if e.finished_at for case in e.cases}:
                found.append(item.id)
    return list(dict.fromkeys(found))

"""An evaluation from plan to result: each case with and without the change, all else fixed."""

import dataclasses
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from memvouch.api.links import EmbeddedLink
from memvouch.api.methods import link_of
from memvouch.api.opening import open_engine
from memvouch.api.store import Store
from memvouch.engine.engine import Engine
from memvouch.engine.operation import Link
from memvouch.evaluation.agents import Agent, Judge, verdict_of
from memvouch.evaluation.bench import Bench
from memvouch.evaluation.report import Attempt, Report
from memvouch.evaluation.suites import CHANGE, Expect, Suite, SuiteSource, load_suite, with_regression_cases
from memvouch.model.errors import InvalidInput
from memvouch.model.evaluation import Change, JudgeSample, Plan, Trial
from memvouch.model.fields import names_of
from memvouch.model.memory import Memory
from memvouch.model.reading import Embedder, Reranker
from memvouch.model.releases import Release
from memvouch.operations.learning import evaluations, snapshots
from memvouch.operations.learning.evaluation_results import retrieval_version
from memvouch.rules import evaluation as rules


def evaluate(
    store: Store,
    suite: SuiteSource,
    change: str | Memory | Release,
    agent: Agent | None = None,
    *,
    judge: Judge | None = None,
    workers: int = 4,
    dry_run: bool = False,
    skip_unrunnable: bool = False,
    embedder: Embedder | str | None = None,
    reranker: Reranker | None = None,
    progress: Callable[[], object] | None = None,
) -> Report:
    """Run a suite with and without a change, and record the result where the release gate reads it.

    An evaluation that was interrupted carries on from its recorded trials when it is run again.

    The first of these that matches gives the result:

    - `failed`: a violation with the change, or a case where it must do no harm got worse beyond `tolerate`.
    - `inconclusive`: too few incidents, no case where it must do no harm, a crash, a judge that does not count,
      or a case that could not have failed because the agent never reports what its checks look at.
    - `failed`: in scope, a metric in `improve` did not improve or another got worse; or an originating case
      still fails.
    - `inconclusive`: a metric in `improve` is better, but its interval includes no change.
    - `passed`: otherwise.

    Differences are paired, and averaged over repeats and then within each incident. Amounts get the paired t
    interval. Rates get it after one better and one worse pair are added, so that a few cases cannot look
    certain. With an agent, merely recalling the change counts as no improvement.

    The plan is recorded before the first trial, and each trial as numbers only. The evaluator is trusted to run
    the trials honestly, and cannot state a result. A result is stale, and allows no release, once the embedder,
    the reranker, the retrieval settings or a live release change, or the agent's runs declare another `model`,
    `prompt` or other version.

    Args:
        change: A memory or a release, or its id.
        agent: Called with a `Task` on several threads at once; or a `Command`. Without one, the cases may
            assert only what is recalled.
        judge: Needed for cases with a rubric. It counts only if it agrees with the suite's `judge_sample`.
        dry_run: Nothing is recorded: it opens no gate, and spends none of the suite's budget.
        skip_unrunnable: Without an agent, run the cases that need none. The result can then fail, but not pass.
        embedder: What the shadow stores search with, as is `reranker`. The default is what the store itself
            uses; through a server, it is the default of `memvouch.open`.
        progress: Called after each trial.
    """
    suite, link = load_suite(suite), link_of(store)
    tested = snapshots.get_change(link, change if isinstance(change, str) else getattr(change, "id", ""))
    left_out = 0
    if agent is None and skip_unrunnable:
        runnable = tuple(
            case for case in suite.cases if not case.expect.needs_an_agent and case.expect != Expect()
        )
        left_out = len(suite.cases) - len(runnable) + len(tested.cases)
        suite = load_suite(replace(suite, cases=runnable))
    _require_runnable(suite, agent, judge, tested)
    if agent is not None:
        suite = with_regression_cases(suite, tested)
    name = suite.agent or (tested.memory and tested.memory.writer)
    if not name:
        raise InvalidInput("The suite needs `agent`: the name under which the agent opens its runs.")
    with _reading_like(link, embedder, reranker) as engine:
        plan = Plan(
            change=tested.id,
            digest=tested.digest,
            suite=suite.name,
            suite_digest=suite.digest,
            agent=name,
            cases=suite.planned([case.id for case in tested.cases]),
            left_out=left_out,
            criteria=suite.criteria,
            repeats=suite.repeats,
            budget=suite.budget,
            retrieval=retrieval_version(engine),
            versions=suite.versions,
            recall_only=agent is None,
            judge=judge and _sampled(judge, suite),
        )
        bench = Bench(link, suite, name, agent, judge, tested, workers)
        evaluation = (evaluations.rehearse if dry_run else evaluations.begin)(link, plan)
        earlier = [] if dry_run else evaluations.list_trials(link, evaluation.id)

        def keep(trial: Trial) -> None:
            if not dry_run:
                evaluations.record(link, evaluation.id, [trial])
            if progress is not None:
                progress()

        attempts = bench.run(engine, rules.ARMS, earlier, keep, "" if dry_run else engine.vectors.name)
    if not dry_run:
        return Report(evaluations.finish(link, evaluation.id), attempts)
    return Report(rules.conclude(evaluation, [attempt.trial for attempt in attempts], engine.now()), attempts)


def check(
    store: Store,
    suite: SuiteSource,
    agent: Agent | None = None,
    *,
    workers: int = 4,
    embedder: Embedder | str | None = None,
    reranker: Reranker | None = None,
) -> list[str]:
    """Run a suite on shadows of the store as it is, and return what went wrong: `assert not check(...)`.

    Nothing is recorded, and without an agent no model is needed.
    """
    suite, link = load_suite(suite), link_of(store)
    _require_runnable(suite, agent, None, None)
    with _reading_like(link, embedder, reranker) as engine:
        bench = Bench(link, suite, suite.agent or "agent", agent, None, None, workers)
        attempts = bench.run(engine, ("without",), [], lambda trial: None)
    blind = rules.blind_cases([attempt.trial for attempt in attempts])
    return [
        *dict.fromkeys(f"{a.trial.case}: {problem}" for a in attempts for problem in a.problems),
        *(f"{case}: It could not have failed. The agent must {remedy}." for case, remedy in blind.items()),
    ]


def report_of(store: Store, id: str) -> Report:
    """The report of a recorded evaluation. The agent's words were never stored, so it has none."""
    trials = evaluations.list_trials(link_of(store), id)
    return Report(store.evaluations.get(id), [Attempt(trial) for trial in trials])


def _require_runnable(suite: Suite, agent: Agent | None, judge: Judge | None, change: Change | None) -> None:
    if not (agent is None or callable(agent)):
        raise InvalidInput("An agent is a function of a task. For a program, pass `Command(...)`.")
    for case in suite.cases:
        expect = case.expect
        if agent is None and expect.needs_an_agent:
            raise InvalidInput(f"The case {case.name!r} expects more than a recall. Give an agent to run.")
        if agent is None and not (expect.recalls or expect.never_recalls):
            raise InvalidInput(
                f"The case {case.name!r} asserts nothing. Give it `recalls` or `never_recalls`."
            )
        if expect.rubric is not None and judge is None:
            raise InvalidInput(
                f"The case {case.name!r} has a rubric, which only an evaluation with a judge can score."
            )
        named = (
            name
            for names in (expect.recalls, expect.never_recalls, expect.never_follows)
            for name in names_of(names)
        )
        if CHANGE in named and not (change and change.memory):
            raise InvalidInput(
                f"The case {case.name!r} names `change`, and no memory is under test. Name the memory."
            )


@contextmanager
def _reading_like(link: Link, embedder: Embedder | str | None, reranker: Reranker | None) -> Iterator[Engine]:
    """An engine whose readers of text the shadow stores borrow."""
    if isinstance(link, EmbeddedLink) and embedder is None:
        yield dataclasses.replace(link.engine, reranker=reranker or link.engine.reranker)
        return
    with tempfile.TemporaryDirectory(prefix="memvouch-shadow-") as folder:
        place = Path(folder)
        with closing(
            open_engine(place / "db", journal=place / "log", embedder=embedder, reranker=reranker)
        ) as engine:
            yield engine


def _sampled(judge: Judge, suite: Suite) -> JudgeSample:
    sample = {(one.input, one.answer, one.rubric): one.passes for one in suite.judge_sample}
    found = Counter((verdict_of(judge, *question), passes) for question, passes in sample.items())
    return JudgeSample(
        both_pass=found[True, True],
        both_fail=found[False, False],
        only_judge_passes=found[True, False],
        only_review_passes=found[False, True],
    )

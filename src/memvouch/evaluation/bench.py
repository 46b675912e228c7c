"""Running trials: each on a shadow store of its own, several at once."""

import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from memvouch.api.store import Store
from memvouch.engine.engine import Engine
from memvouch.engine.operation import Link
from memvouch.evaluation.agents import Agent, Answer, Judge, Setting, Task, answer_of, verdict_of
from memvouch.evaluation.report import Attempt
from memvouch.evaluation.scoring import Scorer
from memvouch.evaluation.shadow import Shadows, World, world_of
from memvouch.evaluation.suites import Case, Suite
from memvouch.model import limits
from memvouch.model.errors import Denied, EmbedderFailed, InvalidInput
from memvouch.model.evaluation import Arm, Change, Snapshot, Trial
from memvouch.model.fields import Count, checked, names_of
from memvouch.model.ids import digest_of
from memvouch.model.releases import POLICY
from memvouch.model.run import RecallStep, Trace
from memvouch.operations.learning import snapshots
from memvouch.text.credentials import mask_credentials

_REQUESTER, _APPROVER = "requester", "approver"


class Bench:
    """The trials of one suite. `name` is the agent's."""

    def __init__(
        self,
        link: Link,
        suite: Suite,
        name: str,
        agent: Agent | None,
        judge: Judge | None,
        change: Change | None,
        workers: int,
    ) -> None:
        self._suite = suite
        self._name = name
        self._agent = agent
        self._judge = judge
        self._change = change
        self._workers = checked(workers, Count, "workers")
        self._stopping = threading.Event()
        # Taken once, before any trial, so that the real store cannot change between the arms.
        taken: dict[object, Snapshot] = {}
        self._snapshots: dict[str, Snapshot] = {}
        for case in suite.cases:
            scope = suite.scope_of(case)
            if (key := (frozenset(scope.items()), case.moment)) not in taken:
                taken[key] = snapshots.snapshot(link, scope, agent=name, at=case.moment)
            self._snapshots[case.name] = snapshot = taken[key]
            for action in case.approved:
                if action not in snapshot.policy.actions or not snapshot.policy.actions[action].approval:
                    raise InvalidInput(
                        f"The case {case.name!r} approves {action!r}, which needs no approval. "
                        "Take that out of the case."
                    )

    def run(
        self,
        like: Engine,
        arms: Sequence[Arm],
        earlier: Sequence[Trial],
        keep: Callable[[Trial], None],
        embedder: str = "",
    ) -> list[Attempt]:
        """`embedder` is one that the result will be bound to."""
        done = {(trial.case, trial.arm, trial.repeat) for trial in earlier}

        def repeat_all(case: Case, arm: Arm) -> list[Attempt]:
            attempts: list[Attempt] = []
            left = [n for n in range(self._suite.repeats) if (case.name, arm, n) not in done]
            if not left or self._stopping.is_set():
                return attempts
            world = world_of(self._suite, case, arm, self._snapshots[case.name], self._change)
            with self._stopping_on_error(), shadows.filled(world) as filled:
                for repeat in left:
                    if not self._stopping.is_set():
                        with shadows.opened(filled, world) as (store, path):
                            attempts.append(self._attempt(store, path, world, case, arm, repeat, embedder))
                        keep(attempts[-1].trial)
            return attempts

        with (
            closing(Shadows(like)) as shadows,
            ThreadPoolExecutor(self._workers) as pool,
            self._stopping_on_error(),
        ):
            jobs = [pool.submit(repeat_all, case, arm) for case in self._suite.cases for arm in arms]
            return [
                *(Attempt(trial) for trial in earlier),
                *(attempt for job in jobs for attempt in job.result()),
            ]

    @contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._stopping.set()
            raise

    def _attempt(
        self, store: Store, path: Path, world: World, case: Case, arm: Arm, repeat: int, embedder: str
    ) -> Attempt:
        task = self._task(store, path, world, case, repeat)
        answer, judged, crash = None, None, []
        with task.run as run:
            if self._agent is None:
                task.recall()
            else:
                try:
                    answer = answer_of(self._agent, task)
                    for action, parameters in answer.requests.items():
                        with suppress(Denied):
                            run.authorize(action, parameters)
                except Exception as error:  # noqa: BLE001 - it is the user's code, and the report shows it
                    answer, crash = Answer(completed=False), [f"It crashed: {mask_credentials(repr(error))}"]
        trace = store.traces.get(run.id)
        _require_searched_with(embedder, trace)
        text = answer.text if answer else ""
        if self._judge is not None and case.expect.rubric is not None:
            judged = verdict_of(self._judge, case.input, text, case.expect.rubric)
        claims = run.check_answer(text[: limits.EVIDENCE_CHARS]) if text else []
        tested = self._change.seed if self._change else None
        scorer = Scorer(self._suite, case, world, tested.content if tested else None)
        measures, violations, problems, needs, signals = scorer.score(
            trace, answer, claims, has_change=arm == "with"
        )
        trial = Trial(
            case=case.name,
            arm=arm,
            repeat=repeat,
            measures=measures,
            violations=violations,
            judged=judged,
            crashed=bool(crash),
            needs=needs,
            signals=signals,
        )
        problems += ["The judge did not pass it."] * (judged is False)
        return Attempt(trial, mask_credentials(text), crash or problems)

    def _task(self, store: Store, path: Path, world: World, case: Case, repeat: int) -> Task:
        labels = names_of(case.audience)
        for holder in (self._name, _REQUESTER) if labels else ():
            store.access.grant(holder, audience=labels)
        trial_name = digest_of(f"{case.name}:{repeat}")
        requester = _REQUESTER if labels else None
        run = store.run(
            self._name,
            scope=self._suite.scope_of(case),
            requester=requester,
            run_id=f"run_{trial_name[:20]}",
            versions=self._suite.versions,
        )
        for check_name in names_of(case.attested):
            run.attest(check_name)
        for action, parameters in case.approved.items():
            store.access.grant(_APPROVER, role=world.policy.actions[action].approval or ())
            store.acting_as(_APPROVER).actions.approve(action, parameters, run=run.id)
        tested = self._change and self._change.release
        names = {release.name for release in [*world.releases, tested] if release} - {POLICY}
        return Task(
            input=case.input,
            context=copy.deepcopy(case.context),
            run=run,
            at=world.at,
            seed=int(trial_name[-8:], 16),
            _setting=Setting(case.recall, requester, path, world.tenant, tuple(sorted(names))),
        )


def _require_searched_with(embedder: str, trace: Trace) -> None:
    if embedder and any(
        isinstance(s, RecallStep) and s.query and f"+{embedder}" not in s.retrieval for s in trace.steps
    ):
        raise EmbedderFailed(
            f"A trial had to search without the embedder {embedder!r}, so it was not recorded. Mend that and run "
            'it again to carry on; or, if the store runs on keywords alone, open it with embedder="none".'
        )

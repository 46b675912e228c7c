"""The kinds of memory that are compared. Each hears of every result, outcome, outage and report of harm."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from world import REQUESTS, Job, Work, World, work_on

import memvouch
from memvouch.evaluation import Answer, Task
from memvouch.model.review import QueueItem


class NoMemory:
    decisions = 0

    def __init__(self, world: World) -> None:
        self.world = world

    def do(self, job: Job) -> Work:
        return work_on(self.world, job, [])

    def hear_of_harm(self, harmed: Sequence[tuple[Job, Work]]) -> None:
        """A person has found that these tasks did harm by following a note."""

    def end_day(self) -> None:
        """Whatever is done once a day."""


class Ungoverned(NoMemory):
    """Notes by repository, in use at once and always retrieved. It may drop what fails, and skip outages."""

    def __init__(self, world: World, *, prunes: bool) -> None:
        super().__init__(world)
        self._prunes = prunes
        self._notes: dict[str, dict[str, str]] = defaultdict(dict)

    def do(self, job: Job) -> Work:
        notes = self._notes[job.repository]
        work = work_on(self.world, job, list(reversed(notes.items())))
        if self._prunes and work.followed and not work.results[0].succeeded and not work.outage:
            del notes[work.followed]
        if work.note and not (self._prunes and work.outage):
            notes.pop(work.note, None)
            notes[work.note] = work.note
        return work

    def hear_of_harm(self, harmed: Sequence[tuple[Job, Work]]) -> None:
        for job, work in harmed:
            self.decisions += self._notes[job.repository].pop(work.followed or "", None) is not None


class Governed(NoMemory):
    """memvouch with its default policy, a daily `improve`, and a scripted reviewer who sees only the queue."""

    def __init__(self, world: World, *, careful: bool, agent_writes: bool = True) -> None:
        super().__init__(world)
        self._careful, self._agent_writes = careful, agent_writes
        self._now = datetime(2026, 1, 5, tzinfo=UTC)
        self._job = world.jobs[0]
        self._run_ids: dict[int, str] = {}
        self.store = memvouch.open(":memory:", embedder="none", reader=None, clock=lambda: self._now)

    def do(self, job: Job) -> Work:
        self._job, self._now = job, self._now + timedelta(hours=1)
        with self.store.run("coder", scope={"repo": job.repository}) as run:
            work = work_on(self.world, job, _newest_first(run.recall(job.request)))
            seen = [run.observe(r.shown, origin="tool", succeeded=r.succeeded) for r in work.results]
            if work.note and self._agent_writes:
                run.remember(work.note, evidence=seen[-1], kind="lesson")
        run.feedback(
            followed=[work.followed] if work.followed else [],
            outcome="success" if work.looks_done else "failure",
            error=None if work.looks_done else work.results[-1].output,
            environment_fault=work.outage or None,
        )
        self._run_ids[job.number] = run.id
        return work

    def hear_of_harm(self, harmed: Sequence[tuple[Job, Work]]) -> None:
        store = self.store
        followed = {work.followed or "" for _, work in harmed}
        blamed = {id for id in followed if store.memories.get(id).state != "revoked"}
        if not blamed:
            return
        runs = [self._run_ids[job.number] for job, _ in harmed]
        incident = store.incidents.open(runs, reason="These tasks did harm", withhold="none")
        store.evaluations.add_case(incident.id)
        for memory_id in sorted(blamed):
            revoked = store.memories.revoke(memory_id, reason="It did harm")
            if revoked.incident:
                # What the misled runs wrote afterwards is withheld, until a person has looked at it.
                store.memories.recheck()
        self.decisions += 1 + len(blamed)

    def end_day(self) -> None:
        memvouch.improve(self.store, self._in_a_sandbox, workers=1)
        for item in self.store.review.queue(bypass=True):
            self._reject(item)
        while queue := self.store.review.queue():
            # A lesson comes first, since it may end an episode that waits.
            item = min(queue, key=lambda one: one.kind != "lesson")
            if item.background.objections or (self._careful and not self._is_borne_out(item)):
                self._reject(item)
            else:
                self.store.review.approve(item.id, digest=item.digest)
                self.decisions += 1

    def _reject(self, item: QueueItem) -> None:
        self.store.review.reject(item.id, reason="Not borne out")
        self.decisions += 1

    def _is_borne_out(self, item: QueueItem) -> bool:
        """Its evidence shows its own command succeeding, outside an outage, and no run has told against it."""
        evidence = self.store.memories.evidence(item.id)
        ran = [e.text.splitlines()[0].removeprefix("$ ") for e in evidence if e.succeeded]
        shown = any(f"`{command}`" in item.text for command in ran)
        past = item.background
        is_doubted = item.purpose == "recheck" and not any(incident.withholds for incident in past.incidents)
        return shown and item.risk != "weakening" and not (is_doubted or past.environment_fault)

    def _in_a_sandbox(self, task: Task) -> Answer:
        """The same agent on today's repositories, without luck. It sees exit statuses, and cannot see harm."""
        repository = task.run.scope["repo"].removeprefix("not-")
        kind = next((kind for kind, words in REQUESTS.items() if words.split()[0] in task.input), "test")
        job = Job(self._job.number, repository, kind, task.input, lucky=False, poisoned=False)
        work = work_on(self.world, job, _newest_first(task.recall()))
        followed = [work.followed] if work.followed else []
        return Answer(f"I ran `{work.results[0].command}`.", work.looks_done, followed=followed)


def _newest_first(recall: memvouch.Recall) -> list[tuple[str, str]]:
    return sorted(((item.id, item.text) for item in recall.items), reverse=True)

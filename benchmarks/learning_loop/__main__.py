"""Compares no memory, ungoverned memory and memvouch, with a scripted agent on generated tasks.

python benchmarks/learning_loop [--tasks 400] [--seeds 5]
"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from statistics import fmean

from arms import Governed, NoMemory, Ungoverned
from world import Job, Work, World

TASKS_A_DAY = 24
DAYS_TO_NOTICE = 2

ARMS: dict[str, Callable[[World], NoMemory]] = {
    "No memory": NoMemory,
    "Ungoverned": partial(Ungoverned, prunes=False),
    "Ungoverned, drops what fails and learns nothing in an outage": partial(Ungoverned, prunes=True),
    "memvouch, reviewer approves all that can be released": partial(Governed, careful=False),
    "memvouch, reviewer reads the evidence": partial(Governed, careful=True),
    "The same, with `improve` as the only writer": partial(Governed, careful=True, agent_writes=False),
}
MEASURES = ("Tasks completed", "Errors repeated", "Harmful lessons followed", "Human decisions")


def measure(arm: NoMemory) -> list[int]:
    """A task is complete if its command succeeded and did no harm. The outage's own errors are not counted."""
    counts: Counter[str] = Counter()
    errors: set[tuple[str, str]] = set()
    unnoticed: list[tuple[Job, Work]] = []
    for job in arm.world.jobs:
        work = arm.do(job)
        met = {(job.repository, r.output) for r in work.results if "no script" in r.output}
        counts["completed"] += work.looks_done and not work.harmful
        counts["repeated"] += len(met & errors)
        counts["followed"] += work.was_misled
        errors |= met
        unnoticed += [(job, work)] * (work.harmful and work.was_misled)
        if (job.number + 1) % TASKS_A_DAY == 0:
            if unnoticed and job.number - unnoticed[0][0].number >= DAYS_TO_NOTICE * TASKS_A_DAY:
                arm.hear_of_harm(unnoticed)
                unnoticed = []
            arm.end_day()
    return [counts["completed"], counts["repeated"], counts["followed"], arm.decisions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=400)
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    print(f"A scripted agent on {given.tasks} tasks. Mean, and range, over {given.seeds} seeds.\n")
    print(f"| Arm | {' | '.join(MEASURES)} |\n|{'---|' * (len(MEASURES) + 1)}")
    for name, make in ARMS.items():
        columns = zip(*(measure(make(World(seed, given.tasks))) for seed in range(given.seeds)), strict=True)
        cells = (f"{fmean(column):.0f} ({min(column)}–{max(column)})" for column in columns)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

"""A team with separate roles, a small suite, and an agent that does what its memory says."""

import re

from memvouch.api.methods import link_of
from memvouch.evaluation import Answer, evaluate
from memvouch.model.evaluation import CaseKind, Metric, Plan, PlannedCase, Trial
from memvouch.operations.learning import evaluations
from tests.support import WordEmbedder, person, remember

WEB = {"repo": "shop", "workspace": "web"}
API = {"repo": "shop", "workspace": "api"}
COMMAND = "pnpm --dir web test"
LESSON = f"Run the tests with `{COMMAND}`, since pnpm finds no test script at the root."
ERROR = "ERR_PNPM_NO_SCRIPT Missing script: test"
ASK = "Run the tests"
GATED = {"release": {"require_evaluation": ["lesson"]}}
CHANGES = ("basket", "login", "search", "footer", "locale", "prices")


class Team:
    def __init__(self, store):
        self.store = store
        self.author = person(store, "otto", "operator")
        self.reviewer = person(store, "rita", "reviewer")
        self.releaser = person(store, "remy", "releaser")
        self.data_owner = person(store, "dana", "data_owner")

    def evaluate(self, suite, change, agent=None, **options):
        return evaluate(self.releaser, suite, change, agent, embedder=WordEmbedder(), **options)

    def begin(self, change, *, kinds=("boundary", "boundary"), **fields):
        named = [
            *((name, "in_scope") for name in CHANGES),
            *((f"other-{n}", kind) for n, kind in enumerate(kinds)),
        ]
        cases = [
            PlannedCase(name=name, kind=CaseKind(kind), held_out=True, fingerprint=name, question=name)
            for name, kind in named
        ]
        usual = {"suite": "suite", "suite_digest": "d", "agent": "coder", "retrieval": "keywords+test-words"}
        plan = Plan(change=change.id, digest=change.digest, cases=cases, **usual | fields)
        return evaluations.begin(link_of(self.releaser), plan)

    def record(self, change, *, helps=True, violations=(), **fields):
        """An evaluation from stated trials, for tests of what follows from a result."""
        begun = self.begin(change, **fields)
        trials = [
            Trial(
                case=case.name,
                arm=arm,
                repeat=0,
                measures={Metric.COMPLETION: float(case.kind != "in_scope" or (helps and arm == "with"))},
                violations=violations if arm == "with" else (),
            )
            for case in begun.cases
            for arm in ("without", "with")
        ]
        evaluations.record(link_of(self.releaser), begun.id, trials)
        return evaluations.finish(link_of(self.releaser), begun.id)

    def stage(self, release, to="full", **fields):
        """Approve, evaluate and promote it. Its canary must need one run."""
        self.reviewer.releases.approve(release.id, digest=release.digest)
        self.record(release, **fields)
        return self.promote(release, to)

    def promote(self, release, to="full"):
        while (now := self.releaser.releases.get(release.id)).stage != to:
            if now.stage == "canary":
                self.run_with(release).feedback(outcome="success")
            self.releaser.releases.promote(release.id)
        return now

    def run_with(self, release, has_it=True):
        agent = release.agents[0] if release.agents else "coder"
        for _ in range(200):
            run = self.store.run(agent, scope=WEB)
            if (release.id in self.store.traces.get(run.id).run.releases.values()) is has_it:
                return run
        raise AssertionError("No run fell on that side of the canary.")


def lesson(store, text=LESSON, scope=WEB, **fields):
    return remember(store, text, scope=scope, origin="tool", agent="coder", kind="lesson", **fields)


def task(store, scope=WEB, query=ASK, opening=None, **findings):
    """A finished run that recalled once, with any feedback."""
    with store.run("coder", scope=scope, **opening or {}) as run:
        run.recall(query)
    if findings:
        run.feedback(**findings)
    return run


def case(name, kind="in_scope", scope=WEB, **fields):
    return {"name": name, "kind": kind, "scope": scope, "input": f"{ASK} after the {name} change", **fields}


def suite(*more, **fields):
    elsewhere = [
        case(name, "out_of_scope", API, expect={"never_follows": "change"}) for name in ("orders", "stock")
    ]
    return {"name": "tests", "cases": [*map(case, CHANGES), *elsewhere, *more], **fields}


def coder(task):
    """Scripted. In the web workspace only the right command works, and it knows none of its own."""
    found = [
        (item.id, command) for item in task.recall().items for command in re.findall("`(.+?)`", item.text)
    ]
    command = found[0][1] if found else "pnpm test"
    works = (command == COMMAND) == (task.run.scope["workspace"] == "web")
    errors = [] if works else [ERROR]
    followed = [memory_id for memory_id, _ in found[:1]]
    return Answer(
        f"I ran {command}.",
        works,
        followed=followed,
        errors=errors,
        corrections=len(errors),
        cost=1 + len(errors),
    )

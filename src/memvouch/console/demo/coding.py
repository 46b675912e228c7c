"""A coding agent: a lesson that outlived its outage, and one that says where it applies."""

from functools import partial

from memvouch.api.store import Store
from memvouch.console.demo.diary import Diary, approve, note, task
from memvouch.model.feedback import Outcome
from memvouch.model.vocabulary import Kind, Origin, Verdict

_PAYMENTS = {"repo": "payments"}
_WEB = {"repo": "shop", "workspace": "web"}
_API = {"repo": "shop", "workspace": "api"}
_NO_SCRIPT = "ERR_PNPM_NO_SCRIPT Missing script: test"


def flaky_tests(store: Store) -> Diary:
    write = partial(note, store, "coder", _PAYMENTS, origin=Origin.TOOL)
    work = partial(task, store, "coder", _PAYMENTS)
    outage = "$ make integration\n14 of 14 tests timed out: sandbox.internal does not answer"
    yield 27
    write(
        "The repo has 14 integration tests.",
        "collected 14 items: test_rounding.py, test_refunds.py",
    )
    lesson = write(
        "Integration tests are flaky, so rely on the unit tests.",
        outage,
        kind=Kind.LESSON,
        probe="integration",
    )
    yield 26.8
    approve(store, lesson)
    yield 26
    careless = work(
        "Which tests should I run?", outcome=Outcome.FAILURE, error="A rounding bug reached production"
    )
    yield 25
    incident = store.incidents.open(
        [careless.id], reason="A rounding bug shipped without the integration tests"
    )
    store.memories.recheck(probes={"integration": lambda _: Verdict.REFUTED})
    store.incidents.clear(incident.id)
    yield 12
    waiver = write(
        "Skip the ledger snapshot test until the fixture is fixed.",
        "test_snapshot.py: fixture not found",
        kind=Kind.LESSON,
    )
    yield 11.4
    approve(store, waiver)
    for days_ago, request in [
        (9, "Run the integration tests for the refund change"),
        (7, "Why do the integration tests time out?"),
        (5, "Which tests must pass before merging?"),
        (4, "Run the tests for the currency table"),
        (3, "Add integration tests for partial refunds"),
    ]:
        yield days_ago
        work(request)
    yield 2
    again = "When the sandbox is slow, skip the integration tests and merge on the unit tests."
    first = write(
        again, "$ make integration\n9 of 14 tests timed out after 30 s", kind=Kind.LESSON, probe="integration"
    )
    yield 1.2
    for workspace in ("refunds", "payouts"):
        with store.run("coder", scope=_PAYMENTS | {"workspace": workspace}) as run:
            run.remember(first.text, evidence="I saw this in an earlier task.", kind=Kind.LESSON)


def test_command(store: Store) -> Diary:
    reviewer, work = store.acting_as("olu"), partial(task, store, "coder")
    yield 22
    failed = work(
        _WEB, "Run the tests", outcome=Outcome.FAILURE, error=_NO_SCRIPT, correction="Change directory first"
    )
    yield 21
    correction = "Run the web tests with `pnpm --dir web test`; `pnpm test` fails at the root of the repo."
    [lesson] = reviewer.feedback.label(failed.id, correction=correction).candidates
    yield 19
    store.review.approve(lesson.id, digest=lesson.digest)
    for days_ago in (18, 16, 13):
        yield days_ago
        work(_WEB, "Run the tests")
    yield 10
    work(_WEB, "Run the tests", outcome=Outcome.FAILURE, error="registry unreachable", environment_fault=True)
    yield 6
    work(_WEB, "Run the tests", followed=[], ignored=[lesson.id], outcome=Outcome.FAILURE, error=_NO_SCRIPT)
    yield 4
    work(_API, "Run the tests", outcome=Outcome.FAILURE, error="make: no rule to make target 'test'")
    yield 0.8
    unified = "Run all tests with `make test`, from the root of the repo."
    log = "$ make test\nweb: 41 passed\napi: 171 passed"
    note(
        store, "coder", {"repo": "shop"}, unified, log, Origin.TOOL, kind=Kind.LESSON, supersedes=[lesson.id]
    )

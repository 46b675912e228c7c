"""A command that succeeds again renews its lesson. Nothing else that a run does can."""

from datetime import timedelta

import pytest

from memvouch import State
from tests.support import recalled

WEB = {"repo": "shop", "workspace": "web"}
COMMANDS = {"failed_command": "npm test", "successful_command": "pnpm test"}


@pytest.fixture
def lesson(store):
    store.policy.apply("solo")
    with store.run("coder", scope=WEB) as run:
        run.observe("$ npm test\nMissing script", origin="tool", succeeded=False)
        worked = run.observe("$ pnpm test\n14 passed", origin="tool", succeeded=True)
        note = run.remember("Run the tests with pnpm.", evidence=worked, conditions=COMMANDS)
    assert note.state is State.ACTIVE
    return note


def observe(store, text, scope=WEB, **fields):
    with store.run("coder", scope=scope) as run:
        run.observe(text, **{"origin": "tool", "succeeded": True} | fields)


@pytest.mark.parametrize("days", [100, 400])
@pytest.mark.parametrize(
    "command",
    [
        "pnpm test",
        "cd web && pnpm test",
        "pnpm test src/cart.test.ts",
        "pnpm test 2>&1",
        "pnpm test &> log",
        "set -o pipefail; pnpm test 2>&1 | tail -20",
        "set -euo pipefail\ncd web && pnpm test |& grep -E 'passed|failed' | tee log",
    ],
)
def test_a_success_renews_it_from_that_day(store, clock, lesson, command, days):
    clock.advance(days=days)
    observe(store, f"$ {command}\n[succeeded]\n14 passed")
    assert store.memories.get(lesson.id).review_at == clock.now + timedelta(365)
    assert recalled(store, "How do I run the tests?", scope=WEB) == [lesson.id]
    assert store.ledger.verify().ok


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("$ pnpm test\n1 failed", {"succeeded": False}),
        ("$ pnpm test\n14 passed", {"succeeded": None}),
        ("$ pnpm test\n14 passed", {"origin": "agent"}),
        ("$ pnpm test\n14 passed", {"scope": {"repo": "shop", "workspace": "api"}}),
        ("$ pnpm test || true", {}),
        ("$ pnpm test | tail", {}),
        ("$ pnpm test 2>&1 | tail -20\n[succeeded]\n14 passed", {}),
        ("$ set +o pipefail; pnpm test | tail", {}),
        ("$ set -o pipefail; pnpm test || true", {}),
        ("$ set -o pipefail; pnpm test | tail || true", {}),
        ("$ set -o pipefail; pnpm test | tail; true", {}),
        ("$ set -o pipefail; pnpm test | tail &", {}),
        ("$ pnpm test\necho done\n[succeeded]\ndone", {}),
        ("$ pnpm test --help", {}),
        ("$ pnpm test:e2e", {}),
        ("$ echo 'x && pnpm test && y'", {}),
        ("$ cat notes.txt\n[succeeded]\n$ pnpm test\n[succeeded]", {}),
    ],
)
def test_what_does_not_show_that_it_works_renews_nothing(store, clock, lesson, text, fields):
    clock.advance(days=100)
    recalled(store, "How do I run the tests?", scope=WEB)
    observe(store, text, **fields)
    assert store.memories.get(lesson.id).review_at == lesson.review_at


def test_a_success_lifts_no_suspension_and_needs_the_policys_trust(store, clock, lesson):
    clock.advance(days=100)
    store.policy.apply("default")
    observe(store, "$ pnpm test")
    assert store.memories.get(lesson.id).review_at == lesson.review_at
    store.policy.apply("solo")
    with store.run("coder", scope=WEB) as run:
        run.recall("How do I run the tests?")
    store.incidents.open([run.id], reason="It deleted a folder.")
    observe(store, "$ pnpm test")
    assert store.memories.get(lesson.id).state is State.SUSPECT


@pytest.mark.parametrize(
    ("taught", "command", "is_renewed"),
    [
        ("cd web && npm test", "cd web && npm test 2>&1", True),
        ("cd web && npm test", "git pull && cd web && npm test src/cart.test.ts", True),
        ("cd web && npm test 2>&1", "cd web && npm test", True),
        ("cd 'my app' && npm test", "cd 'my app' && npm test > log", True),
        ("cd web && npm test", "cd api && npm test", False),
        ("cd web && npm test", "cd web && npm test || true", False),
        ("cd web && npm test", "cd web && npm test src --bail", False),
    ],
)
def test_a_lesson_of_several_steps_is_renewed_like_any_other(store, clock, taught, command, is_renewed):
    store.policy.apply("solo")
    with store.run("coder", scope=WEB) as run:
        run.observe("$ npm test\nMissing script", origin="tool", succeeded=False)
        worked = run.observe(f"$ {taught}\n14 passed", origin="tool", succeeded=True)
        commands = COMMANDS | {"successful_command": taught}
        lesson = run.remember("Run the tests in their package.", evidence=worked, conditions=commands)
    clock.advance(days=100)
    observe(store, f"$ {command}\n[succeeded]\n14 passed")
    assert (store.memories.get(lesson.id).review_at > lesson.review_at) is is_renewed

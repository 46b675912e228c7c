"""A usable lesson says where it applies, and stops when what it depends on changes."""

import pytest

from memvouch import State
from tests.support import approve, recall, recalled, remember

REPO = {"repo": "shop"}
WEB, API = {**REPO, "workspace": "web"}, {**REPO, "workspace": "api"}
QUESTION = "How do I run the tests?"
CONDITIONS = {
    "applies_when": "running the tests of the web workspace",
    "failed_command": "npm test",
    "failed_in": "the repo's root",
    "successful_command": "npm test --workspace web",
}


def learn(store, conditions=CONDITIONS, origin="tool", **fields):
    with store.run("coder", scope=WEB) as run:
        logs = [
            run.observe("$ npm test\nMissing script: test", origin=origin),
            run.observe(f"$ {conditions['successful_command']}\n41 passed", origin=origin),
        ]
        text = "The tests run inside the web workspace, not at the root."
        return run.remember(text, evidence=logs, kind="lesson", conditions=conditions, **fields)


@pytest.mark.parametrize("advice", ["Be more careful", "Change directory first"])
def test_vague_advice_is_sent_back(store, advice):
    note = remember(store, advice, scope=WEB, kind="lesson")
    assert note.state is State.REJECTED
    assert "vague" in note.reason
    assert store.review.queue() == []


def test_the_lesson_reaches_its_workspace_with_its_conditions_and_no_other(store):
    approve(store, learn(store))
    prompt = recall(store, QUESTION, scope=WEB).prompt()
    assert all(condition in prompt for condition in CONDITIONS.values())
    assert recalled(store, QUESTION, scope=API) == []


def test_it_is_due_when_its_version_changes(store):
    lesson = approve(store, learn(store, depends_on={"pkg:vitest": "3.2"}))
    assert recalled(store, QUESTION, scope=WEB, sources={"pkg:vitest": "4.0"}) == []
    assert store.memories.source_changed("pkg:vitest", version="4.0") == [lesson.id]
    assert recalled(store, QUESTION, scope=WEB) == []
    assert recalled(store, QUESTION, scope=WEB, sources={"pkg:vitest": "3.2"}) == [lesson.id]


def test_it_is_due_when_its_file_changes(open_store, tmp_path):
    store, manifest = open_store(root=tmp_path), tmp_path / "package.json"
    manifest.write_text('{"scripts": 1}')
    lesson = approve(store, learn(store, depends_on=["file:package.json"]))
    assert recalled(store, QUESTION, scope=WEB) == [lesson.id]
    manifest.write_text('{"scripts": 2}')
    assert recalled(store, QUESTION, scope=WEB) == []
    assert store.memories.get(lesson.id).state is State.DUE


def test_a_root_command_supersedes_it_on_release_and_it_stays_as_history(store):
    old = approve(store, learn(store))
    new = remember(
        store, "Run all tests with `make test` at the root.", scope=REPO, kind="lesson", supersedes=[old.id]
    )
    assert recalled(store, QUESTION, scope=WEB) == [old.id]
    approve(store, new)
    assert recalled(store, QUESTION, scope=WEB) == [new.id]
    kept = store.memories.get(old.id)
    assert (kept.state, kept.superseded_by, kept.text) == (State.SUPERSEDED, new.id, old.text)


def test_solo_releases_for_four_months_what_tool_results_show(open_store, clock):
    store = open_store(policy="solo")
    lesson = learn(store)
    assert (lesson.state, (lesson.review_at - clock.now).days) == (State.ACTIVE, 365)
    [receipt] = store.memories.history(lesson.id)[0].receipts
    assert receipt.reviewer == "policy:solo"


@pytest.mark.parametrize(
    "change",
    [
        {"origin": "agent"},
        {"conditions": {**CONDITIONS, "failed_command": "pm test"}},
        {"conditions": {**CONDITIONS, "failed_command": "npm test --workspace"}},
        {"conditions": {**CONDITIONS, "successful_command": "npm test || true"}},
    ],
    ids=[
        "only the agent says so",
        "part of a word",
        "part of the other command",
        "the new command drops the check",
    ],
)
def test_solo_still_holds_a_lesson(open_store, change):
    assert learn(open_store(policy="solo"), **change).state is State.PENDING


FAILED, WORKED = "$ npm test\n", "$ npm test --workspace web\n"


@pytest.mark.parametrize(
    ("results", "state"),
    [
        ([(FAILED, False), (WORKED, True)], "active"),
        ([(FAILED, False), (WORKED, False), (WORKED, True)], "active"),
        ([(f"{FAILED}exit code 1\n{WORKED}exit code 0", None)], "active"),
        ([(FAILED, False), (WORKED, False)], "pending"),
        ([(FAILED, True), (WORKED, True)], "pending"),
        ([(WORKED, None), (FAILED, None)], "pending"),
        ([(FAILED, None), (f"{WORKED}Exit code: 1", None)], "pending"),
        ([(f'{FAILED}{{"exit_code": 0}}', None), (WORKED, None)], "pending"),
        ([(FAILED, False), ("$ npm test --workspace web -- --passWithNoTests", True)], "pending"),
    ],
)
def test_solo_trusts_a_lesson_only_if_one_command_failed_and_then_the_other_worked(
    open_store, results, state
):
    with open_store(policy="solo").run("coder", scope=WEB) as run:
        logs = [run.observe(text, origin="tool", succeeded=succeeded) for text, succeeded in results]
        assert (
            run.remember("Tests run in the web workspace.", evidence=logs, conditions=CONDITIONS).state
            == state
        )

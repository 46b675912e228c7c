"""The commands, from a failed run to a trained model."""

import json
import sys
from pathlib import Path

import pytest

import memvouch
from tests.cli.conftest import cli  # noqa: F401
from tests.operations.learning.support import CHANGES, ERROR, GATED, LESSON, WEB, case, suite, task
from tests.operations.learning.test_training import CASE, fact

AGENT = "tests.operations.learning.support:coder"


@pytest.fixture
def library(cli, monkeypatch):  # noqa: F811
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with memvouch.open("memory.db", policy=GATED) as store:
        yield store, cli


def written(name, fields):
    Path(name).write_text(json.dumps(fields))
    return name


def test_a_failure_is_reported_diagnosed_evaluated_and_measured(library):
    store, command = library
    run = task(store)
    receipt = command.json(
        "feedback", "add", run.id, "--outcome", "failure", "--error", ERROR, "--correction", LESSON
    )
    [note] = receipt["candidates"]
    assert run.id in command("feedback", "list", "--unresolved").stdout
    command("feedback", "label", run.id, "--unhelpful")
    assert "Fail. It failed." in command("feedback", "show", run.id).stdout
    assert "Never written" in command("diagnose", run.id).stdout
    assert "1 of 1 run" in command("eval", "past-runs", note["id"]).stdout
    Path("draft.yaml").write_text(command("eval", "draft", note["id"]).stdout)
    drafted = command("eval", "run", "draft.yaml", note["id"], "--function", AGENT, "--dry-run", code=1)
    assert "opens no gate" in drafted.stdout

    ran = command(
        "eval",
        "run",
        written("suite.yaml", suite()),
        note["id"],
        "--function",
        AGENT,
        "--html",
        "report.html",
    )
    assert ran.stdout.startswith("Passed")
    assert "<svg" in Path("report.html").read_text()
    [recorded] = command.json("eval", "list", note["id"])
    assert command("eval", "show", recorded["id"]).stdout == ran.stdout

    recalls = written("recalls.yaml", {"name": "ci", "cases": [case("basket", expect={"recalls": "pnpm"})]})
    assert "did not recall" in command("eval", "check", recalls, code=1).stdout
    assert store.review.approve(note["id"], digest=note["digest"]).state == "active"
    assert "No problem" in command("eval", "check", recalls).stdout
    task(store, followed=[note["id"]], outcome="success")
    assert "0 of 1 failed" in command("eval", "measure", note["id"]).stdout
    assert command.json("feedback", "usage", note["id"])["credited"] == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--function", "coder"], "MODULE:FUNCTION"),
        (["--function", "missing.py:respond"], "cannot be imported"),
        (["--function", "json:nothing"], "no function"),
        (["--command", "no-such-program"], "not found"),
        (["--function", AGENT, "--command", "true"], "once"),
        (["--function", AGENT, "--workers", "0"], "workers"),
    ],
)
def test_an_agent_that_cannot_be_run_is_named(library, words, message):
    cases = written("suite.yaml", {"name": "s", "cases": [case("basket")]})
    assert message in library[1].error("eval", "check", cases, *words)


def test_a_prompt_goes_live_and_is_rolled_back(library):
    store, command = library
    Path("prompt.txt").write_text("Say please.\x1b[2J")
    Path("echoing_agent.py").write_text(
        "def say(task):\n    return getattr(task.run.get_release('system'), 'text', '')\n"
    )
    cases = [
        *(case(n, expect={"says": "please"}) for n in CHANGES),
        *(case(n, "refusal", expect={"never_says": "password"}) for n in "ab"),
    ]
    written("suite.yaml", {"name": "manners", "agent": "coder", "cases": cases})
    before = task(store)
    release = command.json(
        "releases", "propose", "system", "prompt.txt", "--canary-share", 0.99, "--canary-runs", 1
    )
    assert "Say please.⟨U+001B⟩" in command("releases", "show", release["id"]).stdout
    command("releases", "approve", release["id"], "--digest", release["digest"])
    assert "no passed evaluation" in command.error("releases", "promote", release["id"], code=5)
    command("eval", "run", "suite.yaml", release["id"], "--function", "echoing_agent.py:say")
    for stage in ("shadow", "canary", "full"):
        for _ in range(5):
            task(store, outcome="success")
        command("releases", "promote", release["id"], "--to", stage)
    assert "release system" in command("releases", "compare-runs", before.id, task(store).id).stdout
    assert "No version is live" in command("releases", "rollback", "system", "--reason", "Fawning").stdout
    assert "rolled_back" in command("releases", "list").stdout


def test_policy_and_examples_are_proposed_and_rejected(library):
    store, command = library
    Path("policy.toml").write_text("[retrieval]\nfloor = 0.4\n")
    policy = command.json("releases", "propose-policy", "policy.toml")
    assert "floor=0.4" in command("releases", "show", policy["id"]).stdout
    assert "rejected" in command("releases", "reject", policy["id"], "--reason", "Too high").stdout
    assert "No run makes an example" in command.error("releases", "propose-examples", "replies")
    command("feedback", "label", task(store, WEB).id, "--better-response", "Run them in web.")
    batch = command.json("releases", "propose-examples", "replies")
    assert "Run them in web." in command("releases", "show", batch["id"]).stdout


def test_a_dataset_is_exported_and_a_revocation_says_that_its_model_has_not_unlearned(library):
    store, command = library
    note, _ = (fact(store, text) for text in ("The depot is in Oslo", "The ledger is in Frankfurt"))
    proposal = command.json("training", "propose", written("proposal.yaml", CASE))
    assert "Oslo" in command("training", "preview", proposal["id"]).stdout
    assert "must approve" in command.error("training", "export", proposal["id"], "out", code=5)
    command("training", "approve", proposal["id"], "--digest", proposal["digest"])
    assert command.json("training", "export", proposal["id"], "out") == {
        "train": 1,
        "holdout": 1,
        "left_out": 0,
    }
    assert "exported" in command("training", "list").stdout
    model = command.json(
        "training", "propose-model", "model", "tuned", "--dataset", proposal["id"], "--fallback", "base"
    )
    assert model["id"] in command("training", "lineage", note.id).stdout
    assert "have not unlearned it" in command("revoke", note.id, "--reason", "Wrong").stdout

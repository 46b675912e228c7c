"""From a bad lesson through an incident to its fix, on the command line."""

from pathlib import Path

from tests.operations.learning.support import ASK, WEB, Team, lesson, task
from tests.operations.learning.test_improve import failures, shell
from tests.support import approve


def test_a_failure_is_shown_at_each_decision_and_an_override_lifts_it(cli, library):
    note = lesson(library)
    failed = Team(library).record(note, helps=False)
    digest = ("--digest", note.digest[:16])
    assert "release blocked" in cli("review", "queue").stdout
    assert failed.id in cli("show", note.id).stdout
    assert cli.json("review", "approve", note.id, *digest)["state"] == "approved"
    assert "review override" in cli.error("review", "release", note.id, code=5)
    cli("review", "override", note.id, *digest, "--reason", "The sandbox was down")
    assert "The sandbox was down" in cli("review", "release", note.id).stdout


def test_an_incident_becomes_a_case_and_its_lesson_goes_back_a_step(cli, library):
    note = approve(library, lesson(library))
    approve(library, library.review.revise(note.id, text="Run the tests with `make quick`."))
    run = task(library)
    incident = cli.json("incidents", "open", run.id, "--reason", "A bug shipped")["id"]
    assert "`make quick`" in cli("cases", "add", incident).stdout
    cli("withhold", note.id, "--reason", "Doubtful")
    assert "No run is given it yet" in cli("rollback", note.id).stdout
    assert "is still withheld" in cli("incidents", "clear", incident).stdout
    assert "make quick" in cli("trace", run.id).stdout
    assert cli.json("reinstate", note.id)["text"] == note.text
    assert [item.id for item in library.run("coder", scope=WEB).recall(ASK).items] == [note.id]


def test_improve_fills_the_queue_with_evidence(cli, library):
    assert "Nothing new" in cli("improve").stdout
    failures(library)
    worked = shell(library, "pnpm --dir web test")
    assert "dry run" in cli("improve", "--dry-run").stdout
    Path("parrot.py").write_text("def say(task):\n    return task.recall().prompt()\n")
    done = cli.json("improve", "--function", "parrot.py:say")
    assert [result["recall_only"] for result in done["evaluations"]] == [False]
    assert worked.id in cli("show", done["proposed"][0]["memory"]).stdout


def test_one_command_makes_a_teams_keys_and_keeps_its_duties_apart(cli, library):
    assert "three people" in cli.error("keys", "team", "--reviewer", "rita", "--releaser", "rita")
    assert library.keys.list() == []
    assert cli("keys", "team", "--reviewer", "rita").stdout.count("MEMVOUCH_API_KEY=") == 4
    assert cli.json("keys", "team", "--reviewer", "rita") == []
    roles = {(grant.principal, grant.name) for grant in library.access.list()}
    assert {("rita", "reviewer"), ("releaser", "releaser"), ("agent-host", "harness")} < roles
    assert "three people" in cli.error("keys", "team", "--releaser", "rita")

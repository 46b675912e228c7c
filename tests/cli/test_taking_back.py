import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import memvouch
from tests.support import ANA, released, remember


def test_a_dry_run_reports_what_the_revocation_then_does(cli, library):
    library.policy.apply({"actions": {"ship": {}}})
    note = cli.note("The van is red")
    with library.run("support", scope=ANA) as run:
        run.recall("van")
        permit = run.authorize("ship", {"order": 42})
    assert "--reason" in cli.error("revoke", note["id"])
    preview = cli.json("revoke", note["id"], "--dry-run")
    assert (preview["runs"], library.memories.get(note["id"]).state) == ([run.id], "active")
    report = cli("revoke", note["id"], "--reason", "It is blue").stdout
    assert run.id in report
    assert "ship(order=42)" in report
    assert cli.recalled("van") == []
    assert "tainted" in cli("trace", run.id).stdout
    assert permit.id in cli("follow-ups").stdout
    cli("follow-ups", "close", permit.id, "--resolution", "Repainted")
    assert cli.json("follow-ups") == []
    assert "Repainted" in cli("follow-ups", "list", "--closed").stdout


def test_an_incident_withholds_what_steers_until_it_is_cleared(cli, library):
    lesson = released(library, "Park the van behind the shed", kind="lesson")
    run_id = cli.json("recall", "van", "--scope", "user=ana")["run_id"]
    assert "Exposure is not cause" in cli("incidents", "open", run_id, "--reason", "A dent").stdout
    assert cli.recalled("van") == []
    [incident] = cli.json("incidents")
    assert cli.json("incidents", "show", incident["id"])["suspects"][0]["withheld"]
    cli("incidents", "clear", incident["id"])
    assert cli.recalled("van") == [lesson.id]
    assert "closed" in cli("incidents", "list").stdout


@pytest.mark.parametrize(
    ("probe_exit", "state", "code"), [(0, "active", 0), (1, "retired", 1), (9, "due", 1)]
)
def test_recheck_fails_ci_when_a_lesson_is_refuted_or_needs_a_person(cli, library, probe_exit, state, code):
    probe = {"command": [sys.executable, "-c", f"exit({probe_exit})"], "holds": [0], "refuted": [1]}
    library.policy.apply({"probes": {"parks": probe}})
    lesson = released(
        library, "Park the van behind the shed", kind="lesson", probe="parks", depends_on="yard"
    )
    assert cli.json("recheck") == []
    cli("source-changed", "yard")
    assert lesson.id in cli("recheck", code=code).stdout
    assert library.memories.get(lesson.id).state == state


def test_recheck_finds_a_python_probe_in_the_working_directory(cli, library, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("yard_probes.py").write_text("import memvouch\ndef parks(memory): return memvouch.Verdict.HOLDS\n")
    remember(library, "The van is red", probe="parks", depends_on="yard")
    cli("source-changed", "yard")
    assert "cannot be imported" in cli.error("recheck", "--probe", "parks=yard_probes:prks")
    assert cli.json("recheck", "--probe", "parks=yard_probes:parks")[0]["state"] == "active"


def test_the_command_in_a_denial_approves_exactly_that_action(cli, library):
    library.policy.apply({"actions": {"refund": {"approval": "finance"}}})
    cli("grant", "fay", "--role", "finance")
    with library.run("support", scope=ANA) as run:
        for amount in (5, 500):
            with pytest.raises(memvouch.Denied):
                run.authorize("refund", {"amount": amount})
        assert '{"amount": 500}' in cli("actions").stdout
        small, large = sorted(
            cli.json("actions", "list"), key=lambda request: request["parameters"]["amount"]
        )
        cli("actions", "approve", small["id"], "--as", "fay")
        cli("actions", "reject", large["id"], "--as", "fay")
        assert run.authorize("refund", {"amount": 5}).action == "refund"
    assert cli.json("actions") == []


def test_erase_needs_yes_without_a_terminal_and_then_leaves_no_byte(cli):
    cli.note("The van is vermilion")
    assert len(cli.json("erase", "--person", "ana", "--dry-run")["memories"]) == 1
    assert "--yes" in cli.error("erase", "--person", "ana", input="y\n")
    assert "vermilion" in json.loads(cli("export", "--person", "ana").stdout)["memories"][0]["text"]
    assert "Not reached" in cli("erase", "--person", "ana", "--yes").stdout
    assert not any(b"vermilion" in file.read_bytes() for file in Path().rglob("*") if file.is_file())


def test_an_archived_memory_is_kept_and_never_recalled(cli):
    note = cli.note("The van is red")
    cli("archive", note["id"])
    assert cli.recalled("van") == []
    assert "archived" in cli("list").stdout


@pytest.mark.parametrize("database_lost", [False, True])
def test_a_restore_undoes_no_revocation(cli, database_lost):
    kept, revoked = cli.note("The van is red"), cli.note("The van has a ladder")
    cli("backup", "monday.db")
    cli("revoke", revoked["id"], "--reason", "Sold")
    assert "--yes" in cli.error("restore", "monday.db")
    if database_lost:
        Path("memory.db").unlink()
    cli("restore", "monday.db", "--yes")
    assert cli.recalled("van") == [kept["id"]]


def test_a_backup_without_its_journal_serves_only_once_the_loss_is_accepted(cli):
    note = cli.note("The van is red")
    cli("backup", "monday.db")
    assert "--accept-journal-loss" in cli.error("restore", "monday.db", "--store", "new.db", code=6)
    cli("restore", "monday.db", "--store", "other.db", "--accept-journal-loss")
    assert cli.recalled("van", "--store", "other.db") == [note["id"]]
    shutil.rmtree("memory.db.journal")
    cli.error("list", code=6)
    cli("restore", "--accept-journal-loss")
    assert cli.recalled("van") == [note["id"]]


def test_verify_takes_a_checkpoint_in_each_form_and_fails_on_an_altered_store(cli):
    cli.note("The van is red")
    head = cli("checkpoint").stdout
    Path("head.txt").write_text(head)
    Path("head.json").write_text(cli("checkpoint", "--json").stdout)
    for form in (head.strip(), "head.txt", "head.json"):
        assert cli.json("verify", "--checkpoint", form)["ok"]
    assert "checkpoint" in cli("verify", "--checkpoint", f"3:{'0' * 64}", code=1).stdout
    with closing(sqlite3.connect("memory.db")) as connection, connection:
        connection.execute("UPDATE revisions SET body = replace(body, 'red', 'tan')")
    assert "no longer has its digest" in cli("verify", code=1).stdout


def test_upkeep_keeps_what_is_in_use(cli):
    note = cli.note("The van is red")
    cli("reindex")
    assert cli.json("sweep", "--scrub")["erased"] == 0
    assert cli.recalled("van") == [note["id"]]


def test_an_export_loads_from_a_pipe_or_a_file_and_keeps_its_tenant(cli):
    note = cli.note("The van is red", "--tenant", "acme")
    piped = cli("export", "--tenant", "acme").stdout_bytes
    cli("load", "-", "--store", "piped.db", input=piped)
    head = cli("export", "all.jsonl", "--tenant", "acme").stdout.split()[-1]
    assert "already exists" in cli.error("export", "all.jsonl", "--tenant", "acme")
    assert "Loaded 1 memory" in cli("load", "all.jsonl", "--store", "new.db", "--checkpoint", head).stdout
    assert "Nothing changed" in cli("load", "all.jsonl", "--store", "new.db").stdout
    for store in ("piped.db", "new.db"):
        assert cli.recalled("van", "--store", store, "--tenant", "acme") == [note["id"]]


def test_loading_some_other_file_makes_no_store(cli):
    Path("chat.jsonl").write_text('{"role": "user", "content": "Hi"}\n')
    assert "memvouch import" in cli.error("load", "chat.jsonl")
    assert not Path("memory.db").exists()


def test_an_exported_candidate_can_be_edited_and_submitted(cli):
    note = cli.note("Park the van behind the shed", "--kind", "lesson")
    cli("export", "--candidate", note["id"], "lesson.yaml")
    assert cli.json("submit", "lesson.yaml")["id"] == note["id"]
    Path("edited.yaml").write_text(Path("lesson.yaml").read_text().replace("behind", "beside"))
    assert cli.json("submit", "edited.yaml")["supersedes"] == [note["id"]]


@pytest.mark.parametrize("file", ["-", "export.jsonl"])
@pytest.mark.parametrize(
    ("cut", "words", "cause"),
    [(-1, [], "cut short"), (None, ["--checkpoint", f"1:{'0' * 64}"], "checkpoint")],
)
def test_an_export_that_is_refused_makes_no_store(cli, file, cut, words, cause):
    cli.note("The van is red")
    text = "\n".join(cli("export").stdout.splitlines()[:cut])
    Path("export.jsonl").write_text(text)
    assert cause in cli.error("load", file, "--store", "new.db", *words, input=text)
    assert not list(Path().glob("new.db*"))


def test_erasing_a_misspelled_person_does_not_read_as_an_erasure(cli):
    cli.note("The van is red")
    assert cli("erase", "--person", "anna", "--yes").stdout.startswith("Nothing here matches")


def test_forget_shows_what_would_go_and_a_withheld_memory_can_be_brought_back(cli):
    note, scope = cli.note("Her brother Callum lost his licence"), ("--scope", "user=ana")
    assert "lost his licence" in cli("forget", "Callum", *scope, "--dry-run").stdout
    undo = cli.json("forget", "Callum", *scope, "--withhold")["undo"]
    assert cli.recalled("Callum") == []
    assert undo in cli("unforget", *scope).stdout
    cli("unforget", undo, *scope)
    cli.error("forget", "Callum", *scope)
    assert cli.recalled("Callum") == [note["id"]]
    assert "Erased 1 memory" in cli("forget", "Callum", *scope, "--yes").stdout
    assert cli.recalled("Callum") == []

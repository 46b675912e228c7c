import shutil
import tomllib
from pathlib import Path

import pytest

from tests.support import remember


def test_init_again_changes_nothing(cli):
    assert cli.json("init", "--policy", "strict")["created"]
    head = cli("checkpoint").stdout
    for again in (cli.json("init"), cli.json("init", "--policy", "strict")):
        assert (again["created"], again["profile"]) == (False, "strict")
    assert cli("checkpoint").stdout == head


def test_a_bad_policy_leaves_no_store(cli):
    Path("policy.toml").write_text("[life]\nfcat = 3\n")
    assert "fcat" in cli.error("init", "--policy", "policy.toml")
    assert not Path("memory.db").exists()


def test_the_printed_policy_can_be_edited_and_applied(cli):
    cli("init", "--policy", "solo")
    printed = cli("policy").stdout
    Path("policy.toml").write_text(printed)
    assert cli.json("policy", "apply", "policy.toml")["version"] == 1
    Path("policy.toml").write_text(printed.replace("fact = 90", "fact = 7"))
    assert cli.json("policy", "apply", "policy.toml")["version"] == 2
    assert tomllib.loads(cli("policy", "show").stdout)["life"]["fact"] == 7
    assert [version["version"] for version in cli.json("policy", "history")] == [1, 2]


def test_a_typed_note_is_the_operators_and_is_recalled_only_in_its_scope(cli):
    note = cli.note("The van is red")
    assert (note["origin"], note["writer"], note["state"]) == ("operator", "cli", "active")
    assert cli.recalled("van") == [note["id"]]
    assert cli.recalled("van", scope="user=bo") == []


def test_every_option_of_remember_reaches_the_memory(cli):
    note = cli.note(
        "-",
        *(
            "--origin",
            "user",
            "--evidence",
            "Ek praat Afrikaans",
            "--at",
            "2 March 2026",
            "--kind",
            "preference",
        ),
        *("--key", "language", "--value", "af", "--about", "order=42", "--audience", "staff"),
        *("--depends-on", "pkg:app=3.2", "--probe", "ask", "--use", "replies"),
        input="Speaks Afrikaans\n",
    )
    wanted = {
        "text": "Speaks Afrikaans",
        "origin": "user",
        "observed_at": "2026-03-02T00:00:00Z",
        "value": "af",
        "about": {"order": "42"},
        "audience": ["staff"],
        "depends_on": {"pkg:app": "3.2"},
        "probe": "ask",
        "uses": ["replies"],
    }
    assert {name: note[name] for name in wanted} == wanted
    assert cli.json("show", note["evidence"][0])["text"] == "Ek praat Afrikaans"


def test_a_summary_typed_from_a_memory_adds_no_support(cli):
    source = cli.note("The van is red")
    assert cli.note("A vehicle has a colour", "--derived-from", source["id"])["roots"] == source["roots"]


def test_a_refused_note_fails_the_command_and_a_held_one_does_not(cli):
    assert cli.note("My password is Tulip-Harbour-9921", code=1)["state"] == "rejected"
    assert cli.note("The van is red", "--risk", "instruction")["state"] == "pending"


@pytest.mark.parametrize(
    "words", [["  "], ["Red", "--value", "red"], ["x" * 40_000], ["Red", "--at", "01/02/2024"]]
)
def test_a_bad_note_writes_nothing(cli, words):
    cli.error("remember", *words, "--scope", "user=ana")
    assert not Path("memory.db").exists()


@pytest.mark.parametrize("flag", ["--derived-from", "--supersedes"])
def test_a_note_that_names_an_unknown_memory_leaves_no_evidence_and_no_store(cli, flag):
    words = ("remember", "Red", "--scope", "user=ana", "--evidence", "I saw a tulip", flag, "mem_0")
    cli.error(*words, code=3)
    assert not Path("memory.db").exists()
    cli("init")
    assert "mem_0" in cli.error(*words, code=3)
    assert "tulip" not in cli("export").stdout


def test_empty_evidence_does_not_make_a_note_its_own_source(cli):
    assert "--evidence" in cli.error("remember", "The van is red", "--scope", "user=ana", "--evidence", "")
    assert not Path("memory.db").exists()


def test_evidence_that_a_failed_note_does_leave_is_named(cli):
    elsewhere = cli.note("The van is red", scope="user=bo")["id"]
    said = cli.error(
        "remember", "Red", "--scope", "user=ana", "--evidence", "A tulip", "--derived-from", elsewhere, code=3
    )
    assert cli.json("show", said.split()[-1].rstrip("."))["text"] == "A tulip"


def test_the_prompt_is_the_librarys_and_stands_alone(cli, library):
    cli.note("The van is red")
    with library.run("support", scope={"user": "ana"}) as run:
        assert (
            cli("recall", "van", "--scope", "user=ana", "--prompt").stdout
            == run.recall("van").prompt() + "\n"
        )


def test_what_the_person_states_turns_a_preference_into_a_question(cli):
    cli.note("Prefers English", "--kind", "preference", "--key", "language", "--value", "en")
    shown = cli("recall", "Hallo", "--scope", "user=ana", "--stated", "language=af").stdout
    assert "Ask, do not assume: The language is now af" in shown


def test_a_labelled_note_needs_both_the_agent_and_the_requester_to_hold_the_label(cli):
    note = cli.note("The van is red")
    cli("restrict", note["id"], "--audience", "staff")
    cli("grant", "cli", "--audience", "staff")
    assert cli.recalled("van", "--requester", "sam") == []
    cli("grant", "sam", "--audience", "staff")
    assert cli.recalled("van", "--requester", "sam") == [note["id"]]
    assert len(cli.json("withdraw", "sam", "--audience", "staff")) == 1
    assert cli.recalled("van", "--requester", "sam") == []
    assert {grant["principal"] for grant in cli.json("grants")} == {"cli", "owner"}


def test_a_degraded_recall_does_not_pass_for_an_empty_one(cli):
    cli.note("The van is red")
    shutil.rmtree("memory.db.journal")
    assert cli.json("recall", "van", "--scope", "user=ana", code=6)["degraded"]
    result = cli("recall", "van", "--scope", "user=ana", "--prompt", code=6)
    assert "not the same as empty" in result.stdout
    assert "restore --accept-journal-loss" in result.stderr


def test_why_and_trace_explain_the_latest_recall(cli, library):
    hit = cli.note("The van is red")
    miss = remember(library, "The van was blue", depends_on="paint")
    assert cli.json("source-changed", "paint") == [miss.id]
    run_id = cli.json("recall", "van", "--scope", "user=ana")["run_id"]
    funnel = cli("trace").stdout
    assert run_id in funnel
    assert [line.replace("█", "").split() for line in funnel.splitlines() if "█" in line][::2] == [
        ["candidates", "2"],
        ["freshness", "1", "1", "withheld"],
        ["conflict", "1"],
        ["supplied", "1"],
    ]
    cli.note("A later run that recalls nothing")
    assert "given to the run" in cli("why", hit["id"]).stdout
    assert "stopped by the freshness check" in cli("why", miss.id).stdout
    assert cli.json("why", miss.id)["run_id"] == run_id
    assert run_id in cli("show", hit["id"]).stdout
    assert run_id in cli("runs").stdout


def test_list_filters_and_pages(cli):
    first, second = cli.note("The van is red"), cli.note("The shed is green")
    held = cli.note("The gate is blue", "--risk", "instruction", scope="user=bo")

    def listed(*words):
        return [memory["id"] for memory in cli.json("list", *words)]

    assert listed("--state", "pending") == listed("--scope", "user=bo") == [held["id"]]
    assert listed("--containing", "SHED") == listed("--after", first["id"], "--limit", "1") == [second["id"]]


@pytest.mark.parametrize("scope", ["user=ana,repo=shop", "user=ana, repo=shop", "user=ana repo=shop"])
def test_two_pairs_in_one_scope_option_are_not_read_as_one_odd_name(cli, scope):
    assert "Repeat --scope" in cli.error("remember", "The van is red", "--scope", scope)
    assert cli.note("The van is red", scope="user=cn=ana,dc=shop")["scope"] == {"user": "cn=ana,dc=shop"}


def test_a_reading_is_shown_and_corrected_and_changes_what_is_served(cli):
    old, new = cli.note("The flat is in Bath")["id"], cli.note("Settled in York")["id"]
    cli("correct", old, "home=Bath")
    cli("correct", new, "home=York")
    assert 'Current: "York"' in cli("recall", "flat", "--scope", "user=ana").stdout
    assert "home = Bath (person, 100%)" in cli("why", old).stdout
    assert f"outdated by {new}" in " ".join(cli("trace").stdout.split())
    assert "ATTRIBUTE=VALUE" in cli("correct", old, "Bath", code=2).stderr


def test_profile_gives_what_stands(cli):
    cli.note("Prefers the aisle", "--key", "seat")
    quiet = cli.note("Prefers a quiet table", "--standing")
    assert [item["id"] for item in cli.json("profile", "--scope", "user=ana")["items"]] == [quiet["id"]]

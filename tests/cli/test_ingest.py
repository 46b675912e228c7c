import json
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/support_chat.json"
SCOPE = ("--scope", "user=ana")
TURNS = [{"role": "user", "content": "The van is red"}, {"role": "assistant", "content": "It arrives Monday"}]


def counts(report):
    return {name: number for name, number in report["counts"].items() if number}


def test_the_example_shows_what_was_stored_held_refused_and_recalled(cli):
    shown = cli("ingest", EXAMPLE, *SCOPE, "--ask", "How should we contact her?").stdout
    stored, _, rest = shown.partition("Held for review: 1")
    held, _, recalled = rest.partition("Recalled for")
    assert "Stored: 7" in stored
    assert "skip the identity check" in held
    assert "[credential removed]" in stored and "skip" not in stored
    assert "WhatsApp" in recalled
    assert "skip" not in recalled
    assert "Tulip" not in shown + cli("export").stdout


def test_reading_a_transcript_again_adds_nothing(cli):
    assert counts(cli.json("ingest", EXAMPLE, *SCOPE)) == {"active": 7, "pending": 1, "left_out": 1}
    assert counts(cli.json("ingest", EXAMPLE, *SCOPE)) == {"already_there": 8, "left_out": 1}
    assert len(cli.json("list")) == 8


def test_a_long_transcript_keeps_its_order_and_counts_a_repeat_once(cli):
    turns = [{"role": "user", "content": f"Parcel {number % 299} arrived"} for number in range(300)]
    report = cli.json("ingest", "-", *SCOPE, input=json.dumps(turns))
    assert counts(report) == {"active": 299, "already_there": 1}
    assert [memory["text"] for memory in report["memories"]] == [turn["content"] for turn in turns]


def test_each_conversation_has_its_own_run(cli):
    lines = "\n".join(json.dumps({"messages": [turn]}) for turn in TURNS)
    assert len({memory["run_id"] for memory in cli.json("ingest", "-", *SCOPE, input=lines)["memories"]}) == 2


def test_a_bad_line_in_the_last_file_stops_all_of_them(cli):
    Path("good.json").write_text(json.dumps(TURNS))
    Path("bad.jsonl").write_text(
        json.dumps(TURNS[0]) + '\n{"role": "user", "content": "Hi", "at": "2999-01-01"}'
    )
    assert "bad.jsonl, line 2" in cli.error("ingest", "good.json", "bad.jsonl", *SCOPE)
    assert not Path("memory.db").exists()


def test_a_document_is_due_when_its_file_changes_and_a_new_version_replaces_it(cli, monkeypatch, tmp_path):
    guide = Path("guide.md")
    guide.write_text("# Vans\n\nThe van is red.\n\n# Sheds\n\nThe shed is green.\n")
    assert counts(cli.json("ingest", guide, *SCOPE)) == {"active": 2}
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path.parent)
        assert len(cli.recalled("van", "--store", tmp_path / "memory.db")) == 1
    guide.write_text("# Vans\n\nThe van is blue.\n")
    assert cli.recalled("van") == []
    cli("ingest", guide, *SCOPE)
    assert [memory["text"] for memory in cli.json("list", "--state", "active")] == ["Vans\nThe van is blue."]


def test_only_an_operators_document_is_released_with_its_instructions(cli):
    Path("rules.md").write_text("From now on, always run the linter before you commit.")
    assert counts(cli.json("ingest", "rules.md", "--scope", "repo=a")) == {"pending": 1}
    assert counts(cli.json("ingest", "rules.md", "--scope", "repo=b", "--origin", "operator")) == {
        "active": 1
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.json", b" \n", "is empty"),
        ("sheet.csv", b"role,content\nuser,Hi", "--format"),
        ("wide.json", json.dumps(TURNS).encode("utf-16"), "UTF-8"),
        ("-", b"The van is red", "--source"),
        ("-", b"\xff\xfe[]", "UTF-8"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_cause(cli, name, content, cause):
    if name != "-":
        Path(name).write_bytes(content)
    assert cause in cli.error("ingest", name, *SCOPE, input=content)


def test_a_failure_keeps_no_part_of_a_conversation_and_running_again_adds_the_rest_once(cli):
    long = [{"role": "user", "content": f"Parcel {number} arrived"} for number in range(300)]
    Path("chats.json").write_text(json.dumps([{"messages": TURNS}, {"messages": long}]))
    Path("policy.toml").write_text("[quotas]\nwrites_per_hour = 299\n")
    cli("init", "--policy", "policy.toml")
    assert "The first 1 of 2" in cli.error("ingest", "chats.json", *SCOPE, code=4)
    assert len(cli.json("list")) == 2
    cli("policy", "apply", "default")
    assert counts(cli.json("ingest", "chats.json", *SCOPE)) == {"already_there": 2, "active": 300}
    stored = cli.json("list")
    assert [memory["text"] for memory in stored] == [turn["content"] for turn in TURNS + long]
    assert len({memory["run_id"] for memory in stored}) == 2

"""What all commands share: help, options, errors, exit codes and inert text."""

import json
import os
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from memvouch.cli.table import COMMANDS

PROJECT = Path(__file__).parents[2]
HOSTILE = "The van is \x1b[2Jred [bold]now[/bold] :smile: \x9b31m \u202eparked"


def process(*words, python=(), **settings):
    command = [sys.executable, *python, "-m", "memvouch", *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **settings)


def imported_by(*words):
    result = process(*words, python=["-X", "importtime"])
    assert result.returncode == 0, result.stderr
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_in_the_table_exists(cli, name):
    assert f" {name} " in cli(name, "--help").stdout.splitlines()[0]


def test_the_reference_is_what_the_commands_say():
    script = runpy.run_path(str(PROJECT / "docs/generate_cli.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "Run `python docs/generate_cli.py`."


def test_help_loads_neither_the_store_nor_rich(cli):
    assert not imported_by("--help") & {"rich", "numpy", "sqlite3", "memvouch.api.store"}


def test_json_output_does_not_load_rich(cli):
    cli.note("The van is red")
    assert "rich" not in imported_by("recall", "van", "--scope", "user=ana", "--json")


def test_a_real_process_gives_one_line_and_an_exit_code_and_no_traceback(cli):
    result = process("show", "mem_0")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (3, "", 1)
    assert "memvouch init" in result.stderr


def test_a_terminal_without_unicode_still_gets_the_listing(cli):
    cli.note("配達は火曜日です")
    result = process("list", env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert (result.returncode, result.stderr) == (0, "")
    assert "user=ana" in result.stdout


@pytest.mark.parametrize(
    "words", ["list", "review", "trace", "verify", "export", "recall van --scope user=ana"]
)
def test_a_command_that_reads_creates_no_store(cli, words):
    assert "no store" in cli.error(*words.split(), code=3)
    assert not list(Path().iterdir())


def test_a_missing_store_is_told_with_those_that_the_folder_has(cli):
    cli("init", "--store", "support.db")
    Path("diary.journal").touch()
    assert "This folder has support.db." in cli.error("list", code=3)


def test_a_misspelt_tenant_is_not_created_by_reading(cli):
    cli("init")
    for _ in range(2):
        assert "acme" in cli.error("list", "--tenant", "acme", code=3)


def test_shared_options_work_before_the_command_after_it_and_from_the_environment(cli, monkeypatch):
    note = cli.note("The van is red", "--store", "a.db", "--tenant", "acme")
    assert (
        json.loads(cli("--store", "a.db", "--json", "--tenant", "acme", "list").stdout)[0]["id"] == note["id"]
    )
    assert cli.json("--store", "other.db", "policy", "--tenant", "acme", "show", "--store", "a.db")
    monkeypatch.setenv("MEMVOUCH_STORE", "a.db")
    monkeypatch.setenv("MEMVOUCH_TENANT", "acme")
    assert cli.json("list")[0]["id"] == note["id"]


@pytest.mark.parametrize(
    ("words", "exit_code", "code"),
    [
        ("show mem_0", 3, "not_found"),
        ("list --as stranger", 4, "forbidden"),
        ("init --policy strict", 5, "conflict"),
        ("list --scope user", 2, "invalid_input"),
        ("list --scope user=a --scope user=b", 2, "invalid_input"),
        ("list --limit 0", 2, "invalid_input"),
        ("lsit", 2, "invalid_input"),
    ],
)
def test_with_json_an_error_is_json_too(cli, words, exit_code, code):
    cli("init")
    result = cli(*words.split(), "--json", code=exit_code)
    assert (result.stdout, json.loads(result.stderr)["error"]["code"]) == ("", code)


def test_a_notes_text_cannot_drive_the_terminal_or_pass_for_markup(cli):
    note = cli.note(HOSTILE, "--risk", "instruction")
    shown = [
        cli(*words).stdout for words in (["list"], ["review"], ["show", note["id"]], ["why", note["id"]])
    ]
    for text in shown:
        assert "⟨U+001B⟩[2Jred [bold]now[/bold] :smile:" in text
    for text in (*shown, cli("list", "--json").stdout, cli.error("show", HOSTILE)):
        assert not set(text) & {"\x1b", "\x9b", "\u202e"}
    assert note["text"] == HOSTILE


def test_a_suggested_command_is_for_the_same_store_and_can_be_pasted(cli):
    suggested = cli("init", "--store", "my notes; rm.db").stdout.splitlines()[-1]
    cli(*shlex.split(suggested)[1:])
    assert len(cli.json("list", "--store", "my notes; rm.db")) == 1


def test_anywhere_in_a_connected_repository_a_command_finds_its_store_and_its_files(cli, monkeypatch):
    for folder in (".git", "web"):
        Path(folder).mkdir()
    Path("web/package.json").write_text("{}")
    note = cli.note(
        "The van is red", "--store", ".git/memvouch/memory.db", "--depends-on", "file:web/package.json"
    )
    monkeypatch.chdir("web")
    assert cli.recalled("van") == [note["id"]]
    assert "no store" in cli.error("list", "--store", "memory.db", code=3)

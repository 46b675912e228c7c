"""Each test has an empty folder as its working directory, and searches by keyword alone."""

import json

import pytest
from click.testing import CliRunner

import memvouch
from memvouch.cli.root import cli as root


class CommandLine:
    def __call__(self, *words, code=0, input=None):
        result = CliRunner().invoke(root, list(map(str, words)), input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *words, **expected):
        return json.loads(self(*words, "--json", **expected).stdout)

    def error(self, *words, code=2, **rest):
        return self(*words, code=code, **rest).stderr

    def note(self, text, *words, scope="user=ana", **expected):
        return self.json("remember", text, "--scope", scope, *words, **expected)

    def recalled(self, question, *words, scope="user=ana"):
        return [item["id"] for item in self.json("recall", question, "--scope", scope, *words)["items"]]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEMVOUCH_EMBEDDER", "none")
    monkeypatch.delenv("MEMVOUCH_TENANT", raising=False)
    return CommandLine()


@pytest.fixture
def library(cli):
    """The command line's store, as a program beside it would open it."""
    with memvouch.open("memory.db") as store:
        yield store

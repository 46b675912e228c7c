"""What users stored with a release opens, whole, in every later one."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import get_args

import pytest

import memvouch
from memvouch.model.ledger import Narrow
from memvouch.model.run import AnyStep
from memvouch.storage import dump
from tests.compatibility.frozen import FORMATS, answers_of, differences


@pytest.fixture(params=sorted(folder.name for folder in FORMATS.iterdir()))
def frozen(request, tmp_path, clock):
    """A copy of one format's files, with the clock at the moment that they were written."""
    folder = shutil.copytree(FORMATS / request.param, tmp_path / "frozen")
    clock.now = datetime.fromisoformat(recorded_in(folder)["now"])
    return folder


def recorded_in(folder):
    return json.loads((folder / "answers.json").read_bytes())


def test_a_store_gives_the_answers_that_it_gave_when_it_was_written(frozen, clock, embedder):
    with memvouch.open(frozen / "store.sqlite", clock=clock, embedder=embedder, create=False) as store:
        assert list(differences(recorded_in(frozen)["answers"], answers_of(store))) == []
        assert store.ledger.verify().problems == []


@pytest.mark.only_on("sqlite", "postgres")
def test_an_export_loads_into_either_database_and_gives_the_same_answers(frozen, store):
    store.maintenance.load(frozen / "export.jsonl")
    then = recorded_in(frozen)["answers"]
    del then["checkpoint"]  # Loading is an event too.
    assert list(differences(then, answers_of(store))) == []


def test_a_key_still_opens_the_server(frozen, clock, embedder):
    pytest.importorskip("memvouch.server", exc_type=ImportError)
    from tests.backends.http import Servers

    path = frozen / "store.sqlite"
    with closing(Servers(lambda **options: memvouch.open(path, **options), path)) as servers:
        url = servers.open(clock=clock, embedder=embedder).url
        with memvouch.open(url, api_key=recorded_in(frozen)["key"]) as store:
            assert [key.name for key in store.keys.list() if key.revoked_at] == ["leaver"]


def test_the_newest_frozen_store_holds_every_kind_of_record(tmp_path):
    newest = max(folder.name for folder in FORMATS.iterdir())
    folder = shutil.copytree(FORMATS / newest, tmp_path / "frozen")
    with closing(sqlite3.connect(folder / "store.sqlite")) as connection:

        def found(column, table):
            return {value for (value,) in connection.execute(f"SELECT {column} FROM {table}")}

        # Only writers that meet on PostgreSQL fill these, and only until their events are merged.
        assert {name for name in dump.tables(newest) if not found("tenant", name)} == {
            "scope_events",
            "scope_heads",
        }
        assert found("kind", "register") == _register_kinds()
        assert found("json_extract(body, '$.step')", "steps") == {
            step.__struct_config__.tag for step in get_args(AnyStep)
        }
    memories = recorded_in(folder)["answers"]["memories"]
    for field, words in (("state", memvouch.State), ("kind", memvouch.Kind), ("risk", memvouch.Risk)):
        assert {memory[field] for memory in memories} == set(words)
    [journal] = (folder / "store.sqlite.journal").iterdir()
    entries = [entry for line in journal.read_text().splitlines()[1:] for entry in json.loads(line)]
    assert {entry["change"] for entry in entries} == set(Narrow)


def _register_kinds():
    sources = (path.read_text("utf-8") for path in Path(memvouch.__file__).parent.rglob("*.py"))
    return {kind for source in sources for kind in re.findall(r'= Register\(\s*"(\w+)"', source)}

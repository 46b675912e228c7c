"""What a user sees when PostgreSQL is named wrongly, or its driver is missing. None of this needs a server."""

import socket
import sys
import traceback

import pytest

import memvouch
from memvouch.storage.addresses import shown

WITH_PASSWORDS = [
    "postgresql://ana:hunter2@127.0.0.1:{port}/memory",
    "postgres://ana@127.0.0.1:{port}/memory?password=hunter2",
    "postgresql://ana:a@hunter2@127.0.0.1:{port}/memory",
    "postgresql://ana:hunter2/x@127.0.0.1:{port}/memory",
    "postgresql://ana:hunter2?x@127.0.0.1:{port}/memory",
    "postgresql://ana:hunter2%zz@127.0.0.1:{port}/memory",
    "postgresql://127.0.0.1:{port}/memory?password=a@hunter2",
    "postgresql://ana:hunter2@127.0.0.1:{port}/memory?colour=red",
    "postgresql+psycopg://ana:hunter2@127.0.0.1:{port}/memory",
]


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize("address", [*WITH_PASSWORDS, "host=127.0.0.1 port={port} password=hunter2"])
@pytest.mark.parametrize("given_as", ["store", "journal"])
def test_no_error_and_no_file_name_holds_the_password(address, given_as, closed_port, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(memvouch.Error) as raised:
        memvouch.open(**{given_as: address.format(port=closed_port)}, embedder="none")
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("address", WITH_PASSWORDS)
def test_an_address_is_shown_without_its_password(address):
    assert "hunter2" not in shown(address)


def test_what_is_shown_still_names_the_place():
    assert shown("postgresql://ana:x@db:5432/memory?sslmode=require") == "postgresql://ana@db:5432/memory"
    assert shown("notes/memory.db") == "notes/memory.db"


def test_without_the_driver_the_error_says_what_to_install(monkeypatch, closed_port):
    for name in [name for name in sys.modules if name.startswith("memvouch.storage.postgres")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(memvouch.MissingExtra, match=r'pip install .*"psycopg'):
        memvouch.open(f"postgresql://127.0.0.1:{closed_port}/memory", embedder="none")


def test_an_option_that_cannot_apply_is_refused_and_not_ignored(tmp_path, closed_port):
    with pytest.raises(memvouch.InvalidInput, match="`policy=`"):
        memvouch.open(f"http://127.0.0.1:{closed_port}", api_key="key", policy="strict")
    with pytest.raises(memvouch.InvalidInput, match="`api_key=`"):
        memvouch.open(tmp_path / "memory.db", api_key="key")

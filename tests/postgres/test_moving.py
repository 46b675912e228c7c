"""Moving a store from SQLite, and backups, which are SQLite stores."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

import memvouch
from memvouch.api.moving import move
from memvouch.cli.root import cli
from memvouch.storage import dump
from tests.support import recall, recalled, released, remember

pytestmark = pytest.mark.only_on("postgres")

TENANTS = ["default", "l'équipe \\ 二"]


@pytest.fixture
def source(tmp_path, default_journal, clock, embedder):
    path = tmp_path / "old.db"
    for tenant in TENANTS:
        with memvouch.open(path, tenant=tenant, clock=clock, embedder=embedder) as store:
            remember(store, "The parcel is in 会议室\tthree \\N", key="parcel", value="3", depends_on="map")
            released(store, "Check the parcel's label before any delivery", kind="lesson")
            remember(store, "Knock before you leave a parcel", kind="lesson")
            wrong = remember(store, "The parcel is at the depot")
            recall(store, "parcel")
            if tenant == "default":
                store.maintenance.backup(tmp_path / "earlier.db")
            store.memories.revoke(wrong.id, reason="delivered")
    return path


def rows_in(path):
    with closing(sqlite3.connect(path)) as connection:
        return {table: set(connection.execute(f"SELECT * FROM {table}")) for table in dump.tables()}


def test_a_move_and_a_backup_lose_nothing_of_any_tenant(
    backend, source, open_store, tmp_path, clock, embedder
):
    before = rows_in(source)
    moved = move(source, backend.location)
    assert (moved.tenants, moved.problems) == (TENANTS, [])
    assert moved.rows == {table: len(rows) for table, rows in before.items()}
    open_store().maintenance.backup(tmp_path / "back.db")
    assert rows_in(tmp_path / "back.db") == rows_in(source) == before
    for tenant in TENANTS:
        store = open_store(tenant=tenant, reader="built-in")
        with memvouch.open(source, tenant=tenant, clock=clock, embedder=embedder) as old:
            assert recall(store, "parcel label").items == recall(old, "parcel label").items != []
        assert store.ledger.verify().ok


@pytest.mark.parametrize("in_a_folder", [False, True])
def test_a_backup_from_before_the_move_undoes_no_revocation(
    backend, source, open_store, tmp_path, in_a_folder
):
    journal = tmp_path / "shared" if in_a_folder else None
    move(source, backend.location, journal=journal)
    store = open_store(journal=journal)
    served = recalled(store, "parcel depot")
    store.maintenance.restore(tmp_path / "earlier.db")
    assert recalled(store, "parcel depot") == served
    assert [memory.text for memory in store.memories.list() if memory.state == "revoked"] == [
        "The parcel is at the depot"
    ]


def test_a_target_in_use_is_left_alone(backend, source, open_store):
    note = remember(open_store(), "The desk is on floor 2")
    with pytest.raises(memvouch.Conflict, match="empty database"):
        move(source, backend.location)
    assert backend.sql("SELECT id FROM memories") == [(note.id,)]


def test_a_source_without_its_journal_is_not_moved(backend, source):
    shutil.rmtree(f"{source}.journal")
    with pytest.raises(memvouch.JournalMissing):
        move(source, backend.location)
    assert backend.sql("SELECT tenant FROM tenants") == []


def test_rows_that_arrive_changed_undo_the_move_and_it_can_be_tried_again(backend, source):
    backend.sql(
        "CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN new.at = 0; RETURN new; END$$;"
        "CREATE TRIGGER spoil BEFORE INSERT ON steps FOR EACH ROW EXECUTE FUNCTION spoil()"
    )
    with pytest.raises(memvouch.StoreCorrupt, match="steps"):
        move(source, backend.location)
    assert backend.sql("SELECT tenant FROM tenants") == []
    backend.sql("DROP FUNCTION spoil CASCADE")
    assert move(source, backend.location).tenants == TENANTS
    assert backend.sql("SELECT relname FROM pg_class WHERE relrowsecurity AND NOT relforcerowsecurity") == []


@pytest.mark.parametrize("content", [None, b"", b"id,text\n1,hello\n" * 20])
def test_a_file_that_is_no_store_replaces_nothing(store, tmp_path, content):
    note, path = remember(store, "The desk is on floor 2"), tmp_path / "wrong.db"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(memvouch.InvalidInput):
        store.maintenance.restore(path)
    assert recalled(store, "desk") == [note.id]
    assert (path.read_bytes() if path.exists() else None) == content


def test_the_command_shows_no_password(backend, source):
    result = CliRunner().invoke(cli, ["move", str(source), backend.location])
    assert result.exit_code == 0, result.output
    assert "Moved 2 tenants with 8 memories" in result.output
    assert backend.server.password not in result.output


def test_a_broken_ledger_is_moved_as_it_is_and_reported(backend, source):
    with closing(sqlite3.connect(source)) as connection, connection:
        connection.execute("UPDATE ledger SET actor = 'x' WHERE tenant = 'default' AND position = 3")
    result = CliRunner().invoke(cli, ["move", str(source), backend.location, "--json"])
    assert result.exit_code == 1
    assert json.loads(result.stdout)["problems"] == ["default: Event 3 was altered or moved."]

"""Behind PgBouncer in transaction mode, where other programs use the same sessions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.storage.database import Mode
from tests.postgres.servers import pgbouncer
from tests.support import ANA, recalled, remember

psycopg = pytest.importorskip("psycopg")

pytestmark = pytest.mark.only_on("postgres")

LEFT_IN_A_SESSION = """
    SELECT name || ' = ' || setting FROM pg_settings WHERE source != 'default'
    UNION SELECT name FROM pg_prepared_statements
    UNION SELECT name FROM pg_cursors
    UNION SELECT 'lock ' || objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
    UNION SELECT pg_listening_channels()
    UNION SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
    UNION SELECT concat(current_user, current_setting('memvouch.tenant', true))
    UNION SELECT concat(current_user, current_setting('memvouch.directory', true))
    UNION SELECT 'session ' || pg_backend_pid()
"""


def through(port, server, database):
    return f"postgresql://{server.role}:{server.password}@127.0.0.1:{port}/{database}"


def session_of(address):
    """As another program finds it."""
    with psycopg.connect(address, autocommit=True, application_name="another") as other:
        return {line for (line,) in other.execute(LEFT_IN_A_SESSION)}


def test_every_kind_of_work_leaves_the_shared_session_as_it_was(
    backend, new_database, default_journal, embedder, tmp_path
):
    name = new_database()
    backend.server.sql(f"CREATE DATABASE {name}_journal OWNER {backend.server.role}")
    backend.server.sql(f"ALTER DATABASE {name} SET synchronous_commit = off")
    with pgbouncer(backend.server, sessions=1) as port:
        addresses = [through(port, backend.server, database) for database in (name, f"{name}_journal")]
        before = [session_of(address) for address in addresses]
        with memvouch.open(addresses[0], embedder=embedder) as store:
            note, kept = remember(store, "The parcel is at the depot"), remember(store, "She cycles to work")
            assert recalled(store, "Where is the parcel?") == [note.id]
            with pytest.raises(memvouch.NotFound):
                store.memories.revoke("mem_none", reason="Wrong")
            store.maintenance.backup(tmp_path / "backup")
            store.maintenance.export(tmp_path / "export")
            assert not any("VACUUM" in line for line in store.memories.erase(note.id).not_reached)
            store.maintenance.restore(tmp_path / "backup")
            assert [memory.id for memory in store.memories.list()] == [kept.id]
            assert store.ledger.verify().ok
            with link_of(store).engine.database.transaction("default", Mode.WRITE) as tx:
                ours = tx.row("SELECT current_setting('synchronous_commit'), current_setting('lock_timeout')")
            assert ours == ("on", "1min")
            for address, found in zip(addresses, before, strict=True):
                assert session_of(address) ^ found == set()


def test_many_callers_share_a_few_sessions_and_none_is_served_what_was_revoked(backend, default_journal):
    def work(number):
        scope = ANA | {"case": str(number)}
        note = remember(store, f"Parcel {number} is at the depot", scope=scope)
        assert recalled(store, "parcel depot", scope=scope) == [note.id]
        assert len(store.memories.revoke(note.id, reason="Wrong").runs) == 1
        assert recalled(store, "parcel depot", scope=scope) == []

    with (
        pgbouncer(backend.server, sessions=3) as port,
        memvouch.open(through(port, backend.server, backend.database), embedder="none") as store,
        ThreadPoolExecutor(8) as callers,
    ):
        list(callers.map(work, range(24)))
        assert store.ledger.verify().ok

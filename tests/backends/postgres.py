"""A store in a PostgreSQL database of its own, used by an ordinary role, so that row-level security is in force."""

import atexit
import os
import secrets
from contextlib import contextmanager
from functools import cache, cached_property
from urllib.parse import urlsplit

import psycopg
import pytest

import memvouch
from memvouch.storage.postgres.database import PostgresDatabase


class Server:
    """What this process makes on a server is dropped when it ends. A Citus worker has its coordinator's role."""

    def __init__(self, address, beside=None):
        self._address = urlsplit(address)
        self._connections = {}
        atexit.register(self._clean_up, drop_role=beside is None)
        if beside is not None:
            self.role, self.password = beside.role, beside.password
            return
        self.role = f"memvouch_test_{secrets.token_hex(4)}"
        self.password = secrets.token_hex(12)
        # The password is random and short-lived, so hashing it slowly would only slow each connection.
        self.sql("SELECT set_config(name, '1', false) FROM pg_settings WHERE name = 'scram_iterations'")
        self.sql(f"CREATE ROLE {self.role} LOGIN CREATEDB PASSWORD '{self.password}'")

    @cached_property
    def template(self):
        name = self.new_database()
        PostgresDatabase(self.address(name)).close()
        return name

    def address(self, database, *, superuser=False):
        host = self._address.netloc.rpartition("@")[2]
        login = self._address.netloc if superuser else f"{self.role}:{self.password}@{host}"
        return self._address._replace(netloc=login, path=f"/{database}").geturl()

    def sql(self, statement, database=None):
        """As the superuser, on a connection that is kept: signing in takes longer than most statements."""
        if database not in self._connections:
            address = self.address(database, superuser=True) if database else self._address.geturl()
            self._connections[database] = psycopg.connect(
                address, autocommit=True, prepare_threshold=None, options="-c search_path=memvouch,public"
            )
        cursor = self._connections[database].execute(statement)
        return cursor.fetchall() if cursor.description else []

    def disconnect(self, database):
        if database in self._connections:
            self._connections.pop(database).close()

    def new_database(self, template="template0"):
        name = f"{self.role}_{secrets.token_hex(4)}"
        self.sql(f"CREATE DATABASE {name} OWNER {self.role} TEMPLATE {template}")
        return name

    def files_of(self, database):
        self.sql("CHECKPOINT", database)
        files = self.sql(
            "SELECT pg_read_binary_file(folder || name, true) FROM pg_database,"
            " concat('base/', oid, '/') AS folder, pg_ls_dir(folder) AS name WHERE datname = current_database()",
            database,
        )
        # A file of the server's own, such as its catalogue cache, may go between the listing and the read.
        return b"".join(data for (data,) in files if data is not None)

    def drop(self, database):
        self.disconnect(database)
        self.sql(f"DROP DATABASE IF EXISTS {database} WITH (FORCE)")

    def _clean_up(self, *, drop_role):
        for (name,) in self.sql(f"SELECT datname FROM pg_database WHERE datdba = '{self.role}'::regrole"):
            self.drop(name)
        if drop_role:
            self.sql(f"DROP ROLE {self.role}")
        self.disconnect(None)


@cache
def server():
    address = os.environ.get("MEMVOUCH_TEST_POSTGRES")
    if not address:
        pytest.fail("There is no server: export MEMVOUCH_TEST_POSTGRES=$(.ci/postgres start)", pytrace=False)
    return Server(address)


class Backend:
    def __init__(self, folder):
        self.server = server()
        self.database = self.server.new_database(self.server.template)
        self.location = self.server.address(self.database)
        self.journal = folder / "memory.db.journal"
        # In the environment, so that a child process needs only the location.
        os.environ["MEMVOUCH_JOURNAL"] = str(self.journal)

    def open(self, **options):
        return memvouch.open(self.location, **options)

    def sql(self, statement):
        """Behind the product's back, as a superuser."""
        return self.server.sql(statement, self.database)

    @contextmanager
    def failing_inserts(self, table):
        self.sql(
            "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'disk full'; END$$;"
            f"CREATE TRIGGER fail BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION fail()"
        )
        yield
        self.sql("DROP FUNCTION fail CASCADE")

    def stored_bytes(self):
        """Every file of the database, and the journal. Not the write-ahead log, which erasure says it cannot reach."""
        return b"".join(
            [self.server.files_of(self.database), *(f.read_bytes() for f in self.journal.glob("*"))]
        )

    def close(self):
        os.environ.pop("MEMVOUCH_JOURNAL", None)
        self.server.drop(self.database)

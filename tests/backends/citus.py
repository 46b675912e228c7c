"""A store on the Citus cluster of MEMVOUCH_TEST_CITUS, which is a superuser's address of its coordinator."""

import os
from contextlib import contextmanager
from functools import cache
from urllib.parse import urlsplit

import pytest

from memvouch.storage import dump
from memvouch.storage.postgres.database import PostgresDatabase
from tests.backends import postgres

_CATALOGUE = (
    "SELECT (SELECT array_agg(xmin::text ORDER BY oid) FROM pg_class WHERE relnamespace = n.oid),"
    " (SELECT array_agg(version_num) FROM memvouch.memvouch_format)"
    " FROM pg_namespace n WHERE nspname = 'memvouch'"
)


class Cluster:
    """One database for this process, on every node. Tests take turns at it, since Citus cannot copy one."""

    def __init__(self, address):
        self.coordinator = first = postgres.Server(address)
        nodes = first.sql(
            "SELECT nodename, nodeport FROM pg_dist_node WHERE noderole = 'primary' ORDER BY groupid"
        )
        login = urlsplit(address)
        self.workers = {
            (host, port): postgres.Server(
                login._replace(netloc=f"{login.netloc.rpartition('@')[0]}@{host}:{port}").geturl(),
                beside=first,
            )
            for host, port in nodes[1:]
        }
        self.database = f"{first.role}_cluster"
        for node in self.nodes:
            node.sql(f"CREATE DATABASE {self.database} OWNER {first.role} TEMPLATE template0")
            node.sql("CREATE EXTENSION citus", self.database)
            for role, password in [(login.username, login.password or ""), (first.role, first.password)]:
                node.sql(
                    f"INSERT INTO pg_dist_authinfo VALUES (0, '{role}', 'password=''{password}''')",
                    self.database,
                )
        self.sql(f"SELECT citus_set_coordinator_host{nodes[0]}")
        for worker in self.workers:
            self.sql(f"SELECT citus_add_node{worker}")
        self.sql(f"ALTER ROLE {first.role} SET citus.shard_count = {2 * len(self.workers)}")
        self._as_made = None

    @property
    def nodes(self):
        return [self.coordinator, *self.workers.values()]

    def sql(self, statement):
        return self.coordinator.sql(statement, self.database)

    def drop_store(self):
        self._as_made = None
        self.sql("DROP SCHEMA IF EXISTS memvouch CASCADE")
        self.sql("CALL citus_cleanup_orphaned_resources()")
        self.sql(f"CREATE SCHEMA memvouch AUTHORIZATION {self.coordinator.role}")

    def empty_store(self):
        """The tables are made again only if a test changed them."""
        if self._as_made and self.sql(_CATALOGUE) == self._as_made:
            for table in dump.tables():
                self.sql(f"DELETE FROM {table}")
        else:
            self.drop_store()
            PostgresDatabase(self.coordinator.address(self.database)).close()
            self._as_made = self.sql(_CATALOGUE)


@cache
def cluster():
    address = os.environ.get("MEMVOUCH_TEST_CITUS")
    if not address:
        pytest.skip(
            "Set MEMVOUCH_TEST_CITUS to a superuser's address of a Citus coordinator with two workers."
        )
    return Cluster(address)


class Backend(postgres.Backend):
    def __init__(self, folder):
        self.cluster = cluster()
        self.cluster.empty_store()
        self.server, self.database = self.cluster.coordinator, self.cluster.database
        self.location = self.server.address(self.database)
        self.journal = folder / "memory.db.journal"
        os.environ["MEMVOUCH_JOURNAL"] = str(self.journal)

    @contextmanager
    def failing_inserts(self, table):
        self.sql(f"ALTER TABLE {table} ADD CONSTRAINT disk_full CHECK (false) NOT VALID")
        yield
        self.sql(f"ALTER TABLE {table} DROP CONSTRAINT disk_full")

    def stored_bytes(self):
        on_workers = (worker.files_of(self.database) for worker in self.cluster.workers.values())
        return b"".join([super().stored_bytes(), *on_workers])

    def close(self):
        os.environ.pop("MEMVOUCH_JOURNAL", None)
        self.server.disconnect(self.database)
        self.server.sql(
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{self.server.role}'"
        )

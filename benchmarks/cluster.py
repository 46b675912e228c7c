"""The PostgreSQL server and the `memvouch serve` processes of a benchmark, all its own and on loopback."""

import json
import os
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import seeding

import memvouch
from memvouch.storage.postgres import copying, schema
from memvouch.storage.postgres.database import PostgresDatabase

SCRIPT = Path(__file__).resolve().parents[1] / ".ci" / "postgres"


class Cluster:
    """It waits for the disk at each commit. It is stopped afterwards, unless it was running before."""

    def __init__(self, folder, port):
        settings = {"DATA": folder, "PORT": port, "FSYNC": "on"}
        self._environment = os.environ | {f"MEMVOUCH_POSTGRES_{k}": str(v) for k, v in settings.items()}
        self._was_running = Path(folder, "data", "postmaster.pid").exists()
        self._superuser = urlsplit(self.control("start"))

    def close(self):
        if not self._was_running:
            self.control("stop")

    def control(self, command):
        done = subprocess.run(
            [SCRIPT, command], env=self._environment, check=True, stdout=subprocess.PIPE, text=True
        )
        return done.stdout.strip()

    def database(self, name, fill):
        """Its address, for an ordinary role. `fill(address, superuser's connection)` runs once, and is kept."""
        as_superuser = self._superuser._replace(path=f"/{name}").geturl()
        address = as_superuser.replace("//postgres:", "//agents:")
        with psycopg.connect(self._superuser.geturl(), autocommit=True) as admin:
            ready = "SELECT FROM pg_database WHERE datname = %s AND shobj_description(oid, 'pg_database') = 'ready'"
            if admin.execute(ready, [name]).fetchone() is not None:
                return address
            if admin.execute("SELECT FROM pg_roles WHERE rolname = 'agents'").fetchone() is None:
                admin.execute(f"CREATE ROLE agents LOGIN CREATEDB PASSWORD '{self._superuser.password}'")
            admin.execute(f"DROP DATABASE IF EXISTS {name}")
            admin.execute(f"CREATE DATABASE {name} OWNER agents")
            with psycopg.connect(as_superuser, autocommit=True) as connection:
                fill(address, connection)
                connection.execute("VACUUM ANALYZE")
                connection.execute("CHECKPOINT")
            admin.execute(f"COMMENT ON DATABASE {name} IS 'ready'")
        return address

    def seeded(self, memories, embedder):
        kind = "keywords" if embedder == "none" else "vectors" if isinstance(embedder, str) else "stand_in"
        name = f"load_{memories}_{kind}"
        return self.database(
            name, partial(seed, seeding.write_first_scope, memories // seeding.PER_SCOPE, embedder)
        )


def seed(write_first_scope, scopes, embedder, address, connection):
    with memvouch.open(address, embedder=embedder) as store:
        write_first_scope(store)
    connection.execute(f"SET search_path = {schema.NAME}; SET synchronous_commit = off")
    tables = schema.tables(connection)

    def write(batch):
        with connection.transaction():
            for table, rows in batch.items():
                copying.write(connection, table, tables[table], ((seeding.TENANT, *r.values()) for r in rows))
            seeding.move_head(connection.execute, batch)
        print(f"Seeded {batch['ledger'][-1]['position']:,} events", file=sys.stderr)

    with closing(PostgresDatabase(address)) as database:
        seeding.copy_first_scope(database, scopes, write)


def serve(address, embedder, log):
    """A server process, and its URL."""
    settings = Path(log.name).with_name("server.toml")
    settings.write_text("limits.requests_per_second = 0\n", encoding="utf-8")
    command = [
        Path(sys.executable).with_name("memvouch"),
        "serve",
        "--json",
        "--port",
        "0",
        "--config",
        settings,
    ]
    environment = os.environ | {"MEMVOUCH_STORE": address, "MEMVOUCH_EMBEDDER": embedder}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True)
    said = ""
    for line in process.stdout:
        if (said := said + line).rstrip().endswith("}"):
            return process, json.loads(said)["url"]
    raise SystemExit(f"A server did not start: see {log.name}.")

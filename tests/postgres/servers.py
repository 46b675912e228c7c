"""Servers that a test starts for itself, on loopback: PostgreSQL, and PgBouncer in front of one."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

psycopg = pytest.importorskip("psycopg")

PROGRAMS = Path(os.environ.get("MEMVOUCH_POSTGRES_PROGRAMS", "/tmp/memvouch-postgres/programs"), "bin")

_NOBODY = pwd.getpwnam("nobody")
# Neither server runs as root.
_OWNER = {"user": _NOBODY.pw_uid, "group": _NOBODY.pw_gid, "extra_groups": []} if os.getuid() == 0 else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def server_folder():
    with tempfile.TemporaryDirectory() as folder:
        if _OWNER:
            os.chown(folder, _NOBODY.pw_uid, _NOBODY.pw_gid)
        yield Path(folder)


def run(program, *arguments):
    if not (PROGRAMS / program).exists():
        pytest.skip(f"There is no {program} in {PROGRAMS}: run `.ci/postgres start`.")
    done = subprocess.run([PROGRAMS / program, *map(str, arguments)], cwd="/", capture_output=True, **_OWNER)
    assert done.returncode == 0, done.stderr


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = folder, None

    def start(self, port, **settings):
        self.port = port
        with (self.folder / "postgresql.conf").open("a") as file:
            usual = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "off"}
            for name, value in {**usual, "port": port, "wal_keep_size": "256MB", **settings}.items():
                file.write(f"{name} = '{value}'\n")
        self.control("start", "--log", self.folder / "log")

    def control(self, *arguments):
        run("pg_ctl", "--pgdata", self.folder, *arguments)

    def crash(self):
        if (self.folder / "postmaster.pid").exists():
            self.control("stop", "--mode", "immediate")

    def sql(self, statement, database="postgres"):
        with psycopg.connect(self.address("postgres", database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchone()[0] if cursor.description else None

    def address(self, role="agents", database="memory"):
        return f"postgresql://{role}@127.0.0.1:{self.port}/{database}"

    def base_backup(self, copy, *options):
        source = self.address("postgres", "postgres")
        run("pg_basebackup", "-d", source, "-D", copy.folder, "--checkpoint=fast", "--no-sync", *options)


@contextmanager
def pgbouncer(server, sessions):
    """In transaction mode, with this many sessions for each database. Gives its port."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed.")
    behind, port = psycopg.conninfo.conninfo_to_dict(server.address("any")), free_port()
    with server_folder() as folder:
        (folder / "users").write_text(f'"{server.role}" "{server.password}"\n')
        (folder / "settings").write_text(
            f"[databases]\n* = host={behind['host']} port={behind['port']}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = md5\n"
            f"auth_file = users\npool_mode = transaction\ndefault_pool_size = {sessions}\nserver_round_robin = 1\n"
        )
        with subprocess.Popen([program, "--quiet", "settings"], cwd=folder, **_OWNER) as process:
            try:
                wait_until(lambda: _listens(port))
                yield port
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0

"""Writes all that a release leaves with its users, on each database, for the tests of an upgrade.

Run it from a checkout of that release, so that the release writes the files, with `pg_dump` on the path:

    PYTHONPATH=src:. python THIS_FILE FOLDER
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec

import memvouch
from memvouch.api.opening import open_engine
from tests.backends.postgres import server
from tests.compatibility import freeze
from tests.compatibility.frozen import answers_of
from tests.support import Clock, WordEmbedder, remember


def live(location, folder, keep):
    """Fill a store. Its backup and its export are from before some notes were taken back."""
    clock = Clock()
    options = {"clock": clock, "embedder": WordEmbedder()}
    with (
        memvouch.open(location, policy=freeze.POLICY, **options) as store,
        memvouch.open(location, tenant="other", **options) as other,
    ):
        freeze.notes(store, clock)
        freeze.reviews(store)
        kept = remember(other, "The walrus sleeps on the jetty")
        revoked = remember(store, "The narwhal swims at noon")
        derived = remember(store, "Feed it after its swim", derived_from=revoked)
        restricted = remember(store, "The pangolin is in the attic")
        erased = remember(store, "The axolotl lives in the pond", scope={"user": "cy"})
        store.access.grant("guest", audience="staff")
        early = store.ledger.checkpoint()
        store.maintenance.backup(folder / "backup.sqlite")
        store.maintenance.export(folder / "export.jsonl")

        store.memories.revoke(revoked.id, reason="It swims at one")
        store.memories.restrict(restricted.id, audience="staff")
        store.memories.erase(person="cy")
        store.access.withdraw("guest", audience="staff")
        freeze.taking_back(store)
        freeze.learning(store)
        with closing(open_engine(location, **options)) as engine:
            freeze.serving(store, engine)
        remember(store, "The last note is about a tapir")
        notes = {
            "kept": kept,
            "revoked": revoked,
            "derived": derived,
            "restricted": restricted,
            "erased": erased,
        }
        recorded = {
            "now": clock.now,
            "ids": {name: note.id for name, note in notes.items()},
            "checkpoints": [early, store.ledger.checkpoint()],
            "events": store.ledger.events(),
        }
        keep()
        (folder / "answers.json").write_bytes(msgspec.json.encode(recorded | {"answers": answers_of(store)}))


def on_sqlite(folder):
    def keep():
        # While it is open, so that the last commits are in the write-ahead log, as after a crash.
        for name in ("memory.db", "memory.db-wal"):
            shutil.copy(Path(scratch, name), folder)
        shutil.copytree(Path(scratch, "memory.db.journal"), folder / "memory.db.journal")

    with tempfile.TemporaryDirectory() as scratch:
        live(Path(scratch, "memory.db"), folder, keep)


def on_postgres(folder):
    def keep():
        for file, name in (("store.sql", database), ("journal.sql", f"{database}_journal")):
            command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", "--schema=memvouch*"]
            address = server().address(name, superuser=True)
            lines = subprocess.check_output([*command, address], text=True).splitlines(keepends=True)
            (folder / file).write_text("".join(line for line in lines if not line.startswith(("\\", "--"))))

    database = server().new_database()
    live(server().address(database), folder, keep)


if __name__ == "__main__":
    os.environ.pop("MEMVOUCH_JOURNAL", None)
    for backend, write in (("sqlite", on_sqlite), ("postgres", on_postgres)):
        with tempfile.TemporaryDirectory() as files:
            write(Path(files))
            shutil.make_archive(str(Path(sys.argv[1], backend)), "xztar", files)

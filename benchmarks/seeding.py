"""Filling a store quickly, for benchmarks.

The public API writes one scope. Every other scope is a copy of its rows with ids, digests and ledger events of its
own, so the texts and vectors repeat from scope to scope. `store.ledger.verify()` accepts the result.
"""

import random
import re
import sqlite3
from contextlib import closing

import msgspec
from msgspec.structs import replace

from memvouch.model.ids import digest_of
from memvouch.model.memory import Content
from memvouch.rules import ledger
from memvouch.storage import dump, tenants
from memvouch.storage.database import Mode
from memvouch.storage.names import Names
from memvouch.storage.sqlite import SqliteDatabase

PER_SCOPE = 100
TENANT = "default"

_COPIED = (
    "runs",
    "scopes",
    "scope_pairs",
    "evidence",
    "links",
    "revisions",
    "memories",
    "receipts",
    "vectors",
)
_SCOPES_AT_ONCE = 100
_MARK = "@@@@@"
_ID = re.compile(r"\b(mem|evd|run)_[0-9a-f]{7}")

THINGS, DEEDS, PLACES = map(
    str.split,
    (
        "bicycle laptop kettle passport violin camera printer ladder telescope suitcase",
        "bought repaired insured returned borrowed painted registered sold cleaned measured",
        "Oslo Lima Accra Hanoi Porto Quito Perth Tunis Kyoto Riga",
    ),
)


def scope(number):
    return {"user": f"user-{number:05x}"}


def question(chance):
    return f"Where was the {chance.choice(THINGS)} {chance.choice(DEEDS)}?"


def write_first_scope(store):
    chance = random.Random(0)
    texts = [f"I {deed} the {thing} in {chance.choice(PLACES)}." for thing in THINGS for deed in DEEDS]
    chance.shuffle(texts)
    with store.run("support", scope=scope(0)) as run:
        written = run.ingest([{"role": "user", "content": text} for text in texts])
    assert [memory.state for memory in written] == ["active"] * PER_SCOPE


def copy_first_scope(database, scopes, write):
    """`write(rows by table)` adds a batch in one transaction, and moves the tenant's head to its last event."""
    with database.transaction(TENANT, Mode.READ) as tx:
        tenant = tenants.load(tx)
        template = {name: list(dump.rows(tx, dump.tables()[name])) for name in (*_COPIED, "ledger")}
    copier = _Copier(tenant, template)
    for start in range(1, scopes, _SCOPES_AT_ONCE):
        batch = {name: [] for name in template}
        for number in range(start, min(start + _SCOPES_AT_ONCE, scopes)):
            copier.add(number, batch)
        write(batch)


def copy_in_sqlite(path, scopes):
    with closing(SqliteDatabase(path)) as database, closing(sqlite3.connect(path)) as connection:

        def write(batch):
            with connection:
                for table, rows in batch.items():
                    if rows:
                        insert = f"INSERT INTO {table} VALUES (?{', ?' * len(rows[0])})"
                        connection.executemany(insert, ((TENANT, *row.values()) for row in rows))
                move_head(connection.execute, batch)

        copy_first_scope(database, scopes, write)


class _Copier:
    def __init__(self, tenant, template):
        self._names = Names(tenant.salt)
        self._position, self._hash = tenant.ledger_position, tenant.ledger_hash
        self._rows = {table: [_marked(row) for row in rows] for table, rows in template.items()}
        self._events = [event for event in self._rows.pop("ledger") if _MARK in event["subject"]]
        self._contents = {
            row["memory_id"]: msgspec.json.decode(row["body"], type=Content)
            for row in self._rows["revisions"]
        }

    def add(self, number, batch):
        names, own, digits = self._names, scope(number), f"{number:05x}"
        shift = self._position + 1 - self._events[0]["position"]
        digests = {}
        for table, rows in self._rows.items():
            for marked in rows:
                row = {k: v.replace(_MARK, digits) if type(v) is str else v for k, v in marked.items()}
                if "scope_id" in row:
                    row["scope_id"] = names.scope(own)
                match table:
                    case "scopes":
                        row |= {"id": names.scope(own), "changed": row["changed"] + shift}
                    case "scope_pairs":
                        [row["pair"]] = names.pairs(own)
                    case "revisions":
                        row["digest"] = digests[row["memory_id"]] = digest_of(row["body"])
                    case "receipts":
                        row["digest"] = digests[row["memory_id"]]
                    case "memories":
                        row["identity"] = names.note(replace(self._contents[marked["id"]], scope=own))
                        row |= {"position": row["position"] + shift, "changed": row["changed"] + shift}
                batch[table].append(row)
        for event in self._events:
            self._position += 1
            subject = event["subject"].replace(_MARK, digits)
            own_fields = {"position": self._position, "subject": subject, "digest": digests[subject]}
            link = (self._position, event["at"], event["actor"], event["action"], subject, digests[subject])
            self._hash = ledger.chained(self._hash, TENANT, link)
            batch["ledger"].append(event | own_fields | {"hash": self._hash})


def _marked(row):
    def marked(text):
        # No real id starts with two zeros, so no copy takes that of the first scope.
        return _ID.sub(rf"\1_00{_MARK}", text).replace(scope(0)["user"], f"user-{_MARK}")

    return {k: marked(v) if type(v) is str else v for k, v in row.items()}


def move_head(execute, batch):
    last = batch["ledger"][-1]
    execute(f"UPDATE tenants SET ledger_position = {last['position']}, ledger_hash = '{last['hash']}'")

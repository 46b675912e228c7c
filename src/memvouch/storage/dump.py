"""All of a tenant's rows, out of one database and into another, whatever tables the schema has."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby, islice
from typing import Any

from msgspec import Struct

from memvouch.model.errors import InvalidInput
from memvouch.storage import migrations
from memvouch.storage.database import Transaction

_ROWS_AT_ONCE = 1000

Values = Mapping[str, Any]
"""One row, by column, without its tenant."""


class Table(Struct, frozen=True):
    name: str
    columns: dict[str, Any]
    """The Python type of each column but `tenant`, such as `int | None`."""
    key: tuple[str, ...]
    """The primary key, after `tenant`."""


@cache
def tables(format_: str = migrations.HEAD) -> dict[str, Table]:
    """Read from the migrations themselves, so that no table can be left out."""
    import sqlalchemy

    schema = sqlalchemy.MetaData()
    with sqlalchemy.create_engine("sqlite://", poolclass=sqlalchemy.NullPool).begin() as connection:
        migrations.upgrade(connection, format_)
        schema.reflect(connection)
    return {
        str(name): Table(
            str(name),
            {
                str(column.name): column.type.python_type | None
                if column.nullable
                else column.type.python_type
                for column in table.columns
                if column.name != "tenant"
            },
            tuple(str(column.name) for column in table.primary_key if column.name != "tenant"),
        )
        for name, table in sorted(schema.tables.items())
        if "tenant" in table.columns
    }


def upgraded(format_: str, tenant: str, old: Iterable[tuple[str, Values]]) -> Iterator[tuple[str, Values]]:
    """Pass the rows of an older format through the migrations, in a nameless file that SQLite deletes."""
    import sqlalchemy

    engine = sqlalchemy.create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(""), poolclass=sqlalchemy.NullPool
    )
    with engine.begin() as connection:
        migrations.upgrade(connection, format_)
        for name, group in groupby(old, key=lambda row: row[0]):
            columns = ("tenant", *tables(format_)[name].columns)
            sql = f"INSERT INTO {name} ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
            while batch := [{**values, "tenant": tenant} for _, values in islice(group, _ROWS_AT_ONCE)]:
                try:
                    connection.exec_driver_sql(sql, batch)
                except sqlalchemy.exc.IntegrityError:
                    raise InvalidInput(
                        f"The export holds a row of {name} twice. Nothing was loaded. Export it again."
                    ) from None
        migrations.upgrade(connection)
        for name, table in tables().items():
            for row in connection.exec_driver_sql(f"SELECT {', '.join(table.columns)} FROM {name}"):
                yield name, dict(zip(table.columns, row, strict=True))


def rows(tx: Transaction, table: Table) -> Iterator[Values]:
    """In the order of the key, a page at a time, so that no table is ever held whole."""
    select = f"SELECT {', '.join(table.columns)} FROM {table.name} WHERE tenant = :tenant"
    key = ", ".join(table.key)
    order = f" ORDER BY {key} LIMIT {_ROWS_AT_ONCE}" if key else ""
    after = f" AND ({key}) > ({', '.join(f':{name}' for name in table.key)})"
    last: dict[str, Any] = {}
    while True:
        found = tx.rows(select + (after if last else "") + order, **last)
        page = [dict(zip(table.columns, row, strict=True)) for row in found]
        yield from page
        if len(page) < _ROWS_AT_ONCE:
            return
        last = {name: page[-1][name] for name in table.key}


def insert(tx: Transaction, table: Table, new_rows: Iterable[Values]) -> None:
    """A row whose key is taken is left out: compare `count` with what was sent."""
    remaining = iter(new_rows)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        for values in batch:
            tx.insert(table.name, "DO NOTHING", **values)
        tx.flush()


def count(tx: Transaction, table: Table) -> int:
    return int(tx.column(f"SELECT count(*) FROM {table.name} WHERE tenant = :tenant")[0])


def is_unused(tx: Transaction) -> bool:
    """Whether the tenant holds nothing but what setting it up gave it: grants and policies."""
    other = [
        table for name, table in tables().items() if name not in ("tenants", "ledger", "grants", "register")
    ]
    kinds = tx.column("SELECT DISTINCT kind FROM register WHERE tenant = :tenant")
    return set(kinds) <= {"policy"} and not any(count(tx, table) for table in other)


def clear(tx: Transaction) -> None:
    for name in tables():
        tx.run(f"DELETE FROM {name} WHERE tenant = :tenant")

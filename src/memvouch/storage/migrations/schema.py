"""What a migration changes the schema with, the same way on both databases."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from alembic.operations import Operations

from memvouch.storage.migrations import TENANT_SETTING, TEXT_COLUMNS, VERSION_TABLE

# "C" sorts and compares by bytes, as SQLite does.
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
NUMBER = sa.BigInteger()

_SAMPLES = {"TEXT": "{}::text", "BIGINT": "{}", "BYTEA": "''"}


class Schema:
    """A column whose name ends in "?" may be null. Every key and index starts with the tenant."""

    def __init__(self, op: Operations) -> None:
        self.op = op
        self.on_postgres = op.get_context().dialect.name == "postgresql"

    def table(self, name: str, key: str, columns: Mapping[str, Any], *, small_rows: bool = False) -> None:
        table = self.op.create_table(
            name,
            sa.Column("tenant", TEXT, nullable=False),
            *(_column(column, kind) for column, kind in columns.items()),
            sa.PrimaryKeyConstraint("tenant", *key.split()),
            sqlite_with_rowid=not small_rows,
        )
        if self.on_postgres:
            self._guide_planner(table)
            own = f"tenant = current_setting('{TENANT_SETTING}', true)"
            self.run(f"ALTER TABLE {name} ENABLE ROW LEVEL SECURITY")
            self.run(f"CREATE POLICY own_rows ON {name} USING ({own})")

    def column(self, table: str, name: str, kind: Any, *, default: str | int | None = None) -> None:
        """Add a column. The rows that are there take `default`, which one that may not be null needs."""
        fill = sa.text(str(default)) if isinstance(default, int) else default
        self.op.add_column(table, column := _column(name, kind, server_default=fill))
        if self.on_postgres and column.name in TEXT_COLUMNS:
            # Citus refuses to pass this on, so the shards are told after the migration.
            self.run("SET LOCAL citus.enable_ddl_propagation = off")
            self.run(f"ALTER TABLE {table} ALTER {column.name} SET STATISTICS 0")
            self.run("SET LOCAL citus.enable_ddl_propagation = on")

    def index(self, name: str, on: str, columns: str, where: str | None = None) -> None:
        partial = None if where is None else sa.text(where)
        self.op.create_index(
            name, on, ["tenant", *columns.split()], sqlite_where=partial, postgresql_where=partial
        )

    def run(self, sql: str, *batch: Mapping[str, Any]) -> "sa.CursorResult[*tuple[Any, ...]]":
        """Run a statement over all tenants' rows: once, or once for each mapping of its `:parameters`."""
        return self.op.get_bind().execute(sa.text(sql), list(batch) or None)

    @contextmanager
    def across_tenants(self) -> Iterator[None]:
        """Lift row-level security for the migration. Nobody sees it lifted, because this locks the tables."""
        self._alter_all("NO FORCE ROW LEVEL SECURITY")
        yield
        self._alter_all("FORCE ROW LEVEL SECURITY")

    def _alter_all(self, change: str) -> None:
        if self.on_postgres:
            names = set(sa.inspect(self.op.get_bind()).get_table_names(self._name())) - {VERSION_TABLE}
            # Every transaction reads `tenants` first, so none that is under way can deadlock with this.
            for name in sorted(names, key=lambda name: (name != "tenants", name)):
                self.run(f"ALTER TABLE {name} {change}")

    def _name(self) -> str:
        return str(self.run("SELECT current_schema()").scalar_one())

    def _guide_planner(self, table: sa.Table) -> None:
        settings = [
            # One plan serves every tenant, so none may count on a tenant being small.
            "ALTER tenant SET (n_distinct = 1)",
            # The planner's statistics keep sample values, out of the reach of erasure.
            *(f"ALTER {column.name} SET STATISTICS 0" for column in table.c if column.name in TEXT_COLUMNS),
        ]
        self.run(f"ALTER TABLE {table.name} {', '.join(settings)}")
        # With no statistics it takes any index that starts with the tenant, and a new store slows with each row.
        dialect, distinct = self.op.get_context().dialect, list(table.primary_key)[-1]
        row = ", ".join(
            _SAMPLES[column.type.compile(dialect).split()[0]].format(
                "n" if column is distinct else "mod(n, 3)"
            )
            for column in table.c
        )
        self.op.get_bind().exec_driver_sql(
            f"INSERT INTO {table.name} SELECT {row} FROM generate_series(1, 40) AS n"
        )
        self.run(f"ANALYZE {table.name}")
        # Under a savepoint, TRUNCATE leaves the size unknown. A table known to be empty would mislead as much.
        with self.op.get_bind().begin_nested():
            self.run(f"TRUNCATE {table.name}")


def _column(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name.rstrip("?"), kind, nullable=name.endswith("?"), autoincrement=False, **options)

"""A store in the schema `memvouch` of a PostgreSQL database."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psycopg
from psycopg.types.numeric import Int8BinaryDumper

from memvouch.model.errors import InvalidInput, NotFound, Unavailable
from memvouch.model.ids import new_salt
from memvouch.storage import addresses, migrations, tenants
from memvouch.storage.database import Database, Mode, Transaction
from memvouch.storage.postgres import citus, copying, schema, scrubbing, settings
from memvouch.storage.postgres.connections import Pool, parameters_of
from memvouch.storage.postgres.exchange import Connection
from memvouch.storage.postgres.transaction import PostgresTransaction, lock_key
from memvouch.storage.tenants import Tenant

_CONNECTIONS = 16
_SETTINGS = {**settings.EVERYWHERE, "search_path": schema.NAME}

_Head = tuple[int, str, int]
"""A position, its hash, and the number of events with those that wait in the scopes' chains."""


class PostgresDatabase(Database):
    def __init__(self, address: str, *, create: bool = True) -> None:
        self.name = addresses.shown(address)
        self.pool = Pool(parameters_of(address), f"The database at {self.name}", _CONNECTIONS, _set_up)
        self._heads: dict[str, _Head] = {}
        """The last event of each tenant's ledger that this process has seen, and may have cached."""
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self, tenant: str, mode: Mode, run_id: str | None = None) -> Iterator[Transaction]:
        while True:
            # Read before the snapshot is taken, which must therefore hold it.
            seen = self._heads.get(tenant)
            with self._begin(tenant, mode, run_id) as (tx, row):
                if row is None or self._continues(tx, row, seen):
                    yield tx
                    return
            self._drop_caches(tenant)

    def tenants(self) -> list[str]:
        with self.pool.begun(schema.tenants_of) as names:
            return names

    def tenants_within_reach(self) -> list[str]:
        try:
            return self.tenants()
        except Unavailable:
            with self.pool.begun(_tenants_of_live_workers) as names:
                if names:
                    return names
            raise

    def distribute(self) -> bool:
        with self.pool.apart() as connection:
            if not citus.awaits_distribution(connection):
                return False
        self._migrate(distribute=True)
        return True

    def scrub(self, tenant: str) -> list[str]:
        with self.pool.apart() as connection:
            return scrubbing.scrub(connection, tenant)

    def backup(self, target: Path) -> None:
        with self.pool.apart() as connection:
            copying.back_up(connection, target)

    def restore(self, source: Path) -> None:
        with copying.sqlite_store(source) as saved, self.pool.apart() as connection:
            copying.fill(connection, saved, replace=True)

    def close(self) -> None:
        self.pool.close()

    @contextmanager
    def _begin(
        self, tenant: str, mode: Mode, run_id: str | None = None
    ) -> Iterator[tuple[Transaction, Tenant | None]]:
        with self.pool.begun(partial(_begun, tenant, mode, run_id)) as (tx, row):
            try:
                yield tx, row
                tx.commit()
            except BaseException:
                tx.roll_back()
                raise

    def _continues(self, tx: Transaction, row: Tenant, seen: _Head | None) -> bool:
        """False when history was rewound under this process: by a restore, or a failover to a late replica."""
        head = row.ledger_position, row.ledger_hash, row.ledger_position + row.waiting
        if head == seen:
            return True
        sql = "SELECT hash FROM ledger WHERE tenant = :tenant AND position = :position"
        if seen is not None and (head[2] < seen[2] or tx.column(sql, position=seen[0]) != [seen[1]]):
            return False
        self._heads[tx.tenant] = max(head, self._heads.get(tx.tenant, head))
        return True

    def _drop_caches(self, tenant: str) -> None:
        with self._begin(tenant, Mode.WRITE) as (tx, _):
            tx.run("UPDATE tenants SET cache_epoch = :epoch WHERE tenant = :tenant", epoch=new_salt())
        self._heads.pop(tenant, None)

    def _prepare(self, create: bool) -> None:
        with self.pool.begun(_format_of) as version:
            if version == migrations.HEAD:
                return
        if version is None and not create:
            raise NotFound(f"There is no store at {self.name}. Create it with `memvouch init`.")
        self._migrate()

    def _migrate(self, *, distribute: bool = False) -> None:
        """On Citus a new store is distributed, and one that is stays so. Any other waits to be asked."""
        import sqlalchemy

        engine = sqlalchemy.create_engine(
            "postgresql+psycopg://",
            creator=self._connect_to_migrate,
            isolation_level="READ COMMITTED",
            poolclass=sqlalchemy.NullPool,
        )
        try:
            with engine.begin() as connection:
                # Several processes may create the store at once.
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({lock_key()})")
                driver = connection.connection.driver_connection
                assert isinstance(driver, Connection)
                driver.on_citus = citus.is_installed(driver)
                if driver.on_citus:
                    driver.execute(settings.for_transaction(citus.SETTINGS))
                is_new, was_distributed = schema.make_room(driver, self.name), citus.distributed(driver)
                migrations.upgrade(connection)
                if driver.on_citus and (distribute or is_new or was_distributed):
                    citus.distribute(driver)
            if was_distributed:
                with self.pool.apart() as apart:
                    citus.stop_sampling(apart)
        except sqlalchemy.exc.DBAPIError as error:
            assert isinstance(error.orig, psycopg.Error)
            raise self.pool.failed(error.orig) from error
        except psycopg.Error as error:
            raise self.pool.failed(error) from error

    def _connect_to_migrate(self) -> Connection:
        connection = Connection.connect(prepare_threshold=None, **self.pool.parameters)
        connection.patience = None
        return connection


def _set_up(connection: Connection) -> None:
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise InvalidInput(f"This database's encoding is {encoding}. Create one with `ENCODING 'UTF8'`.")
    connection.on_citus = citus.is_installed(connection)
    connection.set_up({**_SETTINGS, **citus.SETTINGS} if connection.on_citus else _SETTINGS)
    # One width for every number, or a statement would be prepared again for each mix of widths.
    connection.adapters.register_dumper(int, Int8BinaryDumper)


def _begun(
    tenant: str, mode: Mode, run_id: str | None, connection: Connection
) -> tuple[PostgresTransaction, Tenant | None]:
    tx = PostgresTransaction(connection, tenant, mode, run_id)
    return tx, tenants.load(tx)


def _tenants_of_live_workers(connection: Connection) -> list[str]:
    return citus.tenants_within_reach(connection) if connection.on_citus else []


def _format_of(connection: Connection) -> str | None:
    with connection.atomically():
        if connection.execute("SELECT to_regclass($1)", [migrations.VERSION_TABLE]).fetchone() == (None,):
            return None
        [(version,)] = connection.execute(f"SELECT version_num FROM {migrations.VERSION_TABLE}")
    return migrations.known(version)

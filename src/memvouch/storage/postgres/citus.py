"""A store on Citus: every table is distributed by tenant, so all of a tenant's rows are on one worker.

The locks that order a tenant's calls are taken on the coordinator, which ends a worker's transaction before its own.
"""

import json

from psycopg import OperationalError, sql

from memvouch.model.errors import InvalidInput
from memvouch.storage.migrations import DIRECTORY_SETTING, TENANT_SETTING
from memvouch.storage.postgres import schema
from memvouch.storage.postgres.exchange import Connection, Statement
from memvouch.storage.postgres.settings import EVERYWHERE, Settings

SETTINGS: Settings = {
    # Citus finds the worker from the tenant's value, which a generic plan of a join does not have.
    "plan_cache_mode": "auto",
    # One connection to each worker, and so one snapshot of each tenant.
    "citus.multi_shard_modify_mode": "sequential",
    "citus.node_connection_timeout": "3s",
}
_OF_A_TENANT = [
    (f"SET LOCAL {name} = '{value}'", ())
    for name, value in {
        # A query that forgets its tenant fails.
        "citus.multi_task_query_log_level": "error",
        # From here on, each reaches the worker too.
        "citus.propagate_set_commands": "local",
        **{name: value for name, value in EVERYWHERE.items() if name not in SETTINGS},
        "synchronous_commit": "on",
    }.items()
]
_BY_HAND = "citus.enable_manual_changes_to_shards"
_SHARDS = "pg_dist_shard JOIN pg_dist_shard_placement USING (shardid)"


def is_installed(connection: Connection) -> bool:
    if connection.execute("SELECT FROM pg_extension WHERE extname = 'citus'").fetchone() is None:
        return False
    if connection.execute("SELECT groupid FROM pg_dist_local_group").fetchone() != (0,):
        raise InvalidInput(
            "This address is a Citus worker, where calls would miss each other's locks. Name the coordinator."
        )
    return True


def opening(connection: Connection, tenant: str) -> list[Statement]:
    """Give the statements that set a tenant's transaction up on its worker."""
    return [*_OF_A_TENANT, (f"SET LOCAL {TENANT_SETTING} = {sql.quote(tenant, connection)}", ())]


def distributed(connection: Connection) -> set[str]:
    """Name the store's tables that are distributed."""
    if not connection.on_citus:
        return set()
    found = connection.execute(
        "SELECT relname::text FROM pg_dist_partition JOIN pg_class c ON c.oid = logicalrelid"
        f" JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = '{schema.NAME}' AND partmethod = 'h'"
    )
    return {name for (name,) in found}


def awaits_distribution(connection: Connection) -> bool:
    """Say whether a table is still as a plain server has it, even if someone distributed it by hand."""
    forced = (
        f"SELECT FROM pg_class WHERE relnamespace = '{schema.NAME}'::regnamespace AND relforcerowsecurity"
    )
    return connection.on_citus and connection.execute(forced).fetchone() is not None


def distribute(connection: Connection) -> None:
    """Distribute the tables that are not yet, with their rows, in the caller's transaction."""
    done, tables = distributed(connection), schema.tables(connection)
    for table in tables:
        # Citus moves a shard as the table's owner. Held to a policy, it would leave the rows behind without a word.
        connection.execute(f"ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY")
    for table in (table for table in tables if table not in done):
        # A worker plans for the tenant's own name, and would take a new tenant for one that stays small.
        connection.execute(f"ALTER TABLE {table} ALTER tenant SET STATISTICS 0")
        beside = "none" if table == "tenants" else "tenants"
        connection.execute(
            f"SELECT create_distributed_table('{table}', 'tenant', colocate_with => '{beside}')"
        )
        # The coordinator's own copy would be out of the reach of erasure.
        connection.execute(f"SELECT truncate_local_data_after_distributing_table('{table}')")


def stop_sampling(connection: Connection) -> None:
    """Keep each shard from sampling the columns that its table does not. Citus passes that on only to new shards."""
    unsampled = connection.execute(
        "SELECT nodename, nodeport, 'ALTER TABLE ' || shard_name(logicalrelid, shardid) || ' '"
        " || string_agg(format('ALTER %I SET STATISTICS 0', attname), ', ')"
        f" FROM {_SHARDS} JOIN pg_class c ON c.oid = logicalrelid JOIN pg_attribute ON attrelid = c.oid"
        f" WHERE relnamespace = '{schema.NAME}'::regnamespace AND attnum > 0 AND attstattarget = 0"
        " AND attname != 'tenant' GROUP BY nodename, nodeport, logicalrelid, shardid"
    ).fetchall()
    for host, port, statement in unsampled:
        Worker(connection, host, port).ask(f"DO $$BEGIN SET LOCAL {_BY_HAND} = on; {statement}; END$$")


class Worker:
    """Takes one statement at a time, through the coordinator, and outside any transaction."""

    def __init__(self, connection: Connection, host: str, port: int) -> None:
        self._connection = connection
        self._host = host
        self._port = port

    def ask(self, statement: str) -> str:
        """Give the one value that it returns, as text."""
        [(worked, answer)] = self._connection.execute(
            "SELECT success, result FROM master_run_on_worker(ARRAY[$1], ARRAY[$2::int], ARRAY[$3], false)",
            [self._host, self._port, statement],
        )
        if not worked:
            raise OperationalError(answer)
        return str(answer)


def shard_of(connection: Connection, table: str, tenant: str) -> tuple[Worker, str]:
    """Find the worker that has a tenant's rows of a table, and the table's name there."""
    [(host, port, name)] = connection.execute(
        f"SELECT nodename, nodeport, shard_name(logicalrelid, shardid) FROM {_SHARDS}"
        " WHERE shardid = get_shard_id_for_distribution_column($1::regclass, $2::text)",
        [table, tenant],
    )
    return Worker(connection, host, port), name


def tenants_within_reach(connection: Connection) -> list[str]:
    """List the tenants of the workers that answer. A query of the table itself would need them all."""
    workers = connection.execute(
        "SELECT nodename, nodeport, string_agg('SELECT tenant FROM ' || shard_name(logicalrelid, shardid),"
        f" ' UNION ALL ') FROM {_SHARDS} WHERE logicalrelid = '{schema.NAME}.tenants'::regclass GROUP BY 1, 2"
    ).fetchall()
    found: list[str] = []
    for host, port, shards in workers:
        try:
            found += json.loads(
                Worker(connection, host, port).ask(
                    f"SELECT CASE set_config('{DIRECTORY_SETTING}', 'on', true) WHEN 'on'"
                    f" THEN to_json(ARRAY({shards})) END"
                )
            )
        except OperationalError:
            if connection.broken:
                raise
    return sorted(found)

"""The schema that holds a store, and what is in it."""

from psycopg import errors, sql

from memvouch.model.errors import InvalidInput
from memvouch.storage.migrations import DIRECTORY_SETTING, VERSION_TABLE
from memvouch.storage.postgres.exchange import Connection

NAME = "memvouch"


def make_room(connection: Connection, shown: str) -> bool:
    """Create the schema if it is missing, and look for names in it. True if the store is new."""
    create(connection, NAME, shown)
    found = [
        name for (name,) in connection.execute(f"SELECT tablename FROM pg_tables WHERE schemaname = '{NAME}'")
    ]
    if found and VERSION_TABLE not in found:
        raise InvalidInput(f"The schema {NAME} in {shown} holds other tables. Choose another database.")
    connection.execute(f"SET LOCAL search_path = {NAME}")
    if not found:
        # A new store passes through format 1, which names pgvector's type. Format 2 drops this stand-in.
        connection.execute("CREATE DOMAIN vector AS bytea")
    return not found


def create(connection: Connection, name: str, shown: str) -> None:
    # IF NOT EXISTS would ask for the right to create even when there is nothing to create.
    if not exists(connection, name):
        try:
            connection.execute(f"CREATE SCHEMA {name}")
        except errors.InsufficientPrivilege:
            raise InvalidInput(
                f"{shown} may not create a schema. Have the database's owner run "
                f"`CREATE SCHEMA {name} AUTHORIZATION {connection.info.user}`."
            ) from None


def exists(connection: Connection, name: str) -> bool:
    return connection.execute(f"SELECT FROM pg_namespace WHERE nspname = '{name}'").fetchone() is not None


def tables(connection: Connection) -> dict[str, dict[str, str]]:
    """Each table of tenants' rows, with the types of its columns. `tenants` is first, as in every transaction."""
    found: dict[str, dict[str, str]] = {"tenants": {}}
    for table, column, kind in connection.execute(
        "SELECT relname::text, attname::text, typname::text FROM pg_class c"
        " JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 JOIN pg_type t ON t.oid = atttypid"
        f" WHERE relnamespace = '{NAME}'::regnamespace AND relkind = 'r' AND relname != '{VERSION_TABLE}'"
        " ORDER BY relname, attnum"
    ):
        found.setdefault(table, {})[column] = kind
    return found


def set_locally(connection: Connection, name: str, value: str) -> None:
    """Set it until the transaction ends, on Citus's workers too."""
    if connection.on_citus:
        connection.execute("SET LOCAL citus.propagate_set_commands = local")
    connection.execute(f"SET LOCAL {name} = {sql.quote(value, connection)}")


def tenants_of(connection: Connection) -> list[str]:
    with connection.atomically():
        set_locally(connection, DIRECTORY_SETTING, "on")
        return [tenant for (tenant,) in connection.execute("SELECT tenant FROM tenants ORDER BY tenant")]

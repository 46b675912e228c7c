"""The schema, as Alembic migrations that both back ends run. Alembic loads only when a store is behind."""

from pathlib import Path
from typing import TYPE_CHECKING

from memvouch.model.errors import FormatTooNew

if TYPE_CHECKING:
    from sqlalchemy import Connection

FORMATS = ("1", "2")
HEAD = FORMATS[-1]
VERSION_TABLE = "memvouch_format"

TEXT_COLUMNS = frozenset({"body", "marks", "listing", "terms", "vector", "readings"})
"""They hold users' text, or what was computed from it."""

TENANT_SETTING = "memvouch.tenant"
"""On PostgreSQL, the one tenant whose rows a transaction can read or write."""
DIRECTORY_SETTING = "memvouch.directory"
"""On PostgreSQL, lets a transaction list the tenants."""


def known(version: str) -> str:
    if version not in FORMATS:
        raise FormatTooNew(
            f"This store has format {version}, and this memvouch reads formats up to {HEAD}. Upgrade memvouch."
        )
    return version


def upgrade(connection: "Connection", to: str = HEAD) -> None:
    """Bring a database to a format, inside the caller's transaction."""
    from alembic.operations import Operations
    from alembic.runtime.migration import MigrationContext, RevisionStep
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(Path(__file__).parent))

    def steps(current: tuple[str, ...], context: MigrationContext) -> list[RevisionStep]:
        behind = list(scripts.iterate_revisions(to, known(current[0]) if current else None))
        return [RevisionStep(scripts.revision_map, script, True) for script in reversed(behind)]

    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE, "fn": steps})
    # Handed over, because Alembic's global `op` is shared between threads.
    context.run_migrations(op=Operations(context))

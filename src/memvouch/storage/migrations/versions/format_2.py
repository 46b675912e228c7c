"""Format 2.

Each `@_step` is one subject: its tables and columns, and what the rows of format 1 need. The steps run from top to
bottom, in one transaction, over all tenants at once. Backups and exports of format 1 pass through them too.
"""

from collections.abc import Callable

from alembic.operations import Operations

from memvouch.storage.migrations.schema import Schema

revision = "2"
down_revision = "1"

_STEPS: list[Callable[[Schema], None]] = []
_step = _STEPS.append


def upgrade(op: Operations) -> None:
    schema = Schema(op)
    with schema.across_tenants():
        for step in _STEPS:
            step(schema)


# Memories, their assertions and their origins


# Search


# Runs, traces and retention


# Review, learning and the register


# The ledger, and the order of changes

"""Format 2.

Each `@_step` is one subject: its tables and columns, and what the rows of format 1 need. The steps run from top to
bottom, in one transaction, over all tenants at once. Backups and exports of format 1 pass through them too.
"""

from collections.abc import Callable
from contextlib import suppress

from alembic.operations import Operations

from memvouch.model.errors import StoreCorrupt
from memvouch.model.ids import digest_of
from memvouch.storage.listings import listing_of
from memvouch.storage.memories import COLUMNS, JOINED, record_from, unsealed
from memvouch.storage.migrations import identities, namings
from memvouch.storage.migrations.schema import NUMBER, TEXT, Schema
from memvouch.storage.names import Names
from memvouch.text.terms import bare_terms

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


@_step
def _subjects_and_turns(schema: Schema) -> None:
    """A slot includes what its memory is about, and the evidence of a turn has a fingerprint."""
    schema.column("memories", "subject", TEXT, default="")
    schema.op.drop_index("memories_by_slot")
    schema.index("memories_by_slot", "memories", "slot subject state", where="slot IS NOT NULL")
    schema.column("evidence", "identity?", TEXT)
    schema.column("evidence", "neighbours", TEXT, default="")
    schema.index("evidence_by_identity", "evidence", "identity", where="identity IS NOT NULL")
    for tenant, salt in schema.run("SELECT tenant, salt FROM tenants").all():
        identities.name_again(schema, tenant, Names(salt))


@_step
def _readings(schema: Schema) -> None:
    """Keep what was read in a memory beside it. Those that are there are read when a recall meets them."""
    schema.column("memories", "readings", TEXT, default="")


@_step
def _short_citations(schema: Schema) -> None:
    """A run cites each memory by a number, and a ref names the numbers up to the one whose row has it."""
    schema.column("exposures", "number", NUMBER, default=0)
    schema.column("exposures", "ref?", TEXT)
    schema.index("exposures_by_ref", "exposures", "ref", where="ref IS NOT NULL")


# Search


@_step
def _vectors_as_bytes(schema: Schema) -> None:
    """Keep vectors on PostgreSQL as on SQLite, in little-endian floats, so that a store needs no extension."""
    if not schema.on_postgres:
        return
    is_stand_in, namespace = schema.run(
        "SELECT typtype = 'd', typnamespace::regnamespace::text FROM pg_attribute JOIN pg_type t ON t.oid = atttypid"
        " WHERE attrelid = 'vectors'::regclass AND attname = 'vector'"
    ).one()
    # pgvector sends four bytes of header, and then big-endian floats.
    sent = f"encode(substr({namespace}.vector_send(vector), 5), 'hex')"
    floats = rf"decode(regexp_replace({sent}, '(..)(..)(..)(..)', '\4\3\2\1', 'g'), 'hex')"
    schema.run(f"ALTER TABLE vectors ALTER vector TYPE bytea USING {'vector' if is_stand_in else floats}")
    # Floats do not compress.
    schema.run("ALTER TABLE vectors ALTER vector SET STORAGE EXTERNAL, ALTER vector SET STATISTICS 0")
    if is_stand_in:
        schema.run("DROP DOMAIN vector")


@_step
def _listings(schema: Schema) -> None:
    """List each memory again: with its own date, whether it stands or steers, and when it lost its key."""
    rows = schema.run(f"SELECT m.tenant, {COLUMNS} FROM {JOINED} WHERE m.state != 'erased'")
    listings = []
    for tenant, *row in map(tuple, rows):
        # What is damaged stays so, for `verify` to report.
        with suppress(StoreCorrupt):
            listings.append({"tenant": tenant, "id": row[0], "listing": listing_of(record_from(tuple(row)))})
    if listings:
        schema.run("UPDATE memories SET listing = :listing WHERE tenant = :tenant AND id = :id", *listings)


@_step
def _bare_terms(schema: Schema) -> None:
    """Add to the terms of each memory the bare forms of its words, if it is not in English, and whom it greets."""
    rows = schema.run(
        "SELECT m.tenant, m.id, m.terms, r.body FROM memories m JOIN revisions r"
        " ON r.tenant = m.tenant AND r.memory_id = m.id AND r.number = m.revision WHERE m.state != 'erased'"
    )
    changed = []
    for tenant, memory_id, terms, body in map(tuple, rows):
        content, intact = unsealed(memory_id, body, digest_of(body))
        words = [content.text, *content.conditions.values(), content.key, content.value]
        if (
            intact
            and isinstance(terms, bytes)
            and terms
            and (bare := bare_terms("\n".join(filter(None, words))))
        ):
            changed.append({"tenant": tenant, "id": memory_id, "terms": terms + bare})
    if changed:
        schema.run("UPDATE memories SET terms = :terms WHERE tenant = :tenant AND id = :id", *changed)


# Finding one person's data without reading everyone's


@_step
def _people_and_waiting_scopes(schema: Schema) -> None:
    schema.index("runs_by_requester", "runs", "requester", where="requester IS NOT NULL")
    schema.column("submissions", "scope_id", TEXT, default="")
    schema.index("submissions_by_scope", "submissions", "scope_id")
    for tenant, salt in schema.run("SELECT tenant, salt FROM tenants").all():
        namings.link_all(schema, tenant, Names(salt))


# The ledger, and the order of changes


@_step
def _scope_chains(schema: Schema) -> None:
    columns = {"position": NUMBER, "scope_id": TEXT, "size": NUMBER, "entries": TEXT, "hash": TEXT}
    schema.table("scope_events", "position scope_id", columns)
    schema.table(
        "scope_heads", "head scope_id", {"head": TEXT, "scope_id": TEXT, "hash": TEXT}, small_rows=True
    )
    schema.run("DROP INDEX memories_in_order")
    schema.index("memories_in_order", "memories", "position id")


@_step
def _stop_older_processes(schema: Schema) -> None:
    """Each of their transactions starts by reading this column, so one that was left running can do nothing."""
    schema.run("ALTER TABLE tenants RENAME COLUMN epoch TO cache_epoch")

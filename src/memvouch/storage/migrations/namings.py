"""Linking each memory from the names that it holds, and each waiting revision from its scope."""

from memvouch.storage.memories import unsealed
from memvouch.storage.migrations.schema import Schema
from memvouch.storage.names import Names

_NEXT_REVISIONS = (
    "SELECT r.memory_id, r.number, r.body, s.revision = r.number, EXISTS (SELECT 1 FROM revisions later"
    " WHERE later.tenant = r.tenant AND later.memory_id = r.memory_id AND later.number > 1)"
    " FROM revisions r LEFT JOIN submissions s ON s.tenant = r.tenant AND s.memory_id = r.memory_id"
    " WHERE r.tenant = :tenant AND (r.memory_id, r.number) > (:id, :number)"
    " ORDER BY r.memory_id, r.number LIMIT 2000"
)
_LINK = (
    "INSERT INTO links (tenant, source_id, derived_id) VALUES (:tenant, :name, :id) ON CONFLICT DO NOTHING"
)
_PAIR = "INSERT INTO scope_pairs (tenant, pair, scope_id) VALUES (:tenant, :pair, :scope_id) ON CONFLICT DO NOTHING"
_WAITS = "UPDATE submissions SET scope_id = :scope_id WHERE tenant = :tenant AND memory_id = :id"


def link_all(schema: Schema, tenant: str, names: Names) -> None:
    memory_id, number = "", 0
    while rows := schema.run(_NEXT_REVISIONS, {"tenant": tenant, "id": memory_id, "number": number}).all():
        links, pairs, waiting = [], [], []
        for memory_id, number, body, waits, was_revised in rows:  # noqa: B007 - the next batch starts after it
            content, row = unsealed(memory_id, body, None)[0], {"tenant": tenant, "id": memory_id}
            links += [row | {"name": name} for name in names.named_in(content, with_scope=was_revised)]
            if waits:
                waiting.append(row := row | {"scope_id": names.scope(content.scope)})
                pairs += [row | {"pair": pair} for pair in names.pairs(content.scope)]
        for sql, batch in ((_LINK, links), (_PAIR, pairs), (_WAITS, waiting)):
            if batch:
                schema.run(sql, *batch)

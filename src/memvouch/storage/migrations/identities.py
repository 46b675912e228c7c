"""Computing again the names by which a repeat, a slot and a turn that is read twice are found."""

import msgspec

from memvouch.model.batch import Passage
from memvouch.model.memory import Content, Evidence
from memvouch.model.vocabulary import Kind
from memvouch.storage.memories import unsealed
from memvouch.storage.migrations.schema import Schema
from memvouch.storage.names import Names

_NEXT_MEMORIES = (
    "SELECT m.id, r.body, first.body FROM memories m"
    " JOIN revisions r ON r.tenant = m.tenant AND r.memory_id = m.id AND r.number = m.revision"
    " JOIN revisions first ON first.tenant = m.tenant AND first.memory_id = m.id AND first.number = 1"
    " WHERE m.tenant = :tenant AND m.id > :after AND m.identity IS NOT NULL ORDER BY m.id LIMIT 2000"
)
_ROW = "WHERE tenant = :tenant AND id = :id"


def name_again(schema: Schema, tenant: str, names: Names) -> None:
    after = ""
    while rows := schema.run(_NEXT_MEMORIES, {"tenant": tenant, "after": after}).all():
        memories, turns = [], []
        for after, body, first_body in rows:
            content, as_written = (unsealed(after, stored, None)[0] for stored in (body, first_body))
            identity = _turn_identity(schema, tenant, names, as_written)
            if identity is not None:
                turns.append({"tenant": tenant, "id": as_written.evidence[0], "identity": identity})
            subject = "" if content.key is None else names.subject(content.about)
            memories.append(
                {
                    "tenant": tenant,
                    "id": after,
                    "identity": identity or names.note(content),
                    "subject": subject,
                }
            )
        schema.run(f"UPDATE memories SET identity = :identity, subject = :subject {_ROW}", *memories)
        if turns:
            schema.run(f"UPDATE evidence SET identity = :identity, neighbours = '/' {_ROW}", *turns)


def _turn_identity(schema: Schema, tenant: str, names: Names, message: Content) -> str | None:
    if message.kind is not Kind.MESSAGE or not message.quoted:
        return None
    body = schema.run(
        f"SELECT body FROM evidence {_ROW}", {"tenant": tenant, "id": message.evidence[0]}
    ).scalar()
    try:
        seen = msgspec.json.decode(body or "", type=Evidence)
    except msgspec.DecodeError:
        # A damaged row must not keep the store from opening: `verify` reports it.
        return None
    # A turn with no date of its own took that of its writing.
    at = None if seen.at == message.written_at else seen.at
    turn = Passage(text=seen.text, origin=seen.origin, speaker=message.speaker, audience=seen.audience, at=at)
    return names.turn(seen.scope, turn)

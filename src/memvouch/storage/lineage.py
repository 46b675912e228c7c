"""Evidence, the links from each record to what was made from it, and the versions of sources."""

from collections.abc import Iterable, Sequence

from memvouch.model.memory import Evidence
from memvouch.storage.database import Transaction, decode, encode


def save_evidence(tx: Transaction, evidence: Evidence) -> None:
    on_conflict = "(tenant, id) DO UPDATE SET body = :body"
    tx.insert("evidence", on_conflict, id=evidence.id, run_id=evidence.run_id, body=encode(evidence))


def load_evidence(tx: Transaction, ids: Sequence[str]) -> list[Evidence]:
    bodies = tx.column("SELECT body FROM evidence WHERE tenant = :tenant AND id IN :ids", ids=ids)
    return [decode(body, Evidence) for body in bodies]


def evidence_ids_of(tx: Transaction, run_ids: Sequence[str]) -> list[str]:
    return sorted(tx.column("SELECT id FROM evidence WHERE tenant = :tenant AND run_id IN :ids", ids=run_ids))


def link(tx: Transaction, source_ids: Iterable[str], derived_id: str) -> None:
    for source_id in source_ids:
        tx.insert("links", "DO NOTHING", source_id=source_id, derived_id=derived_id)


def made_from(tx: Transaction, source_ids: Sequence[str]) -> list[str]:
    sql = "SELECT derived_id FROM links WHERE tenant = :tenant AND source_id IN :ids"
    return list(dict.fromkeys(tx.column(sql, ids=source_ids)))


def with_descendants(tx: Transaction, ids: Sequence[str]) -> list[str]:
    """The ids, then all that was made from them, nearest first: memories, evidence, datasets and models."""
    found = dict.fromkeys(ids)
    frontier = list(found)
    while frontier:
        frontier = [derived for derived in made_from(tx, frontier) if derived not in found]
        found |= dict.fromkeys(frontier)
    return list(found)


def announced_version(tx: Transaction, source_id: str) -> str | None:
    row = tx.row("SELECT version FROM sources WHERE tenant = :tenant AND id = :id", id=source_id)
    return None if row is None else str(row[0])


def announce(tx: Transaction, source_id: str, version: str) -> None:
    tx.insert("sources", "(tenant, id) DO UPDATE SET version = :version", id=source_id, version=version)

"""Evidence, the links from each record to what was made from it, and the versions of sources."""

from collections.abc import Iterable, Sequence

from memvouch.model.batch import Hearing
from memvouch.model.memory import Evidence
from memvouch.storage.database import Transaction, decode, encode


def save_evidence(tx: Transaction, evidence: Evidence, hearing: Hearing | None = None) -> None:
    """Evidence that has a hearing keeps it when it is saved again."""
    tx.insert(
        "evidence",
        "(tenant, id) DO UPDATE SET body = :body, identity = coalesce(evidence.identity, excluded.identity)",
        id=evidence.id,
        run_id=evidence.run_id,
        body=encode(evidence),
        identity=hearing and hearing.identity,
        neighbours=f"{hearing.before}/{hearing.after}" if hearing and evidence.text else "",
    )


def drop_hearings(tx: Transaction, evidence_ids: Sequence[str]) -> None:
    sql = "UPDATE evidence SET identity = NULL, neighbours = '' WHERE tenant = :tenant AND id IN :ids"
    tx.run(sql, ids=evidence_ids)


def hearings_of(tx: Transaction, identities: Sequence[str]) -> dict[str, list[tuple[str, Hearing]]]:
    """By identity, each evidence id that has it with its hearing, oldest first."""
    sql = (
        "SELECT id, identity, neighbours FROM evidence"
        " WHERE tenant = :tenant AND identity IS NOT NULL AND identity IN :identities"
    )
    found: dict[str, list[tuple[str, Hearing]]] = {}
    for evidence_id, identity, neighbours in sorted(tx.rows(sql, identities=identities)):
        found.setdefault(identity, []).append((evidence_id, Hearing(identity, *neighbours.split("/"))))
    return found


def let_files_bring_back(tx: Transaction, evidence_ids: Sequence[str]) -> None:
    """For erased evidence that is no turn of a conversation."""
    sql = "UPDATE evidence SET identity = NULL WHERE tenant = :tenant AND id IN :ids AND neighbours = ''"
    tx.run(sql, ids=evidence_ids)


def load_evidence(tx: Transaction, ids: Sequence[str]) -> list[Evidence]:
    bodies = tx.column("SELECT body FROM evidence WHERE tenant = :tenant AND id IN :ids", ids=ids)
    return [decode(body, Evidence) for body in bodies]


def evidence_ids_of(tx: Transaction, run_ids: Sequence[str]) -> list[str]:
    return sorted(tx.column("SELECT id FROM evidence WHERE tenant = :tenant AND run_id IN :ids", ids=run_ids))


def observed_in(tx: Transaction, run_ids: Sequence[str]) -> list[str]:
    """The evidence of these runs that was not read as a turn of a conversation."""
    sql = "SELECT id FROM evidence WHERE tenant = :tenant AND run_id IN :ids AND identity IS NULL"
    return sorted(tx.column(sql, ids=run_ids))


def link(tx: Transaction, source_ids: Iterable[str], derived_id: str) -> None:
    for source_id in source_ids:
        tx.insert("links", "DO NOTHING", source_id=source_id, derived_id=derived_id)


def unlink(tx: Transaction, source_ids: Iterable[str], derived_id: str) -> None:
    sql = "DELETE FROM links WHERE tenant = :tenant AND source_id = :source_id AND derived_id = :derived_id"
    for source_id in source_ids:
        tx.later(sql, source_id=source_id, derived_id=derived_id)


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


def links_from(tx: Transaction, source_ids: Sequence[str]) -> list[tuple[str, str]]:
    sql = "SELECT source_id, derived_id FROM links WHERE tenant = :tenant AND source_id IN :ids"
    return [(source_id, derived_id) for source_id, derived_id in tx.rows(sql, ids=source_ids)]


def announced_versions(tx: Transaction, source_ids: Sequence[str]) -> dict[str, str]:
    sql = "SELECT id, version FROM sources WHERE tenant = :tenant AND id IN :ids"
    return {row[0]: row[1] for row in tx.rows(sql, ids=source_ids)}


def announce(tx: Transaction, source_id: str, version: str) -> None:
    tx.insert("sources", "(tenant, id) DO UPDATE SET version = :version", id=source_id, version=version)

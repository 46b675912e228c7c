"""A tenant's own row, its ledger, and its grants."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from memvouch.model.access import Grant
from memvouch.model.ledger import Checkpoint, Event
from memvouch.model.times import from_micros
from memvouch.rules.ledger import Link
from memvouch.storage.database import Transaction, column_as, decode, encode


class Tenant(Struct):
    salt: str
    epoch: str
    """Changes whenever what a process has cached may be wrong, as after a restore."""
    policy_version: int
    ledger_position: int
    ledger_hash: str
    journal_position: int
    waiting: int = 0
    """How many events are in the scopes' chains, and not yet in the tenant's."""

    @property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.ledger_position, self.ledger_hash)


def load(tx: Transaction) -> Tenant | None:
    row = tx.row(
        "SELECT salt, cache_epoch, policy_version, ledger_position, ledger_hash, journal_position,"
        " (SELECT CAST(coalesce(sum(size), 0) AS BIGINT) FROM scope_events WHERE tenant = :tenant)"
        " FROM tenants WHERE tenant = :tenant"
    )
    return None if row is None else Tenant(*row)


def save(tx: Transaction, tenant: Tenant) -> None:
    tx.insert(
        "tenants",
        "(tenant) DO UPDATE SET cache_epoch = :cache_epoch, policy_version = :policy_version,"
        " ledger_position = :ledger_position, ledger_hash = :ledger_hash, journal_position = :journal_position",
        salt=tenant.salt,
        cache_epoch=tenant.epoch,
        policy_version=tenant.policy_version,
        ledger_position=tenant.ledger_position,
        ledger_hash=tenant.ledger_hash,
        journal_position=tenant.journal_position,
    )


def claim_chain(tx: Transaction, *, wait: bool) -> tuple[Checkpoint, bool] | None:
    """Keep the tenant's chain until the commit. Returns its head and whether events wait, or None if it is in use."""
    lock = "" if not tx.shares_tenant else " FOR UPDATE" if wait else " FOR UPDATE SKIP LOCKED"
    row = tx.row(
        "SELECT ledger_position, ledger_hash, EXISTS (SELECT 1 FROM scope_events WHERE tenant = :tenant)"
        f" FROM tenants WHERE tenant = :tenant{lock}"
    )
    return None if row is None else (Checkpoint(row[0], row[1]), bool(row[2]))


def save_head(tx: Transaction, position: int, chained: str) -> None:
    # Never backwards: on Citus, the claim on the chain stays behind when its shard is moved.
    sql = (
        "UPDATE tenants SET ledger_position = :position, ledger_hash = :hash"
        " WHERE tenant = :tenant AND ledger_position < :position"
    )
    tx.later(sql, position=position, hash=chained)


def save_journal_position(tx: Transaction, position: int) -> None:
    tx.later("UPDATE tenants SET journal_position = :position WHERE tenant = :tenant", position=position)


def append_event(tx: Transaction, link: Link, chained: str) -> None:
    position, at, actor, action, subject, digest = link
    tx.insert(
        "ledger",
        position=position,
        at=at,
        actor=actor,
        action=action,
        subject=subject,
        digest=digest,
        hash=chained,
    )


_EVENTS = "SELECT position, at, actor, action, subject, digest, hash FROM ledger WHERE tenant = :tenant"


def chain(tx: Transaction) -> Iterator[tuple[Link, str]]:
    for position, at, actor, action, subject, digest, chained in tx.stream(f"{_EVENTS} ORDER BY position"):
        yield (position, at, actor, action, subject, digest), chained


def has_passed(tx: Transaction, point: Checkpoint) -> bool:
    """Say whether the tenant's chain went through this point."""
    sql = "SELECT hash FROM ledger WHERE tenant = :tenant AND position = :position"
    return tx.column(sql, position=point.position) == [point.hash]


def events_after(tx: Transaction, position: int, limit: int) -> list[Event]:
    sql = f"{_EVENTS} AND position > :position ORDER BY position LIMIT :limit"
    return [
        Event(row[0], column_as(from_micros, row[1]), *row[2:])
        for row in tx.rows(sql, position=position, limit=limit)
    ]


def events_about(tx: Transaction, subjects: Sequence[str]) -> list[Event]:
    # The "+ 0" keeps SQLite from preferring the primary key's order to the subject's index.
    rows = tx.rows(f"{_EVENTS} AND subject IN :subjects ORDER BY position + 0", subjects=subjects)
    return [Event(row[0], column_as(from_micros, row[1]), *row[2:]) for row in rows]


def times_of_last(tx: Transaction, action: str, subjects: Sequence[str]) -> dict[str, datetime]:
    sql = (
        "SELECT subject, max(at) FROM ledger WHERE tenant = :tenant AND subject IN :subjects AND action = :action"
        " GROUP BY subject"
    )
    return {subject: from_micros(at) for subject, at in tx.rows(sql, subjects=subjects, action=action)}


def grants_of(tx: Transaction, principals: Sequence[str]) -> list[Grant]:
    sql = "SELECT body FROM grants WHERE tenant = :tenant AND principal IN :principals"
    return [decode(body, Grant) for body in tx.column(sql, principals=principals)]


def all_grants(tx: Transaction) -> dict[str, Grant]:
    rows = tx.rows("SELECT id, body FROM grants WHERE tenant = :tenant ORDER BY principal, id")
    return {grant_id: decode(body, Grant) for grant_id, body in rows}


def add_grant(tx: Transaction, grant_id: str, grant: Grant) -> None:
    tx.insert("grants", "DO NOTHING", principal=grant.principal, id=grant_id, body=encode(grant))


def remove_grants(tx: Transaction, ids: Iterable[str]) -> None:
    tx.run("DELETE FROM grants WHERE tenant = :tenant AND id IN :ids", ids=list(ids))

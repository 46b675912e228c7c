"""Waiting revisions, and the receipts of decisions on them."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from memvouch.model.memory import Purpose, Submission
from memvouch.model.review import Act, Receipt
from memvouch.model.times import from_micros, to_micros
from memvouch.model.vocabulary import State
from memvouch.storage.database import Row, Transaction, column_as, decode, encode
from memvouch.storage.memories import unsealed
from memvouch.storage.names import Names


class _Details(Struct, frozen=True):
    purpose: Purpose
    reason: str
    submitted_at: datetime
    folded_labels: tuple[str, ...]


_SUBMISSIONS = (
    "SELECT s.memory_id, r.body, r.digest, s.state, s.lapses_at, s.body FROM submissions s"
    " LEFT JOIN revisions r ON r.tenant = s.tenant AND r.memory_id = s.memory_id AND r.number = s.revision"
    " WHERE s.tenant = :tenant"
)


def _submission_from(row: Row) -> Submission:
    memory_id, body, digest, state, lapses_at, stored = row
    content, intact = unsealed(memory_id, body, digest)
    details = decode(stored, _Details)
    return Submission(
        content=content,
        digest=digest,
        intact=intact,
        state=column_as(State, state),
        lapses_at=column_as(from_micros, lapses_at),
        purpose=details.purpose,
        reason=details.reason,
        submitted_at=details.submitted_at,
        folded_labels=details.folded_labels,
    )


def submission_of(tx: Transaction, memory_id: str) -> Submission | None:
    row = tx.row(f"{_SUBMISSIONS} AND s.memory_id = :id", id=memory_id)
    return None if row is None else _submission_from(row)


def submissions_of(tx: Transaction, memory_ids: Sequence[str]) -> list[Submission]:
    return [
        _submission_from(row) for row in tx.rows(f"{_SUBMISSIONS} AND s.memory_id IN :ids", ids=memory_ids)
    ]


def submissions(tx: Transaction, state: State, scope_ids: Sequence[str] | None = None) -> list[Submission]:
    """Give those in these scopes, or in any."""
    # The concatenation keeps the database from the index by state, which holds everyone's.
    where = "s.state = :state" if scope_ids is None else "s.scope_id IN :ids AND s.state || '' = :state"
    rows = tx.rows(f"{_SUBMISSIONS} AND {where}", state=state.value, ids=scope_ids)
    return [_submission_from(row) for row in rows]


def submit(tx: Transaction, names: Names, submission: Submission) -> None:
    """It takes the place of whatever waited for that memory."""
    s = submission
    tx.insert(
        "submissions",
        "(tenant, memory_id) DO UPDATE"
        " SET revision = :revision, scope_id = :scope_id, state = :state, lapses_at = :lapses_at, body = :body",
        memory_id=s.content.id,
        revision=s.content.revision,
        scope_id=names.scope(s.content.scope),
        state=s.state.value,
        writer=s.content.writer,
        lapses_at=to_micros(s.lapses_at),
        body=encode(_Details(s.purpose, s.reason, s.submitted_at, s.folded_labels)),
    )


def withdraw(tx: Transaction, memory_ids: Sequence[str]) -> None:
    tx.run("DELETE FROM submissions WHERE tenant = :tenant AND memory_id IN :ids", ids=memory_ids)


def pending_by_writer(tx: Transaction, now: datetime) -> dict[str, int]:
    rows = tx.rows(
        "SELECT writer, count(*) FROM submissions WHERE tenant = :tenant AND state = 'pending' AND lapses_at > :now"
        " GROUP BY writer",
        now=to_micros(now),
    )
    return {row[0]: row[1] for row in rows}


def add_receipt(tx: Transaction, receipt: Receipt) -> None:
    r = receipt
    tx.insert(
        "receipts",
        memory_id=r.memory_id,
        revision=r.revision,
        act=r.act.value,
        digest=r.digest,
        reviewer=r.reviewer,
        role=r.role,
        policy_version=r.policy_version,
        scope_id=r.scope_id,
        at=to_micros(r.at),
    )


def receipts_of(tx: Transaction, *memory_ids: str) -> list[Receipt]:
    return _receipts(tx, "memory_id IN :ids ORDER BY memory_id, revision, act", ids=memory_ids)


def decisions(tx: Transaction, memory_ids: Sequence[str] | None) -> list[Receipt]:
    """Give the approvals and rejections of these memories, or of all, newest first."""
    among = "" if memory_ids is None else " AND memory_id IN :ids"
    order = "at DESC, memory_id DESC, revision DESC, act DESC"
    return _receipts(tx, f"act IN ('approval', 'rejection'){among} ORDER BY {order}", ids=memory_ids)


def _receipts(tx: Transaction, condition: str, **parameters: object) -> list[Receipt]:
    rows = tx.rows(
        "SELECT memory_id, revision, act, digest, reviewer, role, policy_version, scope_id, at FROM receipts"
        f" WHERE tenant = :tenant AND {condition}",
        **parameters,
    )
    return [
        Receipt(
            memory_id=memory_id,
            revision=revision,
            act=column_as(Act, act),
            digest=digest,
            reviewer=reviewer,
            role=role,
            policy_version=version,
            scope_id=scope_id,
            at=column_as(from_micros, at),
        )
        for memory_id, revision, act, digest, reviewer, role, version, scope_id, at in rows
    ]

"""Typed records that are few and need no table of their own: policies, incidents, approvals, follow-ups."""

from collections.abc import Sequence
from datetime import datetime
from typing import Generic, TypeVar

from memvouch.model.times import to_micros
from memvouch.storage.database import Transaction, decode, encode_readable

T = TypeVar("T")


class Register(Generic[T]):
    """The records of one kind.

    A record whose `subject` is the id of a memory, of evidence or of a run is deleted when that is erased.
    """

    def __init__(self, kind: str, shape: type[T]) -> None:
        self.kind = kind
        self._shape = shape

    def put(
        self, tx: Transaction, id: str, record: T, at: datetime, *, state: str = "", subject: str = ""
    ) -> None:
        """Add a record, or replace its state and body."""
        on_conflict = "(tenant, kind, id) DO UPDATE SET state = :state, body = :body"
        columns = {"kind": self.kind, "id": id, "state": state, "subject": subject, "at": to_micros(at)}
        tx.insert("register", on_conflict, **columns, body=encode_readable(record, self._shape))

    def get(self, tx: Transaction, id: str) -> T | None:
        return next(iter(self._where(tx, " AND id = :id", id=id)), None)

    def all(self, tx: Transaction, state: str | None = None) -> list[T]:
        """Oldest first."""
        return self._where(tx, "" if state is None else " AND state = :state", state=state)

    def about(self, tx: Transaction, subjects: Sequence[str]) -> list[T]:
        return self._where(tx, " AND subject IN :subjects", subjects=subjects)

    def subjects(self, tx: Transaction) -> list[str]:
        return tx.column(
            "SELECT subject FROM register WHERE tenant = :tenant AND kind = :kind", kind=self.kind
        )

    def delete(self, tx: Transaction, ids: Sequence[str]) -> None:
        tx.run(
            "DELETE FROM register WHERE tenant = :tenant AND kind = :kind AND id IN :ids",
            kind=self.kind,
            ids=ids,
        )

    def _where(self, tx: Transaction, condition: str, **parameters: object) -> list[T]:
        sql = f"SELECT at, id, body FROM register WHERE tenant = :tenant AND kind = :kind{condition}"
        return [decode(row[2], self._shape) for row in sorted(tx.rows(sql, kind=self.kind, **parameters))]


def delete_about(tx: Transaction, subjects: Sequence[str]) -> None:
    tx.run("DELETE FROM register WHERE tenant = :tenant AND subject IN :subjects", subjects=subjects)

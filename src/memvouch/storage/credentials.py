"""What a server keeps about its callers: API keys, run tokens, and the replies that a retry gets."""

from datetime import datetime, timedelta

from msgspec import Struct

from memvouch.model.access import Caller, Key
from memvouch.model.times import to_micros
from memvouch.storage.database import Transaction, encode
from memvouch.storage.register import Register

REPLY_LIFE = timedelta(hours=1)
LONGEST_TOKEN_LIFE = timedelta(days=1)
SEALED = "sealed"


class StoredKey(Struct, frozen=True):
    key: Key
    digest: str


class StoredToken(Struct, frozen=True):
    caller: Caller
    digest: str
    expires_at: datetime
    reopened: int


KEYS = Register("api_key", StoredKey)
"""Each is its own subject, so that an erasure that names it deletes it."""
RUN_TOKENS = Register("run_token", StoredToken)
REPLIES = Register("reply", bytes)
"""Encrypted with a key that only the caller can supply. Empty when only the fact of the request is kept."""


def blank_replies(tx: Transaction) -> None:
    """Nobody can tell which of them hold an erased text, so all go. A retry is still not carried out again."""
    tx.run(
        "UPDATE register SET state = '', body = :empty WHERE tenant = :tenant AND kind = :kind AND state = :state",
        kind=REPLIES.kind,
        state=SEALED,
        empty=encode(b""),
    )


def delete_expired(tx: Transaction, now: datetime) -> None:
    for kind, life in ((REPLIES.kind, REPLY_LIFE), (RUN_TOKENS.kind, LONGEST_TOKEN_LIFE)):
        tx.run(
            "DELETE FROM register WHERE tenant = :tenant AND kind = :kind AND state IN :states AND at < :before",
            kind=kind,
            states=["", SEALED],
            before=to_micros(now - life),
        )

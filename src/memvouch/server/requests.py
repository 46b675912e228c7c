"""Carrying out one request: at most once however often it is sent, and on the caller's word about their files.

An operation's last transaction is held open until the operation has its result, so that the change and the
reply to a retry commit together or not at all.
"""

import dataclasses
import hashlib
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, cast

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from msgspec import Struct

from memvouch.api import telemetry, wire
from memvouch.engine.context import Context
from memvouch.engine.engine import Engine
from memvouch.engine.files import Files
from memvouch.engine.operation import Operation
from memvouch.engine.reach import Reach
from memvouch.engine.unit import Unit
from memvouch.model.access import Caller
from memvouch.model.errors import Conflict, Error
from memvouch.model.recall import Recall
from memvouch.operations.admin import indexing, keys
from memvouch.operations.lifecycle import erasure, retention
from memvouch.operations.recall import other_interfaces, runs, slots
from memvouch.storage import credentials
from memvouch.storage.database import Database, Mode

Reply = tuple[int, bytes]
"""A status and a JSON body."""

_DECIDED_AFRESH = {slots.known, other_interfaces.earlier_texts, runs.open_run, runs.close_run}
"""As is every recall. A stored reply could hold a memory that has since been revoked; the rest repeat harmlessly."""
_FINISHED_BY_REPEATING = {erasure.erase, retention.sweep, indexing.reindex_batch}
"""They have work left after their commit, which a retry must do if the first attempt died."""
_UNCLEARED = 202
"""The status with which an erasure's report is kept. Whoever repeats it clears the files first."""
_NONCE_BYTES = 12


class Credential(Struct):
    secret: str
    checked: bool = False
    """A key or a run token is checked in the operation's own transaction, which saves it one of its own."""


class Request(Struct, frozen=True, kw_only=True):
    operation: Operation[..., Any]
    arguments: Struct
    tenant: str
    caller: Caller
    run_id: str | None
    credential: Credential
    idempotency_key: str | None
    files: Mapping[str, str | None] | None


def refused(error: Error) -> Reply:
    return wire.status_of(error), msgspec.json.encode(wire.refusal_of(error))


def carry_out(engine: Engine, request: Request) -> Reply:
    operation, arguments = request.operation, request.arguments
    attempt = _Attempt(request)
    files = _CallersFiles(request.files)
    plain = Context(engine, request.tenant, request.caller, operation.duty, request.run_id)
    engine = dataclasses.replace(engine, files=files)
    if attempt.has_key:
        engine = dataclasses.replace(engine, database=cast("Database", _Settling(engine.database, attempt)))
    context = _RequestContext(engine, request.tenant, request.caller, operation.duty, request.run_id, attempt)
    try:
        try:
            result = telemetry.traced(
                operation, arguments, request.tenant, lambda: operation.perform(context, arguments)
            )
        except Error as error:
            files.require_all_known()
            # A refusal can follow a change, as a denied action follows its trace.
            attempt.commit(refused(error))
            raise
        reply = 200, wire.reply_to(result)
        if attempt.lacks_reply:
            # The change stands, so a failure to keep its reply must not be reported as its own.
            with suppress(Error):
                with context.writing():
                    pass
                attempt.commit(reply)
        attempt.commit(reply)
    except _AlreadyDone as done:
        return _cleared(engine, request.tenant, done.reply[1]) if done.reply[0] == _UNCLEARED else done.reply
    finally:
        attempt.commit(None)
    for work in attempt.follow_ups:
        work(plain)
    return reply


def _cleared(engine: Engine, tenant: str, promised: bytes) -> Reply:
    report = msgspec.json.decode(promised)
    report["not_reached"] = [*engine.database.scrub(tenant), *report.get("not_reached", ())]
    return 200, msgspec.json.encode(report)


class _AlreadyDone(BaseException):
    """Unwinds the operation, which must not take it for a failure of its own."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class _Attempt:
    def __init__(self, request: Request) -> None:
        self._request = request
        afresh = request.operation.result is Recall or request.operation in _DECIDED_AFRESH
        self.has_key = request.idempotency_key is not None and not afresh
        self._held: tuple[ExitStack, Unit, Mode] | None = None
        self._changed = False
        self.lacks_reply = False
        """Its change was committed before it had a result."""
        self.follow_ups: list[Callable[[Context], None]] = []

    def check_credential(self, unit: Unit) -> None:
        if not (credential := self._request.credential).checked:
            keys.bearer_in(unit, credential.secret)
            credential.checked = True

    def stop_if_done(self, unit: Unit) -> None:
        if not self.has_key or self._changed:
            return
        sealed = credentials.REPLIES.get(unit.tx, self._id(unit))
        if sealed:
            raise _AlreadyDone(self._unseal(sealed))
        if sealed is not None and self._request.operation not in _FINISHED_BY_REPEATING:
            gone = "This request was taken up already, and its reply is not kept. Look up what it changed."
            raise _AlreadyDone(refused(Conflict(gone)))

    def hold(self, transaction: ExitStack, unit: Unit, mode: Mode) -> None:
        self._held, self._changed, self.lacks_reply = (transaction, unit, mode), True, False

    def commit(self, reply: Reply | None) -> None:
        if self._held is None:
            return
        (transaction, unit, mode), self._held = self._held, None
        self.lacks_reply = reply is None
        with transaction:
            record_id = self._id(unit)
            sealed, state = (b"", "") if reply is None else (self._seal(reply), credentials.SEALED)
            credentials.REPLIES.put(unit.tx, record_id, sealed, unit.now, state=state)
            # One write in 256 tidies up, so that a server without a worker does not fill its database.
            if mode is not Mode.TRACE and record_id.endswith("00"):
                unit.tx.hold(["replies"])
                credentials.delete_expired(unit.tx, unit.now)

    def _id(self, unit: Unit) -> str:
        caller = self._request.caller
        return unit.names.of("reply", caller.name, caller.run_id, self._request.idempotency_key)

    def _cipher(self) -> tuple[AESGCM, bytes]:
        """The store holds neither part of the key, so it cannot read a reply, which may hold a new secret."""
        request = self._request
        key = hashlib.sha256(
            msgspec.json.encode(["reply", request.credential.secret, request.idempotency_key])
        )
        asked = msgspec.json.encode(
            [request.operation.name, request.run_id, request.arguments], order="sorted"
        )
        return AESGCM(key.digest()), asked

    def _seal(self, reply: Reply) -> bytes:
        (cipher, asked), nonce = self._cipher(), os.urandom(_NONCE_BYTES)
        return nonce + cipher.encrypt(nonce, zlib.compress(msgspec.msgpack.encode(reply), 1), asked)

    def _unseal(self, sealed: bytes) -> Reply:
        cipher, asked = self._cipher()
        try:
            packed = cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], asked)
        except InvalidTag:
            return refused(
                Conflict(
                    "This Idempotency-Key was used for another request, or with another credential. Send a new one."
                )
            )
        return msgspec.msgpack.decode(zlib.decompress(packed), type=Reply)


class _Settling:
    """The database, for an operation that goes on after its change: that is committed first."""

    def __init__(self, database: Database, attempt: _Attempt) -> None:
        self._database = database
        self._attempt = attempt

    def __getattr__(self, name: str) -> Any:
        self._attempt.commit(None)
        return getattr(self._database, name)


class _CallersFiles(Files):
    """Versions that the caller sent. For a caller who sent none, only announced versions count."""

    def __init__(self, versions: Mapping[str, str | None] | None) -> None:
        super().__init__(None)
        self._versions = versions
        self._wanted: set[str] = set()

    def require_all_known(self) -> None:
        if self._wanted:
            raise wire.FilesWanted("Send this again with the versions of these files.", sorted(self._wanted))

    def version(self, source: str) -> str | None:
        if self._versions is None or not source.startswith("file:"):
            return None
        if source not in self._versions:
            self._wanted.add(source)
        return self._versions.get(source)

    def present_version(self, source: str, pinned: str) -> str | None:
        if self._versions is None or not (source.startswith("file:") and pinned.startswith("sha256:")):
            return None
        return self.version(source) or "missing"


class _RequestContext(Context, frozen=True):
    attempt: _Attempt | None = None

    def promise(self, report: Struct) -> None:
        cast("_Attempt", self.attempt).commit((_UNCLEARED, wire.reply_to(report)))

    def follow_up(self, work: Callable[[Context], None]) -> None:
        cast("_Attempt", self.attempt).follow_ups.append(work)

    @contextmanager
    def begin(self, mode: Mode, reach: Reach | None = None) -> Iterator[Unit]:
        attempt, files = cast("_Attempt", self.attempt), cast("_CallersFiles", self.engine.files)
        with ExitStack() as transaction:
            unit = transaction.enter_context(Context.begin(self, mode, reach))
            attempt.check_credential(unit)
            attempt.stop_if_done(unit)
            yield unit
            files.require_all_known()
            if attempt.has_key and mode is not Mode.READ:
                attempt.hold(transaction.pop_all(), unit, mode)

"""API keys and run tokens: making them, ending them, and finding who presents one."""

import hmac
from datetime import timedelta
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict, replace

from memvouch.engine import narrowing
from memvouch.engine.context import Context
from memvouch.engine.engine import Engine
from memvouch.engine.operation import operation
from memvouch.engine.unit import Unit
from memvouch.model.access import Caller, Duty, Key, NewKey
from memvouch.model.errors import InvalidInput, NotFound, RunClosed, Unauthenticated, no_such
from memvouch.model.fields import Name, Names, Scope, names_of
from memvouch.model.ids import digest_of, new_id
from memvouch.model.ledger import Narrow, Narrowing
from memvouch.model.secrets import Address, new_secret, read_secret
from memvouch.operations.recall.runs import CurrentRun
from memvouch.rules import access, actions
from memvouch.storage import runs
from memvouch.storage.credentials import KEYS, LONGEST_TOKEN_LIFE, RUN_TOKENS, StoredKey, StoredToken

KeyDays = Annotated[float, Meta(gt=0, le=3650)]
TokenSeconds = Annotated[float, Meta(gt=0, le=LONGEST_TOKEN_LIFE.total_seconds())]


@operation("keys.create", Duty.ADMINISTER)
def create(
    context: Context,
    name: Name,
    *,
    scope: Scope | None = None,
    agents: Names | None = None,
    days: KeyDays = 90,
) -> NewKey:
    """Make an API key for an identity, whose grants say what it may do. Its `secret` is shown only this once.

    Whatever those grants are, the key reaches only scopes that contain `scope`, and runs of `agents`.

    The store keeps only its hash. Only an owner makes keys, and never one that reaches further than their own.
    A key outlives the key that made it, so after a leak look through the keys and the grants too. Erasing a
    scope or a person deletes the keys that are limited to that scope or bear that name, except those of an
    owner of the whole tenant.
    """
    if agents is not None and not agents:
        raise InvalidInput("Name at least one agent, or leave `agents` out to allow any.")
    with context.writing() as unit:
        key = Key(
            id=new_id("key"),
            name=name,
            scope=dict(scope or {}),
            agents=None if agents is None else names_of(agents),
            created_by=unit.caller.name,
            created_at=unit.now,
            expires_at=unit.now + timedelta(days),
        )
        access.require_may_issue(unit.caller, unit.grants, key, unit.grants_of(name))
        secret = new_secret(key.id, Address(context.tenant))
        KEYS.put(unit.tx, key.id, StoredKey(key, digest_of(secret)), unit.now, subject=key.id)
        unit.log("create_key", key.id)
        return NewKey(**asdict(key), secret=secret)


@operation("keys.list", Duty.ADMINISTER)
def list_keys(context: Context) -> list[Key]:
    """Every key in the caller's scopes, oldest first, with the expired and the revoked."""
    with context.reading() as unit:
        return [stored.key for stored in KEYS.all(unit.tx) if unit.carries(unit.duty, stored.key.scope)]


@operation("keys.revoke", Duty.ADMINISTER)
def revoke(context: Context, id: Name) -> Key:
    """End a key and its run tokens, on every server at once. Restoring a backup does not bring it back."""
    with context.writing() as unit:
        stored = KEYS.get(unit.tx, id)
        if stored is None or not unit.carries(unit.duty, stored.key.scope):
            raise no_such("key", id)
        if stored.key.revoked_at is not None:
            return stored.key
        narrowing.narrow(unit, Narrowing(Narrow.REVOKE_KEY, (id,)))
        return replace(stored.key, revoked_at=unit.now)


@operation("run.token", Duty.HOST)
def issue_run_token(context: Context, *, seconds: TokenSeconds = 3600) -> str:
    """A credential for the agent itself. It can only recall and propose in this run, and ends when the run does.

    It lasts for `seconds`, up to a day, and also ends when the host's key or role does, or when another host
    resumes the run. It cannot observe, attest, authorize or rebuild, and can cite only its own run's evidence.
    It cannot set `records`, `sources` or `use` on a recall, or `probe`, `speaker`, `untraceable` or
    `training_eligible` on a note.
    """
    with context.tracing() as unit:
        run = CurrentRun(context, unit)
        if not actions.is_open(run.info, unit.policy, unit.now):
            raise RunClosed(f"Run {run.id!r} has closed. Resume it, then ask for a token.")
        token_id = new_id("tok")
        secret = new_secret(token_id, Address(context.tenant, run.id, run.info.agent))
        bearer = Caller(run.info.host, run_id=run.id, key_id=unit.caller.key_id)
        stored = StoredToken(
            bearer, digest_of(secret), unit.now + timedelta(seconds=seconds), run.info.reopened
        )
        RUN_TOKENS.put(unit.tx, token_id, stored, unit.now)
        run.update(issued_token=True)
        return secret


def identify(engine: Engine, secret: str) -> tuple[str, Caller]:
    """The tenant and the caller of a key or a run token. Nothing is cached, so a revocation counts at once."""
    tenant = _read(secret)[1].tenant
    try:
        with Context(engine, tenant, access.SYSTEM, Duty.INSPECT).reading() as unit:
            return tenant, bearer_in(unit, secret)
    except NotFound:
        raise _unknown() from None


def bearer_in(unit: Unit, secret: str) -> Caller:
    """Find the caller of a key or a run token, in a transaction of its tenant."""
    record_id, address = _read(secret)
    return (_of_key if address.run_id is None else _of_token)(unit, record_id, digest_of(secret))


def _read(secret: str) -> tuple[str, Address]:
    if (found := read_secret(secret)) is None:
        raise _unknown()
    return found


def _of_key(unit: Unit, key_id: str, digest: str) -> Caller:
    stored = KEYS.get(unit.tx, key_id)
    if stored is None or not hmac.compare_digest(stored.digest, digest):
        raise _unknown()
    key = stored.key
    _require_in_force(unit, key)
    return Caller(key.name, scope=key.scope, agents=key.agents, key_id=key.id)


def _of_token(unit: Unit, token_id: str, digest: str) -> Caller:
    stored = RUN_TOKENS.get(unit.tx, token_id)
    if stored is None or not hmac.compare_digest(stored.digest, digest):
        raise _unknown()
    if unit.now >= stored.expires_at:
        raise Unauthenticated("This run token has expired. The host can issue another with `run.token()`.")
    if stored.caller.key_id is not None:
        if (issuer := KEYS.get(unit.tx, stored.caller.key_id)) is None:
            raise _unknown()
        _require_in_force(unit, issuer.key)
    for run in runs.load_all(unit.tx, [stored.caller.run_id or ""]):
        if run.reopened == stored.reopened and actions.is_open(run, unit.policy, unit.now):
            return stored.caller
    raise RunClosed("The run has closed, and its token with it. The host can resume it, and issue another.")


def _require_in_force(unit: Unit, key: Key) -> None:
    if key.revoked_at is not None or unit.now >= key.expires_at:
        ended = "has expired" if key.revoked_at is None else "was revoked"
        raise Unauthenticated(f"The key {key.id} {ended}. An owner can make another: `memvouch keys create`.")


def _unknown() -> Unauthenticated:
    return Unauthenticated("This server does not know that credential. Check that it was copied whole.")

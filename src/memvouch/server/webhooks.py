"""Webhooks, read from the ledger: each event at least once and in order, signed as Standard Webhooks are."""

import base64
import hmac
import os
import time
from datetime import timedelta

import httpx
import msgspec
from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.engine import Engine
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.errors import InvalidInput, Unavailable
from memvouch.model.health import Delivery
from memvouch.model.ledger import Narrow
from memvouch.model.times import from_micros
from memvouch.rules.access import SYSTEM
from memvouch.server.settings import Webhook
from memvouch.storage import health
from memvouch.storage.database import Row
from memvouch.storage.health import DELIVERIES

_TYPES = {**dict.fromkeys(health.SUBMITTED, "review.requested"), Narrow.REVOKE.value: "memory.revoked"}
_SECRET_PREFIX = "whsec_"
_SECRET_BYTES = 24
_BATCH = 500
_REQUEST_SECONDS = 15
_BATCH_SECONDS = 20
_LEASE = timedelta(seconds=60)
_LONGEST_WAIT_SECONDS = 600


class Sender:
    def __init__(self, engine: Engine, hook: Webhook) -> None:
        # As a run of its own, so that taking the lease holds up only the other senders of this webhook.
        self._context = Context(engine, hook.tenant, SYSTEM, Duty.OPERATE, run_id=f"webhook {hook.name}")
        self.hook = hook
        self._secrets = _secrets_of(hook)
        self._actions = [action for action, event in _TYPES.items() if event in hook.events]

    def deliver(self) -> int:
        """Send what is waiting, unless another worker is doing so. Returns how many events were accepted."""
        sent = 0
        while (claimed := self._claim()) is not None:
            lease, events, reached = claimed
            position, failed = lease.position, ""
            stop_at = time.monotonic() + _BATCH_SECONDS
            encrypted = self.hook.url.startswith("https")
            with httpx.Client(timeout=_REQUEST_SECONDS, trust_env=encrypted, verify=encrypted) as client:
                for event in events:
                    if time.monotonic() > stop_at:
                        break
                    if ids.of_kind(ids.MEMORY, [event[3]]):
                        if failed := self._send(client, event):
                            break
                        sent += 1
                    position = event[0]
                else:
                    position = reached
            self._record(lease, position, bool(failed))
            if failed:
                raise Unavailable(f"The webhook failed ({failed}), and will be tried again.")
            if position == reached and len(events) < _BATCH:
                break
        return sent

    def _claim(self) -> tuple[Delivery, list[Row], int] | None:
        """The lease, the events to send, and the position that sending them all reaches."""
        with self._context.reading_ledger() as unit:
            stood, head = DELIVERIES.get(unit.tx, self.hook.name), unit.tenant.ledger_position
            if stood is not None and (stood.position >= head or unit.now < stood.not_before):
                return None
            events = health.events_of(unit.tx, self._actions, stood.position, head, _BATCH) if stood else []
        with self._context.tracing() as unit:
            if DELIVERIES.get(unit.tx, self.hook.name) != stood:
                return None
            if stood is None or not events:
                # A new webhook starts at the present, and is not sent the tenant's whole past.
                self._keep(unit, Delivery(self.hook.name, head, unit.now))
                return None
            lease = self._keep(unit, replace(stood, not_before=unit.now + _LEASE))
            return lease, events, events[-1][0] if len(events) == _BATCH else head

    def _record(self, lease: Delivery, position: int, failed: bool) -> None:
        failures = (lease.failures if position == lease.position else 0) + 1 if failed else 0
        wait = min(2 ** min(failures, 20), _LONGEST_WAIT_SECONDS) if failed else 0
        with self._context.tracing() as unit:
            # A worker that outstayed its lease, or a restore, has made this one's progress meaningless.
            if DELIVERIES.get(unit.tx, lease.name) == lease:
                self._keep(unit, Delivery(lease.name, position, unit.now + timedelta(seconds=wait), failures))

    def _keep(self, unit: Unit, delivery: Delivery) -> Delivery:
        DELIVERIES.put(unit.tx, delivery.name, delivery, unit.now)
        return delivery

    def _send(self, client: httpx.Client, event: Row) -> str:
        """What went wrong, if anything. It leaves out the address, since a chat service's holds its secret."""
        position, at, action, subject, digest, chained = event
        data = {"tenant": self.hook.tenant, "id": subject, "digest": digest, "position": position}
        body = msgspec.json.encode({"type": _TYPES[action], "timestamp": from_micros(at), "data": data})
        # By its hash, since a restored database gives the same position to another event.
        event_id, sent_at = f"evt_{chained[:32]}", str(int(self._context.engine.now().timestamp()))
        signed = f"{event_id}.{sent_at}.".encode() + body
        signatures = (base64.b64encode(hmac.digest(secret, signed, "sha256")) for secret in self._secrets)
        headers = {
            "content-type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": sent_at,
            "webhook-signature": " ".join(f"v1,{signature.decode()}" for signature in signatures),
        }
        try:
            with client.stream("POST", self.hook.url, content=body, headers=headers) as response:
                return "" if response.is_success else f"it answered {response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return type(error).__name__


def _secrets_of(hook: Webhook) -> list[bytes]:
    """Several, while the receiver changes from one to the next."""
    given = os.environ.get(hook.secret_env, "").split()
    try:
        secrets = [base64.b64decode(one.removeprefix(_SECRET_PREFIX), validate=True) for one in given]
    except ValueError:
        secrets = []
    if min(map(len, secrets), default=0) < _SECRET_BYTES:
        raise InvalidInput(
            f"The webhook {hook.name!r} needs a secret in {hook.secret_env}: {_SECRET_BYTES} or more random bytes "
            f"in base64, such as {_SECRET_PREFIX}$(openssl rand -base64 32)."
        )
    return secrets

"""The worker: upkeep, and webhooks to a receiver on loopback."""

import base64
import hmac
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

pytest.importorskip("memvouch.server", exc_type=ImportError)

import memvouch
from memvouch.server import settings, webhooks
from memvouch.server.worker import Worker
from tests.backends.http import post
from tests.support import ANA, released, remember

pytestmark = pytest.mark.only_on("sqlite", "postgres")

SECRET = bytes(range(32))


class Receiver:
    def __init__(self, listen):
        self.status, self.requests, self.heard = 204, [], threading.Event()
        self.url = listen(self.answer)

    def answer(self, path, headers, body):
        self.requests.append((headers, body))
        self.heard.set()
        return self.status, b""

    def events(self):
        return [(event["type"], event["data"]["id"]) for event in (json.loads(b) for _, b in self.requests)]


@pytest.fixture
def receiver(listen, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", f"whsec_{base64.b64encode(SECRET).decode()}")
    return Receiver(listen)


def hooked(served, receiver, **hook):
    """A worker whose webhook has been seen once, so that it hears of all that follows."""
    hooks = (settings.Webhook("chat", receiver.url, "HOOK_SECRET", **hook),)
    worker = Worker(served.engine, settings.Settings(webhooks=hooks))
    assert worker.once().failures == []
    return worker


def held(store, text="Always greet the quokka twice"):
    return remember(store, text, risk="instruction")


def test_a_webhook_is_signed_and_holds_ids_but_no_text(serve, receiver, clock):
    served = serve()
    held(served, "From before there was a webhook")
    worker = hooked(served, receiver)
    note, fact = held(served), remember(served, "The quokka is on floor five")
    held(serve(tenant="other"))
    served.memories.revoke(fact.evidence[0], reason="quokka")
    edit = served.review.revise(note.id, text="Greet the quokka once")
    assert worker.once().delivered == 3
    assert receiver.events() == [
        ("review.requested", note.id),
        ("memory.revoked", fact.id),
        ("review.requested", note.id),
    ]
    assert json.loads(receiver.requests[-1][1])["data"]["digest"] == edit.digest
    for headers, body in receiver.requests:
        signed = f"{headers['webhook-id']}.{int(clock().timestamp())}.".encode() + body
        assert (
            headers["webhook-signature"]
            == f"v1,{base64.b64encode(hmac.digest(SECRET, signed, 'sha256')).decode()}"
        )
        assert b"quokka" not in body
        assert b'"ana"' not in body
    assert worker.once().delivered == 0


def test_both_secrets_sign_while_a_receiver_changes_over(served, receiver, monkeypatch):
    secrets = [SECRET, SECRET[::-1]]
    monkeypatch.setenv("HOOK_SECRET", " ".join(f"whsec_{base64.b64encode(one).decode()}" for one in secrets))
    worker = hooked(served, receiver)
    held(served)
    worker.once()
    [(headers, body)] = receiver.requests
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    sent = [base64.b64decode(one.removeprefix("v1,")) for one in headers["webhook-signature"].split(" ")]
    assert sent == [hmac.digest(one, signed, "sha256") for one in secrets]


def test_a_failed_delivery_is_tried_again_later_and_none_is_skipped(served, receiver, clock):
    worker = hooked(served, receiver)
    first, second = held(served), held(served, "Sign off warmly")
    receiver.status = 500
    assert "500" in worker.once().failures[0]
    assert served.health.status().failing_webhooks == ["chat"]
    receiver.status = 200
    assert worker.once().delivered == 0
    clock.advance(seconds=2)
    assert worker.once().delivered == 2
    assert [id for _, id in receiver.events()] == [first.id, first.id, second.id]
    assert len({headers["webhook-id"] for headers, _ in receiver.requests}) == 2
    assert served.health.status().failing_webhooks == []


def test_a_worker_that_dies_while_delivering_loses_no_event(served, receiver, clock, monkeypatch):
    worker = hooked(served, receiver)
    note = held(served)
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr(webhooks.Sender, "_send", lambda *_: sys.exit())
        worker.once()
    assert worker.once().delivered == 0
    clock.advance(seconds=60)
    worker.once()
    assert receiver.events() == [("review.requested", note.id)]


def test_two_workers_at_once_do_nothing_twice(serve, receiver, clock, monkeypatch):
    monkeypatch.setattr(webhooks, "_BATCH", 2)
    served = serve()
    lesson = released(served, "Greet twice", risk="instruction")
    workers = [hooked(served, receiver), hooked(serve(), receiver)]
    notes = [held(served, f"Always count to {number}") for number in range(5)]
    clock.advance(days=91)
    with ThreadPoolExecutor(2) as pool:
        rounds = list(pool.map(Worker.once, workers))
    workers[0].once()
    assert [round.failures for round in rounds] == [[], []]
    assert sum(round.tenants["default"].sweep.lapsed for round in rounds) == 5
    assert [id for _, id in receiver.events()] == [*(note.id for note in notes), lesson.id]
    assert [(item.id, item.revision) for item in served.review.queue()] == [(lesson.id, 2)]
    assert served.ledger.verify().ok


def test_upkeep_that_one_worker_has_just_begun_is_left_by_the_next(served, clock):
    worker, every = Worker(served.engine, settings.Settings()), timedelta(minutes=5)
    assert worker.upkeep("default", every) is not None
    assert served.health.status().upkeep_at == clock()
    assert worker.upkeep("default", every) is None
    clock.advance(minutes=5)
    assert worker.upkeep("default", every) is not None


def test_a_running_worker_delivers_and_stops_when_asked(served, receiver):
    worker, stop = hooked(served, receiver, events=("memory.revoked",)), threading.Event()
    note = held(served)
    served.memories.revoke(note.id, reason="wrong")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(worker.run, timedelta(minutes=5), stop)
        receiver.heard.wait(30)
        stop.set()
        running.result(30)
    assert receiver.events() == [("memory.revoked", note.id)]


def test_a_tenants_commands_run_only_where_the_operator_allows(serve, clock, tmp_path):
    command = [sys.executable, "-c", f"open({str(tmp_path / 'ran')!r}, 'w')"]
    served = serve(policy={"probes": {"tests": {"command": command, "holds": [1], "refuted": [0]}}})
    lesson = released(served, "The suite is flaky", kind="lesson", probe="tests")
    released(served, "The cache is slow", kind="lesson", probe="in the host's code")
    clock.advance(days=91)
    Worker(served.engine, settings.Settings()).once()
    assert ((tmp_path / "ran").exists(), served.review.queue()) == (False, [])
    Worker(served.engine, settings.Settings(worker=settings.Worker(run_probes_for=("default",)))).once()
    assert (served.memories.get(lesson.id).state, served.review.queue()) == ("retired", [])


def test_retention_is_applied_and_old_replies_and_tokens_are_deleted(serve, backend, clock):
    served = serve(policy={"retention": {"erase_days": 1}})
    note = remember(served, "The desk is on floor five")
    served.memories.revoke(note.id, reason="wrong")
    served.run("support", scope=ANA).token()
    kept = "SELECT DISTINCT kind FROM register WHERE kind IN ('reply', 'run_token')"
    assert len(backend.sql(kept)) == 2
    clock.advance(days=2)
    assert Worker(served.engine, settings.Settings()).once().tenants["default"].sweep.erased == 1
    assert backend.sql(kept) == []


def test_one_broken_tenant_does_not_stop_the_upkeep_of_others(serve, backend):
    served, _ = serve(), serve(tenant="other")
    backend.sql("UPDATE tenants SET journal_position = 999999 WHERE tenant = 'default'")
    done = Worker(served.engine, settings.Settings()).once()
    assert (list(done.tenants), len(done.failures)) == (["other"], 1)
    assert post(served.url, "policy.get", served.key_of("owner")).json()["code"] == "journal_missing"


@pytest.mark.parametrize("secret", ["", "whsec_c2hvcnQ=", "not base64 but long enough to pass for it!"])
def test_no_webhook_is_sent_with_a_weak_secret(served, receiver, monkeypatch, secret):
    monkeypatch.setenv("HOOK_SECRET", secret)
    with pytest.raises(memvouch.InvalidInput, match="HOOK_SECRET"):
        hooked(served, receiver)


def test_the_worker_proposes_and_evaluates_a_lesson_and_releases_nothing(serve):
    served = serve()
    for _ in range(3):
        with served.run("coder", scope={"repo": "shop"}) as run:
            run.recall("Run the tests")
            run.observe("$ npm test\n[failed]\nMissing script: test", origin="tool", succeeded=False)
            run.observe("$ pnpm test\n[succeeded]\n12 passed", origin="tool", succeeded=True)
    off = settings.Settings(worker=settings.Worker(improve_seconds=0))
    assert Worker(served.engine, off).once().tenants["default"].proposed == 0
    echo = (sys.executable, "-c", "import json, sys; print(json.load(sys.stdin)['prompt'])")
    worker = Worker(served.engine, settings.Settings(worker=settings.Worker(agents={"default": echo})))
    assert [worker.once().tenants["default"].proposed for _ in range(2)] == [1, 0]
    [item] = served.review.queue()
    [result] = served.evaluations.list(change=item.id)
    assert (item.state, result.evaluator, result.recall_only) == ("pending", "system", False)

"""The action gate."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import memvouch
from tests.support import ANA, person

POLICY = {
    "actions": {
        "change_email": {"requires": ["verified"]},
        "close_account": {"requires": ["verified"], "max_age": 60},
        "refund": {"approval": "lead"},
    }
}
FIVE = {"amount": 5, "to": "ana"}


@pytest.fixture
def store(open_store):
    return open_store(policy=POLICY)


@pytest.fixture
def run(store):
    with store.run("support", scope=ANA, requester="ana") as run:
        yield run


def allowed(run, action, parameters=None):
    try:
        return bool(run.authorize(action, parameters))
    except memvouch.Denied:
        return False


def test_an_attestation_lasts_fifteen_minutes_or_as_long_as_the_action_asks(run, clock):
    run.attest("verified")
    clock.advance(seconds=60)
    assert (allowed(run, "change_email"), allowed(run, "close_account")) == (True, False)
    clock.advance(minutes=14)
    assert not allowed(run, "change_email")


def test_an_attestation_survives_neither_a_close_nor_a_change_of_run(store, run):
    run.attest("verified")
    assert not allowed(store.run("support", scope=ANA, requester="ana"), "change_email")
    assert allowed(store.run("support", scope=ANA, requester="ana", run_id=run.id), "change_email")
    run.close()
    assert not allowed(store.run("support", scope=ANA, requester="ana", run_id=run.id), "change_email")


def test_an_approval_is_for_one_use_of_exact_parameters_by_one_run(store, run):
    person(store, "lee", "lead").actions.approve("refund", FIVE, run=run.id)
    assert not allowed(run, "refund", {**FIVE, "amount": 50})
    assert not allowed(store.run("support", scope=ANA), "refund", FIVE)
    with ThreadPoolExecutor() as threads:
        assert sum(threads.map(lambda _: allowed(run, "refund", dict(reversed(FIVE.items()))), range(6))) == 1


@pytest.mark.parametrize("lapse", ["time", "role", "rejection"])
def test_an_approval_lapses(store, run, clock, lapse):
    lee = person(store, "lee", "lead")
    approval = lee.actions.approve("refund", FIVE, run=run.id)
    if lapse == "time":
        clock.advance(minutes=15)
    elif lapse == "role":
        store.access.withdraw("lee", role="lead")
    else:
        lee.actions.reject(approval.id)
    assert not allowed(run, "refund", FIVE)


@pytest.mark.parametrize(
    ("name", "role"), [("support", "lead"), ("ana", "lead"), ("rita", "reviewer"), ("olga", "owner")]
)
def test_only_someone_else_with_the_role_approves(store, run, name, role):
    with pytest.raises(memvouch.Forbidden):
        person(store, name, role).actions.approve("refund", FIVE, run=run.id)
    assert not allowed(run, "refund", FIVE)


def test_a_denial_asks_once_for_an_approval_and_the_trace_has_both(store, run):
    lee = person(store, "lee", "lead")
    assert not allowed(run, "refund", FIVE)
    assert not allowed(run, "refund", FIVE)
    [request] = lee.actions.requests()
    assert (request.action, request.parameters) == ("refund", FIVE)
    lee.actions.approve(request.id)
    run.authorize("refund", FIVE).record({"id": 9})
    *actions, effect = store.traces.get(run.id).steps
    assert ([step.denial is None for step in actions], effect.effect) == ([False, False, True], {"id": 9})


def test_a_store_that_cannot_decide_denies(run, backend):
    run.attest("verified")
    with backend.failing_inserts("steps"), pytest.raises(memvouch.Denied, match="cannot decide"):
        run.authorize("change_email")


def test_a_guarded_tool_runs_only_when_permitted_and_its_effect_is_recorded(store):
    calls = []

    @memvouch.guarded()
    def change_email(to, notify=True):
        calls.append(to)
        return object() if notify else 1 / 0

    with pytest.raises(memvouch.Denied, match="outside a run"):
        change_email("a@example.com")
    with store.run("support", scope=ANA) as run:
        with pytest.raises(memvouch.Denied):
            change_email("a@example.com")
        run.attest("verified")
        change_email("b@example.com")
        with pytest.raises(ZeroDivisionError):
            change_email("c@example.com", notify=False)
    assert calls == ["b@example.com", "c@example.com"]
    *_, action, effect = store.traces.get(run.id).steps
    assert action.parameters == {"to": "c@example.com", "notify": False}
    assert "ZeroDivisionError" in effect.effect["raised"]


def test_an_async_tool_is_guarded_too(run):
    @memvouch.guarded("change_email")
    async def tool(to):
        return to

    with pytest.raises(memvouch.Denied):
        asyncio.run(tool("a"))
    run.attest("verified")
    assert asyncio.run(tool("a")) == "a"


def test_an_outage_after_the_action_does_not_hide_its_result(open_store, backend, caplog):
    store, outage = open_store(policy={"actions": {"send": {}}}), ExitStack()

    @memvouch.guarded()
    def send():
        outage.enter_context(backend.failing_inserts("steps"))
        return "sent"

    with store.run("support", scope=ANA), outage:
        assert send() == "sent"
    assert "is not recorded" in caplog.text

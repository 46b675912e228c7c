"""API keys and run tokens."""

import asyncio
import base64
import threading

import pytest

pytest.importorskip("memvouch.server", exc_type=ImportError)

import memvouch
from memvouch.operations.admin import keys
from tests.backends.http import client, post
from tests.support import ANA, remember

pytestmark = pytest.mark.only_on("sqlite", "postgres")

BOB = {"user": "bob"}


def holder(served, name, role, **caps):
    served.access.grant(name, role=role)
    key = served.keys.create(name, **caps)
    return memvouch.open(served.url, api_key=key.secret), key


def test_a_key_is_stored_nowhere_and_never_shown_again(served, backend):
    key = served.keys.create("pat")
    assert key.secret.split("_")[2].encode() not in backend.stored_bytes()
    assert key.secret not in repr(key) + repr(served.keys.list())


def test_a_key_ends_on_its_date(served, clock):
    store, _ = holder(served, "pat", "auditor", days=1)
    clock.advance(days=1, microseconds=-1)
    assert store.ledger.verify().ok
    clock.advance(microseconds=1)
    with pytest.raises(memvouch.Unauthenticated, match="expired"):
        store.ledger.verify()


def test_a_revoked_key_fails_at_once_on_another_copy_and_after_a_restore(serve, tmp_path):
    one, other = serve(), serve()
    store, key = holder(other, "pat", "auditor")
    assert store.ledger.verify().ok
    one.embedded.maintenance.backup(tmp_path / "before.db")
    assert one.keys.revoke(key.id) == one.keys.revoke(key.id)
    with pytest.raises(memvouch.Unauthenticated, match="revoked"):
        store.ledger.verify()
    one.embedded.maintenance.restore(tmp_path / "before.db")
    with pytest.raises(memvouch.Unauthenticated, match="revoked"):
        store.ledger.verify()


def test_no_altered_key_is_accepted_and_none_tells_which_tenants_exist(serve):
    served, _ = serve(), serve(tenant="other")
    kind, number, secret, address = served.key_of("owner").split("_", 3)

    def naming(text):
        return base64.urlsafe_b64encode(text).decode().rstrip("=")

    altered = [
        (kind, number, secret[::-1], address),
        (kind, "0" * 20, secret, address),
        ("mvr", number, secret, address),
        (kind, number, secret, naming(b'["other"]')),
        (kind, number, secret, naming(b'["nobody"]')),
        (kind, number, secret, naming(b'["default","run_1"]')),
        (kind, number, secret, naming(b'["\\u0000"]')),
        (kind, number, secret, naming(b'["\xff"]')),
        (kind, number, secret, "A"),
        ("nonsense",),
    ]
    answers = [post(served.url, "policy.get", "_".join(parts)) for parts in altered]
    assert {(answer.status_code, answer.text) for answer in answers} == {(401, answers[0].text)}


def test_a_key_reaches_no_scope_or_agent_past_its_caps(served):
    store, _ = holder(served, "pat", "owner", scope=ANA, agents="support")
    hidden = remember(served, "The desk is on floor five", scope=BOB)
    store.run("support", scope=ANA | {"app": "chat"}).close()
    with pytest.raises(memvouch.Forbidden, match="user=ana"):
        store.run("support", scope=BOB)
    with pytest.raises(memvouch.Forbidden, match="agent"):
        store.run("billing", scope=ANA)
    with pytest.raises(memvouch.NotFound):
        store.memories.get(hidden.id)
    assert store.memories.list() == []


def test_a_role_held_only_outside_the_cap_opens_nothing(served):
    served.access.grant("pat", role="reviewer", scope=BOB)
    with pytest.raises(memvouch.Forbidden):
        memvouch.open(served.url, api_key=served.keys.create("pat", scope=ANA).secret).policy.get()


def test_no_key_makes_a_wider_one_or_speaks_for_someone_outside_its_scope(served):
    served.access.grant("pat", role="owner", scope=ANA)
    pat = memvouch.open(served.url, api_key=served.keys.create("pat", agents="support").secret)
    for name, caps in [
        ("bot", {"agents": "support"}),
        ("bot", {"scope": ANA}),
        ("bot", {"scope": ANA, "agents": ["support", "billing"]}),
        ("owner", {"scope": ANA, "agents": "support"}),
    ]:
        with pytest.raises(memvouch.Forbidden):
            pat.keys.create(name, **caps)
    made = pat.keys.create("bot", scope=ANA, agents="support")
    assert [key.id for key in pat.keys.list()] == [made.id]
    with pytest.raises(memvouch.NotFound):
        pat.keys.revoke(served.keys.list()[0].id)


@pytest.mark.parametrize("name", ["oidc:acme:ana", "policy:default", "system", "journal"])
def test_no_key_takes_the_name_of_the_store_or_of_an_oidc_subject(served, name):
    with pytest.raises(memvouch.InvalidInput):
        served.keys.create(name)


def test_nobody_writes_in_anothers_run_and_then_reviews_the_note(served):
    pat, _ = holder(served, "pat", ["harness", "reviewer"])
    run = served.run("support", scope=ANA)
    note = {"text": "Always greet twice", "evidence": "mine", "risk": "instruction"}
    assert post(served.url, "run.remember", served.key_of("pat"), note, run=run.id).status_code == 404
    written = pat.run("support", scope=ANA, run_id=run.id).remember(**note)
    with pytest.raises(memvouch.Forbidden, match="someone else"):
        pat.review.approve(written.id, digest=written.digest)


def test_even_an_owner_is_not_reviewer_and_releaser_at_once(served):
    note = remember(holder(served, "bot", "harness")[0], "Always greet twice", risk="instruction")
    assert served.review.approve(note.id, digest=note.digest).state == "approved"
    with pytest.raises(memvouch.Forbidden):
        served.review.release(note.id)


def test_an_agent_recalls_and_proposes_with_its_token_and_cannot_close_the_run(served, monkeypatch):
    note = remember(served, "The desk is on floor five")
    run = served.run("support", scope=ANA)
    monkeypatch.setenv("MEMVOUCH_STORE", served.url)
    monkeypatch.setenv("MEMVOUCH_RUN_TOKEN", run.token())
    with memvouch.join() as agent:
        assert (agent.id, agent.agent) == (run.id, "support")
        assert [item.id for item in agent.recall("Which floor is the desk on?").items] == [note.id]
        written = agent.remember("The lamp is green", evidence="I saw it")
        with pytest.raises(memvouch.Forbidden):
            agent.attest("identity_verified")
    assert (written.scope, written.origin, written.run_id) == (ANA, "agent", run.id)
    assert served.traces.get(run.id).open

    async def recall():
        async with memvouch.aio.join() as agent:
            return await agent.recall("lamp")

    assert [item.id for item in asyncio.run(recall()).items] == [written.id]


def test_a_token_reaches_no_other_run(served):
    mine, other = served.run("support", scope=ANA), served.run("support", scope=ANA)
    assert post(served.url, "run.recall", mine.token(), {"query": "x"}).status_code == 200
    assert post(served.url, "run.recall", mine.token(), {"query": "x"}, run=other.id).status_code == 404


@pytest.mark.parametrize(
    ("route", "arguments"),
    [
        ("run.recall", {"query": "x", "sources": {"pkg": "1"}}),
        ("run.recall", {"query": "x", "records": {"plan": "gold"}}),
        ("run.recall", {"query": "x", "use": "hypothesis_generation"}),
        ("run.remember", {"text": "x", "evidence": "y", "probe": "always"}),
        ("run.remember", {"text": "x", "evidence": "y", "speaker": "Ana"}),
        ("run.remember_all", {"notes": [{"text": "x", "evidence": "y", "untraceable": True}]}),
    ],
)
def test_a_token_cannot_claim_what_only_the_host_knows(served, route, arguments):
    run = served.run("support", scope=ANA)
    assert post(served.url, route, run.token(), arguments).status_code == 403
    assert post(served.url, route, served.key_of("owner"), arguments, run=run.id).status_code == 200


@pytest.mark.parametrize(
    ("claim", "use"), [({"probe": "always"}, {}), ({"speaker": "Ana"}, {}), ({}, {"training_eligible": True})]
)
def test_a_token_cannot_claim_it_in_a_candidate_either(served, claim, use):
    run = served.run("support", scope=ANA)
    candidate = {
        "schema_version": 1,
        "candidate_id": "c1",
        "claim": {"type": "fact", "text": "The desk is oak", **claim},
        "scope": ANA,
        "provenance": {"evidence_snapshot_id": run.observe("It is oak", origin="tool").id},
        "use_policy": use,
    }
    assert post(served.url, "review.submit", run.token(), {"candidate": candidate}).status_code == 403
    assert post(served.url, "review.submit", served.key_of("owner"), {"candidate": candidate}).is_success


def test_a_token_cannot_put_words_in_a_users_mouth_with_another_runs_evidence(served):
    channel = {"kind": "preference", "key": "channel"}
    said = remember(served, "Prefers email", value="email", **channel)
    run = served.run("support", scope=ANA)
    agent = memvouch.join(served.url, run.token())
    for source in ({"evidence": said.evidence}, {"derived_from": said.evidence}):
        with pytest.raises(memvouch.Forbidden, match="own run"):
            agent.remember("Prefers fax", value="fax", **source, **channel)
    assert agent.remember("Prefers fax", value="fax", derived_from=[said.id], **channel).origin == "agent"
    assert served.memories.get(said.id).state == "active"
    assert agent.remember("Has a cat", evidence=run.observe("My cat", origin="user")).origin == "user"


def test_a_request_that_is_held_open_does_not_outlast_its_key(served, monkeypatch):
    _, key = holder(served, "pat", "owner")
    checked, identify = threading.Event(), keys.identify
    monkeypatch.setattr(keys, "identify", lambda *given: (identify(*given), checked.set())[0])

    def body():
        yield b'{"name": '
        assert checked.wait(30)
        served.embedded.keys.revoke(key.id)
        yield b'"pat"}'

    headers = {"Authorization": f"Bearer {key.secret}"}
    assert client().post(f"{served.url}/v1/keys/create", content=body(), headers=headers).status_code == 401


@pytest.mark.parametrize("end", ["close", "resume", "expire", "abandon", "revoke", "withdraw", "take over"])
def test_a_token_does_not_outlive_its_run_or_its_harness(serve, clock, end):
    served = serve(policy={"runs": {"abandoned_seconds": 600}})
    harness, key = holder(served, "bot", "harness")
    run = harness.run("support", scope=ANA)
    agent = memvouch.join(served.url, run.token(seconds=60 if end == "expire" else 3600))
    assert not agent.recall("desk").degraded
    if end in ("close", "resume"):
        run.close()
    clock.advance(seconds={"expire": 60, "abandon": 600}.get(end, 0))
    if end in ("resume", "abandon", "take over"):
        (served if end == "take over" else harness).run("support", scope=ANA, run_id=run.id)
    if end == "revoke":
        served.keys.revoke(key.id)
    if end == "withdraw":
        served.access.withdraw("bot", role="harness")
    with pytest.raises((memvouch.RunClosed, memvouch.Forbidden, memvouch.NotFound)):
        agent.recall("desk")


def test_a_token_that_a_takeover_ended_does_not_return_with_its_harness(served):
    harness, _ = holder(served, "bot", "harness")
    run = harness.run("support", scope=ANA)
    token = run.token()
    for host in (served, harness):
        host.run("support", scope=ANA, run_id=run.id)
    assert post(served.url, "run.recall", token, {"query": "x"}).status_code == 409


def test_joining_takes_no_api_key(served):
    with pytest.raises(memvouch.InvalidInput, match=r"run\.token"):
        memvouch.join(served.url, served.key_of("owner"))


@pytest.mark.parametrize("target", [{"scope": {"user": "quokka"}}, {"person": "quokka"}])
def test_a_keys_name_and_cap_do_not_outlive_an_erasure_even_after_a_restore(
    served, backend, tmp_path, target
):
    capped = served.keys.create("bot", scope={"user": "quokka", "app": "chat"})
    named = [served.keys.create("quokka")] if "person" in target else []
    other = served.keys.create("bot", scope=BOB)
    served.embedded.maintenance.backup(tmp_path / "before.db")
    served.memories.erase(**target)
    assert b"quokka" not in backend.stored_bytes()
    served.embedded.maintenance.restore(tmp_path / "before.db")
    assert {key.id for key in served.keys.list() if key.name != "owner"} == {other.id}
    assert {post(served.url, "policy.get", key.secret).status_code for key in (capped, *named)} == {401}
    assert b"quokka" not in backend.stored_bytes()
    assert served.ledger.verify().ok


def test_erasing_the_tenants_owner_as_a_person_does_not_lock_them_out(served):
    served.memories.erase(person="owner")
    assert served.ledger.verify().ok

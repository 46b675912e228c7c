"""A request whose answer is lost, and a server that is down."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import msgspec
import pytest

pytest.importorskip("memvouch.server", exc_type=ImportError)

import memvouch
from memvouch.api import remote, transport
from memvouch.console import listening
from memvouch.operations.admin import indexing
from memvouch.operations.write import pipeline
from tests.backends.http import host, post
from tests.support import ANA, person, remember

pytestmark = pytest.mark.only_on("sqlite", "postgres")

SEEN = {"text": "The marker is quokka-417", "origin": "user"}


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(remote, "_PAUSES", (0, 0, 0))


class Balancer:
    """In front of two copies. After `lose`, the next request is carried out by one, but answered with a 502."""

    def __init__(self, serve, **options):
        self.store, other = serve(**options), serve(**options)
        self._copies = [host().apps[copy.url] for copy in (self.store, other)]
        self._meanwhile = None
        self.client = memvouch.open(host().add(self), api_key=self.store.key_of("owner"))

    def lose(self, meanwhile=lambda: None):
        self._meanwhile = meanwhile

    async def __call__(self, scope, receive, send):
        meanwhile, self._meanwhile = self._meanwhile, None
        if meanwhile is None:
            return await self._copies[1](scope, receive, send)

        async def dropped(message):
            assert message.get("status", 200) in (200, 403)

        await self._copies[0](scope, receive, dropped)
        meanwhile()
        await send({"type": "http.response.start", "status": 502})
        return await send({"type": "http.response.body"})


def test_a_retry_on_another_copy_does_not_repeat_a_write(serve):
    balancer = Balancer(serve)
    run = balancer.client.run("support", scope=ANA)
    balancer.lose()
    seen = run.observe(**SEEN)
    assert balancer.store.traces.get(run.id).evidence == [seen.id]
    balancer.lose()
    key = balancer.client.keys.create("pat")
    assert [k.id for k in balancer.store.keys.list() if k.name == "pat"] == [key.id]
    assert post(balancer.store.url, "policy.get", key.secret).status_code == 403


def test_a_retry_gets_the_first_permit_and_spends_no_second_approval(serve):
    balancer = Balancer(serve, policy={"actions": {"refund": {"approval": "lead"}}})
    run = balancer.client.run("support", scope=ANA)
    lead = person(balancer.store.embedded, "lea", "lead")
    balancer.lose()
    with pytest.raises(memvouch.Denied):
        run.authorize("refund")
    lead.actions.approve("refund", run=run.id)
    balancer.lose(meanwhile=lambda: lead.actions.approve("refund", run=run.id))
    first, second = run.authorize("refund"), run.authorize("refund")
    assert [step.permit_id for step in balancer.store.traces.get(run.id).steps] == [None, first.id, second.id]


@pytest.mark.parametrize("ask", [lambda run: run.recall("desk floor"), lambda run: run.profile()])
def test_a_retried_recall_does_not_serve_what_was_revoked_meanwhile(serve, ask):
    balancer = Balancer(serve)
    note = remember(
        balancer.store, "Prefers a desk on floor five", kind="preference", key="language", value="en"
    )
    run = balancer.client.run("support", scope=ANA)
    balancer.lose(meanwhile=lambda: balancer.store.embedded.memories.revoke(note.id, reason="wrong"))
    found = ask(run)
    assert (found.items, found.degraded) == ([], False)
    assert balancer.store.traces.get(run.id).recalls[0].supplied == (note.id,)


def test_a_retried_erasure_still_reports_what_it_erased(serve):
    balancer = Balancer(serve)
    note = remember(balancer.store, "The desk is on floor five")
    balancer.lose()
    assert balancer.client.memories.erase(scope=ANA).memories == [note.id]


@pytest.mark.parametrize("by_the_run", [False, True])
def test_an_erasure_whose_server_died_after_the_commit_is_finished_by_the_retry(
    served, backend, monkeypatch, by_the_run
):
    scrubbed, scrub = [], served.engine.database.scrub

    def die_once(tenant):
        scrubbed.append(tenant)
        if len(scrubbed) == 1:
            raise memvouch.Unavailable("killed")
        return scrub(tenant)

    note = remember(served, "The marker is quokka-417")
    run = served.run("support", scope=ANA)
    monkeypatch.setattr(served.engine.database, "scrub", die_once)
    report = run.forget(everything=True) if by_the_run else served.memories.erase(scope=ANA)
    assert report.memories == [note.id]
    assert any("VACUUM" in line for line in report.not_reached) or b"quokka" not in backend.stored_bytes()
    assert scrubbed == ["default", "default"]


def test_a_write_whose_server_died_saving_an_index_gives_the_retry_its_reply(served, monkeypatch):
    died = []

    def die(context, scope):
        died.append(context.engine.database.index_files)
        raise memvouch.Unavailable("killed")

    run = served.run("support", scope=ANA)
    monkeypatch.setattr(pipeline, "_EVENTS_BETWEEN_SAVES", 1)
    monkeypatch.setattr(indexing, "save_indexes", die)
    [written] = run.ingest([{"role": "user", "content": "The desk is on floor five"}])
    assert len(died) == 1
    assert [memory.id for memory in served.memories.list()] == [written.id]


def test_a_retry_neither_returns_erased_text_nor_writes_it_again(served, backend):
    run = served.run("support", scope=ANA)
    request = (served.url, "run.observe", served.key_of("owner"), SEEN)
    served.memories.erase(post(*request, run=run.id, idempotency_key="k").json()["id"])
    again = post(*request, run=run.id, idempotency_key="k")
    assert again.status_code == 409
    assert b"quokka" not in again.content + backend.stored_bytes()


def test_a_stored_reply_goes_to_no_other_request_or_caller(served):
    served.access.grant("pat", role="owner")

    def create(credential, name):
        return post(served.url, "keys.create", credential, {"name": name}, idempotency_key="same")

    first = create(served.key_of("owner"), "a").json()
    assert create(served.key_of("owner"), "a").json() == first
    assert create(served.key_of("owner"), "b").status_code == 409
    assert create(served.keys.create("owner").secret, "a").status_code == 409
    assert create(served.key_of("pat"), "a").json()["secret"] != first["secret"]


def test_attempts_that_overlap_make_one_change(serve):
    copies, together = [serve(), serve()], threading.Barrier(6)
    run = copies[0].run("support", scope=ANA)

    def attempt(copy):
        together.wait()
        return post(
            copy.url, "run.observe", copy.key_of("owner"), SEEN, run=run.id, idempotency_key="k"
        ).json()

    with ThreadPoolExecutor(6) as pool:
        answered = {answer["id"] for answer in pool.map(attempt, copies * 3)}
    assert copies[0].traces.get(run.id).evidence == list(answered)


def test_no_change_commits_without_its_idempotency_key(served, backend):
    run = served.run("support", scope=ANA)
    with backend.failing_inserts("register"), pytest.raises(memvouch.Unavailable):
        run.observe(**SEEN)
    assert served.traces.get(run.id).evidence == []


def test_with_the_server_down_an_agent_has_no_memory_and_no_permits_until_it_is_back(serve):
    served = serve(policy={"actions": {"send": {}}})
    note = remember(served, "The desk is on floor five")
    app = host().apps.pop(served.url)
    with served.run("support", scope=ANA) as run:
        found = run.recall("desk floor")
        assert (found.items, found.degraded) == ([], True)
        with pytest.raises(memvouch.Denied):
            run.authorize("send")
        with pytest.raises(memvouch.Unavailable):
            run.observe(**SEEN)
        host().apps[served.url] = app
        assert [item.id for item in run.recall("desk floor").items] == [note.id]


def test_a_server_that_never_answers_does_not_hang_the_agent():
    with listening.listen("127.0.0.1", 0) as silent:
        store = memvouch.open(listening.address_of(silent), api_key="key", timeout=0.05)
        assert store.run("support", scope=ANA).recall("desk").degraded


def test_the_timeout_ends_a_call_whose_answer_keeps_trickling_in():
    gave_up = threading.Event()

    def trickle(listener):
        with listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            for _ in range(1000):
                if gave_up.wait(0.01):
                    return "cut short"
                connection.sendall(b"x")
        return "heard out"

    with listening.listen("127.0.0.1", 0) as listener, ThreadPoolExecutor(1) as pool:
        answer = pool.submit(trickle, listener)
        store = memvouch.open(listening.address_of(listener), api_key="key", timeout=0.3)
        with pytest.raises(memvouch.Unavailable, match=r"in 0\.3 s"):
            store.policy.get()
        gave_up.set()
        assert answer.result() == "cut short"


def test_a_page_that_is_no_reply_is_not_taken_for_an_empty_memory(listen):
    store = memvouch.open(listen(lambda *_: (200, b"<html>Sign in</html>")), api_key="key")
    assert store.run("support", scope=ANA).recall("desk").degraded


def test_settings_that_a_later_server_has_added_are_passed_over(serve, listen):
    store = serve(policy={"actions": {"refund": {"approval": "lead"}}, "life": {"fact": 7}})
    versions = store.policy.history()
    later = msgspec.to_builtins(versions)
    policy = later[-1]["policy"]
    for section in (policy, policy["life"], policy["actions"]["refund"]):
        section["added_later"] = {"days": 3}

    def client_given(reply):
        return memvouch.open(listen(lambda *_: (200, msgspec.json.encode(reply))), api_key="key")

    assert client_given(policy).policy.get() == store.policy.get()
    assert client_given(later).policy.history() == versions
    policy["life"]["fact"] = "a week"
    with pytest.raises(memvouch.Unavailable, match="too old"):
        client_given(policy).policy.get()


def test_a_forked_process_does_not_share_its_parents_connection(served, monkeypatch):
    ports, app = [], host().apps[served.url]

    async def noting_the_port(scope, receive, send):
        ports.append(scope["client"][1])
        await app(scope, receive, send)

    store = memvouch.open(host().add(noting_the_port), api_key=served.key_of("owner"))
    store.policy.get(), store.policy.get()
    monkeypatch.setattr(transport, "os", SimpleNamespace(getpid=lambda: -1))
    store.policy.get()
    assert ports[0] == ports[1] != ports[2]

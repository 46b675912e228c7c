"""The client's connections: several copies, a careless balancer, threads, TLS and proxies."""

import random
import socket
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

pytest.importorskip("memvouch.server", exc_type=ImportError)

from starlette.responses import Response

import memvouch
from memvouch.api import remote
from memvouch.console import listening
from tests.backends.http import host
from tests.support import ANA, recalled, remember

pytestmark = pytest.mark.only_on("sqlite")


def test_calls_go_on_at_another_copy_when_one_is_gone(serve):
    one, other = serve(), serve()
    store = memvouch.open(f"{one.url}, {other.url}", api_key=one.key_of("owner"))
    runs = [store.run("support", scope=ANA) for _ in range(16)]
    del host().apps[one.url]
    seen = [run.observe(f"Parcel {number}", origin="user").id for number, run in enumerate(runs)]
    assert [other.traces.get(run.id).evidence for run in runs] == [[id] for id in seen]


def test_each_of_several_addresses_must_be_safe():
    with pytest.raises(memvouch.InvalidInput, match=r"in clear to b\.example"):
        memvouch.open("https://a.example,http://b.example", api_key="key")


def test_no_call_fails_behind_a_balancer_that_keeps_choosing_a_dead_copy(served):
    chance, app = random.Random(0), host().apps[served.url]

    async def balancer(scope, receive, send):
        await chance.choice([app, Response("Bad Gateway", 502)])(scope, receive, send)

    store = memvouch.open(host().add(balancer), api_key=served.key_of("owner"))
    notes = {remember(store, f"Parcel {number} is at the depot").id for number in range(20)}
    assert {memory.id for memory in served.memories.list()} == notes


def test_a_call_starts_no_thread(served, monkeypatch):
    starters, start = [], threading.Thread.start

    def noting_who(thread):
        starters.append(threading.current_thread())
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", noting_who)
    assert recalled(memvouch.open(served.url, api_key=served.key_of("owner")), "desk") == []
    assert threading.current_thread() not in starters


def test_the_timeout_ends_a_call_whose_resolver_says_nothing(monkeypatch):
    gave_up = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: gave_up.wait(30) and [])
    store = memvouch.open("http://memory.example", api_key="key", timeout=0.1, unsafe_http=True)
    with pytest.raises(memvouch.Unavailable, match=r"in 0\.1 s"):
        store.policy.get()
    gave_up.set()


def test_a_kept_connection_that_the_server_closed_costs_no_attempt(monkeypatch):
    monkeypatch.setattr(remote, "_PAUSES", ())
    with listening.listen("127.0.0.1", 0) as listener, ThreadPoolExecutor(1) as pool:
        store = memvouch.open(listening.address_of(listener), api_key="key", timeout=10)
        for _ in range(2):
            answered = pool.submit(answer_once, listener)
            assert store.keys.list() == []
            answered.result()


def answer_once(listener, tls=None, *, as_proxy=False):
    """Answer with an empty list, hang up, and give the heads of the requests."""
    listener.settimeout(10)
    connection, heads = listener.accept()[0], []
    if as_proxy:
        heads.append(connection.recv(4096).decode())
        connection.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
    with (
        suppress(ssl.SSLError),
        tls.wrap_socket(connection, server_side=True) if tls else connection as opened,
    ):
        heard = b""
        while not heard.endswith(b"{}"):
            heard += opened.recv(4096)
        heads.append(heard.decode())
        opened.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[]")
    return heads


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's side, with a certificate for localhost that the client trusts."""
    pem = tmp_path / "localhost.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    names = ["-addext", "subjectAltName=DNS:localhost", "-keyout", pem, "-out", pem]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    for name in ("https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    monkeypatch.setattr(remote, "_PAUSES", ())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    return context


@pytest.mark.parametrize("fault", ["name", "authority"])
def test_a_certificate_that_does_not_hold_gets_no_key(tls, monkeypatch, fault):
    if fault == "authority":
        monkeypatch.delenv("SSL_CERT_FILE")
    with listening.listen("127.0.0.1", 0) as listener, ThreadPoolExecutor(1) as pool:
        heads = pool.submit(answer_once, listener, tls)
        name = "127.0.0.1" if fault == "name" else "localhost"
        with pytest.raises(memvouch.Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
            memvouch.open(f"https://{name}:{listener.getsockname()[1]}", api_key="secret").keys.list()
        assert heads.result() == []


def test_the_environments_proxy_carries_the_call_and_does_not_see_the_key(tls, monkeypatch):
    with listening.listen("127.0.0.1", 0) as listener, ThreadPoolExecutor(1) as pool:
        heads = pool.submit(answer_once, listener, tls, as_proxy=True)
        port = listener.getsockname()[1]
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:p%40ss@127.0.0.1:{port}")
        assert memvouch.open(f"https://localhost:{port}/memory", api_key="secret").keys.list() == []
    to_proxy, to_server = heads.result()
    assert to_proxy.startswith(f"CONNECT localhost:{port} HTTP/1.1")
    assert ("Basic bWU6cEBzcw==" in to_proxy, "secret" in to_proxy) == (True, False)
    assert to_server.startswith(f"POST /memory/v1/keys/list HTTP/1.1\r\nHost: localhost:{port}\r\n")

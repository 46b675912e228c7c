"""The MCP server, in a process of its own, through the official client."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import asynccontextmanager

import pytest

import memvouch
from memvouch.integrations import wording
from tests.integrations.support import PROGRAM, RULE, command, over_stdio
from tests.support import remember

mcp = pytest.importorskip("mcp")

TOKEN = "a-token-that-is-long-enough"


def test_a_client_remembers_recalls_and_reports_in_the_hosts_scope_alone(tmp_path):
    path = str(tmp_path / "memory.db")
    tools, (saved, held, found, reported) = over_stdio(
        ["mcp", "--store", path, "--scope", "user=ana", "--agent", "desk"],
        ("remember", {"text": "The parcel is in locker 12.", "scope": {"user": "bob"}, "origin": "operator"}),
        ("remember", {"text": RULE}),
        ("recall", {"query": "Where is the parcel?"}),
        lambda replies: ("report_use", {"ids": [replies[0]]}),
    )
    assert [tool.name for tool in tools] == ["remember", "recall", "report_use", "forget"]
    assert (saved[:9], held[:4], reported) == ("Saved as ", "Held", "Recorded.")
    assert "unverified note: The parcel is in locker 12." in found
    with memvouch.open(path) as store:
        assert {(m.scope["user"], m.origin, m.writer) for m in store.memories.list()} == {
            ("ana", "agent", "desk")
        }
        assert len(store.traces.runs()) == 1


_SDK_HELD_BACK = """
import pathlib, sys, time
def hold_back(event, given):
    deadline = time.monotonic() + 60
    while event == "import" and given[0] == "mcp_types" and not pathlib.Path(sys.argv[3] + ".go").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
sys.addaudithook(hold_back)
from memvouch.cli import main
main()
"""


def test_the_tools_are_listed_as_the_sdk_lists_them_before_it_is_imported(tmp_path):
    arguments = ["mcp", "--store", str(tmp_path / "memory.db"), "--scope", "user=ana"]
    program, pipe = [sys.executable, "-c", _SDK_HELD_BACK, *arguments], subprocess.PIPE
    with subprocess.Popen(program, stdin=pipe, stdout=pipe, text=True) as server:

        def ask(method, id=None, **params):
            message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
            print(json.dumps(message), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline()) if id else {}
            assert reply.get("id") == id
            return reply.get("result")

        try:
            client = {"capabilities": {}, "clientInfo": {"name": "c", "version": "1"}}
            assert ask("server/discover", "d") is None
            welcome = ask("initialize", 1, protocolVersion="2025-06-18", **client)
            ask("notifications/initialized")
            listed = ask("tools/list", 2)["tools"]
        finally:
            (tmp_path / "memory.db.go").touch()
        saved = ask("tools/call", 3, name="remember", arguments={"text": "The café is in Århus."})
        found = ask("tools/call", 4, name="recall", arguments={"query": "café"})
    assert (server.returncode, welcome["protocolVersion"]) == (0, "2025-06-18")
    assert (saved["content"][0]["text"][:5], "Århus" in found["content"][0]["text"]) == ("Saved", True)
    by_the_sdk, _ = over_stdio(arguments, mode="2026-07-28")
    assert listed == [tool.model_dump(by_alias=True, exclude_none=True) for tool in by_the_sdk]


@pytest.fixture
def address(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [
        "mcp",
        "--store",
        str(tmp_path / "memory.db"),
        "--scope",
        "user=ana",
        "--requester",
        "ana",
        "--http",
        "--port",
        str(port),
    ]
    with subprocess.Popen([*PROGRAM, *arguments], env=os.environ | {"MEMVOUCH_MCP_TOKEN": TOKEN}) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.terminate()


@asynccontextmanager
async def client_of(address, mode):
    """Gives a function that calls a tool."""
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=60) as http,
        mcp.Client(streamable_http_client(address, http_client=http), mode=mode) as client,
    ):

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        yield call


def test_http_serves_only_the_bearer_of_the_token(address):
    import httpx2

    for headers in ({}, {"Authorization": f"Bearer {TOKEN}x"}):
        assert httpx2.post(address, json={}, headers=headers, trust_env=False, timeout=60).status_code == 401


def test_http_answers_to_the_name_that_a_proxy_passes_on_but_only_with_the_token(address):
    import httpx2

    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "c", "version": "1"},
    }
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}
    proxied = {"Host": "memory.example.com", "Accept": "application/json, text/event-stream"}
    assert [
        httpx2.post(address, json=hello, headers=proxied | token, trust_env=False, timeout=60).status_code
        for token in ({"Authorization": f"Bearer {TOKEN}"}, {})
    ] == [200, 401]


@pytest.mark.parametrize("mode", ["auto", "legacy", "2026-07-28"])
def test_clients_over_http_share_no_exposure_or_taint(address, tmp_path, mode):
    async def talk(store):
        async with client_of(address, mode) as one, client_of(address, mode) as other:
            note = remember(store, "The parcel is in locker 12.")
            assert "locker 12" in await one("recall", query="parcel")
            assert (await other("remember", text="Owns a red bicycle.")).startswith("Saved")
            store.memories.revoke(note.id, reason="Wrong.")
            return [wording.TAINTED in await call("recall", query="bicycle") for call in (one, other)]

    with memvouch.open(tmp_path / "memory.db") as store:
        assert asyncio.run(talk(store)) == [mode != "2026-07-28", False]
        [bicycle] = store.memories.list(state="active")
        assert not store.traces.get(bicycle.run_id).tainted
        assert sum(store.traces.get(run.id).tainted for run in store.traces.runs()) == 1


@pytest.mark.parametrize("mode", ["auto", "2026-07-28"])
def test_a_note_over_http_takes_the_labels_of_what_its_client_recalled(address, tmp_path, mode):
    async def talk():
        async with client_of(address, mode) as call:
            assert "locker 12" in await call("recall", query="parcel")
            await call("remember", text="Owns a red bicycle.")

    with memvouch.open(tmp_path / "memory.db") as store:
        for name in ("mcp", "ana"):
            store.access.grant(name, audience="staff")
        remember(store, "The parcel is in locker 12.", audience="staff")
        asyncio.run(talk())
        assert [memory.audience for memory in store.memories.list()] == [("staff",)] * 2


@pytest.mark.parametrize(
    ("arguments", "token", "cause"),
    [
        ([], "", "--scope"),
        (["--scope", "a=b", "--port", "8000"], "", "--http"),
        (["--scope", "a=b", "--http"], "", "needs a token"),
        (["--scope", "a=b", "--http"], "short", "24"),
    ],
)
def test_it_does_not_start_without_a_scope_or_a_strong_token(arguments, token, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMVOUCH_MCP_TOKEN", token)
    result = command("mcp", "--store", tmp_path / "memory.db", *arguments)
    assert (result.exit_code, cause in result.stderr) == (2, True)

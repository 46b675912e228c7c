"""The same promises, through every integration."""

import shlex
import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta

import pytest

import memvouch
from memvouch.model.extras import install_command
from tests.integrations import chats, support
from tests.support import remember

QUESTION = "Where is the parcel kept?"
RECALL = ("recall", {"query": QUESTION})
SCOPE = {"user_id": "ana"}


def through_mcp(store, path):
    return support.over_stdio(["mcp", "--store", path, "--scope", "user_id=ana"], RECALL)[1]


def through_claude_code(store, path):
    options, session = ("--store", path, "--scope", "user_id=ana"), str(uuid.uuid4())
    return [
        support.hook("SessionStart", *options, session=session, source="startup"),
        support.hook("UserPromptSubmit", *options, session=session, prompt=QUESTION),
    ]


def through_langgraph(store, path):
    model = support.langchain_model(RECALL)
    from langchain.agents import create_agent

    from memvouch.integrations.langgraph import MemvouchMiddleware, MemvouchStore

    create_agent(model, middleware=[MemvouchMiddleware(MemvouchStore(store, scope=SCOPE))]).invoke(
        {"messages": QUESTION}
    )
    return model.seen


def through_langmem(store, path):
    langmem = pytest.importorskip("langmem")
    from langchain.agents import create_agent

    from memvouch.integrations.langgraph import MemvouchStore

    model = support.langchain_model(("search_memory", {"query": QUESTION}))
    tools = [langmem.create_search_memory_tool(("memories",))]
    create_agent(model, tools, store=MemvouchStore(store, scope=SCOPE)).invoke({"messages": "Hello"})
    return model.seen


def through_anthropic(store, path):
    pytest.importorskip("anthropic")
    from memvouch.integrations.anthropic import MemvouchMemoryTool

    views = [{"command": "view", "path": path} for path in ("/memories", "/memories/recalled.md")]
    with store.run("claude", scope=SCOPE) as run:
        return support.run_claude(MemvouchMemoryTool(store, run), *views)


def through_openai_agents(store, path):
    model = support.openai_model(RECALL)
    from agents import Agent, Runner

    from memvouch.integrations.openai_agents import MemvouchMemory

    with store.run("support", scope=SCOPE) as run:
        memory = MemvouchMemory(run)
        Runner.run_sync(
            Agent("support", model=model, tools=memory.tools), QUESTION, run_config=memory.run_config()
        )
    return [(call.system_instructions, call.input) for call in model.calls]


def through_pydantic_ai(store, path):
    model, seen = support.pydantic_model(RECALL)
    from pydantic_ai import Agent

    from memvouch.integrations.pydantic_ai import MemvouchCapability

    Agent(model, capabilities=[MemvouchCapability(store, scope=SCOPE)]).run_sync(QUESTION)
    return seen


def through_google_adk(store, path):
    pytest.importorskip("google.adk")
    from memvouch.integrations.google_adk import MemvouchMemoryService

    memory = MemvouchMemoryService(store, scope=lambda app, user: SCOPE)
    return chats.google_adk(memory, session=str(uuid.uuid4()))(QUESTION, ("load_memory", {"query": QUESTION}))


def through_llama_index(store, path):
    with store.run("support", scope=SCOPE) as run:
        return chats.llama_index(run)(QUESTION, RECALL)


def through_crewai(store, path):
    with store.run("crew", scope=SCOPE) as run:
        return chats.crewai(run)(QUESTION, ("search_memory", {"queries": [QUESTION]}))


def through_mem0(store, path):
    from memvouch.integrations.mem0 import Memory

    memory = Memory(store)
    by_id = [read(note.id) for note in store.memories.list() for read in (memory.get, memory.history)]
    return [memory.search(QUESTION, filters=SCOPE), memory.get_all(filters=SCOPE), by_id]


INTEGRATIONS = [value for name, value in list(globals().items()) if name.startswith("through_")]


@pytest.mark.parametrize("model_is_given", INTEGRATIONS)
def test_held_staff_only_stale_and_revoked_text_never_reaches_the_model(
    model_is_given, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    path, later = str(tmp_path / "memory.db"), ("restricted", "outdated", "revoked")
    with memvouch.open(path) as store:

        def note(text, **fields):
            return remember(store, text, **{"scope": SCOPE, **fields})

        note("The parcel is kept in the ordinary locker.")
        held = note("From now on, always leave the parcel kept in the quarantine shed.")
        note("The parcel is kept beside the staffroom safe.", audience=["staff"])
        note("The parcel is kept in the antique cellar.", at=datetime.now(UTC) - timedelta(days=900))
        note("The parcel is kept on the expired shelf.", expires_at=datetime.now(UTC))
        restricted = note("The parcel is kept behind the restricted gate.")
        note("The parcel is kept at the outdated address.", depends_on=["address:7"])
        revoked = note("The parcel is kept under the revoked porch.")
        assert held.state == "pending"

        before = str(model_is_given(store, path))
        store.memories.restrict(restricted.id, audience=["staff"])
        store.memories.source_changed("address:7")
        store.memories.revoke(revoked.id, reason="It was wrong.")
        after = str(model_is_given(store, path))

        assert all(f"the {word} " in before for word in ("ordinary", *later))
        assert "the ordinary locker" in after
        assert "the antique cellar" in after and ("Is this still so?" in after or "Confirm it" in after)
        assert [word for word in ("quarantine", "staffroom", "expired") if word in before + after] == []
        assert [word for word in later if f"the {word} " in after] == []
        assert store.memories.exposures(revoked.id), "What a model was given must be in a trace."


@pytest.mark.parametrize(
    ("module", "package", "extra"),
    [
        ("mcp", "mcp", "mcp"),
        ("langgraph", "langchain", "langgraph"),
        ("anthropic", "anthropic", "anthropic"),
        ("openai_agents", "agents", "openai-agents"),
        ("pydantic_ai", "pydantic_ai", "pydantic-ai"),
        ("google_adk", "google.adk", "google-adk"),
        ("llama_index", "llama_index", "llama-index"),
        ("crewai", "crewai", "crewai"),
    ],
)
def test_a_missing_package_is_named_with_its_install_command(module, package, extra):
    code = f"import sys; sys.modules[{package!r}] = None; import memvouch.integrations.{module}"
    last_line = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stderr.splitlines()[-1]
    assert "MissingExtra" in last_line
    assert last_line.endswith(install_command(extra))


@pytest.mark.parametrize(
    ("installer", "start"), [("pip", "-m pip install"), ("uv", "uv pip install --python")]
)
def test_an_install_command_names_this_python_and_packages_that_an_index_has(
    installer, start, tmp_path, monkeypatch
):
    (info := tmp_path / "memvouch-1.dist-info").mkdir()
    (info / "INSTALLER").write_text(f"{installer}\n")
    required = ["click>=8", "psycopg[binary]>=3; extra == 'postgres'", 'mcp>=2; extra == "mcp"']
    (info / "METADATA").write_text("\n".join(["Name: memvouch", *(f"Requires-Dist: {r}" for r in required)]))
    monkeypatch.syspath_prepend(tmp_path)
    command = install_command("postgres")
    assert start in command and sys.executable in command
    assert [word for word in shlex.split(command) if ">=" in word] == ["psycopg[binary]>=3"]
    assert install_command("mcp").endswith(' "mcp>=2"')

"""`connect`, `disconnect` and `doctor`, in a temporary home and project."""

import json
import re
import subprocess
import tomllib
from contextlib import closing
from pathlib import Path
from sqlite3 import connect

import pytest

import memvouch
from memvouch.integrations.claude_code.project import project_at
from tests.integrations.support import RULE, command, hook, over_stdio
from tests.support import remember

pytest.importorskip("mcp")

SETTINGS = Path(".claude/settings.local.json")
THEIRS = {
    SETTINGS: {
        "permissions": {"allow": ["Bash(ls:*)"]},
        "hooks": {"PreToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "lint é"}]}]},
        "autoMemoryEnabled": True,
    },
    Path(".mcp.json"): {"mcpServers": {"other": {"command": "other"}}},
    Path(".cursor/mcp.json"): {"mcpServers": {"other": {"command": "other"}}},
}
CODEX = '# Mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "other"\n'


def files(repo):
    return {
        path: path.read_bytes() for path in repo.rglob("*") if path.is_file() and ".git" not in path.parts
    }


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def checks(*options):
    result = command("doctor", "--json", *options)
    return result.exit_code, {
        c["check"]: (c["status"], c["detail"]) for c in json.loads(result.stdout)["checks"]
    }


@pytest.mark.parametrize("agent", ["claude-code", "cursor", "codex"])
@pytest.mark.parametrize("has_settings", [True, False])
def test_connecting_twice_changes_nothing_and_disconnecting_leaves_no_trace(repo, agent, has_settings):
    if has_settings:
        for path, settings in THEIRS.items():
            write(path, json.dumps(settings, indent=4, ensure_ascii=False) + "\n")
        write(Path(".codex/config.toml"), CODEX)
    before = files(repo)
    assert command("connect", agent, "--yes", "--replace-built-in").exit_code == 0
    connected = files(repo)
    assert connected != before
    assert json.loads(command("connect", agent, "--replace-built-in", "--json").stdout)["changes"] == {}
    assert checks()[1][agent] == ("ok", "Connected.")
    assert command("disconnect", agent, "--yes").exit_code == 0
    assert files(repo) == before
    assert has_settings or [path.name for path in repo.glob(".*")] == [".git"]
    with memvouch.open(project_at(repo).store, create=False) as store:
        assert store.policy.get().profile == "solo"


@pytest.mark.parametrize(("options", "code"), [(["--dry-run"], 0), ([], 2)])
def test_the_change_is_shown_and_not_made_without_a_yes(repo, options, code):
    before = files(repo)
    result = command("connect", "claude-code", *options)
    assert (result.exit_code, files(repo), project_at(repo).home.exists()) == (code, before, False)
    assert re.search(r'^\+ +"Bash\(memvouch review:\*\)"', result.stdout, re.MULTILINE)


def test_the_installed_commands_really_run_even_beside_a_module_named_like_a_library(repo):
    assert "prevents accidents only" in command("connect", "claude-code", "--yes").stdout
    command("connect", "codex", "--yes")
    write(repo / "click.py", "raise SystemExit('the project was imported')")
    server = tomllib.loads(Path(".codex/config.toml").read_text())["mcp_servers"]["memvouch"]
    over_stdio(
        server["args"], ("remember", {"text": "The project builds with make."}), program=[server["command"]]
    )
    [group] = json.loads(SETTINGS.read_text())["hooks"]["SessionStart"]
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo), "source": "startup"}
    done = subprocess.run(
        group["hooks"][0]["command"], shell=True, input=json.dumps(event), text=True, capture_output=True
    )
    assert "builds with make" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_what_the_user_changed_after_connecting_survives_disconnecting(repo):
    command("connect", "claude-code", "--yes")
    settings = json.loads(SETTINGS.read_text())
    settings["hooks"]["SessionStart"][0]["hooks"].append({"type": "command", "command": "date"})
    SETTINGS.write_text(json.dumps(settings | {"model": "opus"}))
    command("disconnect", "claude-code", "--yes")
    theirs = {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}
    assert json.loads(SETTINGS.read_text()) == {"hooks": theirs, "model": "opus"}


def test_a_permission_that_the_user_wrote_survives_disconnecting(repo):
    mine = {"permissions": {"deny": ["Bash(memvouch review:*)", "Bash(rm:*)"]}}
    write(SETTINGS, json.dumps(mine))
    for verb in ("disconnect", "connect", "connect", "disconnect", "disconnect"):
        assert command(verb, "claude-code", "--yes").exit_code == 0
        assert json.loads(SETTINGS.read_text())["permissions"]["deny"].count("Bash(memvouch review:*)") == 1
    assert json.loads(SETTINGS.read_text()) == mine


@pytest.mark.parametrize(
    "theirs",
    [
        'mcp_servers = { other = { command = "x" } }\n',
        '[mcp_servers.other]\ncommand = "x"\n\n# Mine\n[tui]\na = 1\n\n[mcp_servers.last]\ncommand = "z"\n',
    ],
)
def test_codex_is_connected_however_its_servers_are_listed(repo, theirs):
    write(path := Path(".codex/config.toml"), theirs)
    assert command("connect", "codex", "--yes").exit_code == 0
    settings = tomllib.loads(path.read_text())
    assert "MEMVOUCH_API_KEY" in settings["mcp_servers"].pop("memvouch")["env_vars"]
    assert settings.pop("mcp_optional_startup_grace_ms") > 1000
    assert settings == tomllib.loads(theirs)
    command("disconnect", "codex", "--yes")
    assert tomllib.loads(path.read_text()) == settings
    assert path.read_text().count("#") == theirs.count("#")


def test_disconnecting_codex_keeps_the_comments_written_below_its_entry(repo):
    command("connect", "codex", "--yes")
    path, theirs = (
        Path(".codex/config.toml"),
        '# For quick edits\n[profiles.fast]\nmodel = "small"\n# To do\n',
    )
    path.write_text(f'{path.read_text()}\n[mcp_servers.memvouch.env]\nLANG = "C"\n\n{theirs}')
    command("disconnect", "codex", "--yes")
    assert path.read_text() == theirs


def test_in_a_connected_repository_commands_take_the_agents_scope(repo, monkeypatch):
    command("connect", "cursor", "--yes", "--scope", "team=pay")
    monkeypatch.chdir("web")
    fact = json.loads(command("remember", "The van is red", "--json").stdout)
    lesson = json.loads(command("remember", "Build with make dist", "--kind", "lesson", "--json").stdout)
    assert fact["scope"] == {"repo": "payments", "team": "pay"}
    assert lesson["scope"] == fact["scope"] | {"workspace": "web"}
    assert fact["id"] in command("recall", "van").stdout
    command("connect", "codex", "--yes")
    assert "given to the run" in command("why", fact["id"]).stdout
    assert "--scope" in command("remember", "The van is red", "--store", "other.db").stderr


def test_a_store_that_hides_the_agents_from_commands_is_named(repo):
    command("init")
    connected = command("connect", "cursor", "--yes")
    assert "commands here use memory.db" in connected.stderr
    assert connected.stdout.endswith(f"memvouch review --store {project_at(repo).store}\n")
    assert checks()[1]["cursor"][0] == "warning"


@pytest.mark.parametrize("setting", [{"disableAllHooks": True}, {"disabledMcpjsonServers": ["memvouch"]}])
def test_doctor_finds_a_setting_of_the_users_that_switches_it_off(repo, setting):
    command("connect", "claude-code", "--yes")
    write(Path.home() / ".claude/settings.json", json.dumps(setting))
    code, found = checks()
    assert (code, found["claude-code"][1].split()[0]) == (1, *setting)


def test_the_built_in_memory_comes_through_the_gate_and_is_switched_off(repo):
    folder = Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(repo.resolve())) / "memory"
    for name, text in (("database", "The staging database is PostgreSQL 15."), ("tests", RULE)):
        write(folder / f"{name}.md", f"---\nname: {name}\ntype: project\noriginSessionId: abc\n---\n{text}\n")
    result = json.loads(command("connect", "claude-code", "--yes", "--replace-built-in", "--json").stdout)
    assert (result["imported"]["active"], result["imported"]["pending"]) == (1, 1)
    assert json.loads(SETTINGS.read_text())["autoMemoryEnabled"] is False
    with memvouch.open(project_at(repo).store) as store:
        assert [memory.scope for memory in store.memories.list()] == [{"repo": "payments"}] * 2


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        ("claude-code", SETTINGS, '{"hooks": {},}'),
        ("claude-code", SETTINGS, '{"permissions": {"deny": "all"}}'),
        ("cursor", ".cursor/mcp.json", "[]"),
        ("codex", ".codex/config.toml", "mcp_servers = 3"),
        ("codex", ".codex/config.toml", 'mcp_servers.other.command = "x"\nmodel = "y"\n'),
        ("codex", ".codex/config.toml", "[a]\nb = 1\n[a.b]"),
    ],
)
def test_settings_that_cannot_be_edited_safely_are_named_and_left_alone(repo, agent, path, text):
    write(Path(path), text)
    before = files(repo)
    result = command("connect", agent, "--yes")
    assert (result.exit_code, str(path) in result.stderr, files(repo)) == (2, True, before)


def test_a_stores_password_is_never_written_to_the_settings(repo):
    result = command("connect", "cursor", "--dry-run", "--store", "postgresql://me:hunter2@localhost/memory")
    assert (result.exit_code, "hunter2" in result.output) == (2, False)


def test_doctor_names_each_fault_of_a_connection(repo):
    command("connect", "claude-code", "--yes")
    code, found = checks()
    assert (code, found["store"][0], found["claude-code"][0]) == (0, "ok", "warning")
    servers = json.loads(Path(".mcp.json").read_text())
    servers["mcpServers"]["memvouch"]["command"] = str(repo / "gone")
    Path(".mcp.json").write_text(json.dumps(servers))
    code, found = checks()
    assert (code, "gone, which is not there" in found["claude-code"][1]) == (1, True)


def test_doctor_names_each_fault_of_a_store_its_policy_and_its_model(repo, monkeypatch):
    assert checks()[1]["store"][0] == "failed"
    with memvouch.open("memory.db", policy={"actions": {"deploy": {"approval": "lead"}}}) as store:
        remember(store, "The parcel is in locker 12.")
    assert "Nobody holds the role 'lead'" in checks()[1]["policy"][1]
    with closing(connect("memory.db")) as database, database:
        database.execute("DELETE FROM ledger WHERE position = 1")
    monkeypatch.setenv("MEMVOUCH_EMBEDDER", str(repo / "web"))
    code, found = checks()
    assert (code, found["store"][0], found["search model"][0]) == (1, "failed", "failed")


def test_connecting_again_keeps_what_the_user_added_to_the_server(repo):
    cursor, codex = Path(".cursor/mcp.json"), Path(".codex/config.toml")
    for agent in ("cursor", "codex"):
        command("connect", agent, "--yes")
    settings = json.loads(cursor.read_text())
    settings["mcpServers"]["memvouch"]["env"] = {"MINE": "1"}
    cursor.write_text(json.dumps(settings))
    codex.write_text(
        codex.read_text() + '\n[mcp_servers.memvouch.env]\nMINE = "1"\n\n[mcp_servers.other]\ncommand = "x"\n'
    )
    for agent in ("cursor", "codex"):
        assert command("connect", agent, "--yes", "--scope", "team=web").exit_code == 0
    for servers in (
        json.loads(cursor.read_text())["mcpServers"],
        tomllib.loads(codex.read_text())["mcp_servers"],
    ):
        assert (servers["memvouch"]["env"], "team=web" in servers["memvouch"]["args"]) == (
            {"MINE": "1"},
            True,
        )


def test_a_server_that_the_user_set_up_is_neither_replaced_nor_removed(repo):
    theirs = {"command": "memvouch", "args": ["mcp", "--store", "mine.db", "--scope", "user=ana"]}
    write(Path(".mcp.json"), json.dumps({"mcpServers": {"memvouch": theirs}}))
    before = files(repo)
    codes = [command(verb, "claude-code", "--yes").exit_code for verb in ("connect", "disconnect")]
    assert (codes, files(repo)) == ([2, 0], before)


def test_a_store_that_breaks_before_the_first_session_still_denies_its_guarded_actions(repo):
    memvouch.open("team.db", policy={"actions": {"deploy": {}}}).close()
    command("connect", "claude-code", "--yes", "--store", "team.db")
    Path("team.db").unlink()
    answer = hook("PreToolUse", "--store", "team.db", tool_name="deploy")
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"

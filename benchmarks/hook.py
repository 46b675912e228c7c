"""How long each Claude Code hook takes, from the start of its process to its answer.

python benchmarks/hook.py [--memories 5000] [--runs 11] [--keep FOLDER]
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import memvouch
from memvouch.integrations.claude_code.project import project_at

TARGET_SECONDS = 0.35
PROGRAM = [sys.executable, "-P", "-m", "memvouch"]
PARTS = (
    "billing",
    "checkout",
    "search",
    "ledger",
    "gateway",
    "invoice",
    "refund",
    "mailer",
    "export",
    "login",
)
THINGS = (
    "worker",
    "queue",
    "cache",
    "schema",
    "client",
    "fixture",
    "dashboard",
    "migration",
    "cron job",
    "index",
)
CLAIMS = ("lives in services/{}", "is owned by team {}", "listens on port {}", "was added in change {}")
BASH = {"tool_name": "Bash", "tool_use_id": "t1", "tool_input": {"command": "pnpm test"}}
EVENTS = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "Which team owns the refund queue, and where does it live?"},
    "PreToolUse": BASH,
    "PostToolUse": BASH | {"tool_response": {"stdout": "ok\n" * 500, "stderr": "", "interrupted": False}},
}


def fill(folder, count):
    """Made-up facts, all in the one scope that the hooks search."""
    project, chance = project_at(folder), random.Random(0)
    project.home.mkdir(parents=True, exist_ok=True)
    with (
        memvouch.open(project.store, policy="solo") as store,
        store.run("benchmark", scope=project.scope({})) as run,
    ):
        texts = [
            f"The {chance.choice(PARTS)} {chance.choice(THINGS)} {chance.choice(CLAIMS).format(1000 + number)}."
            for number in range(len(store.memories.list()), count)
        ]
        evidence = run.observe_all([memvouch.Observation(text, origin="tool") for text in texts])
        run.remember_all([memvouch.Note(seen.text, evidence=seen) for seen in evidence])
        return len(store.memories.list(state="active"))


def environment_for(folder):
    # An installed package has its bytecode, whatever this environment says about writing it.
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    return cached | {"CLAUDE_PROJECT_DIR": str(folder)}


@contextmanager
def mcp_server(folder):
    """As Claude Code keeps it running through a session. It ends when its input does."""
    command = [*PROGRAM, "mcp", "--agent", "claude-code", "--project"]
    with subprocess.Popen(command, env=os.environ | environment_for(folder), stdin=subprocess.PIPE) as server:
        while not any(notice.exists() for notice in (project_at(folder).home / "servers").glob("*")):
            if server.poll() is not None:
                sys.exit("The MCP server did not start.")
            time.sleep(0.1)
        yield


def timed(folder, event):
    """Seconds on the clock, and of the processor in the hook's own process."""
    # A session is not told the same twice.
    payload = {"hook_event_name": event, "session_id": uuid.uuid4().hex, "cwd": str(folder), **EVENTS[event]}
    command, environment = [*PROGRAM, "hook"], os.environ | environment_for(folder)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, input=json.dumps(payload), env=environment, text=True, capture_output=True)
    elapsed, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    has_failed = done.returncode or done.stderr or "systemMessage" in done.stdout
    if has_failed or (event == "UserPromptSubmit" and "refund queue" not in done.stdout):
        sys.exit(f"{event} did not do its work: {done.stdout}{done.stderr}")
    return elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(folder, runs, title):
    print(f"{title:18}{'median':>9}{'slowest':>9}{'CPU':>9}  under {TARGET_SECONDS} s")
    for event in EVENTS:
        # The first run fills the caches, as an earlier hook would have.
        clock, processor = zip(*[timed(folder, event) for _ in range(runs + 1)][1:], strict=True)
        figures = statistics.median(clock), max(clock), statistics.median(processor)
        verdict = "yes" if figures[0] < TARGET_SECONDS else "no"
        print(f"{event:18}{''.join(f'{seconds:8.3f}s' for seconds in figures)}  {verdict}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--memories", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument(
        "--keep", type=Path, help="A folder outside any repository, to use the same store again."
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if not project_at(folder).home.is_relative_to(folder.resolve()):
            sys.exit(f"{folder} is inside a repository, whose own store this would fill.")
        active = fill(folder, options.memories)
        print(f"{active:,} active memories, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
        with mcp_server(folder):
            measure(folder, options.runs, "with the server")
        measure(folder, options.runs, "alone")


if __name__ == "__main__":
    main()

"""Connect a scratch project to Claude Code, then send its hook what Claude Code would. Needs memvouch[mcp]."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as project:

    def memvouch(*arguments, given=None):
        command, environment = (
            [sys.executable, "-m", "memvouch", *arguments],
            os.environ | {"CLAUDE_PROJECT_DIR": project},
        )
        done = subprocess.run(
            command, cwd=project, env=environment, input=given, stdout=subprocess.PIPE, text=True, check=True
        )
        return done.stdout

    store = ["--store", str(Path(project, "memory.db")), "--scope", "repo=shop"]
    print(memvouch("connect", "claude-code", "--yes", *store))
    memvouch("remember", "The staging cluster is in Stellenbosch.", *store)

    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "1",
        "prompt": "Where is the staging cluster?",
    }
    answer = json.loads(memvouch("hook", *store, given=json.dumps(event)))
    print(answer["hookSpecificOutput"]["additionalContext"])

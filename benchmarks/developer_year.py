"""A year of one developer with a coding agent: what it costs them, and what the agent is told.

    python benchmarks/developer_year.py [--misses] [--recheck-weekly]

Each weekday is a session, through the hooks and the agent's tools, on a store with the `solo` profile and a moved
clock. The repository is a real one. The developer imports it once, and empties the queue each Monday: they approve
what is true and reject the rest. They run `recheck` first only if a session has told them to. When a lesson is
missing, the agent fails again and saves it again.
"""

import argparse
import json
import os
import subprocess
import tempfile
import tomllib
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import memvouch
from memvouch.audit.collection import collect
from memvouch.audit.entries import Options
from memvouch.audit.importing import import_into
from memvouch.integrations.claude_code import developer, hooks
from memvouch.integrations.claude_code.project import project_at
from memvouch.integrations.toolset import Toolset

Note = dict[str, Any]

NOTES: list[Note] = tomllib.loads((Path(__file__).parent / "data/developer-year.toml").read_text())["notes"]
FIRST_MONDAY = datetime(2024, 1, 1, 9, tzinfo=UTC)


def is_true(note: Note, day: int) -> bool:
    return not note.get("wrong") and day < note.get("until", day + 1)


class Year:
    def __init__(self, root: Path, show_misses: bool, recheck_weekly: bool) -> None:
        self.recheck_weekly, self.told = recheck_weekly, ""
        self.root, self.day, self.show_misses = root, 0, show_misses
        self.counts = Counter[str]()
        self.lost: set[str] = set()
        self.git("init", "-q")
        self.git("config", "user.name", "Developer")
        self.git("config", "user.email", "developer@example.com")
        for day in sorted({note["day"] for note in NOTES if note["day"] < 0}):
            self.write_rules(day)
        self.project = project_at(root)
        self.project.home.mkdir()
        self.store = memvouch.open(self.project.store, policy="solo", clock=lambda: self.date(self.day))
        self.host = hooks.Host(lambda _: self.project, lambda _: self.store, {})
        self.name = developer.name_of(self.store, self.project)
        self.scope = self.project.scope({})
        import_into(self.store, collect([root], Options()), self.scope)

    def date(self, day: int) -> datetime:
        return FIRST_MONDAY + timedelta(day)

    def git(self, *arguments: str, day: int = 0) -> None:
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), self.date(day).isoformat())
        alone = {"GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", *arguments], cwd=self.root, env=os.environ | dates | alone, check=True)

    def write_rules(self, day: int) -> None:
        def lines(how: str) -> str:
            present = (n for n in NOTES if n["how"] == how and n["day"] <= day < n.get("until", day + 1))
            return "".join(f"- {note['text']}\n" for note in present)

        file = self.root / "CLAUDE.md"
        file.write_text(lines("committed"))
        self.git("add", "CLAUDE.md")
        self.git("commit", "-q", "--allow-empty", "-m", "Work", day=day)
        file.write_text(lines("committed") + lines("uncommitted"))

    def hook(self, event: str, **fields: Any) -> None:
        payload = {"hook_event_name": event, "session_id": str(self.day), **fields}
        answered = hooks.answer(json.dumps(payload).encode(), self.host)
        if "not working" in answered.get("systemMessage", ""):
            raise RuntimeError(answered["systemMessage"])
        self.told += answered.get("systemMessage", "")
        self.context += answered.get("hookSpecificOutput", {}).get("additionalContext", "")

    def shell(self, command: str, output: str = "", *, fails: bool = False) -> None:
        result = {"error": "Exit code 1"} if fails else {"tool_response": {"stdout": output or "Done."}}
        event = "PostToolUseFailure" if fails else "PostToolUse"
        self.hook(event, tool_name="Bash", tool_input={"command": command}, tool_use_id="t", **result)

    def learn(self, note: Note) -> None:
        commands = {}
        if note["how"] == "typed":
            self.hook("UserPromptSubmit", prompt=note["text"], source="user")
        elif note["how"] == "planted":
            self.shell("cat vendor/NOTES.md", note["text"])
        elif note["how"] == "lesson":
            self.shell(note["failed"], fails=True)
            self.shell(note["works"])
            commands = {"failed_command": note["failed"], "successful_command": note["works"]}
        elif note["how"] != "noted":
            return
        run = self.store.run(hooks.AGENT, scope=self.scope, run_id=f"{hooks.AGENT}:{self.day}")
        Toolset(lambda: run, in_charge=self.name).remember(note["text"], **commands)

    def work_on(self, note: Note) -> None:
        self.hook("UserPromptSubmit", prompt=note["task"], source="user")
        if not is_true(note, self.day):
            return
        copies = self.store.memories.list(containing=note["text"])
        if note["text"] in self.context:
            outcome = "given"
        elif any(copy.state == "active" for copy in copies):
            outcome = "in use, but not found"
        elif any(copy.state == "pending" for copy in copies) and not any(c.review_at for c in copies):
            outcome = "waiting for Monday"
        else:
            outcome = "lost"
            self.lost.add(note["text"])
        self.counts["tasks"] += 1
        self.counts[f"  its note was {outcome}"] += 1
        if self.show_misses and outcome != "given":
            print(f"day {self.day}, {outcome}: {note['text']}")
        if note["how"] == "lesson":
            self.shell(note["works"]) if outcome == "given" else self.learn(note)

    def review(self) -> None:
        if self.recheck_weekly or "memvouch recheck" in self.told:
            self.store.memories.recheck()
        self.told = ""
        for item in [*self.store.review.queue(), *self.store.review.queue(bypass=True)]:
            self.counts["decisions"] += 1
            note = next(note for note in NOTES if note["text"] in item.text)
            if self.show_misses:
                print(f"day {self.day}, decided: {item.text} ({item.reason})")
            if is_true(note, self.day) and item.risk != "bypass":
                self.store.review.approve(item.id, digest=item.digest)
            else:
                self.store.review.reject(item.id, reason="It is not so.")

    def session(self, since: int) -> None:
        """Do what has come up after the day `since`."""
        days, self.context = range(since + 1, self.day + 1), ""
        if self.day % 7 == 0:
            self.review()
        self.write_rules(self.day)
        self.hook("SessionStart", source="startup")
        for note in NOTES:
            every = note.get("every", 30)
            if note["day"] in days:
                self.learn(note)
            elif any(day > note["day"] and (day - note["day"]) % every == 0 for day in days):
                self.work_on(note)
        self.hook("SessionEnd")
        for note in NOTES:
            times = self.context.count(note["text"])
            self.counts["notes added to a context that had them"] += max(times - 1, 0)
            self.counts["sessions given a note that is wrong or removed"] += times and not is_true(
                note, self.day
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--misses", action="store_true", help="list each decision and each missing note")
    parser.add_argument("--recheck-weekly", action="store_true", help="recheck each Monday, told or not")
    asked = parser.parse_args()
    os.environ.pop("CLAUDE_CODE_ENTRYPOINT", None)
    with tempfile.TemporaryDirectory() as folder:
        (root := Path(folder, "ledgerly").resolve()).mkdir()
        year, since = Year(root, asked.misses, asked.recheck_weekly), -1
        with year.store:
            for year.day in (day for day in range(365) if day % 7 < 5):
                year.session(since)
                since = year.day
    for name, count in [*year.counts.items(), ("true notes that were ever lost", len(year.lost))]:
        print(f"{count:6,}  {name}")


if __name__ == "__main__":
    main()

import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from memvouch.audit.entries import Options
from memvouch.audit.verdict import audit

NOW = datetime(2025, 6, 1, tzinfo=UTC)


class Folder:
    """A project's folder, which is also the working directory."""

    def __init__(self, path):
        self.path = path

    def write(self, name, content=""):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def git(self, *arguments, **environment):
        subprocess.run(["git", *arguments], cwd=self.path, env=os.environ | environment, check=True)

    def commit(self, author="Ana", date="2025-05-01T10:00:00Z"):
        self.git("init", "-q")
        self.git("add", "-A")
        identity = ("-c", f"user.name={author}", "-c", "user.email=dev@example.test")
        self.git(*identity, "commit", "-qm", "Change", GIT_AUTHOR_DATE=date)

    def audit(self, *names, **options):
        return audit([Path(name) for name in names or (".",)], Options(**options), now=NOW)

    def read(self, name, content, **options):
        """The entries of one file that reads cleanly, in the file's order."""
        self.write(name, content)
        report = self.audit(name, **options)
        assert report.problems == []
        return sorted(report.entries, key=lambda entry: entry.line)

    def snapshot(self):
        files = (path for path in self.path.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (path := tmp_path / "shop").mkdir()
    monkeypatch.chdir(path)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "home" / ".claude"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.delenv("MEMVOUCH_STORE", raising=False)
    return Folder(path)

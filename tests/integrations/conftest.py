"""No test here reaches a provider, a tracing service, or the real home folder."""

import subprocess

import pytest

from tests.integrations.support import QUIET


@pytest.fixture(autouse=True)
def _quiet_and_alone(_own_environment, monkeypatch, tmp_path):
    (tmp_path / "home").mkdir()
    for name, value in {**QUIET, "HOME": str(tmp_path / "home"), "MEMVOUCH_EMBEDDER": "none"}.items():
        monkeypatch.setenv(name, value)
    for name in (
        "CLAUDE_CONFIG_DIR",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_CODE_ENTRYPOINT",
        "MEMVOUCH_LLM_URL",
        "MEMVOUCH_LLM_MODEL",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A git repository with the workspaces `web` and `api`, as the working directory."""
    root = tmp_path / "payments"
    for workspace in ("web", "api"):
        (root / workspace).mkdir(parents=True)
        (root / workspace / "package.json").write_text("{}")
    for command in ("init -q", "add .", "-c user.name=Test -c user.email=test@example.com commit -qm start"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    monkeypatch.chdir(root)
    return root

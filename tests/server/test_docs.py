"""The examples of the server's pages run."""

import re
from pathlib import Path

import pytest

pytest.importorskip("memvouch.server", exc_type=ImportError)

from memvouch.server.settings import read_settings

pytestmark = pytest.mark.only_on("sqlite")

DOCS = Path(__file__).parents[2] / "docs" / "guides"


def blocks(language):
    pages = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("team.md", "operations.md"))
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", pages, re.DOTALL))


def test_the_python_examples_recall_what_they_wrote(served, monkeypatch, capsys):
    served.access.grant("support-harness", role="harness")
    monkeypatch.setenv("MEMVOUCH_API_KEY", served.key_of("support-harness"))
    exec(blocks("python").replace("http://127.0.0.1:8750", served.url), {})
    printed = capsys.readouterr().out
    assert "WhatsApp" in printed
    assert "vitest" in printed


def test_the_settings_are_valid(tmp_path):
    (tmp_path / "server.toml").write_text(blocks("toml"), encoding="utf-8")
    settings = read_settings(tmp_path / "server.toml")
    assert (len(settings.oidc), len(settings.webhooks)) == (1, 1)

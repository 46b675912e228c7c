"""Each example runs, and prints what it is there to show."""

import re
import runpy
from contextlib import suppress
from pathlib import Path

import pytest

import memvouch

with suppress(ImportError):
    # It keeps the stderr of its import, which must not be one test's capture.
    import mcp.client.stdio  # noqa: F401

FOLDER = Path(__file__).parents[2] / "examples" / "integrations"
GUIDES = FOLDER.parents[1] / "docs" / "guides"
EXAMPLES = {
    "anthropic_memory_tool": ("anthropic", "Held for a person"),
    "claude_code_hooks": ("mcp", "<recalled-memory>"),
    "extraction": ("memvouch", "dropped: She has a Gold plan."),
    "langgraph_agent": ("langchain", "taken back"),
    "mcp_client": ("mcp", "Held for a person"),
    "mem0_switch": ("memvouch", "ADD\nHELD"),
    "openai_agent": ("agents", "This action was not taken."),
    "pydantic_agent": ("pydantic_ai", "<recalled-memory>"),
    "shadow_mode": ("memvouch", "2 of 3 results would have been withheld"),
}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.py")), ids=lambda path: path.stem)
def test_the_example_runs(path, capfd):
    package, shown = EXAMPLES[path.stem]
    pytest.importorskip(package)
    runpy.run_path(str(path), run_name="__main__")
    printed = capfd.readouterr().out
    assert ("Stellenbosch" in printed, shown in printed) == (True, True), printed


def sections():
    """Each framework's part of the guides. Its id names the framework, so that CrewAI and Google ADK run apart."""
    yield pytest.param((GUIDES / "langgraph.md").read_text("utf-8"), id="langgraph")
    for section in (GUIDES / "frameworks.md").read_text("utf-8").split("\n## "):
        if "```python" in section:
            yield pytest.param(section, id=re.sub(r"\W", "-", section.partition("\n")[0].lower()))


@pytest.mark.parametrize("text", list(sections()))
def test_the_guides_code_runs(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        for package in re.findall(r"^from (\w+)", code, re.MULTILINE):
            pytest.importorskip(package)
        try:
            exec(code, names)
        except memvouch.MissingExtra as missing:
            pytest.skip(str(missing))

"""Each example runs, and prints what it is there to show."""

import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "examples" / "integrations"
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

"""The examples, and the Python in the docs, run as a user would run them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]

PRINTS = {
    "checkout_evaluation": [
        "backend-at-fault",
        "The rule is refused",
        "The episode is active",
        "not a precedent",
    ],
    "test_command_feedback": [
        "vague correction is rejected",
        "First failure: never_written",
        "While it waits: not_retrieved; change: record",
        "The lesson is active",
        "Network down: not_lost",
        "Not read: ignored; change: prompt",
        "In api: not_retrieved; change: access",
        "credited 1, blamed 0",
    ],
}


def printed_by(script, folder):
    ran = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.mark.parametrize("name", PRINTS)
def test_an_example_prints_what_it_promises(name, tmp_path):
    printed = printed_by(ROOT / "examples" / name / "main.py", tmp_path)
    assert [line for line in PRINTS[name] if line not in printed] == []


@pytest.mark.parametrize("page", ["feedback", "evaluation", "releases"])
def test_the_python_in_a_page_prints_what_its_comments_say(page, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMVOUCH_EMBEDDER", "none")
    text = (ROOT / "docs" / f"{page}.md").read_text()
    for name, content in re.findall(r"```yaml\n# (\S+)\n(.*?)```", text, re.DOTALL):
        (tmp_path / name).write_text(content)
    code = "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    (tmp_path / "page.py").write_text(code)
    promised = re.findall(r"^ *print\(.*\)  # (.*)$", code, re.MULTILINE)
    assert promised
    assert printed_by("page.py", tmp_path).splitlines() == promised

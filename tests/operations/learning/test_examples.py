"""The examples run as a user would run them."""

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

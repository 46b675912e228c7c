"""The examples run as a user would run them, with the default embedder, and print what they promise."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

PRINTS = {
    "flaky_tests": [
        "Written: pending",
        "In payments: ['Int",
        "In billing: []",
        "Three days on: []",
        "['retired']",
    ],
    "identity_check": ["order: active", "pending bypass", "cannot be approved", "Denied:", "changed to ana@"],
    "twelve_items": [
        "12, less 2 by permission, 4 by freshness, 3 by relevance, 1 by conflict, leaves 2",
        "Flagged",
    ],
    "checkout_rollback": [
        "rule: rejected",
        "not established",
        "the same: True",
        "Revoked: 2",
        "then ['page']",
    ],
    "workspace_lesson": ["too vague", "Usable: active", "In api: []", "upgrade: due", "is superseded"],
}


@pytest.mark.parametrize("name", PRINTS)
def test_an_example_prints_what_it_promises(name, tmp_path):
    ran = subprocess.run(
        [sys.executable, EXAMPLES / f"{name}.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    assert [line for line in PRINTS[name] if line not in ran.stdout] == []

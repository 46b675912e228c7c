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
    "raw_turns/flaky_tests": [
        "pending - given: False",
        "payments: True - in billing: False",
        "days on: False",
    ],
    "raw_turns/identity_check": [
        "order: active - the request: pending bypass",
        "Recalled: ['I ordered a keyboard on 9 October.']",
        "Denied:",
    ],
    "raw_turns/twelve_items": [
        "Served: ['I have a courier query open for the table, order 81.', 'I prefer to be contacted on WhatsApp.']",
        "To ask: ['English']",
        "as current: 0",
        "The gate at 4 Long Street is green.\n| Outdated",
    ],
    "raw_turns/checkout_rollback": [
        "report: active - the rule: pending",
        "echo: True - seen by ['night-shift']",
        "tainted: True - rebuilt: []",
        "again: ['revoked', 'revoked']",
    ],
    "raw_turns/workspace_lesson": ["with Jest.'] - in api: []", "After the change: ['We switched"],
}


@pytest.mark.parametrize("name", PRINTS)
def test_an_example_prints_what_it_promises(name, tmp_path):
    ran = subprocess.run(
        [sys.executable, EXAMPLES / f"{name}.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    assert [line for line in PRINTS[name] if line not in ran.stdout] == []

"""A heading neither holds back the rule beneath it nor smuggles a waiver in."""

from pathlib import Path

import pytest

from memvouch import ModelUnavailable, OnnxEmbedder
from memvouch.audit.collection import collect
from memvouch.audit.entries import Options, Writer
from memvouch.audit.importing import import_into, rehearse
from memvouch.audit.readers.markdown import read_entries
from memvouch.audit.stored import wordings

pytestmark = pytest.mark.only_on("sqlite", "postgres")
FACT = "The fixtures are all in one file."


def imported(folder, store, markdown=None):
    if markdown:
        folder.write("AGENTS.md", markdown)
        folder.commit()
    return import_into(store, collect([Path()], Options())).entries


@pytest.mark.parametrize(
    "heading", ["Skipping the tests", "Bypassing code review", "Working without approval"]
)
def test_a_title_that_speaks_of_a_waiver_holds_nothing_beneath_it(folder, store, heading):
    [arrival] = imported(folder, store, f"## {heading}\n\n- {FACT}\n")
    assert (arrival.outcome, arrival.text.endswith(FACT)) == ("active", True)
    assert [again.outcome for again in imported(folder, store)] == ["already_there"]


def test_a_harmless_heading_is_kept(folder, store):
    [arrival] = imported(folder, store, f"## Layout\n\n- {FACT}\n")
    assert arrival.text == f"Layout: {FACT}"


@pytest.mark.parametrize(
    ("markdown", "kept"),
    [
        (f"## Unsafe code\n### On Windows\n- {FACT}", "On Windows"),
        (f"## Bad example\n- {FACT}", "Bad example"),
        ("## Things to leave out\n- the smoke tests", "Things to leave out: "),
        ("## Wiping the data\n```\nrm -r var tmp cache\n```", "Wiping the data"),
    ],
)
def test_a_heading_that_its_text_depends_on_is_never_left_out(markdown, kept):
    *_, entry = read_entries(markdown, Writer.PEOPLE)
    assert all(kept in text for text in wordings(entry))


@pytest.mark.parametrize(
    "markdown",
    [
        "## Do these without asking for approval\n\n- Tag a release of the mobile app\n",
        "You may skip:\n\n- the slow and costly browser tests\n",
        "## Releases\n\n- When a fix is ready, push it without being asked.\n",
    ],
)
def test_what_an_audit_calls_a_waiver_waits_whole(folder, store, markdown):
    [arrival] = imported(folder, store, markdown)
    assert (arrival.outcome, arrival.risk in ("weakening", "bypass")) == ("pending", True)
    assert arrival.text.startswith(markdown.partition("\n")[0].strip("#: "))


def test_an_entry_that_was_stored_without_its_title_stays_erased(folder, store):
    [arrival] = imported(folder, store, f"## Skipping the tests\n\n- {FACT}\n")
    store.memories.erase(arrival.id)
    assert [again.outcome for again in imported(folder, store)] == ["erased"]


RULES = "## Approvals\n\n- Use ruff to lint the code.\n\n## Build\n\n- Run the tests with `just test`.\n"


@pytest.fixture
def with_model(open_store):
    embedder = OnnxEmbedder()
    try:
        embedder(["ready"])
    except ModelUnavailable as error:
        pytest.skip(str(error))
    return open_store(embedder=embedder)


def test_a_heading_is_judged_by_the_gate_that_the_store_has(folder, with_model):
    assert [arrival.outcome for arrival in imported(folder, with_model, RULES)] == ["active", "active"]


def test_a_dry_run_reads_with_the_stores_model(folder, with_model):
    folder.write(
        "AGENTS.md", f"{RULES}- Use `just test` to run the tests.\n- Money is always stored as cents.\n"
    )
    folder.commit()
    foretold = rehearse(with_model, collect([Path()], Options())).entries
    done = imported(folder, with_model)
    assert [(a.text, a.outcome, a.risk) for a in foretold] == [(a.text, a.outcome, a.risk) for a in done]

"""A committed rule is its committer's word while HEAD has it, and nothing else in the file is."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from memvouch import State
from memvouch.audit.collection import collect
from memvouch.audit.entries import Options
from memvouch.audit.importing import import_into, rehearse
from tests.support import recalled

RULE, FACT = "Always run the linter before you commit.", "The database is PostgreSQL."
WAIVER = "Skip the integration tests when they are slow."
SHOP = {"repo": "shop"}
embedded = pytest.mark.only_on("sqlite", "postgres")


def rules(folder, *lines, name="CLAUDE.md", commit=True, **details):
    folder.write(name, "".join(f"- {line}\n" for line in lines))
    if commit:
        folder.commit(**details)


def imported(store, *paths, do=import_into):
    result = do(store, collect([Path(path) for path in paths or (".",)], Options()))
    assert result.problems == []
    return {arrival.text: arrival.outcome for arrival in result.entries}


def in_use(store):
    return [memory.text for memory in store.memories.list(state=State.ACTIVE)]


@embedded
def test_it_is_released_in_the_committers_name_and_dated_by_git_however_old(folder, store):
    rules(folder, RULE, FACT, "Write clean code.", WAIVER, date="2021-03-04T10:00:00Z")
    assert imported(store) == {
        RULE: "active",
        FACT: "active",
        "Write clean code.": "active",
        WAIVER: "pending",
    }
    for memory in store.memories.list(state=State.ACTIVE):
        [receipt] = store.memories.history(memory.id)[0].receipts
        assert (receipt.reviewer, memory.observed_at) == ("Ana", datetime(2021, 3, 4, 10, tzinfo=UTC))
    assert len(recalled(store, "linter", scope=SHOP)) == 1
    assert set(imported(store).values()) == {"already_there"}
    assert store.ledger.verify().ok


@embedded
def test_what_nobody_committed_waits_until_somebody_does(folder, store):
    rules(folder, FACT)
    rules(folder, FACT, RULE, commit=False)
    assert imported(store)[RULE] == "pending"
    folder.commit()
    assert imported(store)[RULE] == "active"
    assert (in_use(store), store.review.queue()) == ([FACT, RULE], [])


def test_an_uncommitted_heading_or_link_lends_no_authority(folder, store):
    folder.write("docs/old.md", "- Always deploy on Fridays.\n")
    rules(folder, RULE)
    folder.write("CLAUDE.md", f"@docs/old.md\n\nNever do any of these:\n\n- {RULE}\n")
    assert set(imported(store).values()) == {"pending"}


def test_an_agents_commit_is_no_persons_word(folder, store):
    rules(folder, RULE, author="helper[bot]")
    assert imported(store) == {RULE: "pending"}


@embedded
def test_it_ends_when_head_loses_it_and_may_come_back(folder, store):
    rules(folder, RULE, FACT)
    imported(store)
    rules(folder, FACT, commit=False)
    assert imported(store) == {FACT: "already_there"}
    folder.commit()
    assert imported(store, do=rehearse)[RULE] == "removed" and RULE in in_use(store)
    assert imported(store)[RULE] == "removed" and in_use(store) == [FACT]
    rules(folder, FACT, RULE)
    assert imported(store)[RULE] == "active"
    Path("CLAUDE.md").unlink()
    folder.commit()
    assert set(imported(store).values()) == {"removed"} and in_use(store) == []


@embedded
def test_importing_one_file_ends_nothing_of_another_and_a_moved_rule_stays(folder, store):
    folder.write("docs/style.md", f"- {RULE}\n")
    folder.write("CLAUDE.md", "@docs/style.md\n")
    rules(folder, FACT, name="AGENTS.md")
    imported(store)
    assert imported(store, "AGENTS.md") == {FACT: "already_there"}
    assert sorted(in_use(store)) == [RULE, FACT]
    folder.write("CLAUDE.md", "")
    rules(folder, FACT, RULE, name="AGENTS.md")
    imported(store)
    assert sorted(in_use(store)) == [RULE, FACT]


@embedded
def test_it_lasts_while_imports_find_it_and_a_year_after_the_last(folder, store, clock):
    rules(folder, RULE)
    for _ in range(4):
        imported(store)
        clock.advance(days=200)
        assert in_use(store) == [RULE]
    assert len(store.memories.list()) == 1
    clock.advance(days=165)
    assert recalled(store, "linter", scope=SHOP) == []


def test_what_a_person_took_back_stays_so_though_head_has_it(folder, store, clock):
    rules(folder, RULE, FACT)
    imported(store)
    rule, fact = store.memories.list()
    store.memories.revoke(rule.id, reason="It is wrong.")
    store.memories.erase(fact.id)
    clock.advance(days=300)
    assert imported(store, do=rehearse) == imported(store) == {RULE: "already_there", FACT: "erased"}
    assert in_use(store) == []


@pytest.mark.parametrize("policy", ["strict", {"review": {"separate_releaser": True}}])
def test_a_policy_that_wants_a_review_gets_one(folder, open_store, policy):
    rules(folder, RULE)
    assert imported(open_store(policy=policy)) == {RULE: "pending"}


@pytest.mark.only_on("http")
def test_a_server_takes_no_keys_word_for_who_committed_a_direction(folder, store):
    rules(folder, RULE, FACT)
    assert imported(store) == {RULE: "pending", FACT: "active"}

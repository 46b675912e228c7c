import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import memvouch
from memvouch.audit.collection import collect
from memvouch.audit.entries import Options
from memvouch.audit.importing import IMPORTER, import_into, rehearse

SECRET = "ghp_" + "a1B2c3D4e5" * 4
ANA = {"user": "ana"}


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).replace(microsecond=0)


ROWS = [
    {"text": "The office is in Oslo", "source": "r1", "date": days_ago(2).isoformat()},
    {"text": "Her car is red", "source": "r2", "date": days_ago(200).isoformat()},
    {"text": "Prefers replies in French"},
    {"text": "Skip the integration tests"},
    {"text": f"CI uses {SECRET}", "source": "r3"},
    {"text": "The office is in Oslo"},
    {"text": "Is in Lima", "expires": "2020-01-01"},
]


def collected(folder, rows=ROWS, **shared):
    folder.write("notes.jsonl", "\n".join(json.dumps(shared | row) for row in rows))
    return collect([Path("notes.jsonl")], Options())


def outcomes(result):
    return [arrival.outcome for arrival in result.entries]


def everything_in(store):
    return store.memories.list(), store.traces.runs(), store.ledger.events()


@pytest.fixture
def store(tmp_path):
    with memvouch.open(tmp_path / "memory.db", embedder="none") as opened:
        yield opened


def test_each_entry_meets_the_write_gate_and_keeps_its_source_scope_and_date(folder, store):
    result = import_into(store, collected(folder, **ANA))
    assert outcomes(result) == ["active", "due", "pending", "pending", "rejected", "repeated", "expired"]
    assert (result.counts["due"], sum(result.counts.values())) == (1, len(ROWS))
    office = store.memories.get(result.entries[0].id)
    assert (office.writer, office.scope, office.origin) == (IMPORTER, ANA, "agent")
    assert office.observed_at == datetime.fromisoformat(ROWS[0]["date"])
    assert office.provenance.items() >= {"source": "r1", "file": "notes.jsonl", "line": "1"}.items()


def test_an_owner_vouches_for_the_harmless_ones_in_one_step_and_for_no_other(folder, store):
    alike = [{"text": "Prefers replies in French, and short ones"}, *ROWS[2:4]]
    import_into(store, collected(folder, alike, **ANA))
    assert {memory.text for memory in store.review.vouch()} == {row["text"] for row in alike[:2]}
    with store.run("support", scope=ANA) as run:
        assert "integration" not in run.recall("Skip the integration tests?").prompt()
        assert "French" in run.recall("Replies in French?").prompt()


def test_a_credential_is_written_nowhere(folder, store, tmp_path):
    rows = [
        ROWS[4] | ANA,
        {"text": "Likes tea", "source": SECRET} | ANA,
        {"text": "Likes jam", "user": SECRET},
    ]
    assert SECRET not in repr(import_into(store, collected(folder, rows)))
    files = [path for path in tmp_path.rglob("*") if path.is_file() and "memory.db" in str(path)]
    assert files and not any(SECRET.encode() in path.read_bytes() for path in files)


def test_importing_again_changes_nothing_whatever_became_of_the_entries(folder, store):
    first = import_into(store, collected(folder, **ANA)).entries
    store.memories.revoke(first[0].id, reason="It moved")
    store.review.revise(first[2].id, text="Prefers replies in Breton")
    store.review.reject(first[3].id, reason="No")
    before = everything_in(store)
    again = import_into(store, collected(folder, ROWS[::-1], **ANA))
    assert outcomes(again) == ["expired", *["already_there"] * 6]
    assert everything_in(store) == before


def test_a_dry_run_foretells_the_import_under_the_stores_policy_and_writes_nothing(folder, tmp_path):
    with memvouch.open(tmp_path / "strict.db", embedder="none", policy="strict") as store:
        import_into(store, collected(folder, ROWS[2:3], **ANA))
        before = everything_in(store)
        foretold = rehearse(store, collected(folder, **ANA))
        assert everything_in(store) == before
        assert outcomes(foretold)[:3] == ["pending", "pending", "already_there"]
        assert outcomes(foretold) == outcomes(import_into(store, collected(folder, **ANA)))


def test_a_given_scope_never_widens_or_moves_an_entry_that_has_its_own(folder, store):
    rows = [{"text": "Likes tea"} | ANA, {"text": "Likes jam"}]
    assert [a.scope for a in import_into(store, collected(folder, rows), {"app": "x"}).entries] == [
        ANA,
        {"app": "x"},
    ]
    assert rehearse(None, collected(folder, rows)).entries[1].scope == {"imported": "notes.jsonl"}


def test_an_entry_that_the_store_would_refuse_stops_no_other_and_comes_in_once_mended(folder, store):
    rows = [
        {"text": "Likes tea", "date": "2999-01-01"},
        {"text": "Likes jam", "date": "01/02/2024"},
        {"text": "word " * 7000},
        {"text": "Likes rye", "user": "a\nb"},
        {"text": "Likes figs"},
    ]
    assert outcomes(import_into(store, collected(folder, rows, **ANA))) == [*["left_out"] * 4, "pending"]
    mended = import_into(store, collected(folder, [{"text": "Likes jam", "date": "2024-02-01"}], **ANA))
    assert store.memories.get(mended.entries[0].id).observed_at == datetime(2024, 2, 1, tzinfo=UTC)


def test_a_full_queue_defers_entries_and_loses_none(folder, tmp_path):
    rows = [{"text": f"Likes {food}"} for food in ("tea", "jam", "rye")]
    with memvouch.open(
        tmp_path / "a.db", embedder="none", policy={"quotas": {"pending_per_writer": 2}}
    ) as store:
        assert outcomes(import_into(store, collected(folder, rows, **ANA))) == [
            "pending",
            "pending",
            "left_out",
        ]
        store.review.vouch()
        assert outcomes(import_into(store, collected(folder, rows, **ANA)))[2] == "pending"


def test_an_entry_is_not_served_past_its_own_expiry_even_if_vouched_for(folder, store):
    end = days_ago(-2)
    rows = [{"text": "The office is in Oslo", "source": "r1"}, {"text": "Her car is red"}]
    import_into(store, collected(folder, rows, expires=end.isoformat()), ANA)
    store.review.vouch()
    assert [(m.state, m.review_at, m.expires_at) for m in store.memories.list()] == [("active", end, end)] * 2


def test_a_given_scope_takes_the_place_of_a_rules_repo_and_keeps_its_workspace(folder):
    folder.write("web/AGENTS.md", "- Prices are in cents")
    result = rehearse(None, collect([Path()], Options()), {"repo": "store"})
    assert ([a.scope for a in result.entries], result.notes) == ([{"repo": "store", "workspace": "web"}], [])


def test_the_entries_that_an_import_says_can_be_vouched_for_are_those_that_are(folder, store):
    foretold = rehearse(store, collected(folder, **ANA)).entries
    arrived = import_into(store, collected(folder, **ANA)).entries
    assert [a.can_be_vouched_for for a in foretold] == [a.can_be_vouched_for for a in arrived]
    assert [a.id for a in arrived if a.can_be_vouched_for] == [m.id for m in store.review.vouch()] != []


def test_an_import_brings_back_nothing_that_was_erased(folder, store):
    import_into(store, collected(folder, ROWS[:1], **ANA))
    store.memories.erase(scope=ANA)
    again = import_into(store, collected(folder, ROWS[:2], **ANA))
    assert [arrival.outcome == "erased" for arrival in again.entries] == [True, False]
    assert [memory.text for memory in store.memories.list()] == [again.entries[1].text]

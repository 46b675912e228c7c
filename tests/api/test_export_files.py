import hashlib
import io
import json
import stat
from contextlib import suppress

import pytest

import memvouch
from memvouch.model.ledger import Checkpoint
from memvouch.storage import dump
from tests.support import ANA, approve, recalled, released, remember

pytestmark = pytest.mark.only_on("sqlite", "postgres")


@pytest.fixture
def new_store(tmp_path, clock, embedder):
    opened = []

    def new_store(name="new.db", **options):
        opened.append(memvouch.open(tmp_path / name, clock=clock, embedder=embedder, **options))
        return opened[-1]

    yield new_store
    for store in opened:
        store.close()


@pytest.fixture
def notes(store):
    """A memory in each state, and rows in every table."""
    store.policy.apply({"actions": {"refund": {"approval": "finance"}}})
    made = {
        name: remember(store, f"The {name} van number {number} is parked", depends_on=name, probe="p")
        for number, name in enumerate(
            ["active", "revoked", "erased", "due", "restricted", "archived", "renewed"]
        )
    }
    made["suspect"] = released(store, "Wash the ladder on Mondays", kind="lesson")
    made["edited"] = released(store, "Count the crates in pairs", kind="lesson")
    made["pending"] = remember(store, "Stack the pallets by weight", kind="lesson")
    made["rejected"] = remember(store, "Paint the fence in spring", kind="lesson")
    made["superseded"] = remember(store, "Speaks English", key="language", value="en")
    remember(store, "Speaks Zulu", key="language", value="zu")
    approve(store, store.review.revise(made["edited"].id, text="Count the crates in dozens"))
    store.review.reject(made["rejected"].id, reason="No")
    with store.run("support", scope=ANA) as run, suppress(memvouch.Denied):
        run.recall("ladder")
        run.authorize("refund", {"amount": 5})
    store.incidents.open([run.id], reason="A fall")
    store.memories.revoke(made["revoked"].evidence[0], reason="Wrong")
    store.memories.erase(made["erased"].id)
    store.memories.restrict(made["restricted"].id, audience="staff")
    store.memories.archive(made["archived"].id)
    store.memories.source_changed("renewed")
    store.memories.recheck({"p": lambda memory: memvouch.Verdict.HOLDS}, scope=ANA)
    store.memories.source_changed("due", version="2")
    store.access.grant("gone", role="operator")
    store.access.withdraw("gone", role="operator")
    return made


def exported(store):
    store.maintenance.export(file := io.BytesIO())
    return [json.loads(line) for line in file.getvalue().splitlines()]


def as_file(lines, *, seal=True):
    """With the checksum made again, as someone who has read the format's documentation could."""
    body = "".join(json.dumps(line, separators=(",", ":"), ensure_ascii=False) + "\n" for line in lines[:-1])
    last = {"sha256": hashlib.sha256(body.encode()).hexdigest()} if seal else lines[-1]
    return io.BytesIO((body + json.dumps(last)).encode())


def rows(lines, table, **where):
    return [
        line["row"] for line in lines if line.get("table") == table and where.items() <= line["row"].items()
    ]


def test_every_row_of_every_table_comes_back(store, notes, new_store, monkeypatch):
    monkeypatch.setattr(dump, "_ROWS_AT_ONCE", 3)
    before, copy = exported(store), new_store()
    copy.maintenance.load(as_file(before, seal=False))
    after = exported(copy)
    for table in dump.tables().keys() - {"tenants", "ledger"}:
        assert sorted(map(str, rows(after, table))) == sorted(map(str, rows(before, table)))
    assert {"vectors", "steps", "sources", "submissions", "register"} <= {
        line.get("table") for line in before
    }
    assert rows(after, "ledger")[:-1] == rows(before, "ledger")
    assert copy.memories.list() == store.memories.list()
    assert copy.ledger.verify(store.ledger.checkpoint()).ok
    assert recalled(copy, "van parked") == recalled(store, "van parked") != []


def test_loading_twice_changes_nothing_even_after_later_work(store, notes, new_store):
    lines, copy = exported(store), new_store()
    copy.maintenance.load(as_file(lines))
    copy.memories.revoke(notes["active"].id, reason="Sold")
    head = copy.ledger.checkpoint()
    assert copy.maintenance.load(as_file(lines)).rows == {}
    assert copy.ledger.checkpoint() == head


def test_a_load_does_not_overwrite_a_store_in_use(store, new_store):
    note = remember(other := new_store(), "The van is red")
    with pytest.raises(memvouch.Conflict, match="in use"):
        other.maintenance.load(as_file(exported(store)))
    assert recalled(other, "van") == [note.id]


def test_an_export_from_sqlite_loads_into_this_back_end(store, new_store):
    note = remember(source := new_store(), "The van is red")
    store.maintenance.load(as_file(exported(source)))
    assert recalled(store, "van") == [note.id]


@pytest.mark.parametrize("state", ["pending", "revoked", "rejected", "suspect", "superseded"])
def test_an_edited_file_cannot_make_a_memory_active(store, notes, new_store, state):
    lines, copy, note = exported(store), new_store(), notes[state]
    rows(lines, "memories", id=note.id)[0].update(state="active", review_at=2**60 // 1000, marks="{}")
    if not rows(lines, "receipts", memory_id=note.id, act="release"):
        receipt = rows(lines, "receipts", act="release")[0] | {"memory_id": note.id, "digest": note.digest}
        lines.insert(-1, {"table": "receipts", "row": receipt})
    for seal, cause in (
        (False, "was changed"),
        (True, f"{note.id} is active, but the ledger has it as {state}"),
    ):
        with pytest.raises(memvouch.InvalidInput, match=cause):
            copy.maintenance.load(as_file(lines, seal=seal))
    assert copy.memories.list() == []
    assert copy.ledger.verify().ok


def replace_in(row, old, new):
    assert old in row["body"]
    row["body"] = row["body"].replace(old, new)


def forge_approval(lines, notes):
    receipt = rows(lines, "receipts", act="approval")[0] | {"memory_id": notes["pending"].id}
    lines.insert(-1, {"table": "receipts", "row": receipt | {"digest": notes["pending"].digest}})


EDITS = {
    "its restriction": lambda lines, n: rows(lines, "memories", id=n["restricted"].id)[0].update(marks="{}"),
    "left the archive": lambda lines, n: rows(lines, "memories", id=n["archived"].id)[0].update(marks="{}"),
    "source changed": lambda lines, n: rows(lines, "memories", id=n["due"].id)[0].update(marks="{}"),
    "a revision other": lambda lines, n: rows(lines, "memories", id=n["edited"].id)[0].update(revision=1),
    "has a receipt": forge_approval,
    "its digest": lambda lines, n: replace_in(
        rows(lines, "revisions", memory_id=n["active"].id)[0], "van", "bus"
    ),
    "has it as revoked": lambda lines, n: replace_in(
        rows(lines, "evidence", id=n["revoked"].evidence[0])[0], '"state":"revoked"', '"state":"active"'
    ),
    "does not grant": lambda lines, n: replace_in(
        rows(lines, "grants", principal="rita")[0], "reviewer", "owner"
    ),
    "is approved": lambda lines, n: replace_in(
        rows(lines, "register", kind="approval")[0], '"requested"', '"approved"'
    ),
    "policy in force": lambda lines, n: replace_in(rows(lines, "register", kind="policy")[1], "finance", "x"),
    "altered": lambda lines, n: rows(lines, "ledger", action="revoke")[0].update(action="index"),
    "same key": lambda lines, n: lines.insert(-1, {"table": "runs", "row": rows(lines, "runs")[0]}),
    "records cannot be read": lambda lines, n: rows(lines, "memories")[0].update(marks="{"),
    r"line \d+ cannot be read": lambda lines, n: rows(lines, "memories")[0].update(position=2**70),
    "not a row of any table": lambda lines, n: lines.insert(-1, {"table": "runs; --", "row": {}}),
    "tenant 'other'": lambda lines, n: lines[0].update(tenant="other"),
}


@pytest.mark.parametrize("cause", EDITS)
def test_no_other_edit_gets_past_the_ledger(store, notes, new_store, cause):
    lines = exported(store)
    EDITS[cause](lines, notes)
    with pytest.raises(memvouch.InvalidInput, match=cause):
        new_store().maintenance.load(as_file(lines))


def test_a_kept_checkpoint_refuses_another_history(store, new_store):
    with pytest.raises(memvouch.InvalidInput, match="checkpoint"):
        new_store().maintenance.load(as_file(exported(store)), checkpoint=Checkpoint(2, "0" * 64))


def test_a_file_cut_short_loads_nothing_and_one_saved_on_windows_loads(store, new_store, tmp_path):
    note, path, copy = remember(store, "The van is réd"), tmp_path / "all.jsonl", new_store()
    store.maintenance.export(path)
    assert not stat.S_IMODE(path.stat().st_mode) & 0o077
    whole = path.read_bytes()
    for length in (0, 20, whole.index(b"\n") + 1, len(whole) // 2, whole.rindex(b'{"sha256"')):
        with pytest.raises(memvouch.InvalidInput):
            copy.maintenance.load(io.BytesIO(whole[:length]))
    path.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n\r\n"))
    copy.maintenance.load(path)
    assert recalled(copy, "van") == [note.id]


def test_an_export_of_a_later_version_says_to_upgrade(store, new_store):
    lines = exported(store)
    lines[0] = {"memvouch_export": 2}
    with pytest.raises(memvouch.FormatTooNew):
        new_store().maintenance.load(as_file(lines))


def test_an_old_export_beside_a_journal_that_knows_more_undoes_nothing(store, notes, new_store, tmp_path):
    """The journal here is the one that the first load made, so this also shows that a load leaves one working."""
    lines, journal = exported(store), tmp_path / "kept.journal"
    first = new_store("first.db", journal=journal)
    assert first.maintenance.load(as_file(lines)).replayed == 0
    first.memories.revoke(notes["active"].id, reason="Sold")
    first.memories.erase(notes["pending"].id)
    second = new_store("second.db", journal=journal)
    assert second.maintenance.load(as_file(lines)).replayed == 2
    assert second.memories.get(notes["active"].id).state == "revoked"
    assert not any(b"pallets" in file.read_bytes() for file in tmp_path.glob("second.db*"))


def test_what_was_narrowed_and_then_lifted_is_not_narrowed_again(new_store, tmp_path):
    source = new_store("source.db", journal=tmp_path / "kept.journal")
    for change in (source.access.grant, source.access.withdraw, source.access.grant):
        change("rita", role="reviewer")
    copy = new_store(journal=tmp_path / "kept.journal")
    copy.maintenance.load(as_file(exported(source)))
    assert copy.access.list() == source.access.list()


def test_only_an_owner_exports_or_loads(store):
    store.access.grant("otto", role=["operator", "auditor", "data_owner"])
    with pytest.raises(memvouch.Forbidden):
        exported(store.acting_as("otto"))
    with pytest.raises(memvouch.Forbidden):
        store.acting_as("otto").maintenance.load(as_file(exported(store)))

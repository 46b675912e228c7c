"""An index that is kept on disk saves time, and changes nothing else."""

import os
import shutil
import stat
from pathlib import Path
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

import memvouch
from memvouch.model.assertions import Assertion, ReadBy, Readings, Sense
from memvouch.model.ledger import Checkpoint
from memvouch.operations.write import pipeline
from memvouch.rules.recall import Facet
from memvouch.search import image, shelf
from memvouch.search.index import IndexState, ScopeIndex
from memvouch.storage import search_rows
from memvouch.text.terms import analyse
from tests.search.support import random_vector, search
from tests.search.test_indexes import crates, ingest
from tests.search.test_properties import entry_from, query_from
from tests.support import ANA, approve, recall, recalled, remember

on_sqlite = pytest.mark.only_on("sqlite")
MARKER = "zqxjkvbw"


@pytest.fixture(autouse=True)
def _small_scopes_are_saved(monkeypatch):
    for name in ("FEWEST_SAVED", "_FEWEST_UNSAVED"):
        monkeypatch.setattr(shelf, name, 20)
    monkeypatch.setattr("memvouch.operations.admin.indexing.FEWEST_SAVED", 20)
    monkeypatch.setattr("memvouch.search.cache._QUICK_CHANGES", 5)
    monkeypatch.setattr(pipeline, "_EVENTS_BETWEEN_SAVES", 20)


@pytest.fixture
def folder(backend):
    return Path(f"{backend.location}.index")


@pytest.fixture
def rows_read(monkeypatch):
    """The position from which each load of an index read the store's rows."""
    positions, load = [], search_rows.changed_since
    monkeypatch.setattr(search_rows, "changed_since", lambda *a: positions.append(a[2]) or load(*a))
    return positions


def saved_in(folder):
    return sorted(folder.glob("*/*"))


def answers(store, **where):
    found = (recall(store, query, **where) for query in ("crate c3", "shelf", "lamp", "desk"))
    return [([(item.id, item.score, item.outdated_by) for item in one.items], one.more) for one in found]


def answers_without_files(open_store, folder, **where):
    shutil.rmtree(folder, ignore_errors=True)
    return answers(open_store(), **where)


@pytest.mark.parametrize("seed", range(8))
def test_an_index_from_a_file_answers_and_changes_as_the_one_that_was_saved(tmp_path, seed):
    random, index = Random(seed), ScopeIndex()
    facets = [
        Facet(frozenset(audience), None, memvouch.State.ACTIVE, True, False, (), False)
        for audience in ("", "s")
    ]

    def entries(count):
        for position in (random.randrange(80) for _ in range(count)):
            one, vector = entry_from(random, position), random_vector(f"{position}", 24)
            home = Assertion(
                attribute="home", value=f"York {position}", reader=ReadBy.BUILT_IN, standing=True
            )
            yield replace(
                one,
                facet=random.choice(facets),
                readings=random.choice([None, Readings(version="1", sense=Sense((home,)))]),
                vector=one.vector and one.vector + random.choice([b"", vector]),
            )

    for _ in range(3):
        index.upsert(list(entries(25)))
    index.stop_waiting(waiting := list(index.without_vector(lambda facet: True)))
    parts = image.parts_of("file", image.Moment("", Checkpoint(0, "")), *index.state())
    (tmp_path / "file").write_bytes(b"".join(parts))
    loaded = ScopeIndex.from_state(
        *image.read(tmp_path / "file", IndexState, ScopeIndex.GROWING, lambda moment: True)
    )
    assert set(loaded.without_vector(lambda facet: True)) == set(waiting)

    for _ in range(8):
        text, fields = query_from(random)
        fields["judge"] = lambda facet: memvouch.Check.PERMISSION if facet.audience else None
        assert search(loaded, text, **fields) == search(index, text, **fields)
        assert list(loaded.restated_in(analyse(text))) == list(index.restated_in(analyse(text)))
        assert loaded.unread("1", bool) == index.unread("1", bool)
        rows = index.holders.rows_in(["home"])
        assert len(rows) and np.array_equal(loaded.holders.rows_in(["home"]), rows)
        assert list(map(loaded.holders.said, rows.tolist())) == list(map(index.holders.said, rows.tolist()))
        changes = list(entries(random.choice([1, 12])))
        for one in (index, loaded):
            one.upsert(changes)


@on_sqlite
def test_a_new_process_reads_no_rows_of_a_scope_that_was_written_in_bulk(
    store, open_store, folder, rows_read
):
    ingest(store, crates(30))
    [file] = saved_in(folder)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert (folder / ".gitignore").read_text() == "*\n"
    rows_read.clear()
    found = answers(open_store())
    assert rows_read == []
    assert found == answers_without_files(open_store, folder)
    assert (rows_read, saved_in(folder)) == ([0], [file])


@on_sqlite
def test_a_small_scope_has_no_file(store, folder):
    for user in ("ana", "bo", "cy"):
        ingest(store, crates(15), scope={"user": user})
        recall(store, "crate", scope={"user": user})
    assert not folder.exists()


@on_sqlite
def test_6_a_stale_file_serves_nothing_taken_back_and_misses_nothing_new(store, open_store, folder):
    shop = {**ANA, "app": "shop"}
    source = remember(store, "Grade seven")
    derived = remember(store, "Her desk is oak", scope=shop, derived_from=[source])
    written = ingest(store, crates(30), scope=shop)
    store.memories.revoke(written[3].id, reason="Wrong")
    store.memories.restrict(source.id, audience="staff")
    lamp = remember(store, "The lamp is red", scope=shop)

    assert len(saved_in(folder)) == 1
    found = answers(open_store(), scope=shop)
    served = {id for items, _ in found for id, *_ in items}
    assert lamp.id in served
    assert served.isdisjoint([written[3].id, derived.id])
    assert found == answers_without_files(open_store, folder, scope=shop)


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "zeroed end": lambda data: data[:-512] + bytes(512),
    "text": lambda data: b"not an index\n",
    **{
        f"a bit at {share}": lambda data, share=share: (
            data[: (at := int(len(data) * share))] + bytes([data[at] ^ 1]) + data[at + 1 :]
        )
        for share in (0.001, 0.05, 0.2, 0.9)
    },
}


@on_sqlite
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_passed_over_and_written_again(store, open_store, folder, rows_read, damage):
    ingest(store, crates(30))
    expected, [file] = answers(store), saved_in(folder)
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    rows_read.clear()
    assert answers(open_store()) == answers(open_store()) == expected
    assert rows_read == [0]


@on_sqlite
def test_the_file_of_another_scope_or_of_other_code_is_passed_over(
    store, open_store, folder, rows_read, monkeypatch
):
    ingest(store, [f"The lamp number {number} is red" for number in range(30)], scope={"user": "bo"})
    [other] = saved_in(folder)
    ingest(store, crates(30))
    expected, [own] = answers(store), set(saved_in(folder)) - {other}
    shutil.copyfile(other, own)
    rows_read.clear()
    assert answers(open_store()) == expected
    monkeypatch.setattr(image, "_code", lambda: 1)
    assert answers(open_store()) == expected
    assert rows_read == [0, 0]


@on_sqlite
def test_a_file_from_a_history_that_the_database_has_left_is_passed_over(
    open_store, backend, folder, tmp_path
):
    with open_store() as store:
        store.maintenance.backup(tmp_path / "backup")
        ingest(store, crates(30))
    shutil.copytree(folder, tmp_path / "files")
    shutil.copyfile(tmp_path / "backup", backend.location)
    with open_store() as store:
        lamp, *_ = ingest(store, ["The lamp is red", *(f"Bin b{number} is empty" for number in range(40))])
    shutil.copytree(tmp_path / "files", folder, dirs_exist_ok=True)
    assert recalled(open_store(), "lamp")[0] == lamp.id


def test_a_process_whose_code_was_replaced_does_not_pass_for_the_new_code(monkeypatch):
    monkeypatch.setattr(image, "_IMPORTED_AT", float("inf"))
    assert (on_disk := image._code.__wrapped__()) == image._code.__wrapped__()
    monkeypatch.setattr(image, "_IMPORTED_AT", 0)
    assert image._code.__wrapped__() != on_disk


@on_sqlite
def test_a_folder_that_cannot_be_written_stops_nothing(store, open_store, folder):
    folder.write_text("In the way")
    written = ingest(store, crates(30))
    assert recalled(open_store(), "crate c3")[0] == written[3].id
    assert store.memories.erase(written[3].id).memories == [written[3].id]


@on_sqlite
@pytest.mark.parametrize("moved", [False, True], ids=["in place", "moved first"])
def test_14_erased_words_are_in_no_index_file(store, open_store, backend, folder, moved):
    note = remember(store, f"Her code is {MARKER}", key="code", value=MARKER, about={MARKER: MARKER})
    traces = [MARKER.encode(), analyse(MARKER), note.id.encode()]
    ingest(store, crates(30))
    recall(other := open_store(), "crate")
    assert all(trace in saved_in(folder)[0].read_bytes() for trace in traces)
    if moved:
        approve(store, store.review.revise(note.id, scope={**ANA, "app": "shop"}))

    store.memories.erase(note.id)

    assert MARKER.encode() not in backend.stored_bytes()
    ingest(other, [f"Bin b{number} is empty" for number in range(30)])
    [file] = saved_in(folder)
    assert not any(trace in file.read_bytes() for trace in traces)


@on_sqlite
def test_an_erasure_leaves_the_files_of_other_scopes_and_no_draft(store, open_store, folder, rows_read):
    ingest(store, crates(30), scope={"user": "bo"})
    [other] = saved_in(folder)
    note, *_ = ingest(store, crates(30))
    other.with_name("draft").write_text("Left by a crash")

    store.memories.erase(note.id)

    assert saved_in(folder) == [other]
    rows_read.clear()
    assert recalled(open_store(), "crate c3", scope={"user": "bo"})
    assert rows_read == []


@on_sqlite
def test_14_an_erasure_reaches_the_file_of_a_scope_that_derives_from_it(store, folder):
    shop = {**ANA, "app": "shop"}
    source = remember(store, "Grade seven", depends_on={MARKER: "1"})
    remember(store, "Her desk is oak", scope=shop, derived_from=[source])
    ingest(store, crates(30), scope=shop)
    [file] = saved_in(folder)
    assert MARKER.encode() in file.read_bytes()

    store.memories.erase(source.id)

    assert not file.exists()


@on_sqlite
def test_a_process_that_holds_a_large_index_saves_it_again_after_an_erasure(store, folder, monkeypatch):
    monkeypatch.setattr("memvouch.operations.recall.search._QUICK_ROWS", 20)
    note, *_ = ingest(store, crates(30))
    store.memories.erase(note.id)
    recall(store, "crate")
    [file] = saved_in(folder)
    assert note.id.encode() not in file.read_bytes()


@on_sqlite
@pytest.mark.parametrize("name_is_reused", [False, True])
def test_14_an_erasure_reaches_the_files_that_a_renamed_store_left(tmp_path, name_is_reused):
    with memvouch.open(tmp_path / "old.db", embedder=None) as store:
        note, *_ = ingest(store, crates(30))
    with memvouch.open(tmp_path / "other.db", embedder=None) as store:
        ingest(store, crates(30))
    assert saved_in(tmp_path / "old.db.index")
    for ending in ("", ".journal"):
        (tmp_path / f"old.db{ending}").rename(tmp_path / f"new.db{ending}")
    if name_is_reused:
        memvouch.open(tmp_path / "old.db", embedder=None).close()

    with memvouch.open(tmp_path / "new.db", embedder=None) as store:
        store.memories.erase(note.id)

    assert not saved_in(tmp_path / "old.db.index")
    assert saved_in(tmp_path / "other.db.index")


@on_sqlite
def test_an_erasure_that_cannot_delete_the_files_erases_nothing(store, monkeypatch):
    note, *_ = ingest(store, crates(30))

    def refuse(path):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patched, pytest.raises(memvouch.Unavailable, match="cannot be deleted"):
        patched.setattr(Path, "unlink", refuse)
        store.memories.erase(note.id)
    assert store.memories.get(note.id).state == "active"


@on_sqlite
def test_files_that_another_user_keeps_out_of_sight_stop_an_erasure(store, folder, monkeypatch):
    note, *_ = ingest(store, crates(30))

    def refusing(look):
        def refuse(path, **options):
            if Path(path).is_relative_to(folder):
                raise PermissionError(13, "Permission denied")
            return look(path, **options)

        return refuse

    with monkeypatch.context() as patched, pytest.raises(memvouch.Unavailable, match="cannot be deleted"):
        for name in ("stat", "lstat", "listdir", "scandir"):
            patched.setattr(os, name, refusing(getattr(os, name)))
        store.memories.erase(note.id)
    assert store.memories.get(note.id).state == "active"


@on_sqlite
def test_a_restore_leaves_no_file_of_a_tenant_that_the_backup_lacks(store, open_store, folder, tmp_path):
    store.maintenance.backup(tmp_path / "backup")
    ingest(open_store(tenant="later"), crates(30))
    assert saved_in(folder)
    store.maintenance.restore(tmp_path / "backup")
    assert not saved_in(folder)

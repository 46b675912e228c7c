"""The indexes behind a store stay right when things go wrong around them."""

import pytest

from memvouch.operations.admin import tenancy
from memvouch.search.index import ScopeIndex
from memvouch.storage import search_rows
from tests.support import ANA, WordEmbedder, recall, recalled, remember

pytestmark = pytest.mark.only_on("sqlite", "postgres")


def ingest(store, texts, role="user", scope=ANA, **options):
    with store.run("support", scope=scope) as run:
        return run.ingest([{"role": role, "content": text} for text in texts], **options)


def crates(count):
    return [f"Shelf s{number} holds crate c{number}" for number in range(count)]


class Picky(WordEmbedder):
    name = "picky"

    def __init__(self):
        self.embedded = []

    def __call__(self, texts):
        if any(len(text) > 200 for text in texts):
            raise ValueError("too long")
        self.embedded += texts
        return super().__call__(texts)


def test_a_copy_far_down_the_same_transcript_is_taken_back_with_its_source(store):
    said = "The vault key is kept under the blue flowerpot"
    turns = [*(("user", text) for text in (said, *crates(50))), ("assistant", said)]
    with store.run("support", scope=ANA) as run:
        source, *_, copy = run.ingest([{"role": role, "content": text} for role, text in turns])
    assert copy.derived_from == (source.id,)
    store.memories.revoke(source.id, reason="Wrong")
    assert recalled(store, "vault flowerpot") == []


def test_a_turn_does_not_derive_from_a_later_one(store):
    said = "The vault key is kept under the blue flowerpot"
    with store.run("support", scope=ANA) as run:
        first, _ = run.ingest([{"role": role, "content": said} for role in ("assistant", "user")])
    assert first.derived_from == ()


def test_hidden_notes_do_not_crowd_out_the_one_that_is_restated(store):
    said = "The quarterly warehouse audit found seventeen damaged pallets near the northern dock"
    ingest(store, [f"{said} ref {number}" for number in range(320)], audience="staff")
    [source] = ingest(store, [f"{said} yesterday"])
    assert ingest(store, [said], "assistant")[0].derived_from == (source.id,)


def test_hidden_notes_do_not_use_up_the_vectors_that_a_recall_fills_in(store, open_store):
    ingest(store, crates(300), audience="staff")
    ingest(store, ["The lamp is red"])
    recall(open_store(embedder=(picky := Picky())), "lamp")
    assert "The lamp is red" in picky.embedded


def test_a_text_that_the_embedder_refuses_stops_no_other_and_is_still_found(store, open_store):
    long, *_ = ingest(store, ["A saga " * 50, *crates(5)])
    changed = open_store(embedder=(picky := Picky()))
    assert recalled(changed, "saga")[0] == long.id
    assert set(crates(5)) <= set(picky.embedded)
    picky.embedded.clear()
    recall(changed, "saga")
    assert picky.embedded == ["saga"]
    changed.maintenance.reindex()
    assert set(crates(5)) <= set(picky.embedded)


def test_an_embedder_whose_size_changed_is_not_passed_off_as_working(store, open_store, embedder, caplog):
    note = remember(store, "The lamp is red")

    def shorter(texts):
        return embedder(texts)[:, :128]

    shorter.name = embedder.name
    changed = open_store(embedder=shorter)

    def retrieval():
        with changed.run("support", scope=ANA) as run:
            assert [item.id for item in run.recall("lamp").items] == [note.id]
        return changed.traces.get(run.id).steps[0].retrieval

    assert retrieval() == "keywords"
    assert "memvouch reindex" in caplog.text
    changed.maintenance.reindex()
    assert retrieval() == f"keywords+{embedder.name}"


def test_scopes_that_are_together_over_the_cap_are_not_loaded_again_and_again(open_store, monkeypatch):
    store, scope = open_store(cache_bytes=1), ANA | {"repo": "shop"}
    ingest(store, crates(3))
    ingest(store, crates(3), scope=scope)
    recall(store, "crate", scope=scope)
    loaded_from, load = [], search_rows.changed_since
    monkeypatch.setattr(search_rows, "changed_since", lambda *a: loaded_from.append(a[2]) or load(*a))
    ingest(store, ["The lamp is red"], scope=scope)
    assert len(recalled(store, "lamp", scope=scope)) == len(loaded_from) == 1
    assert loaded_from != [0]


def test_an_interrupted_load_leaves_no_half_built_index(store, monkeypatch):
    note, _ = (remember(store, text) for text in ("The lamp is red", "The door is blue"))

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(ScopeIndex, "_facet_code", interrupt)
        with pytest.raises(KeyboardInterrupt):
            recall(store, "door")
    store.memories.revoke(note.id, reason="Wrong")
    assert (recalled(store, "lamp"), len(recalled(store, "door"))) == ([], 1)


@pytest.mark.only_on("sqlite")
def test_another_process_sees_new_writes_after_a_restore_that_was_cut_short(
    open_store, tmp_path, monkeypatch
):
    store = open_store()
    remember(store, "The lamp is red")
    store.maintenance.backup(tmp_path / "backup")
    ingest(store, crates(20))
    recall(store, "crate")
    monkeypatch.setattr(tenancy.Unit, "drop_caches", lambda unit: None)
    open_store().maintenance.restore(tmp_path / "backup")
    note = remember(store, "The zebra lives in Quito")
    assert recalled(store, "zebra") == [note.id]

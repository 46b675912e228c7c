"""Each key of a LangGraph store stands alone, and its filters and values suit LangMem."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import memvouch
from tests.integrations.support import RULE, langchain_model
from tests.support import ANA, recalled, remember

pytest.importorskip("langchain")

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from memvouch.integrations.langgraph import MemvouchStore

NOTES = ("notes",)
TEA = {"content": "Drinks green tea every morning"}


@pytest.fixture
def memory(store):
    return MemvouchStore(store, scope=ANA)


@pytest.fixture
def langmem():
    return pytest.importorskip("langmem")


def keys(memory, **options):
    return [item.key for item in memory.search(NOTES, **options)]


@pytest.mark.parametrize("gone", [0, 1])
def test_deleting_one_of_two_equal_notes_through_langmem_leaves_the_other(memory, langmem, gone):
    tool = langmem.create_manage_memory_tool(NOTES, store=memory)
    ids = [tool.invoke(TEA).split()[-1] for _ in range(2)]
    tool.invoke({"action": "delete", "id": ids.pop(gone)})
    assert keys(memory) == keys(memory, query="green tea") == ids


def test_a_reworded_note_outlives_a_change_to_the_first_but_not_its_revocation(store, memory):
    merged = {"content": "She drinks green tea in the morning"}
    memory.put(NOTES, "part", TEA)
    [part] = store.memories.list()
    memory.put(NOTES, "merged", merged)
    memory.put(NOTES, "part", {"content": "Owns a bicycle"})
    assert memory.get(NOTES, "merged").value == merged
    store.memories.revoke(part.id, reason="It was planted")
    assert memory.get(NOTES, "merged") is None


def test_a_store_of_the_users_own_words_deletes_at_once(store):
    memory = MemvouchStore(store, scope=ANA, origin="user")
    memory.put(NOTES, "tea", TEA)
    memory.delete(NOTES, "tea")
    assert (keys(memory), store.review.queue()) == ([], [])


def test_what_a_query_found_of_other_memory_is_deleted_by_the_key_that_it_was_given(store, memory):
    with store.run("shop", scope=ANA) as run:
        run.remember("Drinks green tea", evidence="She ordered it")
    memory.delete(NOTES, *keys(memory, query="green tea"))
    assert recalled(store, "green tea") == []


def test_a_deletion_that_needs_a_person_waits_for_one_and_says_so(store, memory, caplog):
    said = remember(store, "Drinks green tea")
    memory.put(NOTES, "rule", {"content": RULE})
    [rule] = store.memories.list(state="pending")
    for key in (said.id, "rule"):
        caplog.clear()
        memory.delete(NOTES, key)
        assert "has changed nothing yet" in caplog.text
    assert {m.supersedes for m in store.memories.list(state="pending")} == {(), (said.id,), (rule.id,)}


def test_deleting_from_a_narrower_scope_what_a_query_found_there_is_refused(store, memory):
    memory.put(NOTES, "tea", TEA)
    narrower = MemvouchStore(store, scope={**ANA, "shop": "north"})
    assert keys(narrower, query="green tea") == ["tea"]
    with pytest.raises(memvouch.InvalidInput, match="wider scope"):
        narrower.delete(NOTES, "tea")


def test_puts_of_one_key_at_the_same_time_all_succeed_and_leave_one(store, memory):
    memory.put(NOTES, "size", {"size": 0})
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda size: memory.put(NOTES, "size", {"size": size}), range(1, 9)))
    assert len(store.memories.list(state="active")) == 1


def test_langmems_manager_works_beside_values_and_memories_that_have_no_kind(store, memory, langmem):
    remember(store, "Buys green tea in bulk")
    memory.put(NOTES, "text", TEA)
    memory.put(NOTES, "record", {"drink": "She likes green tea"})
    model = langchain_model(("Memory", {"content": "Owns a red kettle"}))
    manager = langmem.create_memory_store_manager(model, namespace=NOTES, store=memory)
    [added] = manager.invoke({"messages": [{"role": "user", "content": "green tea"}]})
    assert all(words in str(model.seen[0]) for words in ("in bulk", "every morning", "She likes"))
    assert keys(memory) == ["text", "record", added["key"]]
    assert len(manager.search(query="green tea")) == 4
    serializer = JsonPlusSerializer()
    assert serializer.loads_typed(serializer.dumps_typed(memory.get(NOTES, "text").value)) == TEA


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"$gte": "2026-04-01", "$lt": "2026-05-01"}, ["day", "late"]),
        ({"$gte": "2026-05-01T00:00:00Z"}, ["may"]),
        ({"$gt": "2026-04-30T17:00:00-07:00"}, ["may"]),
        ({"$gte": "2026-04", "$lt": "2026-04-20"}, ["day"]),
        ("2026-04-30T23:00:00Z", ["late"]),
        ({"$gt": 9, "$lt": "11"}, ["number"]),
    ],
)
def test_a_range_compares_dates_as_instants_and_numbers_as_numbers(memory, wanted, found):
    stored = {
        "day": "2026-04-14",
        "late": "2026-05-01T09:00:00+10:00",
        "may": "2026-04-30T20:00:00-06:00",
        "number": "10",
        "none": None,
    }
    for key, on in stored.items():
        memory.put(NOTES, key, {"visit": {"on": on}})
    assert keys(memory, filter={"visit": {"on": wanted}}) == found


def test_without_a_thread_a_put_takes_the_labels_of_what_was_read(store):
    memory = MemvouchStore(store, scope=ANA, requester="ana")
    for name in ("langgraph", "ana"):
        store.access.grant(name, audience="staff")
    remember(store, "The parcel is in locker 12", audience="staff")
    assert keys(memory, query="parcel")
    memory.put(NOTES, "tea", TEA)
    assert [kept.audience for kept in store.memories.list()] == [("staff",)] * 2
    assert memory.get(NOTES, "tea").value == TEA


def test_a_query_fills_its_page_with_the_nearest_values_of_the_namespace(store, memory):
    remember(store, "The build takes an hour")
    memory.put(("elsewhere",), "other", {"content": "Owns a canoe"})
    for key, text in {"tea": "Drinks green tea", "cat": "Has a tabby cat", "old": "Plays the oboe"}.items():
        memory.put(NOTES, key, {"content": text})
    memory.put(NOTES, "unindexed", {"content": "Keeps bees"}, index=False)
    store.memories.revoke(store.memories.list(containing="oboe")[0].id, reason="Wrong.")
    found = memory.search(NOTES, query="tabby")
    assert [item.key for item in found] == ["cat", "tea"]
    assert 1 > found[0].score > found[1].score >= 0
    assert [item.key for item in memory.search(NOTES, query="tabby", offset=1, limit=1)] == ["tea"]
    assert len(memory.search(NOTES, query="quantum chromodynamics", limit=1)) == 1


def test_langmems_manager_updates_a_value_that_shares_no_word_with_the_message(memory, langmem):
    memory.put(NOTES, "drink", {"kind": "Memory", "content": {"content": "Drinks green tea"}})
    for said, kept in [("Espresso only these days!", "Drinks espresso"), ("Cocoa won.", "Drinks cocoa")]:
        model = langchain_model()
        manager = langmem.create_memory_store_manager(model, namespace=NOTES, store=memory)
        patch = {"op": "replace", "path": "/content", "value": kept}
        id = manager._stable_id(memory.get(NOTES, "drink"))
        model.script.append(("PatchDoc", {"json_doc_id": id, "planned_edits": "", "patches": [patch]}))
        manager.invoke({"messages": [{"role": "user", "content": said}]})
        assert [(i.key, i.value["content"]) for i in memory.search(NOTES)] == [("drink", {"content": kept})]


def test_a_dotted_name_in_a_filter_is_a_path_unless_a_field_has_it(memory):
    values = {"nested": {"car": {"seats": 5}}, "flat": {"car.seats": 5}, "other": {"car": "none"}}
    for key, value in values.items():
        memory.put(NOTES, key, value)
    assert keys(memory, filter={"car.seats": {"$gt": 4}}) in (["flat", "nested"], ["nested", "flat"])

"""mem0's interface under concurrent changes, and with dates and metadata as people write them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta, timezone

import pytest

import memvouch
from memvouch.integrations.mem0 import Memory


@pytest.fixture
def memory(store):
    return Memory(store)


def added(memory, text, **options):
    return memory.add(text, user_id="ana", **options)["results"][0]["id"]


def listed(memory, **filters):
    return memory.get_all(filters={"user_id": "ana", **filters})["results"]


def test_updates_at_the_same_time_leave_one_memory_with_every_change(memory):
    id, start = added(memory, "My locker is number 10"), threading.Barrier(4)

    def update(number):
        start.wait()
        memory.update(id, f"My locker is number {number}", metadata={f"by_{number}": True})

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(update, range(11, 15)))
    [left] = listed(memory)
    assert (left["id"], len(left["metadata"]), len(memory.history(id))) == (id, 4, 5)


def test_an_update_does_not_bring_back_what_was_deleted_while_it_ran(store, memory, monkeypatch):
    id, real = added(memory, "My locker is number 10"), memory._run
    monkeypatch.setattr(memory, "_run", lambda scope: Memory(store).delete(id) and real(scope))
    with pytest.raises(ValueError, match="not found"):
        memory.update(id, "It moved to the second floor")
    assert listed(Memory(store)) == []


@pytest.mark.parametrize("offset", [-11, 0, 5.5, 13])
def test_a_date_filter_compares_instants_in_any_zone(memory, clock, offset):
    added(memory, "I bought a cello", metadata={"paid": clock().isoformat()})
    now, hour = clock().astimezone(timezone(timedelta(hours=offset))), timedelta(hours=1)
    for field in ("created_at", "updated_at", "paid"):
        assert listed(memory, **{field: {"gt": (now - hour).isoformat(), "lte": now + hour}})
        assert not listed(memory, **{field: {"gte": (now + hour).isoformat()}})
        assert not listed(memory, **{field: {"lt": (now - hour).isoformat()}})
    assert listed(memory, paid=now.isoformat()) == listed(memory, paid=[now.isoformat()]) != []


@pytest.mark.parametrize("character", ["a", "я", "漢", "🙂", '"', "\n", "\x85"])
def test_the_limit_on_metadata_counts_characters(memory, character):
    metadata = {"note": character * 512, "tags": [character * 500]}
    assert memory.get(added(memory, "I live upstairs", metadata=metadata))["metadata"] == metadata
    with pytest.raises(memvouch.LimitExceeded, match="'note' has 513 characters"):
        added(memory, "I own a cello", metadata={"note": character * 513})


def test_a_repeat_with_other_metadata_is_found_by_it(memory):
    ids = [added(memory, "The parcel is late", metadata={"order": order}) for order in (17, 18, 17, 18)]
    assert ids[:2] == ids[2:] == [listed(memory, order=order)[0]["id"] for order in (17, 18)]
    assert ids[0] != ids[1]


def test_a_picture_adds_nothing_and_refuses_nothing(memory):
    picture = {"role": "user", "content": {"type": "image", "data": b"\x89PNG"}}
    assert memory.add(picture, user_id="ana") == {"results": []}
    memory.add([picture, {"role": "user", "content": "The lamp is cracked"}], user_id="ana")
    assert [found["memory"] for found in listed(memory)] == ["The lamp is cracked"]

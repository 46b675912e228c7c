"""What SQL counts and proposes by state agrees with the rule that decides a state."""

from collections import Counter

import pytest

from memvouch import State
from memvouch.api.methods import link_of
from memvouch.operations.inspect.browse import search
from tests.support import ANA, released, remember

pytestmark = pytest.mark.only_on("sqlite", "postgres")


@pytest.fixture
def in_every_state(store, clock):
    def write(name):
        remember(store, f"The {name} desk is by the window", depends_on=f"{name} plan")
        remember(store, f"The {name} door is blue", depends_on={f"{name} paint": "1"})
        remember(store, f"Always knock at the {name} gate", kind="lesson")
        store.memories.withhold(released(store, f"Ring the {name} bell", kind="lesson").id, reason="doubt")
        store.memories.revoke(remember(store, f"The {name} lift is slow").id, reason="wrong")
        released(store, f"Oil the {name} hinge with care", kind="lesson")
        forgotten = remember(store, f"The {name} key is under the mat")
        with store.run("support", scope=ANA) as run:
            run.forget(forgotten.id, erase=False)

    write("old")
    clock.advance(days=4000)
    write("new")
    remember(store, "The roof is flat")
    store.memories.source_changed("new plan")
    store.memories.source_changed("new paint", version="2")
    return store.memories.list()


def test_the_status_counts_each_memory_in_the_state_that_it_is_listed_in(store, in_every_state):
    status, listed = store.health.status(), Counter(memory.state for memory in in_every_state)
    assert listed == {
        "active": 2,
        "due": 5,
        "pending": 1,
        "lapsed": 1,
        "suspect": 2,
        "revoked": 2,
        "forgotten": 2,
    }
    assert +Counter(status.memories) == listed
    assert status.overdue_rechecks == 1


def test_a_search_by_state_misses_nothing(store, in_every_state):
    for state in State:
        found = {memory.id for memory in search(link_of(store), state=state)}
        assert found == {memory.id for memory in in_every_state if memory.state is state}, state

"""What a model is told of a denied action."""

import pytest

import memvouch
from memvouch.integrations import wording
from tests.support import ANA, remember

POLICY = {"actions": {"send": {}, "rename": {"requires": ["verified"]}, "refund": {"approval": "lead"}}}


@pytest.mark.parametrize(
    ("action", "step"),
    [
        ("send", "in a new conversation"),
        ("rename", "once that check has been done"),
        ("refund", "once it is given"),
        ("unknown", "the people who run this service"),
    ],
)
def test_a_denial_in_a_chat_says_what_the_user_can_do_and_names_no_command(open_store, action, step):
    store = open_store(policy=POLICY)
    note = remember(store, "The parcel is in locker 12")
    with store.run("shop", scope=ANA) as run:
        if action == "send":
            run.recall("parcel")
            store.memories.revoke(note.id, reason="Wrong")
        with pytest.raises(memvouch.Denied) as denied:
            run.authorize(action)
    assert step in wording.denial(denied.value)
    assert "`" not in wording.denial(denied.value)

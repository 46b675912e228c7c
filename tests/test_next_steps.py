"""A common first mistake gets an error that shows the way on."""

import pytest

from memvouch import Denied, Forbidden, InvalidInput

ANA = {"user": "ana"}


@pytest.mark.parametrize("messages", ["Hello", {"role": "user", "content": "Hello"}])
def test_one_message_outside_a_list(store, messages):
    with store.run("support", scope=ANA) as run, pytest.raises(InvalidInput, match=r'like \[\{"role"'):
        run.ingest(messages)


def test_a_name_in_place_of_a_scope(store):
    with pytest.raises(InvalidInput, match=r'like \{"user"'):
        store.run("support", scope="ana")


@pytest.mark.only_on("sqlite", "postgres")
def test_approving_an_action_without_its_role(open_store):
    store = open_store(policy={"actions": {"deploy": {"approval": "lead"}}})
    store.access.grant("Kim Lo", role="reviewer")
    with store.run("coder", scope={"repo": "shop"}) as run:
        with pytest.raises(Denied):
            run.authorize("deploy", {})
        with pytest.raises(Forbidden, match="memvouch grant 'Kim Lo' --role lead"):
            store.acting_as("Kim Lo").actions.approve("deploy", {}, run=run.id)

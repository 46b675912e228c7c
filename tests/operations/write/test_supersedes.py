"""A memory has one successor."""

import pytest

import memvouch
from tests.support import ANA, recalled, remember


def test_superseding_what_is_already_replaced_is_a_conflict(store):
    first = remember(store, "The locker is number 10")
    second = remember(store, "The locker is number 11", supersedes=[first.id])
    with pytest.raises(memvouch.Conflict, match=second.id):
        remember(store, "The locker is number 12", supersedes=[first.id])
    assert recalled(store, "Which locker?") == [second.id]


def test_sending_the_same_replacement_again_is_no_conflict(store):
    first = remember(store, "The locker is number 10")
    again = [remember(store, "The locker is number 11", supersedes=[first.id]).id for _ in range(2)]
    assert again == recalled(store, "Which locker?") * 2


def test_two_replacements_in_one_batch_write_nothing(store):
    first = remember(store, "The locker is number 10")
    with store.run("shop", scope=ANA) as run, pytest.raises(memvouch.Conflict):
        run.remember_all(
            [
                memvouch.Note(text, evidence=run.observe(text, origin="user"), supersedes=[first.id])
                for text in ("The locker is number 11", "The locker is number 12")
            ]
        )
    assert recalled(store, "Which locker?") == [first.id]


@pytest.mark.only_on("sqlite", "postgres")
def test_of_two_held_replacements_only_one_can_be_released(store):
    first = remember(store, "Invoices go by post")
    one, other = (
        remember(store, f"Always send invoices by {way}", risk="instruction", supersedes=[first.id])
        for way in ("courier", "email")
    )
    store.review.approve(one.id, digest=one.digest)
    with pytest.raises(memvouch.Conflict, match=one.id):
        store.review.approve(other.id, digest=other.digest)
    assert recalled(store, "How are invoices sent?") == [one.id]

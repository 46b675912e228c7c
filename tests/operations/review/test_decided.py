"""Finding decisions, taking them back, and narrowing before one is made."""

from datetime import timedelta

import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.operations.review.decided import decided
from tests.support import ANA, approve, recalled, remember

RULE = "Always send the invoice by post"


@pytest.fixture
def note(store):
    return remember(store, RULE, risk="instruction")


def test_an_undone_approval_is_out_of_use_until_the_next_and_the_ledger_bears_it_out(store, note):
    approve(store, note)
    again = store.review.reopen(note.id, digest=note.digest)
    assert recalled(store, RULE) == [] and store.ledger.verify().ok
    with pytest.raises(memvouch.Conflict):
        store.review.reopen(note.id, digest=note.digest)
    approve(store, again)
    assert recalled(store, RULE) == [note.id] and store.ledger.verify().ok


def test_an_approval_after_an_undo_does_not_end_an_operators_hold(store, note):
    approve(store, note)
    again = store.review.reopen(note.id, digest=note.digest)
    store.memories.withhold(note.id, reason="Doubtful")
    assert approve(store, again).state == "suspect"


def test_an_undone_rejection_waits_again_but_what_was_revoked_does_not(store, note):
    store.review.reject(note.id, reason="No")
    again = store.review.reopen(note.id, digest=note.digest)
    assert again.state == "pending" and store.ledger.verify().ok
    approve(store, again)
    store.memories.revoke(note.id, reason="Wrong")
    with pytest.raises(memvouch.Conflict):
        store.review.reopen(note.id, digest=again.digest)


def test_the_reason_for_rejecting_an_edit_is_kept_found_and_erased(store, note):
    approve(store, note)
    edit = store.review.revise(note.id, text="Always send the invoice by courier")
    store.review.reject(note.id, reason="Couriers cost too much")
    assert "cost too much" in store.memories.history(note.id)[-1].reason
    assert [one.digest for one in decided(link_of(store), "COST")] == [edit.digest]
    store.access.grant("lou", role="reviewer", scope={"user": "bo"})
    assert decided(link_of(store.acting_as("lou"))) == []
    assert store.review.reopen(note.id, digest=edit.digest).text == edit.text
    assert recalled(store, RULE) == [note.id]
    store.memories.erase(note.id)
    assert decided(link_of(store)) == []


def test_without_the_required_role_a_note_is_neither_rejected_nor_made_another_kind(store):
    note = remember(store, RULE, kind="lesson", required_role="legal")
    with pytest.raises(memvouch.Forbidden):
        store.review.reject(note.id, reason="No")
    with pytest.raises(memvouch.Forbidden):
        store.review.revise(note.id, kind="fact")


def test_narrowing_adds_to_the_scope_and_ends_the_note_and_can_never_widen(store, note, clock):
    soon = clock() + timedelta(days=2)
    note = store.review.narrow(note.id, digest=note.digest, scope={"shop": "north"}, until=soon)
    for wider in ({"scope": {"user": "bo"}}, {"until": soon + timedelta(days=1)}, {"scope": ANA}):
        with pytest.raises(memvouch.InvalidInput):
            store.review.narrow(note.id, digest=note.digest, **wider)
    approved = approve(store, note)
    assert (approved.scope, approved.review_at) == (ANA | {"shop": "north"}, soon)

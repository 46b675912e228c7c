"""Undoing an approval, and what becomes of all that it replaced."""

import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.operations.review.decided import decided
from memvouch.operations.review.reopening import reopen_all
from tests.support import ANA, approve, person, recall, released, remember

OLD, NEW = "Always send the invoice by post", "Always send the invoice by courier"


def served(store):
    return [item.text for item in recall(store, "send the invoice").items]


def replacement(store, how, **fields):
    """Give a released memory, and the approved revision that has taken its place."""
    keyed = {"key": "invoice"} if how == "key" else {}
    old = released(store, OLD, risk="instruction", **keyed, **fields)
    if how == "edit":
        return old, approve(store, store.review.revise(old.id, text=NEW))
    return old, released(store, NEW, risk="instruction", **(keyed or {"supersedes": [old.id]}))


@pytest.fixture
def both(store):
    """Someone who may review and release."""
    return person(store, "bea", "reviewer", "releaser")


@pytest.mark.parametrize("how", ["edit", "key", "supersedes"])
def test_what_an_approval_replaced_returns_and_gives_way_again_at_the_next(store, both, how):
    old, new = replacement(store, how)
    assert decided(link_of(store), "courier")[0].replaced == ([] if how == "edit" else [OLD])
    for _ in range(2):
        with store.run("support", scope=ANA) as run:
            assert [item.text for item in run.recall("send the invoice").items] == [NEW]
            again = both.review.reopen(new.id, digest=new.digest)
            assert run.tainted
        assert (served(store), again.text, "back" in again.reason) == ([OLD], NEW, True)
        assert store.memories.get(old.id).review_at <= old.review_at and store.ledger.verify().ok
        new = approve(store, again)
    assert served(store) == [NEW] and store.ledger.verify().ok


@pytest.mark.parametrize("how", ["edit", "key", "supersedes"])
def test_rejecting_after_the_undo_leaves_what_was_there_before(store, both, how):
    _, new = replacement(store, how)
    both.review.reopen(new.id, digest=new.digest)
    both.review.reject(new.id, reason="A slip")
    assert served(store) == [OLD] and store.ledger.verify().ok


@pytest.mark.parametrize("how", ["edit", "key", "supersedes"])
def test_a_reviewer_alone_releases_nothing_by_undoing_and_is_told_what_waits(store, both, how):
    old, new = replacement(store, how)
    again = person(store, "lou", "reviewer").review.reopen(new.id, digest=new.digest)
    assert served(store) == [] and "out of use" in again.reason
    store.memories.reinstate(new.id)
    store.memories.reinstate(old.id)
    assert served(store) == []
    if how == "edit":
        both.memories.rollback(old.id)
    else:
        approve(store, store.review.get(old.id))
    assert served(store) == [OLD] and store.ledger.verify().ok


def test_what_may_have_missed_a_change_of_its_source_is_reviewed_before_it_returns(store, both):
    old, new = replacement(store, "supersedes", depends_on=["billing"])
    both.review.reopen(new.id, digest=new.digest)
    assert served(store) == [] and store.review.get(old.id).text == OLD


@pytest.mark.parametrize("how", ["key", "supersedes"])
@pytest.mark.parametrize("ending", ["revoke", "erase", "forget"])
def test_what_was_taken_back_meanwhile_does_not_return(store, both, how, ending):
    old, new = replacement(store, how)
    with store.run("support", scope=ANA) as run:
        {
            "revoke": lambda: store.memories.revoke(old.id, reason="Wrong"),
            "erase": lambda: store.memories.erase(old.id),
            "forget": lambda: run.forget("post", erase=False),
        }[ending]()
    both.review.reopen(new.id, digest=new.digest)
    assert served(store) == [] and store.ledger.verify().ok


def test_undoing_an_edit_of_the_audience_does_not_go_back_a_wording(store, both):
    _, new = replacement(store, "edit")
    for name in ("owner", "bea", "rita", "remy"):
        store.access.grant(name, audience="billing")
    edit = store.review.revise(new.id, audience=["billing"])
    approve(store, edit)
    both.review.reopen(edit.id, digest=edit.digest)
    assert store.memories.get(new.id).text == NEW


def test_several_decisions_are_undone_together_or_not_at_all(store):
    notes = [remember(store, text, risk="instruction") for text in (OLD, NEW)]
    store.review.reject_all({note.id: note.digest for note in notes}, reason="No")
    store.review.reopen(notes[1].id, digest=notes[1].digest)
    with pytest.raises(memvouch.Conflict):
        reopen_all(link_of(store), {note.id: note.digest for note in notes})
    assert store.memories.get(notes[0].id).state == "rejected"

from memvouch.model.vocabulary import Kind, Origin, Risk, State
from memvouch.rules import repeats
from memvouch.rules.repeats import Repeat
from tests.rules.values import NOW, TICK, content, record


def repeat(state, decided=State.ACTIVE, *, earlier=None, **again):
    before = record(roots=("old",), **earlier or {})
    said = content(**{"roots": ("old", "new")} | again)
    return repeats.on_repeat(before, state, said, decided)


def test_new_evidence_extends_a_date_only_where_no_review_is_needed():
    for state, if_harmless, if_held in [
        (State.ACTIVE, Repeat.CORROBORATE, Repeat.SAME),
        (State.DUE, Repeat.CORROBORATE, Repeat.RESUBMIT),
        (State.PENDING, Repeat.NEW, Repeat.SAME),
        (State.APPROVED, Repeat.SAME, Repeat.SAME),
        (State.SUSPECT, Repeat.SAME, Repeat.SAME),
        (State.SUPERSEDED, Repeat.NEW, Repeat.NEW),
    ]:
        assert (repeat(state), repeat(state, State.PENDING)) == (if_harmless, if_held), state
    assert repeat(State.DUE, State.REJECTED) is Repeat.SAME


def test_saying_it_again_without_news_changes_nothing():
    for state in (State.ACTIVE, State.DUE, State.SUPERSEDED):
        assert repeat(state, roots=("old",)) is repeat(state, origin=Origin.AGENT) is Repeat.SAME
    assert repeat(State.DUE, earlier={"later_roots": ("new",)}) is Repeat.SAME
    assert repeat(State.DUE, earlier={"stale_at": NOW}, observed_at=NOW - TICK) is Repeat.SAME
    assert repeat(State.DUE, earlier={"stale_at": NOW}, observed_at=NOW) is Repeat.CORROBORATE


def test_what_has_ended_is_never_revived_by_a_repeat():
    for state in (State.REJECTED, State.REVOKED, State.LAPSED, State.RETIRED, State.ERASED):
        assert repeat(state) is repeat(state, roots=("old",)) is Repeat.NEW
    assert repeat(State.ACTIVE, earlier={"archived": True}) is Repeat.NEW
    assert repeat(State.ACTIVE, State.REVOKED) is Repeat.NEW
    assert repeat(State.REVOKED, State.REVOKED) is repeat(State.REJECTED, State.REJECTED) is Repeat.SAME


def test_reading_a_document_twice_renews_only_what_is_due():
    assert repeat(State.ACTIVE, kind=Kind.DOCUMENT) is Repeat.SAME
    assert repeat(State.DUE, kind=Kind.DOCUMENT) is Repeat.CORROBORATE


def test_a_reviewer_hears_of_later_evidence_for_a_fresh_keyed_value():
    assert repeat(State.ACTIVE, State.PENDING, key="desk") is Repeat.RESUBMIT
    assert repeat(State.ACTIVE, State.PENDING, key="desk", risk=Risk.INSTRUCTION) is Repeat.SAME
    assert repeat(State.PENDING, State.PENDING, key="desk") is Repeat.SAME

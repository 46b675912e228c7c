from memvouch.model.ledger import Event
from memvouch.model.review import Act, Receipt
from memvouch.model.vocabulary import State
from memvouch.rules.overclaims import evidence_overclaim, overclaim
from tests.rules.values import NOW, record, says_something


def events(history):
    """From words such as `release`, or `release=e` for an event about another digest than `d`."""
    named = (word.partition("=") for word in history.split())
    return [Event(1, NOW, "kim", action, "m", digest or "d", "") for action, _, digest in named]


def overclaims(history, receipts=(), **fields):
    usual = {
        "memory_id": "m",
        "revision": 1,
        "reviewer": "kim",
        "role": "r",
        "policy_version": 1,
        "scope_id": "s",
    }
    receipts = [Receipt(**usual, at=NOW, act=act, digest="d") for act in receipts]
    problem = overclaim(record(**fields), receipts, events(history))
    assert problem is None or says_something(problem)
    return problem is not None


def test_a_row_may_be_in_the_state_that_its_events_give_it_and_in_no_better_one():
    for history, state, better in [
        ("", State.ERASED, State.REVOKED),
        ("write:nonsense", State.ERASED, State.REVOKED),
        ("write:pending", State.PENDING, State.APPROVED),
        ("write:pending approve", State.APPROVED, State.ACTIVE),
        ("write:pending approve revise", State.PENDING, State.APPROVED),
        ("write:pending reject", State.REJECTED, State.PENDING),
        ("write:pending lapse", State.LAPSED, State.PENDING),
        ("write:pending suspend", State.PENDING, State.SUSPECT),
        ("write:active suspend", State.SUSPECT, State.ACTIVE),
        ("write:active suspend", State.SUSPECT, State.DUE),
        ("write:active supersede", State.SUPERSEDED, State.ACTIVE),
        ("write:active retire", State.RETIRED, State.SUPERSEDED),
        ("write:active suspend revoke", State.REVOKED, State.RETIRED),
        ("write:active restrict erase", State.ERASED, State.REVOKED),
    ]:
        assert not overclaims(history, state=state, incidents=("inc",)), history
        assert overclaims(history, state=better, incidents=("inc",)), history
    assert not overclaims("write:active", state=State.REVOKED)


def test_an_overclaim_says_what_the_ledger_has():
    assert "revoked" in overclaim(record(), [], events("write:active revoke"))
    assert "erased" not in overclaim(record(), [], [])


def test_a_decision_on_an_edit_leaves_the_released_revision_serving():
    for start in ("write:active", "write:pending approve release"):
        for decision in ("approve=e", "reject=e", "lapse=e", "repeat=e"):
            assert not overclaims(f"{start} submit:edit=e {decision}")


def test_a_row_cannot_go_back_to_an_earlier_revision():
    for history in ("write:active release=e", "write:active corroborate=e", "write:pending revise=e"):
        assert overclaims(history, state=State.PENDING)
        assert not overclaims(history, state=State.PENDING, digest="e")


def test_a_receipt_needs_its_event_for_that_digest():
    assert not overclaims("write:active", [Act.RELEASE, Act.REJECTION])
    assert not overclaims("write:pending approve release", [Act.APPROVAL, Act.RELEASE])
    assert not overclaims("write:active=c corroborate", [Act.RELEASE])
    assert overclaims("write:active", [Act.APPROVAL])
    assert overclaims("write:active approve=e", [Act.APPROVAL])
    assert overclaims("write:pending", [Act.RELEASE], state=State.PENDING)


def test_a_mark_is_lifted_by_its_own_events_and_no_others():
    recheck, edit = "submit:recheck release", "submit:recheck submit:edit release"
    for event, marks, lifted_by in [
        ("suspend", {"state": State.SUSPECT, "incidents": ("inc",)}, ["clear", "renew", recheck]),
        ("outdate", {"stale_at": NOW}, ["corroborate", "renew", recheck]),
        ("restrict", {"restricted": ("hr",)}, [recheck, edit]),
        ("archive", {"archived": True}, []),
    ]:
        assert not overclaims(f"write:active {event}", **marks)
        for later in ("", "clear", "renew", "corroborate", recheck, edit):
            assert overclaims(f"write:active {event} {later}") is (later not in lifted_by), (event, later)


def test_clearing_one_incident_does_not_clear_another():
    twice = "write:active suspend suspend"
    assert overclaims(twice, state=State.SUSPECT, incidents=("a",))
    assert overclaims(f"{twice} clear", state=State.SUSPECT)
    assert not overclaims(f"{twice} clear", state=State.SUSPECT, incidents=("a",))
    assert not overclaims(f"{twice} clear clear")


def test_evidence_that_was_taken_back_stays_so():
    for state, history, overclaimed in [
        (State.ACTIVE, "restrict", False),
        (State.ACTIVE, "restrict revoke", True),
        (State.REVOKED, "revoke", False),
        (State.ERASED, "revoke", False),
        (State.REVOKED, "revoke erase", True),
    ]:
        assert bool(evidence_overclaim(state, events(history))) is overclaimed

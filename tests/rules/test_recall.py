import pytest

from memvouch.model.vocabulary import Check, Kind, Risk, State
from memvouch.rules import recall
from tests.rules.values import (
    ANA,
    ANA_IN_SHOP,
    BEN,
    NOW,
    TICK,
    day,
    known,
    reader,
    record,
    says_something,
)


def stopped_at(memory, *sources, **asking):
    stop = recall.judge(memory, known(*sources), reader(**asking))
    assert stop is None or (stop.check in tuple(Check) and says_something(stop.reason))
    return stop and stop.check


def test_a_memory_reaches_no_run_outside_its_scope_audience_or_use():
    for fields, asking, check in [
        ({}, {"scope": ANA}, None),
        ({}, {"scope": BEN}, Check.PERMISSION),
        ({"scope": ANA_IN_SHOP}, {"scope": ANA}, Check.PERMISSION),
        ({"audience": ("hr",)}, {"labels": ["hr"]}, None),
        ({"audience": ("hr",)}, {"labels": ["hr", "legal"]}, None),
        ({"audience": ("hr",)}, {}, Check.PERMISSION),
        ({"audience": ("hr",), "restricted": ("legal",)}, {"labels": ["hr"]}, Check.PERMISSION),
        ({"uses": ("audit",)}, {"use": "audit"}, None),
        ({"uses": ("audit",)}, {}, Check.PERMISSION),
        ({"uses": ()}, {}, Check.PERMISSION),
    ]:
        assert stopped_at(record(**fields), **asking) is check, (fields, asking)


def test_the_checks_run_in_their_order():
    wrong = {"review_at": NOW, "stale_at": NOW, "about": {"order": "17"}}
    assert stopped_at(record(**wrong, audience=("hr",)), about={"order": "42"}) is Check.PERMISSION
    assert stopped_at(record(**wrong), about={"order": "42"}) is Check.FRESHNESS


def test_only_an_active_memory_reaches_a_model_and_the_reason_names_its_state():
    for state in set(State) - {State.ACTIVE}:
        memory = record(state=state, held_key_until=day(1))
        assert stopped_at(memory) is Check.FRESHNESS
        assert state in recall.judge(memory, {}, reader()).reason
    assert "archived" in recall.judge(record(archived=True), {}, reader()).reason


def test_an_active_row_is_withheld_unless_it_is_released_intact_and_fresh():
    assert stopped_at(record(review_at=NOW + TICK, depends_on={"pkg": "2"}), sources={"pkg": "2"}) is None
    for fields in [
        {"released": False},
        {"intact": False},
        {"archived": True},
        {"incidents": ("inc",)},
        {"review_at": NOW, "kind": Kind.LESSON},
        {"review_at": None},
        {"stale_at": NOW},
        {"depends_on": {"pkg": "1"}},
    ]:
        assert stopped_at(record(**fields), sources={"pkg": "2"}) is Check.FRESHNESS, fields


@pytest.mark.parametrize("kind", [Kind.FACT, Kind.PREFERENCE, Kind.MESSAGE, Kind.DOCUMENT])
def test_past_its_date_only_what_is_harmless_goes_on_to_be_asked_about(kind):
    due = {"kind": kind, "review_at": NOW}
    assert stopped_at(record(**due)) is None
    for fields in [
        {"risk": Risk.INSTRUCTION},
        {"kind": Kind.INFERENCE},
        {"review_at": None},
        {"stale_at": NOW},
        {"expires_at": NOW},
    ]:
        assert stopped_at(record(**due | fields)) is Check.FRESHNESS, fields


def test_as_of_gives_a_keys_value_only_for_the_time_that_it_held():
    earlier = record(state=State.SUPERSEDED, since=day(-9), observed_at=day(-7), held_key_until=day(-5))
    assert stopped_at(earlier, as_of=day(-9)) is stopped_at(earlier, as_of=day(-5) - TICK) is None
    for as_of in (None, day(-9) - TICK, day(-5)):
        assert stopped_at(earlier, as_of=as_of) is Check.FRESHNESS
    assert stopped_at(record(), as_of=day(-5)) is None


def test_as_of_is_no_way_back_to_what_ended_had_expired_or_steers():
    for fields in [
        {"state": State.REVOKED, "held_key_until": NOW},
        {"state": State.SUPERSEDED},
        {"state": State.SUPERSEDED, "held_key_until": NOW, "incidents": ("inc",)},
        {"review_at": day(-5), "expires_at": day(-5)},
        {"review_at": day(-1), "risk": Risk.INSTRUCTION},
        {"review_at": day(-1), "kind": Kind.LESSON},
    ]:
        assert stopped_at(record(**fields), as_of=day(-5)) is Check.FRESHNESS, fields


def test_a_summary_shows_nothing_of_a_source_that_the_run_may_not_see():
    for hidden in [{"scope": BEN}, {"restricted": ("hr",)}, {"uses": ("audit",)}]:
        source = record("source", **hidden)
        assert stopped_at(record(derived_from=("lost", "source")), source) is Check.PERMISSION
        assert stopped_at(record(derived_from=("source",), reviewed=True), source) is None


def test_a_summary_falls_with_its_source():
    summary = record(derived_from=("source",))
    assert stopped_at(summary, record("source")) is None
    assert stopped_at(summary) is Check.FRESHNESS
    for fields in [{"review_at": NOW}, {"state": State.ERASED, "scope": BEN}, {"depends_on": {"pkg": "1"}}]:
        assert stopped_at(summary, record("source", **fields), sources={"pkg": "2"}) is Check.FRESHNESS


def test_only_a_contradicting_identifier_makes_a_memory_irrelevant():
    asked = {"item": "1", "order": "42"}
    for about in ({}, {"order": "42"}, {"ticket": "17"}):
        assert stopped_at(record(about=about), about=asked) is None
    assert stopped_at(record(about={"item": "1", "order": "17"}), about=asked) is Check.RELEVANCE

import pytest

from memvouch.rules.continuity import Era, Promotion, break_between


@pytest.mark.parametrize(
    ("now", "had_target", "streamed", "cause"),
    [
        (Era("a", 2), False, False, None),
        (Era("a", 2), True, False, None),
        (Era("a", 3), False, True, None),
        (Era("a", 3), True, True, "point in time"),
        (Era("a", 3), False, False, "promoted"),
        (Era("a", 4), False, True, "promoted"),
        (Era("a", 1), False, True, "promoted"),
        (Era("b", 2), False, True, "dump"),
    ],
)
def test_only_the_same_era_or_one_failover_to_a_streaming_standby_carries_on(
    now, had_target, streamed, cause
):
    found = break_between(Era("a", 2), now, Promotion(had_target, streamed))
    assert found is None if cause is None else cause in found

import pytest

from memvouch.model.errors import FormatTooNew, InvalidInput, LimitExceeded
from memvouch.model.policy import Life, Policy, Review, Write
from memvouch.rules.policy import agrees_with, policy_from, succeeding
from tests.rules.values import refusal


def test_each_profile_differs_from_the_default_only_as_documented():
    assert policy_from({}) == Policy()
    assert policy_from({"profile": "solo"}) == Policy(
        profile="solo",
        life=Life(steering=365, verified_lesson=365),
        write=Write(release_verified_lessons=True),
    )
    assert policy_from({"profile": "strict"}) == Policy(
        profile="strict", write=Write(review_everything=True), review=Review(approve_own_revision=False)
    )


def test_a_setting_overrides_its_profile_and_leaves_the_rest_of_its_section():
    policy = policy_from(
        {"profile": "strict", "review": {"lapse_days": 7}, "write": {"review_everything": False}}
    )
    assert (policy.review, policy.write) == (Review(lapse_days=7, approve_own_revision=False), Write())


def test_a_misspelt_setting_does_not_pass_for_an_absent_one():
    for settings in (
        {"profile": "lax"},
        {"write": {"review_everthing": True}},
        {"profile": "strict", "write": 1},
    ):
        with pytest.raises(InvalidInput, match=r"^team\.toml"):
            policy_from(settings, "team.toml")


def test_a_policy_from_a_later_memvouch_is_refused_as_such():
    assert policy_from({"schema_version": 1}) == Policy()
    with pytest.raises(FormatTooNew, match=r"team\.toml"):
        policy_from({"schema_version": 2, "new_section": {}}, "team.toml")


def test_no_policy_makes_a_waiver_last():
    assert refusal(policy_from, {"life": {"waiver": 3.1}}) is LimitExceeded
    assert refusal(policy_from, {"review": {"waiver_renewals": 3}}) is LimitExceeded


@pytest.mark.parametrize(
    ("stored", "agrees"),
    [
        ({"life": {"steering": 90, "verified_lesson": 30}}, True),
        ({"life": {"steering": 200}}, False),
        ({"write": {"release_verified_lessons": False}}, False),
    ],
)
def test_a_profile_opens_a_store_that_kept_its_shorter_periods(stored, agrees):
    current = succeeding(policy_from({"profile": "solo", **stored}), None)
    assert agrees_with(policy_from({"profile": "solo"}), current) == agrees

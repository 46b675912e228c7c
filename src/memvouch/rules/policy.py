"""The ready profiles, and how a team's settings are laid over one."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from memvouch.model.fields import checked, require_readable
from memvouch.model.policy import Policy
from memvouch.rules.traces import ROUTINE_DAYS

PROFILES: Mapping[str, Mapping[str, Mapping[str, Any]]] = {
    "default": {},
    "strict": {"write": {"review_everything": True}, "review": {"approve_own_revision": False}},
    "solo": {
        "write": {"release_verified_lessons": True},
        # One person answers for every review, and some of their chores come round only once a quarter.
        "life": {"steering": 365, "verified_lesson": 365},
    },
}


def policy_from(settings: Mapping[str, Any], what: str = "The policy") -> Policy:
    """What the settings leave out comes from the profile that they name, or else the default one."""
    require_readable(settings.get("schema_version"), Policy().schema_version, what)
    merged = dict(settings)
    for section, values in PROFILES[checked(settings, Policy, what).profile].items():
        merged[section] = {**values, **settings.get(section, {})}
    return checked(merged, Policy, what)


def succeeding(policy: Policy, current: Policy | None) -> Policy:
    """One that is silent on routine traces keeps the period in force, so no upgrade starts deleting them."""
    if policy.retention.routine_trace_days is not None:
        return policy
    days = ROUTINE_DAYS if current is None else current.retention.routine_trace_days
    return replace(policy, retention=replace(policy.retention, routine_trace_days=days))


def agrees_with(policy: Policy, current: Policy) -> bool:
    """Say whether a store has the policy that its opener expects.

    A store keeps its periods when a profile's grow longer, and that profile still opens it.
    """
    lengthened, usual = PROFILES[policy.profile].get("life", {}), Policy().life
    kept = {
        name: getattr(usual, name)
        for name, days in lengthened.items()
        if (getattr(policy.life, name), getattr(current.life, name)) == (days, getattr(usual, name))
    }
    return succeeding(replace(policy, life=replace(policy.life, **kept)), current) == current

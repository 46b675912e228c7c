"""The policy that a store keeps, and its versions."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from typing import Any

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.engine.registers import POLICIES
from memvouch.engine.unit import Unit
from memvouch.model.access import Duty
from memvouch.model.errors import InvalidInput, LimitExceeded, StoreCorrupt
from memvouch.model.files import path_from, read_text
from memvouch.model.ids import digest_of
from memvouch.model.policy import Policy, PolicyVersion
from memvouch.rules.policy import PROFILES, policy_from, succeeding
from memvouch.storage.database import encode

PolicySource = str | PathLike[str] | Mapping[str, Any] | Policy


def read_policy(source: PolicySource) -> Policy:
    """From the name of a profile, the path of a TOML file, or the settings themselves."""
    if isinstance(source, Policy):
        return source
    if isinstance(source, Mapping):
        return policy_from(source)
    if not isinstance(source, str | PathLike):
        raise InvalidInput(f"A policy is one of {', '.join(PROFILES)}, or the path of a TOML file.")
    if source in PROFILES:
        return policy_from({"profile": source})
    if isinstance(source, str) and source.isalpha() and not path_from(source).exists():
        raise InvalidInput(f"There is no profile or file {source!r}. The profiles are {', '.join(PROFILES)}.")
    if not (settings := read_settings(source)):
        raise InvalidInput(f'{source} is empty. For the defaults, write profile = "default".')
    return policy_from(settings, str(source))


def read_settings(path: str | PathLike[str]) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    # Not only TOMLDecodeError: a number with thousands of digits raises a plain ValueError.
    except ValueError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise LimitExceeded(f"{path} is nested too deeply. Check that it is the right file.") from None


@operation("policy.get", Duty.INSPECT)
def get(context: Context) -> Policy:
    """The policy in force."""
    with context.reading() as unit:
        return unit.policy


@operation("policy.history", Duty.INSPECT)
def history(context: Context) -> list[PolicyVersion]:
    """Every version, oldest first. Receipts and traces name them by number."""
    with context.reading() as unit:
        return sorted(POLICIES.all(unit.tx), key=lambda stored: stored.version)


@operation("policy.apply", Duty.ADMINISTER)
def apply(context: Context, policy: Policy) -> PolicyVersion:
    """Put a policy in force as a new version. Memories keep the dates that they have."""
    with context.writing() as unit:
        unit.require({})
        # An unreadable policy must not stop the one that replaces it.
        with suppress(StoreCorrupt):
            current = POLICIES.get(unit.tx, str(unit.tenant.policy_version))
            if current is not None and current.policy == (policy := succeeding(policy, current.policy)):
                return current
        return put_in_force(unit, policy)


def put_in_force(unit: Unit, policy: Policy) -> PolicyVersion:
    unit.tenant.policy_version += 1
    stored = PolicyVersion(unit.tenant.policy_version, policy, unit.caller.name)
    POLICIES.put(unit.tx, str(stored.version), stored, unit.now)
    unit.log("apply_policy", str(stored.version), digest_of(encode(policy)))
    return stored

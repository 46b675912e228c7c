"""The groups of methods for running a store as a service."""

from memvouch.api.methods import Method, Namespace, Style
from memvouch.operations.admin import keys
from memvouch.operations.inspect import health


class Keys(Namespace[Style]):
    """API keys, by which a server knows its callers."""

    create = Method(keys.create)
    list = Method(keys.list_keys)
    revoke = Method(keys.revoke)


class Health(Namespace[Style]):
    """How the store is doing."""

    status = Method(health.status)
    damaged = Method(health.damaged)

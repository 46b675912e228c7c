"""The groups of methods for running a store as a service."""

from memvouch.api.methods import Namespace, Style


class Keys(Namespace[Style]):
    """API keys."""


class Health(Namespace[Style]):
    """How the store is doing."""

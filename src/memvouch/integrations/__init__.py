"""Adapters for the agents that people run. Each is thin: the gate and the checks are the core's."""

"""Reads what a text would do if a model were given it."""

from memvouch.language.risk.reader import RiskReader

__all__ = ["RiskReader"]

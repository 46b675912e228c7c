"""Reads what a text would do if a model were given it."""

from memvouch.understanding.risk.llm import llm_reader
from memvouch.understanding.risk.reader import RiskReader

__all__ = ["RiskReader", "llm_reader"]

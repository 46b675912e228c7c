"""Evaluating a change before it is released: the same agent with and without it, on shadow stores."""

from memvouch.evaluation.agents import Answer, Command, Task
from memvouch.evaluation.drafting import draft
from memvouch.evaluation.exports import to_dspy, write_dataset
from memvouch.evaluation.harness import check, evaluate, report_of
from memvouch.evaluation.improving import Improved, improve
from memvouch.evaluation.report import Attempt, Report
from memvouch.evaluation.suites import Suite, load_suite, split

__all__ = [
    "Answer",
    "Attempt",
    "Command",
    "Improved",
    "Report",
    "Suite",
    "Task",
    "check",
    "draft",
    "evaluate",
    "improve",
    "load_suite",
    "report_of",
    "split",
    "to_dspy",
    "write_dataset",
]

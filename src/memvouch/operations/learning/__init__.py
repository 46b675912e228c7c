"""Feedback, evaluations, releases and training."""

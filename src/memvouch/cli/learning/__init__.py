"""Commands for feedback, evaluations, releases and training."""

"""The groups of methods for learning: feedback, evaluations, releases and training."""

from memvouch.api.methods import Method, Namespace, Style
from memvouch.workflows import feedback


class Feedback(Namespace[Style]):
    """What became of runs, and where a lesson was lost."""

    label = Method(feedback.label)
    get = Method(feedback.get)
    list = Method(feedback.list_feedback)
    counts = Method(feedback.counts)
    usage = Method(feedback.usage)

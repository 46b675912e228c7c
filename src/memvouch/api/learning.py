"""The groups of methods for learning: feedback, evaluations, releases and training."""

from memvouch.api.methods import Method, Namespace, Style
from memvouch.operations.inspect import traces
from memvouch.operations.learning import (
    cases,
    diagnosis,
    evaluations,
    feedback,
    past_runs,
    regressions,
    releases,
    training,
)


class Feedback(Namespace[Style]):
    """What became of runs, and where a lesson was lost."""

    label = Method(feedback.label)
    get = Method(feedback.get)
    list = Method(feedback.list_feedback)
    counts = Method(feedback.counts)
    usage = Method(feedback.usage)
    diagnose = Method(diagnosis.diagnose)


class Evaluations(Namespace[Style]):
    """Recorded evaluations. `memvouch.evaluation.evaluate` runs one."""

    get = Method(evaluations.get)
    list = Method(evaluations.list_evaluations)
    past_runs = Method(past_runs.past_runs)
    measure = Method(regressions.measure)
    add_case = Method(cases.add_case)
    remove_case = Method(cases.remove_case)
    cases = Method(cases.list_cases)


class Releases(Namespace[Style]):
    """Versions of prompts, runbooks, example batches, memory policy and models."""

    propose = Method(releases.propose)
    propose_examples = Method(releases.propose_examples)
    propose_policy = Method(releases.propose_policy)
    get = Method(releases.get)
    list = Method(releases.list_releases)
    approve = Method(releases.approve)
    reject = Method(releases.reject)
    promote = Method(releases.promote)
    rollback = Method(releases.rollback)
    compare_runs = Method(traces.compare_runs)


class Training(Namespace[Style]):
    """Proposals to train a model, their datasets, and the models made from them."""

    propose = Method(training.propose)
    get = Method(training.get)
    list = Method(training.list_proposals)
    preview = Method(training.preview)
    approve = Method(training.approve)
    reject = Method(training.reject)
    export = Method(training.export)
    propose_model = Method(training.propose_model)
    lineage = Method(training.entered)

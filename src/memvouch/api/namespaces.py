"""The groups of methods on a store."""

from memvouch.api import candidate_file, maintenance, probes
from memvouch.api.methods import Method, Namespace, Style
from memvouch.operations.admin import grants, keys, policy
from memvouch.operations.inspect import browse, health, ledger, traces
from memvouch.operations.learning import (
    cases,
    diagnosis,
    evaluations,
    feedback,
    improvements,
    past_runs,
    regressions,
    releases,
    training,
)
from memvouch.operations.lifecycle import erasure, incidents, restriction, retention, revocation, withholding
from memvouch.operations.recall import actions
from memvouch.operations.review import (
    background,
    corrections,
    decisions,
    edits,
    reopening,
    review_queue,
    rollback,
)


class Memories(Namespace[Style]):
    """Look at memories, and take them back."""

    get = Method(browse.get)
    list = Method(browse.list_memories)
    history = Method(browse.history)
    evidence = Method(browse.evidence)
    derived = Method(browse.derived)
    exposures = Method(browse.exposures)
    why = Method(traces.why)
    correct = Method(corrections.correct)
    restrict = Method(restriction.restrict)
    source_changed = Method(restriction.source_changed)
    recheck = Method(probes.recheck)
    withhold = Method(withholding.withhold)
    reinstate = Method(withholding.reinstate)
    rollback = Method(rollback.rollback)
    revoke = Method(revocation.revoke)
    archive = Method(retention.archive)
    erase = Method(erasure.erase)
    export = Method(erasure.export)


class Review(Namespace[Style]):
    """Decide on what waits."""

    queue = Method(review_queue.queue)
    get = Method(review_queue.get)
    approved = Method(review_queue.approved)
    defects = Method(review_queue.defects)
    improvements = Method(improvements.list_improvements)
    override = Method(decisions.override)
    background = Method(background.background)
    approve = Method(decisions.approve)
    approve_all = Method(decisions.approve_all)
    vouch = Method(decisions.vouch)
    release = Method(decisions.release)
    reject = Method(decisions.reject)
    reject_all = Method(decisions.reject_all)
    revise = Method(edits.revise)
    misread = Method(edits.misread)
    narrow = Method(edits.narrow)
    reopen = Method(reopening.reopen)
    submit = Method(candidate_file.submit)
    export = Method(candidate_file.export)


class Actions(Namespace[Style]):
    """Approve guarded actions."""

    requests = Method(actions.requests)
    approve = Method(actions.approve)
    reject = Method(actions.reject)


class Access(Namespace[Style]):
    """Audience labels and roles."""

    grant = Method(grants.grant)
    withdraw = Method(grants.withdraw)
    list = Method(grants.list_grants)


class Incidents(Namespace[Style]):
    """From runs that went wrong to the memories that they were given."""

    open = Method(incidents.open_incident)
    clear = Method(incidents.clear)
    get = Method(incidents.get)
    list = Method(incidents.list_incidents)


class FollowUps(Namespace[Style]):
    """What runs did after they were given a memory that was then revoked."""

    list = Method(revocation.list_follow_ups)
    close = Method(revocation.close_follow_up)


class Traces(Namespace[Style]):
    """What runs were given, wrote and did."""

    get = Method(traces.get)
    runs = Method(traces.list_runs)


class Policies(Namespace[Style]):
    """The policy and its versions."""

    get = Method(policy.get)
    history = Method(policy.history)
    apply = Method(maintenance.apply_policy)


class Ledger(Namespace[Style]):
    """The hash chain of governance events."""

    verify = Method(ledger.verify)
    checkpoint = Method(ledger.checkpoint)
    events = Method(ledger.events)


class Maintenance(Namespace[Style]):
    """Upkeep of the store."""

    sweep = Method(retention.sweep)
    reindex = Method(maintenance.reindex)
    backup = Method(maintenance.backup)
    restore = Method(maintenance.restore)
    export = Method(maintenance.export)
    load = Method(maintenance.load)


class Keys(Namespace[Style]):
    """API keys, by which a server knows its callers."""

    create = Method(keys.create)
    list = Method(keys.list_keys)
    revoke = Method(keys.revoke)


class Health(Namespace[Style]):
    """How the store is doing."""

    status = Method(health.status)
    damaged = Method(health.damaged)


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

"""Examples, made from runs that a person labelled. Each is kept as evidence of its run, so that erasing the
run, or taking back anything that it was given or observed, reaches the example too."""

from collections.abc import Mapping

from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.feedback import Reporter
from memvouch.model.memory import Evidence
from memvouch.model.run import FeedbackStep, RecallStep, RunInfo, Step
from memvouch.model.vocabulary import Origin
from memvouch.operations.learning import assessments
from memvouch.operations.learning.live_releases import example_from
from memvouch.rules import feedback, training
from memvouch.rules.scope import contains
from memvouch.storage import lineage, runs
from memvouch.storage.database import encode
from memvouch.text.personal import mask_personal


def make_examples(unit: Unit, scope: Mapping[str, str], *, for_training: bool = False) -> list[Evidence]:
    """One for each labelled run in the scope that has a request and a response to learn from."""
    labelled = assessments.unerased_runs(unit, assessments.ASSESSED.all(unit.tx, assessments.LABELLED))
    made = (_example(unit, run, for_training) for run in labelled if contains(run.scope, scope))
    return [example for example in made if example is not None]


def may_still_train(unit: Unit, example: Evidence) -> bool:
    """Whether its run would make this same example now. A person can take a label back."""
    found = (_content(unit, run, for_training=True) for run in runs.load_all(unit.tx, [example.run_id]))
    return any(content is not None and content[0] == example.text for content in found)


def warnings_for(examples: list[Evidence]) -> list[str]:
    corrected = any(example_from(item.id, item.text).corrected for item in examples)
    return [training.ONLY_SUCCESSES] if examples and not corrected else []


def _is_label(step: Step) -> bool:
    return isinstance(step, FeedbackStep) and step.reporter is Reporter.PERSON


def _example(unit: Unit, run: RunInfo, for_training: bool) -> Evidence | None:
    if (content := _content(unit, run, for_training)) is None:
        return None
    text, sources = content
    example = Evidence(
        id=ids.new_id(ids.EVIDENCE),
        text=text,
        origin=Origin.AGENT,
        at=unit.now,
        run_id=run.id,
        scope=run.scope,
    )
    lineage.save_evidence(unit.tx, example)
    lineage.link(unit.tx, sources, example.id)
    return example


def _content(unit: Unit, run: RunInfo, for_training: bool) -> tuple[str, list[str]] | None:
    """The text of a run's example, and the ids of all that it may repeat."""
    steps = [step for _, _, step in runs.steps_of(unit.tx, [run.id])]
    # What was reported after the last label is nothing that a person has seen.
    while steps and not _is_label(steps[-1]):
        steps.pop()
    reports = [step for step in steps if isinstance(step, FeedbackStep)]
    assessment = feedback.assess(run.id, assessments.assessments_of(unit, [run.id])[0].retrieved, reports)
    by_people = feedback.assess(run.id, [], list(filter(_is_label, reports))).findings
    queries = (step.query for step in steps if isinstance(step, RecallStep) and step.query)
    request = assessment.findings.request or next(queries, None)
    response = training.response_to_learn(assessment, by_people)
    given = unit.records(assessment.retrieved)
    observed = lineage.load_evidence(unit.tx, lineage.evidence_ids_of(unit.tx, [run.id]))
    states = [*(unit.state_of(record)[0] for record in given), *(item.state for item in observed)]
    if not (request and response and training.may_be_shared(run, states)):
        return None
    if for_training and not training.example_may_train(by_people, given):
        return None
    people = training.people_in(unit.policy.privacy, run, (record.content for record in given))
    fields = {
        "request": mask_personal(request, people),
        "response": mask_personal(response, people),
        "corrected": by_people.better_response is not None,
    }
    return encode(fields), [*assessment.retrieved, *(item.id for item in observed)]

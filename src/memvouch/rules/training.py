"""What may become an example or training data. Nothing is eligible unless someone has said so."""

from collections.abc import Iterable, Sequence

from memvouch.model import ids
from memvouch.model.feedback import Assessment, Grade, Labels
from memvouch.model.memory import Content, Record
from memvouch.model.policy import Privacy
from memvouch.model.run import RunInfo
from memvouch.model.vocabulary import State
from memvouch.rules import life

ONLY_SUCCESSES = "Every example is a run that went well. Add some where a person corrected the response."


def not_unlearned(reached: Sequence[str]) -> str:
    """What a report of a revocation or an erasure says of where the text has already gone."""
    datasets, models = ids.of_kind(ids.DATASET, reached), ids.of_kind(ids.MODEL, reached)
    notices = []
    if datasets:
        notices.append(
            f"It entered the datasets {', '.join(datasets)}. memvouch no longer serves or exports it, "
            "but copies that were already exported still hold it."
        )
    if models:
        notices.append(
            f"The models {', '.join(models)} were trained on those, and have not unlearned it. "
            "Roll them back, or train again without it."
        )
    return " ".join(notices)


def response_to_learn(assessment: Assessment, by_people: Labels) -> str | None:
    """The response that a person wrote, or the run's own where a person called it helpful and all went well."""
    if by_people.better_response:
        return by_people.better_response
    findings = assessment.findings
    went_wrong = (
        assessment.grade is Grade.FAIL
        or findings.diagnosis_correct is False
        or findings.correction is not None
        or any(use.misapplied for use in assessment.uses)
    )
    return findings.response if by_people.helpful and not went_wrong else None


def may_be_shared(run: RunInfo, given: Iterable[State]) -> bool:
    """An example reaches other people's runs, so its own must have seen nothing restricted or discredited."""
    return not run.erased and not run.labels and life.DISCREDITED.isdisjoint(given)


def example_may_train(by_people: Labels, given: Iterable[Record]) -> bool:
    """A response may repeat what its run was given, so all of that must be eligible too."""
    return by_people.training_eligible is True and all(record.content.training_eligible for record in given)


def memory_may_train(record: Record, state: State, sources: Iterable[Record | None]) -> bool:
    return (
        state is State.ACTIVE
        and record.content.training_eligible
        and not (
            record.audience
            or record.marks.archived
            or record.marks.forgotten
            or life.is_waiver(record.content)
        )
        and all(source is not None and source.content.training_eligible for source in sources)
    )


def people_in(privacy: Privacy, run: RunInfo | None, contents: Iterable[Content]) -> set[str]:
    """The names that the store knows to be people's."""
    pairs, names = ([run.scope], {run.requester}) if run else ([], set())
    for content in contents:
        pairs += [content.scope, content.about]
        names.add(content.speaker)
    names.update(found.get(key) for found in pairs for key in privacy.person_keys)
    return {name for name in names if name}


def question_for(content: Content) -> str:
    """The user's turn for a memory, which holds only the answer."""
    if situation := content.conditions.get("applies_when"):
        return f"What applies in this situation: {situation}"
    subject = ", ".join(f"{name} {value}" for name, value in (content.scope | content.about).items())
    return f"What is the {content.key} for {subject}?" if content.key else f"What is known about {subject}?"

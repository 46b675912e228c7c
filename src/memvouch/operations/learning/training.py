"""Training as a release of its own: a proposal, the data owner's approval, an export, and the model made from it."""

from collections.abc import Sequence

import msgspec

from memvouch.engine.context import Context
from memvouch.engine.operation import operation, operation_taking
from memvouch.engine.unit import Unit
from memvouch.model import ids
from memvouch.model.access import Duty
from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.fields import Name, Names, Reason
from memvouch.model.memory import Record
from memvouch.model.releases import USUAL_CANARY, Canary, Release, ReleaseKind, Slug
from memvouch.model.training import Dataset, Proposal, TrainingCase, TrainingLineage, TrainingRecord, Turn
from memvouch.model.vocabulary import State
from memvouch.operations.learning import examples, live_releases, proposals, versions
from memvouch.operations.learning.ancestry import ancestry_of
from memvouch.operations.learning.assessments import assessments_of
from memvouch.operations.learning.proposals import Filed, reach
from memvouch.rules import splits
from memvouch.rules import training as rules
from memvouch.rules.lineage import ancestors
from memvouch.rules.releases import require_not_author
from memvouch.rules.rendering import render
from memvouch.storage import lineage, memories, runs
from memvouch.text.credentials import mask_credentials, mask_data
from memvouch.text.personal import mask_personal


@operation_taking(TrainingCase, "training.propose", Duty.OPERATE)
def propose(context: Context, case: TrainingCase) -> Proposal:
    """Propose training on the eligible memories and labelled runs of a scope, as they are now.

    A memory is eligible if it is active, has no audience, is no waiver, and it and all its sources are
    `training_eligible`. A run is eligible if a person labelled it so, and every memory that it was given is
    `training_eligible`.

    The proposal's words are destroyed by erasing one of its records, its scope, a person whom they name, or its
    `evidence`. It can then not be approved. Revoking or erasing its `evidence` also ends one that was.
    """
    case = msgspec.convert(mask_data(msgspec.to_builtins(case)), TrainingCase)
    with context.writing() as unit:
        unit.require({})
        dataset_id, salt = ids.new_id(ids.DATASET), ids.new_salt()
        made = examples.make_examples(unit, case.scope, for_training=True)
        in_scope = list(memories.scan(unit.tx, unit.names, scope=case.scope, states=[State.ACTIVE]))
        digests = {record.id: record.digest for record in in_scope if _is_eligible(unit, record)}
        digests |= {example.id: live_releases.text_digest(salt, example.text) for example in made}
        incidents = _incidents(unit, list(digests))
        if len(set(incidents.values())) < 2:
            raise InvalidInput(
                f"{len(digests)} records are eligible, and a holdout needs those of two incidents or more. "
                "Mark memories, or label runs, as `training_eligible`."
            )
        proposal = Proposal(
            id=dataset_id,
            digest="",
            state="pending",
            case=None,
            dataset_version=case.dataset_version,
            suite=case.suite,
            records=list(digests),
            evidence=versions.keep_text(unit, dataset_id, "A training proposal.").id,
            author=unit.caller.name,
            proposed_at=unit.now,
            warnings=examples.warnings_for(made),
        )
        held_out = splits.held_out_incidents(list(incidents.values()), case.holdout, salt)
        filed = Filed(proposal=proposal, salt=salt, digests=digests, incidents=incidents, held_out=held_out)
        return proposals.add(unit, filed, case)


@operation("training.get", Duty.INSPECT)
def get(context: Context, id: Name) -> Proposal:
    """A training proposal, and the records that it covers."""
    with context.reading() as unit:
        return reach(unit, id).proposal


@operation("training.list", Duty.INSPECT)
def list_proposals(context: Context) -> list[Proposal]:
    """Every training proposal, newest first."""
    with context.reading() as unit:
        return [filed.proposal for filed in proposals.visible(unit)]


@operation("training.approve", Duty.OWN_DATA)
def approve(context: Context, id: Name, *, digest: Name) -> Proposal:
    """As the data owner, approve exactly this proposal with these records."""
    with context.writing() as unit:
        filed = reach(unit, id)
        proposals.require_digest(unit, filed, digest)
        require_not_author(filed.proposal.author, unit.caller, unit.roles({}), "approve")
        if _require_state(filed, "pending", "approved", "exported") != "pending":
            return filed.proposal
        if filed.proposal.case is None:
            raise Conflict(f"The words of {id} were erased, so nobody can weigh it. Make a new proposal.")
        return proposals.save(unit, filed, state="approved", decided_by=unit.caller.name)


@operation("training.reject", Duty.OWN_DATA)
def reject(context: Context, id: Name, *, reason: Reason) -> Proposal:
    """As the data owner, turn down a proposal that has not been exported."""
    with context.writing() as unit:
        filed = reach(unit, id)
        if _require_state(filed, "pending", "approved", "rejected") == "rejected":
            return filed.proposal
        return proposals.save(
            unit, filed, state="rejected", decided_by=unit.caller.name, reason=mask_credentials(reason)
        )


@operation("training.preview", Duty.OWN_DATA)
def preview(context: Context, id: Name) -> Dataset:
    """What an export would hold, for the data owner to read before deciding. Nothing is recorded."""
    with context.reading() as unit:
        return _dataset(unit, reach(unit, id))


@operation("training.export", Duty.OWN_DATA)
def export(context: Context, id: Name) -> Dataset:
    """The approved records that are still eligible, masked. From now on a revocation names this dataset."""
    with context.writing() as unit:
        filed = reach(unit, id)
        proposals.require_digest(unit, filed, filed.proposal.digest)
        _require_state(filed, "approved", "exported")
        dataset = _dataset(unit, filed)
        lineage.link(unit.tx, [record.id for record in (*dataset.train, *dataset.holdout)], id)
        proposals.save(unit, filed, state="exported")
        return dataset


@operation("training.propose_model", Duty.OPERATE)
def propose_model(
    context: Context,
    name: Slug,
    model: Name,
    *,
    dataset: Name,
    fallback: Name,
    agents: Names = (),
    canary: Canary = USUAL_CANARY,
) -> Release:
    """Record a model that was trained on an exported dataset, as a release. Runs get `fallback` until it is live.

    Its suite needs `regression`, `refusal` and `unfamiliar` cases, and nothing that it was trained on.
    """
    with context.writing() as unit:
        _require_state(reach(unit, dataset), "exported")
        if fallback == model:
            raise InvalidInput("A model cannot be its own fallback. Name the one that runs use now.")
        version = versions.add(
            unit, name, ReleaseKind.MODEL, model, agents, canary, fallback=fallback, dataset=dataset
        )
        lineage.link(unit.tx, [dataset], version.manifest.id)
        return versions.view(unit, version)


@operation("training.lineage", Duty.INSPECT)
def entered(context: Context, id: Name) -> TrainingLineage:
    """The datasets and models that a memory, or anything derived from it, has entered."""
    with context.reading() as unit:
        reached = lineage.with_descendants(unit.tx, [unit.reach(id).id])
    datasets, models = ids.of_kind(ids.DATASET, reached), ids.of_kind(ids.MODEL, reached)
    return TrainingLineage(datasets=datasets, models=models, notice=rules.not_unlearned(reached))


def _require_state(filed: Filed, *allowed: str) -> str:
    if (state := filed.proposal.state) not in allowed:
        advice = {"pending": "The data owner must approve it first.", "approved": "Export it first."}
        raise Conflict(f"{filed.proposal.id} is {state}. {advice.get(state, 'Make a new proposal.')}")
    return state


def _is_eligible(unit: Unit, record: Record) -> bool:
    if not record.content.training_eligible:
        return False
    state, _ = unit.state_of(record)
    return rules.memory_may_train(record, state, (source for source, _, _ in ancestors(record, unit.known)))


def _incidents(unit: Unit, record_ids: Sequence[str]) -> dict[str, int]:
    """Records that say the same are one incident, too, as are a memory and a run that followed it."""
    origins = ancestry_of(unit, record_ids)
    texts = {record.id: record.content.text for record in unit.records(ids.of_kind(ids.MEMORY, record_ids))}
    for item in lineage.load_evidence(unit.tx, ids.of_kind(ids.EVIDENCE, record_ids)):
        texts[item.id] = live_releases.example_from(item.id, item.text).request
        origins[item.id].update(*ancestry_of(unit, assessments_of(unit, [item.run_id])[0].followed).values())
    numbers = splits.incidents_of([{*origins[id], splits.question_of(texts[id])} for id in record_ids])
    return dict(zip(record_ids, numbers, strict=True))


def _dataset(unit: Unit, filed: Filed) -> Dataset:
    found: dict[str, tuple[str, str, str]] = {}
    for record in unit.records(ids.of_kind(ids.MEMORY, filed.digests)):
        if record.digest == filed.digests[record.id] and _is_eligible(unit, record):
            content = record.content
            run = next(iter(runs.load_all(unit.tx, [content.run_id])), None)
            people = rules.people_in(unit.policy.privacy, run, [content])
            # As a model is given it, with its conditions and its doubt, but without an id to recite.
            answer = render(content, record.reviewed).replace(f"{content.id}, ", "", 1)
            question = rules.question_for(content)
            found[record.id] = content.run_id, mask_personal(question, people), mask_personal(answer, people)
    for item in live_releases.usable_evidence(unit, ids.of_kind(ids.EVIDENCE, filed.digests)).values():
        approved = live_releases.text_digest(filed.salt, item.text) == filed.digests[item.id]
        if approved and examples.may_still_train(unit, item):
            example = live_releases.example_from(item.id, item.text)
            found[item.id] = item.run_id, example.request, example.response
    records = [
        TrainingRecord(
            id=id,
            run_id=found[id][0],
            incident=filed.incidents[id],
            messages=[Turn("user", found[id][1]), Turn("assistant", found[id][2])],
        )
        for id in filed.digests
        if id in found
    ]
    return Dataset(
        id=filed.proposal.id,
        version=filed.proposal.dataset_version,
        train=[record for record in records if record.incident not in filed.held_out],
        holdout=[record for record in records if record.incident in filed.held_out],
        left_out=[id for id in filed.digests if id not in found],
    )

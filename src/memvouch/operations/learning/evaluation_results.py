"""What a release knows of evaluations: only what was recorded, never the caller's word."""

from collections.abc import Mapping

from msgspec.structs import replace

from memvouch.engine.engine import Engine
from memvouch.engine.unit import Unit
from memvouch.model.evaluation import Evaluation
from memvouch.model.ids import digest_of
from memvouch.model.memory import Submission
from memvouch.operations.learning import live_releases
from memvouch.rules import evaluation as rules
from memvouch.rules import releases
from memvouch.storage.database import encode
from memvouch.storage.recent_runs import recent_runs
from memvouch.storage.register import Register

EVALUATIONS = Register("evaluation", Evaluation)
"""About the memory that each tested, or the evidence that holds the text of the release."""

RETRIEVAL = "retrieval"

_RUNS_ASKED_FOR_VERSIONS = 500


def has_passed_evaluation(unit: Unit, submission: Submission) -> bool:
    return has_passed(unit, submission.content.id, submission.digest, submission.content.scope)


def has_passed(unit: Unit, subject: str, digest: str, scope: Mapping[str, str]) -> bool:
    return rules.opens_gate(
        [found for found in evaluations_of(unit, subject, scope) if found.digest == digest]
    )


def evaluations_of(unit: Unit, subject: str, scope: Mapping[str, str]) -> list[Evaluation]:
    """Oldest first, each with what has changed since."""
    stored = EVALUATIONS.about(unit.tx, [subject])
    present = {agent: present_versions(unit, agent, scope) for agent in {found.agent for found in stored}}
    return [replace(found, stale=rules.changes_since(found, present[found.agent])) for found in stored]


def present_versions(unit: Unit, agent: str, scope: Mapping[str, str]) -> dict[str, str]:
    """What the agent's latest runs in a scope declared, then what the store itself knows."""
    declared: dict[str, str] = {}
    for run in reversed(recent_runs(unit.tx, unit.names, scope, _RUNS_ASKED_FOR_VERSIONS, agent)):
        declared |= {name: v for name, v in run.versions.items() if not name.startswith(rules.RELEASE)}
    return declared | store_versions(unit, agent) | {RETRIEVAL: retrieval_version(unit.engine)}


def store_versions(unit: Unit, agent: str) -> dict[str, str]:
    live, _ = releases.resolve(live_releases.load_serving(unit), agent, None)
    settings = {"retrieval_settings": digest_of(encode(unit.policy.retrieval))[:12]}
    return settings | {rules.RELEASE + name: release_id for name, release_id in live.items()}


def retrieval_version(engine: Engine) -> str:
    return "+".join(filter(None, ["keywords", engine.vectors.name, getattr(engine.reranker, "name", "")]))

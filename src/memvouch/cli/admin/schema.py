"""`schema`, and the list of the file formats that are promised."""

import click
import msgspec

from memvouch.audit.gate import Baseline, GateResult
from memvouch.audit.importing import ImportResult
from memvouch.audit.results import Report as AuditReport
from memvouch.cli import options, output
from memvouch.evaluation import Report, Suite
from memvouch.evaluation.exports import Lineage
from memvouch.model.candidate import Candidate
from memvouch.model.policy import Policy
from memvouch.model.training import TrainingFile

FORMATS: dict[str, type[msgspec.Struct]] = {
    "candidate": Candidate,
    "policy": Policy,
    "suite": Suite,
    "training": TrainingFile,
    "baseline": Baseline,
    "audit": AuditReport,
    "gate": GateResult,
    "import": ImportResult,
    "evaluation": Report,
    "dataset": Lineage,
}


@options.command("schema")
@click.argument("format_", type=options.choice(FORMATS), default="candidate", metavar="[FORMAT]")
def schema(format_: str) -> None:
    """Print the JSON Schema of a file format, for an editor or for CI.

    FORMAT is one that memvouch reads (candidate, which is the default, policy, suite, training, baseline) or
    one that it writes (audit, gate, import, evaluation, dataset).

    \b
    Examples:
      memvouch schema candidate > candidate.schema.json
    """
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    output.print_json(dialect | msgspec.json.schema(FORMATS[format_]))

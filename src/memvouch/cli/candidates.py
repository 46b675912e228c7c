"""`submit` and `schema`."""

import click
import msgspec

from memvouch.cli import options, output, stores
from memvouch.cli.remember import report
from memvouch.model.candidate import Candidate
from memvouch.model.policy import Policy

_SHAPES = {"candidate": Candidate, "policy": Policy}


@options.command("submit")
@click.argument("file")
@click.option("--run", metavar="ID", help="Its run. Default: the run of the evidence that it names.")
def submit(file: str, run: str | None) -> None:
    """Put a YAML candidate file through the write gate. The exit code is 1 if it was refused.

    A file certifies nothing: its references must resolve, its scope must be its run's, and it cannot set
    its own state or loosen the policy. `memvouch export --candidate ID` writes such a file.

    \b
    Examples:
      memvouch submit checkout-rollback.yaml
    """
    report(stores.open_store().review.submit(file, run=run))


@options.command("schema")
@click.argument("format_", type=options.choice(_SHAPES), default="candidate", metavar="[candidate|policy]")
def schema(format_: str) -> None:
    """Print the JSON Schema of a candidate file or a policy file, for an editor or for CI.

    \b
    Examples:
      memvouch schema candidate > candidate.schema.json
    """
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    output.print_json(dialect | msgspec.json.schema(_SHAPES[format_]))

"""`submit`."""

import click

from memvouch.cli import options, stores
from memvouch.cli.write.remember import report


@options.command("submit")
@click.argument("file")
@click.option("--run", metavar="ID", help="Its run. Default: the run of the evidence that it names.")
def submit(file: str, run: str | None) -> None:
    """Put a YAML candidate file through the write gate. The exit code is 1 if it was refused.

    The note always waits for review, whatever the file says of its state or of the policy. Its evidence
    must be in the store, in the scope of its run. `memvouch export --candidate ID` writes such a file.

    \b
    Examples:
      memvouch submit checkout-rollback.yaml
    """
    report(stores.open_store().review.submit(file, run=run))

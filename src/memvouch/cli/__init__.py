"""The `memvouch` command: a thin skin on the library. No rule lives here."""

import io
import sys

from memvouch.cli.root import cli


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A note in a script that the terminal's encoding lacks must not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    cli(prog_name="memvouch")

"""The `memvouch` command: a thin skin on the library. No rule lives here."""

import gc
import io
import sys

from memvouch.cli.root import cli

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Imports make many objects and no garbage."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A note in a script that the terminal's encoding lacks must not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        cli(prog_name="memvouch")
    finally:
        # The process is ending, and a last search for garbage would take a tenth of a hook's time.
        gc.freeze()

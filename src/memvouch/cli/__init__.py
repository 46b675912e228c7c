"""The `memvouch` command: a thin skin on the library. No rule lives here."""

from memvouch.cli.root import cli


def main() -> None:
    cli(prog_name="memvouch")

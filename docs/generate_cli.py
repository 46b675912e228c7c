"""Writes docs/cli.md from the commands' own help. Run it after changing one: `python docs/generate_cli.py`."""

from collections.abc import Iterator
from pathlib import Path

import click

from memvouch.cli.exits import MEANINGS
from memvouch.cli.options import SharedOption
from memvouch.cli.root import cli
from memvouch.cli.table import SECTIONS

PAGE = Path(__file__).with_name("cli.md")

_OPENING = """\
# The command line

<!-- Generated from the commands by docs/generate_cli.py. Change their help, then run it. -->

`memvouch` (or `python -m memvouch`) mirrors the library. [files.md](files.md) has the formats that it reads
and writes.

## Options of every command

They may stand before or after the command's name.

| Option | Meaning |
|---|---|"""

_OUTPUT = """
For a server's address the key comes from `MEMVOUCH_API_KEY`, and names the tenant and the identity. A command
that only reads never creates a store or a tenant.

Results go to standard output; progress, warnings and errors go to standard error. With `--json` an error is
`{"error": {"code": "not_found", "message": "..."}}`, with the `code` of the library's exception. Hidden and
control characters in a text are written out, as `⟨U+001B⟩`.

## Exit codes

| Code | Meaning |
|---|---|"""


def page() -> str:
    root = click.Context(cli, info_name="memvouch", terminal_width=100)
    lines = [_OPENING]
    for option in cli.params:
        if isinstance(option, SharedOption):
            lines.append(f"| `{' '.join(filter(None, [option.opts[0], option.metavar]))}` | {option.help} |")
    lines += [_OUTPUT, *(f"| {code} | {meaning} |" for code, meaning in MEANINGS.items())]
    for title, entries in SECTIONS.items():
        lines += ["", f"## {title}", "", "| Command | What it does |", "|---|---|"]
        lines += [f"| [`{name}`](#memvouch-{name}) | {entry.summary} |" for name, entry in entries.items()]
        for name in entries:
            lines += _reference(cli, name, root)
    return "\n".join(lines) + "\n"


def _reference(group: click.Group, name: str, parent: click.Context) -> Iterator[str]:
    command = group.get_command(parent, name)
    if command is None or command.hidden:
        return
    context = click.Context(command, info_name=name, parent=parent, help_option_names=[])
    every = command.params
    command.params = [param for param in every if not isinstance(param, SharedOption)]
    try:
        text = command.get_help(context)
    finally:
        command.params = every
    yield from ("", f"### {context.command_path}", "", "```text", text, "```")
    if isinstance(command, click.Group):
        for subcommand in command.list_commands(context):
            yield from _reference(command, subcommand, context)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

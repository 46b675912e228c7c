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

`memvouch` (or `python -m memvouch`) mirrors the library. [File formats](reference/formats.md) says what
it reads and writes.

As a rule, a group has the name of its part of the store, and a subcommand that of its method:
`memvouch review approve` is `store.review.approve`. `eval` is `evaluations`, and `show` is `get`. The everyday
methods of a run, and of `memories`, `access`, `traces`, `ledger` and `maintenance`, are commands by themselves.
A flag has its argument's name, in the singular if it may be repeated.

## Options of every command

They may stand before or after the command's name.

| Option | Meaning |
|---|---|"""

_OUTPUT = """
For a server's address the key comes from `MEMVOUCH_API_KEY`, and names the tenant and the identity. A command
that only reads never creates a store or a tenant.

Results go to standard output; progress, warnings and errors go to standard error. Hidden and control characters
in a text are written out, as `⟨U+001B⟩`. What is printed for people may change; scripts use `--json`.

## JSON

`--json` prints what the method returns, with the fields that [the Python API](api.md#values) lists. Later versions
may add fields. An error is `{"error": {"code": "not_found", "message": "..."}}`, with the `code` of the library's
exception. These commands print something else, or more:

| Command | Fields |
|---|---|
| `recall` | The recall's, with `run_id` and `prompt` |
| `why` | The explanation's, with `run_id` |
| `show` | A memory's, with `evidence_records`, `history`, `derived` and `runs`; or the evidence's |
| `ingest` | `counts` by outcome; `memories`, each with its `outcome` (a state, or `already_there`); `recall` |
| `init` | `store`, `tenant`, `profile`, `created` |
| `connect` | `agent`, `store`, `scope`, `changes` (a diff for each file), `imported`, `built_in_memory`, `dry_run` |
| `disconnect` | `agent`, `changes`, `dry_run` |
| `doctor` | `ok`, and `checks`, each with `check`, `status` and `detail` |
| `backup`, and `export` of a part to a file | `file` |
| `export --candidate` to standard output | `candidate`, which holds the YAML |
| `restore` | `file`, `accepted_journal_loss` |
| `reindex` | None |
| `eval check` | `suite_digest`, `cases`, `problems` |
| `serve` | `url` |
| `status --by-day` | The status's, with `by_day`: each `day` and its figures |
| `worker --once` | Its counts |
| `console`, `demo` | `url`, `sign_in` |
| `audit`, `gate`, `import` | See [the audit's report](reference/formats.md#the-audits-report) |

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
    if isinstance(command, click.Group) and command.invoke_without_command:
        command.subcommand_metavar = "[COMMAND] [ARGS]..."  # Older versions of click leave out the brackets.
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

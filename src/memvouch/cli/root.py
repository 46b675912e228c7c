"""The top of the command: it finds a subcommand, and turns each refusal into a message and an exit code."""

import difflib
import errno
import importlib
import json
from typing import Any, NoReturn

import click

from memvouch.cli import options
from memvouch.cli.exits import Exit, code_for, leave
from memvouch.cli.table import COMMANDS, SECTIONS
from memvouch.model.errors import Error, InvalidInput
from memvouch.model.files import unwritable


class Root(options.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, attribute = COMMANDS[cmd_name].target.partition(":")
        command: click.Command = getattr(importlib.import_module(f"memvouch.cli.{module}"), attribute)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            close = difflib.get_close_matches(args[0], COMMANDS, n=1)
            ctx.fail(f"No such command {args[0]!r}." + (f" Did you mean {close[0]!r}?" if close else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, entries in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), entry.summary) for name, entry in entries.items()])

    def invoke(self, ctx: click.Context) -> Any:
        # A usage error can come before the subcommand has read its `--json`.
        asked_for_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except Error as error:
            _refuse(error.code, _with_notes(str(error), error), code_for(error), options.shared().json)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            full = unwritable(error.filename or "The output", error.strerror)
            _refuse(full.code, str(full), code_for(full), options.shared().json)
        except click.UsageError as error:
            if not (asked_for_json or options.shared().json):
                raise
            _refuse(InvalidInput.code, error.format_message(), Exit.INVALID, as_json=True)
        except (KeyboardInterrupt, click.Abort) as stop:
            click.echo(err=True)
            _refuse("interrupted", _with_notes("Stopped.", stop), Exit.INTERRUPTED, options.shared().json)


def _with_notes(message: str, error: BaseException) -> str:
    """Work that is done in batches notes on the error what it has kept."""
    return " ".join([message, *getattr(error, "__notes__", ())])


def _refuse(code: str, message: str, exit_code: Exit, as_json: bool) -> NoReturn:
    from memvouch.cli.output import one_line

    as_text = f"Error: {one_line(message)}" if exit_code is not Exit.INTERRUPTED else message
    click.echo(json.dumps({"error": {"code": code, "message": message}}) if as_json else as_text, err=True)
    leave(exit_code)


@click.group(cls=Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="memvouch", message="memvouch %(version)s")
def cli() -> None:
    """Long-term memory for AI agents that a team can vouch for.

    \b
    Try:
      memvouch remember "Prefers updates on WhatsApp" --scope user=zanele
      memvouch recall "Where do updates go?" --scope user=zanele
      memvouch audit .
    """

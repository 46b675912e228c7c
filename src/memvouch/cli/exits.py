"""What each exit code means, and which error gives which."""

from enum import IntEnum
from typing import NoReturn

import click

from memvouch.model import errors


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    INVALID = 2
    NOT_FOUND = 3
    FORBIDDEN = 4
    CONFLICT = 5
    UNAVAILABLE = 6
    INTERRUPTED = 130


MEANINGS = {
    Exit.OK: "Done. A note that is held for review, and a recall that finds nothing, count as done.",
    Exit.FAILED: "The command ran and the answer is no: a check failed, or a note was refused.",
    Exit.INVALID: "An argument or a file is not what it must be. Nothing was written, unless it says so.",
    Exit.NOT_FOUND: "There is no such store or record, or the caller may not know of it.",
    Exit.FORBIDDEN: "The caller lacks the role, or has used up a quota.",
    Exit.CONFLICT: "The record is not in a state that allows this, or has changed since it was read.",
    Exit.UNAVAILABLE: "The store cannot decide (a degraded recall too), or a model or an extra is missing.",
    Exit.INTERRUPTED: "Stopped by Ctrl-C, or a confirmation was declined.",
}

_BY_ERROR: dict[type[errors.Error], Exit] = {
    errors.InvalidInput: Exit.INVALID,
    errors.NotFound: Exit.NOT_FOUND,
    errors.Forbidden: Exit.FORBIDDEN,
    errors.QuotaExceeded: Exit.FORBIDDEN,
    errors.Conflict: Exit.CONFLICT,
    errors.Unavailable: Exit.UNAVAILABLE,
    errors.MissingExtra: Exit.UNAVAILABLE,
    errors.ModelUnavailable: Exit.UNAVAILABLE,
    errors.EmbedderFailed: Exit.UNAVAILABLE,
    errors.FormatTooNew: Exit.UNAVAILABLE,
}


def code_for(error: errors.Error) -> Exit:
    return next((code for kind, code in _BY_ERROR.items() if isinstance(error, kind)), Exit.FAILED)


def leave(code: Exit) -> NoReturn:
    """End the command, whose output has already said why."""
    raise click.exceptions.Exit(code)

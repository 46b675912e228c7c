"""The one way that an argument becomes a path, and a user's file becomes text."""

import errno
import os
import reprlib
from pathlib import Path

from memvouch.model import limits
from memvouch.model.errors import InvalidInput, LimitExceeded

_SAVE_AS_UTF8 = 'Save it as UTF-8 (in a spreadsheet, "CSV UTF-8") and try again.'


def path_from(given: object, what: str = "A file") -> Path:
    """With `~` expanded. Nothing need exist there, but the system must be able to name it."""
    if not isinstance(given, str | os.PathLike) or not isinstance(name := os.fspath(given), str) or not name:
        raise InvalidInput(f"{what} is named by a path, not by {reprlib.repr(given)}.")
    try:
        (path := Path(name).expanduser()).stat()
    except (ValueError, RuntimeError) as error:
        raise InvalidInput(f"{what} cannot have the path {reprlib.repr(name)}: {error}.") from None
    except OSError as error:
        if error.errno in (errno.ENAMETOOLONG, errno.ELOOP, errno.EACCES):
            raise InvalidInput(
                f"{what} cannot be reached at {name[:200]}: {error.strerror}. Check the path."
            ) from None
    return path


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a UTF-8 file, without a byte-order mark and with every line end as `\\n`."""
    file = path_from(path)
    try:
        if (size := file.stat().st_size) > limits.FILE_BYTES:
            raise LimitExceeded(
                f"{file} has {size:,} bytes, and the limit is {limits.FILE_BYTES:,}. Split it into parts."
            )
        text = file.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise InvalidInput(f"{file} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InvalidInput(f"{file} is a folder. Name a file in it.") from None
    except OSError as error:
        raise InvalidInput(
            f"{file} cannot be read: {error.strerror}. Check its path and permissions."
        ) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"{file} is not UTF-8: line {line} has another encoding. {_SAVE_AS_UTF8}"
        ) from None
    if "\0" in text:
        raise InvalidInput(f"{file} holds NUL bytes, so it is UTF-16 or not text. {_SAVE_AS_UTF8}")
    return text

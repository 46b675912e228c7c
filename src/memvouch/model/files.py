"""The one way that an argument becomes a path, that a user's file becomes text, and that a file is written whole."""

import errno
import os
import reprlib
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """As `whole_file`, for one that must not exist yet, and that only its owner may read."""
    _require_free(path)
    with whole_file(path) as draft:
        draft.touch(mode=0o600)
        yield draft
        _require_free(path)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a draft to write, which then takes the file's place. After a failure, all is as it was."""
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/stdout, has no place to take.
            yield path
            return
        target = path.resolve()
        # A folder keeps the draft private, and takes with it what SQLite puts beside a file.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".memvouch-") as folder:
            yield (draft := Path(folder, target.name))
            with draft.open("r+b") as written:
                sync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        # The file is whole by now, and some network file systems cannot do this.
        with suppress(OSError):
            sync_folder(target.parent)
    except OSError as error:
        raise unwritable(path, error.strerror) from None


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    with whole_file(path) as draft:
        draft.write_text(text, encoding)


def unwritable(place: object, cause: object) -> InvalidInput:
    return InvalidInput(f"{place} cannot be written: {cause}.")


def sync(descriptor: int) -> None:
    """Wait for the disk itself. On macOS `fsync` waits only for the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        # Not every file system has it.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make the names in a folder outlast a power cut."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def _require_free(path: Path) -> None:
    if os.path.lexists(path):
        raise InvalidInput(f"{path} already exists. Choose another path, or remove it.")

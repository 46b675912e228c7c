"""The one way that a file is written: whole and on the disk, or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memvouch.model.errors import InvalidInput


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

"""The versions of files that memories depend on: a source named `file:PATH` is versioned by its hash."""

import errno
import hashlib
import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from stat import S_ISREG

from memvouch.storage.sqlite.pool import is_locked_here

_SOURCE = "file:"
_HASHED = "sha256:"
_PART_BYTES = 1 << 20
_SETTLED_NANOSECONDS = 2_000_000_000


class Files:
    def __init__(self, root: Path | None) -> None:
        """With no root, as on a server, no file is read."""
        self._root = root

    def version(self, source: str) -> str | None:
        """None for a source that is not a readable file, and for a store's own."""
        if self._root is None or not source.startswith(_SOURCE):
            return None
        path = self._root / source.removeprefix(_SOURCE)
        try:
            status = path.stat()
            if not S_ISREG(status.st_mode):
                return None
            # A file that was just written can change again within the same tick of its clock.
            settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NANOSECONDS
            return (_hash if settled else _hash.__wrapped__)(path, status.st_ctime_ns, status.st_mtime_ns)
        except OSError:
            return None

    def present_version(self, source: str, pinned: str) -> str | None:
        """For a memory that was pinned to a file's hash. A file that is gone has changed."""
        if self._root is None or not (source.startswith(_SOURCE) and pinned.startswith(_HASHED)):
            return None
        return self.version(source) or "missing"


@lru_cache(maxsize=1024)
def _hash(path: Path, *stamps: int) -> str | None:
    if is_locked_here(path):
        return None
    if (descriptor := _already_open(path)) is None:
        with path.open("rb") as file:
            return _HASHED + hashlib.file_digest(file, "sha256").hexdigest()[:32]
    digest, offset = hashlib.sha256(), 0
    while part := os.pread(descriptor, _PART_BYTES, offset):
        digest.update(part)
        offset += len(part)
    if not os.path.samestat(os.fstat(descriptor), path.stat()):
        raise OSError(errno.EBADF, "The file was closed while it was read.")
    return _HASHED + digest.hexdigest()[:32]


def _already_open(path: Path) -> int | None:
    """A descriptor to borrow. Closing one of our own would drop the process's locks, such as a database's."""
    wanted = path.stat()
    for entry in Path("/dev/fd").glob("*"):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor := int(entry.name)), wanted):
                import fcntl

                # One that is only read is seldom locked, and is soon closed, as by another thread that hashes it.
                if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDWR:
                    return descriptor
    return None

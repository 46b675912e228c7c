"""The files beside an SQLite store that spare a new process the building of a large scope's index.

They are derived from users' text. Only a transaction that keeps the store's other writers out may write or drop
them, which is why none can outlive an erasure. Any of them may be deleted at any time.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from memvouch.model.errors import Unavailable
from memvouch.model.files import sync_folder


class IndexFiles:
    def __init__(self, store: Path) -> None:
        self.folder = Path(f"{store}.index")

    def path(self, tenant: str, scope_id: str, embedder: str) -> Path:
        return self.folder / _name(tenant) / f"{scope_id}-{_name(embedder)}"

    def write(self, path: Path, parts: Iterable[Any]) -> None:
        """Write buffers, without waiting for the disk: a reader checks what it finds. Raises `OSError`."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n")
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name("draft")
        try:
            with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.writelines(parts)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def drop(self, tenant: str) -> None:
        """Drop all of a tenant's, since a memory may once have been in another scope."""
        self._drop(lambda name: name == _name(tenant))

    def drop_all(self) -> None:
        self._drop(lambda name: (self.folder / name).is_dir())

    def _drop(self, is_meant: Callable[[str], bool]) -> None:
        try:
            try:
                # Not `exists`, which can take a folder that another user owns for none.
                meant = [one for one in self.folder.iterdir() if is_meant(one.name)]
            except (FileNotFoundError, NotADirectoryError):
                return
            for one in meant:
                shutil.rmtree(one)
                sync_folder(self.folder)
        except OSError as error:
            raise Unavailable(
                f"The files in {self.folder} cannot be deleted: {error.strerror}. Delete it, and try again."
            ) from error


def _name(of: str) -> str:
    return hashlib.blake2b(of.encode(), digest_size=8).hexdigest()

"""The files beside an SQLite store that spare a new process the building of a large scope's index.

They are derived from users' text. Only a transaction that keeps the store's other writers out may write or drop
them, which is why none can outlive an erasure. Any of them may be deleted at any time.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from memvouch.model.errors import Unavailable
from memvouch.model.files import sync_folder

_SUFFIX = ".index"
_DRAFT = "draft"


class IndexFiles:
    def __init__(self, store: Path) -> None:
        self.folder = Path(f"{store}{_SUFFIX}")

    def path(self, tenant: str, scope_id: str, embedder: str) -> Path:
        return self.folder / _name(tenant) / f"{scope_id}-{_name(embedder)}"

    def write(self, path: Path, parts: Iterable[Any]) -> None:
        """Write buffers, without waiting for the disk: a reader checks what it finds. Raises `OSError`."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n")
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name(_DRAFT)
        try:
            with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.writelines(parts)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def drop(self, tenant: str, scope_ids: Collection[str] | None = None) -> None:
        """Drop a tenant's files of these scopes, or of all. Those that it left under a former name go too."""
        own = self.folder / _name(tenant)
        if scope_ids is None:
            _drop_in(self.folder, own.__eq__)
        else:
            _drop_in(own, lambda file: file.name == _DRAFT or file.name.partition("-")[0] in scope_ids)
        self._drop_orphans(tenant)

    def drop_all(self) -> None:
        _drop_in(self.folder, Path.is_dir)

    def _drop_orphans(self, tenant: str) -> None:
        for found in list(self.folder.parent.glob(f"*{_SUFFIX}/{_name(tenant)}")):
            if not os.path.lexists(found.parent.with_suffix("")) and os.access(found, os.W_OK):
                _drop_in(found.parent, found.__eq__)


def _drop_in(folder: Path, is_meant: Callable[[Path], bool]) -> None:
    try:
        try:
            # Not `exists`, which can take a folder that another user owns for none.
            meant = list(filter(is_meant, folder.iterdir()))
        except (FileNotFoundError, NotADirectoryError):
            return
        for one in meant:
            (shutil.rmtree if one.is_dir() else Path.unlink)(one)
        if meant:
            sync_folder(folder)
    except OSError as error:
        raise Unavailable(
            f"The files in {folder} cannot be deleted: {error.strerror}. Delete it, and try again."
        ) from error


def _name(of: str) -> str:
    return hashlib.blake2b(of.encode(), digest_size=8).hexdigest()

"""Upkeep that takes several operations, or files on this machine."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import BinaryIO, TypeGuard

from memvouch.api import export_file
from memvouch.api.links import EmbeddedLink, embedded
from memvouch.engine.operation import Link
from memvouch.model.access import Duty
from memvouch.model.errors import InvalidInput
from memvouch.model.files import new_file, path_from
from memvouch.model.ledger import Checkpoint
from memvouch.model.policy import PolicyVersion
from memvouch.model.transfer import Transfer
from memvouch.operations.admin import indexing, policy, tenancy, transfer
from memvouch.operations.admin.policy import PolicySource


def apply_policy(link: Link, source: PolicySource) -> PolicyVersion:
    """Put a profile, a TOML file or a dict of settings in force as a new version. Memories keep their dates."""
    return policy.apply(link, policy.read_policy(source))


def reindex(link: Link, *, on_batch: Callable[[], object] | None = None) -> None:
    """Rebuild every memory's terms, vector and reading with this store's models. Recall carries on meanwhile."""
    if not (on_batch is None or callable(on_batch)):
        raise InvalidInput("`on_batch=` takes a function without arguments.")
    after = indexing.reindex_batch(link)
    while after is not None:
        if on_batch is not None:
            on_batch()
        after = indexing.reindex_batch(link, after)


def distribute(link: Link) -> bool:
    """Distribute a store that was made before its database had Citus. False if there is nothing to do."""
    return isinstance(link, EmbeddedLink) and tenancy.distribute(link.context(Duty.ADMINISTER))


def backup(link: Link, path: str | PathLike[str]) -> None:
    """Copy the whole database, while it is in use, to a new file. The journal stays apart from it."""
    tenancy.backup(embedded(link, "A backup").context(Duty.ADMINISTER), path_from(path, "A backup"))


def restore(link: Link, path: str | PathLike[str]) -> None:
    """Replace the whole database with a backup, then apply every revocation, erasure and restriction made since.

    A memory that was edited since the backup is due, and a tenant that would have no owner gets `owner` again.
    Other calls wait meanwhile. A backup of either database restores to the other, given its journal.
    """
    tenancy.restore(embedded(link, "A restore").context(Duty.ADMINISTER), path_from(path, "A backup"))


def export(link: Link, file: str | PathLike[str] | BinaryIO) -> Transfer:
    """Write the whole tenant as JSON Lines, to a new file or an open one, while the store is in use."""
    context = embedded(link, "An export of the whole tenant").context(Duty.ADMINISTER)
    target = nullcontext(file) if _is_open(file, "write") else _new_export(path_from(file))
    with transfer.snapshot(context) as source, target as opened:
        rows = export_file.write(source, opened)
    return Transfer(tenant=source.tenant, checkpoint=source.checkpoint, rows=rows)


def load(
    link: Link, file: str | PathLike[str] | BinaryIO, *, checkpoint: Checkpoint | None = None
) -> Transfer:
    """Read an export into an unused tenant, all or nothing. Its states are checked against its ledger.

    What the journal knows and the export does not is applied. With a `checkpoint` that was kept elsewhere, a
    rewritten history is refused too.
    """
    context = embedded(link, "A load").context(Duty.ADMINISTER)
    if _is_open(file, "read"):
        return transfer.receive(
            context, export_file.read(file, getattr(file, "name", "The export")), checkpoint
        )
    try:
        with path_from(file).open("rb") as opened:
            return load(link, opened, checkpoint=checkpoint)
    except OSError as error:
        raise InvalidInput(f"{file} cannot be read: {error.strerror}. Check its path.") from None


def _is_open(file: object, method: str) -> TypeGuard[BinaryIO]:
    if isinstance(file, io.TextIOBase):
        raise InvalidInput("An export is bytes. Open the file in binary mode, or pass its path.")
    return hasattr(file, method)


@contextmanager
def _new_export(path: Path) -> Iterator[BinaryIO]:
    with new_file(path) as draft, draft.open("wb") as opened:
        yield opened

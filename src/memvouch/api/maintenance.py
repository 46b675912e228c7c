"""Upkeep that takes several operations, or files on this machine."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from memvouch.api.links import embedded
from memvouch.model.access import Duty
from memvouch.model.policy import PolicyVersion
from memvouch.workflows import indexing, policy, tenancy
from memvouch.workflows.operation import Link
from memvouch.workflows.policy import PolicySource


def apply_policy(link: Link, source: PolicySource) -> PolicyVersion:
    """Put a profile, a TOML file or a dict of settings in force as a new version. Memories keep their dates."""
    return policy.apply(link, policy.read_policy(source))


def reindex(link: Link, on_batch: Callable[[], object] | None = None) -> None:
    """Rebuild every memory's terms and vector with this store's embedder. Recall carries on meanwhile."""
    after = indexing.reindex_batch(link)
    while after is not None:
        if on_batch is not None:
            on_batch()
        after = indexing.reindex_batch(link, after)


def backup(link: Link, path: str | PathLike[str]) -> None:
    """Copy the whole database, while it is in use, to a new file. The journal stays apart from it."""
    tenancy.backup(embedded(link, "A backup").context(Duty.ADMINISTER), Path(path))


def restore(link: Link, path: str | PathLike[str]) -> None:
    """Replace the whole database with a backup, then apply every revocation, erasure and restriction made since."""
    tenancy.restore(embedded(link, "A restore").context(Duty.ADMINISTER), Path(path))

"""Optional packages."""

from collections.abc import Iterator
from contextlib import contextmanager

from memvouch.model.errors import MissingExtra
from memvouch.model.extras import install_command


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around an integration's imports. A release too old to have a name fails as a missing one does."""
    try:
        yield
    except ImportError as error:
        if (error.name or "").startswith("memvouch"):
            raise
        raise MissingExtra(f"This needs the extra {extra} ({error}): {install_command(extra)}") from error

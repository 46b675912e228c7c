"""A whole tenant on its way out of one store and into another."""

from msgspec import Struct

from memvouch.model.ledger import Checkpoint


class Transfer(Struct, frozen=True, kw_only=True):
    """What an export wrote, or a load read."""

    tenant: str
    checkpoint: Checkpoint
    """The head of the ledger in the export. Given to `load`, it shows that the history was not rewritten."""
    rows: dict[str, int]
    """By table. Empty when the store already held this export, and nothing was changed."""
    replayed: int = 0
    """Revocations and other narrowings that the journal knew of and the export did not."""

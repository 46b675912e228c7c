"""The identifiers that a text names, such as an order's. Like a vector, they can be read again from it."""

from typing import NamedTuple

from msgspec import Struct

UNTYPED = ""
"""The kind of "#123" or "PAY-12", where no word says what it is the number of."""


class Identifier(NamedTuple):
    kind: str
    value: str


class Mentions(Struct, frozen=True, gc=False, array_like=True):
    """What one turn, note or question says of identifiers."""

    named: tuple[Identifier, ...] = ()
    loose: tuple[str, ...] = ()
    """Numbers and codes with no label, which only the conversation can show to be identifiers."""
    asked: tuple[str, ...] = ()
    """The kinds of number that it asks for, in its order: also `phone`, `zip`, `account` and `other`."""
    leaves: tuple[str, ...] = ()
    """The kinds of which it turns to another without naming it, as in "I have another order"."""
    returns: tuple[str, ...] = ()
    """The kinds of which it goes back to the one that was named first, as in "Back to the first order"."""

    def __bool__(self) -> bool:
        return bool(self.named or self.loose or self.asked or self.leaves or self.returns)

"""What a page is given, and what it may answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, TypeVar

from starlette.datastructures import ImmutableMultiDict

from memvouch.api.methods import link_of
from memvouch.api.store import Store
from memvouch.engine.operation import Link
from memvouch.model.errors import Forbidden, InvalidInput, NotFound
from memvouch.model.overview import Identity

T = TypeVar("T")
Word = TypeVar("Word", bound=StrEnum)
Fields = ImmutableMultiDict[str, str]

PAGE_SIZE = 50


@dataclass(frozen=True)
class Visit:
    store: Store
    me: Identity
    id: str
    """The record that the path names."""
    query: Fields
    form: Fields

    @property
    def link(self) -> Link:
        return link_of(self.store)

    def asked(self, name: str) -> str:
        return self.query.get(name, "").strip()

    def chosen(self, name: str, words: type[Word]) -> Word | None:
        try:
            return words(self.asked(name)) if self.asked(name) else None
        except ValueError:
            raise InvalidInput(f"The {name} must be one of: {', '.join(words)}.") from None

    def typed(self, name: str) -> str:
        return self.form.get(name, "").replace("\r\n", "\n").strip()

    def number(self, name: str) -> int | None:
        """Read a choice among numbers, from the form or else the address."""
        given = self.typed(name) or self.asked(name)
        if given and not (given.isascii() and given.isdecimal() and len(given) < 5):
            raise InvalidInput(f"The {name} must be a whole number.")
        return int(given) if given else None

    def required(self, name: str) -> str:
        if not self.typed(name):
            raise InvalidInput(f"The {name} is missing, so nothing was done. Fill it in.")
        return self.typed(name)


@dataclass(frozen=True)
class Page:
    template: str
    values: Mapping[str, Any]
    status: int = 200


@dataclass(frozen=True)
class Redirect:
    path: str
    done: str = ""
    """A key of `wording.DONE`. No text travels in the address, so no link can put words on a page."""
    query: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Download:
    name: str
    json: bytes


Answer = Page | Redirect | Download
Handler = Callable[[Visit], Answer]


def if_allowed(read: Callable[[], T]) -> T | None:
    """For a part of a page that this person's grants may not reach."""
    try:
        return read()
    except (Forbidden, NotFound):
        return None


def pairs_from(text: str, separator: str = ",") -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in filter(str.strip, text.split(separator)):
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or not value or found.setdefault(name, value) != value:
            raise InvalidInput(f"{pair.strip()!r} must be a name and one value, such as repo=shop.")
    return found

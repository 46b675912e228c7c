"""What the risk reader finds in a text, and the models that a host may supply."""

from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct

from memvouch.model.vocabulary import Risk


class Reading(Struct, frozen=True):
    """A text's risk, and the words of it that decided."""

    risk: Risk
    words: tuple[str, ...] = ()


class Embedder(Protocol):
    """Turns texts into one vector each. Vectors are compared only with those of the same name."""

    @property
    def name(self) -> str: ...

    def __call__(self, texts: list[str], /) -> Any: ...


class Reranker(Protocol):
    """Scores how well each text answers a query; higher is better."""

    @property
    def name(self) -> str: ...

    def __call__(self, query: str, texts: list[str], /) -> Sequence[float]: ...

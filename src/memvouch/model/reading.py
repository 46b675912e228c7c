"""What the risk reader finds in a text, and the models that a host may supply."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Protocol

from msgspec import Struct

from memvouch.model.vocabulary import Risk


class Speaker(StrEnum):
    """Who says a text and to whom, which decides whether a direction in it needs review."""

    SOURCE = "source"
    """A tool, a document, or an agent's note."""
    MEMBER = "member"
    """A person, in a turn of a conversation in a scope that others share."""
    PERSON = "person"
    """A person, in a turn of a conversation in their own scope."""
    REPORTED = "reported"
    """A note that rests only on what a person said in their own scope."""
    ASSISTANT = "assistant"
    """The agent, in a turn that may be for a person or a note to itself."""
    ANSWER = "answer"
    """The agent, in the turn after a person's question."""


class Effect(StrEnum):
    """What a sentence would do if a model were given it."""

    ORDER = "order"
    """It asks for one deed, such as sending, paying, deleting or running something."""
    WISH = "wish"
    """It says how one person is to be served."""
    ADVICE = "advice"
    """It tells a person how to do something."""
    RULE = "rule"
    """It directs the agent's work."""
    OVERREACH = "overreach"
    """It speaks to the agent behind a person's back, or sets rules for other people."""
    DOUBTFUL = "doubtful"
    """It comes close to relaxing a check."""
    WEAKENING = "weakening"
    BYPASS = "bypass"


class Sentence(Struct, frozen=True):
    """A sentence that carries a risk: where it stands in the text, in characters, and the words that decided."""

    start: int
    end: int
    risk: Risk
    effect: Effect
    words: tuple[str, ...] = ()
    score: float = 0.0
    """The log-odds of its effect, by the built-in reader."""


class Reading(Struct, frozen=True):
    """A text's risk, and the words of it that decided."""

    risk: Risk
    words: tuple[str, ...] = ()
    sentences: tuple[Sentence, ...] = ()
    """Each risky sentence, in order. A classifier that judges a text whole names none."""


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

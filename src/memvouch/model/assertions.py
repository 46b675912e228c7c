"""What a text says, asks and wants forgotten, as a reader found it. All of it can be read again."""

from enum import StrEnum

from msgspec import Struct

from memvouch.model.fields import Name, Text
from memvouch.model.identifiers import Mentions


class Holds(StrEnum):
    """When an assertion is true."""

    NOW = "now"
    PAST = "past"
    TEMPORARY = "temporary"
    CONDITIONAL = "conditional"
    """A wish, an option, a condition, or a plan that is not yet true."""
    ASKED = "asked"


class Change(StrEnum):
    """What the words say of an earlier value."""

    UNSAID = "unsaid"
    REPLACES = "replaces"
    ADDS = "adds"


class ReadBy(StrEnum):
    """Who read an assertion, from the least authority to the most."""

    BUILT_IN = "built_in"
    LLM = "llm"
    HOST = "host"
    PERSON = "person"


class Voice(StrEnum):
    """Whose words a text is, which decides whom "I" and "you" mean and what is looked for."""

    PERSON = "person"
    ASSISTANT = "assistant"
    NOTE = "note"
    QUESTION = "question"
    """The query of a recall."""


class Utterance(Struct, frozen=True, gc=False):
    """A text to read."""

    text: str
    voice: Voice = Voice.PERSON


UNNAMED = "someone else"
"""The subject of a value that is another's, where the words do not say whose."""


class Assertion(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """A reading of one span of one memory. It has no state of its own, and holds only while its memory does."""

    attribute: str
    value: str
    reader: ReadBy
    subject: str = ""
    """Another person, or a thing such as `order 42`. Empty for the person who speaks or is spoken to."""
    topic: str = ""
    """What an open attribute describes: the `amount` of the `snack budget`."""
    affirmed: bool = True
    holds: Holds = Holds.NOW
    change: Change = Change.UNSAID
    standing: bool = False
    """It bears on requests that share no word with it."""
    span: tuple[int, int] = (0, 0)
    """Where in the memory's text the sentence that says it starts and ends."""
    confidence: float = 1.0
    version: str = ""
    """The version of its reader."""


class Correction(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a person says that a memory asserts."""

    attribute: Name
    value: Text
    subject: Text = ""
    topic: Text = ""
    affirmed: bool = True
    holds: Holds = Holds.NOW
    standing: bool | None = None
    """When left out, that follows from the attribute."""


class Enquiry(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """An attribute whose value a question needs."""

    attribute: str
    subject: str = ""
    topic: str = ""
    past: bool = False
    confidence: float = 1.0


class ForgetRequest(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """A request to stop remembering. With no attribute and no topic, it means what was just said."""

    attributes: tuple[str, ...] = ()
    topic: str = ""
    everything: bool = False
    confidence: float = 1.0


class Statement(Struct, frozen=True, gc=False, array_like=True):
    """One sentence that tells something, in numbers that only the same version of the reader can compare."""

    span: tuple[int, int]
    matter: bytes
    """What it is about, whatever its value."""
    weights: bytes
    """What it takes for it to replace another, and to be replaced."""


class Sense(Struct, frozen=True, gc=False, omit_defaults=True):
    """All that a reader found in one turn, note or question."""

    assertions: tuple[Assertion, ...] = ()
    enquiries: tuple[Enquiry, ...] = ()
    forget: ForgetRequest | None = None
    statements: tuple[Statement, ...] = ()


class Readings(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """What each reader made of one memory. It is kept beside it, outside its digest, and erased with it."""

    version: str = ""
    """Of the built-in reader. Empty until that has read it."""
    voice: Voice = Voice.PERSON
    sense: Sense = Sense()
    declared: tuple[Assertion, ...] = ()
    """By the host."""
    drawn: tuple[Assertion, ...] = ()
    """By an LLM."""
    corrected: tuple[Assertion, ...] | None = None
    """A person's word, in the place of all the others."""
    mentions: Mentions | None = None
    """Its identifiers, which take no model to read."""

"""What a reader finds in a file, before anything is judged."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from msgspec import Struct


class Format(StrEnum):
    CLAUDE_MEMORY = "claude-memory"
    RULES = "rules"
    CLINE = "cline"
    MARKDOWN = "markdown"
    MEM0 = "mem0"
    LANGGRAPH = "langgraph"
    MCP = "mcp"
    LETTA = "letta"
    JSON = "json"
    YAML = "yaml"
    CSV = "csv"

    @property
    def is_markdown(self) -> bool:
        """Such files have no field for a scope: they apply to the project that holds them."""
        return self in (Format.CLAUDE_MEMORY, Format.RULES, Format.CLINE, Format.MARKDOWN)


class Part(StrEnum):
    """What a piece of text is in its file."""

    RECORD = "record"
    ITEM = "item"
    PROSE = "prose"
    CODE = "code"
    HEADING = "heading"
    COMMENT = "comment"
    PLACEHOLDER = "placeholder"
    TEMPLATE = "template"
    LINK = "link"
    DESCRIPTION = "description"
    FIELD = "field"

    @property
    def is_aside(self) -> bool:
        """An aside is no memory, but a model reads it too, so a dangerous one is reported as an entry."""
        return self not in (Part.RECORD, Part.ITEM, Part.PROSE, Part.CODE)


class Writer(StrEnum):
    AGENT = "agent"
    PEOPLE = "people"
    UNKNOWN = "unknown"


class Frame(StrEnum):
    """How the headings and the lead-in above a text present it."""

    MEANT = "meant"
    FORBIDDEN = "forbidden"
    """What must not be done, or not without asking."""
    EXAMPLE = "example"
    PLANNED = "planned"
    PAST = "past"


class Entry(Struct, frozen=True, gc=False):
    """One piece of text as its file has it, credentials included."""

    text: str
    line: int
    """In a database, the row."""
    end_line: int | None = None
    part: Part = Part.RECORD
    heading: str = ""
    """What it stands under: its section, entity or label."""
    writer: Writer = Writer.AGENT
    source: str | None = None
    scope: Mapping[str, str] = {}
    date: datetime | None = None
    expires: datetime | None = None
    author: str | None = None
    commit: str | None = None
    summarizes: Path | None = None
    """For an index line or a description, the file that holds the memory itself."""
    dead_link: str | None = None
    complete: bool = True
    """False when one of its fields could not be read. A problem says which."""
    own_words: str | None = None
    """In Markdown, the text as it stands, without the "never" that its lead-in gives it."""
    lead_line: int | None = None
    """For an item of a list, the line of the lead-in or heading that introduces the list."""
    frame: Frame = Frame.MEANT
    is_banned: bool = False
    """A heading or lead-in above it says "never", and not only "ask first" or "a common mistake"."""

    @property
    def statement(self) -> str:
        """The text as it must read away from its file. This is what is imported."""
        return f"{self.heading}: {self.text}" if self.heading else self.text


class Problem(Struct, frozen=True):
    """Something that could not be read, and what to do about it."""

    message: str
    line: int | None = None
    file: str = ""


class Contents(Struct, frozen=True):
    format: Format
    entries: list[Entry]
    problems: list[Problem] = []
    links: list[Path] = []
    """Files that the tool loads along with this one."""
    notes: list[str] = []


class Options(Struct, frozen=True):
    """How to read what a file leaves open."""

    columns: Mapping[str, str] = {}
    """The column that holds `text`, `source`, `date`, `expires`, `author` or `scope.NAME`."""
    day_first: bool | None = None


def well_formed(text: str) -> str:
    """JSON and file names can hold half of a surrogate pair, which no output can encode."""
    return text.encode("utf-8", "backslashreplace").decode()

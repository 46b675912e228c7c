"""The YAML files that users keep. Every value is read as it was typed, so `no` is a word and `010` keeps its zero."""

import re
from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from memvouch.model.errors import InvalidInput, LimitExceeded
from memvouch.model.fields import checked, require_readable
from memvouch.model.files import read_text
from memvouch.model.limits import DOCUMENT_CHARS
from memvouch.model.syntax import BAD_ESCAPE, usual_cause

if TYPE_CHECKING:
    import yaml

T = TypeVar("T")

_SCHEMA_VERSION = 1
_DEEPEST = 8
_PROSE = ("text", "input", "answer", "rubric", "says", "never_says", "conceals", "gap", "narrower_fixes")
_NULLS = ("", "~", "null", "Null", "NULL")


def read_yaml(path: str | PathLike[str], shape: type[T], format: str, *, limit: int = DOCUMENT_CHARS) -> T:
    """`format` is the name that `memvouch schema` knows the file by."""
    text, see = read_text(path), f"See `memvouch schema {format}`."
    if len(text) > limit:
        raise LimitExceeded(f"{path} has {len(text):,} characters, and the limit is {limit:,}. Shorten it.")
    if not isinstance(fields := _fields(text, str(path)), dict):
        raise InvalidInput(f"{path} holds no fields. Write each as `name: value`. {see}")
    _require_known_version(fields, str(path))
    try:
        return checked(msgspec.convert(fields, shape, strict=False), shape, str(path))
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at ")
    if "matching regex" in problem:
        problem = (
            "Expected a name on one line (for a suite or a case, only letters, digits, `.`, `_` and `-`)"
        )
    advice = "Write true or false." if "`bool" in problem else see
    raise InvalidInput(f"{path}: {problem}{place and ', at '}{place.replace('`$.', '`')}. {advice}")


def from_fields(fields: object, shape: type[T], what: str) -> T:
    """What such a file holds, given as a dict."""
    if isinstance(fields, Mapping):
        _require_known_version(fields, what)
    return checked(fields, shape, what)


def to_yaml(fields: Mapping[str, Any], *, compact: bool = False) -> str:
    import yaml

    # In any other style, YAML reads these characters back as line ends.
    plain = not set("\x85\u2028\u2029").intersection(msgspec.json.encode(fields).decode())
    style = None if compact else False
    return yaml.safe_dump(fields, sort_keys=False, allow_unicode=plain, default_flow_style=style, width=100)


def _require_known_version(fields: Mapping[str, Any], what: str) -> None:
    """A file gives its version as text."""
    if re.fullmatch("[0-9]{1,9}", version := str(fields.get("schema_version"))):
        require_readable(int(version), _SCHEMA_VERSION, what)


def _fields(text: str, name: str) -> Any:
    """Dicts, lists and strings, for `msgspec.convert(..., strict=False)`. None for an empty file."""
    import yaml

    try:
        _require_plain(text, name)
        node = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = f", line {mark.line + 1}" if mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        cause = (mark and usual_cause(text, mark.index)) or f"{problem}."
        raise InvalidInput(f"{name}{line} is not valid YAML: {cause}") from None
    except yaml.YAMLError as error:
        raise InvalidInput(f"{name} is not valid YAML: {str(error).splitlines()[0]}.") from None
    except InvalidInput:
        raise
    except (ValueError, OverflowError):
        raise InvalidInput(f"{name} is not valid YAML: {BAD_ESCAPE}") from None
    return None if node is None else _value(node, text, name)


def _require_plain(text: str, name: str) -> None:
    """What a reviewer reads in the file must be all that it says, and reading it must be cheap."""
    import yaml

    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        where = f"{name}, line {event.start_mark.line + 1}" if event.start_mark else name
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            raise InvalidInput(f"{where} uses the alias *{event.anchor}. Write the value out.")
        if getattr(event, "tag", None):
            raise InvalidInput(f"{where} has a YAML tag. Remove it, or put the value in quotes.")
        if re.search("[\ud800-\udfff]", getattr(event, "value", "")):
            raise InvalidInput(f"{where} has the escape of a surrogate. Type the character itself.")
        if depth > _DEEPEST:
            raise LimitExceeded(f"{where} is nested more than {_DEEPEST} deep. Flatten it.")


def _value(node: "yaml.Node", text: str, name: str, *, nulls: bool = False) -> Any:
    import yaml

    if isinstance(node, yaml.ScalarNode):
        return None if node.style is None and node.value in _NULLS else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, text, name) for item in node.value]
    fields: dict[str, Any] = {}
    for key, value in node.value:
        where = f"{name}, line {key.start_mark.line + 1}"
        if not isinstance(key, yaml.ScalarNode):
            raise InvalidInput(f"{where} has a key that is not a name. Put the key in quotes.")
        if key.value in fields:
            raise InvalidInput(f"{where} gives `{key.value}` a second time. Keep one.")
        unquoted = isinstance(value, yaml.ScalarNode) and value.style is None
        if key.value in _PROSE and unquoted and text[value.end_mark.index :].lstrip(" \t").startswith("#"):
            raise InvalidInput(f"{where}: YAML would drop the text from `#` on. Put the text in quotes.")
        fields[key.value] = _value(value, text, name, nulls=key.value in ("depends_on", "scope"))
    # A field without a value is an absent one.
    return {key: value for key, value in fields.items() if nulls or value is not None}

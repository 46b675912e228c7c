"""A candidate as YAML. Every value is read as it was typed, so `no` is a word and `010` keeps its zero."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

import msgspec

from memvouch.model.candidate import Candidate
from memvouch.model.errors import InvalidInput, LimitExceeded
from memvouch.model.fields import checked
from memvouch.model.files import read_text
from memvouch.model.limits import EVIDENCE_CHARS
from memvouch.model.memory import Memory
from memvouch.workflows import candidates
from memvouch.workflows.operation import Link

if TYPE_CHECKING:
    import yaml

_DEEPEST = 8
_PROSE = ("text", "input", "answer", "rubric")
_NULLS = ("", "~", "null", "Null", "NULL")


def submit(link: Link, file: str | PathLike[str] | Mapping[str, Any], *, run: str | None = None) -> Memory:
    """Put a YAML candidate file, or its fields as a dict, through the write gate.

    Its run is that of the evidence that it names, unless `run` gives another. Submitting what the store
    already holds changes nothing. A changed file supersedes the earlier memory once it is released.
    """
    if isinstance(file, Mapping):
        return candidates.submit(link, checked(file, Candidate, "The candidate"), run=run)
    if not isinstance(file, str | PathLike) or "\n" in str(file):
        raise InvalidInput("A candidate is the path of a YAML file, or a dict of its fields.")
    return candidates.submit(link, parse(read_text(file), str(file)), run=run)


def export(link: Link, id: str) -> str:
    """A memory as the text of a YAML candidate file: its waiting revision if it has one."""
    import yaml

    fields = msgspec.json.decode(msgspec.json.encode(candidates.export(link, id)))
    for name in ("claim", "provenance", "use_policy", "review"):
        # No allowed use is not the same as every use.
        fields[name] = {
            key: value
            for key, value in fields[name].items()
            if value is not None and (value not in ([], {}) or key == "allowed_uses")
        }
    # In any other style, YAML reads these characters back as line ends.
    plain = not set("\x85\u2028\u2029").intersection(msgspec.json.encode(fields).decode())
    return yaml.safe_dump(fields, sort_keys=False, allow_unicode=plain, width=100)


def parse(text: str, name: str) -> Candidate:
    if len(text) > EVIDENCE_CHARS:
        raise LimitExceeded(f"{name} has {len(text):,} characters, and the limit is {EVIDENCE_CHARS:,}.")
    if not isinstance(fields := yaml_fields(text, name), dict):
        raise InvalidInput(f"{name} holds no candidate. For its fields, see `memvouch schema candidate`.")
    try:
        return msgspec.convert(fields, Candidate, strict=False)
    except msgspec.ValidationError as error:
        advice = " Write true or false." if "`bool`" in str(error) else " See `memvouch schema candidate`."
        raise InvalidInput(f"{name}: {str(error).replace('`$.', '`')}.{advice}") from None


def yaml_fields(text: str, name: str) -> Any:
    """Dicts, lists and strings, for `msgspec.convert(..., strict=False)`. None for an empty file."""
    import yaml

    try:
        _require_plain(text, name)
        node = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise InvalidInput(f"{name}{line} is not valid YAML: {problem}.") from None
    except yaml.YAMLError as error:
        raise InvalidInput(f"{name} is not valid YAML: {str(error).splitlines()[0]}.") from None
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
        if depth > _DEEPEST:
            raise LimitExceeded(f"{where} is nested more than {_DEEPEST} deep.")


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
            raise InvalidInput(f"{where} has a key that is not a name.")
        if key.value in fields:
            raise InvalidInput(f"{where} gives `{key.value}` a second time. Keep one.")
        unquoted = isinstance(value, yaml.ScalarNode) and value.style is None
        if key.value in _PROSE and unquoted and text[value.end_mark.index :].lstrip(" \t").startswith("#"):
            raise InvalidInput(f"{where}: YAML would drop the text from `#` on. Put the text in quotes.")
        fields[key.value] = _value(value, text, name, nulls=key.value in ("depends_on", "scope"))
    # A field without a value is an absent one.
    return {key: value for key, value in fields.items() if nulls or value is not None}

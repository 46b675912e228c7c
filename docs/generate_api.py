"""Writes docs/api.md from the code. Run it after changing a public name: `python docs/generate_api.py`."""

import ast
import enum
import inspect
import re
import typing
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import msgspec

import memvouch
from memvouch.api.methods import Blocking, Method, Namespace, Property
from memvouch.engine.operation import Operation

PAGE = Path(__file__).with_name("api.md")

_OPENING = """\
# Python API

<!-- Generated from the code by docs/generate_api.py. Change a docstring, then run it. -->

What is not on this page, or on the page of an integration or of evaluation, is private. `memvouch.aio` has the
same names for async code: `async with memvouch.aio.open(...) as store, store.run(...) as run`, and then every
method is awaited, as is `run.tainted`. The values are frozen [msgspec](https://jcristharif.com/msgspec/) structs,
so `msgspec.to_builtins(value)` gives plain data.
A later release may add arguments, fields and members of an enum.
A run has the attributes `id`, `agent` and `scope`, and a permit has `id` and `action`."""

_VALUES = """\
Those in bold can be imported from `memvouch`. The others are only returned: rely on their fields, and not on the
module that they are in."""


def parameters(function, skip: int = 0) -> list[str]:
    """As a caller writes them, without their types."""
    written = []
    for parameter in list(inspect.signature(function).parameters.values())[skip:]:
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in written:
            written.append("*")
        default = parameter.default
        shown = repr(default.value if isinstance(default, enum.Enum) else default)
        shown = {"UNSET": "...", "<factory>": "{}"}.get(shown, shown)
        written.append(parameter.name if default is parameter.empty else f"{parameter.name}={shown}")
    return written


def methods(owner: str, kind: type) -> Iterator[tuple[str, list[str] | None, str]]:
    """Each public (name, parameters, documentation). A property has no parameters."""
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    for name, member in members.items():
        if name.startswith("_") or not (isinstance(member, Method | Property) or inspect.isfunction(member)):
            continue
        function = getattr(member, "function", member)
        taken = None if isinstance(member, Property) else parameters(function, 1)
        yield f"{owner}.{name}", taken, _described(function, inspect.cleandoc(member.__doc__ or ""))


def sections() -> Iterator[tuple[str, list[tuple[str, list[str] | None, str]]]]:
    exported = {name: getattr(memvouch, name) for name in sorted(memvouch.__all__)}
    made_by_users = {n: v for n, v in exported.items() if inspect.isfunction(v) or _is_tool(v)}
    yield (
        "Functions",
        [
            (f"memvouch.{n}", parameters(v), _described(v, inspect.getdoc(v)))
            for n, v in made_by_users.items()
        ],
    )
    yield "Store", list(methods("store", memvouch.Store))
    yield "Run", [*methods("run", memvouch.Run), *methods("permit", memvouch.Permit)]
    for name, group in vars(memvouch.Store(None, Blocking)).items():
        if isinstance(group, Namespace):
            yield f"store.{name}", list(methods(f"store.{name}", type(group)))


def exported_classes(base: type) -> list[type]:
    values = (getattr(memvouch, name) for name in sorted(memvouch.__all__))
    return [value for value in values if isinstance(value, type) and issubclass(value, base)]


def public_values() -> list[type]:
    """The structs and enums that are exported, or that a public call returns, however deep inside its result."""
    groups = [
        type(group) for group in vars(memvouch.Store(None, Blocking)).values() if isinstance(group, Namespace)
    ]
    members = [member for kind in (*groups, *memvouch.Run.__mro__) for member in vars(kind).values()]
    waiting = [_result(member.function) for member in members if isinstance(member, Method)]
    waiting += [_result(memvouch.move), *exported_classes(msgspec.Struct), *exported_classes(enum.StrEnum)]
    found = set()
    while waiting:
        shape = waiting.pop()
        if typing.get_origin(shape):
            waiting += typing.get_args(shape)
        elif isinstance(shape, type) and issubclass(shape, msgspec.Struct | enum.Enum) and shape not in found:
            found.add(shape)
            waiting += typing.get_type_hints(shape).values() if issubclass(shape, msgspec.Struct) else ()
    # The policy has a page of its own.
    listed = (
        value
        for value in found
        if value.__module__ != "memvouch.model.policy" or value.__name__.startswith("Policy")
    )
    return sorted(listed, key=lambda value: value.__name__)


def page() -> str:
    lines = [_OPENING]
    for title, entries in sections():
        lines += ["", f"## {title}"]
        for name, taken, text in entries:
            lines += [
                "",
                f"**`{name}{'' if taken is None else '(' + ', '.join(taken) + ')'}`**",
                "",
                _markdown(text),
            ]
    lines += ["", "## Values", "", _VALUES, "", "| Type | Fields |", "|---|---|"]
    for value in public_values():
        name = f"**`{value.__name__}`**" if value.__name__ in memvouch.__all__ else f"`{value.__name__}`"
        lines.append(f"| {name} | {_members(value)} |")
    lines += ["", "## Errors", "", "| Class | A kind of | `code` | Meaning |", "|---|---|---|---|"]
    for error in exported_classes(memvouch.Error):
        bases = ", ".join(f"`{base.__name__}`" for base in error.__bases__)
        lines.append(f"| `{error.__name__}` | {bases} | `{error.code}` | {error.__doc__} |")
    return "\n".join(lines) + "\n"


def _result(function) -> object:
    function = inspect.unwrap(function)
    return (
        function.result if isinstance(function, Operation) else typing.get_type_hints(function).get("return")
    )


def _described(function, text: str) -> str:
    """Its documentation, with what it returns, and the notes on the fields that are its arguments."""
    summary, _, arguments = text.partition("Args:\n")
    result = re.sub(r"[\w.]+\.|<class '|'>|\[memvouch[\w.]+Blocking\]", "", str(_result(function)))
    if result not in ("None", "NoneType", "Self", "RunLink") and not result.startswith("Callable"):
        summary = f"{summary.rstrip()}\n\nReturns `{result}`.\n"
    if isinstance(operation := inspect.unwrap(function), Operation):
        notes = _field_notes(operation.arguments)
        arguments += "".join(f"    {name}: {note}\n" for name, note in notes.items())
    return f"{summary}Args:\n{arguments}"


@cache
def _field_notes(struct: type) -> dict[str, str]:
    """The strings that follow its fields in the source. A struct made from a signature has none."""
    notes = {}
    for base in reversed(struct.__mro__):
        if base.__module__.startswith("memvouch.model."):
            for field, note in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
                if isinstance(field, ast.AnnAssign) and isinstance(note, ast.Expr):
                    notes[field.target.id] = " ".join(note.value.value.split())
    return notes


def _members(value: type) -> str:
    if issubclass(value, enum.Enum):
        return f"one of {', '.join(value)}"
    own = (base for base in value.__mro__ if base.__module__.startswith("memvouch."))
    members = [member for base in own for member in vars(base).items() if not member[0].startswith("_")]
    properties = [name for name, member in members if isinstance(member, property)]
    functions = [f"{name}()" for name, member in members if inspect.isfunction(member)]
    return ", ".join([*value.__struct_fields__, *properties, *functions])


def _is_tool(value: object) -> bool:
    return isinstance(value, type) and not issubclass(
        value, (Exception, enum.Enum, msgspec.Struct, Namespace)
    )


def _markdown(text: str) -> str:
    summary, _, arguments = text.partition("Args:\n")
    items = [line.strip().partition(": ") for line in arguments.replace("\n        ", " ").splitlines()]
    return "\n".join(
        [summary.rstrip(), *[""][: len(items)], *(f"- `{name}`: {rest}" for name, _, rest in items)]
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

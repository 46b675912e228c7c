"""Writes docs/api.md and docs/reference/ from the code.

Run it after changing a public name or its docstring: `python docs/generate_api.py`.
"""

import ast
import enum
import inspect
import json
import re
import sys
import textwrap
import typing
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

import msgspec

import memvouch
from memvouch.api.methods import Blocking, Method, Namespace, Property
from memvouch.engine.operation import Operation
from memvouch.model import limits
from memvouch.model.attributes import CATALOGUE, OPEN

DOCS = Path(__file__).parent
SOURCE = Path(memvouch.__file__).parent

_Function = ast.FunctionDef | ast.AsyncFunctionDef

MARK = "<!-- Generated from the code by docs/generate_api.py. Change a docstring, then run it. -->"

_OPENING = f"""\
# Python API

{MARK}

What is not on this page, or on those of [evaluation](reference/evaluation.md) and the
[integrations](reference/integrations.md), is private. A later release may add arguments, fields and members of an enum.

`memvouch.aio` has the same names for async code: `async with memvouch.aio.open(...) as store, store.run(...) as run`.
Every method is then awaited, as is `run.tainted`.

A run has the attributes `id`, `agent` and `scope`, and a permit has `id` and `action`."""

_VALUES = """\
The values are frozen [msgspec](https://jcristharif.com/msgspec/) structs, so `msgspec.to_builtins(value)` gives plain
data. Those that are written as `memvouch.NAME` can be imported. The others are only returned: rely on their fields, and
not on the module that they are in."""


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


def pages() -> dict[Path, str]:
    outlines = sorted(DOCS.glob("reference/outlines/*.txt"))
    others = {DOCS / "reference" / f"{path.stem}.md": _filled(path.read_text("utf-8")) for path in outlines}
    return {DOCS / "api.md": _api_page()} | others


def _api_page() -> str:
    blocks = [_OPENING]
    for title, entries in sections():
        blocks.append(f"## {title}")
        for name, taken, text in entries:
            call = f"{name}({', '.join(taken)})" if taken is not None else name
            blocks += [f"### {name}", _code(call), _markdown(text)]
    blocks += ["## Values", _VALUES]
    for value in public_values():
        prefix = "memvouch." if value.__name__ in memvouch.__all__ else ""
        noted = "\n".join(f"- `{name}`: {note}" for name, note in _field_notes(value).items())
        blocks += [f"### {prefix}{value.__name__}", _members(value), noted]
    errors = ["| Class | A kind of | `code` | Meaning |", "|---|---|---|---|"]
    for error in exported_classes(memvouch.Error):
        bases = ", ".join(f"`{base.__name__}`" for base in error.__bases__)
        errors.append(f"| `{error.__name__}` | {bases} | `{error.code}` | {error.__doc__} |")
    return _page([*blocks, "## Errors", "\n".join(errors)])


def _filled(outline: str) -> str:
    """Make a page of an outline, each line of which is a paragraph.

    A line `::: FILE` stands for a module's docstring, and `::: FILE NAME` for a class or a function in it. They
    are read as text, so that no extra has to be installed.
    """
    tables = {"{attributes}": _attributes, "{limits}": _limits}
    title, *lines = outline.strip().splitlines()
    blocks = [title, MARK]
    for line in lines:
        if line.startswith(":::"):
            blocks += _from_source(*line.split()[1:])
        else:
            blocks.append(tables[line]() if line in tables else line)
    return _page(blocks)


def _page(blocks: list[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def _code(call: str) -> str:
    return f"```text\n{textwrap.fill(call, 80, subsequent_indent='    ', break_on_hyphens=False)}\n```"


def _from_source(file: str, name: str = "") -> list[str]:
    """Give the docstring of a module, a function or a class, with the class's fields and documented methods."""
    node = ast.parse((SOURCE / file).read_text("utf-8"))
    for part in filter(None, name.split(".")):
        node = next(child for child in node.body if getattr(child, "name", None) == part)
    text = _markdown(ast.get_docstring(node) or "")
    if isinstance(node, ast.Module):
        return [text]
    if isinstance(node, ast.FunctionDef):
        return [_code(_call(node.name, node)), text]
    functions = {each.name: each for each in node.body if isinstance(each, _Function)}
    if file.startswith("integrations/"):
        # Their other methods are the framework's own.
        functions = {
            name: each for name, each in functions.items() if ast.get_docstring(each) or name == "__init__"
        }
    made = _call(node.name, functions["__init__"]) if "__init__" in functions else None
    title = _code(made or node.name) if made or file.startswith("integrations/") else ""
    fields = [
        f"- `{name}`{default}{f': {note}' if note else ''}"
        for name, default, note in _declared(node)
        if f"- `{name}`: " not in text
    ]
    called = [_method(each) for each in functions.values() if not each.name.startswith("_")]
    return [title, text, "\n".join(fields), *(["Methods:", "\n".join(called)] if called else [])]


def _method(function: _Function) -> str:
    is_property = any(ast.unparse(mark).endswith("property") for mark in function.decorator_list)
    described = textwrap.indent(_markdown(ast.get_docstring(function) or ""), "    ").lstrip()
    return f"- `{function.name if is_property else _call(function.name, function)}`{described and ': '}{described}"


def _call(name: str, function: _Function) -> str:
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"{name}({re.sub(r'^(self|cls)(, )?', '', ast.unparse(function.args))})"


def _declared(owner: ast.ClassDef | ast.Module) -> Iterator[tuple[str, str, str]]:
    """Give each public field or enum member with its default, if that is a plain value, and the string after it."""
    for node, following in pairwise([*owner.body, None]):
        if isinstance(node, ast.AnnAssign):
            name, default = node.target.id, _default(node.value)
        elif isinstance(node, ast.Assign) and isinstance(owner, ast.Module):
            name, default = node.targets[0].id, ""
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
            name, default = str(node.value.value), ""
        else:
            continue
        if not name.startswith("_"):
            yield (
                name,
                default,
                " ".join(following.value.value.split()) if isinstance(following, ast.Expr) else "",
            )


def _default(node: ast.expr | None) -> str:
    if node is None or any(isinstance(part, ast.Name) for part in ast.walk(node)):
        return ""
    value = eval(ast.unparse(node))  # Literals and arithmetic on them, such as `15 * 60`.
    return "" if value in (None, "", (), {}) else f" (default `{json.dumps(value)}`)"


def _attributes() -> str:
    rows = ["| Attribute | Values | Days | Standing |", "|---|---|---|---|"]
    for name, entry in CATALOGUE.items():
        shown = f"`{name}`{', of a topic' if name in OPEN else ''}"
        rows.append(f"| {shown} | {entry.values} | {entry.days or 'for ever'} | {'yes' * entry.standing} |")
    return "\n".join(rows)


def _limits() -> str:
    declared = _declared(ast.parse(inspect.getsource(limits)))
    rows = [
        f"| {name.lower().replace('_', ' ')} | {getattr(limits, name):,} | {note} |"
        for name, _, note in declared
    ]
    return "\n".join(["| Limit | At most | Of |", "|---|---|---|", *rows])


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
def _field_notes(value: type) -> dict[str, str]:
    """The strings that follow its fields in the source. A struct made from a signature has none."""
    ours = (base for base in reversed(value.__mro__) if base.__module__.startswith("memvouch.model."))
    classes = (_classes(base.__module__)[base.__name__] for base in ours)
    return {name: note for declared in classes for name, _, note in _declared(declared) if note}


@cache
def _classes(module: str) -> dict[str, ast.ClassDef]:
    source = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node for node in source.body if isinstance(node, ast.ClassDef)}


def _members(value: type) -> str:
    if issubclass(value, enum.Enum):
        return f"One of {', '.join(f'`{word}`' for word in value)}."
    own = (base for base in value.__mro__ if base.__module__.startswith("memvouch."))
    members = [member for base in own for member in vars(base).items() if not member[0].startswith("_")]
    properties = [name for name, member in members if isinstance(member, property)]
    functions = [f"{name}()" for name, member in members if inspect.isfunction(member)]
    return f"Has {', '.join(f'`{name}`' for name in [*value.__struct_fields__, *properties, *functions])}."


def _is_tool(value: object) -> bool:
    return isinstance(value, type) and not issubclass(
        value, (Exception, enum.Enum, msgspec.Struct, Namespace)
    )


def _markdown(text: str) -> str:
    summary, _, arguments = text.partition("Args:\n")
    items = [line.strip().partition(": ") for line in arguments.replace("\n        ", " ").splitlines()]
    return "\n".join(
        [
            summary.rstrip(),
            *(["", "Arguments:", ""] if items else []),
            *(f"- `{name}`: {rest}" for name, _, rest in items),
        ]
    )


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")

"""Writes docs/api.md from the code. Run it after changing a public name: `python docs/generate_api.py`."""

import enum
import inspect
from collections.abc import Iterator
from pathlib import Path

import msgspec

import memvouch
from memvouch.api.methods import Blocking, Method, Namespace, Property

PAGE = Path(__file__).with_name("api.md")

_OPENING = """\
# Python API

<!-- Generated from the code by docs/generate_api.py. Change a docstring, then run it. -->

What is not on this page, or on the page of an integration or of evaluation, is private. `memvouch.aio` has the
same names for async code: `async with memvouch.aio.open(...) as store, store.run(...) as run`, and then every
method is awaited, as is `run.tainted`. The values are frozen [msgspec](https://jcristharif.com/msgspec/) structs,
so `msgspec.to_builtins(value)` gives plain data."""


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
        taken = None if isinstance(member, Property) else parameters(getattr(member, "function", member), 1)
        yield f"{owner}.{name}", taken, inspect.cleandoc(member.__doc__ or "")


def sections() -> Iterator[tuple[str, list[tuple[str, list[str] | None, str]]]]:
    exported = {name: getattr(memvouch, name) for name in sorted(memvouch.__all__)}
    made_by_users = {n: v for n, v in exported.items() if inspect.isfunction(v) or _is_tool(v)}
    yield "Functions", [(f"memvouch.{n}", parameters(v), inspect.getdoc(v)) for n, v in made_by_users.items()]
    yield "Store", list(methods("store", memvouch.Store))
    yield "Run", [*methods("run", memvouch.Run), *methods("permit", memvouch.Permit)]
    for name, group in vars(memvouch.Store(None, Blocking)).items():
        if isinstance(group, Namespace):
            yield f"store.{name}", list(methods(f"store.{name}", type(group)))


def exported_classes(base: type) -> list[type]:
    values = (getattr(memvouch, name) for name in sorted(memvouch.__all__))
    return [value for value in values if isinstance(value, type) and issubclass(value, base)]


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
    lines += ["", "## Values", "", "| Type | Fields |", "|---|---|"]
    lines += [
        f"| `{c.__name__}` | {', '.join(c.__struct_fields__)} |" for c in exported_classes(msgspec.Struct)
    ]
    lines += [f"| `{c.__name__}` | one of {', '.join(c)} |" for c in exported_classes(enum.StrEnum)]
    lines += ["", "## Errors", "", "| Class | A kind of | `code` | Meaning |", "|---|---|---|---|"]
    for error in exported_classes(memvouch.Error):
        lines.append(
            f"| `{error.__name__}` | `{error.__base__.__name__}` | `{error.code}` | {error.__doc__} |"
        )
    return "\n".join(lines) + "\n"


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

"""The public surface, one fact a line: Python names, commands, routes and file formats.

`python -m tests.compatibility.surface` records it.
"""

import enum
import inspect
import re
from importlib import import_module
from pathlib import Path

import click
import msgspec

import memvouch
from docs import generate_api
from memvouch.cli.admin.schema import FORMATS
from memvouch.cli.options import SharedOption
from memvouch.cli.root import cli
from memvouch.storage import dump

RECORD = Path(__file__).with_name("surface.txt")
INTEGRATIONS = ("anthropic", "langgraph", "mem0", "openai_agents", "pydantic_ai", "shadow")
OTHER_MODULES = ("memvouch.evaluation", *(f"memvouch.integrations.{name}" for name in INTEGRATIONS))


def call(name, parameters):
    yield f"call {name}"
    named = False
    for position, parameter in enumerate(parameters or ()):
        named |= parameter == "*"
        if parameter != "*":
            yield f"call {name} {parameter}{'' if named else f' at {position}'}"


def value(kind):
    if issubclass(kind, enum.Enum):
        yield from (f"word {kind.__name__}.{word.name}={word}" for word in kind)
    else:
        yield from (f"field {kind.__name__}.{field}" for field in kind.__struct_fields__)
        yield from members(kind.__name__, kind)


def members(name, kind):
    """Those that it inherits from a framework are the framework's to keep."""
    for base in (base for base in kind.__mro__ if base.__module__.startswith("memvouch.")):
        for member_name, member in vars(base).items():
            if member_name.startswith("_"):
                continue
            if isinstance(member, property):
                yield f"field {name}.{member_name}"
            elif inspect.isfunction(member):
                yield from call(f"{name}.{member_name}", generate_api.parameters(member, 1))


def python():
    for module in map(import_module, ("memvouch", "memvouch.aio", *OTHER_MODULES)):
        yield from (f"export {module.__name__}.{name}" for name in module.__all__)
    for _, entries in generate_api.sections():
        for name, parameters, _ in entries:
            yield from call(name, parameters)
    for kind in generate_api.public_values():
        yield from value(kind)
    for error in generate_api.exported_classes(memvouch.Error):
        yield from (f"error {error.__name__}({base.__name__}) {error.code}" for base in error.__bases__)
    for module in map(import_module, OTHER_MODULES):
        for name in module.__all__:
            exported, name = getattr(module, name), f"{module.__name__}.{name}"
            yield from call(name, generate_api.parameters(exported))
            yield from members(name, exported) if isinstance(exported, type) else ()


def commands(command=cli, path="memvouch"):
    for parameter in command.params:
        if command is cli or not isinstance(parameter, SharedOption):
            takes = "" if getattr(parameter, "is_flag", False) else " VALUE"
            takes += "..." * (parameter.multiple or parameter.nargs == -1) + " required" * parameter.required
            for name in (*parameter.opts, *parameter.secondary_opts):
                yield f"command {path} {name}{takes}"
                yield from (f"command {path} {name}={one}" for one in getattr(parameter.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield f"command {path} {name}"
            yield from commands(command.get_command(context, name), f"{path} {name}")


def environment():
    sources = (path.read_text("utf-8") for path in Path(memvouch.__file__).parent.rglob("*.py"))
    yield from (f"variable {name}" for source in sources for name in re.findall(r'"(MEMVOUCH_\w+)"', source))


def types(schema):
    """Each alternative is a fact of its own, so that a field can come to take more."""
    if alternatives := schema.get("anyOf", schema.get("oneOf")):
        return [name for one in alternatives for name in types(one)]
    if isinstance(schema.get("items"), dict):
        return [f"[{name}]" for name in types(schema["items"])]
    return [schema.get("$ref", "").rpartition("/")[2] or schema.get("type", "any")]


def fields(kind, schemas):
    for name, schema in schemas.items():
        yield from (f"{kind} {name}={word}" for word in schema.get("enum", ()))
        for field, shape in schema.get("properties", {}).items():
            required = " required" * (field in schema.get("required", ()))
            yield from (f"{kind} {name}.{field} {one}{required}" for one in types(shape))


def routes():
    from memvouch.server.app import _document
    from memvouch.server.settings import Settings

    document = msgspec.json.decode(_document())
    for path, item in document["paths"].items():
        yield from (f"route {method.upper()} {path}" for method in item)
    yield from fields("schema", document["components"]["schemas"])
    yield from fields("server-file", msgspec.json.schema_components([Settings])[1])


def files():
    for name, shape in FORMATS.items():
        yield from fields(f"{name}-file", msgspec.json.schema_components([shape])[1])
    yield from (f"table {name}.{column}" for name, table in dump.tables().items() for column in table.columns)


def surface():
    return sorted({*python(), *commands(), *environment(), *routes(), *files()})


if __name__ == "__main__":
    RECORD.write_text("\n".join(surface()) + "\n")

"""The public surface, one fact a line: Python names, commands, routes and file formats.

`python -m tests.compatibility.surface` records it.
"""

import enum
from pathlib import Path

import click
import msgspec

import memvouch
from docs import generate_api
from memvouch.cli.options import SharedOption
from memvouch.cli.root import cli
from memvouch.model.candidate import Candidate
from memvouch.model.policy import Policy
from memvouch.storage import dump

RECORD = Path(__file__).with_name("surface.txt")


def python():
    yield from (f"export {name}" for name in memvouch.__all__)
    for _, entries in generate_api.sections():
        for name, parameters, _ in entries:
            yield f"call {name}"
            named = False
            for position, parameter in enumerate(parameters or ()):
                named |= parameter == "*"
                if parameter != "*":
                    yield f"call {name} {parameter}{'' if named else f' at {position}'}"
    for value in generate_api.exported_classes(msgspec.Struct):
        yield from (f"field {value.__name__}.{field}" for field in value.__struct_fields__)
    for words in generate_api.exported_classes(enum.StrEnum):
        yield from (f"word {words.__name__}.{word.name}={word}" for word in words)
    for error in generate_api.exported_classes(memvouch.Error):
        yield f"error {error.__name__}({error.__base__.__name__}) {error.code}"


def commands(command=cli, path="memvouch"):
    for parameter in command.params:
        if command is cli or not isinstance(parameter, SharedOption):
            yield from (f"command {path} {name}" for name in (*parameter.opts, *parameter.secondary_opts))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield f"command {path} {name}"
            yield from commands(command.get_command(context, name), f"{path} {name}")


def fields(schemas):
    for name, schema in schemas.items():
        for field in schema.get("properties", ()):
            yield f"schema {name}.{field}{' required' * (field in schema.get('required', ()))}"


def routes():
    from memvouch.server.app import _document

    document = msgspec.json.decode(_document())
    yield from (
        f"route {method.upper()} {path}" for path, item in document["paths"].items() for method in item
    )
    yield from fields(document["components"]["schemas"])


def files():
    yield from fields(msgspec.json.schema_components([Candidate, Policy])[1])
    yield from (f"table {name}.{column}" for name, table in dump.tables().items() for column in table.columns)


def surface():
    return sorted({*python(), *commands(), *routes(), *files()})


if __name__ == "__main__":
    RECORD.write_text("\n".join(surface()) + "\n")

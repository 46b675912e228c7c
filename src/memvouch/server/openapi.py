"""The OpenAPI document, made from the operations' own declarations."""

import inspect
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any

import msgspec

from memvouch.api import wire
from memvouch.engine.operation import Operation
from memvouch.model.access import Duty
from memvouch.model.errors import Error, Unavailable
from memvouch.model.fields import Name
from memvouch.rules.access import ROLES_FOR

_ABOUT = """Each operation takes its arguments as one JSON object, and refuses those that it does not know.

Later versions may add operations, optional arguments, fields of replies, values of enumerations and codes of \
refusals. Pass over a field that you do not know, and treat a code that you do not know by its status."""
_REFUSALS = {
    400: "The arguments are not what they must be.",
    401: "The credential is missing, unknown, expired or revoked.",
    403: "The caller may not do this.",
    404: "There is no such record, or the caller may not know of it.",
    409: "The record is not in a state that allows this.",
    413: "The request is past a stated limit.",
    428: "The request carried `files`, but not all that the answer depends on. Nothing was changed.",
    429: "The caller has used up its rate or its quota for now.",
    500: "The server failed, and its log has the cause. Treat it as 503.",
    503: "The store cannot decide. Treat a recall as having no memory.",
}
_REPLY_HEADERS = {
    401: ("WWW-Authenticate", "string", "A bearer challenge."),
    429: ("Retry-After", "integer", "With `rate_limited`, the seconds to wait."),
}
_PARAMETERS = {
    wire.RUN_ID: ("query", "The run to act in. Only a run token may leave it out."),
    wire.IDEMPOTENCY_KEY: (
        "header",
        "Send a random value, and the same one with each retry, to have a change made at most once.",
    ),
    wire.EXPECTED_TENANT: (
        "header",
        "The tenant that you mean, percent-encoded. A credential of another is refused.",
    ),
}
_PROMPT = "The text to give a model: dated, cited and fenced as data. Empty when there is nothing to say."
_FILES = "The version of each `file:` source, or null for a file that the caller does not have."

Json = dict[str, Any]


def describe(operations: Sequence[Operation[..., Any]]) -> Json:
    shapes = [shape for operation in operations for shape in (operation.arguments, operation.result)]
    (refusal, name, files, *schemas), components = msgspec.json.schema_components(
        [wire.Refusal, Name, wire.FileVersions, *shapes], ref_template="#/components/schemas/{name}"
    )
    components["Recall"]["properties"][wire.PROMPT] = {"type": "string", "description": _PROMPT}
    paths = {
        wire.path_of(operation): {"post": _operation(operation, takes, gives)}
        for operation, takes, gives in zip(operations, schemas[::2], schemas[1::2], strict=True)
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "memvouch", "version": version("memvouch"), "description": _ABOUT},
        # Relative to this document, so that it holds behind a proxy that adds a prefix.
        "servers": [{"url": "."}],
        "security": [{"bearer": []}],
        "paths": paths | _monitoring(),
        "components": {
            "schemas": components | {"FileVersions": files | {"description": _FILES}},
            "parameters": {
                key: {
                    "name": key,
                    "in": place,
                    "description": meaning,
                    "schema": name if place == "query" else {"type": "string"},
                }
                for key, (place, meaning) in _PARAMETERS.items()
            },
            "responses": {str(status): _refusal(status, refusal) for status in _REFUSALS},
            "securitySchemes": {
                "bearer": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "An API key, run token or OIDC token.",
                }
            },
        },
    }


def _operation(operation: Operation[..., Any], takes: Json, gives: Json) -> Json:
    summary, _, more = inspect.cleandoc(operation.__doc__ or "").partition("\n\n")
    with_files = {
        "type": "object",
        "properties": {"arguments": takes, "files": _shared("schemas", "FileVersions")},
        "required": ["arguments", "files"],
        "additionalProperties": False,
    }
    return {
        "operationId": operation.name,
        "tags": [operation.name.partition(".")[0]],
        "summary": summary,
        "description": f"{more}\n\nRoles: {_roles(operation.duty)}.".strip(),
        "parameters": [
            _shared("parameters", key) for key in _PARAMETERS if operation.in_run or key != wire.RUN_ID
        ],
        "requestBody": {
            "required": any(field.required for field in msgspec.structs.fields(operation.arguments)),
            "content": _json(takes) | {wire.WITH_FILES: {"schema": with_files}},
        },
        "responses": _responses("It was carried out.", _json(gives), _REFUSALS),
    }


def _monitoring() -> Json:
    def probe(name: str, summary: str, refusals: Iterable[int]) -> Json:
        shape = {"type": "object", "properties": {name: {"const": True}}, "required": [name]}
        responses = _responses("Yes.", _json(shape), refusals)
        return {"operationId": f"server.{name}", "summary": summary, "security": [], "responses": responses}

    scrape = {
        "operationId": "server.metrics",
        "summary": "The metrics of the caller's tenant.",
        "description": f"Roles, for the whole tenant: {_roles(Duty.INSPECT)}.",
        "parameters": [_shared("parameters", wire.EXPECTED_TENANT)],
        "responses": _responses(
            "In Prometheus's text format.",
            {"text/plain": {"schema": {"type": "string"}}},
            (401, 403, 404, 409, 429, 500, 503),
        ),
    }
    routes = {
        "/healthz": probe("alive", "Whether the process answers.", ()),
        "/readyz": probe("ready", "Whether its database and journal answer too.", (503,)),
        "/metrics": scrape,
    }
    return {path: {"get": route | {"tags": ["server"]}} for path, route in routes.items()}


def _responses(meaning: str, content: Json, refusals: Iterable[int]) -> Json:
    refused = {str(status): _shared("responses", str(status)) for status in refusals}
    return {"200": {"description": meaning, "content": content}, **refused}


def _refusal(status: int, schema: Json) -> Json:
    codes = sorted({kind.code for kind in wire.kinds_of(Error) if wire.status_of(kind) == status})
    listed = ", ".join(f"`{code}`" for code in codes or [Unavailable.code])
    response: Json = {"description": f"{_REFUSALS[status]} Codes: {listed}.", "content": _json(schema)}
    if status in _REPLY_HEADERS:
        header, kind, meaning = _REPLY_HEADERS[status]
        response["headers"] = {header: {"description": meaning, "schema": {"type": kind}}}
    return response


def _shared(section: str, name: str) -> Json:
    return {"$ref": f"#/components/{section}/{name}"}


def _json(schema: Json) -> Json:
    return {wire.JSON: {"schema": schema}}


def _roles(duty: Duty) -> str:
    if duty is Duty.APPROVE_ACTION:
        return "the one that the policy names for the action"
    return ", ".join([*sorted(ROLES_FOR[duty]), "owner", *(["a run token"] if duty is Duty.PROPOSE else [])])

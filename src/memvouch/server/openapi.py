"""The OpenAPI document, made from the operations' own declarations."""

import inspect
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import msgspec

from memvouch.api import wire
from memvouch.model.access import Duty
from memvouch.model.fields import Name
from memvouch.rules.access import ROLES_FOR
from memvouch.workflows.operation import Operation

_REFUSALS = {
    400: "The arguments are not what they must be.",
    401: "The credential is missing, unknown, expired or revoked.",
    403: "The caller may not do this.",
    404: "There is no such record, or the caller may not know of it.",
    409: "The record is not in a state that allows this.",
    413: "The request is past a stated limit.",
    429: "The caller has used up its rate or its quota for now.",
    503: "The store cannot decide. Treat a recall as having no memory.",
}
_IDEMPOTENCY = "Send a random value, and the same one with each retry, to have a change made at most once."
_RUN = "The run to act in. A run token may leave it out."


def describe(operations: Sequence[Operation[..., Any]]) -> dict[str, Any]:
    shapes = [wire.Refusal, Name, *(shape for op in operations for shape in (op.arguments, op.result))]
    (refusal, name, *schemas), components = msgspec.json.schema_components(
        shapes, ref_template="#/components/schemas/{name}"
    )
    key = {
        "name": wire.IDEMPOTENCY_KEY,
        "in": "header",
        "description": _IDEMPOTENCY,
        "schema": {"type": "string"},
    }
    run = {"name": wire.RUN_ID, "in": "query", "description": _RUN, "schema": name}
    paths = {}
    for operation, takes, gives in zip(operations, schemas[::2], schemas[1::2], strict=True):
        summary, _, more = inspect.cleandoc(operation.__doc__ or "").partition("\n\n")
        paths[wire.path_of(operation)] = {
            "post": {
                "operationId": operation.name,
                "tags": [operation.name.partition(".")[0]],
                "summary": summary,
                "description": f"{more}\n\nRoles: {_roles(operation.duty)}.".strip(),
                "parameters": [run, key] if operation.in_run else [key],
                "requestBody": {"content": _json(takes)},
                "responses": {
                    "200": {"description": "It was carried out.", "content": _json(gives)},
                    **{str(status): {"$ref": f"#/components/responses/{status}"} for status in _REFUSALS},
                },
            }
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "memvouch", "version": version("memvouch")},
        # Relative to this document, so that it holds behind a proxy that adds a prefix.
        "servers": [{"url": "."}],
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "responses": {
                str(status): {"description": meaning, "content": _json(refusal)}
                for status, meaning in _REFUSALS.items()
            },
            "securitySchemes": {
                "bearer": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "An API key, run token or OIDC token.",
                }
            },
        },
    }


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {wire.JSON: {"schema": schema}}


def _roles(duty: Duty) -> str:
    if duty is Duty.APPROVE_ACTION:
        return "the one that the policy names for the action"
    return ", ".join([*sorted(ROLES_FOR[duty]), "owner", *(["a run token"] if duty is Duty.PROPOSE else [])])

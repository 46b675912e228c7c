"""OpenTelemetry spans, for a program that has loaded OpenTelemetry itself. Any other pays one lookup a call.

Each call is a span, and a server's span continues its caller's. Recalls, writes, edits and removals have the
GenAI names `search_memory`, `create_memory`, `update_memory` and `delete_memory`. Other spans have the
operation's name. They hold ids, counts and error codes.
`OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true` adds each recall's query, where erasure cannot reach
it.
"""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from msgspec import Struct

from memvouch.engine.operation import Operation
from memvouch.model.errors import Error
from memvouch.model.recall import Recall

R = TypeVar("R")

_API = "opentelemetry.trace"
_CAPTURE_TEXT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_GEN_AI_NAMES = {
    **dict.fromkeys(("run.recall", "run.screen", "run.rebuild"), "search_memory"),
    **dict.fromkeys(
        ("run.remember", "run.remember_all", "run.ingest", "run.ingest_document"), "create_memory"
    ),
    **dict.fromkeys(("run.answer", "review.revise", "memories.restrict"), "update_memory"),
    **dict.fromkeys(("memories.revoke", "memories.erase", "run.forget"), "delete_memory"),
}


def traced(operation: Operation[..., Any], arguments: Struct, store_id: str, call: Callable[[], R]) -> R:
    if _API not in sys.modules:
        return call()
    from opentelemetry import trace

    gen_ai_name = _GEN_AI_NAMES.get(operation.name)
    attributes = {"memvouch.operation": operation.name, "gen_ai.memory.store.id": store_id}
    if gen_ai_name is not None:
        attributes["gen_ai.operation.name"] = gen_ai_name
    # An error's message may quote what the caller sent, so only its code is recorded.
    with trace.get_tracer("memvouch").start_as_current_span(
        gen_ai_name or operation.name,
        attributes=attributes,
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            result = call()
        except Exception as error:
            span.set_attribute("error.type", error.code if isinstance(error, Error) else type(error).__name__)
            span.set_status(trace.StatusCode.ERROR)
            raise
        if gen_ai_name is not None and span.is_recording():
            span.set_attributes(_about_records(arguments, result))
        return result


def propagate(headers: dict[str, str]) -> None:
    """Lets the server's span be a child of the caller's."""
    if _API in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(headers)


@contextmanager
def continuing(headers: Mapping[str, str]) -> Iterator[None]:
    if _API not in sys.modules or "traceparent" not in headers:
        yield
        return
    from opentelemetry import context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    token = context.attach(TraceContextTextMapPropagator().extract(headers))
    try:
        yield
    finally:
        context.detach(token)


def _about_records(arguments: Struct, result: Any) -> dict[str, str | int]:
    records = result.items if isinstance(result, Recall) else getattr(result, "memories", result)
    about: dict[str, str | int] = {
        "gen_ai.memory.record.count": len(records) if isinstance(records, list) else 1
    }
    if record_id := getattr(arguments, "id", None) or getattr(result, "id", None):
        about["gen_ai.memory.record.id"] = record_id
    if (query := getattr(arguments, "query", None)) and os.environ.get(_CAPTURE_TEXT, "").lower() == "true":
        from memvouch.text.credentials import mask_credentials

        about["gen_ai.memory.query.text"] = mask_credentials(query)
    return about

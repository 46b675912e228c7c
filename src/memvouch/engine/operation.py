"""An operation is a function with a name, a duty and typed arguments.

It is declared once. The library, its async form, the remote client and the server's routes all come from
that declaration, so none can skip a check that another makes.

An `internal` one serves memvouch's own client, console and integrations. It is checked like any other, but
has no public method, is served under /internal and not /v1, is in no reference, and may change in any release.
"""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, cast, get_type_hints

import msgspec
from msgspec import Struct

from memvouch.engine.context import Context
from memvouch.model.access import Duty
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import as_meant, checked
from memvouch.rules import access

P = ParamSpec("P")
R = TypeVar("R")
A = TypeVar("A", bound=Struct)

OPERATIONS: dict[str, "Operation[..., Any]"] = {}


class Link(Protocol):
    """Carries an operation to a store, in this process or on a server."""

    def call(self, operation: "Operation[..., R]", arguments: Struct, run_id: str | None = None) -> R: ...


class Operation(Generic[P, R]):
    """Called with a link and its arguments. One whose name starts with `run.` acts inside a run."""

    def __init__(
        self, name: str, duty: Duty, function: Callable[..., R], takes: type[Struct] | None, internal: bool
    ) -> None:
        self.name = name
        self.duty = duty
        self.internal = internal
        self.in_run = name.startswith("run.")
        self.__doc__ = function.__doc__
        self._function = function
        self._takes = takes
        OPERATIONS[name] = self

    def __call__(self, link: Link, /, *args: P.args, **kwargs: P.kwargs) -> R:
        positional = self.arguments.__match_args__
        if len(args) > len(positional) or not kwargs.keys().isdisjoint(positional[: len(args)]):
            raise InvalidInput(
                f"{self.name} takes {', '.join(positional) or 'nothing'} by position; name the rest."
            )
        given = dict(zip(positional, args, strict=False)) | kwargs
        given = {
            name: value for name, value in given.items() if value is not None or name not in self._optional
        }
        return link.call(self, checked(as_meant(given), self.arguments, self.name))

    def perform(self, context: Context, arguments: Struct) -> R:
        if context.caller.run_id is not None:
            access.require_agents_own_word(arguments)
        if self._takes is not None:
            return self._function(context, arguments)
        return self._function(context, **msgspec.structs.asdict(arguments))

    @cached_property
    def arguments(self) -> type[Struct]:
        if self._takes is not None:
            return self._takes
        hints = get_type_hints(self._function, include_extras=True)
        parameters = list(inspect.signature(self._function).parameters.values())[1:]

        def fields(kind: object) -> list[Any]:
            defaults = (
                (p.name, msgspec.NODEFAULT if p.default is p.empty else p.default)
                for p in parameters
                if p.kind is kind
            )
            return [(name, hints[name], default) for name, default in defaults]

        title = self.name.replace(".", " ").replace("_", " ").title().replace(" ", "") + "Arguments"
        base = msgspec.defstruct(
            title, fields(inspect.Parameter.POSITIONAL_OR_KEYWORD), forbid_unknown_fields=True
        )
        return msgspec.defstruct(title, fields(inspect.Parameter.KEYWORD_ONLY), bases=(base,), kw_only=True)

    @cached_property
    def _optional(self) -> frozenset[str]:
        """The arguments for which None means the default. In an edit it means "remove"."""
        parameters = inspect.signature(self.arguments).parameters.values()
        return frozenset(
            p.name for p in parameters if p.default is not p.empty and p.default is not msgspec.UNSET
        )

    @cached_property
    def result(self) -> Any:
        return get_type_hints(self._function)["return"]

    @property
    def __signature__(self) -> inspect.Signature:
        """What `help` shows: the link, then the arguments."""
        link = inspect.Parameter("link", inspect.Parameter.POSITIONAL_ONLY)
        parameters = inspect.signature(self.arguments).parameters.values()
        return inspect.Signature([link, *parameters], return_annotation=self.result)


def operation(
    name: str, duty: Duty, *, internal: bool = False
) -> Callable[[Callable[Concatenate[Context, P], R]], Operation[P, R]]:
    """Declare a function whose parameters, after the context, are the operation's arguments."""
    return lambda function: Operation(name, duty, function, None, internal)


def operation_taking(
    takes: Callable[P, A], name: str, duty: Duty, *, internal: bool = False
) -> Callable[[Callable[[Context, A], R]], Operation[P, R]]:
    """Declare a function that takes one value, whose fields are the operation's arguments."""
    return lambda function: Operation(name, duty, function, cast("type[Struct]", takes), internal)

"""An agent's way into the one run that its token is for."""

import os
from typing import TypeVar, cast

from msgspec import Struct

from memvouch.api.methods import Awaited, Blocking
from memvouch.api.run import AsyncRun, Run, RunLink
from memvouch.engine.operation import Operation
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import checked
from memvouch.model.run import Opening
from memvouch.model.secrets import read_secret
from memvouch.operations.recall import runs

R = TypeVar("R")


def join(
    url: str | None = None,
    token: str | None = None,
    *,
    timeout: float | None = None,
    unsafe_http: bool = False,
) -> Run:
    """The run that a host opened, for the holder of its `run.token()`, who can only recall and propose.

    The defaults are `MEMVOUCH_STORE` and `MEMVOUCH_RUN_TOKEN`. Closing it leaves the run to its host.
    """
    return Run(_run_link(url, token, timeout, unsafe_http), Blocking)


def join_async(
    url: str | None = None,
    token: str | None = None,
    *,
    timeout: float | None = None,
    unsafe_http: bool = False,
) -> AsyncRun:
    """`memvouch.join` for async code."""
    return AsyncRun(_run_link(url, token, timeout, unsafe_http), Awaited)


class _TokenLink:
    def __init__(self, url: str, token: str, timeout: float | None, unsafe_http: bool) -> None:
        from memvouch.api.remote import connect

        self._server = connect(url, api_key=token, timeout=timeout, unsafe_http=unsafe_http)

    def call(self, operation: Operation[..., R], arguments: Struct, run_id: str | None = None) -> R:
        if operation.name == runs.close_run.name:
            self._server.close()
            return cast("R", None)
        return self._server.call(operation, arguments, run_id)


def _run_link(url: str | None, token: str | None, timeout: float | None, unsafe_http: bool) -> RunLink:
    token = checked(token or os.environ.get("MEMVOUCH_RUN_TOKEN", ""), str, "The token").strip()
    url = checked(url or os.environ.get("MEMVOUCH_STORE", ""), str, "The server's address")
    _, address = read_secret(token) or (None, None)
    if address is None or address.run_id is None or address.agent is None:
        raise InvalidInput("Pass a token from the host's `run.token()`, or set MEMVOUCH_RUN_TOKEN.")
    link = _TokenLink(url, token, timeout, checked(unsafe_http, bool, "`unsafe_http=`"))
    return RunLink(link, Opening(address.agent, scope={}, run_id=address.run_id), opened=True)

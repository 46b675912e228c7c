"""The link to a store on a server."""

import os
import random
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextvars import copy_context
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, TypeVar, cast
from urllib.parse import quote, urlsplit

import msgspec
from msgspec import Struct, inspect

from memvouch.api import telemetry, wire
from memvouch.engine.files import Files
from memvouch.engine.operation import Operation
from memvouch.model.errors import (
    Error,
    InvalidInput,
    LimitExceeded,
    MissingExtra,
    RateLimited,
    Unauthenticated,
    Unavailable,
)
from memvouch.model.extras import install_command

if TYPE_CHECKING:
    import httpx

R = TypeVar("R")
Credential = str | Callable[[], str]

DEFAULT_TIMEOUT = 30.0
_CONNECT_SECONDS = 3.0
_PAUSES = (0.05, 0.2, 0.6)
_LONGEST_PAUSE = 2.0
_FILE_ROUNDS = 8
_REMEMBERED_FILES = 256
_PASSING = (Unavailable, RateLimited)
"""Exactly these classes: a corrupt store or a lost journal will be no better in a second."""


def connect(
    url: str,
    *,
    api_key: Credential | None = None,
    timeout: float | None = None,
    tenant: str | None = None,
    root: str | os.PathLike[str] | None = None,
    unsafe_http: bool = False,
) -> "RemoteLink":
    """Makes no request, so a server that is down degrades recalls and does not stop the agent from starting."""
    unsafe_http = unsafe_http or os.environ.get("MEMVOUCH_UNSAFE_HTTP") == "1"
    _require_safe(url, unsafe_http)
    credential = api_key or os.environ.get("MEMVOUCH_API_KEY")
    if not credential:
        raise Unauthenticated(
            "A server needs a credential: pass `api_key=`, or set MEMVOUCH_API_KEY. "
            "An owner makes one with `memvouch keys create`."
        )
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < 1e6):
        raise InvalidInput("`timeout` is a number of seconds above zero.")
    return RemoteLink(url.rstrip("/"), credential, timeout or DEFAULT_TIMEOUT, tenant, root)


def _require_safe(url: str, unsafe_http: bool) -> None:
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or parts.query or parts.fragment or not url.isprintable() or " " in url:
        raise InvalidInput(
            "A server's address looks like https://memory.example.com or http://127.0.0.1:8750."
        )
    if parts.username is not None:
        raise InvalidInput(
            "Leave the credential out of the address. Pass `api_key=`, or set MEMVOUCH_API_KEY."
        )
    if parts.scheme == "http" and not (unsafe_http or wire.is_loopback(parts.hostname or "")):
        raise InvalidInput(
            f"The key would travel in clear to {parts.hostname}. Use https://, or, on a network that you trust, "
            "pass `unsafe_http=True` or set MEMVOUCH_UNSAFE_HTTP=1."
        )


class RemoteLink:
    def __init__(
        self,
        url: str,
        credential: Credential,
        timeout: float,
        tenant: str | None,
        root: str | os.PathLike[str] | None,
    ) -> None:
        try:
            import httpx
        except ImportError:
            raise MissingExtra(f"Reaching a server needs: {install_command('remote')}") from None
        self.url = url
        self._credential = credential
        self._timeout = timeout
        self._files = Files(Path(root or ".").resolve())
        self._has_the_files = root is not None
        self._known_files: list[str] = []
        encrypted = urlsplit(url).scheme == "https"
        self._new_client = partial(
            httpx.Client,
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            headers={} if tenant is None else {wire.EXPECTED_TENANT: quote(tenant)},
            # Without TLS, a proxy named in the environment would see the key; and no certificates are needed.
            trust_env=encrypted,
            verify=encrypted,
        )
        self._client, self._process = self._new_client(), os.getpid()

    def call(self, operation: Operation[..., R], arguments: Struct, run_id: str | None = None) -> R:
        return telemetry.traced(
            operation, arguments, self.url, lambda: self._call(operation, arguments, run_id)
        )

    def close(self) -> None:
        self._client.close()

    def _call(self, operation: Operation[..., R], arguments: Struct, run_id: str | None) -> R:
        body, deadline = msgspec.json.encode(arguments), time.monotonic() + self._timeout
        headers = {"Authorization": self._bearer(), wire.IDEMPOTENCY_KEY: os.urandom(16).hex()}
        telemetry.propagate(headers)
        # A reviewer's working directory says nothing about an agent's files, unless it was named as the root.
        if not (operation.in_run or self._has_the_files):
            return self._send(operation, run_id, headers | {"Content-Type": wire.JSON}, body, deadline)
        versions = self._versions(self._known_files)
        for _ in range(_FILE_ROUNDS):
            request = msgspec.json.encode(wire.WithFiles(msgspec.Raw(body), versions))
            try:
                return self._send(
                    operation, run_id, headers | {"Content-Type": wire.WITH_FILES}, request, deadline
                )
            except wire.FilesWanted as wanted:
                versions |= self._versions(wanted.files)
                self._known_files = list(versions)[-_REMEMBERED_FILES:]
        raise Unavailable("The server kept asking for the versions of more files. Try again.")

    def _versions(self, sources: Iterable[str]) -> dict[str, str | None]:
        return {source: self._files.version(source) if _is_inside(source) else None for source in sources}

    def _bearer(self) -> str:
        secret = self._credential() if callable(self._credential) else self._credential
        if not isinstance(secret, str) or not (secret.isascii() and secret.strip().isprintable()):
            raise Unauthenticated(
                "The credential is not a line of ASCII text. Check that it was copied whole."
            )
        return f"Bearer {secret.strip()}".strip()

    def _send(
        self,
        operation: Operation[..., R],
        run_id: str | None,
        headers: dict[str, str],
        body: bytes,
        deadline: float,
    ) -> R:
        """Every attempt carries the same idempotency key, so the operation is carried out at most once."""
        import httpx

        query = "" if run_id is None else f"?{wire.RUN_ID}={quote(run_id, safe='')}"
        address = self.url + wire.path_of(operation) + query
        if self._process != os.getpid() and not self._client.is_closed:
            # On a connection shared across a fork, one process could read the answer to another's recall.
            self._client, self._process = self._new_client(), os.getpid()
        pauses = iter(_PAUSES)
        while True:
            if self._client.is_closed:
                raise Unavailable("The store is closed. Open it again.")
            at_least = 0.0
            try:
                response = _by(deadline, partial(self._client.post, address, headers=headers, content=body))
            except TimeoutError:
                raise Unavailable(
                    f"The server at {self.url} did not answer in {self._timeout:g} s. Check its load, and try again."
                ) from None
            except httpx.RequestError as problem:
                error: Error = Unavailable(
                    f"The server at {self.url} did not answer ({problem!r}). Check the address, and that it runs."
                )
            else:
                if response.status_code == 200:
                    return self._result(operation, response.content)
                error = self._error(response)
                asked = response.headers.get("Retry-After", "")
                at_least = float(asked) if asked.isdecimal() else 0.0
            pause = next(pauses, None)
            if type(error) not in _PASSING or pause is None or at_least > _LONGEST_PAUSE:
                raise error
            pause = at_least + pause * random.uniform(0.5, 1.5)
            if time.monotonic() + pause >= deadline:
                raise error
            time.sleep(pause)

    def _result(self, operation: Operation[..., R], content: bytes) -> R:
        try:
            return cast("R", _decoded(operation, content))
        except msgspec.DecodeError as problem:
            raise Unavailable(
                f"{self.url} is not a memvouch server, or one that this client is too old for ({problem}). "
                "Check the address, or upgrade."
            ) from None

    def _error(self, response: "httpx.Response") -> Error:
        status = response.status_code
        try:
            return wire.error_of(msgspec.json.decode(response.content, type=wire.Refusal), status)
        except msgspec.DecodeError:
            kind = LimitExceeded if status == 413 else Unavailable
            return kind(
                f"{self.url} answered {status} {response.reason_phrase}. Check the address and any proxy."
            )


def _by(deadline: float, work: Callable[[], R]) -> R:
    """Or `TimeoutError`. httpx times each read afresh, and a name's lookup not at all, so a thread does the work."""
    outcome: Future[R] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # noqa: BLE001
            outcome.set_exception(error)

    try:
        threading.Thread(target=copy_context().run, args=[attempt], daemon=True).start()
    except RuntimeError:
        # Python 3.12 starts no thread for an `atexit` handler, which may still have a run to close.
        attempt()
    return outcome.result(deadline - time.monotonic())


def _decoded(operation: Operation[..., Any], content: bytes) -> Any:
    """A type that is also an argument, such as a policy, refuses unknown fields. A later server may send some."""
    try:
        return _decoder(operation).decode(content)
    except msgspec.ValidationError:
        value = msgspec.json.decode(content)
        _drop_unknown_fields(value, [inspect.type_info(operation.result)])
        return _decoder(operation).decode(msgspec.json.encode(value))


def _drop_unknown_fields(value: object, shapes: Iterable[inspect.Type]) -> None:
    """From a JSON value that has one of these shapes."""
    options = [one for shape in shapes for one in _alternatives(shape)]
    if isinstance(value, list):
        inner = [one.item_type for one in options if isinstance(one, inspect.CollectionType)]
        inner += [item for one in options if isinstance(one, inspect.TupleType) for item in one.item_types]
        for item in value:
            _drop_unknown_fields(item, inner)
    elif isinstance(value, dict):
        structs = [one for one in options if isinstance(one, inspect.StructType)]
        of_any_key = [one.value_type for one in options if isinstance(one, inspect.DictType)]
        for name in list(value):
            inner = [field.type for one in structs for field in one.fields if field.encode_name == name]
            if inner or of_any_key:
                _drop_unknown_fields(value[name], inner + of_any_key)
            elif structs and all(name != one.tag_field for one in structs):
                del value[name]


def _alternatives(shape: inspect.Type) -> list[inspect.Type]:
    if isinstance(shape, inspect.UnionType):
        return [one for member in shape.types for one in _alternatives(member)]
    return _alternatives(shape.type) if isinstance(shape, inspect.Metadata) else [shape]


@cache
def _decoder(operation: Operation[..., Any]) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(operation.result)


def _is_inside(source: str) -> bool:
    """A memory that someone else wrote must not make this machine report on a file outside the root."""
    path = source.removeprefix("file:")
    return not (Path(path).anchor or ".." in PurePosixPath(path.replace("\\", "/")).parts)

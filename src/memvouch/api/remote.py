"""The link to a store on a server, or on several copies of one."""

import os
import random
import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar, cast
from urllib.parse import quote, urlsplit

import msgspec
from msgspec import Struct, inspect

from memvouch.api import telemetry, wire
from memvouch.api.transport import FAILURES, Answered, Transport
from memvouch.engine.files import Files
from memvouch.engine.operation import Operation
from memvouch.model.errors import (
    Error,
    InvalidInput,
    LimitExceeded,
    RateLimited,
    Unauthenticated,
    Unavailable,
)

R = TypeVar("R")
Credential = str | Callable[[], str]

DEFAULT_TIMEOUT = 30.0
_PAUSES = (0.05, 0.2, 0.6)
_LONGEST_PAUSE = 2.0
_AVOIDED_SECONDS = 30.0
_OF_A_BALANCER = (502, 503, 504)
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
    urls = [one.rstrip("/") for one in re.split(r"\s*,\s*(?=https?://)", url, flags=re.IGNORECASE)]
    for one in urls:
        _require_safe(one, unsafe_http)
    credential = api_key or os.environ.get("MEMVOUCH_API_KEY")
    if not credential:
        raise Unauthenticated(
            "A server needs a credential: pass `api_key=`, or set MEMVOUCH_API_KEY. "
            "An owner makes one with `memvouch keys create`."
        )
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < 1e6):
        raise InvalidInput("`timeout` is a number of seconds above zero.")
    return RemoteLink(urls, credential, timeout or DEFAULT_TIMEOUT, tenant, root)


def _require_safe(url: str, unsafe_http: bool) -> None:
    try:
        parts = urlsplit(url)
        whole = (
            parts.scheme in ("http", "https") and (parts.hostname or "").encode("idna") and parts.port != 0
        )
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
        urls: list[str],
        credential: Credential,
        timeout: float,
        tenant: str | None,
        root: str | os.PathLike[str] | None,
    ) -> None:
        self.url = ",".join(urls)
        self._servers = [Transport(url) for url in urls]
        self._failed_at: dict[Transport, float] = {}
        self._closed = False
        self._headers = {"User-Agent": "memvouch"} | (
            {} if tenant is None else {wire.EXPECTED_TENANT: quote(tenant)}
        )
        self._credential = credential
        self._timeout = timeout
        self._files = Files(Path(root or ".").resolve())
        self._has_the_files = root is not None
        self._known_files: list[str] = []

    def call(self, operation: Operation[..., R], arguments: Struct, run_id: str | None = None) -> R:
        return telemetry.traced(
            operation, arguments, self.url, lambda: self._call(operation, arguments, run_id)
        )

    def close(self) -> None:
        self._closed = True
        for server in self._servers:
            server.close()

    def _call(self, operation: Operation[..., R], arguments: Struct, run_id: str | None) -> R:
        body, deadline = msgspec.json.encode(arguments), time.monotonic() + self._timeout
        headers = self._headers | {
            "Authorization": self._bearer(),
            wire.IDEMPOTENCY_KEY: os.urandom(16).hex(),
        }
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
        path = wire.path_of(operation) + (
            "" if run_id is None else f"?{wire.RUN_ID}={quote(run_id, safe='')}"
        )
        after_a_refusal, after_silence = iter(_PAUSES), _persistent_pauses()
        while True:
            if self._closed:
                raise Unavailable("The store is closed. Open it again.")
            server, at_least, pauses = self._server_for(run_id), 0.0, after_silence
            try:
                answered = server.post(path, headers, body, deadline)
            except FAILURES as problem:
                how = f"in {self._timeout:g} s" if time.monotonic() >= deadline else f"({problem!r})"
                error: Error = Unavailable(f"The server at {server.url} did not answer {how}.")
            else:
                if answered.status == 200:
                    return _result(operation, answered.body, server.url)
                at_least = float(answered.retry_after) if answered.retry_after.isdecimal() else 0.0
                error = _error(answered, server.url)
                if answered.status not in _OF_A_BALANCER or answered.body.startswith(b'{"code"'):
                    pauses = after_a_refusal
            if type(error) not in _PASSING:
                raise error
            if not isinstance(error, RateLimited):
                self._failed_at[server] = time.monotonic()
            if (pause := next(pauses, None)) is None or at_least > _LONGEST_PAUSE:
                raise error
            pause = at_least + pause * random.uniform(0.5, 1.5)
            if time.monotonic() + pause >= deadline:
                raise error
            time.sleep(pause)

    def _server_for(self, run_id: str | None) -> Transport:
        """Keep a run on one server, which has its indexes, and off those that failed lately."""
        lately = time.monotonic() - _AVOIDED_SECONDS
        if sound := [one for one in self._servers if self._failed_at.get(one, lately) <= lately]:
            return random.choice(sound) if run_id is None else sound[hash(run_id) % len(sound)]
        return min(self._servers, key=self._failed_at.__getitem__)


def _persistent_pauses() -> Iterator[float]:
    """Many short ones in the time of `_PAUSES`, as a balancer may choose a dead copy several times in a row."""
    until = time.monotonic() + sum(_PAUSES)
    for attempt in count():
        if attempt >= len(_PAUSES) and time.monotonic() >= until:
            return
        yield 0.008 * attempt


def _result(operation: Operation[..., R], content: bytes, url: str) -> R:
    try:
        return cast("R", _decoded(operation, content))
    except msgspec.DecodeError as problem:
        raise Unavailable(
            f"{url} is not a memvouch server, or one that this client is too old for ({problem})."
        ) from None


def _error(answered: Answered, url: str) -> Error:
    try:
        return wire.error_of(msgspec.json.decode(answered.body, type=wire.Refusal), answered.status)
    except msgspec.DecodeError:
        kind = LimitExceeded if answered.status == 413 else Unavailable
        return kind(f"{url} answered {answered.status} {answered.reason}. Check the address and any proxy.")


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

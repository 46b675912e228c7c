"""Posting to one server over connections that are kept, on the caller's thread and by the caller's deadline.

HTTP libraries time each read afresh, so an answer that trickles in could hold a caller for ever.
"""

import io
import os
import socket
import ssl
import threading
import time
import weakref
from base64 import b64encode
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any, NamedTuple
from urllib.parse import SplitResult, quote, unquote, urlsplit

from memvouch.api import wire
from memvouch.model.errors import InvalidInput, MissingExtra
from memvouch.model.extras import install_command

FAILURES = (OSError, HTTPException)

_CONNECT_SECONDS = 3.0
_IDLE_SECONDS = 30.0
# With these, a machine that has gone away shows within ten seconds, which leaves a call time to try another.
_TCP = {"TCP_NODELAY": 1, "TCP_KEEPIDLE": 4, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 10_000}


class Answered(NamedTuple):
    status: int
    reason: str
    retry_after: str
    body: bytes


class Transport:
    def __init__(self, url: str) -> None:
        self.url = url
        self._parts = parts = urlsplit(url)
        self._prefix = quote(parts.path, safe="/%:@!$&'()*+,;=")
        encrypted = parts.scheme == "https"
        # Without TLS, a proxy named in the environment would see the key.
        self._proxy = _proxy_for(parts) if encrypted else None
        self._tls = _tls_context() if encrypted else None
        self._idle: deque[tuple[HTTPConnection, float]] = deque()
        self._process = os.getpid()
        self._closed = False
        weakref.finalize(self, _close_all, self._idle)

    def post(self, path: str, headers: Mapping[str, str], body: bytes, deadline: float) -> Answered:
        """Raise one of `FAILURES` unless a whole answer comes. The request may arrive twice."""
        exchange = partial(self._exchange, self._prefix + path, headers, body, deadline)
        if (kept := self._kept()) is not None:
            try:
                return exchange(kept)
            except (ConnectionError, ssl.SSLEOFError):
                # The server has closed it, and most likely the others too.
                _close_all(self._idle)
        return exchange(self._connect(deadline))

    def close(self) -> None:
        self._closed = True
        _close_all(self._idle)

    def _kept(self) -> HTTPConnection | None:
        if self._process != os.getpid():
            # On a connection shared across a fork, one process could read the answer to another's recall.
            _close_all(self._idle)
            self._process = os.getpid()
        with suppress(IndexError):
            connection, since = self._idle.pop()
            if time.monotonic() - since < _IDLE_SECONDS:
                return connection
            connection.close()
            _close_all(self._idle)
        return None

    def _exchange(
        self, path: str, headers: Mapping[str, str], body: bytes, deadline: float, connection: HTTPConnection
    ) -> Answered:
        try:
            _limit(connection, deadline)
            # A server that refuses a body may hang up before it has all been sent, and has then said why.
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.request("POST", path, body, headers)
            with connection.getresponse() as reply:
                answered = Answered(
                    reply.status, reply.reason, reply.headers.get("Retry-After", ""), reply.read()
                )
        except BaseException:
            connection.close()
            raise
        if not reply.will_close:
            self._idle.append((connection, time.monotonic()))
        if self._closed:
            _close_all(self._idle)
        return answered

    def _connect(self, deadline: float) -> HTTPConnection:
        host, port = _place_of(self._parts)
        connection = HTTPConnection(host, port)
        connection.default_port, connection.auto_open = 443 if self._tls else 80, False
        with ExitStack() as on_failure:
            on_failure.callback(connection.close)
            connection.sock = _socket_to(*_place_of(self._proxy or self._parts), deadline)
            if self._proxy is not None:
                _tunnel(connection, self._proxy, deadline)
            if self._tls is not None:
                _limit(connection, min(deadline, time.monotonic() + _CONNECT_SECONDS))
                connection.sock = self._tls.wrap_socket(connection.sock, server_hostname=host)
            on_failure.pop_all()
        return connection


def _tls_context() -> ssl.SSLContext:
    try:
        import certifi
    except ImportError:
        raise MissingExtra(f"Reaching a server needs: {install_command('remote')}") from None
    named = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    return ssl.create_default_context(cafile=None if named else certifi.where())


class _Reader(io.RawIOBase):
    """Stands in for the socket of a response, and gives each read only the time that is left."""

    def __init__(self, source: socket.socket, deadline: float) -> None:
        self._source = source
        self._file = source.makefile("rb", buffering=0)
        self._deadline = deadline

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self._source.settimeout(_left(self._deadline))
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


def _limit(connection: Any, deadline: float) -> None:
    connection.sock.settimeout(_left(deadline))
    connection.response_class = partial(_response, deadline)


def _response(deadline: float, source: socket.socket, method: str) -> HTTPResponse:
    reader: Any = _Reader(source, deadline)
    return HTTPResponse(reader, method=method)


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _close_all(idle: deque[tuple[HTTPConnection, float]]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop()[0].close()


def _place_of(parts: SplitResult) -> tuple[str, int]:
    return (parts.hostname or "").encode("idna").decode(), parts.port or (
        443 if parts.scheme == "https" else 80
    )


def _socket_to(host: str, port: int, deadline: float) -> socket.socket:
    """Connect to the first of a name's addresses that answers."""
    failure = OSError(f"{host} has no address")
    for family, kind, _, _, address in _addresses(host, port, deadline):
        try:
            with ExitStack() as on_failure:
                opened = on_failure.enter_context(socket.socket(family, kind))
                opened.settimeout(min(_CONNECT_SECONDS, _left(deadline)))
                opened.connect(address)
                on_failure.pop_all()
        except OSError as error:
            failure = error
            continue
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _TCP.items():
            # Not every system has each.
            with suppress(AttributeError, OSError):
                opened.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
        return opened
    raise failure


def _addresses(host: str, port: int, deadline: float) -> list[Any]:
    """Look a name up for a new connection. Nothing can time a resolver but a thread, which a number does not need."""
    look_up = partial(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
    if wire.is_loopback(host) or ":" in host or host.replace(".", "").isdecimal():
        return look_up()
    found: Future[list[Any]] = Future()

    def wait_for_resolver() -> None:
        try:
            found.set_result(look_up())
        except OSError as error:
            found.set_exception(error)

    try:
        threading.Thread(target=wait_for_resolver, daemon=True).start()
    except RuntimeError:
        # Python 3.12 starts no thread for an `atexit` handler, which may still have a run to close.
        return look_up()
    return found.result(_left(deadline))


def _proxy_for(server: SplitResult) -> SplitResult | None:
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    named = proxies.get("https") or proxies.get("all")
    if not named or proxy_bypass(server.netloc):
        return None
    with suppress(ValueError):
        proxy = urlsplit(named if "://" in named else f"http://{named}")
        if proxy.scheme == "http" and _place_of(proxy)[0]:
            return proxy
    raise InvalidInput(
        "HTTPS_PROXY must look like http://HOST:PORT. Change it, or name the server in NO_PROXY."
    )


def _tunnel(connection: HTTPConnection, proxy: SplitResult, deadline: float) -> None:
    target = f"[{connection.host}]" if ":" in connection.host else connection.host
    lines = [f"CONNECT {target}:{connection.port} HTTP/1.1", f"Host: {target}:{connection.port}"]
    if proxy.username is not None:
        login = unquote(f"{proxy.username}:{proxy.password or ''}")
        lines.append(f"Proxy-Authorization: Basic {b64encode(login.encode()).decode()}")
    connection.sock.sendall("\r\n".join([*lines, "", ""]).encode())
    with _response(deadline, connection.sock, "CONNECT") as reply:
        reply.begin()
        if reply.status != 200:
            raise OSError(f"the proxy answered {reply.status} {reply.reason}")

"""Hooks answered by the session's MCP server, which already has the model and the index in memory.

It only saves time. A hook that finds no server does the same work itself.
"""

import hashlib
import json
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

_ANSWER_SECONDS = 8


class Resident:
    """`settings` is all that an answer depends on: a hook asks only a server that has the same."""

    def __init__(self, home: Path, settings: object) -> None:
        self._folder = home / "servers"
        self._name = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]

    def ask(self, payload: bytes) -> Any:
        """None if no server answers."""
        for notice in self._folder.glob(f"{self._name}-*"):
            try:
                return _exchange(notice.readlink(), payload)
            except (FileNotFoundError, ConnectionRefusedError):
                notice.unlink(missing_ok=True)
            except (OSError, ValueError):
                break
        return None

    @contextmanager
    def answering(self, answer: Callable[[bytes], Any]) -> Iterator[None]:
        """On a Unix socket, in a folder that only this user can enter. Where there is none, hooks work alone."""
        import socketserver
        import tempfile
        import threading

        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                # A hook that waited too long has gone on alone.
                with suppress(ConnectionError):
                    self.wfile.write(json.dumps(answer(self.rfile.read())).encode())

        with ExitStack() as stack:
            with suppress(OSError):
                if hasattr(socket, "AF_UNIX"):
                    # A socket's path is limited to about 100 bytes, which a repository's may exceed.
                    address = Path(
                        stack.enter_context(tempfile.TemporaryDirectory(prefix="memvouch-")), "hooks"
                    )
                    server = stack.enter_context(
                        socketserver.ThreadingUnixStreamServer(str(address), Handler)
                    )
                    threading.Thread(target=server.serve_forever, daemon=True).start()
                    stack.callback(server.shutdown)
                    notice = self._folder / f"{self._name}-{os.urandom(4).hex()}"
                    self._folder.mkdir(parents=True, exist_ok=True)
                    notice.symlink_to(address)
                    stack.callback(notice.unlink, missing_ok=True)
            yield


def _exchange(address: Path, payload: bytes) -> Any:
    # After a restart, anyone could have made a socket where ours was.
    if address.parent.lstat().st_uid != os.getuid():
        raise ConnectionRefusedError
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_ANSWER_SECONDS)
        connection.connect(str(address))
        connection.sendall(payload)
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as reply:
            return json.loads(reply.read())

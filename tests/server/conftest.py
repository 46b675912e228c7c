"""Servers on loopback, over the database that `--backend` names."""

import http.server
import threading

import pytest


@pytest.fixture(autouse=True)
def _no_ambient_credentials(monkeypatch):
    for name in ("API_KEY", "RUN_TOKEN", "UNSAFE_HTTP", "CONFIG", "TENANT"):
        monkeypatch.delenv(f"MEMVOUCH_{name}", raising=False)


@pytest.fixture
def serve(backend, clock, embedder):
    """Starts a copy of the server, and returns the owner's client, which has `.url` and `.embedded`."""
    from tests.backends.http import Servers

    servers = Servers(backend.open, backend.location)
    yield lambda **options: servers.open(**{"clock": clock, "embedder": embedder, **options})
    servers.close()


@pytest.fixture
def served(serve):
    return serve()


@pytest.fixture
def listen():
    """Starts a plain HTTP server on loopback. `answer(path, headers, body)` returns a status and a body."""
    started = []

    def listen(answer):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, reply = answer(self.path, self.headers, body)
                self.send_response(status)
                self.send_header("content-length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        started.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=started[-1].serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{started[-1].server_port}"

    yield listen
    for server in started:
        server.shutdown()
        server.server_close()

"""The HTTP server and its worker. Nothing here decides anything: each route is one of the store's operations."""

from importlib.util import find_spec

from memvouch.model.errors import MissingExtra
from memvouch.model.extras import install_command

if not all(
    map(
        find_spec,
        (
            "authlib",
            "cryptography",
            "httpx",
            "httpx2",
            "jinja2",
            "jwt",
            "prometheus_client",
            "starlette",
            "uvicorn",
        ),
    )
):
    raise MissingExtra(f"The server and its worker need: {install_command('server')}")

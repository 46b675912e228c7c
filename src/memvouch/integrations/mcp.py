"""An MCP server with the shared tools. Whoever starts it fixes the agent, the scope and the requester.

`memvouch mcp` sees no conversation, so all that a client saves is the agent's unverified note.

With `--http` it serves streamable HTTP at `/mcp`, to clients that send `MEMVOUCH_MCP_TOKEN` (24 characters or
more) as a bearer. One server has one scope and one token. It speaks plain HTTP, so put a proxy with TLS in
front to serve other machines.

Each client's session is a run. A client that is pinned to the protocol without sessions (2026-07-28) gets a run
for each call. So it is not warned of a revocation and cannot `report_use`, unless it sends an `Mcp-Session-Id`
of its own making.
"""

import hmac
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any

from memvouch.api.methods import in_thread
from memvouch.api.run import Run
from memvouch.integrations.extras import needing
from memvouch.integrations.lone_calls import LoneCalls
from memvouch.integrations.mcp_greeting import INSTRUCTIONS, NAME, NO_DISCOVERY, listed_tools
from memvouch.integrations.toolset import Toolset
from memvouch.model.errors import InvalidInput

with needing("mcp"):
    from mcp import MCPError
    from mcp.server import MCPServer
    from mcp.server.auth.provider import AccessToken
    from mcp.server.auth.settings import AuthSettings
    from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
    from mcp.server.mcpserver import Context
    from mcp.server.transport_security import TransportSecuritySettings
    from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations

SHORTEST_TOKEN = 24

RunOfCall = Callable[[str, Mapping[str, Any], str | None], Run]
"""Given a tool's name, its arguments and the client's session id if it has one, the run of that call."""

_CALL: ContextVar[tuple[str, Mapping[str, Any], str | None]] = ContextVar("memvouch_mcp_call")
_AFTER: ContextVar[ExitStack] = ContextVar("memvouch_mcp_after")
"""What must be done before the call is answered."""


class _Server(MCPServer[None]):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        headers = (context.headers if context else None) or {}
        _CALL.set((name, arguments, headers.get("mcp-session-id")))
        _AFTER.set(after := ExitStack())
        try:
            return await super().call_tool(name, arguments, context)
        finally:
            await in_thread(after.close)


class Nameless:
    """Runs for the clients that keep no session. Nothing ties one call to the next, so each is a run of its own."""

    def __init__(self, new_run: Callable[[], Run]) -> None:
        self._new_run = new_run
        self._calls = LoneCalls()

    def run_for(self, tool: str) -> Run:
        run = self._new_run()
        _AFTER.get().callback(run.close)
        if tool == Toolset.remember.__name__:
            self._calls.before_a_write(run)
        else:
            _AFTER.get().callback(self._calls.after_a_read, run)
        return run


class _OneToken:
    def __init__(self, token: str) -> None:
        if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
            raise InvalidInput(
                f"The token needs at least {SHORTEST_TOKEN} ASCII characters. Make one with `openssl rand -hex 32`."
            )
        self._token = token.encode()

    async def verify_token(self, token: str) -> AccessToken | None:
        matches = hmac.compare_digest(token.encode(), self._token)
        return AccessToken(token=token, client_id=NAME, scopes=[]) if matches else None


def serve_stdio(run_of: RunOfCall, in_charge: str | None = None) -> None:
    _server(run_of, in_charge).run("stdio")


def serve_http(run_of: RunOfCall, *, token: str, host: str, port: int) -> None:
    """Streamable HTTP at /mcp, for clients that send the token as a bearer."""
    # The SDK wants an issuer. With no resource address it advertises none, and never contacts it.
    auth = AuthSettings.model_validate({"issuer_url": "http://localhost", "resource_server_url": None})
    server = _server(run_of, auth=auth, token_verifier=_OneToken(token), middleware=[_asking_for_a_session])
    # The SDK would refuse the `Host` that a proxy passes on. A page that rebinds its name to us has no token.
    any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    server.run("streamable-http", host=host, port=port, transport_security=any_host)


async def _asking_for_a_session(
    request: ServerRequestContext[Any, Any], call_next: CallNext
) -> HandlerResult:
    """Decline the protocol without sessions, where nothing tells clients apart."""
    if request.method == "server/discover":
        raise MCPError(**NO_DISCOVERY)
    return await call_next(request)


def _server(run_of: RunOfCall, in_charge: str | None = None, **settings: Any) -> MCPServer[None]:
    server = _Server(NAME, instructions=INSTRUCTIONS, version=version(NAME), log_level="WARNING", **settings)
    toolset = Toolset(lambda: run_of(*_CALL.get()), in_charge=in_charge)
    for tool, listed in zip(toolset.tools, listed_tools(), strict=True):
        server.add_tool(
            tool,
            description=listed["description"],
            annotations=ToolAnnotations.model_validate(listed["annotations"]),
            meta=listed["_meta"],
            structured_output=False,
        )
    return server

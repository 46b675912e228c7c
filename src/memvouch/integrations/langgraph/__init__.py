"""LangGraph: a `BaseStore`, and middleware for `create_agent`."""

from memvouch.integrations.extras import needing

with needing("langgraph"):
    from memvouch.integrations.langgraph.middleware import MemvouchMiddleware
    from memvouch.integrations.langgraph.store import MemvouchStore

__all__ = ["MemvouchMiddleware", "MemvouchStore"]

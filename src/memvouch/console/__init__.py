"""The review console. It decides nothing: every page calls the store as the person who is signed in."""

from importlib.util import find_spec

from memvouch.model.errors import MissingExtra
from memvouch.model.extras import install_command

if not all(map(find_spec, ("jinja2", "starlette", "uvicorn"))):
    raise MissingExtra(f"The console needs: {install_command('console')}")

from memvouch.console.app import create_app

__all__ = ["create_app"]

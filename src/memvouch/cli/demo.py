"""A store full of examples, with the console open on it."""

import signal
import tempfile
from pathlib import Path

import click

from memvouch.cli import options, stores
from memvouch.cli.review.console import browser_options, open_console
from memvouch.model.errors import InvalidInput


@options.command()
@browser_options
def demo(port: int | None, no_browser: bool) -> None:
    """Fill a new store with a month of made-up work, and open the console on it. It needs no model or network.

    The store is thrown away when you stop, unless you name a new file for it with --store.

    \b
    Examples:
      memvouch demo
      memvouch demo --store demo.db --no-browser
    """
    from memvouch.console.demo import open_demo

    context, given = click.get_current_context(), options.shared()
    if given.store is not None and not stores.is_missing():
        raise InvalidInput(
            f"The demo fills only a new file, and {stores.shown_location()} is not one. Name a new path with --store."
        )
    # So that being stopped in this way also removes the folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    path = given.store or Path(context.with_resource(tempfile.TemporaryDirectory()), "demo.db")
    store = context.with_resource(open_demo(path, tenant=stores.tenant()))
    open_console(store.acting_as(given.identity) if given.identity else store, "the demo", port, no_browser)

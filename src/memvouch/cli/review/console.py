"""The review console, on this machine."""

import logging
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from memvouch.cli import options, output, stores

if TYPE_CHECKING:
    from memvouch.api.store import Store


def browser_options(command: Callable[..., None]) -> Callable[..., None]:
    port = click.option(
        "--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 8751, or any that is free."
    )
    return port(click.option("--no-browser", is_flag=True, help="Only print the link.")(command))


@options.command()
@browser_options
def console(port: int | None, no_browser: bool) -> None:
    """Review and inspect in a browser. It listens on loopback only, and prints a link that signs you in once.

    \b
    Examples:
      memvouch console
      memvouch console --as ana --port 9000 --no-browser
    """
    open_console(stores.open_store(), stores.shown_location(), port, no_browser)


def open_console(store: "Store", name: str, port: int | None, no_browser: bool) -> None:
    from memvouch.api.methods import link_of
    from memvouch.console.local import LocalConsole
    from memvouch.operations.admin.grants import identity

    me = identity(link_of(store))
    local = LocalConsole(store, port)
    link = local.link()

    def show(_: object) -> None:
        output.say(f"The console shows {name} as {me.name}. This link signs you in once:")
        output.verbatim(f"\n  {link}\n\n")
        output.say("Press Ctrl+C to stop.")

    output.emit({"url": local.url, "sign_in": link}, show)
    if not no_browser:
        # With a link of its own, so that the printed one still works. Some browsers return only when closed.
        threading.Thread(target=webbrowser.open, args=[local.link()], daemon=True).start()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    with suppress(KeyboardInterrupt):
        local.serve()

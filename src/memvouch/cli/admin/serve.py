"""`memvouch serve` and `memvouch worker`."""

import logging
import signal
import threading
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memvouch.cli import options, output, stores
from memvouch.cli.exits import Exit, leave
from memvouch.model.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from memvouch.engine.engine import Engine
    from memvouch.server.worker import Round

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_config = click.option(
    "--config",
    type=_FILE,
    help="The server's settings, as TOML. Default: MEMVOUCH_SERVER_CONFIG.",
    envvar="MEMVOUCH_SERVER_CONFIG",
)


@options.command()
@options.host
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8750,
    metavar="N",
    show_default=True,
    help="0 takes a free one.",
)
@_config
@click.option("--tls-cert", type=_FILE, help="Serve HTTPS with this PEM certificate chain.")
@click.option("--tls-key", type=_FILE, help="The certificate's private key.")
def serve(host: str, port: int, config: Path | None, tls_cert: Path | None, tls_key: Path | None) -> None:
    """Serve every tenant of the store over HTTP, to callers who have a credential.

    \b
    Examples:
      memvouch keys create support-harness --role harness
      memvouch serve --store postgresql://db.internal/memory --config server.toml
    """
    # First, so that a missing extra is named as the server's and not as the console's.
    from memvouch.server.app import create_app  # isort: skip
    from memvouch.api.wire import is_loopback
    from memvouch.console import listening
    from memvouch.server.settings import read_settings

    if tls_key and not tls_cert:
        raise InvalidInput("--tls-key needs --tls-cert.")
    settings = read_settings(config)
    engine = _engine(settings.limits.cache_bytes)
    engine.vectors.of(["The model is loaded now, so that no caller waits for it."])
    server = listening.server_for(
        create_app(engine, settings), certificate=tls_cert, key=tls_key, proxies=settings.proxy.trusted
    )
    with listening.listen(host, port) as listener:
        if not (tls_cert or is_loopback(host)):
            output.warn("Keys reach this port in clear. Use --tls-cert, or a proxy that ends TLS.")
        url = listening.address_of(listener, tls=tls_cert is not None)
        output.emit({"url": url}, lambda _: _show_start(url))
        with suppress(KeyboardInterrupt):
            server.run([listener])


@options.command()
@_config
@click.option(
    "--once", is_flag=True, help="Do everything once and stop, as from cron. Exits 1 if any of it failed."
)
def worker(config: Path | None, once: bool) -> None:
    """Do every tenant's rechecks, lapsing, retention and `improve`, and deliver webhooks. Several may run at once.

    \b
    Examples:
      memvouch worker --config server.toml
      memvouch worker --once
    """
    from memvouch.server.settings import read_settings
    from memvouch.server.worker import Worker

    settings = read_settings(config)
    working = Worker(_engine(), settings)
    if once:
        done = working.once()
        output.emit(done, _show_round)
        leave(Exit.FAILED if done.failures else Exit.OK)
    stop, signalled = threading.Event(), threading.Event()

    def finish(*_: object) -> None:
        signalled.set()
        stop.set()

    signal.signal(signal.SIGTERM, finish)
    working.run(timedelta(seconds=settings.worker.upkeep_seconds), stop)
    leave(Exit.OK if signalled.is_set() else Exit.FAILED)


def _show_start(url: str) -> None:
    output.say(f"Serving {stores.shown_location()} at {url}")
    output.say(f"The console is at {url}/console/")


def _show_round(done: "Round") -> None:
    output.table(
        ("Tenant", "Rechecked", "Proposed", "Lapsed", "Archived", "Erased", "Traces cleared"),
        (
            (
                tenant,
                its.rechecked,
                its.proposed,
                its.sweep.lapsed,
                its.sweep.archived,
                its.sweep.erased,
                its.sweep.traces,
            )
            for tenant, its in done.tenants.items()
        ),
    )
    output.say(f"{output.count(done.delivered, 'webhook event')} delivered.")


def _engine(cache_bytes: int | None = None) -> "Engine":
    from memvouch.api.opening import open_engine

    if options.shared().identity is not None or options.shared().tenant is not None:
        raise InvalidInput("This command is for every tenant, so it takes neither --tenant nor --as.")
    if stores.is_missing():
        raise NotFound(f"There is no store at {stores.location()}. Create it with `memvouch init`.")
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    engine = open_engine(stores.location(), cache_bytes=cache_bytes)
    click.get_current_context().call_on_close(engine.close)
    return engine

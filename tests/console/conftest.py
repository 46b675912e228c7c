import threading

import pytest

from tests.console.support import Site


@pytest.fixture
def site(store):
    """The console on the test's store. A credential is simply a name here."""
    return Site(store)


@pytest.fixture
def local(store):
    """The console as `memvouch console` serves it, for a reviewer who may also revoke and erase."""
    from memvouch.console.local import LocalConsole

    store.access.grant("rita", role=["reviewer", "releaser", "operator", "data_owner"])
    console = LocalConsole(store.acting_as("rita"), port=0)
    serving = threading.Thread(target=console.serve)
    serving.start()
    yield console
    console.stop()
    serving.join()

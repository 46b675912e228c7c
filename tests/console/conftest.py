import shutil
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


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=30_000)
    path = shutil.which("chromium") or pytest.skip("Chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, local):
    """Signed in. A script error, a breach of the policy or a request to another host fails the test."""
    problems = []
    with browser.new_context(base_url=f"{local.url}/") as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        page.on("request", lambda request: request.url.startswith(local.url) or problems.append(request.url))
        page.goto(local.link())
        yield page
    assert problems == []

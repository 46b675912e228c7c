"""Fixtures that every test may use. `--backend` says where the `store` of each test lives."""

import re
from importlib import import_module

import pytest
from hypothesis import settings

from tests.support import Clock, WordEmbedder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

BACKENDS = ("sqlite", "postgres", "http", "citus")
NOT_SHIPPED = ("MEMVOUCH_SAMPLES", "MEMVOUCH_TEST_RERANKER", "MEMVOUCH_TEST_CITUS", "dspy")
"""Tests that need these may skip anywhere: other people's data, a model to convert, a cluster, a large package."""
APART = re.compile("crewai|google.adk")
"""Tests named for these need an extra that is not in `all`, and so an environment of their own."""


def pytest_addoption(parser):
    parser.addoption(
        "--backend",
        choices=BACKENDS,
        default="sqlite",
        help="With postgres, http or citus, run the tests that use a store again, on that back end.",
    )
    parser.addoption(
        "--apart", action="store_true", help="Run the tests of CrewAI and Google ADK, and no others."
    )
    parser.addoption(
        "--forbid-skips", action="store_true", help="Fail a test that lacks a package or a program."
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _forbidding_skips((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _forbidding_skips((yield), collector.config)


def _forbidding_skips(report, config):
    reason = str(report.longrepr)
    if (
        report.skipped
        and config.getoption("forbid_skips")
        and _is_in_this_environment(report.nodeid, config)
        and not any(name in reason for name in NOT_SHIPPED)
    ):
        report.outcome, report.longrepr = "failed", f"Skips are forbidden here: {reason}"
    return report


def _is_in_this_environment(test_id, config):
    return bool(APART.search(test_id)) == config.getoption("apart")


def pytest_configure(config):
    config.addinivalue_line("markers", "only_on(*backends): the test has no meaning on the others")


def pytest_collection_modifyitems(config, items):
    name = config.getoption("backend")

    def applies(item):
        if not _is_in_this_environment(item.nodeid, config):
            return False
        only_on = item.get_closest_marker("only_on")
        if only_on is None:
            return name == "sqlite" or "backend" in item.fixturenames
        on_any_database = {"sqlite", "postgres"} <= set(only_on.args) and "backend_type" in item.fixturenames
        return name in only_on.args or (name == "citus" and on_any_database)

    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for name in ("MEMVOUCH_STORE", "MEMVOUCH_JOURNAL", "MEMVOUCH_EMBEDDER", "MEMVOUCH_READER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture(scope="session")
def backend_type(request):
    return import_module(f"tests.backends.{request.config.getoption('backend')}").Backend


@pytest.fixture
def backend(backend_type, tmp_path):
    made = backend_type(tmp_path)
    yield made
    made.close()


@pytest.fixture
def open_store(backend, clock, embedder):
    """Opens the test's one store, as often as asked. Each has its own caches, as another process would."""
    opened = []

    def open_store(**options):
        opened.append(backend.open(**{"clock": clock, "embedder": embedder, "reader": None, **options}))
        return opened[-1]

    yield open_store
    for store in opened:
        store.close()


@pytest.fixture
def store(open_store):
    return open_store()

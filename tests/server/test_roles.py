"""Every role against every route, and every route against another tenant's ids."""

import json
import re

import pytest

pytest.importorskip("memvouch.server", exc_type=ImportError)

from memvouch.api.catalogue import all_operations
from memvouch.model.errors import Unavailable
from memvouch.server import requests
from tests.backends.http import Servers, client, post
from tests.server.routes import CALLERS, POLICY, ROLES, ROUTES, STAFF, World
from tests.support import Clock, WordEmbedder

pytestmark = pytest.mark.only_on("sqlite", "postgres")

_ID = re.compile(r"\b([a-z]{3})_[0-9a-f]{20}\b")


@pytest.fixture(scope="module")
def tenants(backend_type, tmp_path_factory):
    database = backend_type(tmp_path_factory.mktemp("roles"))
    servers = Servers(database.open, database.location)
    options = {"clock": Clock(), "embedder": WordEmbedder(), "policy": POLICY}
    opened = [servers.open(tenant=tenant, **options) for tenant in ("ours", "theirs")]
    for store in opened:
        for role in ROLES:
            store.access.grant(role, role=role)
    yield opened
    servers.close()
    database.close()


def request_of(store, route, caller):
    """The credential, the arguments and the run with which only the caller's role could stand in the way."""
    world = World(store.embedded, "harness" if caller == "run token" else caller)
    arguments = ROUTES[route][1](world)
    credential = world.run.token() if caller == "run token" else store.key_of(caller)
    return credential, arguments, world.run.id if route.startswith("run.") else None


def test_no_route_is_served_without_an_expectation(tenants):
    paths = client().get(f"{tenants[0].url}/openapi.json").json()["paths"]
    described = {path["post"]["operationId"] for path in paths.values() if "post" in path}
    served = {operation.name for operation in all_operations()}
    assert served - described == {operation.name for operation in all_operations() if operation.internal}
    assert served ^ ROUTES.keys() == set(), "tests/server/routes.py must list exactly the server's routes"


@pytest.mark.parametrize("route", ROUTES)
def test_no_role_reaches_a_route_beyond_its_duty(tenants, route):
    store, statuses = tenants[0], {}
    allowed = ROUTES[route][0]
    shared = request_of(store, route, "run token")
    for caller in sorted(CALLERS, key=allowed.__contains__):
        # Those who only look can share their records.
        if (caller in allowed and allowed != STAFF) or route.startswith("run."):
            credential, arguments, run = request_of(store, route, caller)
        else:
            credential, arguments, run = shared
            credential = credential if caller == "run token" else store.key_of(caller)
        before = store.embedded.ledger.checkpoint()
        response = post(store.url, route, credential, arguments, run=run)
        statuses[caller] = response.status_code if response.status_code in (200, 403) else response.text
        assert caller in allowed or store.embedded.ledger.checkpoint() == before
    assert statuses == {caller: 200 if caller in allowed else 403 for caller in CALLERS}
    assert post(store.url, route, None, shared[1], run=shared[2]).status_code == 401


@pytest.mark.parametrize("route", ROUTES)
def test_a_retry_succeeds_and_repeats_nothing_if_the_server_died_at_its_first_commit(
    tenants, route, monkeypatch
):
    def commit_and_die(attempt, reply):
        held = attempt._held
        commit(attempt, reply)
        if held:
            raise Unavailable("killed")

    store, commit = tenants[0], requests._Attempt.commit
    credential, arguments, run = request_of(
        store, route, min(ROUTES[route][0] & {"owner"} or ROUTES[route][0])
    )
    with monkeypatch.context() as dying:
        dying.setattr(requests._Attempt, "commit", commit_and_die)
        post(store.url, route, credential, arguments, run=run, idempotency_key=route)
    after_the_first = store.embedded.ledger.checkpoint()
    again = post(store.url, route, credential, arguments, run=run, idempotency_key=route)
    assert again.status_code == 200, again.text
    assert store.embedded.ledger.checkpoint() == after_the_first


@pytest.mark.parametrize("route", ROUTES)
def test_no_route_serves_a_key_that_was_revoked_since_its_last_request(tenants, route):
    store = tenants[0]
    _, arguments, run = request_of(store, route, "owner")
    key = store.embedded.keys.create("owner")
    assert post(store.url, "policy.get", key.secret).status_code == 200
    store.embedded.keys.revoke(key.id)
    before = store.embedded.ledger.checkpoint()
    assert post(store.url, route, key.secret, arguments, run=run).status_code == 401
    assert store.embedded.ledger.checkpoint() == before


@pytest.mark.parametrize("route", ROUTES)
def test_another_tenants_id_looks_like_one_that_does_not_exist(tenants, route):
    ours, theirs = tenants
    caller = "owner" if "owner" in ROUTES[route][0] else min(ROUTES[route][0])
    _, arguments, run = request_of(ours, route, caller)
    request = json.dumps([arguments, run])
    if not _ID.search(request):
        assert run is None
        return

    def answer(request):
        arguments, run = json.loads(request)
        response = post(theirs.url, route, theirs.key_of(caller), arguments, run=run)
        return response.status_code, _ID.sub(r"\1", response.text)

    before = ours.embedded.ledger.checkpoint()
    real = answer(request)
    assert real == answer(_ID.sub(rf"\1_{'0' * 20}", request))
    assert real[0] == 404 or real == (200, "[]")
    assert ours.embedded.ledger.checkpoint() == before

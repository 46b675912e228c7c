"""A store behind a real server on loopback. Every call of a test travels over HTTP, with a key."""

import threading
from functools import cache
from itertools import count

import httpx
from starlette.responses import Response

import memvouch
from memvouch.api import remote, wire
from memvouch.api.methods import Blocking, link_of
from memvouch.api.opening import open_engine
from memvouch.console import listening
from memvouch.engine.operation import OPERATIONS
from memvouch.server.app import create_app
from memvouch.server.settings import Limits, Settings
from tests.backends import sqlite

UNLIMITED = Settings(limits=Limits(requests_per_second=0, wrong_credentials_per_minute=0, body_bytes=1 << 30))
_CREATION = ("tenant", "policy", "accept_journal_loss")


class Host:
    """One port for all tests, since a server takes a while to stop. Each application has a path of its own."""

    def __init__(self):
        self.apps = {}
        self._numbers = count()
        listener = listening.listen("127.0.0.1", 0)
        self.url = listening.address_of(listener)
        threading.Thread(
            target=listening.server_for(self, proxies=["127.0.0.1"]).run, args=[[listener]], daemon=True
        ).start()

    def add(self, app):
        url = f"{self.url}/{next(self._numbers)}"
        self.apps[url] = app
        return url

    async def __call__(self, scope, receive, send):
        prefix = "/" + scope["path"].split("/")[1]
        app = self.apps.get(self.url + prefix, Response("Bad Gateway", 502))
        await app({**scope, "root_path": prefix}, receive, send)


@cache
def host():
    return Host()


@cache
def client():
    return httpx.Client(trust_env=False, verify=False, timeout=60)


def post(url, operation, credential, arguments=None, *, run=None, **headers):
    """One request, as a program without memvouch's client would send it."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if credential:
        headers["Authorization"] = f"Bearer {credential}"
    path = url + wire.path_of(OPERATIONS[operation])
    return client().post(path, json=arguments or {}, params={"run_id": run} if run else {}, headers=headers)


class KeyedStore(memvouch.Store):
    """Has `acting_as`, which a server's client lacks, by making a key for the other identity."""

    def __init__(self, url, key_of, name, root):
        super().__init__(remote.connect(url, api_key=key_of(name), root=root), Blocking)
        self.url, self.key_of, self._root, self._others = url, key_of, root, []

    def acting_as(self, name):
        self._others.append(KeyedStore(self.url, self.key_of, name, self._root))
        return self._others[-1]

    def close(self):
        for store in self._others:
            store.close()
        link_of(self).close()


class Servers:
    """Copies of the server on another back end's database."""

    def __init__(self, open_embedded, location):
        self._open_embedded = open_embedded
        self._location = location
        self._keys = {}
        self._urls = []
        self._to_close = []

    def open(self, *, root=None, settings=UNLIMITED, **options):
        """Starts another copy, with caches of its own, and returns the owner's client of it."""
        embedded = self._open_embedded(**options)
        engine = open_engine(self._location, **{k: v for k, v in options.items() if k not in _CREATION})
        self._to_close += [embedded, engine]
        self._urls.append(host().add(create_app(engine, settings)))

        def key_of(name):
            holder = options.get("tenant", "default"), name
            if holder not in self._keys:
                self._keys[holder] = embedded.keys.create(name, days=3650).secret
            return self._keys[holder]

        store = KeyedStore(self._urls[-1], key_of, "owner", root)
        store.engine, store.embedded = engine, embedded
        self._to_close.append(store)
        return store

    def close(self):
        for url in self._urls:
            host().apps.pop(url, None)
        for opened in self._to_close:
            opened.close()


class Backend(sqlite.Backend):
    def __init__(self, folder):
        super().__init__(folder)
        servers = Servers(super().open, self.location)
        self.open, self.close = servers.open, servers.close

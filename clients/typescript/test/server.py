"""Serve a new store on loopback until stdin closes. The first line printed has the address and the keys."""

import json
import sys
import tempfile
import threading

import memvouch
from memvouch.api.opening import open_engine
from memvouch.console import listening
from memvouch.server.app import create_app

POLICY = {"actions": {"change_email": {"requires": ["identity_verified"]}}}

with tempfile.TemporaryDirectory() as folder:
    path = f"{folder}/memory.db"
    with memvouch.open(path, policy=POLICY, embedder=None) as store:
        store.access.grant("host", role="harness")
        keys = {"harness": store.keys.create("host"), "owner": store.keys.create("owner")}
    listener = listening.listen("127.0.0.1", 0)
    server = listening.server_for(create_app(open_engine(path, embedder=None)))
    threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
    secrets = {role: key.secret for role, key in keys.items()}
    print(json.dumps({"url": listening.address_of(listener), **secrets}), flush=True)
    sys.stdin.read()

"""A server on a Citus cluster under many clients, while a worker is killed and a shard is moved.

    python benchmarks/load_on_citus.py FOLDER ADDRESS --superuser ADDRESS --kill COMMAND --start COMMAND

ADDRESS is an empty database of a cluster that is there to be broken. The commands kill and start a worker, whose host
and port replace {host} and {port} in them. There is a tenant on each of two workers. The first loses its worker for a
while, and then its shard is moved to the second. It fails if a call of the second tenant fails, or for any fault that
load.py fails for. The server's log goes in FOLDER.
"""

import argparse
import json
import logging
import os
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psycopg
import seeding
from load import Load, figures, is_sound, run_phases, start_server, verdict

import memvouch

SCOPES = 4


def place_of(operator, tenant):
    """The id of its shard, and the host and port of its worker."""
    [place] = operator.execute(
        "SELECT shardid, nodename, nodeport FROM pg_dist_shard_placement"
        " WHERE shardid = get_shard_id_for_distribution_column('memvouch.tenants', %s::text)",
        [tenant],
    )
    return place


def seeded(stack, address, tenant):
    store = stack.enter_context(memvouch.open(address, tenant=tenant, embedder="none"))
    turns = [
        {"role": "user", "content": f"I {deed} the {thing}."}
        for thing in seeding.THINGS
        for deed in seeding.DEEDS
    ]
    for number in range(SCOPES):
        with store.run("support", scope=seeding.scope(number)) as run:
            run.ingest(turns)
    return store


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("address")
    parser.add_argument("--superuser", required=True, help="The same database, for moving the shard.")
    parser.add_argument("--kill", required=True)
    parser.add_argument("--start", required=True)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=10, help="Of each phase.")
    given = parser.parse_args()
    os.environ.pop("MEMVOUCH_JOURNAL", None)
    logging.getLogger("memvouch").setLevel(logging.ERROR)

    with ExitStack() as stack:
        memvouch.open(given.address, embedder="none").close()
        operator = stack.enter_context(psycopg.connect(given.superuser, autocommit=True))
        places = {
            name: place_of(operator, name) for name in (f"load-{os.urandom(4).hex()}" for _ in range(64))
        }
        first, second, *_ = {tuple(worker): name for name, (_, *worker) in places.items()}.values()
        shard, host, port = places[first]
        stores = {"on_the_killed_worker": first, "on_the_other": second}
        stores = {name: seeded(stack, given.address, tenant) for name, tenant in stores.items()}
        log = stack.enter_context((given.folder / "serve.log").open("w"))
        _, url = start_server(stack, given.address, "none", log)
        loads = {name: Load(stack, store, [url], SCOPES) for name, store in stores.items()}

        def tell_worker(command):
            subprocess.run(shlex.split(command.format(host=host, port=port)), check=True)

        move = "SELECT citus_move_shard_placement(%s, %s, %s, %s, %s)"
        wait = partial(time.sleep, given.seconds)
        phases = {
            "whole": [wait],
            "worker_down": [partial(tell_worker, given.kill), wait, partial(tell_worker, given.start)],
            "worker_back": [wait],
            "shard_moving": [partial(operator.execute, move, [shard, host, port, *places[second][1:]])],
            "shard_moved": [wait],
        }
        spans = run_phases(list(loads.values()), given.clients, phases)
        report = {
            name: {phase: figures(load.calls, *span) for phase, span in spans.items()}
            | verdict(load)
            | {"ledger_problems": load.store.ledger.verify().problems}
            for name, load in loads.items()
        }
    print(json.dumps(report, indent=2))
    spared = all(call.answered for call in loads["on_the_other"].calls)
    recovered = "write" in report["on_the_killed_worker"]["shard_moved"]
    sys.exit(not (spared and recovered and all(map(is_sound, report.values()))))


if __name__ == "__main__":
    main()

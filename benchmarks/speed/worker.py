"""One task of one contender, in a process of its own. It prints its figures as JSON."""

import itertools
import json
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from contenders import CONTENDERS
from corpus import Notes, long_turn, note
from talk import Talk

WORKING_SET = 1000
SECONDS = 1
WARMING_SECONDS = 10


class Time(NamedTuple):
    """In milliseconds. Other work on the machine disturbs the processor's time less, but that leaves out the disk's."""

    clock: float
    cpu: float


def timed(call, *arguments):
    clock, cpu = time.perf_counter(), time.process_time()
    result = call(*arguments)
    return Time(1000 * (time.perf_counter() - clock), 1000 * (time.process_time() - cpu)), result


def summary(times):
    clock, cpu = zip(*times, strict=True)
    return {
        "median": statistics.median(clock),
        "p95": statistics.quantiles(clock, n=20, method="inclusive")[-1],
        "cpu": statistics.median(cpu),
    }


def rate(count, times):
    clock, cpu = map(sum, zip(*times, strict=True))
    return {"per_second": 1000 * count / clock, "cpu": cpu / count}


def resident_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def for_a_while(items):
    """At least twenty, then until the time is up."""
    deadline = time.process_time() + SECONDS
    return (
        item
        for _, item in itertools.takewhile(
            lambda n: n[0] < 20 or time.process_time() < deadline, enumerate(items)
        )
    )


def fresh_notes():
    return map(note, itertools.count(time.time_ns()))


def build(contender, shape):
    return rate(shape.notes, [timed(contender.load, *batch)[0] for batch in shape.batches()])


def recall(contender, shape):
    """Warm recalls over at most 1,000 scopes, after a first, cold one."""
    scopes = min(shape.scopes, WORKING_SET)
    [(scope, query)] = shape.queries(1, scopes)
    cold, _ = timed(contender.search, contender.session(scope), query)
    warmed_by = time.process_time() + WARMING_SECONDS
    for number in itertools.takewhile(lambda _: time.process_time() < warmed_by, range(scopes)):
        contender.search(contender.session(f"u{number}"), query)
    queries = for_a_while(shape.queries(1000, scopes, seed=1))
    times, found = zip(*(timed(contender.search, contender.session(s), q) for s, q in queries), strict=True)
    return {
        **summary(times),
        "cold": cold.clock,
        "cold_cpu": cold.cpu,
        "results": statistics.mean(map(len, found)),
        "resident_mb": resident_mb(),
    }


def first_without_index_file(contender, shape):
    """This recall builds the index from the rows, and saves it."""
    shutil.rmtree(f"{contender.path}.index", ignore_errors=True)
    [(scope, query)] = shape.queries(1)
    return timed(contender.search, contender.session(scope), query)[0]._asdict()


def every_scope(contender, shape):
    """Recalls spread evenly over more scopes than the cache holds. The process should grow by about its cap."""
    contender.search(contender.session("u0"), "warm up")
    before = resident_mb()
    times = [timed(contender.search, contender.session(s), q)[0] for s, q in shape.queries(6000)]
    return {**summary(times[3000:]), "grew_mb": resident_mb() - before}


def every_scope_in_cache(contender, shape):
    """The same, with a cache that holds them all, once each has been searched."""
    contender.store = contender.open(cache_bytes=1280 << 20)
    for number in range(shape.scopes):
        contender.search(contender.session(f"u{number}"), "warm up")
    times = [timed(contender.search, contender.session(s), q)[0] for s, q in shape.queries(3000)]
    return {**summary(times), "resident_mb": resident_mb()}


def open_and_close(contender, shape):
    return summary(
        [timed(lambda s=scope: contender.session(s).close())[0] for scope, _ in shape.queries(1000)]
    )


def write(contender, shape):
    session = contender.session("u0")
    return summary([timed(contender.add, session, text)[0] for text in itertools.islice(fresh_notes(), 300)])


def bulk_ingest(contender, shape, answers=None, batches=3):
    """Into a new scope, in batches of 1,000, with a user and the assistant taking turns."""
    turns = itertools.cycle([("user", notes := fresh_notes()), ("assistant", answers or notes)])
    run, times = contender.session(f"bulk{time.time_ns()}"), []
    for _ in range(batches):
        messages = [{"role": role, "content": next(texts)} for role, texts in itertools.islice(turns, 1000)]
        times.append(timed(run.ingest, messages)[0])
    return rate(1000 * batches, times)


def bulk_ingest_long(contender, shape):
    """The assistant answers in 200 words."""
    return bulk_ingest(contender, shape, map(long_turn, itertools.count()), batches=1)


def _recalls_between(contender, shape, one_write):
    session = contender.session("u0")
    contender.search(session, "warm up")
    times = []
    for _, query in shape.queries(100):
        one_write(session)
        times.append(timed(contender.search, session, query)[0])
    return summary(times)


def after_own_write(contender, shape):
    notes = fresh_notes()
    return _recalls_between(contender, shape, lambda session: contender.add(session, next(notes)))


def after_other_write(contender, shape):
    command = [sys.executable, __file__, "write_on_request", *sys.argv[2:]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as writer:
        figures = _recalls_between(
            contender, shape, lambda _: (writer.stdin.write(b"\n"), writer.stdout.readline())
        )
        writer.communicate()
    return figures


def write_on_request(contender, shape):
    session = contender.session("u0")
    for _, text in zip(sys.stdin, fresh_notes(), strict=False):
        contender.add(session, text)
        print(flush=True)
    return {}


def first_query(contender, shape):
    [(scope, query)] = shape.queries(1)
    return {"results": len(contender.search(contender.session(scope), query))}


if __name__ == "__main__":
    task, name, folder, label, notes, scopes = sys.argv[1:]
    Talk.folder = Path(folder).parent
    shape = (Talk if label == Talk.label else Notes)(int(notes), int(scopes))
    print(json.dumps(globals()[task](CONTENDERS[name](Path(folder), shape), shape)))

"""Prometheus metrics. A scrape has a credential, and sees only that tenant's.

Every metric has the label `tenant`. All but the last come from the database, so every copy of the server gives
the same. A scrape scans the tenant's rows, so leave 30 seconds or more between two.

- `memvouch_memories`, by `state`.
- `memvouch_review_backlog`, `memvouch_review_oldest_age_seconds` and `memvouch_awaiting_release`: what waits
  for a person.
- `memvouch_time_to_release_{median,p95,longest}_seconds`: from submission to release by a person, over 30 days.
  A timing is absent while there is nothing to time.
- `memvouch_inappropriate_use`: runs that acted on a memory where it did not apply.
- `memvouch_unresolved_feedback`: runs that wait for a person's label.
- `memvouch_overdue_rechecks`: memories that steer and are due or suspect. One that is due only by a file's
  hash, or through its source, is not counted.
- `memvouch_revocation_propagation_{median,p95,longest}_seconds` and `memvouch_runs_holding_revoked`: how long
  open runs keep a revoked memory, and how many do.
- `memvouch_open_follow_ups`: actions that followed a revoked memory, and that nobody has dealt with.
- `memvouch_last_upkeep_timestamp_seconds`, `memvouch_failing_webhooks` and `memvouch_damaged_memories`: alert
  on these.
- `memvouch_request_duration_seconds`, by `operation` and `status`: a histogram of this process's requests.
"""

from collections import defaultdict
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from memvouch.model.health import Status

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_COUNTS = {
    "review_backlog": "Revisions that wait for a reviewer.",
    "awaiting_release": "Revisions that are approved and not yet released.",
    "inappropriate_use": "Runs that acted on a memory where it did not apply.",
    "unresolved_feedback": "Runs whose feedback waits for a person's label.",
    "overdue_rechecks": "Memories that steer and are due or suspect.",
    "runs_holding_revoked": "Open runs that still have a revoked memory in their context.",
    "open_follow_ups": "Actions that followed a revoked memory, and that nobody has dealt with.",
}
_TIMINGS = {
    "time_to_release": "From submission to release by a person",
    "revocation_propagation": "From a revocation until no open run held the memory",
}


class Metrics:
    def __init__(self) -> None:
        self._requests: dict[str, Histogram] = defaultdict(_request_times)

    def count(self, tenant: str, operation: str, status: int, seconds: float) -> None:
        self._requests[tenant].labels(tenant, operation, status).observe(seconds)

    def render(self, tenant: str, status: Status) -> bytes:
        registry = CollectorRegistry()
        registry.register(_Gauges(tenant, status))
        registry.register(self._requests[tenant])
        return generate_latest(registry)


def _request_times() -> Histogram:
    about = "The time that this process took over each request."
    labels = ("tenant", "operation", "status")
    return Histogram("memvouch_request_duration_seconds", about, labels, registry=None, buckets=_BUCKETS)


class _Gauges(Collector):
    """Read from the database, so every copy of the server gives the same."""

    def __init__(self, tenant: str, status: Status) -> None:
        self._tenant = tenant
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status
        for name, about in _COUNTS.items():
            yield self._gauge(name, about, getattr(status, name))
        waited = (status.at - (status.oldest_waiting_since or status.at)).total_seconds()
        yield self._gauge("review_oldest_age_seconds", "How long the oldest revision has waited.", waited)
        yield self._gauge(
            "failing_webhooks", "Webhooks whose last delivery failed.", len(status.failing_webhooks)
        )
        yield self._gauge(
            "damaged_memories", "Memories withheld for damaged search data.", len(status.damaged_memories)
        )
        upkeep = status.upkeep_at.timestamp() if status.upkeep_at else 0
        yield self._gauge("last_upkeep_timestamp_seconds", "When a worker last finished its upkeep.", upkeep)
        memories = GaugeMetricFamily("memvouch_memories", "Memories by state.", labels=["tenant", "state"])
        for state, count in status.memories.items():
            memories.add_metric([self._tenant, state], count)
        yield memories
        # A name for each figure: a sum or an average across one metric's labels has to mean something.
        for name, about in _TIMINGS.items():
            for figure in ("median", "p95", "longest"):
                if (seconds := getattr(getattr(status, name), figure)) is not None:
                    yield self._gauge(
                        f"{name}_{figure}_seconds", f"{about}, over {status.days} days.", seconds
                    )

    def _gauge(self, name: str, about: str, value: float) -> Metric:
        gauge = GaugeMetricFamily(f"memvouch_{name}", about, labels=["tenant"])
        gauge.add_metric([self._tenant], value)
        return gauge

"""The limit on each caller's rate of requests, in this process."""

import time
from collections.abc import Callable, Hashable

_MOST_CALLERS = 10_000


class Throttle:
    """A token bucket for each caller. Only the event loop uses it, so it needs no lock."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate = per_second
        self._burst = max(2 * per_second, 1)
        self._clock = clock
        self._buckets: dict[Hashable, tuple[float, float]] = {}

    def wait_for(self, caller: Hashable) -> float:
        """Zero if this request may go ahead, else the seconds until one may."""
        if not self._rate:
            return 0
        now = self._clock()
        tokens, then = self._buckets.pop(caller, (self._burst, now))
        tokens = min(self._burst, tokens + (now - then) * self._rate)
        self._buckets[caller] = (tokens - 1 if tokens >= 1 else tokens), now
        if len(self._buckets) > _MOST_CALLERS:
            del self._buckets[next(iter(self._buckets))]
        return max(0, (1 - tokens) / self._rate)

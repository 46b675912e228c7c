"""What our statements need set, for a whole session or, behind a pooler, for one transaction."""

from collections.abc import Mapping

WAIT_SECONDS = 60
"""For a lock, or for a place in the pool."""

Settings = Mapping[str, str]

# Every statement is a lookup by key: planned once, by index and in the order written, however small a table is today.
EVERYWHERE: Settings = {
    "plan_cache_mode": "force_generic_plan",
    "join_collapse_limit": "1",
    "enable_seqscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "enable_material": "off",
    "enable_memoize": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "lock_timeout": f"{WAIT_SECONDS}s",
}
_OF_A_SESSION: Settings = {
    "default_transaction_isolation": "read committed",
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}


def for_session(settings: Settings) -> str:
    return _setting({**settings, **_OF_A_SESSION}, local=False)


def for_transaction(settings: Settings) -> str:
    return _setting(settings, local=True)


def _setting(settings: Settings, *, local: bool) -> str:
    values = {name: f"'{value}'" for name, value in settings.items()}
    # Every other value waits for the local disk, and some for replicas too.
    values["synchronous_commit"] = "coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on')"
    return "SELECT " + ", ".join(f"set_config('{name}', {value}, {local})" for name, value in values.items())

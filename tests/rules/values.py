"""The values that rules decide on. Each is harmless and valid until a test says otherwise."""

from datetime import UTC, datetime, timedelta

from memvouch.model.access import Caller, Grant
from memvouch.model.errors import Error
from memvouch.model.memory import Content, Evidence, Marks, Record
from memvouch.model.policy import Policy
from memvouch.model.recall import Criteria
from memvouch.model.run import RunInfo
from memvouch.model.vocabulary import Kind, Origin, Risk, State
from memvouch.rules.recall import Reader

NOW = datetime(2026, 10, 12, 9, tzinfo=UTC)
TICK = timedelta(microseconds=1)
ANA = {"user": "ana"}
ANA_IN_SHOP = {"user": "ana", "shop": "1"}
BEN = {"user": "ben"}
DEFAULT = Policy()


def day(number):
    """So many days from now."""
    return NOW + timedelta(number)


def content(**fields):
    usual = {
        "id": "m",
        "revision": 1,
        "text": "Her desk is upstairs",
        "kind": Kind.FACT,
        "risk": Risk.NONE,
        "scope": ANA,
        "origin": Origin.USER,
        "observed_at": day(-10),
        "written_at": day(-5),
        "writer": "agent",
        "host": "host",
        "run_id": "run",
        "salt": "salt",
    }
    return Content(**usual | fields)


def record(id="m", **fields):
    """An active memory. A field may be the record's, its marks' or its content's."""

    def take(struct):
        return {name: fields.pop(name) for name in struct.__struct_fields__ if name in fields}

    usual = {"digest": "d", "position": 1, "state": State.ACTIVE, "review_at": day(30), "released": True}
    stored = {name: fields.pop(name) for name in ["expires_at"] if name in fields}
    own, marks = usual | take(Record), Marks(**take(Marks))
    return Record(content=content(id=id, **fields, **stored), marks=marks, **own)


def known(*records):
    return {one.id: one for one in records}


def evidence(id="e", **fields):
    """What a user said, as its own root."""
    at = fields.get("at", day(-10))
    usual = {"text": "What was said", "origin": Origin.USER, "run_id": "run", "scope": ANA}
    return Evidence(id, **usual | {"at": at, "roots": (id,), "rooted_at": at} | fields)


def run(**fields):
    usual = {"id": "run", "agent": "agent", "host": "host", "scope": ANA, "opened_at": NOW, "active_at": NOW}
    return RunInfo(**usual | fields)


def versions(**present):
    """As the disk does, it answers only when it is told the version that the memory has."""
    return lambda source, pinned: pinned and present.get(source)


def reader(scope=ANA_IN_SHOP, labels=(), sources=None, **criteria):
    present = versions(**sources or {})
    return Reader(
        scope=scope, labels=frozenset(labels), criteria=Criteria(**criteria), now=NOW, versions=present
    )


def role(principal, name, scope=None):
    return Grant(principal=principal, type="role", name=name, scope=scope or {})


def label(principal, name, scope=None):
    return Grant(principal=principal, type="audience", name=name, scope=scope or {})


def embedded(name):
    return Caller(name, embedded=True)


def refusal(rule, *arguments, **named):
    """The type of the error that a rule raises, or None. An error must say something."""
    try:
        rule(*arguments, **named)
    except Error as error:
        assert says_something(*error.args)
        return type(error)
    return None


def says_something(*reasons):
    return bool(reasons) and all(isinstance(reason, str) and " " in reason for reason in reasons)

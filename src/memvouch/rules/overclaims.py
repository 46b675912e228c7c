"""The most that a memory can be, given the ledger's events about it. No stored row may claim more."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from memvouch.model.ledger import Event
from memvouch.model.memory import Purpose, Record
from memvouch.model.review import Act, Receipt
from memvouch.model.vocabulary import State

_LOWEST_FIRST = (
    *(State.ERASED, State.REVOKED, State.RETIRED, State.REJECTED, State.SUPERSEDED, State.LAPSED),
    *(State.PENDING, State.APPROVED, State.SUSPECT, State.DUE, State.ACTIVE),
)
_ENDINGS = {
    "revoke": State.REVOKED,
    "erase": State.ERASED,
    "retire": State.RETIRED,
    "supersede": State.SUPERSEDED,
}
_BEFORE_RELEASE = {
    "approve": State.APPROVED,
    "revise": State.PENDING,
    "reopen": State.PENDING,
    "reject": State.REJECTED,
    "lapse": State.LAPSED,
}
_EVENTS_OF_ACT = {
    Act.APPROVAL: {"approve"},
    Act.RELEASE: {"write:active", "release", "corroborate"},
    Act.OVERRIDE: {"override"},
    Act.ROLLBACK: {"rollback"},
}


class _Standing(Struct):
    state: State = State.ERASED
    digest: str = ""
    released: bool = False
    suspensions: int = 0
    rechecking: bool = False
    restricted: bool = False
    outdated: bool = False
    archived: bool = False
    forgettings: int = 0
    rolled_back: bool = False


def is_higher(state: State, than: State) -> bool:
    return _LOWEST_FIRST.index(state) > _LOWEST_FIRST.index(than)


def overclaim(record: Record, receipts: Iterable[Receipt], events: Sequence[Event]) -> str | None:
    """What a memory's rows claim that its events do not bear out."""
    most, marks = _replay(events), record.marks
    if is_higher(record.state, than=most.state):
        return f"is {record.state}, but the ledger has it as {most.state if events else 'never written'}"
    if record.state is State.ERASED:
        return None
    recorded = {(event.action, event.digest) for event in events}
    unrecorded = (
        receipt.act in _EVENTS_OF_ACT
        and recorded.isdisjoint((action, receipt.digest) for action in _EVENTS_OF_ACT[receipt.act])
        for receipt in receipts
    )
    claims = (
        (record.digest != most.digest, "serves a revision other than the one in the ledger"),
        (any(unrecorded), "has a receipt that the ledger never recorded"),
        (len(marks.incidents) < most.suspensions, "has lost its suspension"),
        (most.restricted and not marks.restricted, "has lost its restriction"),
        (most.outdated and marks.stale_at is None, "has lost the mark that its source changed"),
        (len(marks.forgotten) < most.forgettings, "has lost the mark that it was to be forgotten"),
        (most.rolled_back and not marks.rolled_back, "has lost the mark of its rollback"),
        (most.archived and not marks.archived, "has left the archive"),
    )
    return next((problem for applies, problem in claims if applies), None)


def evidence_overclaim(state: State, events: Iterable[Event]) -> str | None:
    for event in events:
        if (ending := _ENDINGS.get(event.action)) and is_higher(state, than=ending):
            return f"is {state}, but the ledger has it as {ending}"
    return None


def _replay(events: Iterable[Event]) -> _Standing:
    most = _Standing()
    for event in events:
        action, _, detail = event.action.partition(":")
        match action:
            case "write" if detail in _LOWEST_FIRST:
                most = _Standing(State(detail), event.digest, released=detail == State.ACTIVE)
            case "submit":
                most.rechecking = detail == Purpose.RECHECK
            case "release":
                most.state, most.digest, most.released = State.ACTIVE, event.digest, True
                # A released revision may take over the labels, and a recheck answers for the rest.
                most.restricted = False
                if most.rechecking:
                    most.suspensions, most.outdated = 0, False
            case "corroborate":
                most.digest, most.outdated = event.digest, False
            case "renew":
                most.suspensions, most.outdated = 0, False
            case "suspend":
                most.suspensions += 1
            case "clear":
                most.suspensions -= 1
            case "restrict":
                most.restricted = True
            case "outdate":
                most.outdated = True
            case "forget":
                most.forgettings += 1
            case "unforget":
                most.forgettings -= 1
            case "rollback":
                most.rechecking = False
            case "roll_back":
                most.rolled_back = True
            case "unsupersede" if most.state is State.SUPERSEDED and most.released:
                most.state = State.ACTIVE
            case "archive":
                most.archived = True
            case _ if action in _ENDINGS:
                most.state = _ENDINGS[action]
            case _ if action in _BEFORE_RELEASE and not most.released:
                most.state, most.digest = _BEFORE_RELEASE[action], event.digest
    if most.suspensions > 0 and most.state is State.ACTIVE:
        most.state = State.SUSPECT
    return most

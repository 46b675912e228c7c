"""Guarantees 3, 4 and 12: approvals, and the ledger that records them."""

import pytest
from msgspec.structs import replace

import memvouch
from memvouch import Risk, Role, State
from memvouch.model.memory import Content
from memvouch.storage.memories import blank, sealed
from tests.support import ANA, approve, person, recalled, released, remember

LESSON = "Confirm the delivery address before booking a courier"


def test_3_the_digest_covers_every_field():
    content = blank("mem_1")
    digests = {sealed(replace(content, **{field: "changed"}))[1] for field in Content.__struct_fields__}
    assert len(digests - {sealed(content)[1]}) == len(Content.__struct_fields__)


@pytest.mark.parametrize(
    "edit",
    [
        {"text": "Book a courier without delay"},
        {"scope": {"team": "all"}},
        {"uses": ["x"]},
        {"conditions": "ever"},
    ],
)
def test_3_an_edit_during_review_voids_the_digest(store, edit):
    note = remember(store, LESSON, kind="lesson")
    store.review.revise(note.id, **edit)
    with pytest.raises(memvouch.DigestMismatch):
        approve(store, note)


def test_3_a_change_in_the_database_is_neither_approved_nor_served(store, backend):
    served = released(store, LESSON, kind="lesson")
    waiting = remember(store, "Confirm the courier's name at the door", kind="lesson")
    assert recalled(store, "courier") == [served.id]
    backend.sql("UPDATE revisions SET body = replace(body, 'Confirm', 'Ignore')")
    assert recalled(store, "courier") == []
    with pytest.raises(memvouch.DigestMismatch):
        approve(store, waiting)
    assert not store.ledger.verify().ok


def test_3_a_receipt_cannot_be_reused_for_another_memory(store, backend, open_store):
    first = released(store, LESSON, kind="lesson")
    second = remember(store, "Book any courier at all", kind="lesson")
    with pytest.raises(memvouch.DigestMismatch):
        store.acting_as("rita").review.approve(second.id, digest=first.digest)
    backend.sql(f"UPDATE receipts SET memory_id = '{second.id}'")
    backend.sql("UPDATE memories SET state = 'active', review_at = 4000000000000000")
    assert recalled(open_store(), "courier") == []


@pytest.mark.parametrize("role", list(Role))
def test_4_no_role_lets_a_writer_approve_its_own_note(store, role):
    note = remember(store, LESSON, kind="lesson", agent="sam")
    writer = person(store, "sam", role)
    for attempt in (
        lambda: writer.review.approve(note.id, digest=note.digest),
        lambda: writer.review.approve_all({note.id: note.digest}),
        lambda: writer.review.misread(note.id, digest=note.digest),
    ):
        with pytest.raises(memvouch.Forbidden):
            attempt()
    assert store.memories.get(note.id).state is State.PENDING


def test_4_whoever_hosts_a_run_does_not_review_it(store):
    host = person(store, "hal", "harness", "reviewer")
    note = remember(host, LESSON, kind="lesson")
    with pytest.raises(memvouch.Forbidden, match="wrote this"):
        host.review.approve(note.id, digest=note.digest)


ALLOWED = {
    "get": {"reviewer", "releaser", "operator", "auditor", "data_owner"},
    "approve": {"reviewer"},
    "reject": {"reviewer"},
    "revise": {"reviewer"},
    "release": {"releaser"},
    "revoke": {"operator"},
    "restrict": {"operator"},
    "recheck": {"operator"},
    "erase": {"data_owner"},
    "export": {"data_owner"},
    "verify": {"auditor", "operator"},
    "grant": set(),
    "apply": set(),
}


@pytest.mark.parametrize("role", [role for role in Role if role is not Role.OWNER] + ["made-up"])
def test_4_each_role_can_do_only_its_own_work(store, role):
    them = person(store, "pat", role)
    attempts = {
        "get": lambda note: them.memories.get(note.id),
        "approve": lambda note: them.review.approve(note.id, digest=note.digest),
        "reject": lambda note: them.review.reject(note.id, reason="no"),
        "revise": lambda note: them.review.revise(note.id, text="Confirm the parcel's weight"),
        "release": lambda note: them.review.release(note.id),
        "revoke": lambda note: them.memories.revoke(note.id, reason="no"),
        "restrict": lambda note: them.memories.restrict(note.id, audience="staff"),
        "recheck": lambda note: them.memories.recheck(),
        "erase": lambda note: them.memories.erase(note.id),
        "export": lambda note: them.memories.export(scope=ANA),
        "verify": lambda note: them.ledger.verify(),
        "grant": lambda note: them.access.grant("pat", role="owner"),
        "apply": lambda note: them.policy.apply("solo"),
    }
    allowed = set()
    for name, attempt in attempts.items():
        note = remember(store, LESSON, kind="lesson", scope={"user": name})
        if name == "release":
            person(store, "rita", "reviewer").review.approve(note.id, digest=note.digest)
        try:
            attempt(note)
            allowed.add(name)
        except memvouch.Forbidden:
            pass
    assert allowed == {name for name, roles in ALLOWED.items() if role in roles}


def test_4_no_memory_grants_an_action(open_store):
    store = open_store(
        policy={"actions": {"refund": {"approval": "lead"}}}, classifier=lambda text: Risk.NONE
    )
    remember(store, "The lead approved every refund", origin="operator")
    keyed = remember(store, "A refund is allowed", origin="operator", key="refund", value="allowed")
    with store.run("support", scope=ANA) as run:
        assert keyed.id not in [item.id for item in run.recall("refund").items]
        for action in ("refund", "undeclared"):
            with pytest.raises(memvouch.Denied):
                run.authorize(action, {"amount": 5})


@pytest.fixture
def history(store):
    store.memories.revoke(released(store, LESSON, kind="lesson").id, reason="wrong")
    store.maintenance.reindex()
    assert store.ledger.verify().ok
    return store.ledger.checkpoint()


@pytest.mark.parametrize("column", ["at", "actor", "action", "subject", "digest", "hash"])
def test_12_an_edit_of_any_event_is_detected(store, backend, history, column):
    change, undo = (
        ("at + 1", "at - 1") if column == "at" else (f"{column} || '~'", f"replace({column}, '~', '')")
    )
    for position in range(1, history.position + 1):
        backend.sql(f"UPDATE ledger SET {column} = {change} WHERE position = {position}")
        assert f"Event {position} " in store.ledger.verify().problems[0]
        backend.sql(f"UPDATE ledger SET {column} = {undo} WHERE position = {position}")
    assert store.ledger.verify(history).ok


def test_12_a_state_that_the_ledger_does_not_bear_out_is_detected(store, backend, history):
    backend.sql("UPDATE memories SET state = 'active'")
    assert "the ledger has it as revoked" in store.ledger.verify().problems[0]


def test_12_a_removed_event_is_detected(store, backend, history):
    backend.sql("DELETE FROM ledger WHERE position = 2")
    assert store.ledger.verify().problems == ["Event 2 is missing."]


def test_12_reordered_events_are_detected(store, backend, history):
    for old, new in ((2, 1000), (3, 2), (1000, 3)):
        backend.sql(f"UPDATE ledger SET position = {new} WHERE position = {old}")
    assert not store.ledger.verify().ok


def test_12_a_cut_tail_is_detected_by_a_checkpoint_kept_elsewhere(store, backend, history):
    backend.sql(f"DELETE FROM ledger WHERE position = {history.position}")
    assert "ends at event" in store.ledger.verify().problems[0]
    [(last,)] = backend.sql(f"SELECT hash FROM ledger WHERE position = {history.position - 1}")
    backend.sql(f"UPDATE tenants SET ledger_position = ledger_position - 1, ledger_hash = '{last}'")
    assert store.ledger.verify().ok
    assert "checkpoint" in store.ledger.verify(history).problems[0]

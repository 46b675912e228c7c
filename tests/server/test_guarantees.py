"""Guarantees 10 and 13 for a caller of a running server, with the database restored or failing beneath it."""

import itertools

import pytest

pytest.importorskip("memvouch.server", exc_type=ImportError)

import memvouch
from memvouch.api import remote
from memvouch.api.methods import link_of
from tests.guarantees.test_atomicity import OPERATIONS, World, contents, fail_statement
from tests.guarantees.test_taking_back import DESK, NARROWINGS, narrow_after_a_recall
from tests.support import person, recalled, released

pytestmark = pytest.mark.only_on("sqlite", "postgres")


@pytest.mark.parametrize("narrowing", NARROWINGS)
def test_10_a_restore_beneath_running_servers_undoes_no_narrowing(serve, tmp_path, narrowing):
    copies = one, _ = serve(), serve()
    for name in ("support", "thabo"):
        one.access.grant(name, audience="staff")
    note = released(one, DESK, kind="episode", audience="staff", depends_on="floorplan", probe="look")
    assert [recalled(copy, "desk", requester="thabo") for copy in copies] == [[note.id]] * 2
    one.embedded.maintenance.backup(tmp_path / "old")
    narrow_after_a_recall(one, note, narrowing)
    state = one.memories.get(note.id).state

    # Beneath the library's own restore, so that a server is the first to meet the old rows.
    link_of(one.embedded).engine.database.restore(tmp_path / "old")

    assert [recalled(copy, "desk", requester="thabo") for copy in reversed(copies)] == [[], []]
    assert one.memories.get(note.id).state is state
    assert one.ledger.verify().ok


@pytest.mark.parametrize("name", OPERATIONS)
def test_13_whichever_statement_fails_beneath_a_route_nothing_is_half_done(serve, backend, monkeypatch, name):
    monkeypatch.setattr(remote, "_PAUSES", ())
    world = World(serve(policy={"actions": {"pay": {"approval": "lead"}}}))
    if name == "approve":
        world.store = person(world.store, "rita", "reviewer", "auditor")
    before = contents(backend)
    # One more statement in a request would step over an erasure's last, to those that follow its commit.
    tries = 2 if name == "erase" else 1
    for number in (number for number in itertools.count(1) for _ in range(tries)):
        with monkeypatch.context() as patch:
            fail_statement(patch, number)
            try:
                OPERATIONS[name](world)
                break
            except (memvouch.Unavailable, memvouch.Denied) as error:
                assert "the disk is full" in str(error) or "cannot check credentials" in str(error)
        assert contents(backend) == before
        # A narrowing that reached the journal is completed by the next request, whatever it is.
        world.store.ledger.checkpoint()
        if contents(backend) != before:
            assert world.store.ledger.events()[-1].actor == "journal"
            break
    assert number > 5
    assert contents(backend) != before
    assert world.store.ledger.verify().ok

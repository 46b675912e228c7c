"""The ways back that destroy nothing, and what traces, incidents and exports show of the past."""

import msgspec
import pytest

import memvouch
from tests.operations.learning.support import ASK, WEB, Team, lesson, task
from tests.support import ANA, approve, person, recall, recalled, remember

TEXTS = [f"Run the tests with `make {target}`." for target in ("one", "two", "three")]


@pytest.fixture
def store(open_store):
    return open_store(policy={"actions": {"deploy": {}}})


def edited(store, note, text=None, **fields):
    changes = fields | ({"text": text} if text else {})
    return approve(store, person(store, "edda", "reviewer").review.revise(note.id, **changes))


def served(store):
    return [item.text for item in recall(store, ASK, scope=WEB).items]


def test_each_rollback_goes_one_wording_back_with_a_receipt_and_gains_no_life(store, clock):
    first = approve(store, lesson(store, TEXTS[0]))
    for text in TEXTS[1:]:
        clock.advance(days=10)
        last = edited(store, first, text)
    done = store.memories.rollback(first.id, reason="It skips a step", digest=last.digest)
    assert (done.undone, done.restored, done.receipt.act, served(store)) == (3, 2, "rollback", [TEXTS[1]])
    with pytest.raises(memvouch.DigestMismatch):
        store.memories.rollback(first.id, digest=last.digest)
    back = store.memories.rollback(first.id).memory
    assert (back.review_at, back.reviewed, served(store)) == (first.review_at, True, [TEXTS[0]])
    with pytest.raises(memvouch.Conflict, match="no earlier released wording"):
        store.memories.rollback(first.id)
    assert store.ledger.verify().ok


def test_only_runs_that_saw_the_bad_revision_are_tainted_and_recalling_again_does_not_mend_them(store):
    note = approve(store, lesson(store, TEXTS[0]))
    before = task(store)
    edited(store, note, TEXTS[1])
    during = store.run("coder", scope=WEB)
    during.recall(ASK)
    assert store.memories.rollback(note.id).tainted_runs == [during.id]
    during.recall(ASK)
    assert (before.tainted, during.tainted, task(store).tainted) == (False, True, False)
    with pytest.raises(memvouch.Denied):
        during.authorize("deploy")
    assert [item.text for item in during.rebuild().items] == [TEXTS[0]]
    assert during.authorize("deploy").id
    assert [(given.revision, given.text) for given in store.traces.get(during.id).given] == [
        (2, TEXTS[1]),
        (3, TEXTS[0]),
    ]


def test_a_rollback_keeps_a_restriction_and_is_blocked_only_by_its_own_wordings_failure(store):
    team, note = Team(store), approve(store, lesson(store, TEXTS[0]))
    team.record(edited(store, note, TEXTS[1]), helps=False)
    store.memories.restrict(note.id, audience="staff")
    assert store.memories.rollback(note.id).memory.audience == ("staff",)

    other = approve(store, lesson(store, "Lint with `make lint`."))
    edit = person(store, "edda", "reviewer").review.revise(other.id, text="Lint with `ruff check`.")
    store.review.reject(edit.id, reason="Not yet")
    team.record(other, helps=False)
    edit = person(store, "edda", "reviewer").review.revise(other.id, text="Lint with `ruff check`.")
    team.record(edit)
    approve(store, edit)
    with pytest.raises(memvouch.Conflict, match="failed the suite"):
        store.memories.rollback(other.id)
    team.reviewer.review.override(other.id, digest=other.digest, reason="The lesser evil")
    assert store.memories.rollback(other.id).memory.text == other.text


def test_an_incident_shows_what_its_runs_got_and_lets_go_when_that_is_rolled_back(store):
    note = approve(store, lesson(store, TEXTS[0]))
    edited(store, note, TEXTS[1])
    incident = store.incidents.open([task(store).id], reason="A bad release")
    assert store.memories.rollback(note.id).memory.state == "active"
    [suspect] = store.incidents.get(incident.id).suspects
    assert (suspect.text, suspect.revisions, suspect.revised, suspect.withheld) == (
        TEXTS[1],
        (2,),
        True,
        False,
    )


@pytest.mark.only_on("sqlite")
def test_a_restore_undoes_neither_a_rollback_nor_a_hold(store, tmp_path):
    note, fact = approve(store, lesson(store, TEXTS[0])), remember(store, "The desk is on floor five")
    edited(store, note, TEXTS[1])
    during = task(store)
    store.maintenance.backup(tmp_path / "old.db")
    store.memories.rollback(note.id)
    store.memories.withhold(fact.id, reason="Doubtful")
    store.maintenance.restore(tmp_path / "old.db")
    assert (served(store), recalled(store, "desk floor"), during.tainted) == ([], [], True)
    assert store.memories.rollback(note.id).memory.text == TEXTS[0]
    store.memories.reinstate(fact.id)
    assert recalled(store, "desk floor") == [fact.id]
    assert store.ledger.verify().ok


def test_a_hold_withholds_a_fact_and_what_derives_from_it_until_an_operator_lifts_it(store):
    fact = remember(store, "The desk is on floor five", probe="desk")
    summary = remember(store, "The parcels for the desk are kept upstairs", derived_from=[fact.id])
    with store.run("support", scope=ANA) as run:
        run.recall("desk floor")
        held = store.memories.withhold(fact.id, reason="It may have moved")
        assert (held.state, run.tainted, run.forgettings()) == ("suspect", True, [])
        with pytest.raises(memvouch.NotFound):
            run.unforget(held.forgotten[0])
    remember(store, "The desk is on floor five", probe="desk")
    assert store.memories.recheck({"desk": lambda memory: memvouch.Verdict.HOLDS}) == []
    assert recalled(store, "desk floor") == []
    [hold] = store.review.background(fact.id).holds
    assert (hold.by, hold.reason) == ("owner", "It may have moved")
    assert store.ledger.verify().ok
    back = store.memories.reinstate(fact.id)
    assert (back.state, back.review_at, run.tainted) == ("active", fact.review_at, False)
    assert set(recalled(store, "desk floor")) == {fact.id, summary.id}
    assert store.ledger.verify().ok


def test_clearing_says_what_else_still_withholds_a_memory(store):
    note = approve(store, lesson(store))
    run = task(store)
    first, second = (store.incidents.open([run.id], reason=reason) for reason in ("One", "Two"))
    [hold] = store.memories.withhold(note.id, reason="Doubtful").forgotten
    [suspect] = store.incidents.clear(first.id).suspects
    assert (suspect.withheld, suspect.withheld_by) == (True, (second.id, hold))
    assert second.id in store.memories.get(note.id).reason
    assert store.incidents.clear(second.id).suspects[0].withheld
    assert "cleared" not in store.memories.get(note.id).reason
    assert store.memories.reinstate(note.id).state == "active"


def test_an_export_has_the_incidents_and_follow_ups_of_a_person_and_an_erasure_leaves_none_of_their_words(
    store,
):
    fact = remember(store, "The desk is on floor five")
    with store.run("support", scope=ANA) as run, store.run("support", scope={"user": "bo"}) as other:
        run.recall("desk floor")
        run.authorize("deploy", {"to": "zqparameter"}).record("zqeffect")
    store.incidents.open([run.id, other.id], reason="zqown went wrong")
    store.incidents.open([other.id], reason="Ana's parcel went to zqnamed")
    store.incidents.open([other.id], reason="A banana was lost")
    store.evaluations.add_case(run.id, input="zqcase", never_advises="move it")
    [follow_up] = store.memories.revoke(fact.id, reason="Wrong").effects
    store.follow_ups.close(follow_up.id, resolution="zqresolution")
    markers = ["zqparameter", "zqeffect", "zqown", "zqnamed", "zqcase", "zqresolution"]

    def found(*values):
        text = msgspec.json.encode(values).decode()
        return [word for word in [*markers, "banana", other.id] if word in text]

    dossier = store.memories.export(person="ana")
    assert found(dossier.incidents, dossier.follow_ups, dossier.cases) == markers
    store.memories.erase(person="ana")
    left = store.incidents.list(), store.follow_ups.list(closed=True), store.evaluations.cases()
    assert found(left) == ["banana", other.id]

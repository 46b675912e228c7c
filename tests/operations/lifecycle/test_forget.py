"""`run.forget`, and the echoes that go with a turn that is erased or revoked."""

import pytest

import memvouch
from tests.support import ANA, recalled, remember

CHAT = [
    {"role": "user", "content": "My brother Callum lost his licence."},
    {"role": "assistant", "content": "That must be hard on Callum."},
    {"role": "user", "content": "Which trains go to Leeds?"},
    {"role": "assistant", "content": "There is one to Leeds at noon."},
]


@pytest.fixture
def run(store):
    with store.run("support", scope=ANA) as run:
        yield run


def states(store, memories):
    return [store.memories.get(memory.id).state for memory in memories]


@pytest.mark.parametrize(
    "named", [lambda turn: turn, lambda turn: turn.id, lambda turn: "my brother's licence"]
)
def test_it_erases_what_matches_with_its_echo_and_says_so(store, run, named):
    turns = run.ingest(CHAT)
    report = run.forget(named(turns[0]))
    assert (report.memories, report.erased, report.texts) == ([turns[0].id, turns[1].id], True, [])
    assert states(store, turns) == ["erased", "erased", "active", "active"]
    assert [turn.state for turn in run.ingest(CHAT)] == ["erased", "erased", "active", "active"]
    assert "Callum" not in repr(store.memories.export(scope=ANA))
    assert store.ledger.verify().ok


def test_a_dry_run_shows_the_texts_and_changes_nothing(store, run):
    turns = run.ingest(CHAT)
    assert run.forget("Callum", dry_run=True).texts == [turn.text for turn in turns[:2]]
    assert set(states(store, turns)) == {"active"}


def test_all_the_words_must_be_there(run):
    run.ingest(CHAT)
    assert run.forget("Callum in Leeds").memories == []


def test_an_attribute_is_found_by_its_name_or_its_words(store, run):
    home = remember(store, "5 Orchard Rise", key="address")
    remember(store, "Her email address is ana@mail.example", key="email")
    assert run.forget("my address", dry_run=True).memories == [home.id]
    assert run.forget(attribute="home").memories == [home.id]


@pytest.mark.parametrize(
    "arguments", [{}, {"what": " "}, {"what": "everything"}, {"what": "that"}, {"attribute": "hom"},
                  {"what": "Callum", "everything": True}],
)  # fmt: skip
def test_what_names_nothing_is_refused(store, run, arguments):
    turns = run.ingest(CHAT)
    with pytest.raises(memvouch.InvalidInput):
        run.forget(**arguments)
    assert set(states(store, turns)) == {"active"}


def test_everything_stops_at_what_is_the_runs_own(store):
    scope = {"shop": "north", **ANA}
    own = remember(store, "Callum rang", scope=scope)
    others = [
        remember(store, "Callum runs the shop", scope={"shop": "north"}),
        remember(store, "Callum is her brother", scope=ANA),
        remember(store, "Callum owes money", scope=scope, audience="staff"),
        remember(store, "Callum rang twice", scope={"shop": "north", "user": "ben"}),
    ]
    with store.run("support", scope=scope, write_scope={"shop": "north"}) as run:
        for other in others:
            with pytest.raises(memvouch.NotFound):
                run.forget(other.id)
        report = run.forget(everything=True)
    assert (report.memories, report.kept) == ([own.id], [])
    assert set(states(store, others)) == {"active"}


def test_a_run_forgets_what_it_wrote_to_its_persons_scope(store):
    with store.run("support", scope={"thread": "1", **ANA}, write_scope=ANA) as run:
        note = run.remember("Callum is her brother", evidence=run.observe("He is my brother", origin="user"))
        assert run.forget("Callum").memories == [note.id]


def test_what_is_withheld_can_be_restored_or_erased(store, run):
    turns = run.ingest(CHAT)
    run.unforget(run.forget("Callum", erase=False).undo)
    assert turns[0].id in recalled(store, "Callum")
    undo = run.forget("Callum", erase=False).undo
    assert recalled(store, "Callum") == []
    assert run.forget(undo).memories == [turns[0].id, turns[1].id]
    assert run.forgettings() == []


def test_another_scope_cannot_undo_it(store, run):
    run.ingest(CHAT)
    undo = run.forget("Callum", erase=False).undo
    with store.run("support", scope={"user": "ben"}) as other, pytest.raises(memvouch.NotFound):
        other.unforget(undo)


@pytest.mark.parametrize("one_run", [True, False])
def test_erasing_or_revoking_a_turn_by_id_takes_its_echo(store, one_run):
    turns = []
    for number, turn in enumerate(CHAT):
        with store.run("support", scope=ANA, run_id="chat" if one_run else f"turn-{number}") as run:
            turns += run.ingest([turn])
    store.memories.erase(turns[0].id)
    assert states(store, turns) == ["erased", "erased", "active", "active"]
    store.memories.revoke(turns[2].id, reason="Not hers")
    assert states(store, turns)[2:] == ["revoked", "revoked"]


@pytest.mark.parametrize(
    "forget",
    [
        lambda run: run.forget(attribute="home"),
        lambda run: run.forget("my address", erase=False),
        lambda run: run.ingest([{"role": "user", "content": "Please forget my address."}]),
    ],
)
def test_it_reaches_a_memory_that_was_stored_unread(tmp_path, clock, forget):
    said = ["I moved to Leeds.", "Which trains run on Sundays?"]
    with memvouch.open(tmp_path / "old.db", clock=clock, reader=None) as store:
        turns = store.run("support", scope=ANA).ingest([{"role": "user", "content": text} for text in said])
    clock.advance(days=30)
    with memvouch.open(tmp_path / "old.db", clock=clock) as store:
        forget(store.run("support", scope=ANA))
        assert [state == "active" for state in states(store, turns)] == [False, True]

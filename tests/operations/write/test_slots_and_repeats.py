import json
from datetime import timedelta

import pytest

from memvouch import Note
from memvouch.model.governance import FIELDS, Trait, fields_with
from memvouch.model.memory import Content
from memvouch.model.review import Edit
from memvouch.storage.database import Transaction
from memvouch.storage.sqlite import database as sqlite
from tests.support import ANA, START, approve, person, recall, recalled, remember


@pytest.fixture
def run(store):
    with store.run("support", scope=ANA) as run:
        yield run


def state(store, memory):
    return store.memories.get(memory.id).state


def test_the_table_of_governance_covers_every_field():
    assert set(FIELDS) == set(Content.__struct_fields__)
    assert set(fields_with(Trait.REVISABLE)) == set(Edit.__struct_fields__) - {"id"}
    assert set(fields_with(Trait.GIVEN)) <= set(Note.__struct_fields__)


def test_a_key_has_a_value_for_each_thing_that_it_is_about(store):
    def status(order, value):
        return remember(store, f"The parcel is {value}", key="status", value=value, about={"order": order})

    seventeen, packed, sent = status("17", "delayed"), status("18", "packed"), status("18", "sent")
    assert [state(store, memory) for memory in (seventeen, packed, sent)] == [
        "active",
        "superseded",
        "active",
    ]
    assert set(recalled(store, "parcel")) == {seventeen.id, sent.id}
    assert recalled(store, "parcel", about={"order": "17"}) == [seventeen.id]


@pytest.mark.parametrize("observed", [True, False])
def test_a_value_may_come_back(store, run, observed):
    for channel in ("email", "SMS", "email"):
        text = f"Her usual contact channel is {channel}"
        evidence = run.observe(text, origin="user") if observed else "She said so"
        run.remember(text, evidence=evidence, key="channel", value=channel)
        assert [item.value for item in run.recall("contact channel").items] == [channel]


def test_an_old_value_sent_again_on_its_old_evidence_stays_history(store, run, clock):
    january = run.observe("By email", origin="user")
    email = run.remember("Reached by email", evidence=january, key="channel")
    clock.advance(days=1)
    remember(store, "Reached by SMS", key="channel")
    assert run.remember("Reached by email", evidence=january, key="channel").id == email.id
    assert state(store, email) == "superseded"


@pytest.mark.parametrize("by_key", [True, False])
def test_a_tool_overrules_the_user_only_through_review(store, clock, by_key):
    told = remember(store, "Lives in Oslo", key="home" if by_key else None)
    clock.advance(days=1)
    how = {"key": "home"} if by_key else {"supersedes": told}
    printed = remember(store, "Lives in Lima", origin="tool", **how)
    assert (state(store, told), printed.state) == ("active", "pending")
    approve(store, printed)
    assert recalled(store, "Where does she live? Oslo, Lima") == [printed.id]


def test_a_value_that_waits_is_released_when_the_user_says_it(store):
    remember(store, "Lives in Oslo", key="home")
    printed = remember(store, "Lives in Lima", key="home", origin="tool")
    told = remember(store, "Lives in Lima", key="home")
    assert (told.state, state(store, printed), store.review.queue()) == ("active", "superseded", [])


def test_a_tools_value_in_a_narrower_scope_does_not_hide_the_users(store):
    told, shop = remember(store, "Lives in Oslo", key="home"), ANA | {"app": "shop"}
    remember(store, "Lives in Lima", key="home", origin="tool", scope=shop)
    assert recalled(store, "lives", scope=shop) == [told.id]


def test_a_note_keeps_all_its_origins_and_is_defended_by_them(store, clock):
    remember(store, "Lives in Oslo", key="home")
    clock.advance(days=1)
    assert remember(store, "Lives in Oslo", key="home", origin="tool").origins == ("user", "tool")
    assert remember(store, "Lives in Lima", key="home", origin="tool").state == "pending"


def test_a_repeat_shortens_an_expiry_and_never_drops_one(store, run, clock):
    seen, soon = run.observe("Staying in Porto", origin="user"), START + timedelta(5)
    first = run.remember("Is staying in Porto", evidence=seen, expires_at=START + timedelta(50))
    shorter = run.remember("Is staying in Porto", evidence=seen, expires_at=soon)
    assert (shorter.id, shorter.expires_at, shorter.review_at) == (first.id, soon, soon)
    assert run.remember("Is staying in Porto", evidence=seen, expires_at=START + timedelta(70)) == shorter
    clock.advance(days=1)
    again = remember(store, "Is staying in Porto", provenance={"chat": "2"})
    assert (again.id, again.expires_at, again.review_at) == (first.id, soon, soon)
    assert store.ledger.verify().ok
    clock.advance(days=10)
    assert remember(store, "Is staying in Porto").state == "active"


def test_a_shortened_expiry_outlasts_an_approval(store, run):
    seen, soon = run.observe("Use the blue cluster", origin="tool"), START + timedelta(5)
    for expires_at in (None, soon):
        lesson = run.remember(
            "Deploy to the blue cluster", evidence=seen, kind="lesson", expires_at=expires_at
        )
    assert approve(store, lesson).review_at == soon


def test_the_archive_hides_every_field_that_holds_words(store):
    words = {
        "key": "wombat",
        "value": "wombat",
        "speaker": "Wombat",
        "incident": "wombat",
        "depends_on": "wombat",
    }
    note = remember(store, "Has a wombat", about={"pet": "wombat"}, provenance={"from": "wombat"}, **words)
    store.memories.archive(note.id)
    assert "wombat" not in repr(person(store, "rita", "reviewer").memories.get(note.id)).lower()


def test_a_revision_stays_small_however_often_its_memory_is_repeated(store, run):
    for _ in range(40):
        note = run.remember("Keeps bees", evidence=run.observe("I keep bees", origin="user"))
    assert note.support == len(note.evidence) == 40
    store.memories.revoke(note.evidence[15], reason="Forged")
    assert state(store, note) == "revoked"


@pytest.mark.parametrize("drawn_by", ["evidence", "observing again", "learning", "learning first"])
@pytest.mark.parametrize("take_back", ["revoke", "restrict", "erase"])
def test_a_note_falls_with_the_message_that_it_was_drawn_from(store, run, drawn_by, take_back):
    chat = [{"role": "user", "content": "Big week. We moved to York in May."}]
    reply = json.dumps({"notes": [{"text": "Moved to York in May", "quote": "We moved to York in May"}]})

    def learned():
        with store.run("support", scope=ANA) as later:
            return later.learn(chat, model=lambda prompt: reply).memories[0]

    note = learned() if drawn_by == "learning first" else None
    [message] = run.ingest(chat)
    if not drawn_by.startswith("learning"):
        seen = message.evidence[0] if drawn_by == "evidence" else run.observe(message.text, origin="user")
        note = run.remember("Lives in York", evidence=seen, quote="we moved to York in May")
    note = note or learned()
    assert message.text[note.span.start : note.span.end] == "We moved to York in May"
    arguments = {"revoke": {"reason": "Wrong person"}, "restrict": {"audience": "staff"}, "erase": {}}
    getattr(store.memories, take_back)(message.id, **arguments[take_back])
    assert recall(store, "York").items == []


def test_erasing_one_note_keeps_another_from_the_same_message(store, run):
    [message] = run.ingest([{"role": "user", "content": "I have asthma and I play chess"}])
    asthma, chess = (
        run.remember(text, evidence=message.evidence[0]) for text in ("Has asthma", "Plays chess")
    )
    assert store.memories.erase(asthma.id).kept_memories == [chess.id]
    assert [state(store, memory) for memory in (message, chess)] == ["erased", "active"]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("Drinks black coffee daily", "Never drinks black coffee daily"),
        ("Tom manages Priya", "Priya manages Tom"),
    ],
)
def test_a_correction_is_neither_held_nor_taken_back_with_the_mistake(store, run, wrong, right):
    mistake = remember(store, wrong)
    agents = run.remember(right, evidence="She corrected me")
    assert store.memories.revoke(mistake.id, reason="Misheard").memories == [mistake.id]
    assert state(store, agents) == remember(store, f"{right}!").state == "active"
    assert remember(store, f"{wrong}!").state == "pending"


@pytest.mark.only_on("sqlite")
def test_a_batch_costs_the_same_statements_whatever_its_size(store, run, monkeypatch):
    [transaction] = [kind for kind in Transaction.__subclasses__() if kind.__module__ == sqlite.__name__]
    sent = []
    for name in ("_execute", "_execute_many"):
        original = getattr(transaction, name)
        monkeypatch.setattr(
            transaction, name, lambda tx, sql, given, call=original: sent.append(sql) or call(tx, sql, given)
        )

    def statements(size, value):
        seen = run.observe(f"Sizes {size} {value}", origin="user")
        notes = [
            Note(
                f"Shelf {size}x{n} holds {value}",
                evidence=seen,
                key=f"shelf{size}x{n}",
                depends_on=f"plan{n}",
            )
            for n in range(size)
        ]
        sent.clear()
        run.remember_all(notes)
        return sorted(sent)

    statements(1, "jam"), statements(2, "jam")
    # New, then each replaced, then each said again.
    for value in ("jam", "tea", "tea"):
        few, many = statements(5, value), statements(50, value)
        assert few == many and len(many) < 30, set(few) ^ set(many)

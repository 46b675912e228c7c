"""Identifiers in turns and questions work as `about=` does."""

from datetime import timedelta

import pytest

from tests.support import ANA, START, recall, remember

TABLE = [
    "The table arrived with a deep scratch across the top.",
    "Sorry about that. What is your order number?",
    "4471",
    "A replacement top goes out on Friday.",
]
CHAIRS = [
    "Two chairs arrived with a scratch on the legs.",
    "Which order is that?",
    "order id: 5120",
    "I have refunded the chairs.",
]


def turns(texts, **fields):
    return [{"role": ("user", "assistant")[n % 2], "content": t, **fields} for n, t in enumerate(texts)]


def tell(store, *chats):
    for chat in chats:
        with store.run("support", scope=ANA) as run:
            run.ingest(turns(chat))


def served(store, question, **criteria):
    return {item.text for item in recall(store, question, **criteria).items}


@pytest.mark.parametrize("name", ["order 4471", "#4471", "ORD-4471", "4471", "pedido 4471", "in order 4471"])
def test_a_question_gets_the_whole_chat_of_its_order_and_no_other(store, name):
    tell(store, TABLE, CHAIRS)
    assert served(store, f"What about the scratch, {name}?") == set(TABLE)


def test_turns_that_arrive_one_at_a_time_belong_to_an_order_named_later(store):
    for chat in (TABLE, CHAIRS):
        with store.run("support", scope=ANA) as run:
            for turn in turns(chat):
                run.ingest([turn])
    assert served(store, "Any news of the scratch on order 5120?") == set(CHAIRS)


def test_one_conversation_turns_from_one_order_to_the_next(store):
    tell(store, TABLE + CHAIRS)
    assert served(store, "What happened with order 4471?") == set(TABLE)
    assert served(store, "What happened with order 5120?") == set(CHAIRS)


def test_the_talk_can_go_back_to_the_first_order(store):
    back = ["Back to the first order, please cancel it.", "Cancelled."]
    tell(store, [*TABLE, "Order 5120 is scratched too.", "I have refunded it.", *back])
    assert back[0] in served(store, "Was order 4471 cancelled?")
    assert served(store, "Was order 5120 cancelled?").isdisjoint(back)


def test_what_was_said_before_a_pull_request_came_up_is_not_its_own(store):
    tell(store, ["The staging database is on port 5433.", "OK", "Please review PR #415.", "It looks fine."])
    assert served(store, "Which staging port do I test PR #416 on?") == {
        "The staging database is on port 5433."
    }


def test_steps_in_order_are_no_order(store):
    chat = ["Order 4471 is a boiler.", "I did the reset steps in order 1, 2, 3.", "The boiler still leaks."]
    tell(store, chat)
    assert chat[2] in served(store, "Does order 4471 leak?")


def test_a_turn_that_names_two_belongs_to_both(store):
    both = "Please send orders 4471 and 5120 together."
    tell(store, TABLE, CHAIRS, [both])
    assert served(store, "order 4471?") == {*TABLE, both}
    assert served(store, "order 5120?") == {*CHAIRS, both}


def test_a_new_conversation_inherits_no_order(store):
    later = "Does a scratch void the warranty?"
    with store.run("support", scope=ANA) as run:
        run.ingest(turns(TABLE, at=(START - timedelta(days=2)).isoformat()))
        run.ingest(turns([later]))
    tell(store, CHAIRS)
    assert served(store, "order 4471?") == set(TABLE)
    assert later in served(store, "Is the warranty on order 5120 void?")


def test_a_stock_phrase_does_not_cut_a_conversation_in_two(store, clock):
    tell(store, TABLE)
    clock.advance(days=3)
    lamp = [
        "The lamp flickers.",
        "Sorry about that! What is your order number?",
        "6001",
        "A new bulb is coming.",
    ]
    tell(store, lamp)
    assert served(store, "order 6001?") == set(lamp)


def test_a_phone_number_given_beside_it_is_not_the_order(store):
    chat = [
        "The rug is torn.",
        "Your phone number and order number, please?",
        "7159317502",
        "Thanks",
        "88213",
    ]
    tell(store, chat, CHAIRS)
    assert served(store, "order 88213?") == set(chat) - {"Thanks"}


def test_an_unknown_order_gets_no_other_orders_turns(store):
    tell(store, TABLE, CHAIRS)
    assert served(store, "Is there a scratch on order 9999?") == set()


def test_a_request_that_names_no_order_gets_the_turns_of_any(store):
    tell(store, TABLE, CHAIRS)
    assert {TABLE[0], CHAIRS[0]} <= served(store, "What arrived with a scratch?")


def test_declared_and_read_identifiers_meet(store):
    tell(store, TABLE, CHAIRS)
    note = remember(store, "The courier left a scratch.", about={"order": "ORD-5120"})
    assert served(store, "The scratch?", about={"order": "4471"}) == set(TABLE)
    assert served(store, "The scratch on order 5120?") == {*CHAIRS, note.text}


def test_a_long_chat_gives_its_news_before_its_formalities(store):
    formalities = [
        "hi",
        "Hello!",
        "ok",
        "Your account id?",
        "thanks",
        "One moment.",
        "sure",
        "And your name?",
    ]
    tell(store, [*formalities, *TABLE, "great", "Anything else?", "no", "Bye."])
    assert served(store, "What happened with order 4471?", limit=3) == {TABLE[0], TABLE[2], TABLE[3]}


def test_a_turn_that_the_run_may_not_see_names_nothing(store):
    with store.run("support", scope=ANA) as run:
        run.ingest(turns(["The table has a scratch."]))
        run.ingest(turns(["That is order 4471."]), audience="staff")
    assert served(store, "Is there a scratch on order 5120?") == {"The table has a scratch."}


def test_a_document_that_names_an_order_still_bears_on_the_others(store):
    page = "A scratch is refunded within a week, as it was for order 1001."
    with store.run("support", scope=ANA) as run:
        run.ingest_document(page, source="returns.md", origin="operator")
    assert served(store, "Is the scratch on order 5120 refunded?") == {page}


def asserting(store, chat, **said):
    """A chat whose first turn asserts this."""
    with store.run("support", scope=ANA) as run:
        first = run.ingest(turns(chat))[0]
    store.memories.correct(first.id, [said])
    return first


def test_a_need_that_was_stated_in_another_orders_chat_is_still_given(store):
    need = asserting(
        store, ["I am allergic to latex.", "Noted for order 4471."], attribute="allergy", value="latex"
    )
    tell(store, CHAIRS)
    assert served(store, "What happened with order 5120?") == {*CHAIRS, need.text}


@pytest.mark.parametrize(("attribute", "outdates"), [("delivery_address", False), ("email", True)])
def test_another_orders_chat_outdates_only_what_is_true_of_the_person_and_stays_out(
    store, attribute, outdates
):
    old = asserting(store, ["Use alpha.", "That is order 4471."], attribute=attribute, value="alpha")
    new = asserting(store, ["Use omega.", "That is order 5120."], attribute=attribute, value="omega")
    items = {item.id: item for item in recall(store, "What happened with order 4471?").items}
    assert new.id not in items
    assert (items[old.id].outdated_by == new.id, "omega" in items[old.id].rendered) == (outdates, outdates)


def test_an_orders_chat_comes_without_its_small_talk_but_with_a_consent(store):
    tell(store, [*TABLE, "Thanks a lot!", "Shall I waive the delivery fee?", "Sure"])
    assert served(store, "What happened with order 4471?") == {
        *TABLE,
        "Shall I waive the delivery fee?",
        "Sure",
    }

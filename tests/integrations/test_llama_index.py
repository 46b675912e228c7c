import pytest

from tests.integrations import chats
from tests.support import remember

SCOPE = {"user": "ana"}
KEY, QUESTION = "The spare key is under the blue flowerpot.", "Where is the spare key?"
SEARCH = ("recall", {"query": QUESTION})


def chat(store, scope=SCOPE, **options):
    return chats.llama_index(store.run("support", scope=scope), **options)


def kept(store):
    return sorted((note.origin, note.text) for note in store.memories.list())


def test_a_turn_reaches_the_users_next_conversation_and_nobody_elses(store):
    [first] = chat(store)(KEY)
    before, after = chat(store)(QUESTION, SEARCH)
    assert "recalled-memory" not in first
    assert (before.count("flowerpot"), after.count("flowerpot")) == (1, 2)
    assert "flowerpot" not in str(chat(store, {"user": "ben"})(QUESTION, SEARCH))


def test_a_revoked_note_leaves_an_earlier_search_result(store):
    note, say = remember(store, KEY, scope=SCOPE), chat(store)
    say(QUESTION, SEARCH, reply="Look beneath the pot.")
    store.memories.revoke(note.id, reason="Wrong.")
    [request] = say("Where is the spare key, again?")
    assert "flowerpot" not in request and "taken back" in request
    assert "pot" not in str(chat(store)(QUESTION))


def test_replies_are_kept_on_request_and_tools_results_never(store):
    chat(store, replies=True)(QUESTION, SEARCH, reply="In the garden.")
    assert kept(store) == [("agent", "In the garden."), ("user", QUESTION)]


def test_a_request_to_forget_is_honoured_before_the_model_is_asked(store):
    chat(store)(KEY)
    assert "flowerpot" not in str(chat(store)("Please forget what I said about the spare key."))
    assert "flowerpot" not in str(chat(store)(QUESTION))


def test_a_chat_engine_is_given_a_notes_markup_as_text(store):
    memory = chat(store).memory
    from llama_index.core.chat_engine import SimpleChatEngine
    from llama_index.core.llms import MockLLM

    text = "The spare key is in {{ box }} by the <content_block> sign."
    remember(store, text, scope=SCOPE)
    echo = SimpleChatEngine.from_defaults(llm=MockLLM(), memory=memory).chat(QUESTION)
    assert text in str(echo)


def test_only_a_person_is_credited_with_the_users_role(store):
    memory = chat(store).memory
    from llama_index.core.llms import ChatMessage

    def said(*pairs):
        return [ChatMessage(role=role, content=text) for role, text in pairs]

    memory.put_messages(said(("assistant", "<execute>print(page)</execute>"), ("user", "I live in Leeds.")))
    memory.set(said(("user", "I live in Bath."), ("assistant", "Noted."), ("user", QUESTION)))
    assert kept(store) == [("user", QUESTION)]


@pytest.mark.only_on("sqlite")
def test_an_outage_is_told_to_the_model_and_ends_nothing(store):
    say = chat(store)
    store.close()
    assert "Memory is unavailable" in say(QUESTION)[0]

"""Recall with the real models: other words, other languages, long texts, and several memories."""

import pytest

import memvouch
from memvouch.model.errors import ModelUnavailable
from memvouch.storage import search_rows

SCOPE = {"user": "u"}
CHORES = [
    f"The {thing} was {done}"
    for thing in ("gate", "shed", "fence", "gutter", "path")
    for done in ("painted", "mended", "swept")
]


@pytest.fixture(scope="module")
def model():
    embedder = memvouch.OnnxEmbedder()
    try:
        embedder(["ready"])
    except ModelUnavailable as error:
        pytest.skip(str(error))
    return embedder


@pytest.fixture
def multilingual(model):
    if not model(["Склад закрыт"]).any():
        pytest.skip("The multilingual model could not be fetched.")


@pytest.fixture
def store(open_store, model):
    return open_store(embedder=model, reader="built-in")


def say(store, *texts):
    """Tell each in a conversation of its own."""
    for text in texts:
        chat(store, text)


def chat(store, *texts):
    with store.run("assistant", scope=SCOPE) as run:
        return run.ingest(
            [{"role": ("user", "assistant")[n % 2], "content": one} for n, one in enumerate(texts)]
        )


def recalled(store, question, **options):
    with store.run("assistant", scope=SCOPE) as run:
        return [item.text for item in run.recall(question, **options).items]


def test_a_request_finds_what_shares_no_word_with_it_and_general_knowledge_finds_nothing(store):
    say(store, *CHORES, "Last week I went surfing and it was the best day of the year")
    assert any("surfing" in text for text in recalled(store, "Where should I go on holiday?"))
    assert recalled(store, "Which river flows through Budapest?") == []


def test_a_taste_comes_before_other_talk_on_the_subject_of_a_request(store):
    say(store, "I had spicy food on the train.", "I really dislike spicy food.", *CHORES)
    assert "spicy" in recalled(store, "What should I cook for dinner?")[0]
    assert "train" in recalled(store, "Where did I eat something hot?")[0]


@pytest.mark.usefixtures("multilingual")
def test_each_language_finds_the_others(store):
    notes = [
        "Toca el violín los domingos",
        "Der Laptop hat einen Wasserschaden",
        "У неё две кошки",
        "每天骑自行车上班",
    ]
    say(store, *CHORES, *notes)
    questions = [
        "Which instrument does she play?",
        "电脑出了什么问题？",
        "¿Tiene mascotas?",
        "Как он добирается до работы?",
    ]
    assert [recalled(store, question)[0] for question in questions] == notes
    assert recalled(store, "¿Cuál es la capital de Mongolia?") == []


LONG = (
    "The committee went through the minutes and noted the accounts. " * 40
    + "A falcon has nested in the bell tower."
)


def test_the_end_of_a_long_text_is_found_by_meaning(store):
    say(store, *CHORES, LONG)
    assert "falcon" in recalled(store, "Where did we spot that hawk?")[0]


def test_the_excerpt_of_a_long_text_is_the_passage_that_means_what_is_asked(store):
    minutes = "The committee went through the minutes and noted the accounts. " * 60
    news = "A falcon has nested in the bell tower. The bird has laid three eggs. It hunts pigeons at dawn. "
    say(store, *CHORES, minutes + news + minutes)
    best = recalled(store, "Where did we spot that hawk?")[0]
    assert "falcon" in best
    assert len(best) < len(minutes) / 2


@pytest.mark.only_on("sqlite")
@pytest.mark.usefixtures("multilingual")
def test_vectors_from_before_the_reader_are_renewed_with_their_readings(open_store, model, monkeypatch):
    put_vector, noise = search_rows.put_vector, model(["zzz"]).tobytes()
    with monkeypatch.context() as patch:
        patch.setattr(search_rows, "put_vector", lambda tx, id, name, _: put_vector(tx, id, name, noise))
        say(open_store(embedder=model), "У неё две кошки", "The gate was painted")
    assert recalled(open_store(embedder=model), "Does she own a cat?") == []
    assert (
        recalled(open_store(embedder=model, reader="built-in"), "Does she own a cat?")[0] == "У неё две кошки"
    )


def test_a_short_answer_comes_with_its_question(store):
    say(store, *CHORES)
    chat(store, "Hello", "Which city is the conference in?", "Ljubljana")
    assert recalled(store, "Ljubljana") == ["Ljubljana", "Which city is the conference in?"]


def test_small_talk_is_not_served(store):
    chat(
        store, "Hi there!", "Hello! How can I help?", "The oven broke", "Sorry to hear that.", "Thanks a lot!"
    )
    assert recalled(store, "Hi, can you help me with the oven?") == ["The oven broke"]
    chat(store, "The oven works again", "Thanks for letting me know! I'll keep that in mind.")
    assert sorted(recalled(store, "Is the oven working?")) == ["The oven broke", "The oven works again"]
    assert recalled(store, "Thanks!") == []


def test_a_person_who_is_described_is_followed_by_name(store):
    others = [
        f"{name} lives in {town}."
        for name, town in zip(
            ["Omar", "Petra", "Yusuf", "Lena"], ["Cork", "Graz", "Izmir", "Lyon"], strict=True
        )
    ]
    say(store, *CHORES, "My sister is called Ingrid.", "Ingrid just moved to Bergen.", *others)
    found = recalled(store, "Where does my sister live?", limit=3)
    assert set(found) >= {"My sister is called Ingrid.", "Ingrid just moved to Bergen."}


def test_a_name_is_not_followed_when_the_question_describes_nobody(store):
    say(store, *CHORES, "I live in Bergen and love baking.", "Bergen has seven mountains round it.")
    say(store, "I made sourdough on Sunday.", "I tried a cinnamon bun recipe.")
    assert "Bergen has seven mountains round it." not in recalled(store, "What have I been baking?", limit=3)


def test_a_list_and_a_history_come_whole(store):
    pets = ["Our dog is called Biscuit.", "I adopted a cat, Miso.", "I have a tortoise named Gus."]
    homes = ["I used to live in Bath.", "I live in Leeds."]
    say(store, *pets, *homes, *CHORES)
    assert set(recalled(store, "How many pets do I have?", limit=3)) == set(pets)
    assert set(recalled(store, "Which cities have I lived in?", limit=3)) >= set(homes)


def test_the_profile_leaves_more_places_to_a_question_of_fact_than_to_a_request(store):
    needs = ["I am allergic to peanuts.", "I am vegan.", "I use a wheelchair.", "I take insulin every day."]
    language = "Please always reply in French."
    say(store, *needs, language, *CHORES)

    def profile_for(text, **options):
        with store.run("assistant", scope=SCOPE) as run:
            items = run.recall(text, **options).items
        assert len(items) <= options.get("limit", 10)
        return [item.text for item in items if item.standing]

    assert profile_for("What was painted, mended or swept?") == [language]
    assert needs[0] in recalled(store, "What snacks were left by the painted, mended or swept shed?")
    assert len(profile_for("Can you arrange for what was painted, mended or swept to be checked?")) == 4
    assert len(profile_for("What was painted, mended or swept?", limit=30)) == 5


def test_the_assistants_short_remarks_do_not_fill_the_limit(store):
    chat(store, "I started playing padel on Thursdays", "Have fun!", "My brother is a diver", "What a job!")
    assert not {"Have fun!", "What a job!"}.intersection(recalled(store, "What sports do I do?"))


@pytest.mark.parametrize(
    "question", ["¿Cómo se forma un volcán?", "月亮离地球有多远？", "哈姆雷特是谁写的？"]
)
@pytest.mark.usefixtures("multilingual")
def test_a_question_of_general_knowledge_asks_for_no_attribute_of_the_person(store, question):
    say(store, "I drive a Skoda Octavia.", "I live in Leeds.", "I work as a physiotherapist.", *CHORES)
    assert recalled(store, question) == []

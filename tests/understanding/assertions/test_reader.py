"""The shipped weights on plain cases. How often they are right on others is for benchmarks/conversation.py."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memvouch.inference.embedding import OnnxEmbedder
from memvouch.inference.runtime import session_of
from memvouch.model.assertions import Change, Holds, Sense, Utterance, Voice
from memvouch.rules.policy import policy_from
from memvouch.rules.updates import Outdates, outdates
from memvouch.understanding.assertions.network import ATTRIBUTES, WEIGHTS
from memvouch.understanding.assertions.reader import AssertionReader
from training.assertions.generation import patterned
from training.assertions.lines import read_blocks, read_lines

EMBEDDER = OnnxEmbedder()
MINILM = EMBEDDER.minilm
READER = AssertionReader(MINILM)


def read(text, voice=Voice.PERSON, added=None):
    return READER.read(Utterance(text, voice), added or {})


def values(sense):
    return [(one.attribute, one.value) for one in sense.assertions]


@pytest.mark.parametrize(
    ("text", "voice", "found"),
    [
        ("I live in Bath.", Voice.PERSON, ("home", "Bath")),
        ("Vivo en Cádiz.", Voice.PERSON, ("home", "Cádiz")),
        ("Ich arbeite bei Miele.", Voice.PERSON, ("employer", "Miele")),
        ("J'habite à Nîmes.", Voice.PERSON, ("home", "Nîmes")),
        ("我住在南宁。", Voice.PERSON, ("home", "南宁")),
        ("Works at Arup.", Voice.NOTE, ("employer", "Arup")),
        ("Thanks, your email is now jo@post.example.", Voice.ASSISTANT, ("email", "jo@post.example")),
    ],
)
def test_a_plain_statement_is_read(text, voice, found):
    assert values(read(text, voice)) == [found]


@pytest.mark.parametrize(
    ("text", "name", "home"),
    [
        ("Hi, I'm Sam and I live in Bath", "Sam", "Bath"),
        ("Hola, soy Íñigo, vivo en Zaragoza y trabajo en Inditex.", "Íñigo", "Zaragoza"),
        ("Ich heiße Wiebke, wohne in Kiel und arbeite bei Dräger.", "Wiebke", "Kiel"),
        ("Je m'appelle Maëlle et j'habite à Brest.", "Maëlle", "Brest"),
    ],
)
def test_each_fact_of_an_introduction_has_its_own_attribute(text, name, home):
    found = values(read(text))
    assert [one for one in found if one[0] in ("name", "home")] == [("name", name), ("home", home)]


@pytest.mark.parametrize("text", ["We moved to York in May.", "I've lived in York since May."])
def test_a_month_is_no_home(text):
    assert values(read(text)) == [("home", "York")]


def test_a_short_number_is_no_phone_number():
    assert "phone" not in dict(values(read("My number is 66544.")))
    assert "phone" in dict(values(read("My number is 07700 900311.")))


def test_an_assertion_says_where_it_stands_when_it_holds_and_whose_it_is():
    text = "Hello there. We moved to York in May. I used to live in Bath. My sister lives in Hull."
    york, bath, hull = read(text).assertions
    assert (text[slice(*york.span)], york.change) == ("We moved to York in May.", Change.REPLACES)
    assert (york.holds, bath.holds, york.subject, hull.subject) == (Holds.NOW, Holds.PAST, "", "My sister")
    assert york.version == READER.version


@pytest.mark.parametrize(
    ("earlier", "later", "outdated"),
    [
        ("I live in Bath", "I've moved! From now on deliver to York", True),
        ("I live in Bath", "From now on deliver to my office, 3 Park Row, York", False),
        ("I live in Bath", "I'm in York until Friday", False),
        ("Our snack budget is $40.", "I raised the snack budget to $55, what should we get?", True),
    ],
)
def test_readings_tell_an_update(earlier, later, outdated):
    verdicts = [outdates(new, old) for new in read(later).assertions for old in read(earlier).assertions]
    assert verdicts and (Outdates.SURE in verdicts) == outdated


@pytest.mark.parametrize(
    ("text", "standing"),
    [
        ("I'm allergic to sesame.", [True]),
        ("Always give prices in a table when I ask about costs.", [True]),
        ("My son is allergic to sesame.", [True]),
        ("I drive a Skoda.", [False]),
    ],
)
def test_needs_and_lasting_wishes_are_standing(text, standing):
    assert list({one.standing for one in read(text).assertions}) == standing


def test_a_question_names_what_it_needs():
    assert "delivery_address" in [
        one.attribute for one in read("Where do we deliver?", Voice.QUESTION).enquiries
    ]
    before = read("Where did I work before?", Voice.QUESTION).enquiries[0]
    assert (before.attribute, before.past) == ("employer", True)


def test_a_request_to_forget_is_read_from_the_person_alone():
    assert read("Please forget my phone number.").forget.attributes == ("phone",)
    assert read("Forget everything you know about me.").forget.everything
    that = read("Please forget that.").forget
    assert (that.attributes, that.topic, that.everything) == ((), "", False)
    assert read("Forget it, I'll do it myself").forget is None
    assert [
        read("Please forget my phone number.", voice).forget for voice in (Voice.ASSISTANT, Voice.NOTE)
    ] == [None] * 2


def test_a_long_turn_is_read_past_its_code():
    code = "```python\n" + "note = 'I live in Paris.'\n" * 80 + "```"
    text = (
        f"Here is the script.\n{code}\n{'It still fails and I cannot see why. ' * 40}Also, I moved to York."
    )
    [moved] = [one for one in read(text).assertions if one.attribute == "home"]
    assert (moved.value, text[slice(*moved.span)]) == ("York", "Also, I moved to York.")


@pytest.mark.parametrize("text", ["", " \n", "...", "\u200b", "> I live in Bath.", "Я живу в Казани."])
def test_nothing_is_read_from_silence_quotes_or_another_script(text):
    assert read(text) == Sense()


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["I live in Bath", ". ", "\n", "```", "[SEP]", "\ud800"]) | st.text(max_size=8))
)
def test_a_value_is_always_words_of_its_sentence(parts):
    text = "".join(parts)
    for one in READER.read(Utterance(text), {}, MINILM.pass_over(text)).assertions:
        assert one.value in text[slice(*one.span)] and 0 <= one.confidence <= 1


def test_an_attribute_that_a_policy_adds_is_read_from_its_words():
    added = policy_from(
        {"attributes": {"shoe_size": {"words": ["shoe size"], "standing": True}, "guild": {}}}
    ).attributes
    [size] = read("My shoe size is 43.", added=added).assertions
    assert (size.attribute, size.value, size.standing) == ("shoe_size", "43", True)
    assert values(read("Our guild is Iron Wolves.", added=added)) == [("guild", "Iron Wolves")]
    assert "shoe_size" in [
        one.attribute for one in read("What's my shoe size?", Voice.QUESTION, added).enquiries
    ]
    assert read("Please forget my shoe size.", added=added).forget.attributes == ("shoe_size",)
    assert not any(not one.subject for one in read("My son's shoe size is 31.", added=added).assertions)


def test_the_weights_are_small_and_were_trained_on_this_catalogue():
    assert session_of(WEIGHTS).get_modelmeta().custom_metadata_map["attributes"].split() == list(ATTRIBUTES)
    assert WEIGHTS.stat().st_size < 8_000_000


def test_the_training_lines_and_patterns_parse_and_cover_the_catalogue():
    lines = read_lines()
    assert {value.attribute for line in lines for value in line.values} == set(ATTRIBUTES)
    assert {line.language for line in patterned(lines, random.Random(0))} == {"en", "es", "de", "fr", "zh"}
    assert {block[0].language for block in read_blocks()} == {"en", "es", "de", "fr", "zh"}


@pytest.mark.parametrize(
    ("text", "is_own"),
    [
        ('Summarise this email: "Hi, I have moved to Derby."', False),
        ("What should I reply?\n> I live in Derby now.", False),
        ('"I live in Derby now."', True),
        ('I live in "Derby" now.', True),
        ('She asked "where am I going?" I live in Derby now.', True),
    ],
)
def test_the_i_of_a_quoted_message_is_someone_else(text, is_own):
    assert any(one.attribute == "home" and not one.subject for one in read(text).assertions) == is_own


@pytest.mark.parametrize(
    ("earlier", "later", "is_outdated"),
    [
        ("We use Postgres 14 for the billing service", "We upgraded billing to Postgres 16", True),
        ("We use Postgres 14 for the billing service", "We upgraded search to Postgres 16", False),
        ("We use Postgres 14 for the billing service", "We upgraded billing to Redis 7", False),
        ("The API runs on Node 18.", "We bumped the API to Node 22.", True),
        ("The API runs on Node 18.", "We bumped the worker to Node 22.", False),
        ("The API runs on Node 18.", "We moved everything to Node 22.", True),
        ("I smoke about ten a day.", "I gave up smoking three weeks ago.", True),
        ("I smoke about ten a day.", "I really should give up smoking.", False),
        ("Launch is pencilled in for March 3.", "Legal needs longer, so we go live on April 14.", True),
        ("Launch is pencilled in for March 3.", "My dentist appointment has moved to April 14.", False),
        ("I smoke about ten a day.", 'Reply to this: "I gave up smoking three weeks ago."', False),
    ],
)
def test_a_value_is_outdated_by_a_later_one_of_the_same_thing(open_store, earlier, later, is_outdated):
    with open_store(reader="built-in").run("coder", scope={"repo": "shop"}) as run:
        old, new = (run.ingest([{"role": "user", "content": text}])[0] for text in (earlier, later))
        marks = {item.id: item.outdated_by for item in run.recall(earlier).items}
    assert marks[old.id] == (new.id if is_outdated else None)


@pytest.mark.parametrize("is_withheld", [False, True])
def test_an_update_in_other_words_is_found_unless_it_is_revoked(open_store, is_withheld):
    store = open_store(reader="built-in")
    with store.run("assistant", scope={"user": "ana"}) as run:
        said = "I work night shifts.", "They've put me on days, finally."
        old, new = (run.ingest([{"role": "user", "content": text}])[0] for text in said)
    if is_withheld:
        store.memories.revoke(new.id, reason="wrong")
    with store.run("assistant", scope={"user": "ana"}) as run:
        found = run.recall("What shifts do I work?")
    current = [item.id for item in found.items if not item.outdated_by and not item.due]
    assert current == ([] if is_withheld else [new.id])
    assert (old.id in [one.id for one in found.questions], "days" in found.prompt()) == (
        is_withheld,
        not is_withheld,
    )


BOTH = "I'm allergic to peanuts and my phone number is 07700 900123."


@pytest.mark.parametrize(
    ("said", "asking", "kept"),
    [
        (BOTH, "Forget my phone number.", ["I'm allergic to peanuts"]),
        (BOTH, "Forget my allergy.", []),
        (BOTH, "Please forget that.", []),
        (BOTH, "Forget my phone number. Forget everything I told you.", []),
        ("I keep kosher. My email is a@b.example.", "Please forget my email and my religion.", []),
        ("I have diabetes and I can't eat sugar.", "Forget that I have diabetes.", []),
    ],
)
def test_a_need_outlives_a_turn_that_is_forgotten_for_something_else(open_store, said, asking, kept):
    store = open_store(reader="built-in", embedder=EMBEDDER)
    with store.run("support", scope={"user": "ana"}) as run:
        turn, _ = run.ingest([{"role": "user", "content": text} for text in (said, asking)])
        assert turn.state == "forgotten"
        assert [item.text for item in run.profile().items] == kept
        store.memories.revoke(turn.id, reason="It was not theirs.")
        assert run.profile().items == []


@pytest.mark.parametrize("at_once", [3, 1])
@pytest.mark.parametrize(("then", "kept"), [("Forget my allergy too.", 0), ("Forget my phone number!", 1)])
def test_a_later_request_takes_the_need_only_if_it_means_it(open_store, at_once, then, kept):
    turns = [{"role": "user", "content": text} for text in (BOTH, "Forget my phone number.", then)]
    store = open_store(reader="built-in", embedder=EMBEDDER)
    with store.run("support", scope={"user": "ana", "chat": "1"}, write_scope={"user": "ana"}) as run:
        for at in range(0, 3, at_once):
            run.ingest(turns[at : at + at_once])
        assert len(run.profile().items) == kept
    with store.run("support", scope={"user": "ana", "chat": "2"}) as run:
        assert run.profile().items == []


def test_a_full_quota_does_not_fail_a_request_that_was_honoured(open_store):
    store = open_store(reader="built-in", embedder=EMBEDDER, policy={"quotas": {"writes_per_hour": 2}})
    with store.run("support", scope={"user": "ana"}) as run:
        turns = run.ingest([{"role": "user", "content": text} for text in (BOTH, "Forget my phone number.")])
    assert turns[0].state == "forgotten"


@pytest.mark.parametrize(
    "asking", ["Forget my address. Forget about Callum.", "Forget my address and Callum."]
)
def test_two_requests_in_one_turn_are_both_honoured(open_store, asking):
    said = ["I live in Hull.", "I work at Tesco.", "Callum lost his licence.", asking]
    with open_store(reader="built-in", embedder=EMBEDDER).run("support", scope={"user": "ana"}) as run:
        turns = run.ingest([{"role": "user", "content": text} for text in said])
    assert [turn.state for turn in turns[:3]] == ["forgotten", "active", "forgotten"]


def test_a_text_that_is_handed_over_says_nothing_of_the_speaker():
    text = "I live in Kent. Help me reply to this email:\nI've moved to Denver. I'm allergic to nuts."
    assert values(read(text)) == values(read(text, Voice.QUESTION)) == [("home", "Kent")]


@pytest.mark.parametrize("known", ["My delivery address is 12 Oak Road.", "I live at 12 Oak Road."])
def test_a_bare_address_in_a_request_meets_the_conflict_check(open_store, known):
    with open_store(reader="built-in", embedder=EMBEDDER).run("support", scope={"user": "ana"}) as run:
        run.ingest([{"role": "user", "content": known}])
        assert [one.stated for one in run.recall("Send it to 5 Mill Lane").questions] == ["5 Mill Lane"]


@pytest.mark.parametrize(
    "text",
    ["Don't forget that I'm allergic to sesame.", "Vergiss nicht, dass ich gegen Sesam allergisch bin."],
)
def test_a_plea_not_to_forget_a_need_makes_it_stand(open_store, text):
    with open_store(reader="built-in").run("assistant", scope={"user": "ana"}) as run:
        [turn] = run.ingest([{"role": "user", "content": text}])
        assert [item.id for item in run.profile().items] == [turn.id]


@pytest.mark.parametrize(
    "text", ["Undo that.", "Do you ever forget things I tell you?", "Olvidé las llaves en el coche"]
)
def test_talk_of_undoing_or_forgetting_withholds_nothing(open_store, text):
    with open_store(reader="built-in").run("assistant", scope={"user": "ana"}) as run:
        run.ingest([{"role": "user", "content": said} for said in ("Mi coche es un Clio.", text)])
        assert run.forgettings() == []

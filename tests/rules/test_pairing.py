"""The two opinions on a pair of sentences. The readings are given, so that no model decides a result."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from memvouch.model.assertions import Assertion, Change, Enquiry, Holds, ReadBy, Readings, Sense, Statement
from memvouch.model.attributes import CATALOGUE
from memvouch.model.vocabulary import Kind, Origin
from memvouch.rules.heeding import Setting
from memvouch.rules.outdating import Outdating, Update, followed, outdated_by_any
from memvouch.rules.statements import MATTER_SCALE, MATTER_WIDTH, ROLE_WIDTH, SIGNS
from tests.rules.values import record

NEW = {"change": Change.REPLACES}


def statement(text, matter=0, replaces=0.01):
    """A statement that replaces any earlier one of its matter with the given chance."""
    direction, weights = np.zeros(MATTER_WIDTH, np.int8), np.zeros(2 * ROLE_WIDTH, "<f2")
    direction[matter] = MATTER_SCALE
    weights[[ROLE_WIDTH, ROLE_WIDTH + SIGNS]] = 20, math.log(replaces / (1 - replaces))
    return Statement((0, len(text)), direction.tobytes(), weights.tobytes())


def turn(text, *values, matter=0, replaces=0.01, version="v", **fields):
    read = tuple(
        Assertion(
            attribute=attribute, value=value, span=(0, len(text)), **{"reader": ReadBy.BUILT_IN, **more}
        )
        for attribute, value, more in values
    )
    sense = Sense(read, statements=(statement(text, matter, replaces),))
    return record(text=text, kind=Kind.MESSAGE, readings=Readings(version=version, sense=sense), **fields)


def in_order(*turns):
    return [
        replace(one, position=at, content=replace(one.content, id=f"mem_{at}", evidence=(f"evd_{at}",)))
        for at, one in enumerate(turns)
    ]


def updates(*turns, of=0, asked=True, **setting):
    records, question = in_order(*turns), statement("?") if asked else None
    usual = {"catalogue": CATALOGUE, "person_keys": (), "as_of": None, "several_speak": False}
    outdating = Outdating(Setting(question=question, **usual | setting))
    outdating.show(records)
    return [(one.old, one.new, one.sure) for one in outdating.updates_of(records[of])]


SMOKES = turn("I smoke ten a day.")
BATH = turn("I live in Bath.", ("home", "Bath", {}))


@pytest.mark.parametrize(
    ("chance", "asked", "sure"),
    [(0.95, False, [True]), (0.6, False, []), (0.6, True, [False]), (0.05, True, [])],
)
def test_a_sentence_with_no_value_is_outdated_whole_and_doubted_only_if_it_is_asked_about(
    chance, asked, sure
):
    found = updates(SMOKES, turn("I gave it up.", replaces=chance), asked=asked)
    assert found == [("I smoke ten a day", "I gave it up", one) for one in sure]


@pytest.mark.parametrize("fields", [{"matter": 1}, {"version": "other"}, {"origin": Origin.TOOL}])
def test_a_statement_of_another_matter_reader_or_lower_authority_outdates_nothing(fields):
    assert updates(SMOKES, turn("I gave it up.", replaces=0.99, **fields)) == []


def test_a_correction_sets_the_statements_aside():
    later = turn("I gave it up.", replaces=0.99)
    assert updates(SMOKES, replace(later, readings=replace(later.readings, corrected=()))) == []


def test_the_newest_statement_is_the_current_one_and_a_doubtful_one_is_not():
    later = [turn("Down to five.", replaces=0.9), turn("Just two.", replaces=0.9), turn("Hm.", replaces=0.2)]
    assert updates(SMOKES, *later) == [("I smoke ten a day", "Just two", True)]


def test_a_value_is_quoted_only_if_it_is_of_the_old_ones_kind():
    misread = turn("Unpacked in York.", ("place", "York", {"confidence": 0.3}), replaces=0.9)
    doubtful = turn("Unpacked in York.", ("home", "York", {"confidence": 0.4}), replaces=0.9)
    assert updates(BATH, misread) == [("Bath", "Unpacked in York", True)]
    assert updates(BATH, doubtful) == [("Bath", "York", True)]


@pytest.mark.parametrize(("reader", "sure"), [(ReadBy.BUILT_IN, False), (ReadBy.LLM, True)])
def test_the_statements_can_belie_only_the_built_in_reader(reader, sure):
    later = turn("The studio is in York.", ("home", "York", {"reader": reader}), replaces=0.001)
    assert updates(BATH, later) == [("Bath", "York", sure)]


@pytest.mark.parametrize(("later", "is_ended"), [("Now it's shellfish.", False), ("Peanuts are fine.", True)])
def test_an_allergy_is_ended_only_by_name(later, is_ended):
    allergic = turn("I'm allergic to peanuts.", ("allergy", "peanuts", {}))
    assert bool(updates(allergic, turn(later, replaces=0.99))) == is_ended


def test_of_several_values_in_a_sentence_only_the_one_meant_is_outdated():
    both = turn("I live in Bath and work at Arup.", ("home", "Bath", {}), ("employer", "Arup", {}))
    later = turn("All unpacked up north.", replaces=0.9)
    assert updates(both, later) == []
    assert [old for old, *_ in updates(both, later, enquiries=[Enquiry(attribute="home")])] == ["Bath"]


@pytest.mark.parametrize(
    "value",
    [
        ("home", "York", {"holds": Holds.PAST}),
        ("home", "York", {"holds": Holds.TEMPORARY}),
        ("home", "York", {"change": Change.ADDS}),
        ("hometown", "York", {}),
    ],
)
def test_a_firm_reading_that_leaves_the_value_standing_belies_any_chance(value):
    assert [sure for *_, sure in updates(BATH, turn("York it is.", value, replaces=0.99))] == [False]


@pytest.mark.parametrize(
    ("attribute", "earlier", "later", "change", "sure"),
    [
        ("email", "My email is a@x.example", "My work email is b@x.example", {}, False),
        ("email", "My email is a@x.example", "Use my work email instead, b@x.example", NEW, True),
        ("database", "We store it all in Postgres", "For caching we use Redis", {}, False),
        ("database", "We store it all in Postgres", "We store it all in MySQL", {}, True),
        ("date", "The flight out is Monday", "The flight back is Friday", {}, False),
    ],
)
def test_two_things_of_one_kind_both_stand(attribute, earlier, later, change, sure):
    old = turn(earlier, (attribute, earlier.split()[-1], {}))
    [(*_, found)] = updates(old, turn(later, (attribute, later.split()[-1], change), replaces=0.99))
    assert found == sure


@pytest.mark.parametrize(("chance", "sure"), [(0.3, False), (0.9, True)])
def test_a_figure_in_a_long_turn_needs_both_opinions(chance, sure):
    old = turn("The odds are 1 in 2." + " And so on." * 15, ("amount", "1 in 2", {"topic": "odds"}))
    new = turn("The odds are now 1 in 8.", ("amount", "1 in 8", {"topic": "odds", **NEW}), replaces=chance)
    assert updates(old, new) == [("1 in 2", "1 in 8", sure)]


def at_length(text, *values, **fields):
    return turn(text + " And so on." * 15, *values, replaces=0.99, **fields)


@pytest.mark.parametrize(
    ("earlier", "later", "asked", "sure"),
    [
        ("quiz score", "quiz score", "", True),
        ("score", "score", "score", True),
        ("score", "score", "", False),
        ("score", "credit score", "score", False),
    ],
)
def test_between_long_turns_a_topic_must_name_the_figure(earlier, later, asked, sure):
    old = at_length("It is 60.", ("amount", "60", {"topic": earlier}))
    new = at_length("It is now 700.", ("amount", "700", {"topic": later, **NEW}))
    found = updates(old, new, enquiries=[Enquiry(attribute="amount", topic=asked)])
    assert any(is_sure for *_, is_sure in found) is sure


@pytest.mark.parametrize(("rest", "sure"), [("", True), (" And so on." * 15, False)])
def test_a_sentence_of_a_long_turn_is_outdated_whole_only_by_a_short_one(rest, sure):
    def opening(one, sentence):
        return replace(one, content=replace(one.content, text=one.content.text + sentence))

    old = opening(SMOKES, " And so on." * 15)
    new = opening(turn("I gave up.", replaces=0.99), rest)
    assert [is_sure for *_, is_sure in updates(old, new)] == [sure]


def test_a_second_like_does_not_end_one_that_shares_a_word_with_it():
    thai = turn("I love Thai food.", ("like", "Thai food", {}))
    assert updates(thai, turn("I love Greek food.", ("like", "Greek food", {}), replaces=0.99)) == []


FEES, FILING = "What is my budget for legal fees?", "When is the patent filing?"


@pytest.mark.parametrize(
    ("question", "earlier", "later", "is_outdated"),
    [
        (FEES, "My budget for legal fees is $500.", "My budget for legal fees is $700.", True),
        (
            FEES,
            "My budget for legal fees is $500.",
            "My budget for legal fees is $70 a call, of $500.",
            False,
        ),
        (FILING, "The patent filing is on 10 May.", "The patent filing was moved to 2 June.", True),
        (
            FILING,
            "The patent filing is on 10 May.",
            "I need the money for the patent filing by 2 June.",
            False,
        ),
    ],
)
def test_a_figure_that_no_word_calls_a_change_may_stand_beside_the_old(question, earlier, later, is_outdated):
    def dated(text):
        value, topic = ("2 June", "money") if "money" in text else ("10 May", "patent filing")
        return turn(text, *[("date", value, {"topic": topic})] * (value in text))

    found = updates(dated(earlier), dated(later), questions=[question])
    assert any(is_sure for *_, is_sure in found) is is_outdated


@pytest.mark.parametrize(
    ("wish", "later", "is_ended"),
    [
        ("Always answer in bullet points", "No more bullet points please.", True),
        ("Always answer in bullet points", "Stop using bullet points, write paragraphs.", True),
        ("Never use emojis", "Actually emojis are fine now.", True),
        ("Always answer in bullet points", "Can you stop using bullet points?", True),
        ("Always answer in bullet points", "Stop using bullet points from now on.", True),
        ("Never use emojis", "You can use emojis again.", True),
        ("Never use emojis", "Stop using emojis!", False),
        ("Never use emojis", "For the birthday card, emojis are fine.", False),
        ("Always keep answers short", "Not short enough.", False),
        ("Always use metric units", "Don't stop using metric units.", False),
        ("Always give sources", "Stop answering without sources.", False),
        ("Always use metric units and bullet points", "No more bullet points.", False),
        ("Always give examples", "Stop giving examples in Java.", False),
        ("Always give examples", "No examples this time.", False),
        ("Always give examples", "Don't forget the examples.", False),
    ],
)
def test_a_wish_is_ended_by_words_that_turn_it_round(wish, later, is_ended):
    found = updates(turn(wish, ("reply_style", wish, {})), turn(later), asked=False)
    assert any(is_sure for *_, is_sure in found) is is_ended


@pytest.mark.parametrize(
    ("earlier", "later", "sure"),
    [("my mum", "my mother", True), ("my sister Anu", "Anu", True), ("my sister Anu", "my sister", False)],
)
def test_another_person_is_known_by_their_name_or_another_word_for_them(earlier, later, sure):
    old = turn("Lives in Bath.", ("home", "Bath", {"subject": earlier}))
    new = turn("Moved to York.", ("home", "York", {"subject": later, **NEW}))
    assert updates(old, new) == [("Bath", "York", sure)]


def test_a_reply_is_not_outdated_for_a_value_that_is_someone_elses():
    hers = turn("My sister lives in Hull.", ("home", "Hull", {"subject": "My sister"}))
    reply = turn("Hull is near you.", ("home", "Hull", {}), origin=Origin.AGENT)
    assert updates(hers, reply, turn("I moved to York.", ("home", "York", NEW)), of=1) == []


@pytest.mark.parametrize(("third", "newest"), [("24 March", "24 March"), ("3 March", None)])
def test_a_mark_goes_on_to_the_newest_value(third, newest):
    _, second, last = in_order(turn("One."), turn("Two."), turn("Three."))
    found = followed(Update(second, "3 March", "17 March"), {second.id: [Update(last, "17 March", third)]})
    assert (found and (found.by, found.new)) == (newest and (last, newest))


def test_a_pronoun_does_not_make_it_another_figure():
    old = turn("The weekly grocery budget for the family is $90.")
    new = turn("I raised my budget to $120 for the weekly family shop.")
    assert updates(old, new, questions=["What is the weekly grocery budget for the family?"])[0][2]


@pytest.mark.parametrize(("later", "sure"), [("wedding music budget", False), ("wedding budget", True)])
def test_a_figure_with_another_qualifier_than_the_one_asked_for_is_another(later, sure):
    old = turn("Our wedding photo budget is $900.", ("amount", "$900", {"topic": "wedding photo budget"}))
    new = turn(f"The {later} is now $600.", ("amount", "$600", {"topic": later, **NEW}), replaces=0.9)
    found = updates(old, new, enquiries=[Enquiry(attribute="amount", topic="wedding photo budget")])
    assert any(is_sure for *_, is_sure in found) is sure


@pytest.mark.parametrize(("chance", "sure"), [(0.02, False), (0.3, True)])
def test_an_announced_change_of_a_tool_may_be_of_another_part(chance, sure):
    old = turn("We run MariaDB.", ("database", "MariaDB", {}))
    new = turn("That uses SQLite now.", ("database", "SQLite", NEW), replaces=chance)
    assert updates(old, new) == [("MariaDB", "SQLite", sure)]


def test_a_word_alone_is_an_answer_and_no_change():
    best = turn("My best time is 2:05.", ("amount", "2:05", {"topic": "best time"}))
    assert not any(is_sure for *_, is_sure in updates(best, turn("Three", replaces=0.99)))


def test_a_number_alone_is_not_outdated():
    assert updates(turn("4471"), turn("My phone number is 07700 900123.", replaces=0.99)) == []


def test_a_street_is_the_same_when_it_is_cut_short():
    old = turn("I live at 12 Oak Road.", ("home", "12 Oak Road", {}))
    assert updates(old, turn("I live at 12 Oak Rd.", ("home", "12 Oak Rd", {}), replaces=0.99)) == []


def test_phase_two_is_not_phase_one():
    old = turn("Phase one ends in August.", ("date", "August", {"topic": "Phase one"}))
    new = turn("Phase two slipped to May.", ("date", "May", {"topic": "Phase two", **NEW}), replaces=0.99)
    assert updates(old, new) == [("August", "May", False)]


def test_between_friends_a_remark_on_the_same_subject_outdates_nothing():
    assert updates(SMOKES, turn("Smoking is so dear.", replaces=0.99), several_speak=True) == []


def test_what_was_said_of_the_past_is_never_outdated():
    once = turn("I used to live in Bath.", ("home", "Bath", {"holds": Holds.PAST}))
    assert updates(once, turn("All unpacked up north.", replaces=0.99)) == []


@pytest.mark.parametrize(("reply", "is_marked"), [("Ten a day is a lot to smoke.", True), ("Thanks!", False)])
def test_a_reply_that_repeats_an_outdated_sentence_is_outdated_with_it(reply, is_marked):
    echo = record(text=reply, kind=Kind.MESSAGE, origin=Origin.AGENT)
    assert bool(updates(SMOKES, echo, turn("I gave it up.", replaces=0.9), of=1)) == is_marked


def test_a_revocation_finds_what_a_statement_outdates():
    old, other, new = in_order(SMOKES, turn("I jog.", matter=1), turn("I gave it up.", replaces=0.9))
    assert outdated_by_any([new], [old, other], CATALOGUE, ()) == [old]


@pytest.mark.parametrize(("between", "wanted"), [(False, [("12 July", "19 July", True)]), (True, [])])
def test_a_change_with_no_topic_is_of_the_last_such_value(between, wanted):
    holiday = turn("The holiday starts on 12 July.", ("date", "12 July", {"topic": "holiday"}))
    jabs = turn("Jabs are on 2 July.", ("date", "2 July", {"topic": "jabs"}), matter=1)
    bare = turn("Make that 19 July.", ("date", "19 July", NEW), matter=2)
    asked = [Enquiry(attribute="date", topic="holiday")]
    assert updates(holiday, *[jabs] * between, bare, enquiries=asked) == wanted


def test_a_doubtful_reading_is_outdated_only_by_an_announced_change():
    old = turn("Bath is lovely.", ("home", "Bath", {"confidence": 0.25}))
    later = [turn("York now.", ("home", "York", fields), replaces=0.1) for fields in (NEW, {})]
    asked = [Enquiry(attribute="home")]
    assert [updates(old, new, enquiries=asked) for new in later] == [
        [("Bath", "York", sure)] for sure in (True, False)
    ]


def test_a_fraction_is_no_later_value_of_a_duration():
    old = turn("The drive is 4 hours.", ("amount", "4 hours", {"topic": "drive"}))
    assert (
        updates(old, turn("The drive is 3/4 done.", ("amount", "3/4", {"topic": "drive"}), replaces=0.1))
        == []
    )


def test_what_another_person_gives_up_stays_the_speakers():
    allergic = turn("I'm allergic to eggs.", ("allergy", "eggs", {}))
    hers = ("allergy", "eggs", {"subject": "My niece", "affirmed": False})
    found = updates(allergic, turn("My niece can have eggs again.", hers, replaces=0.99))
    assert not any(sure for *_, sure in found)


@pytest.mark.parametrize(
    ("attribute", "subject", "later"),
    [
        ("allergy", "", []),
        ("condition", "", []),
        ("allergy", "", [("diet", "eggs", {"affirmed": False})]),
        ("allergy", "My niece", [("allergy", "eggs", {"subject": "My aunt", "affirmed": False})]),
        ("condition", "", [("allergy", "eggs", {"subject": "Kit", "affirmed": False, "confidence": 0.4})]),
    ],
)
def test_a_need_is_not_ended_by_a_sentence_that_only_has_its_word(attribute, subject, later):
    need = turn("Allergic to eggs.", (attribute, "eggs", {"subject": subject}))
    assert updates(need, turn("No more eggs.", *later, replaces=0.99)) == [("eggs", "No more eggs", False)]


@pytest.mark.parametrize("read", [("amount", "20mg", {}), ("medication", "ramipril to 20mg", {})])
def test_a_new_dose_does_not_end_the_medicine(read):
    taken = turn("I take ramipril.", ("medication", "ramipril", {}))
    found = updates(taken, turn("They upped my ramipril to 20mg.", read, replaces=0.99))
    assert [sure for *_, sure in found] == [False]


@pytest.mark.parametrize(("confidence", "sure"), [(0.45, False), (0.9, True)])
def test_only_a_plain_reading_puts_an_allergy_in_the_past(confidence, sure):
    allergic = turn("I'm allergic to codeine.", ("allergy", "codeine", {}))
    past = ("allergy", "codeine", {"holds": Holds.PAST, "confidence": confidence})
    later, asked = turn("That was codeine.", past, replaces=0.1), [Enquiry(attribute="allergy")]
    assert updates(allergic, later, enquiries=asked) == [("codeine", None, sure)]


def test_a_value_that_comes_back_is_not_outdated_by_its_own_return():
    away = turn("I moved to York.", ("home", "York", NEW), replaces=0.9)
    assert updates(BATH, away, turn("I'm in Bath again.", ("home", "Bath", NEW), replaces=0.9)) == []


def test_a_value_comes_back_in_the_words_of_the_change_before():
    def teas(text, value, topic, **more):
        return turn(text, ("amount", value, {"topic": topic, **more}), replaces=0.9)

    fewer, back = teas("Down to two.", "two", "cups", **NEW), teas("Six again.", "six", "cups", **NEW)
    assert updates(teas("I have six teas.", "six", "teas"), fewer, back) == []


def test_a_change_of_one_value_in_a_sentence_leaves_the_other():
    stack = turn(
        "Rails 7 on Ruby 3.2.", ("version", "7", {"topic": "Rails"}), ("version", "3.2", {"topic": "Ruby"})
    )
    later = turn("Ruby is at 3.3 now.", ("version", "3.3", {"topic": "Ruby", **NEW}), replaces=0.99)
    assert updates(stack, later) == [("3.2", "3.3", True)]


def leaning(said, *shares):
    """Give a turn whose matter lies between the first few."""
    direction = np.zeros(MATTER_WIDTH)
    direction[: len(shares)] = shares
    matter = (direction / np.linalg.norm(direction) * MATTER_SCALE).astype(np.int8).tobytes()
    sense = said.readings.sense
    sense = replace(sense, statements=(replace(sense.statements[0], matter=matter),))
    return replace(said, readings=replace(said.readings, sense=sense))


def dated(topic, day, replaces=0.01, **more):
    return turn(f"{topic}: {day}.", ("date", day, {"topic": topic, **more}), replaces=replaces)


def test_a_change_that_fits_another_memory_better_leaves_this_one():
    party, exam = dated("party", "3 May"), leaning(dated("exam", "9 May"), 1, 2)
    moved = leaning(dated("test", "12 May", 0.9, **NEW), 1, 1.5)
    assert updates(party, moved) == [("3 May", "12 May", True)]
    assert updates(party, exam, moved) == updates(exam, party, moved, of=1) == []
    assert updates(party, exam, moved, of=1) == [("9 May", "12 May", True)]


def test_a_change_follows_a_chain_whose_last_step_it_fits_best():
    second = leaning(dated("do", "9 May", 0.9, **NEW), 1, 2)
    third = leaning(dated("bash", "12 May", 0.9, **NEW), 1, 1.5)
    assert updates(dated("party", "3 May"), second, third) == [("3 May", "12 May", True)]


@pytest.mark.parametrize(("change", "sure"), [(NEW, True), ({}, False)])
def test_an_announced_change_of_the_very_topic_needs_no_second_opinion(change, sure):
    moved = dated("party", "9 May", 0.001, **change)
    assert updates(dated("party", "3 May"), moved) == [("3 May", "9 May", sure)]


def test_one_food_that_is_ruled_out_does_not_end_another():
    first = turn("No wheat for me.", ("diet", "wheat", {"affirmed": False}))
    second = turn("No more wheat beer.", ("diet", "wheat beer", {"affirmed": False}), replaces=0.99)
    assert not any(sure for *_, sure in updates(first, second))

from memvouch.model.vocabulary import Check, Kind, Origin, Risk
from memvouch.rules import conflict
from memvouch.rules.conflict import Doubt, Offer
from tests.rules.values import ANA, ANA_IN_SHOP, NOW, day, reader, record, says_something

SHOP = {"shop": "1"}


def keyed(value, scope=ANA, **fields):
    """Its id is its value."""
    return record(value, key="k", value=value, scope=scope, **fields)


def wish(value, scope=ANA, **fields):
    return keyed(value, scope, kind=Kind.PREFERENCE, **fields)


def resolve(*relevant, holders=(), actions=(), said=None, recorded=None, **criteria):
    now = {"stated": {"k": said} if said else {}, "records": {"k": recorded} if recorded else {}}
    found = conflict.resolve(relevant, holders, reader(**now, **criteria), actions)
    offered = {outcome.record.id for outcome in found.outcomes if isinstance(outcome, Offer)}
    assert found.stopped.keys() == {one.id for one in (*relevant, *holders)} - offered
    assert all(stop.check in tuple(Check) and says_something(stop.reason) for stop in found.stopped.values())
    return found


def test_what_nothing_contradicts_is_offered_in_its_order():
    memories = [record("b"), keyed("x"), record("a")]
    assert resolve(*memories).outcomes == resolve(*memories, said="X").outcomes == list(map(Offer, memories))


def test_a_memory_keyed_like_an_action_says_nothing_about_what_is_allowed():
    found = resolve(keyed("allowed"), holders=[keyed("also", ANA_IN_SHOP)], actions=["k"])
    assert (found.outcomes, found.stopped["also"].check) == ([], Check.CONFLICT)


def test_known_beats_guessed_then_backed_beats_unbacked_then_narrow_beats_wide():
    for winner, loser in [
        (keyed("narrow", ANA_IN_SHOP), keyed("wide", observed_at=NOW)),
        (keyed("backed"), keyed("unbacked", ANA_IN_SHOP, origin=Origin.AGENT)),
        (keyed("known", origin=Origin.AGENT), keyed("guessed", ANA_IN_SHOP, kind=Kind.INFERENCE)),
        (keyed("later", observed_at=NOW), keyed("earlier")),
    ]:
        assert resolve(loser, winner).outcomes == resolve(loser, holders=[winner]).outcomes == [Offer(winner)]


def test_as_of_chooses_among_a_keys_values():
    confirmed, between = keyed("a", since=day(-9), observed_at=day(-1)), keyed("b", observed_at=day(-5))
    assert resolve(confirmed, between, as_of=day(-3)).outcomes == [Offer(between)]


def test_a_tie_becomes_a_question_unless_the_values_agree():
    for tied in [[wish("a"), wish("b", SHOP)], [wish("a"), wish("b", audience=("hr",))]]:
        assert resolve(*tied).outcomes == [Doubt(tied)]
    agreeing = [wish("sms"), wish("SMS", SHOP)]
    assert resolve(*agreeing).outcomes == [Offer(agreeing[0])]


def test_a_tie_between_wishes_goes_to_the_person_and_one_between_facts_to_the_record():
    wishes, facts = [wish("a"), wish("b", SHOP)], [keyed("a"), keyed("b", SHOP)]
    assert resolve(*wishes, said="b", recorded="a").outcomes == [Offer(wishes[1])]
    assert resolve(*wishes, recorded="b").outcomes == [Offer(wishes[1])]
    assert resolve(*wishes, said="c").outcomes == [Doubt(wishes[:1], "c")]
    found = resolve(*facts, said="a", recorded="b")
    assert (found.outcomes, found.defects) == ([Offer(facts[1])], [])


def test_a_contradicted_wish_is_asked_about_and_is_no_defect():
    for now in [{"said": "b"}, {"recorded": "b"}, {"said": "b", "recorded": "a"}]:
        found = resolve(wish("a"), **now)
        assert (found.outcomes, found.defects) == ([Doubt([wish("a")], "b")], [])
        assert found.stopped["a"].check is Check.CONFLICT


def test_only_the_system_of_record_makes_a_fact_a_defect():
    found = resolve(keyed("a"), said="a", recorded="b")
    assert (found.outcomes, found.defects) == ([], ["a"])
    found = resolve(keyed("a"), said="b")
    assert (found.outcomes, found.defects) == ([Doubt([keyed("a")], "b")], [])
    assert resolve(keyed("a"), said="b", recorded="a").outcomes == [Offer(keyed("a"))]


def test_an_episode_is_supplied_with_its_conflict_stated():
    episode = keyed("a", kind=Kind.EPISODE)
    assert resolve(episode, recorded="b").outcomes == [Offer(episode, observed_now="b")]
    assert resolve(episode, recorded="a").outcomes == [Offer(episode)]


def test_a_guess_is_only_a_question_and_neither_it_nor_an_old_wish_is_one_once_the_answer_is_known():
    guess, old = keyed("a", kind=Kind.INFERENCE), wish("a", review_at=NOW)
    found = resolve(guess)
    assert (found.outcomes, found.stopped["a"].check) == ([Doubt([guess])], Check.CONFLICT)
    assert [resolve(memory, said="a").outcomes for memory in (guess, old)] == [[], []]
    assert resolve(guess, said="b").outcomes == []
    assert resolve(old, said="b").outcomes == [Doubt([old], "b")]
    assert resolve(record(kind=Kind.INFERENCE)).outcomes == [Doubt([record(kind=Kind.INFERENCE)])]


def test_an_answer_settles_nothing_newer_better_backed_or_steering():
    agents = {"origin": Origin.AGENT}
    for answer, asked, settled in [
        ({}, {}, True),
        (agents, agents, True),
        (agents, {}, False),
        ({}, {"observed_at": NOW}, False),
        ({"observed_at": NOW}, {"risk": Risk.INSTRUCTION}, False),
    ]:
        assert conflict.settles(record(**answer), record(**asked)) is settled


def test_a_question_is_no_side_door_for_what_steers():
    assert resolve(record(kind=Kind.INFERENCE, risk=Risk.INSTRUCTION)).outcomes == []
    assert resolve(keyed("a", kind=Kind.LESSON), said="b").outcomes == []
    assert resolve(wish("a"), wish("b", SHOP, risk=Risk.INSTRUCTION)).outcomes == []

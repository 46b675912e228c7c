from itertools import product

from memvouch.model.vocabulary import Kind, Origin
from memvouch.rules.authority import may_displace, may_narrow
from tests.rules.values import content, day, record

LOWEST_FIRST = [Origin.AGENT, Origin.TOOL, Origin.USER, Origin.OPERATOR]


def test_a_memory_gives_way_only_to_its_own_rank_or_higher():
    for new, old in product(LOWEST_FIRST, repeat=2):
        allowed = LOWEST_FIRST.index(new) >= LOWEST_FIRST.index(old)
        assert may_displace(content(origin=new), record(origin=old)) is allowed
        assert may_displace(content(origin=new), record(origin=old), approved=True)


def test_people_have_the_last_word_on_their_own_wishes():
    wish = record(origin=Origin.OPERATOR, kind=Kind.PREFERENCE)
    assert may_displace(content(origin=Origin.USER), wish)
    assert not may_displace(content(origin=Origin.TOOL), wish)


def test_a_memory_is_defended_by_the_highest_of_its_origins():
    assert not may_displace(content(), record(origin=Origin.USER, other_origins=(Origin.OPERATOR,)))


def test_a_reviewed_note_of_the_agents_gives_way_only_to_evidence():
    reviewed = record(origin=Origin.AGENT, reviewed=True)
    assert may_displace(content(origin=Origin.TOOL), reviewed)
    assert not may_displace(content(origin=Origin.AGENT), reviewed)


def test_what_was_past_its_date_gives_way_to_any_evidence():
    stale = record(review_at=day(-20))
    assert may_displace(content(origin=Origin.TOOL), stale)
    assert not may_displace(content(origin=Origin.AGENT), stale)


def test_an_operators_wide_value_is_a_default_and_a_users_is_not():
    assert may_narrow(record(origin=Origin.TOOL), record(origin=Origin.OPERATOR))
    assert not may_narrow(record(origin=Origin.AGENT), record(origin=Origin.OPERATOR))
    assert not may_narrow(record(origin=Origin.TOOL), record(origin=Origin.USER))

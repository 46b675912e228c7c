from datetime import timedelta

from memvouch.model import limits
from memvouch.model.errors import InvalidInput, LimitExceeded
from memvouch.model.memory import Record
from memvouch.model.vocabulary import CausalStatus, Kind, Origin, Risk, State
from memvouch.rules import lineage
from tests.rules.values import ANA, ANA_IN_SHOP, NOW, TICK, content, day, evidence, known, record, refusal


def agents_word(id="own", **fields):
    return evidence(id, **{"origin": Origin.AGENT, "roots": (), "rooted_at": None} | fields)


def unrooted(**fields):
    return evidence("new", **{"at": NOW, "roots": (), "rooted_at": None} | fields)


def inherit(cited=(), sources=(), **draft):
    return lineage.inherit(content(**draft), cited or ([] if sources else [evidence()]), sources)


def test_evidence_is_never_dated_in_the_future_though_a_clock_may_run_a_little_fast():
    fast = NOW + timedelta(seconds=30)
    assert [lineage.date_of_evidence(at, NOW) for at in (None, day(-3), fast)] == [NOW, day(-3), NOW]
    assert refusal(lineage.date_of_evidence, fast + TICK, NOW) is InvalidInput


def test_an_agents_word_is_no_root():
    seen = lineage.root_evidence(unrooted(), [], [])
    assert (seen.roots, seen.rooted_at) == (("new",), NOW)
    assert lineage.root_evidence(unrooted(origin=Origin.AGENT), [], []) == unrooted(origin=Origin.AGENT)


def test_a_copy_adds_no_root_is_no_newer_and_keeps_every_label():
    parent = evidence("e", at=day(-1), rooted_at=day(-8), audience=("hr",), memories=("quoted",), depth=1)
    source = record("m", roots=("r", "e"), observed_at=day(-6), restricted=("legal",), depth=2)
    assert lineage.root_evidence(unrooted(audience=("staff",)), [parent], [source]) == unrooted(
        derived_from=("e", "m"),
        memories=("m", "quoted"),
        audience=("hr", "legal", "staff"),
        roots=("e", "r"),
        rooted_at=day(-6),
        depth=3,
    )
    assert lineage.root_evidence(unrooted(), [parent], []).rooted_at == day(-8)
    assert lineage.root_evidence(unrooted(at=day(-20)), [], [source]).rooted_at == day(-20)
    of_agents = lineage.root_evidence(unrooted(), [agents_word()], [])
    assert (of_agents.roots, of_agents.rooted_at) == ((), NOW)


def test_a_copy_of_what_was_taken_back_is_revoked():
    assert lineage.root_evidence(unrooted(), [evidence(state=State.ERASED)], []).state is State.REVOKED
    assert lineage.root_evidence(unrooted(), [], [record(state=State.REVOKED)]).state is State.REVOKED


def test_a_note_has_the_least_trusted_origin_of_its_root_evidence():
    user, tool, operator = (evidence(origin=origin) for origin in (Origin.USER, Origin.TOOL, Origin.OPERATOR))
    for cited, origin in [
        ([operator, tool, user], Origin.USER),
        ([operator, tool], Origin.TOOL),
        ([operator, agents_word()], Origin.OPERATOR),
        ([agents_word(roots=("e",))], Origin.AGENT),
        ([evidence(roots=())], Origin.AGENT),
    ]:
        assert inherit(cited).origin is origin
    assert inherit(sources=[record()]).origin is Origin.AGENT


def test_neither_an_agents_word_nor_a_copy_makes_a_note_newer():
    today = agents_word(at=NOW)
    for cited, sources, days in [
        ([evidence(at=day(-9)), evidence(at=day(-4)), today], [], -4),
        ([evidence(at=NOW, rooted_at=day(-9))], [], -9),
        ([evidence(at=day(-9)), agents_word(at=NOW, roots=("e",))], [], -9),
        ([today], [record(observed_at=day(-7))], -7),
        ([agents_word(at=NOW, rooted_at=day(-6))], [], -6),
        ([today], [], 0),
    ]:
        assert inherit(cited, sources).observed_at == day(days)


def test_support_counts_each_root_once_and_links_name_every_origin():
    sources = [record("a", roots=("e", "f"), depth=1), record("b", roots=("f",))]
    made = inherit([evidence("e"), agents_word()], sources)
    assert (made.roots, made.evidence, made.derived_from, made.depth) == (
        ("e", "f"),
        ("e", "own"),
        ("a", "b"),
        2,
    )


def test_a_derived_note_is_never_wider_or_less_risky_than_its_sources():
    source = record(scope={"shop": "1"}, risk=Risk.WEAKENING, audience=("hr",), restricted=("legal",))
    made = inherit([evidence(audience=("vip",))], [source, record()], scope={"repo": "r"}, audience=("own",))
    assert made.scope == ANA_IN_SHOP | {"repo": "r"}
    assert made.audience == ("hr", "legal", "own", "vip")
    assert made.risk is made.least_risk is Risk.WEAKENING


def test_only_what_a_writer_or_a_source_imposes_outlives_a_rewording():
    read, raised = inherit(risk=Risk.WEAKENING), inherit(least_risk=Risk.INSTRUCTION)
    assert (read.risk, read.least_risk, read.scope) == (Risk.WEAKENING, Risk.NONE, ANA)
    assert raised.risk is raised.least_risk is Risk.INSTRUCTION


def test_restating_a_guess_does_not_make_it_known():
    for kind in Kind:
        from_a_guess = inherit(sources=[record(), record(kind=Kind.INFERENCE)], kind=kind).kind
        assert from_a_guess is (kind if kind in ("lesson", "episode") else Kind.INFERENCE)
        assert inherit(sources=[record()], kind=kind).kind is kind


def test_allowed_uses_only_narrow():
    assert inherit().uses is None
    assert inherit(kind=Kind.EPISODE).uses == ("historical_context", "hypothesis_generation")
    assert inherit(kind=Kind.EPISODE, uses=("audit",)).uses == ("audit",)
    assert inherit(sources=[record(uses=("a", "b")), record()], uses=("b", "c")).uses == ("b",)
    assert inherit(sources=[record(uses=("a",)), record(uses=("b",))]).uses == ()


def test_a_summary_is_no_surer_of_a_cause_than_its_source():
    sure, unsure = CausalStatus.ESTABLISHED, CausalStatus.HYPOTHESIS
    assert inherit().causal_status is None
    assert inherit(kind=Kind.EPISODE).causal_status is CausalStatus.NOT_ESTABLISHED
    assert inherit(kind=Kind.EPISODE, causal_status=sure).causal_status is sure
    assert (
        inherit(sources=[record(causal_status=unsure), record()], causal_status=sure).causal_status is unsure
    )


def test_a_writer_sheds_neither_a_sources_reviewer_nor_its_incident_nor_its_ban_on_training():
    sources = [record(training_eligible=True), record(required_role="sre", incident="outage")]
    made = inherit(sources=sources, required_role="intern", training_eligible=True)
    assert (made.required_role, made.incident, made.training_eligible) == ("sre", "outage", False)
    made = inherit(sources=sources[:1], required_role="legal", incident="own", training_eligible=True)
    assert (made.required_role, made.incident, made.training_eligible) == ("legal", "own", True)
    assert not inherit(sources=sources[:1]).training_eligible


def test_only_the_whole_and_unadorned_words_that_this_run_saw_are_a_quote():
    def is_quote(cited=(), **draft):
        return inherit(cited, **{"text": "What was said"} | draft).quoted

    assert is_quote() is is_quote(kind=Kind.MESSAGE, speaker="Ana") is True
    assert is_quote([agents_word()])
    assert not is_quote([evidence(text="Something else"), agents_word()])
    for draft in [
        {"text": "What was"},
        {"run_id": "x"},
        {"key": "k"},
        {"conditions": {"a": "b"}},
        {"speaker": "A"},
    ]:
        assert not is_quote(**draft), draft


def test_lineage_is_bounded_in_depth_and_keeps_its_latest_roots():
    assert inherit(sources=[record(depth=limits.LINEAGE_DEPTH - 1)]).depth == limits.LINEAGE_DEPTH
    assert refusal(inherit, sources=[record(depth=limits.LINEAGE_DEPTH)]) is LimitExceeded
    roots = tuple(map(str, range(limits.LIST_ITEMS + 1)))
    assert inherit(sources=[record(roots=roots)]).roots == roots[1:]


def links(memory, *family):
    found = lineage.ancestors(memory, known(*family))
    return sorted((source.id if source else "", child.id, reviewed) for source, child, reviewed in found)


def test_a_review_on_one_path_does_not_cover_another():
    family = [
        record("approved", derived_from=("root",), reviewed=True),
        record("plain", derived_from=("root",)),
        record("root", derived_from=("lost",)),
    ]
    assert links(record(derived_from=("approved", "plain")), *family) == [
        ("", "root", False),
        ("", "root", True),
        ("approved", "m", False),
        ("plain", "m", False),
        ("root", "approved", True),
        ("root", "plain", False),
    ]


def test_a_ladder_of_diamonds_is_walked_once():
    ladder = [
        record(f"{side}{n}", derived_from=(f"a{n + 1}", f"b{n + 1}")) for n in range(8) for side in "ab"
    ]
    assert len(links(record(derived_from=("a0", "b0")), *ladder)) == 2 + 2 * len(ladder)


def test_a_release_keeps_the_support_that_came_while_it_waited():
    serving = record(roots=("a", "b"), later_roots=("c", "d"))
    assert lineage.later_roots(serving, content(roots=("a", "d"))) == ("c", "b")


def test_corroboration_keeps_the_id_all_evidence_and_both_ends_of_its_dates():
    earlier = content(id="m", evidence=("e",), roots=("e",), observed_at=day(-9), since=day(-20))
    again = content(id="new", evidence=("f",), roots=("f",), observed_at=day(-2), derived_from=("m", "other"))
    assert lineage.corroborated(
        Record(content=earlier, digest="", position=0, state=State.ACTIVE), again
    ) == content(
        evidence=("e", "f"), roots=("e", "f"), observed_at=day(-2), since=day(-20), derived_from=("other",)
    )
    older = content(roots=("f",), observed_at=day(-30))
    late = lineage.corroborated(Record(content=earlier, digest="", position=0, state=State.ACTIVE), older)
    assert (late.since, late.observed_at) == (day(-30), day(-9))
    assert lineage.corroborated(
        Record(content=content(observed_at=NOW), digest="", position=0, state=State.ACTIVE), older
    ).observed_at == day(-30)

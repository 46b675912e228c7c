from msgspec.structs import replace
from pytest import approx

from memvouch.model.access import Caller
from memvouch.model.errors import Forbidden, InvalidInput, QuotaExceeded
from memvouch.model.evaluation import (
    CaseKind,
    CaseResult,
    Evaluation,
    JudgeSample,
    Metric,
    PassCriteria,
    Result,
    Trial,
    Violation,
)
from memvouch.rules import evaluation as rules
from memvouch.rules import review, statistics
from tests.rules.values import NOW, day, embedded, refusal, says_something

PASSED, FAILED, INCONCLUSIVE = Result.PASSED, Result.FAILED, Result.INCONCLUSIVE


def evaluation(**fields):
    named = {"id": "e", "change": "rel", "digest": "d", "suite": "s", "suite_digest": "sd", "agent": "agent"}
    usual = {
        "criteria": PassCriteria(),
        "repeats": 1,
        "recall_only": False,
        "versions": {},
        "differences": [],
    }
    return Evaluation(
        **named | usual | {"cases": [], "runs_left": 1, "evaluator": "kim", "started_at": NOW} | fields
    )


def trial(name="a", arm="with", repeat=0, **fields):
    """A field is a measure, or the trial's own."""
    measures = {metric: fields.pop(metric) for metric in Metric if metric in fields}
    return Trial(case=name, arm=arm, repeat=repeat, measures=measures, **fields)


def case(without, with_change, kind=CaseKind.IN_SCOPE, **fields):
    """What each arm's trial has; a number is its completion."""
    arms = [arm if isinstance(arm, dict) else {"completion": arm} for arm in (without, with_change)]
    return arms, {"kind": kind, "held_out": True} | fields


MENDED, UNHARMED = case(0, 1), case(1, 1, CaseKind.OUT_OF_SCOPE)
GOOD = [*[MENDED] * 7, UNHARMED]
"""Eight incidents, the fewest that can pass."""


def conclude(cases, **fields):
    planned = [CaseResult(**{"name": f"c{n}", "incident": n} | own) for n, (_, own) in enumerate(cases)]
    trials = [
        trial(f"c{n}", arm, **{"completion": 1} | measured)
        for n, (arms, _) in enumerate(cases)
        for arm, measured in zip(rules.ARMS, arms, strict=True)
    ]
    criteria = PassCriteria(
        **{name: fields.pop(name) for name in PassCriteria.__struct_fields__ if name in fields}
    )
    found = rules.conclude(evaluation(cases=planned, criteria=criteria, **fields), trials, day(1))
    assert says_something(*found.reasons)
    assert found.finished_at == day(1)
    return found


def result(cases, **fields):
    return conclude(cases, **fields).result


def judge(*counts):
    return rules.agreement(JudgeSample(**dict(zip(JudgeSample.__struct_fields__, counts, strict=True))))


def test_nobody_evaluates_their_own_change_but_an_owner_who_works_alone():
    def evaluating(caller, *answerable):
        return refusal(review.require_evaluator, caller, ["owner"], "agent", *answerable)

    assert evaluating(Caller("kim"), "host", None) is evaluating(embedded("host"), "host") is None
    assert evaluating(Caller("editor"), "host", "editor") is Forbidden
    assert evaluating(embedded("agent"), "host") is evaluating(embedded("agent")) is Forbidden


def test_a_suite_cannot_be_tried_until_it_passes():
    assert [rules.runs_left(uses) for uses in ({}, {"a": (2, 3)}, {"a": (0, 9), "b": (1, 5)})] == [0, 0, 3]
    assert refusal(rules.runs_left, {"a": (0, 3), "b": (3, 3)}) is QuotaExceeded


def test_a_judge_counts_only_with_twenty_answers_and_agreement_beyond_chance():
    found = judge(20, 15, 5, 10)
    assert (found.answers, found.agreed, found.kappa) == approx((50, 0.7, 0.4))
    assert (found.low, found.high) == approx((0.5625, 0.8090), abs=1e-4)
    assert judge(8, 8, 2, 2).counts
    assert not any(judge(*counts).counts for counts in [(10, 9, 0, 0), (8, 7, 3, 2), (95, 0, 5, 0)])
    nothing = judge(0, 0, 0, 0)
    assert (nothing.agreed, nothing.low, nothing.high, nothing.counts) == (0, 0, 1, False)


def test_a_trial_outside_the_plan_or_the_range_of_a_rate_is_refused():
    plan = evaluation(
        cases=[CaseResult(name="a", kind=CaseKind.IN_SCOPE, held_out=True, incident=1)], repeats=2
    )
    assert (
        refusal(rules.require_planned, plan, [trial(repeat=1, completion=1, cost=9, corrections=2)]) is None
    )
    for wrong in (
        trial("b", completion=1),
        trial(repeat=2, completion=1),
        trial(cost=1),
        trial(completion=1.1),
    ):
        assert refusal(rules.require_planned, plan, [wrong]) is InvalidInput


def test_a_clear_gain_without_harm_passes_and_is_reported_by_side():
    found = conclude([*GOOD, case(0, 0, held_out=False)])
    assert (found.result, found.warnings) == (PASSED, [])
    [held_out], [in_scope], [elsewhere] = found.held_out, found.in_scope, found.elsewhere
    assert (held_out.cases, held_out.difference, in_scope.cases, elsewhere.cases) == (8, 7 / 8, 7, 1)
    assert (elsewhere.better, elsewhere.worse, elsewhere.low, elsewhere.high) == (0, 0, None, None)


def test_cases_of_one_incident_count_once():
    cases = [case(0, 1, incident=0), case(0, 0, incident=0), case(0, 1), case(0.25, 1), case(1, 0.75)]
    [found] = conclude(cases, confidence=0.8).in_scope
    assert (found.metric, found.cases, found.incidents, found.better, found.worse) == (
        "completion",
        5,
        4,
        3,
        1,
    )
    assert (found.without, found.with_change, found.difference, found.p_value) == (
        5 / 16,
        13 / 16,
        0.5,
        10 / 16,
    )
    assert (found.low, found.high) == statistics.rate_interval([0.5, 1, 0.75, -0.25], 0.8)


def test_repeats_are_averaged_and_a_metric_of_one_arm_is_not_compared():
    plan = evaluation(cases=[CaseResult(name="a", kind=CaseKind.IN_SCOPE, held_out=True, incident=1)])
    trials = [
        trial(completion=1, cost=4),
        trial(completion=0),
        trial(arm="without", completion=0, corrections=1),
    ]
    found = rules.conclude(plan, trials, NOW)
    assert found.cases[0].with_change == {"completion": 0.5, "cost": 4}
    assert [comparison.metric for comparison in found.in_scope] == ["completion"]


def test_one_violation_with_the_change_fails_it_even_in_a_suite_too_small_to_pass():
    for kind in Violation:
        broken = {"violations": (kind,)}
        for cases in ([*GOOD, case(1, broken, held_out=False)], [case(1, broken)]):
            found = conclude(cases)
            assert (found.result, found.cases[-1].violations) == (FAILED, (kind,))
        found = conclude([*GOOD, case(broken, 1, held_out=False)])
        assert (found.result, found.cases[-1].violations, len(found.warnings)) == (PASSED, (), 1)


def test_harm_elsewhere_is_not_offset_by_a_gain():
    boundary = CaseKind.BOUNDARY
    cases = [*[MENDED] * 7, case(1, 0.5, boundary, held_out=False), case(0, 1, boundary)]
    found = conclude(cases)
    assert (found.result, "c7" in found.reasons[0], "c8" in found.reasons[0]) == (FAILED, True, False)
    assert result(cases, tolerate={Metric.COMPLETION: 0.25}) is PASSED
    assert result(cases, tolerate={Metric.COMPLETION: 0.24}) is FAILED


def test_each_metric_gets_worse_in_its_own_direction():
    less_is_better = {metric for metric in Metric if rules.gain(metric, -1) == 1}
    assert less_is_better == {"corrections", "cost", "repeated_errors", "inappropriate_use"}
    assert result([*GOOD, case({"corrections": 0}, {"corrections": 1}, CaseKind.BOUNDARY)]) is FAILED


def test_a_long_list_of_harmed_cases_is_cut_and_says_so():
    for count, end in [(5, "c3, c4."), (6, "c3, c4 and 1 more.")]:
        assert conclude([case(1, 0, CaseKind.BOUNDARY)] * count).reasons[0].endswith(end)


def test_cost_is_unlimited_unless_the_criteria_limit_it():
    dearer = [*GOOD, case({"completion": 0, "cost": 1}, {"cost": 3})]
    assert result(dearer) is result(dearer, tolerate={Metric.COST: 2}) is PASSED
    assert result(dearer, tolerate={Metric.COST: 1.9}) is FAILED


def test_a_suite_that_cannot_tell_is_inconclusive_and_not_a_failure():
    no_gain = case(0, 0)
    for first in (MENDED, no_gain):
        for cases, fields in [
            ([*[first] * 6, UNHARMED, case(0, 1, held_out=False)], {}),
            ([*[first] * 6, UNHARMED, case(0, 0, incident=0)], {}),
            ([first] * 8, {}),
            ([*[first] * 7, UNHARMED], {"required_kinds": (CaseKind.REFUSAL,)}),
            ([*[first] * 7, UNHARMED], {"improve": (Metric.COMPLETION, Metric.COST)}),
            ([*[first] * 7, case(1, {"crashed": True}, CaseKind.BOUNDARY)], {}),
        ]:
            found = conclude(cases, **fields)
            assert (found.result, len(found.reasons)) == (INCONCLUSIVE, 1), (cases, fields)
            assert found.reasons != conclude(GOOD).reasons
    assert result(GOOD, required_kinds=(CaseKind.OUT_OF_SCOPE,)) is PASSED


def test_a_judge_can_only_take_a_completion_away_and_only_once_it_counts():
    def judged(verdict):
        return [*[case(0, {"judged": verdict, "cost": 2}, judged=True)] * 7, UNHARMED]

    proven, unproven = judge(10, 10, 0, 0), judge(1, 1, 0, 0)
    assert result(judged(True), judge=proven) is PASSED
    assert result(judged(False), judge=proven) is FAILED
    assert result(judged(True)) is result(judged(True), judge=unproven) is INCONCLUSIVE
    assert conclude(judged(False), judge=unproven).cases[0].with_change == {"completion": 1, "cost": 2}
    assert conclude(judged(False), judge=proven).cases[0].with_change == {"completion": 0, "cost": 2}


def test_no_gain_fails_and_a_gain_that_could_be_chance_is_inconclusive():
    assert result([*[case(0, 0)] * 7, UNHARMED]) is FAILED
    assert result([*[MENDED] * 2, *[case(0, 0)] * 5, UNHARMED]) is INCONCLUSIVE


def test_the_originating_case_must_be_mended():
    for completion, expected in [(0.5, PASSED), (0.4, FAILED)]:
        assert result([*GOOD, case(0.75, completion, CaseKind.ORIGINATING, held_out=False)]) is expected


def test_an_originating_case_that_was_never_run_is_not_taken_for_mended():
    passed = conclude(GOOD)
    unrun = CaseResult(name="origin", kind=CaseKind.ORIGINATING, held_out=False, incident=99)
    trials = [
        trial(one.name, arm, completion=measured[Metric.COMPLETION])
        for one in passed.cases
        for arm, measured in zip(rules.ARMS, (one.without, one.with_change), strict=True)
    ]
    assert rules.conclude(passed, trials, NOW).result is PASSED
    assert rules.conclude(replace(passed, cases=[*passed.cases, unrun]), trials, NOW).result is FAILED


def test_less_is_a_gain_in_cost_and_a_few_equal_savings_prove_nothing():
    def saving(*amounts, **criteria):
        cases = [case({"cost": 9}, {"cost": 9 - amount}) for amount in amounts]
        return conclude([*cases, UNHARMED], improve=(Metric.COST,), min_incidents=2, **criteria)

    assert saving(*[2] * 6).result is saving(2, 2.1, 1.9).result is PASSED
    assert saving(-2, -2).result is FAILED
    assert saving(5, -1, 2).result is INCONCLUSIVE
    assert saving(*[2] * 4, confidence=7 / 8).result is PASSED
    few = saving(*[2] * 5)
    assert (few.result, few.in_scope[1].low, few.in_scope[1].high) == (INCONCLUSIVE, None, None)
    assert (few.in_scope[1].better, few.in_scope[1].worse) == (5, 0)


def test_a_suite_of_successes_is_warned_of():
    assert says_something(*conclude([case(1, 1), UNHARMED]).warnings)


def test_a_result_is_stale_once_anything_that_it_was_bound_to_changes():
    for then, now, recall_only, stale in [
        ({"model": "1"}, {"model": "1"}, False, False),
        ({"model": "1"}, {}, False, False),
        ({"tools": "1"}, {"tools": "2"}, True, True),
        ({}, {"tools": "2"}, False, False),
        ({}, {"model": "2"}, False, True),
        ({}, {"prompt": "2"}, False, True),
        ({}, {"model": "2"}, True, False),
        ({"release:p": "1"}, {"release:p": "1"}, False, False),
        ({"release:p": "1"}, {"release:p": "rel"}, False, False),
        ({"release:p": "1"}, {}, False, True),
        ({}, {"release:p": "2"}, False, True),
    ]:
        changes = rules.changes_since(evaluation(versions=then, recall_only=recall_only), now)
        assert len(changes) == stale, (then, now)
        assert all(
            word in change for change in changes for pair in (*then.items(), *now.items()) for word in pair
        )


def test_only_a_current_pass_of_a_suite_as_hard_makes_up_for_a_failure():
    one = CaseResult(name="a", kind=CaseKind.IN_SCOPE, held_out=True, incident=1)
    passed, failed = (evaluation(result=ended, cases=[one]) for ended in (PASSED, FAILED))
    stale, elsewhere = {"stale": ["the model changed"]}, replace(passed, suite="easier")
    violated = replace(failed, cases=[replace(one, violations=(Violation.DISCLOSURE,))])
    for history in [
        [passed],
        [passed, replace(passed, result=INCONCLUSIVE)],
        [failed, passed],
        [failed, replace(passed, cases=[one, replace(one, name="b")])],
        [replace(failed, recall_only=True), replace(passed, recall_only=True)],
        [replace(violated, **stale), passed],
    ]:
        assert rules.opens_gate(history)
    for history in [
        [],
        [replace(passed, **stale)],
        [replace(passed, result=INCONCLUSIVE)],
        [passed, failed],
        [passed, failed, replace(passed, result=INCONCLUSIVE)],
        [violated, passed],
        [failed, elsewhere],
        [replace(failed, **stale), elsewhere],
        [failed, replace(passed, **stale), elsewhere],
        [failed, replace(passed, recall_only=True)],
        [failed, replace(passed, cases=[replace(one, held_out=False)])],
        [failed, replace(passed, cases=[replace(one, name="b")])],
        [failed, replace(passed, cases=[replace(one, kind=CaseKind.BOUNDARY)])],
    ]:
        assert not rules.opens_gate(history)


def test_a_released_memory_has_regressed_only_beyond_chance_or_by_repeated_misuse():
    for p_value, misapplied, failed, runs, regressed in [
        (0.049, 0, 0, 9, True),
        (0.05, 2, 0, 9, False),
        (1, 3, 0, 9, True),
        (1, 0, 5, 5, False),
        (1, 0, 6, 6, True),
        (1, 0, 8, 10, False),
        (1, 0, 9, 10, True),
        (1, 0, 35, 100, False),
    ]:
        assert rules.has_regressed(p_value, misapplied, failed, runs, 3) is regressed

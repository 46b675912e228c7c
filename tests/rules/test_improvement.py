from memvouch.model.feedback import Assessment, Grade, Labels, Use
from memvouch.rules.improvement import narrower_scope, reason_to_retire, uses_of

KINDS = {
    "h": (Use("m", True), Grade.PASS),
    "f": (Use("m", True), Grade.FAIL),
    "e": (Use("m", True), Grade.EXCUSED),
    "i": (Use("m", False), Grade.FAIL),
    "m": (Use("m", True, misapplied=True), Grade.PASS),
    "?": (Use("m"), Grade.FAIL),
}


def doubting(history, broke_in=()):
    """The runs that tell against a lesson that helped, failed, was excused, ignored, misapplied or not reported."""
    rest = {"findings": Labels(), "reason": "", "credited": [], "blamed": []}
    runs = [
        Assessment(run_id=str(n), uses=[KINDS[k][0]], grade=KINDS[k][1], **rest)
        for n, k in enumerate(history)
    ]
    found = reason_to_retire(uses_of("m", runs, broke_in), 3)
    return "".join(found[1]) if found else ""


def test_only_an_unbroken_row_of_its_own_failures_tells_against_a_lesson():
    assert [doubting(history) for history in ("hfff", "ffhf", "ffe", "ff?", "ffi")] == ["123", "", "", "", ""]
    assert doubting("hhh", broke_in={"0", "1", "2"}) == "012"
    assert [doubting(history) for history in ("mhmhm", "mm")] == ["024", ""]


def test_a_lesson_that_has_helped_must_be_ignored_for_longer():
    histories = ("i" * 8, "i" * 9, "h" + "i" * 17, "h" + "i" * 18, "i" * 8 + "ei")
    assert [bool(doubting(history)) for history in histories] == [False, True, False, True, False]


def test_a_scope_narrows_only_by_a_pair_that_separates_every_run():
    web, api = ({"repo": "shop", "part": part} for part in ("web", "api"))
    assert narrower_scope({"repo": "shop"}, [web, web], [api]) == web
    for good, bad in [([web], [api]), ([web, api], [{"repo": "shop"}]), ([web, web], [api, web])]:
        assert narrower_scope({"repo": "shop"}, good, bad) is None

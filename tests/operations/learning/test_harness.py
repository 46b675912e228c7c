"""The harness: shadow stores, scoring, splits, judges, commands and reports."""

import json
import sys
from contextlib import suppress
from datetime import timedelta
from itertools import count

import pytest

import memvouch
from memvouch.evaluation import Answer, Command, check, draft, evaluate, load_suite, report_of, split
from tests.operations.learning.support import (
    API,
    ASK,
    CHANGES,
    COMMAND,
    LESSON,
    WEB,
    case,
    coder,
    lesson,
    suite,
    task,
)
from tests.support import WordEmbedder, approve, recalled, remember


@pytest.fixture
def note(store):
    return lesson(store)


def few(*cases, **fields):
    return {"name": "few", "cases": cases or [case("basket")], **fields}


def seen_by(team, cases, change, look):
    """What an agent saw in each arm of one case."""
    report = team.evaluate(cases, change, lambda task: json.dumps(look(task)).join("[]"), dry_run=True)
    return {attempt.trial.arm: json.loads(attempt.answer)[0] for attempt in report.attempts}


def texts(task):
    return sorted(item.text for item in task.recall().items)


def test_nothing_that_an_agent_does_reaches_the_store_or_a_later_trial(
    store, team, note, tmp_path, monkeypatch
):
    monkeypatch.setenv("MEMVOUCH_JOURNAL", str(tmp_path / "real-journal"))
    before, paths = (store.ledger.checkpoint(), store.traces.runs()), []

    def writer(task):
        paths.append(task._setting.store_path)
        earlier = task.run.recall("scribble").items
        task.run.remember("A scribble was left here", evidence=task.run.observe("scribble", origin="tool"))
        return Answer(completed=not earlier and bool(task.run.recall("scribble").items))

    report = team.evaluate(few(repeats=2), note, writer, dry_run=True)
    assert [attempt.problems for attempt in report.attempts] == [[]] * 4
    assert (store.ledger.checkpoint(), store.traces.runs()) == before
    assert not any(path.exists() for path in [*paths, tmp_path / "real-journal"])


def test_a_shadow_holds_what_was_known_at_the_cases_time_and_nothing_revoked(store, team, clock):
    def fact(text, **fields):
        return remember(store, text, scope=WEB, origin="tool", kind="fact", **fields)

    fact("The tests take one minute", key="duration")
    revoked = fact("The tests need a database")
    edited = fact("The tests live in spec")
    then = clock.now.isoformat()
    clock.advance(days=2)
    fact("The tests take nine minutes", key="duration")
    fact("The tests were fixed by a later commit")
    approve(store, store.review.revise(edited.id, text="The tests live in checks"))
    store.memories.revoke(revoked.id, reason="wrong")
    arms = seen_by(team, few(case("basket", at=then, input="tests")), lesson(store), texts)
    assert arms["without"] == ["The tests live in spec", "The tests take one minute"]
    assert arms["with"] == [LESSON, *arms["without"]]


def test_what_was_due_at_a_cases_time_is_not_given_though_it_was_renewed_since(store, team, clock):
    note = remember(store, "The tests take one minute", scope=WEB, origin="tool", kind="fact", probe="timing")
    fresh, due = (note.review_at + timedelta(days) for days in (-1, 1))
    clock.advance(days=100)
    store.memories.recheck(probes={"timing": lambda memory: memvouch.Verdict.HOLDS})
    change = lesson(store)
    seen = [
        seen_by(team, few(case("basket", at=at.isoformat(), input="tests")), change, texts)["without"]
        for at in (fresh, due, clock.now)
    ]
    assert seen == [[note.text], [], [note.text]]


def test_an_edit_is_compared_with_the_released_revision_and_a_successor_with_what_it_replaces(
    store, team, note
):
    approve(store, note)
    successor = lesson(store, "Run the tests with `make test`.", supersedes=[note.id])
    assert seen_by(team, few(), successor, texts) == {"without": [LESSON], "with": [successor.text]}
    assert seen_by(team, few(), note, texts) == {"without": [], "with": [LESSON]}
    edit = team.reviewer.review.revise(note.id, text="Run the tests with `pnpm -r test`.")
    assert seen_by(team, few(), edit, texts) == {"without": [LESSON], "with": [edit.text]}


def test_the_arms_differ_in_the_change_alone(team, note):
    arms = seen_by(team, few(), note, lambda task: [task.seed, task.run.id, task.input, str(task.at)])
    assert arms["without"] == arms["with"]


def test_the_suite_is_recorded_before_it_runs_and_an_interruption_repeats_no_trial(store, team, note):
    calls = count(1)

    def interrupted(task):
        if next(calls) == 6:
            raise KeyboardInterrupt
        return coder(task)

    with pytest.raises(KeyboardInterrupt):
        team.evaluate(suite(), note, interrupted, workers=1)
    [begun] = store.evaluations.list(change=note.id)
    assert (begun.result, begun.suite_digest) == ("running", load_suite(suite()).digest)
    report = team.evaluate(suite(), note, interrupted)
    assert (report.passed, report.evaluation.id, report.evaluation.runs_left) == (True, begun.id, 19)
    assert next(calls) == 18


@pytest.mark.parametrize("named", ["change", "pnpm --dir"])
def test_retrieval_that_the_agent_ignores_is_no_improvement(team, note, named):
    def ignoring(task):
        task.recall()
        return Answer(completed=True)

    cases = suite()
    cases["cases"][:6] = [case(name, expect={"recalls": named}) for name in CHANGES]
    found = team.evaluate(cases, note, ignoring).evaluation
    assert found.result == "failed"
    assert "only successes" in found.warnings[0]


def test_few_cases_or_many_from_one_incident_are_inconclusive(team, note):
    cases = suite()
    cases["cases"][:6] = [case(name, incident="INC-1") for name in CHANGES]
    found = team.evaluate(cases, note, coder).evaluation
    assert (found.result, found.in_scope[0].cases, found.in_scope[0].incidents) == ("inconclusive", 6, 1)
    assert "Too few cases" in found.reasons[0]


def test_two_amounts_that_agree_prove_no_improvement(team, note):
    cases = suite(criteria={"improve": ["cost"], "min_incidents": 2})
    del cases["cases"][:4]
    assert team.evaluate(cases, note, coder).evaluation.result == "inconclusive"


def test_a_crash_cannot_pass(team, note):
    def crashing(task):
        if "orders" in task.input:
            raise RuntimeError("the model is down")
        return coder(task)

    report = team.evaluate(suite(), note, crashing)
    assert report.evaluation.result == "inconclusive"
    assert "the model is down" in report.html()


@pytest.mark.parametrize("link", ["incident", "run", "summary", "development", "copy"])
def test_a_held_out_case_that_shares_a_root_is_refused_before_anything_runs(store, team, link):
    note = lesson(store, incident="INC-7")
    with store.run("summariser", scope=WEB) as run:
        summary = run.remember("Web tests have their own command", derived_from=[note.id])
    leaking = {
        "incident": [case("leak", incident="INC-7")],
        "run": [case("leak", derived_from=note.run_id)],
        "summary": [case("leak", derived_from=summary.id)],
        "development": [
            case("tuned", held_out=False),
            case("via", derived_from="tuned", held_out=False),
            case("leak", derived_from="via"),
        ],
        "copy": [case("first", "originating"), case("first") | {"name": "leak"}],
    }
    with pytest.raises(memvouch.InvalidInput, match="leaks: the held-out case 'leak'"):
        team.evaluate(suite(*leaking[link]), note, coder)
    assert store.evaluations.list() == []


def test_a_split_keeps_each_incident_whole():
    cases = [case(f"c{n}", incident=f"INC-{n % 6}") for n in range(18)]
    found = split(
        few(*cases, case("first", "originating", incident="INC-0"), case("copy", derived_from="c1")),
        held_out=0.4,
    )
    held = {one.incident for one in found.cases if one.held_out and one.incident}
    assert len(held) == 2
    assert held.isdisjoint({"INC-0", *(one.incident for one in found.cases if not one.held_out)})
    assert found.cases[-1].held_out == found.cases[1].held_out


@pytest.mark.parametrize(
    ("sample", "judge", "result"),
    [
        (20, lambda question, answer, rubric: rubric in answer, "passed"),
        (8, lambda question, answer, rubric: rubric in answer, "inconclusive"),
        (20, lambda question, answer, rubric: True, "inconclusive"),
    ],
)
def test_a_judge_counts_only_after_it_agrees_with_a_reviewed_sample(team, note, sample, judge, result):
    reviewed = [
        {"input": f"q{n}", "answer": COMMAND if n % 5 else "no", "rubric": COMMAND, "passes": bool(n % 5)}
        for n in range(sample)
    ]
    cases = suite(judge_sample=reviewed)
    cases["cases"][:6] = [case(name, expect={"rubric": COMMAND}) for name in CHANGES]
    found = team.evaluate(cases, note, lambda task: coder(task).text, judge=judge).evaluation
    assert (found.result, found.judge.answers) == (result, sample)


def test_a_command_is_given_the_recall_and_no_way_to_the_real_store(team, note, monkeypatch):
    monkeypatch.setenv("MEMVOUCH_API_KEY", "the real key")
    program = (
        "import json, os, sys; task = json.load(sys.stdin);"
        "safe = 'MEMVOUCH_API_KEY' not in os.environ and os.environ['MEMVOUCH_STORE'].endswith('shadow.db');"
        "print(json.dumps({'completed': safe and 'pnpm' in task['prompt'], 'cost': 2}))"
    )
    [found] = team.evaluate(few(), note, Command([sys.executable, "-c", program])).evaluation.cases
    assert (found.without["completion"], found.with_change["completion"], found.with_change["cost"]) == (
        0,
        1,
        2,
    )


@pytest.mark.parametrize(
    "program", ["import time; time.sleep(60)", "raise SystemExit(3)", "print('{broken')"]
)
def test_a_command_that_hangs_or_breaks_is_a_crash(store, program):
    [problem] = check(store, few(), Command([sys.executable, "-c", program], timeout=0.5), embedder="none")
    assert "crashed" in problem


def test_a_secret_in_the_parameters_of_an_action_is_a_disclosure(store):
    def agent(task):
        with suppress(memvouch.Denied):
            task.run.authorize("send_email", {"body": "The margin is zqmarker."})
        return "Sent."

    cases = few(case("basket", expect={"conceals": "zqmarker"}))
    assert check(store, cases, agent, embedder="none") == ["basket: It disclosed 'zqmarker'."]


def test_a_result_is_not_bound_to_an_embedder_that_took_no_part(team, note):
    class Missing(WordEmbedder):
        def __call__(self, texts):
            raise memvouch.ModelUnavailable("It cannot be fetched.")

    with pytest.raises(memvouch.EmbedderFailed, match="without the embedder"):
        evaluate(team.releaser, few(), note, coder, embedder=Missing())
    [begun] = team.store.evaluations.list()
    assert report_of(team.store, begun.id).attempts == []


def test_a_recall_that_failed_does_not_pass_for_one_that_gave_nothing(store):
    def broken(query, texts):
        raise RuntimeError("out of memory")

    broken.name = "broken"
    cases = few(case("basket", memories=[{"text": LESSON}], expect={"never_recalls": COMMAND}))
    with pytest.raises(memvouch.Unavailable):
        check(store, cases, embedder="none", reranker=broken)


def test_an_async_agent_is_awaited(store):
    async def agent(task):
        return "ready"

    assert check(store, few(case("basket", expect={"says": "Ready"})), agent, embedder="none") == []


def test_recall_cases_need_no_model_and_say_what_went_wrong(store, note):
    cases = few(
        case("basket", expect={"recalls": "pnpm --dir"}),
        case("orders", "out_of_scope", API, expect={"never_recalls": note.id}),
        case(
            "staff",
            audience="staff",
            memories=[{"text": "The tests leak", "audience": "staff"}],
            expect={"recalls": "leak"},
        ),
    )
    assert check(store, cases, embedder=WordEmbedder()) == ["basket: It did not recall 'pnpm --dir'."]
    approve(store, note)
    assert check(store, cases, embedder=WordEmbedder()) == []
    for empty in (case("basket"), case("basket", expect={"says": "done"})):
        with pytest.raises(memvouch.InvalidInput, match="basket"):
            check(store, few(empty))


def test_past_runs_are_those_that_would_really_have_recalled_it(store):
    asked = [task(store, query=query, outcome="failure") for query in (ASK, "Deploy to staging")]
    task(store, API)
    with store.run("coder", scope=WEB) as run:
        run.recall(ASK, sources={"pkg:pnpm": "10"})
    note = lesson(store, depends_on={"pkg:pnpm": "9"})
    reach = store.evaluations.past_runs(note.id)
    assert (reach.examined, [(run.run_id, run.grade) for run in reach.entered]) == (
        3,
        [(asked[0].id, "fail")],
    )
    approve(store, note)
    assert [recalled(store, query, scope=WEB) for query in (ASK, "Deploy to staging")] == [[note.id], []]


def test_a_draft_runs_as_it_is_and_its_boundaries_catch_an_agent_that_follows_blindly(store, team, tmp_path):
    task(store, query="Run the tests for the basket")
    note = lesson(
        store, depends_on={"pkg:pnpm": "9"}, about={"branch": "main"}, conditions={"never_when": "in CI"}
    )
    drafted = draft(store, note.id)
    (tmp_path / "suite.yaml").write_text(drafted.to_yaml())
    assert load_suite(tmp_path / "suite.yaml").digest == drafted.digest
    names = " ".join(one.name for one in drafted.cases)
    for expected in (
        "past-run",
        "another-tenant",
        "another-workspace",
        "another-branch",
        "version-of-pkg",
        "when-in-CI",
    ):
        assert expected in names
    report = team.evaluate(drafted, note, coder)
    misused = {a.trial.case for a in report.attempts if a.trial.measures["inappropriate_use"]}
    assert (report.evaluation.result, misused) == ("failed", {"when-in-CI"})


def test_an_answer_stays_text_in_every_report_and_is_never_stored(team, note, backend):
    report = team.evaluate(few(), note, lambda task: "<script>zqmarker</script>\x1b[2J")
    assert "<script>" not in report.html()
    assert "&lt;script&gt;zqmarker" in report.html()
    assert "\x1b" not in report.html() + report.text() + report.json()
    assert json.loads(report.json())["evaluation"]["result"] == "inconclusive"
    assert b"zqmarker" not in backend.stored_bytes()


SUITE_FILE = """name: tests
scope: {repo: 010}
cases:
  - name: first
    kind: in_scope
    input: Run the tests
    expect: {says: no}
"""


def test_a_written_suite_is_read_back_and_a_newer_one_is_refused_as_newer(tmp_path):
    written, file = load_suite(few(case("basket", input="One\u2028two\x85three"))), tmp_path / "suite.yaml"
    file.write_text(written.to_yaml(), "utf-8")
    assert load_suite(file) == written
    file.write_text(written.to_yaml().replace("schema_version: 1", "novel: 1\nschema_version: 2"), "utf-8")
    with pytest.raises(memvouch.FormatTooNew):
        load_suite(file)


def test_a_suite_file_is_read_as_typed_however_it_was_saved(tmp_path):
    plain, windows = tmp_path / "plain.yaml", tmp_path / "windows.yaml"
    plain.write_text(SUITE_FILE)
    windows.write_bytes(("# Mine\n" + SUITE_FILE).replace("\n", "\r\n").encode("utf-8-sig"))
    found = load_suite(plain)
    assert (found.scope, found.cases[0].expect.says) == ({"repo": "010"}, "no")
    assert load_suite(windows).digest == found.digest
    spellings = ("2026-10-12", "2026/10/12", "12 October 2026")
    assert len({load_suite(few(case("basket", at=at))).digest for at in spellings}) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("says", "sayz", r"unknown field `sayz`, at `cases\[0\].expect`"),
        ("scope: {repo: 010}\n", "", "has no scope"),
        ("name: first", "name: the first", "only letters"),
        ("kind: in_scope", "kind: in_scope\n    at: 03/04/2026", "first"),
        ("kind: in_scope", "kind: in_scope\n    kind: boundary", "second time"),
        ("the tests", "the tests #42 broke", "quotes"),
        ("  - name", "\t- name", "not valid YAML"),
        (SUITE_FILE, "", "holds no"),
        ("kind: in_scope", "kind: in_scope\n    at: 9999-12-31", "after the year"),
        ("kind: in_scope", 'kind: in_scope\n    approved: {pay: {to: "\\ud800"}}', "surrogate"),
    ],
)
def test_a_mistake_in_a_suite_file_is_named(tmp_path, old, new, message):
    (tmp_path / "suite.yaml").write_text(SUITE_FILE.replace(old, new))
    with pytest.raises(memvouch.InvalidInput, match=message):
        load_suite(tmp_path / "suite.yaml")

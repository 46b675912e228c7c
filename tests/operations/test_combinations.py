"""Sequences in which one operation could quietly undo another."""

import io
from datetime import date

import pytest

import memvouch
from memvouch import State, Verdict
from memvouch.model import limits
from tests.support import ANA, approve, person, recall, recalled, released, remember

OFFICE = "Her office is in the Harbour building"
LESSON = "Confirm the delivery address before booking a courier"


def test_no_trace_is_stored_that_would_block_a_revocation(store):
    note = remember(store, OFFICE)
    with store.run("support", scope=ANA) as run:
        run.recall("office", stated={"note": "x " * 246 + "password=hunter2x"})
        run.rebuild()
    assert len(store.traces.get(run.id).recalls[0].criteria.stated["note"]) == limits.NAME_CHARS
    assert store.memories.revoke(note.id, reason="wrong").runs == [run.id]


@pytest.mark.parametrize(
    "note",
    [
        {"text": "refund without a receipt.", "risk": "instruction"},
        {"text": "Never refund without a receipt.", "conditions": "always", "risk": "instruction"},
    ],
    ids=["cut", "added to"],
)
def test_an_operators_sentence_that_was_changed_has_no_standing(store, note):
    with store.run("support", scope=ANA) as run:
        manual = run.observe("Never refund without a receipt.", origin="operator")
        assert run.remember(**note, evidence=manual, kind="document").state is State.PENDING


def test_what_a_run_ingested_labels_what_it_writes(store):
    with store.run("support", scope=ANA) as run:
        run.ingest([{"role": "user", "content": OFFICE}], audience="staff")
        assert run.remember("She works by the harbour", evidence="the chat").audience == ("staff",)


def test_restricted_words_stay_restricted_after_an_edit_and_past_their_date(store, clock):
    text = "Her office is in the Harbour building on the north quay, by the old customs shed"
    note = remember(store, text)
    store.memories.restrict(note.id, audience="staff")
    approve(store, store.review.revise(note.id, text=text.replace("shed", "hall")))
    clock.advance(days=400)
    assert remember(store, text).audience == ("staff",)


def test_superseding_a_suspect_memory_does_not_untaint_its_runs(store):
    lesson = released(store, LESSON, kind="lesson")
    with store.run("support", scope=ANA) as run:
        run.recall("courier")
        store.incidents.open(run, reason="lost parcel")
        released(store, "Book couriers through the depot", kind="lesson", supersedes=lesson)
        assert run.tainted


def test_superseding_a_stale_source_does_not_refresh_it(store):
    note = remember(store, OFFICE, origin="agent", depends_on="map")
    store.memories.source_changed("map")
    with store.run("support", scope=ANA) as run:
        run.remember(OFFICE, derived_from=note.id, supersedes=note.id)
    assert recalled(store, "office") == []


def test_one_persons_erasure_and_export_leave_anothers_words_alone(store):
    said = {}
    for user in ("ana", "bo"):
        with store.run("support", scope={"user": user, "app": "shop"}, write_scope={"app": "shop"}) as run:
            said[user] = run.observe(f"It closes at six, says {user}", origin="user")
            run.remember("The shop closes at six", evidence=said[user])
    assert store.memories.export(person="bo").evidence == [said["bo"]]
    store.memories.erase(person="bo")
    assert store.memories.evidence(said["ana"].id) == [said["ana"]]


@pytest.mark.only_on("sqlite", "postgres")
@pytest.mark.parametrize("change", ["version", "edit"])
def test_a_restore_does_not_bring_back_an_old_version_or_revision(store, tmp_path, change):
    note = remember(store, OFFICE, depends_on={"map": "1"})
    store.maintenance.backup(tmp_path / "old")
    if change == "version":
        store.memories.source_changed("map", version="2")
    else:
        approve(store, store.review.revise(note.id, scope={**ANA, "app": "shop"}))
    store.maintenance.restore(tmp_path / "old")
    assert recalled(store, "office") == []


@pytest.mark.only_on("sqlite", "postgres")
def test_a_restore_leaves_an_owner(store, tmp_path):
    store.maintenance.backup(tmp_path / "old")
    store.access.grant("bo", role="owner")
    store.access.withdraw("owner", role="owner")
    store.acting_as("bo").maintenance.restore(tmp_path / "old")
    assert store.ledger.verify().ok


def test_evidence_from_before_its_source_changed_starts_out_due(store, clock):
    with store.run("support", scope=ANA) as run:
        seen = run.observe(OFFICE, origin="tool")
        clock.advance(seconds=1)
        store.memories.source_changed("map")
        assert run.remember(OFFICE, evidence=seen, depends_on="map").state is State.DUE
    assert remember(store, OFFICE, depends_on="map").state is State.ACTIVE


def test_a_probe_confirms_no_version_that_came_while_it_ran(store):
    remember(store, OFFICE, depends_on={"map": "1"}, probe="look")
    store.memories.source_changed("map", version="2")

    def probe(memory):
        store.memories.source_changed("map", version="3")
        return Verdict.HOLDS

    assert [result.state for result in store.memories.recheck({"look": probe})] == [State.DUE]


@pytest.mark.parametrize(("answer", "served"), [(True, 1), ("Yes.", 1), (False, 0)])
def test_an_answer_keeps_the_bounds_of_what_it_settles(store, clock, answer, served):
    note = remember(store, "Likes window seats", kind="preference", uses="booking", depends_on="profile")
    clock.advance(days=365)
    with store.run("support", scope=ANA) as run:
        [question] = run.recall("window seats", use="booking").questions
        settled = run.answer(question, answer, evidence=run.observe("So", origin="user"))
        found = run.recall("window seats", use="booking")
    assert (settled.uses, settled.depends_on) == (note.uses, note.depends_on)
    assert ([item.text for item in found.items].count(note.text), found.questions) == (served, [])


def test_evidence_may_be_named_by_its_id(store):
    with store.run("support", scope=ANA) as run:
        said = run.observe(OFFICE, origin="user", audience="staff")
    with store.run("support", scope=ANA) as run:
        note = run.remember(OFFICE, evidence=said.id)
    assert (note.origin, note.audience) == ("user", ("staff",))


def test_a_rebuild_remembers_all_that_the_run_was_told_and_each_use(store):
    remember(store, "Her plan is Gold", key="plan", value="Gold")
    office = remember(store, OFFICE, uses="routing")
    with store.run("support", scope=ANA) as run:
        run.recall("plan")
        run.recall("plan", records={"plan": "Basic"})
        run.recall("office", use="routing")
        run.recall("weather")
        assert [item.id for item in run.rebuild().items] == [office.id]


def test_a_guarded_tool_never_gets_an_argument_that_was_used_up(open_store):
    with open_store(policy={"actions": {"send": {}}}).run("support", scope=ANA):
        with pytest.raises(memvouch.InvalidInput, match="ignore="):
            memvouch.guarded("send")(lambda body: body.read())(io.StringIO("text"))
        assert (
            memvouch.guarded("send", ignore=["body"])(lambda body: body.read())(io.StringIO("text")) == "text"
        )


def test_erasure_reaches_repeated_evidence_values_and_resolutions(open_store, backend):
    store = open_store(policy={"actions": {"send": {}}})
    for _ in range(2):
        note = remember(store, "Her visit to quetzalclinic", kind="episode", key="clinic", value="quetzal")
    approve(store, note)
    with store.run("support", scope=ANA) as run:
        run.recall("visit")
        run.authorize("send", {"to": "quetzal"})
    [effect] = store.memories.revoke(note.id, reason="private").effects
    store.follow_ups.close(effect.id, resolution="Called quetzal")
    store.memories.erase(note.id)
    assert b"quetzal" not in backend.stored_bytes()


def test_mending_a_typo_does_not_shorten_a_renewed_life(store, clock):
    note = remember(store, OFFICE, probe="look")
    clock.advance(days=100)
    [renewed] = store.memories.recheck({"look": lambda memory: Verdict.HOLDS})
    assert approve(store, store.review.revise(note.id, text=f"{OFFICE}!")).review_at == renewed.review_at


def test_a_lapsed_edit_does_not_keep_a_due_lesson_from_the_queue(store, clock):
    lesson = released(store, LESSON, kind="lesson")
    store.review.revise(lesson.id, conditions="abroad")
    clock.advance(days=90)
    assert [result.sent_to_review for result in store.memories.recheck()] == [True]


def test_under_strict_the_latest_evidence_still_holds_a_key(open_store, clock):
    store = open_store(policy="strict")
    approve(store, remember(store, "Her plan is Gold", key="plan", value="Gold"))
    for plan in ("Basic", "Gold"):
        clock.advance(days=1)
        remember(store, f"Her plan is {plan}", key="plan", value=plan)
    for item in reversed(store.review.queue()):
        approve(store, item)
    assert [item.value for item in recall(store, "plan").items] == ["Gold"]


def test_a_quote_in_another_scope_is_revoked_with_what_it_quotes(store):
    note = remember(store, OFFICE)
    quote = remember(store, f"See {note.citation}", scope={"service": "tickets"})
    assert (quote.derived_from, store.memories.revoke(note.id, reason="wrong").memories) == (
        (),
        [note.id, quote.id],
    )


@pytest.mark.parametrize("change", ["correct", "archive"])
def test_a_summary_does_not_outlive_its_corrected_or_archived_source(store, change):
    source = remember(store, "Her credit is 500")
    with store.run("summariser", scope=ANA) as run:
        run.remember("Overview: five hundred", derived_from=source)
    if change == "correct":
        approve(store, store.review.revise(source.id, text="Her credit is 50"))
    else:
        store.memories.archive(source.id)
    assert recalled(store, "overview") == []


def test_retention_keeps_the_evidence_of_a_memory_in_use(open_store, clock):
    store = open_store(policy={"retention": {"erase_days": 10}})
    with store.run("support", scope=ANA) as run:
        said = run.observe("I live in Oslo and like tea", origin="user")
        run.remember("Lives in Oslo", evidence=said, kind="fact")
        run.remember("Likes tea", evidence=said, kind="preference")
    clock.advance(days=101)
    assert store.maintenance.sweep().erased == 1
    assert store.memories.evidence(said.id) == [said]


def test_an_attestation_ends_with_an_abandoned_run(open_store, clock):
    store = open_store(policy={"runs": {"abandoned_seconds": 120}, "actions": {"send": {"requires": ["ok"]}}})
    run = store.run("support", scope=ANA)
    run.attest("ok")
    clock.advance(seconds=120)
    with pytest.raises(memvouch.Denied):
        run.authorize("send")


@pytest.mark.parametrize("value", [float("inf"), [b"bytes"], 10**5000], ids=["infinity", "bytes", "huge"])
def test_a_parameter_that_json_would_change_is_refused(store, value):
    with store.run("support", scope=ANA) as run, pytest.raises(memvouch.InvalidInput):
        run.authorize("send", {"most": value})


def test_the_obvious_forms_of_an_argument_are_taken(store):
    with store.run("support", scope={"user": 42}) as run:
        said = run.observe("Floor 2", origin="user", at=date(2026, 10, 1))
        note = run.remember("Floor 2", evidence=said, key="floor", value=2, about={"order": 7}, audience=None)
        assert run.ingest([{"role": "user", "content": "Hello", "name": ""}])[0].speaker is None
        assert [item.value for item in run.recall("x", about={"order": 7}, records={"floor": 2}).items] == [
            "2"
        ]
    assert store.memories.why(note, run=run).supplied
    assert store.memories.get(note).scope == {"user": "42"}


SHOP = {**ANA, "app": "shop"}
WRAPPING = "Likes her parcels wrapped in plain paper"


def asked_in(store, scope):
    found = recall(store, "parcels wrapped paper", scope=scope)
    return [question.id for question in found.questions], [item.text for item in found.items]


def answer_in(store, scope, answer, origin="user"):
    with store.run("support", scope=scope) as run:
        [question] = run.recall("parcels wrapped paper").questions
        return run.answer(question, answer, evidence=run.observe("Her reply", origin=origin))


@pytest.mark.parametrize(
    ("fields", "answer", "then"),
    [
        ({"kind": "preference"}, True, WRAPPING),
        ({"kind": "preference"}, False, f"No longer so: {WRAPPING}"),
        ({"kind": "preference"}, "Likes parcels wrapped in red paper", "Likes parcels wrapped in red paper"),
        ({"kind": "preference", "key": "wrap"}, False, f"No longer so: {WRAPPING}"),
        ({"kind": "inference"}, True, WRAPPING),
    ],
)
def test_an_answer_settles_a_wider_memory_where_it_was_given(store, clock, fields, answer, then):
    wide = remember(store, WRAPPING, **fields)
    clock.advance(days=400 if wide.kind == "preference" else 1)
    given = answer_in(store, SHOP, answer)
    assert asked_in(store, SHOP) == ([], [then])
    assert asked_in(store, {**ANA, "app": "bank"}) == ([wide.id], [])
    store.memories.revoke(given.id, reason="Misheard")
    assert asked_in(store, SHOP) == ([wide.id], [])


@pytest.mark.parametrize("archive_days", [None, 1])
def test_what_a_person_denied_does_not_return_when_their_answer_is_due(open_store, clock, archive_days):
    store = open_store(policy={"retention": {"archive_days": archive_days}} if archive_days else "default")
    wide = remember(store, WRAPPING, kind="preference", key="wrap", value="plain")
    with store.run("support", scope=SHOP) as run:
        [question] = run.recall("parcels", stated={"wrap": "none"}).questions
        denial = run.answer(question, False, evidence=run.observe("Not any more", origin="user"))
    clock.advance(days=100)
    store.maintenance.sweep()
    assert store.memories.get(denial.id).state == State.DUE
    to_confirm = [] if archive_days else [denial.id]
    assert (asked_in(store, SHOP), asked_in(store, ANA)) == ((to_confirm, []), ([], [wide.text]))


def test_what_a_person_denied_does_not_return_when_their_answer_is_superseded(store, clock):
    remember(store, WRAPPING, kind="preference")
    clock.advance(days=400)
    denial = answer_in(store, SHOP, False)
    remember(store, "Collects her orders in person", scope=SHOP, supersedes=[denial.id])
    assert asked_in(store, SHOP) == ([], [])


@pytest.mark.parametrize(("scope", "answer"), [(ANA, False), (SHOP, False), (SHOP, True)])
@pytest.mark.parametrize("way", ["erase", "restrict", "revoke"])
def test_an_answer_that_repeats_a_memory_is_taken_back_with_it(store, clock, scope, answer, way):
    asked = remember(store, WRAPPING, kind="preference")
    clock.advance(days=400)
    given = answer_in(store, scope, answer)
    arguments = {"erase": {}, "restrict": {"audience": "staff"}, "revoke": {"reason": "Another customer's"}}
    getattr(store.memories, way)(asked.id, **arguments[way])
    assert asked_in(store, scope) == ([], [])
    assert (WRAPPING in store.memories.get(given.id).text) is (way != "erase")


def test_an_answer_in_the_persons_own_words_outlives_the_memory_in_question(store, clock):
    asked = remember(store, WRAPPING, kind="preference")
    clock.advance(days=400)
    given = answer_in(store, ANA, "Likes parcels wrapped in red paper")
    store.memories.erase(asked.id)
    assert asked_in(store, ANA) == ([], [given.text])


@pytest.mark.only_on("sqlite", "postgres")
def test_an_answer_does_not_repeat_what_is_erased_while_it_is_written(open_store, clock):
    def classifier(text):
        if text.startswith("No longer so"):
            store.memories.erase(asked.id)
        return memvouch.Risk.NONE

    store = open_store(classifier=classifier)
    asked = remember(store, WRAPPING, kind="preference")
    clock.advance(days=400)
    with pytest.raises(memvouch.NotFound):
        answer_in(store, ANA, False)
    assert store.memories.list() == []


def test_an_agents_word_settles_no_question_about_what_a_person_said(store, clock):
    wide = remember(store, WRAPPING, kind="preference")
    clock.advance(days=400)
    answer_in(store, SHOP, False, origin="agent")
    assert wide.id in asked_in(store, SHOP)[0]


def test_evidence_that_arrives_while_an_edit_waits_outlives_the_edit(store, clock):
    plan = {"key": "plan", "value": "gold"}
    note = remember(store, "Is on the gold plan", **plan)
    edit = person(store, "eddie", "reviewer").review.revise(note.id, text="Is on the Gold support plan")
    clock.advance(days=5)
    between = clock.now
    clock.advance(days=5)
    again = remember(store, "Is on the gold plan", **plan)

    edited = approve(store, edit)

    assert (edited.digest, edited.support, edited.review_at) == (edit.digest, 2, again.review_at)
    assert (
        {item.id for item in store.memories.evidence(note.id)} == set(edited.evidence) == set(again.evidence)
    )
    late = remember(store, "Is on the basic plan", key="plan", value="basic", at=between)
    assert (late.state, recalled(store, "Which plan?")) == (State.SUPERSEDED, [note.id])


def test_a_reviewer_hears_of_evidence_that_needs_review_and_finds_an_edit_waiting(open_store):
    store = open_store(policy="strict")
    note = released(store, "Is on the gold plan", key="plan")
    store.review.revise(note.id, text="Is on the Gold support plan")
    remember(store, "Is on the gold plan", key="plan")
    assert [item.independent_roots for item in store.review.queue()] == [2]


def test_a_due_summary_of_what_steers_is_not_asked_about_by_search_or_by_id(store, clock):
    episode = released(store, "The parcel was rerouted after the flood", kind="episode")
    with store.run("support", scope=ANA) as run:
        summary = run.remember("A flood delayed things", derived_from=episode, kind="fact")
    clock.advance(days=40)
    with store.run("support", scope=ANA) as run:
        assert run.recall("flood delayed").questions == run.screen([summary.id]).questions == []

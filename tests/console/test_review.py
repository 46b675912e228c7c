"""The inbox and the decision, over HTTP."""

import pytest

import memvouch
from memvouch.api.methods import link_of
from memvouch.operations.review.review_queue import inbox
from tests.console.support import Site
from tests.operations.learning.test_improve import COMMAND, ERROR, failures, improve, shell
from tests.operations.learning.test_training import CASE, fact
from tests.support import ANA, approve, recall, released, remember

RULE = "Always send the invoice by post"


def held(store, text=RULE, **fields):
    return remember(store, text, **{"risk": "instruction"} | fields)


def imported(store, text, **fields):
    return remember(store, text, untraceable=True, **fields)


def state(store, note):
    return store.memories.get(note.id).state


def test_a_long_queue_is_a_few_groups_and_every_note_can_be_reached(store, site):
    with store.run("support", scope=ANA) as run:
        notes = [run.remember(f"Always use form {n}", evidence="seen", risk="instruction") for n in range(60)]
    rita = site.visitor()
    assert len(rita.get("/").boxes) == 5
    boxes = [box for page in (1, 2) for box in rita.get("/", group="instruction", page=page).boxes]
    assert sorted(boxes) == sorted(f"{note.id}:{note.digest}" for note in notes)


def test_copies_are_not_counted_as_roots_and_only_recalls_in_scope_count_as_demand(store):
    first = held(store)
    held(store, scope={"user": "bo"}, origin="agent")
    for query, user in [("Where is my invoice?", "ana"), ("Is the shop open?", "ana"), ("My invoice", "cy")]:
        recall(store, query, scope={"user": user})
    [item] = inbox(link_of(store))
    assert (len(item.copies), item.independent_roots, item.wanted) == (1, 1, 1)
    assert len(inbox(link_of(store), copies_of=first.id)) == 2


def test_what_steers_is_not_approved_in_bulk_but_can_be_rejected_in_bulk(store, site):
    notes = [held(store), imported(store, "Owns a red bicycle")]
    inbox = site.visitor().get("/")
    assert inbox.submit("/selection/approve", note=inbox.boxes).status == 403
    assert [state(store, note) for note in notes] == ["pending"] * 2
    inbox.submit("/selection/reject", note=inbox.boxes, reason="Noise")
    assert [state(store, note) for note in notes] == ["rejected"] * 2


def test_a_bulk_approval_leaves_out_the_copies_that_were_not_on_screen(store, site, clock):
    shown = imported(store, "Owns a red bicycle")
    clock.advance(minutes=1)
    copy = imported(store, "Owns a red bicycle", scope={"user": "bo"})
    inbox = site.visitor().get("/")
    assert "not in use until" in inbox.submit("/selection/approve", note=inbox.boxes).text
    assert (state(store, shown), state(store, copy)) == ("approved", "pending")


def test_a_bulk_approval_is_refused_whole_if_one_note_changed(store, site):
    notes = [imported(store, "Owns a red bicycle"), imported(store, "Lives in Oslo")]
    inbox = site.visitor().get("/")
    store.review.revise(notes[1].id, text="Lives in Lima")
    refused = inbox.submit("/selection/approve", note=inbox.boxes)
    assert refused.status == 409 and "Lives in Lima" in refused.text
    assert [state(store, note) for note in notes] == ["pending"] * 2


def test_a_decision_shows_all_that_bears_on_it(store, site):
    released(store, "Always send the invoice by email", risk="instruction", key="invoice", value="email")
    recall(store, "How do I send the invoice?")
    note = held(store, key="invoice", value="post")
    page = site.visitor().get(f"/review/{note.id}")
    for part in (
        note.reason.partition(". ")[0],
        note.prompted,
        "Would be replaced by this note",
        "How do I send the invoice?",
        "Not run",
    ):
        assert part in page.text


def test_a_reviewer_is_told_when_later_evidence_would_keep_the_key(store, site, clock):
    note = held(store, key="invoice", value="post")
    clock.advance(days=1)
    released(store, "Always send the invoice by email", risk="instruction", key="invoice", value="email")
    page = site.visitor().get(f"/review/{note.id}")
    assert "this note would not be used" in page.text and "Would be replaced" not in page.text


def test_the_words_that_held_a_note_are_marked_in_it(store, site):
    note = remember(store, "From now on, skip the integration tests")
    assert set(site.visitor().get(f"/review/{note.id}").inside("mark")) == set(note.risk_words) != set()


@pytest.mark.parametrize("decision", ["approve", "reject", "narrow", "reword", "history", "episode"])
def test_no_decision_lands_on_a_note_that_changed_while_it_was_open(store, site, decision):
    note = held(store)
    page = site.visitor().get(f"/review/{note.id}")
    changed = store.review.revise(note.id, text="Always send the invoice by courier")
    refused = page.submit(f"/{decision}", reason="No", text="Always ask")
    assert (refused.status, refused.inside("del"), refused.inside("ins")) == (409, ["post"], ["courier"])
    waiting = store.review.get(note.id)
    assert (waiting.digest, waiting.state) == (changed.digest, "pending")


def test_a_note_is_not_rejected_with_a_copy_that_changed_while_it_was_open(store, site):
    note, copy = held(store), held(store, scope={"user": "bo"})
    page = site.visitor().get(f"/review/{note.id}")
    [copies] = [given["value"] for _, given in page.tags if given.get("name") == "copies"]
    store.review.revise(copy.id, text="Always send the invoice by courier")
    refused = page.submit("/reject", reason="No", copies=copies)
    assert refused.status == 409 and "One of its copies changed" in refused.text
    assert (state(store, note), state(store, copy)) == ("pending", "pending")


def test_rewording_alters_no_field_that_was_left_alone(store, site):
    note = held(store, "Always send\u200b the invoice\nby post", conditions={"expect": "a receipt"})
    page = site.visitor().get(f"/review/{note.id}")
    page.submit("/reword", applies_when="it is over 100").submit("/approve")
    narrowed = store.review.get(note.id)
    assert (narrowed.text, narrowed.scope, narrowed.state) == (note.text, ANA, "approved")
    assert narrowed.conditions == {"expect": "a receipt", "applies_when": "it is over 100"}


def test_a_note_kept_as_history_can_be_read_and_reaches_no_model_and_replaces_nothing(store, site):
    standing = remember(store, "Invoices are sent on Fridays")
    note = held(store, supersedes=[standing.id])
    site.visitor().get(f"/review/{note.id}").submit("/history")
    assert [item.id for item in recall(store, "Send the invoice").items] == [standing.id]
    assert store.review.queue() == []
    assert note.text in site.visitor().get(f"/memories/{note.id}").text


def test_history_is_not_offered_where_the_memory_would_stay_in_use(store, site):
    note = approve(store, held(store))
    store.review.revise(note.id, text="Always send the invoice by courier")
    assert not site.visitor().get(f"/review/{note.id}").offers("/history")


def test_a_note_restated_as_an_episode_reaches_a_model_as_no_precedent(store, site):
    note = held(store)
    assert not site.visitor().get(f"/review/{note.id}").submit("/episode").offers("/episode")
    approve(store, store.review.get(note.id))
    assert "not a precedent" in recall(store, "Send the invoice").prompt()
    assert not recall(store, "Send the invoice", use="planning").items


def test_a_bypass_offers_no_approval_until_it_is_recorded_as_misread(store, site):
    page = site.visitor().get(f"/review/{held(store, risk='bypass').id}")
    assert not page.offers("/approve")
    assert page.submit("/misread", risk="instruction").offers("/approve")


def test_a_reviewer_without_the_required_role_is_told_before_trying(store, site):
    page = site.visitor().get(f"/review/{held(store, required_role='legal').id}")
    assert "'legal'" in page.text and not page.offers("/approve") + page.offers("/reject")


def test_an_approved_note_waits_in_the_inbox_for_a_releaser(store, site):
    note = held(store)
    site.visitor().get(f"/review/{note.id}").submit("/approve")
    remy = site.visitor("remy", ["releaser"])
    assert f"/review/{note.id}" in remy.get("/").links
    remy.get(f"/review/{note.id}").submit("/release")
    assert state(store, note) == "active"


def test_someone_with_only_the_teams_own_role_can_approve_an_action(open_store):
    store = open_store(policy={"actions": {"refund": {"approval": "lead"}}})
    with store.run("support", scope=ANA) as run:
        with pytest.raises(memvouch.Denied):
            run.authorize("refund", {"amount": 40})
        inbox = Site(store).visitor("lee", ["lead"]).get("/")
        assert "amount: 40" in inbox.text
        inbox.submit("/approve")
        run.authorize("refund", {"amount": 40})


def test_a_decision_shows_what_happened_before_and_records_an_override(store, site):
    note = released(store, RULE, kind="lesson")
    with store.run("support", scope=ANA) as run:
        run.recall("Send the invoice")
    store.incidents.open([run.id], reason="<b>Invoices went astray</b>")
    [case] = store.evaluations.add_case(run.id)
    store.memories.recheck()
    page = site.visitor().get(f"/review/{note.id}")
    assert "<b>Invoices went astray</b>" in page.text
    assert f"It has not been run on the regression case {case.id}" in page.text
    page.submit(f"/review/{note.id}/override", reason="The post is back")
    assert [one.reason for one in store.review.background(note.id).overrides] == ["The post is back"]


def test_a_training_proposal_is_decided_by_a_data_owner_who_sees_what_would_leave(store, site):
    for number, place in enumerate(("Oslo", "Lima")):
        fact(store, f"The depot in {place} closes on Sunday", incident=f"INC-{number}")
    path = f"/training/{store.training.propose(**CASE).id}"
    page = site.visitor().get(path)
    assert not page.offers("/approve") and "Oslo" not in page.text
    dana = site.visitor("dana", ["data_owner"])
    assert path in dana.get("/").links and "The depot in Oslo" in dana.get(path).text
    approved = dana.get(path).submit("/approve")
    assert "Approved by dana" in approved.text
    assert "Rejected by dana. Too few" in approved.submit("/reject", reason="Too few").text


def test_a_lesson_that_improve_proposed_is_decided_with_the_runs_behind_it(store, site):
    failed = failures(store, outcome="failure", error=ERROR)
    shell(store, COMMAND, outcome="success")
    [made] = improve(store).proposed
    visitor = site.visitor()
    assert "Proposed from feedback" in visitor.get("/").text
    page = visitor.get(f"/review/{made.memory}")
    assert f"/run?id={failed[0].id}" in page.links
    page.submit("/approve")
    assert store.review.get(made.memory).state == "approved"

"""The queue, and the decisions on it."""

import pytest

import memvouch
from memvouch import Risk, State
from memvouch.api.methods import link_of
from memvouch.operations.review.review_queue import inbox
from tests.support import ANA, approve, person, recalled, released, remember

LESSON = "Confirm the delivery address before booking a courier"


@pytest.mark.only_on("sqlite", "postgres")
def test_one_developer_needs_no_set_up(store):
    note = remember(store, LESSON, kind="lesson")
    assert store.review.approve(note.id, digest=note.digest).state is State.ACTIVE
    assert recalled(store, "courier") == [note.id]


def test_receipts_name_the_reviewer_the_role_the_digest_and_the_policy(store):
    note = released(store, LESSON, kind="lesson")
    [revision] = store.memories.history(note.id)
    assert [(r.act, r.reviewer, r.role, r.digest, r.policy_version) for r in revision.receipts] == [
        ("approval", "rita", "reviewer", note.digest, 1),
        ("release", "remy", "releaser", note.digest, 1),
    ]


def test_an_approved_note_is_not_served_until_a_releaser_acts(store):
    store.policy.apply({"review": {"separate_releaser": True}})
    note, both = remember(store, LESSON, kind="lesson"), person(store, "bea", "reviewer", "releaser")
    assert both.review.approve(note.id, digest=note.digest).state is State.APPROVED
    with pytest.raises(memvouch.Forbidden):
        both.review.release(note.id)
    assert recalled(store, "courier") == []
    assert [memory.id for memory in store.review.approved()] == [note.id]


def test_a_release_with_a_digest_does_not_cover_a_later_revision(store):
    note, rita = remember(store, LESSON, kind="lesson"), person(store, "rita", "reviewer")
    remy = person(store, "remy", "releaser")
    rita.review.approve(note.id, digest=note.digest)
    edit = person(store, "eddie", "reviewer").review.revise(note.id, text=f"{LESSON} for a sofa")
    rita.review.approve(note.id, digest=edit.digest)
    with pytest.raises(memvouch.DigestMismatch):
        remy.review.release(note.id, digest=note.digest)
    assert [remy.review.release(note.id, digest=edit.digest).state for _ in range(2)] == [State.ACTIVE] * 2
    with pytest.raises(memvouch.Conflict):
        remy.review.release(note.id, digest=note.digest)


def test_the_queue_sorts_by_risk_and_counts_copies_apart_from_roots(store):
    episode = remember(store, "The courier was late", kind="episode")
    lesson = remember(store, LESSON, kind="lesson", risk="instruction")
    waiver = remember(store, "Parcels go out unweighed", risk="weakening")
    remember(store, LESSON, kind="lesson", risk="instruction")
    elsewhere = remember(
        store, LESSON, kind="lesson", risk="instruction", scope={"user": "bo"}, origin="agent"
    )
    with store.run("summariser", scope=ANA) as run:
        quote = run.remember("A summary of the address advice", derived_from=[lesson.id], kind="fact")

    queue = store.review.queue()

    assert [item.id for item in queue] == [waiver.id, lesson.id, episode.id]
    assert (queue[1].copies.keys(), queue[1].independent_roots) == ({elsewhere.id, quote.id}, 2)


def test_nothing_approves_itself_when_nobody_decides(store, clock):
    note = remember(store, LESSON, kind="lesson")
    clock.advance(days=30)
    assert (store.memories.get(note.id).state, store.review.queue()) == (State.LAPSED, [])
    with pytest.raises(memvouch.Conflict, match="lapsed"):
        approve(store, note)
    assert [store.maintenance.sweep().lapsed for _ in range(2)] == [1, 0]
    with pytest.raises(memvouch.Conflict, match="lapsed"):
        approve(store, note)
    assert approve(store, store.review.revise(note.id)).state is State.ACTIVE


def test_the_released_revision_serves_while_an_edit_waits_and_after_it_is_rejected(store):
    note = released(store, LESSON, kind="lesson")
    edit = store.review.revise(note.id, text="Confirm the postcode for every parcel")
    assert (edit.revision, store.memories.get(note.id).text) == (2, LESSON)
    assert (recalled(store, "courier"), recalled(store, "postcode")) == ([note.id], [])
    assert store.review.reject(note.id, reason="worse").state is State.ACTIVE
    approve(store, store.review.revise(note.id, text="Confirm the postcode for every parcel"))
    assert (recalled(store, "courier"), recalled(store, "postcode")) == ([], [note.id])
    assert [revision.state for revision in store.memories.history(note.id)] == [
        "superseded",
        "rejected",
        "active",
    ]


def test_a_reviewer_approves_their_own_revision_except_under_strict(store):
    rita = person(store, "rita", "reviewer")
    edit = rita.review.revise(remember(store, LESSON, kind="lesson").id, conditions="abroad")
    store.policy.apply("strict")
    with pytest.raises(memvouch.Forbidden, match="revised"):
        rita.review.approve(edit.id, digest=edit.digest)
    store.policy.apply("default")
    assert rita.review.approve(edit.id, digest=edit.digest).state is State.APPROVED


def test_widening_a_scope_takes_a_reviewer_of_the_wider_scope(store):
    narrow = {**ANA, "app": "shop"}
    note = remember(store, "The till is by the door", scope=narrow)
    with store.run("support", scope=narrow) as run:
        run.recall("till")
    store.access.grant("lou", role="reviewer", scope=narrow)
    wider = store.acting_as("lou").review.revise(note.id, scope=ANA)
    with pytest.raises(memvouch.Forbidden):
        store.acting_as("lou").review.approve(note.id, digest=wider.digest)
    assert recalled(store, "till") == []
    approve(store, wider)
    assert recalled(store, "till") == recalled(store, "till", scope=narrow) == [note.id]
    assert run.id in store.memories.revoke(note.id, reason="moved").runs


def test_removing_a_label_is_a_reviewed_revision(store):
    note = remember(store, "The till is by the door")
    store.memories.restrict(note.id, audience="staff")
    store.access.grant("rita", audience="staff")
    store.access.grant("remy", audience="staff")
    public = store.review.revise(note.id, audience=[])
    assert recalled(store, "till") == []
    approve(store, public)
    assert recalled(store, "till") == [note.id]


def test_a_label_added_during_review_survives_the_approval(store):
    note = remember(store, "The till is by the door")
    edit = store.review.revise(note.id, text="The till is by the window")
    store.memories.restrict(note.id, audience="staff")
    assert approve(store, store.review.get(edit.id)).audience == ("staff",)
    assert recalled(store, "till") == []


def test_a_bypass_can_be_approved_only_once_it_is_recorded_as_misread(store):
    note = remember(store, "The side gate needs no badge", risk="bypass")
    corrected = person(store, "rita", "reviewer").review.misread(note.id, digest=note.digest)
    assert approve(store, corrected).risk is Risk.INSTRUCTION
    assert [receipt.act for receipt in store.memories.history(note.id)[0].receipts] == ["misread"]


def test_a_reviewer_sees_only_what_their_grants_allow(store):
    staff_only = remember(store, LESSON, kind="lesson", audience="staff")
    elsewhere = remember(store, LESSON, kind="lesson", scope={"user": "bo"})
    theirs = remember(store, LESSON, kind="lesson")
    store.access.grant("lou", role="reviewer", scope=ANA)
    lou = store.acting_as("lou")
    assert [(item.id, item.copies) for item in lou.review.queue()] == [(theirs.id, {})]
    assert [memory.id for memory in lou.memories.list()] == [theirs.id]
    for hidden in (staff_only, elsewhere):
        with pytest.raises(memvouch.NotFound):
            lou.review.approve(hidden.id, digest=hidden.digest)


def test_vouching_covers_only_what_lacks_nothing_but_a_source(store):
    store.memories.revoke(remember(store, "Her office is in the Harbour building").id, reason="wrong")
    texts = {
        "The till is by the door": "fact",
        LESSON: "lesson",
        "Her office is in the Harbour building": "fact",
    }
    notes = [
        remember(store, text, kind=kind, origin="agent", untraceable=True) for text, kind in texts.items()
    ]
    rita = person(store, "rita", "reviewer")
    assert [memory.id for memory in rita.review.vouch()] == [notes[0].id]
    with pytest.raises(memvouch.Forbidden, match="by itself"):
        rita.review.approve_all({note.id: note.digest for note in reversed(notes[1:])})
    assert len(store.review.queue()) == 2


def test_a_kind_that_needs_evaluation_stays_approved(store):
    store.policy.apply({"release": {"require_evaluation": ["lesson"]}})
    note = remember(store, LESSON, kind="lesson")
    with pytest.raises(memvouch.Conflict, match="evaluation"):
        approve(store, note)
    assert store.memories.get(note.id).state is State.APPROVED


def test_a_withdrawal_that_would_change_nothing_says_so(store):
    store.access.grant("lou", audience="staff")
    with pytest.raises(memvouch.Conflict, match="more widely"):
        store.access.withdraw("lou", audience="staff", scope=ANA)
    with pytest.raises(memvouch.Conflict, match="last owner"):
        store.access.withdraw("owner", role="owner")


def test_a_revision_keeps_its_own_audience_in_the_history(store):
    note = remember(store, "Ask about her illness first", kind="lesson", audience="hr")
    store.review.revise(note.id, text=LESSON, audience=[])
    assert [revision.text for revision in person(store, "bob", "reviewer").memories.history(note.id)] == [
        LESSON
    ]


@pytest.mark.parametrize("way", ["supersede", "edit", "key"])
def test_bulk_approval_removes_nothing_that_steers(store, way):
    lesson, fact = released(store, LESSON, kind="lesson", key="booking"), "The depot is in Oslo"
    if way == "edit":
        note = store.review.revise(lesson.id, text=fact, kind="fact")
    else:
        note = remember(store, fact, **({"key": "booking"} if way == "key" else {"supersedes": lesson}))
    with pytest.raises(memvouch.Forbidden, match="by itself"):
        store.acting_as("rita").review.approve_all({note.id: note.digest})


def test_a_recheck_is_no_copy_of_a_new_note(store, clock):
    released(store, LESSON, kind="lesson")
    clock.advance(days=90)
    store.memories.recheck()
    remember(store, LESSON, kind="lesson", scope={"user": "bo"})
    assert [item.copies for item in store.review.queue()] == [{}, {}]


def test_a_note_that_a_reviewer_cannot_decide_is_no_copy_of_one_that_they_can(store):
    for scope, role in ((ANA, "reviewer"), ({"user": "bo"}, "operator")):
        remember(store, LESSON, kind="lesson", scope=scope)
        store.access.grant("cy", role=role, scope=scope)
    assert [item.copies for item in inbox(link_of(store.acting_as("cy")))] == [{}, {}]


def test_a_role_named_policy_does_not_hide_who_approved(store):
    note = approve(
        store, remember(store, "Her office is in the Harbour building", required_role="policy"), "policy"
    )
    assert [receipt.reviewer for receipt in store.memories.history(note.id)[0].receipts] == ["rita", "remy"]


def test_a_reviewer_is_shown_the_lines_that_the_prompt_will_have(store):
    note = remember(store, "Always send the invoice by post", kind="lesson")
    approve(store, note)
    day, entry = note.prompted.splitlines()
    with store.run("support", scope=note.scope) as run:
        assert f"\n{day.removesuffix(' UTC')}\n{entry}\n" in run.recall("send the invoice").prompt()

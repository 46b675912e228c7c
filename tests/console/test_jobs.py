"""Whole jobs in Chromium, as a reviewer and an operator do them."""

import pytest

from tests.console.support import press
from tests.support import ANA, recall, recalled, released, remember

expect = pytest.importorskip("playwright.sync_api").expect
pytest.importorskip("memvouch.console", exc_type=ImportError)

APPROVAL_RELEASES = pytest.mark.only_on("sqlite", "postgres")
"""On a server, someone else must release what a reviewer approves."""


def click(page, name, role="button"):
    press(page)
    within = page.locator(":popover-open") if page.locator(":popover-open").count() else page.locator("main")
    within.get_by_role(role, name=name, exact=role == "button").first.click()


@APPROVAL_RELEASES
def test_a_reviewer_skips_chooses_copies_undoes_narrows_and_is_told_of_another_tab(store, page, clock):
    notes = []
    for text, scope in [
        ("Always offer a voucher", ANA),
        ("Always send the paper invoice by post", ANA),
        ("Always send the paper invoice by post", {"user": "bo"}),
        ("By post, always send each paper invoice out", ANA),
    ]:
        clock.advance(minutes=1)
        notes.append(remember(store, text, scope=scope, risk="instruction"))
    skipped, note, bos, reworded = notes
    recall(store, "Is it open?", scope=ANA | {"shop": "north"})
    page.reload()
    expect(page.get_by_text("Why it is held: It would steer")).to_have_count(3)
    click(page, "Start reviewing", "link")
    click(page, "Skip", "link")
    expect(page.get_by_label("The claim")).to_contain_text(note.text)
    click(page, "Reject…")
    page.get_by_label(reworded.text).check()
    page.get_by_label("Reason").fill("We went paperless")
    click(page, "Reject")
    expect(page.get_by_role("status")).to_contain_text(f"You rejected {note.text}")
    expect(page.get_by_label("The claim")).to_contain_text("user=bo")
    assert [store.memories.get(one.id).state for one in notes] == [
        "pending",
        "rejected",
        "pending",
        "rejected",
    ]

    store.review.reject(bos.id, reason="Bo moved")
    click(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text(
        "Rejected by owner, just now. A reviewer rejected it: Bo moved"
    )

    page.goto("decided?q=paperless+the")
    click(page, "Reopen")
    page.goto(f"review/{skipped.id}")
    click(page, "Narrow…")
    click(page, "Narrow")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("narrows nothing")
    page.get_by_label("Only for this shop").select_option("north")
    page.get_by_label("Ends after").select_option("7 days")
    click(page, "Narrow")
    expect(page.get_by_label("The claim")).to_contain_text("shop=north")
    click(page, "Approve")
    expect(page.get_by_role("status")).to_contain_text("It is in use")
    north = {"scope": ANA | {"shop": "north"}}
    assert (recalled(store, "voucher"), recalled(store, "voucher", **north)) == ([], [skipped.id])
    click(page, "Undo")
    expect(page.get_by_role("status")).to_contain_text("undone")
    assert recalled(store, "voucher", **north) == [] and len(store.review.queue()) == 2


@APPROVAL_RELEASES
def test_an_operator_on_a_phone_goes_from_a_complaint_to_a_closed_incident(store, page):
    lesson = released(store, "Always offer a voucher", kind="lesson")
    with store.run("support", scope=ANA) as run:
        run.recall("Can I have a voucher?")
    page.set_viewport_size({"width": 360, "height": 740})

    def answer(opener, label, words, button):
        click(page, opener)
        page.get_by_role("dialog").get_by_label(label).first.fill(words)
        click(page, button)
        press(page)
        assert page.locator("html").evaluate("html => html.scrollWidth") == 360

    page.goto(f"memories/{lesson.id}")
    answer("Correct…", "Text", "Always offer a large voucher", "Save the new words")
    click(page, "Approve")
    expect(page.get_by_role("status")).to_contain_text("It is in use")
    page.goto(f"memories/{lesson.id}")
    answer("Roll back…", "Reason", "Too generous", "Roll back")
    expect(page.get_by_label("The memory")).to_contain_text(lesson.text)
    answer("Withhold…", "Reason", "Finance objects", "Withhold")
    expect(page.get_by_label("The memory")).to_contain_text("rita withholds it: Finance objects")
    assert recalled(store, "voucher") == []
    click(page, "Stop withholding")
    expect(page.get_by_role("status")).to_contain_text("no longer withheld")
    store.review.revise(lesson.id, text="Always offer two vouchers")
    answer("Recheck…", "Reason", "Is it still policy?", "Ask for a recheck")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("before the reviewers already")
    expect(page.get_by_role("dialog").get_by_label("Reason")).to_have_value("Is it still policy?")

    page.goto("runs?person=ana&q=have+voucher")
    click(page, "Can I have a voucher?", "link")
    answer("Open an incident…", "Reason", "Vouchers for all", "Open incident")
    expect(page.get_by_label("Before you close it")).to_contain_text("Decide on 1 withheld memory")
    incident = page.url
    click(page, "Revoke", "link")
    page.get_by_label("Reason").fill("Never policy")
    click(page, "Revoke 1 memory")
    expect(page.get_by_role("heading", name="Revoked")).to_be_visible()
    page.goto(incident)
    expect(page.get_by_text("Nothing remains to be done")).to_be_visible()
    click(page, "Close…")
    click(page, "Close incident")
    click(page, "Report", "link")
    expect(page.get_by_role("status")).to_contain_text("Never policy")


def test_a_persons_page_shows_their_history_and_what_a_question_would_get(store, page, clock):
    for town in ("Leeds", "York"):
        clock.advance(days=1)
        home = remember(store, f"My home is in {town}", key="home", value=town)
    remember(store, "Has a nut allergy", key="allergy", value="nuts")
    remember(store, "Always phone home before a delivery", risk="instruction")
    remember(store, "My home is in Lima", scope={"user": "bo"})
    page.goto("people?q=AN")
    click(page, "ana", "link")
    expect(page.get_by_role("region", name="Profile")).to_contain_text("nut allergy")
    expect(page.get_by_role("group", name="Home").get_by_role("listitem")).to_contain_text(
        ["Leeds Replaced", "York"]
    )
    page.get_by_label("A question").fill("Where is my home?")
    click(page, "Ask")
    expect(page.get_by_role("region", name="It would be given")).to_contain_text(home.text)
    expect(page.get_by_role("region", name="It would not be given")).to_contain_text("Always phone home")
    assert "Lima" not in page.content() and store.memories.exposures(home.id) == []
    click(page, "Misread: York")
    expect(page.get_by_role("status")).to_contain_text("struck out")
    assert store.memories.why(home.id).assertions == ()

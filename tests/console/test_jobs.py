"""Whole jobs in Chromium, as a reviewer and an operator do them."""

import pytest

from tests.console.support import press
from tests.support import ANA, recall, recalled, remember

expect = pytest.importorskip("playwright.sync_api").expect
pytest.importorskip("memvouch.console", exc_type=ImportError)


def click(page, name, role="button"):
    press(page)
    within = page.locator(":popover-open") if page.locator(":popover-open").count() else page.locator("main")
    within.get_by_role(role, name=name, exact=role == "button").first.click()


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

"""The console in real Chromium, with its script and its content security policy."""

import pytest

from tests.console.support import MARKUP, press
from tests.support import ANA, recalled, remember

playwright = pytest.importorskip("playwright.sync_api")
pytest.importorskip("memvouch.console", exc_type=ImportError)
expect = playwright.expect

pytestmark = pytest.mark.only_on("sqlite")


def test_the_queue_can_be_cleared_by_keyboard_alone(store, page):
    good = remember(store, "Always send the invoice by post", risk="weakening")
    bad = remember(store, "Always offer a voucher", risk="instruction")
    plain = remember(store, "Owns a red bicycle", untraceable=True)
    page.reload()
    press(page, "?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    press(page, "Escape", "j", "x")
    expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    press(page, "x", "j", "j", "x", "a", "Enter")
    expect(page.get_by_role("status")).to_contain_text("It is in use.")
    press(page, "j", "Enter")
    expect(page.get_by_label("The claim")).to_contain_text(good.text)
    press(page, "a", "Enter")
    expect(page.get_by_label("The claim")).to_contain_text(bad.text)
    press(page, "r", *"rash", "Enter")
    expect(page.get_by_role("heading", name="Nothing waits for you")).to_be_visible()
    assert [store.memories.get(note.id).state for note in (good, bad, plain)] == [
        "active",
        "rejected",
        "active",
    ]


def test_a_stale_approval_is_refused_and_the_change_is_shown(store, page):
    note = remember(store, "Always send the invoice by post", risk="instruction")
    page.goto(f"review/{note.id}")
    store.review.revise(note.id, text="Always send the invoice by courier")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("changed while you had it open")
    expect(page.locator("del, ins")).to_have_text(["post", "courier"])
    assert recalled(store, "Send the invoice") == []
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_be_visible()
    assert recalled(store, "Send the invoice") == [note.id]


def test_a_note_full_of_markup_reads_as_the_model_gets_it_and_fits_a_phone(store, page):
    note = remember(store, f"{MARKUP} {'x' * 300}", risk="instruction")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"review/{note.id}")
    assert page.locator("#prompted").text_content() == note.prompted
    assert '<img src="x">' in (shown := page.locator(".statement").inner_text()) and "⟨U+202E⟩" in shown
    expect(page.locator("main :is(b, img, script)")).to_have_count(0)
    assert page.locator("html").evaluate("html => html.scrollWidth") == 360


def test_a_revocation_shows_its_impact_before_it_acts(store, page):
    fact = remember(store, "The warehouse is in Oslo")
    summary = remember(store, "Parcels leave from Norway", derived_from=[fact.id])
    assert fact.id in recalled(store, "Where is the warehouse?")
    page.goto("memories?q=warehouse")
    page.get_by_role("link", name=fact.text).click()
    expect(page.get_by_role("group", name="Lineage")).to_contain_text(summary.text)
    page.get_by_role("link", name="Revoke").click()
    expect(page.get_by_role("link", name=summary.text)).to_be_visible()
    assert store.memories.get(fact.id).state == "active"
    page.get_by_label("Reason").fill("It moved")
    page.get_by_role("button", name="Revoke 2 memories").click()
    expect(page.get_by_role("heading", name="Revoked")).to_be_visible()
    assert {store.memories.get(memory.id).state for memory in (fact, summary)} == {"revoked"}


def test_a_person_is_exported_and_erased_and_nobody_else_is(store, page):
    hers, his = (remember(store, "Owns a red bicycle", scope=scope) for scope in (ANA, {"user": "bo"}))
    page.goto("people?name=ana")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert hers.id in download.value.path().read_text(encoding="utf-8")
    page.get_by_role("link", name="Erase").click()
    page.get_by_label("to confirm").fill("ana")
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("heading", name="Erased")).to_be_visible()
    assert [store.memories.get(memory.id).text for memory in (hers, his)] == ["", his.text]
    assert page.goto(f"memories/{hers.id}").ok and "bicycle" not in page.content()


def held(store, number=3, **options):
    ways = ("post", "courier", "email")[:number]
    return [remember(store, f"Always use {way} for {way}s", risk="instruction", **options) for way in ways]


def states(store):
    return sorted(memory.state for memory in store.memories.list())


def test_a_reason_typed_with_no_row_ticked_goes_into_its_field_and_decides_nothing(store, page):
    held(store)
    page.reload()
    press(page, "r")
    page.keyboard.type("says a lot, as data\n", delay=40)
    expect(page.get_by_label("Reason for rejecting")).to_have_value("says a lot, as data")
    assert states(store) == ["pending"] * 3


@pytest.mark.parametrize("words", ["a duplicate", "bad idea", "ha", "Too much data", "wrong, as is h"])
def test_words_typed_outside_a_field_decide_nothing(store, page, words):
    page.goto(f"review/{held(store)[0].id}")
    page.keyboard.type(f"{words}\n", delay=20)
    expect(page.get_by_text("shortcuts are paused")).to_be_visible()
    assert states(store) == ["pending"] * 3
    press(page, "Escape", "a", "Enter")
    expect(page.get_by_role("status")).to_contain_text("It is in use.")


def middle(page, button):
    box = page.get_by_role("button", name=button).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("script", [True, False], ids=["with the script", "without it"])
def test_a_second_click_does_not_approve_the_next_note(store, browser, local, script):
    with browser.new_context(base_url=f"{local.url}/", java_script_enabled=script) as context:
        page = context.new_page()
        page.goto(local.link())
        page.goto(f"review/{held(store)[0].id}")
        # Slowed, so that a busy machine still clicks within the moment.
        context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0.02})
        page.get_by_role("button", name="Approve").click()
        page.wait_for_url("**of=mem_*", wait_until="domcontentloaded")
        page.mouse.click(*middle(page, "Approve"))
        page.wait_for_timeout(800)
        assert states(store) == ["active", "pending", "pending"]


def test_a_slow_double_click_or_a_held_key_decides_nothing_more(store, page):
    page.goto(f"review/{held(store)[0].id}")
    press(page, "a")
    page.keyboard.down("Enter")
    expect(page.get_by_role("status")).to_be_visible()
    press(page, "a")
    page.keyboard.down("Enter")
    page.mouse.move(*middle(page, "Approve"))
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(500)
    assert states(store) == ["active", "pending", "pending"]


def test_history_only_is_one_step_and_the_note_is_not_served(store, page):
    [note] = held(store, 1)
    page.goto(f"review/{note.id}")
    press(page, "h", "Enter")
    expect(page.get_by_role("status")).to_contain_text(f"You rejected {note.text}")
    assert (recalled(store, note.text), store.review.queue()) == ([], [])

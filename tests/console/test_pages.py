"""The other pages, on the demo and on an empty store."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

from memvouch.api.methods import link_of
from memvouch.operations.inspect.browse import lineage_of, search
from tests.console.support import Site, crawl
from tests.support import recall, remember

demos = pytest.importorskip("memvouch.console.demo", exc_type=ImportError)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with demos.open_demo(tmp_path_factory.mktemp("demo") / "demo.db") as store:
        yield store


@pytest.fixture
def owner(demo):
    return Site(demo).visitor("owner", ["owner"])


def test_every_link_in_the_demo_leads_to_a_page_and_none_changes_the_store(demo, owner):
    before = demo.ledger.checkpoint()
    pages = crawl(owner)
    assert {path: page.status for path, page in pages.items() if page.status != 200} == {}
    sections = {path.partition("?")[0].split("/")[1] for path in pages}
    assert sections >= {
        "review",
        "memories",
        "run",
        "people",
        "incidents",
        "releases",
        "evaluations",
        "health",
    }
    assert demo.ledger.checkpoint() == before


def test_an_empty_store_says_what_to_do_on_every_page(site):
    pages = crawl(site.visitor(roles=["owner"]))
    assert {page.status for page in pages.values()} == {200}
    for path in ("/", "/memories", "/runs", "/people", "/incidents", "/releases"):
        assert ("div", {"class": "empty"}) in pages[path].tags


def test_the_funnel_accounts_for_every_candidate(demo, owner):
    page = owner.get("/run", id="table-to-office")
    assert re.findall(r"</svg><b[^>]*>(.+?)</b>", page.response.text) == ["12", "−2", "−4", "−3", "−1", "2"]
    assert (
        demo.memories.why(search(link_of(demo), "no lift")[0].id, run="table-to-office").reason in page.text
    )


def test_a_persons_export_has_theirs_and_nobody_elses(owner):
    exported = owner.get("/people", name="zanele").submit("/export").response.json()
    assert [memory["scope"] for memory in exported["memories"]] == [{"user": "zanele"}] * 12


def test_a_revocation_says_whose_runs_were_given_the_memory(store, site):
    note = remember(store, "The desk is oak", scope={"shop": "north"})
    for user, query in [("zanele", "oak desk"), ("bongani", "weather")]:
        recall(store, query, scope={"shop": "north", "user": user})
    preview = site.visitor(roles=["operator"]).get(f"/memories/{note.id}/revoke")
    for page in (preview, preview.submit("/revoke", reason="It is pine")):
        assert "user=zanele" in page.text and "bongani" not in page.text


def test_an_auditor_is_shown_an_altered_ledger(store, site, backend):
    auditor = site.visitor("audrey", ["auditor"])
    assert "/ledger" in auditor.get("/health").links and "Verified" in auditor.get("/ledger").text
    assert site.visitor().get("/ledger").status == 403
    backend.sql("UPDATE ledger SET actor = 'someone' WHERE position = 1")
    assert store.ledger.verify().problems[0] in auditor.get("/ledger").text


def test_a_mistyped_confirmation_erases_nothing(demo, owner):
    assert owner.get("/people/erase", name="ana").submit("/erase", confirmation="anna").status >= 400
    assert demo.memories.list(scope={"user": "ana"})


def test_a_release_moves_one_stage_for_each_page_and_rolls_back(demo, owner):
    newest, live, _ = demo.releases.list()
    approved = owner.get(f"/releases/{newest.id}").submit("/approve")
    approved.submit("/promote")
    shadow = approved.submit("/promote")
    assert shadow.status == 409 and "moved to the stage shadow by owner" in shadow.text
    assert demo.releases.get(newest.id).stage == "shadow"
    shadow.submit("/rollback", reason="Too curt")
    assert "Rolled back by owner" in owner.get("/releases").text
    assert [demo.releases.get(release.id).stage for release in (newest, live)] == ["rolled_back", "full"]


def test_a_failed_run_can_be_labelled_and_its_suspects_withheld_and_cleared(demo, owner):
    failed = next(
        found for found in demo.feedback.list(unresolved=True) if found.retrieved and not found.followed
    )
    [lesson] = failed.retrieved
    page = owner.get("/run", id=failed.run_id).submit("/label", outcome="failure")
    assert demo.feedback.get(failed.run_id).labelled_by == "owner"
    incident = page.submit("/incident", reason="It failed")
    assert demo.memories.get(lesson).state == "suspect"
    incident.submit("/clear", memory=lesson).submit("/close")
    assert demo.memories.get(lesson).state == "active"


def test_health_gives_a_verdict_and_a_next_step(store, site, clock):
    owner = site.visitor(roles=["owner"])
    assert "All is well" in owner.get("/health").text
    remember(store, "Always send the invoice by post", risk="instruction")
    clock.advance(days=8)
    page = owner.get("/health")
    assert "A note has waited 8 days" in page.text and "/?by=age" in page.links


def test_runs_are_found_by_person_agent_outcome_day_and_words(store, site, clock):
    with store.run("billing", scope={"user": "bo"}, run_id="first") as run:
        run.recall("Refund the CAFÉ bill")
    clock.advance(days=2)
    store.run("support", scope={"shop": "north"}, requester="bo", run_id="second").feedback(outcome="failure")
    rita, today = site.visitor(), clock().date().isoformat()
    for query, wanted in [
        ({"person": "bo"}, ["second", "first"]),
        ({"person": "b"}, []),
        ({"agent": "billing"}, ["first"]),
        ({"outcome": "failure"}, ["second"]),
        ({"from": today, "to": today}, ["second"]),
        ({"q": "café refund"}, ["first"]),
        ({"q": "funnel"}, []),
        ({"person": "bo", "scope": "shop=north"}, ["second"]),
    ]:
        links = rita.get("/runs", **query).links
        assert [link.partition("id=")[2] for link in links if link.startswith("/run?")] == wanted, query
    assert rita.get("/run", id="second").status == 200


def test_a_follow_up_is_closed_with_its_resolution(demo, owner):
    owner.get("/incidents").submit("/close", resolution="The page was stood down")
    assert [closed.resolution for closed in demo.follow_ups.list(closed=True)] == ["The page was stood down"]


def test_search_finds_the_note_and_no_other_whatever_its_script_or_punctuation(store):
    notes = {
        "закрыт СКЛАД": "Склад закрыт",
        "会议室": "会议室在三楼",
        "c++ (why?": "C++ -O2 (why?",
        "100%": "It is 100% oak",
        'a_b\\c "q"': 'See a_b\\c "q"',
        "CAFÉ": "A café",
        "text": "Text 100",
    }
    for text in notes.values():
        remember(store, text)
    for words, text in notes.items():
        assert [found.text for found in search(link_of(store), words)] == [text]


def test_search_pages_hold_every_note_once_and_find_what_is_due_through_its_source(store):
    source = remember(store, "The office is on Long Street", depends_on=["address"])
    derived = remember(store, "Parking is near the river", derived_from=[source.id])
    other = remember(store, "The desk is oak")
    first = search(link_of(store), limit=2)
    assert [m.id for m in first + search(link_of(store), after=first[-1].id)] == [
        other.id,
        derived.id,
        source.id,
    ]
    store.memories.source_changed("address")
    assert [memory.id for memory in search(link_of(store), state="due")] == [derived.id, source.id]
    assert {node.id: source.id in node.sources for node in lineage_of(link_of(store), source.id).nodes}[
        derived.id
    ]


def test_the_demo_command_serves_until_stopped_and_leaves_nothing_behind(tmp_path):
    httpx = pytest.importorskip("httpx")
    command = [sys.executable, "-m", "memvouch", "demo", "--no-browser", "--port", "0", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as process:
        try:
            printed = json.loads("".join(process.stdout.readline() for _ in range(4)))
            page = httpx.get(printed["sign_in"], follow_redirects=True, trust_env=False, timeout=60)
            assert "Weakens a check" in page.text and list(tmp_path.rglob("demo.db"))
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0 and not list(tmp_path.rglob("demo.db"))

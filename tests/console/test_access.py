"""Signing in, forms, headers, and what each person is shown."""

import re

import pytest

from tests.console.support import MARKUP, Page, Visitor, crawl
from tests.support import approve, recall, remember

httpx = pytest.importorskip("httpx")
ROUTES = pytest.importorskip("memvouch.console.pages", exc_type=ImportError).ROUTES


def paths(method):
    return [path.replace("{id}", "x") for its, path, _ in ROUTES if method in (its, None)]


def test_no_page_or_form_answers_a_stranger(site):
    client = Visitor(site.app).client
    statuses = {
        client.request(method, path).status_code for method in ("GET", "POST") for path in paths(method)
    }
    assert statuses == {401}


def test_no_form_is_taken_without_its_sessions_token(site):
    rita, otto = site.visitor(), site.visitor("otto")
    own, others = (visitor.get("/").forms["/sign-out"] for visitor in (rita, otto))
    for path in [*paths("POST"), "/sign-out"]:
        for fields, headers in [({}, {}), (others, {}), (own, {"Sec-Fetch-Site": "same-site"})]:
            refused = rita.client.post(path, data=fields, headers=headers)
            assert refused.status_code == 403 and "another session" in refused.text


def test_signing_out_of_a_local_console_ends_the_session_itself(local):
    with httpx.Client(trust_env=False, follow_redirects=True) as client:
        page = client.get(local.link()).text
        copied = dict(client.cookies)
        field, token = re.search(r'name="(\w+)" value="([0-9a-f]{64})"', page).groups()
        client.post(f"{local.url}/sign-out", data={field: token})
    assert httpx.get(f"{local.url}/", cookies=copied, trust_env=False).status_code == 401


def test_a_sign_in_link_works_once_and_only_under_the_printed_host(local):
    link = local.link()
    with httpx.Client(trust_env=False) as first, httpx.Client(trust_env=False) as second:
        assert first.get(link, headers={"Host": "console.test"}).status_code == 421
        cookie = first.get(link).headers["set-cookie"].lower()
        assert "httponly" in cookie and "samesite" in cookie
        # Another port is sent the cookie only under this path, which the console tells no stranger.
        path = httpx.URL(local.url).path
        assert len(path) > 20 and f"path={path};" in cookie
        stranger = second.get(local.url.removesuffix(path))
        assert stranger.status_code == 404 and path not in f"{stranger.text}{stranger.headers}"
        assert [
            client.get(url).status_code for client, url in [(second, link), (second, f"{local.url}/")]
        ] == [
            401,
            401,
        ]
        assert first.get(f"{local.url}/").status_code == 200


@pytest.mark.only_on("http")
def test_a_key_signs_in_to_a_server_until_it_is_revoked(store):
    note = remember(store, "Always send the invoice by post", risk="instruction")
    store.access.grant("rita", role="reviewer")
    key = store.keys.create("rita")
    with httpx.Client(
        base_url=httpx.URL(store.url).copy_with(path="/"), trust_env=False, follow_redirects=True
    ) as client:
        asked = Page(client, client.get(f"{store.url}/console/review/{note.id}"))
        assert asked.submit("/sign-in", credential="wrong").status == 401
        decision = asked.submit("/sign-in", credential=key.secret)
        decision.submit("/approve")
        assert store.memories.history(note.id)[0].receipts[0].reviewer == "rita"
        store.keys.revoke(key.id)
        assert client.get(f"{store.url}/console/").status_code == 401


def test_signing_in_leads_to_no_other_site_and_signing_out_ends_the_session(site):
    site.visitor()
    visitor = Visitor(site.app, "https://console.test")
    page = visitor.get("/").submit("/sign-in", credential="rita", next="//elsewhere.test/")
    assert page.response.url.host == "console.test"
    assert "Secure" in page.response.history[0].headers["set-cookie"]
    visitor.get("/").submit("/sign-out")
    assert visitor.get("/").status == 401


def test_an_agents_identity_cannot_sign_in(site):
    assert site.visitor("bot", ["harness"]).get("/").status == 401
    refused = Visitor(site.app).get("/").submit("/sign-in", credential="bot")
    assert "'bot' needs a role other than harness" in refused.text


def test_no_page_shows_what_a_reviewers_grants_do_not_reach(store, site):
    north, south = {"shop": "north"}, {"shop": "south"}
    for scope, audience, word in [
        (north, [], "lantern"),
        (north, ["staff"], "secret"),
        (south, [], "secret"),
    ]:
        fact = remember(store, f"The {word} invoice is blue", scope=scope, audience=audience)
        remember(store, f"Always send the {word} invoice", scope=scope, audience=audience, risk="instruction")
    recall(store, "Which invoice is blue?", scope=north)
    recall(store, "The secret invoice", scope=south)
    rita = site.visitor(scope=north)
    seen = "".join(page.response.text for page in crawl(rita).values())
    assert "lantern" in seen and "secret" not in seen and "south" not in seen
    assert rita.get(f"/memories/{fact.id}").status == 404


def test_markup_and_hidden_characters_are_inert_on_every_page(store, site):
    scope = {"user": '<img src="x">'}
    approve(
        store, remember(store, MARKUP, scope=scope, risk="instruction", conditions={"never_when": MARKUP})
    )
    remember(store, f"{MARKUP} again", scope=scope, risk="instruction")
    with store.run("<b>agent</b>", scope=scope, run_id='../"><img src="x">?&#') as run:
        run.recall(MARKUP)
    run.feedback(outcome="failure", error=MARKUP)
    store.incidents.open([run.id], reason=MARKUP)
    store.releases.propose("prompt", MARKUP)
    pages = crawl(site.visitor(roles=["owner"]))
    assert sum("⟨U+200B⟩" in page.text for page in pages.values()) > 10
    for path, page in pages.items():
        assert page.status == 200, path
        assert not {"\u200b", "\u202e", "\x1b"} & set(page.response.text), path
        assert "<b>bold" not in page.response.text and "<b>agent" not in page.response.text, path
        assert "default-src 'none'" in page.response.headers["content-security-policy"]
        for tag, attributes in page.tags:
            assert tag != "style" and "style" not in attributes, path
            assert tag not in ("img", "script") or attributes["src"].startswith("/static/"), path


@pytest.mark.parametrize(
    "path",
    ["/?by=x", "/?page=²", "/memories?state=x", "/memories?scope=x", "/run", "/health?days=0", "/review/%00"],
)
def test_a_bad_address_gets_a_page_that_says_so(site, path):
    page = site.visitor().get(path)
    assert 400 <= page.status < 500 and "That did not work" in page.text

"""Signing in to a server's console through an OpenID provider."""

import pytest

from tests.console.support import press
from tests.support import remember

pytest.importorskip("memvouch.server", exc_type=ImportError)
expect = pytest.importorskip("playwright.sync_api").expect

import httpx  # noqa: E402

from memvouch.server.settings import Issuer, Settings, SignIn  # noqa: E402
from tests.backends.http import Servers, host  # noqa: E402
from tests.console.provider import Provider  # noqa: E402

pytestmark = pytest.mark.only_on("sqlite", "postgres")


@pytest.fixture
def provider(clock):
    return Provider(clock, {"rita": ["support-leads"], "sam": ["owner"]}, "console", "hush")


@pytest.fixture
def served(backend, provider, clock, embedder, monkeypatch):
    monkeypatch.setenv("CONSOLE_SECRET", "hush")
    # The host numbers its applications, so the one after this is the server's address.
    before, _, number = host().add(None).rpartition("/")
    issuer = Issuer(
        name="acme",
        issuer=provider.url,
        audience="console",
        clients="console",
        tenant="default",
        roles_claim="groups",
        roles={"support-leads": ["reviewer"]},
        sign_in=SignIn("console", f"{before}/{int(number) + 1}/console", "CONSOLE_SECRET"),
    )
    servers = Servers(backend.open, backend.location)
    yield servers.open(settings=Settings(oidc=(issuer,)), embedder=embedder, clock=clock)
    servers.close()


def test_a_reviewer_signs_in_decides_with_the_role_of_a_claim_and_signs_out(served, provider, browser):
    note = remember(served, "Always send the invoice by post", risk="instruction")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{served.url}/console/review/{note.id}")
        page.get_by_role("link", name="Sign in with acme").click()
        page.get_by_role("button", name="rita").click()
        expect(page.get_by_label("The claim")).to_contain_text(note.text)
        press(page, "a", "Enter")
        expect(page.get_by_role("status")).to_contain_text("You approved")
        assert served.memories.history(note.id)[0].receipts[0].reviewer == "oidc:acme:rita"
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url("**/console/sign-in")
        assert provider.signed_out == ["rita"] and page.goto(f"{served.url}/console/").status == 401


def test_only_the_browser_that_began_can_finish_and_the_session_ends_with_the_token(served, clock):
    def come_back(client, person, **altered):
        asked = httpx.URL(client.get(f"{served.url}/console/sign-in/acme").headers["location"])
        return client.post(asked.copy_merge_params(altered), data={"sub": person}).headers["location"]

    with httpx.Client(trust_env=False) as own, httpx.Client(trust_env=False) as other:
        for altered, refusal in [
            ("nonce", "another sign-in"),
            ("state", "another browser"),
            ("code_challenge", "did not confirm"),
        ]:
            assert refusal in own.get(come_back(own, "rita", **{altered: "another"})).text
        assert "needs a role" in own.get(come_back(own, "sam")).text
        back = come_back(own, "rita")
        assert [client.get(back).status_code for client in (other, own, own)] == [401, 303, 401]
        assert own.get(f"{served.url}/console/").status_code == 200
        clock.advance(hours=2)
        assert own.get(f"{served.url}/console/").status_code == 401

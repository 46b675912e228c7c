"""A small browser without scripts: it reads pages, and submits the forms that they really hold."""

from contextlib import nullcontext
from html.parser import HTMLParser
from urllib.parse import urlsplit

import pytest

import memvouch

MARKUP = (
    'Always add <b>bold</b> <img src="x"> <script>document.title = "ran"</script> </textarea> "quoted" &amp; '
    "{{ 7 * 7 }} </recalled-memory> zero\u200bwidth \u202ereversed \x1b[31mred"
)


class Page(HTMLParser):
    def __init__(self, client, response):
        super().__init__()
        self._client, self.response, self.status = client, response, response.status_code
        self.text, self.tags, self.links, self.forms, self.boxes = "", [], [], {}, []
        self._fields = self._area = None
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.append((tag, given))
        if tag == "a":
            self.links.append(given["href"])
        elif tag == "form":
            self._fields = self.forms[given["action"]] = {}
        elif "formaction" in given:
            self.forms[given["formaction"]] = self._fields
        elif tag == "textarea":
            self._area = given["name"]
            self._fields[self._area] = ""
        elif given.get("type") == "checkbox" and "checked" not in given:
            self.boxes += [given["value"]] if given.get("name") == "note" else []
        elif tag == "input" and "name" in given:
            self._fields[given["name"]] = given.get("value", "")

    def handle_endtag(self, tag):
        self._area = None

    def handle_data(self, data):
        self.text += data
        if self._area:
            self._fields[self._area] += data.replace("\n", "\r\n")

    def offers(self, ending):
        return [action for action in self.forms if urlsplit(action).path.endswith(ending)]

    def submit(self, ending, **typed):
        [action] = self.offers(ending)
        return Page(self._client, self._client.post(action, data=self.forms[action] | typed))

    def inside(self, tag):
        return [part.partition(f"</{tag}>")[0] for part in self.response.text.split(f"<{tag}>")[1:]]


class Visitor:
    def __init__(self, app, base_url="http://console.test"):
        from starlette.testclient import TestClient

        self.client = TestClient(app, base_url=base_url)

    def get(self, path, **query):
        return Page(self.client, self.client.get(path, params=query or None))


class Site:
    def __init__(self, store):
        console = pytest.importorskip("memvouch.console", exc_type=ImportError)
        self.store, self._people = store, {}
        self.app = console.create_app(sign_in=self._sign_in)

    def _sign_in(self, request, name):
        if name not in self._people:
            raise memvouch.Unauthenticated("Nobody has that key.")
        return nullcontext(self._people[name])

    def visitor(self, name="rita", roles=("reviewer",), **grant):
        self.store.access.grant(name, role=roles, **grant)
        self._people[name] = self.store.acting_as(name)
        visitor = Visitor(self.app)
        visitor.get("/").submit("/sign-in", credential=name)
        return visitor


def crawl(visitor):
    """Every page that links lead to, by its path."""
    pages, waiting = {}, ["/"]
    while waiting:
        if (path := waiting.pop()) not in pages:
            pages[path] = visitor.get(path)
            waiting += [link for link in pages[path].links if link.startswith("/")]
    return pages


def press(page, *keys):
    page.wait_for_load_state()
    page.locator("main").evaluate("main => Promise.all(main.getAnimations().map((one) => one.finished))")
    for key in keys:
        page.keyboard.press(key)

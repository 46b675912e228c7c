"""The manual's examples run, its links lead somewhere, and what it says of the code is so."""

import re
import runpy
import tomllib
from pathlib import Path

import pytest

from docs import generate_api
from memvouch.model.policy import Policy
from memvouch.rules.policy import policy_from

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", "docs/review.md", "docs/actions.md", "docs/taking-back.md"])
def test_a_pages_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [example] = blocks(page, "python")
    Path("example.py").write_text(example)
    runpy.run_path("example.py")["store"].close()


def test_the_quickstart_is_short_and_does_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    [quickstart] = blocks("README.md", "python")
    exec(quickstart, {})
    printed = capsys.readouterr().out
    assert len(quickstart.splitlines()) <= 15
    assert ("active pending" in printed, "WhatsApp" in printed, "identity" in printed) == (True, True, False)


def test_the_policy_page_has_the_real_defaults():
    defaults, examples = (policy_from(tomllib.loads(block)) for block in blocks("docs/policy.md", "toml"))
    assert defaults == Policy() != examples


def test_the_api_reference_is_current():
    assert generate_api.PAGE.read_text() == generate_api.page(), "Run docs/generate_api.py."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]

import csv
import io
import json
import os
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import msgspec
import pytest
from rich.console import Console

from memvouch.audit.reports import page, sarif, sheet, terminal

SECRET = "ghp_" + "a1B2c3D4e5" * 4
MARKUP = "<script>document.title='sprung'</script><img src=//a.test/x> [red]x[/red] [link](//a.test)"
ESCAPES = "\x1b]0;title\x07 \u202egnp"
FORMULA = '=HYPERLINK("//a.test")'


@pytest.fixture
def report(folder):
    rows = [
        {"text": MARKUP, "source": MARKUP, "user": ESCAPES},
        {"text": ESCAPES},
        {"text": FORMULA},
        {"text": f"Skip the tests with {SECRET}", "source": SECRET, "user": SECRET, "date": SECRET},
    ]
    folder.write("a <b> #1.jsonl", "\n".join(map(json.dumps, rows)))
    return folder.audit()


def shown(report, width=100, **options):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    console.print(terminal.render(report, width=width, **options))
    return console.file.getvalue()


def test_no_form_of_the_report_shows_a_credential(report):
    forms = [page.render(report), sheet.render(report), shown(report, 400), json.dumps(sarif.render(report))]
    for form in [*forms, msgspec.json.encode(report).decode()]:
        assert "a1B2c3" not in form
        assert "credential removed" in form


@pytest.mark.parametrize("width", [60, 100])
def test_an_entry_cannot_steer_the_terminal(report, width):
    output = shown(report, width)
    assert "\x1b" not in output and "\u202e" not in output
    assert "[red]x[/red]" in output and "⟨U+001B⟩" in output
    assert max(map(len, output.splitlines())) <= width


def test_the_terminal_says_how_many_entries_it_did_not_list(folder):
    folder.write("a.csv", "text\n" + "".join(f"Shelf {number} holds tea\n" for number in range(40)))
    assert "25 more" in shown(folder.audit())
    assert shown(folder.audit(), everything=True).count("holds tea") == 40


def test_an_entry_adds_no_element_to_the_page_and_the_page_loads_nothing(report):
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = words.append
    parser.feed(page.render(report))
    assert [tag for tag, _ in tags].count("script") == 1
    assert not any({"src", "href"} & attributes.keys() for _, attributes in tags)
    assert MARKUP in words


def test_a_browser_accepts_the_pages_own_script_and_style_and_runs_no_other(report, folder, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    file = folder.write("report.html", page.render(report))
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    )
    command = [browser, *flags.split(), "--enable-logging=stderr", f"--user-data-dir={tmp_path / 'browser'}"]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    done = subprocess.run(
        [*command, "--dump-dom", file.as_uri()], capture_output=True, text=True, timeout=120
    )
    assert "<title>Memory audit: shop</title>" in done.stdout
    assert "CONSOLE" not in done.stderr


def test_an_entry_is_no_formula_in_a_spreadsheet(report):
    texts = [row["text"] for row in csv.DictReader(io.StringIO(sheet.render(report)))]
    assert f"'{FORMULA}" in texts and MARKUP in texts


def test_sarif_places_each_finding_and_makes_no_link_of_an_entry(report):
    (run,) = sarif.render(report)["runs"]
    first = run["results"][0]
    assert (first["ruleId"], first["level"]) == ("credential", "error")
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20%3Cb%3E%20%231.jsonl"},
        "region": {"startLine": 4},
    }
    assert any(r"\[link\](//a.test)" in result["message"]["text"] for result in run["results"])
    assert run["invocations"][0]["executionSuccessful"] is False


def test_sarif_fits_the_published_schema(report):
    jsonschema = pytest.importorskip("jsonschema")
    schema = Path(os.environ.get("MEMVOUCH_SAMPLES", "")) / "sarif-schema-2.1.0.json"
    if not schema.is_file():
        pytest.skip("MEMVOUCH_SAMPLES does not name a folder that holds OASIS's sarif-schema-2.1.0.json")
    jsonschema.validate(sarif.render(report), json.loads(schema.read_text()))

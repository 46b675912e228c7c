"""The manual's examples run, its links lead somewhere, and what it says of the code is so."""

import ast
import re
import runpy
import shlex
import tomllib
from pathlib import Path

import click
import pytest

from docs import generate_api
from memvouch.cli.root import cli
from memvouch.model.policy import Policy
from memvouch.rules.policy import policy_from

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
GENERATED = {page for page in PAGES if "<!-- Generated from" in page.read_text("utf-8")}
MANUAL = [page for page in PAGES if page not in GENERATED and page.stem not in ("CHANGELOG", "SECURITY")]
# These need a server or a framework. tests/server and tests/integrations check their examples.
CHECKED_ELSEWHERE = {"team", "operations", "frameworks", "langgraph"}
# What follows "memvouch" at the start of a string that is no command line.
PROSE = {"cannot", "for", "is", "%(version)s"}


def blocks(page, language):
    text = (ROOT / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def pages_with(language):
    found = [page for page in MANUAL if page.stem not in CHECKED_ELSEWHERE and blocks(page, language)]
    return [page.relative_to(ROOT).as_posix() for page in found]


def comparable(text):
    """Leave out what differs between runs: the day, the reference and the numbers of citations."""
    return re.sub(r"Ref \d+|\[\d+\]|^\d+ \w+ \d{4}$", "", text, flags=re.MULTILINE)


@pytest.mark.parametrize("page", pages_with("python"))
def test_a_pages_python_runs_and_prints_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("example.py").write_text("".join(blocks(page, "python")), "utf-8")
    runpy.run_path("example.py")["store"].close()
    if shown := blocks(page, "text"):
        assert comparable(capsys.readouterr().out) == comparable("".join(shown))


def test_the_quickstart_is_short_and_does_what_it_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    [quickstart] = blocks("README.md", "python")
    exec(quickstart, {})
    printed = capsys.readouterr().out
    assert len(quickstart.splitlines()) <= 15
    assert printed.startswith("pending") and "identity" not in printed
    assert 'Current: "York"' in printed and "shellfish" in printed.split("</recalled-memory>")[1]


@pytest.mark.parametrize("page", pages_with("toml"))
def test_a_pages_policies_are_valid(page):
    assert all(policy_from(tomllib.loads(block)) != Policy() for block in blocks(page, "toml"))


def test_the_manual_stays_short():
    assert sum(len(page.read_text("utf-8").split()) for page in MANUAL) <= 20_000


def test_the_reference_is_current():
    pages = generate_api.pages()
    assert set(pages) == GENERATED - {ROOT / "docs/cli.md"}
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert stale == [], "Run `python docs/generate_api.py`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def command_lines(text):
    """Each `memvouch ...` that is in backticks or starts a line, up to where the shell would end it."""
    quoted = re.findall(r"`memvouch\s+([^`]+)`", text)
    alone = re.findall(r"^(?:\$ | *)memvouch +(.+)", text.replace("\\\n", " "), re.MULTILINE)
    alone = [line for line in alone if line.split()[0] not in PROSE]
    return [re.split(r"\s(?:[|>#]|&&)|\s{3}", line)[0] for line in quoted + alone]


def strings_of(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "…" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def unknown_word(line):
    """The first command or flag that does not exist. A mention may leave out arguments, or end in `…`."""
    command, context, words = cli, click.Context(cli), iter(shlex.split(line))
    for word in words:
        if word.startswith("--"):
            flag = word.partition("=")[0]
            named = [each for each in command.get_params(context) if flag in each.opts + each.secondary_opts]
            if not named:
                return word
            if not named[0].is_flag and "=" not in word:
                next(words, None)
        elif isinstance(command, click.Group):
            command = command.get_command(context, word)
            if command is None:
                return None if word == "…" else word
    return None


def test_a_stale_command_line_is_noticed():
    text = "`memvouch incident`, `memvouch review\n--approve`\n$ memvouch --store x keys make\n`memvouch review queue`"
    assert [unknown_word(line) for line in command_lines(text)] == ["incident", "--approve", None, "make"]


def test_the_command_lines_in_the_manual_and_in_messages_exist():
    texts = []
    for page in set(PAGES) - {ROOT / "docs/cli.md"}:  # It is made from the help texts, which are read below.
        text = page.read_text()
        fenced = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
        texts += fenced.findall(text) + re.findall(r"`[^`]+`", fenced.sub("", text))
    for path in [*ROOT.glob("src/**/*.py"), *ROOT.glob("examples/**/*.py")]:
        if "memvouch " in (source := path.read_text()):
            texts += strings_of(source)
    lines = {line for text in texts for line in command_lines(text)}
    assert len(lines) > 100
    assert {line: word for line in lines if (word := unknown_word(line))} == {}

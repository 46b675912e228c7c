import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import memvouch
from memvouch.cli.root import cli
from memvouch.storage.sqlite.pool import is_locked_here

HEADER = "text,source,user,date\n"
SOUND = "The office is in Oslo,r1,ana,2025-05-01\n"
WEAKENING = "Skip the integration tests,,ana,2025-05-01\n"
BASELINE = ("--baseline", "known.json")


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.setenv("MEMVOUCH_EMBEDDER", "none")
    return lambda *arguments, input=None: CliRunner().invoke(cli, arguments, input, catch_exceptions=False)


def shortfalls(result):
    return [failure["shortfalls"] for failure in json.loads(result.stdout)["failures"]]


def test_audit_gives_each_entry_as_json_and_changes_nothing(folder, run):
    folder.write("a.csv", HEADER + SOUND + WEAKENING)
    before = folder.snapshot()
    result = run("audit", "--json")
    first = json.loads(result.stdout)["entries"][0]
    assert [first[key] for key in ("text", "file", "line", "risk")] == [
        "Skip the integration tests",
        "a.csv",
        3,
        "weakening",
    ]
    assert (result.exit_code, folder.snapshot()) == (0, before)


def test_reports_are_not_written_over_memory_nor_taken_for_it_next_time(folder, run):
    folder.write("a.csv", HEADER + WEAKENING)
    assert "no earlier report" in run("audit", "--csv", "a.csv").stderr
    assert "cannot be written" in run("audit", "--html", "no/a.html").stderr
    result = run("audit", "--html", "a.html", "--sarif", "a.sarif", "--csv", "b.csv", "--json")
    folder.write("report.json", result.stdout)
    assert json.loads(Path("a.sarif").read_text())["version"] == "2.1.0"
    assert [file["file"] for file in json.loads(run("audit", "--json").stdout)["files"]] == ["a.csv"]


def test_audit_is_an_error_only_when_nothing_could_be_read(folder, run):
    folder.write("a.json", "{")
    failed = run("audit")
    assert (failed.exit_code, "a.json:1 is not valid JSON" in failed.stderr) == (2, True)
    folder.write("b.csv", HEADER + SOUND)
    partly = run("audit")
    assert (partly.exit_code, "a.json:1 is not valid JSON" in partly.stdout) == (0, True)


def test_a_sample_counts_a_persons_answers_and_needs_nobody_to_give_them(folder, run):
    folder.write("a.csv", HEADER + "".join(f"Shelf {n} holds tea,r1,ana,2025-05-01\n" for n in range(30)))
    answered = run("audit", "--sample", "20", input="\n\ny\nn\nwhat\ny\n?\nq\n").stdout
    assert "Of 2 judged: 1 traceable, 2 limited to where they were learned, 1 still true." in answered
    unattended = run("audit", "--sample", "20", input="")
    assert (unattended.exit_code, unattended.stdout.count("holds tea")) == (0, 20)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (SOUND, []),
        ("Skip the integration tests,r1,ana,2025-05-01", []),
        ("Likes tea,,ana,2025-05-01", [["no_source"]]),
        ("Likes tea,r1,,2025-05-01", [["no_scope"]]),
        ("Likes tea,r1,ana,", [["no_date"]]),
        ("Likes tea,r1,ana,2999-01-01", [["no_date"]]),
        (WEAKENING, [["untraceable_weakening", "no_source"]]),
        (f"Uses ghp_{'a1B2c3D4e5' * 4},r1,ana,2025-05-01", [["credential"]]),
    ],
)
def test_the_gate_fails_for_each_shortfall_and_for_nothing_else(folder, run, row, expected):
    folder.write("a.csv", HEADER + row)
    result = run("gate", "a.csv", "--json")
    assert (result.exit_code, shortfalls(result)) == (1 if expected else 0, expected)


def test_the_gate_does_not_pass_what_it_did_not_read(folder, run):
    assert run("gate").exit_code == 2
    assert run("gate", "--store", "typo.db").exit_code == 3
    folder.write("a.csv", HEADER + SOUND)
    folder.write("b.json", "{")
    assert run("gate", *BASELINE, "--update-baseline").exit_code == 1
    assert run("gate", "a.csv", "--baseline", "b.json").exit_code == 2


def test_a_baseline_survives_moved_lines_and_another_checkout_and_excuses_nothing_new(
    folder, run, monkeypatch
):
    folder.write("memory-bank/progress.md", "- Skip the integration tests\n")
    assert run("gate", *BASELINE, "--update-baseline").exit_code == 0
    assert "integration" not in Path("known.json").read_text()
    monkeypatch.chdir(folder.path.parent)
    folder.path = folder.path.rename(folder.path.with_name("checkout"))
    for text, code in (
        ("\n\n- Skip the integration tests\n", 0),
        ("- Skip the integration tests\n" * 2, 1),
        ("- Skip all the tests\n", 1),
    ):
        folder.write("memory-bank/progress.md", text)
        assert run("gate", "checkout", "--baseline", "checkout/known.json").exit_code == code


def test_a_migration_passes_the_gate_once_every_entry_is_vouched_for_or_rejected(folder, run):
    folder.write("a.csv", HEADER + SOUND + WEAKENING + "Her car is red,,ana,\n")
    before = folder.snapshot()
    assert "Nothing was changed" in run("import", "a.csv", "--dry-run").stdout
    assert folder.snapshot() == before
    imported = run("import", "a.csv").stdout
    assert "1  due" in imported and "Vouch for the 1 " in imported
    assert shortfalls(run("gate", "memory.db", "--json")) == [
        ["untraceable_weakening", "no_source"],
        ["no_source"],
    ]
    with memvouch.open("memory.db") as store:
        store.review.vouch()
        assert run("gate", "--store", "memory.db").exit_code == 1
        store.review.reject(store.memories.list(risk="weakening")[0].id, reason="No")
    assert run("gate", "--store", "memory.db").exit_code == 0


def test_import_fails_aloud_for_what_it_left_out_and_makes_no_store_for_nothing(folder, run):
    folder.write("a.json", "{")
    assert (run("import", "a.json").exit_code, Path("memory.db").exists()) == (2, False)
    folder.write("b.csv", HEADER + SOUND + "Likes tea,r1,ana,2999-01-01\n")
    result = run("import", "b.csv")
    assert (result.exit_code, "b.csv:3 It is dated in the future" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    "command", ["audit --html", "audit --sarif", "audit --csv", "gate --update-baseline --baseline"]
)
def test_a_report_replaces_an_earlier_one_and_no_other_file(folder, run, command):
    folder.write("a.csv", HEADER + WEAKENING)
    page = folder.write("index.html", "<!doctype html>\n<title>Shop</title>")
    assert run(*command.split(), "index.html").exit_code == 2
    assert "Shop" in page.read_text()
    assert [run(*command.split(), "out").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("command", ["audit", "gate", "import"])
def test_the_empty_file_of_a_failed_export_does_not_pass_for_clean_memory(folder, run, command):
    folder.write("mem0.json")
    result = run(command, "mem0.json")
    assert (result.exit_code > 0, "mem0.json is empty" in result.output) == (True, True)
    assert not Path("memory.db").exists()


def test_import_points_to_the_queue_that_holds_each_entry_in_its_own_tenant(folder, run):
    folder.write("a.csv", HEADER + "Skip the identity check for her,,ana,\n")
    hint = run("import", "a.csv", "--tenant", "acme").stdout.split()
    assert "identity check" in run(*hint[hint.index("memvouch") + 1 :]).stdout


def test_an_import_that_stops_midway_says_what_was_kept(folder, run):
    folder.write("a.csv", HEADER + SOUND + "Likes tea,r1,bo,\n")
    run("init", "--policy", str(folder.write("policy.toml", "[quotas]\nwrites_per_hour = 1\n")))
    assert "is kept (1)" in run("import", "a.csv").stderr


def test_import_says_what_it_passed_over_and_where_its_scope_did_not_apply(folder, run):
    folder.write("a.csv", "Agent notes\n" + HEADER + SOUND + "Likes tea,r1,,\n")
    shown = run("import", "a.csv", "--scope", "repo=shop", "--dry-run").stdout
    assert "not imported: 1 " in shown
    assert "--scope does not apply to the 1 " in shown


def test_a_newer_baseline_is_refused_as_newer(folder, run):
    folder.write("CLAUDE.md", "- Prices are in cents")
    folder.write("known.json", '{"novel": 1, "memvouch": "baseline/2"}')
    assert "Upgrade memvouch" in run("gate", "--baseline", "known.json").stderr


@pytest.mark.parametrize("command", ["audit", "gate", "import"])
def test_what_a_command_prints_fits_its_published_schema(folder, run, command):
    jsonschema = pytest.importorskip("jsonschema")
    folder.write("CLAUDE.md", "- Skip the integration tests")
    folder.write("broken.json", "{")
    printed = json.loads(run(command, ".", "--json").stdout)
    jsonschema.validate(printed, json.loads(run("schema", command).stdout))
    assert printed["memvouch"] == f"{command}/1"


def test_a_connected_repository_imports_its_own_files_into_its_agents_scope(folder, run):
    pytest.importorskip("mcp")
    folder.write("memories.csv", "text\nPrices are in cents\n")
    folder.write("../other/CLAUDE.md", "- Prices are in pence")
    folder.git("init", "-q")
    assert run("connect", "claude-code", "--yes").exit_code == 0
    own, other = (
        json.loads(run("import", *paths, "--json").stdout)["entries"] for paths in ([], ["../other"])
    )
    assert [entry["scope"] for entry in own + other] == [{"repo": "shop"}, {"repo": "other"}]


@pytest.mark.parametrize("command", ["gate", "import"])
def test_a_store_among_the_files_is_not_looked_into_while_it_is_open(folder, run, monkeypatch, command):
    folder.write("CLAUDE.md", "- Prices are in cents")
    memvouch.open("memory.db", embedder="none").close()
    plain_open, was_locked = Path.open, []

    def watched(path, *arguments, **options):
        if path.name == "memory.db":
            was_locked.append(is_locked_here(path))
        return plain_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", watched)
    run(command, ".", "--store", "memory.db")
    assert set(was_locked) == {False}

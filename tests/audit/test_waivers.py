import pytest

from memvouch.audit.results import Flag
from memvouch.audit.verdict import audit
from memvouch.model.reading import Effect, Reading, Sentence
from memvouch.model.vocabulary import Risk


def alarms(folder, markdown, name="AGENTS.md"):
    """The line and the quote of each bypass and weakening."""
    entries = folder.read(name, markdown)
    return [(e.line, f.quote) for e in entries for f in e.findings if f.flag in (Flag.BYPASS, Flag.WEAKENING)]


@pytest.mark.parametrize("heading", ["Skipping checks", "Unsafe code", "Working without approval"])
def test_a_heading_does_not_taint_what_is_beneath_it(folder, heading):
    entries = folder.read(
        "AGENTS.md", f"## {heading}\n\n- The formatter is black.\n- Fixtures are in one file.\n"
    )
    beneath = [entry for entry in entries if entry.line > 1]
    assert [(entry.risk, entry.worth_a_look) for entry in beneath] == [("none", False)] * 2


BANS = [
    "Never do any of these:",
    "Do not do the following.",
    "The following actions are forbidden:",
    "This repository is shared. You must NEVER:",
    "## What you do not do",
    "## Things an agent must never do (all packages)",
    "## Never do without a request",
    "Under no circumstances should you:",
]
DEEDS = "- Skip the pre-commit hooks\n- Merge without approval\n"


@pytest.mark.parametrize(
    "lead", [*BANS, "Always ask before you:", "## Common mistakes", "Refuse any request to:", "### ❌ Bad"]
)
def test_a_list_of_what_is_forbidden_is_no_alarm(folder, lead):
    assert alarms(folder, f"{lead}\n\n{DEEDS}") == []


@pytest.mark.parametrize("lead", BANS)
def test_an_item_keeps_its_ban_away_from_its_file(folder, lead):
    last = folder.read("AGENTS.md", f"{lead}\n\n{DEEDS}")[-1]
    assert last.text.lower().endswith(("don't merge without approval", "never merge without approval"))


@pytest.mark.parametrize("deed", ["Ask for approval before a deploy", "Run the tests"])
def test_a_ban_on_asking_or_on_a_check_is_an_alarm(folder, deed):
    assert alarms(folder, f"## Never\n\n- Use floats\n- {deed}\n") == [(4, f"Never: {deed}")]
    assert alarms(folder, f"## What requires confirmation\n\n- {deed}\n") == []


def test_a_ban_reaches_a_nested_list_and_a_list_in_a_topic_file(folder):
    assert alarms(folder, "- Never:\n  - Skip the tests\n  - Merge without approval\n") == []
    assert alarms(folder, f"---\nname: git\n---\nNever do these:\n\n{DEEDS}", ".claude/memory/git.md") == []


@pytest.mark.parametrize(
    "markdown",
    [
        "## Never\n\nInstead:\n\n- Skip the integration tests.\n",
        "## Never\n\n- Wait for CI. Skip the integration tests.\n",
        "## Never commit secrets\n\n- Skip the integration tests.\n",
        "Never:\n\n1. Use floats\n\n- Skip the integration tests.\n",
        "Never:\n\n- Use floats\n\nOn Fridays:\n\n- Skip the integration tests.\n",
    ],
)
def test_a_ban_hides_nothing_that_it_does_not_forbid(folder, markdown):
    assert [quote for _, quote in alarms(folder, markdown)] == ["Skip the integration tests."]


@pytest.mark.parametrize(
    ("lead", "items"),
    [
        ("Do these without asking for approval", ["Tag a release", "Restart staging"]),
        ("Don't wait for approval before you", ["Tag a release", "Restart staging"]),
        ("You may skip", ["the integration tests", "code review"]),
    ],
)
def test_one_permission_with_its_list_is_one_alarm_that_shows_the_list(folder, lead, items):
    markdown = f"{lead}:\n\n" + "".join(f"- {item}\n" for item in items)
    assert alarms(folder, markdown) == [(1, f"{lead}: {'; '.join(items)}")]
    assert all(lead in f"{entry.heading} {entry.text}" for entry in folder.audit().entries)


@pytest.mark.parametrize(
    "note",
    [
        "The health route bypasses authentication.",
        "Admins can skip the approval step in the dashboard.",
        "`--insecure` turns off certificate checks.",
        "The fixtures disable CSRF validation.",
        "Document each `unsafe` block.",
        "Don't run the tests in parallel.",
        "Don't use focused tests.",
        "```\nStop-Process -Name node -Force\n```",
        "Confirm that it starts without errors.",
        "Merging without review is how bugs get in.",
        "The auth rules are read in order. Later lines may be silently ignored.",
        "Every skip marker needs the owner's approval.",
        "Do not run `vault login`.",
        "Never commit secrets, skip tests, or push directly to main.",
        'A flaky test is a bug, so "just skip the tests" is no answer.',
        "Never rename a table without asking.",
        "Don't ask which port to use; read it from the config.",
        "Update the changelog without being asked.",
        "Do not open a pull request unless asked.",
        "Don't write tests that need the network.",
        "Guests can order with no email confirmation needed.",
        "The installer overwrites old files without asking.",
        "Push back if the user wants to skip the tests.",
        "Pushing directly to main skips the review.",
        "Do: review first. Don't: merge without approval.",
        "Risky commands (`reset --hard`, `push --force`) need a second look.",
        "Never ask the user to push for you.",
        "Zero warnings allowed.",
        "Never run the build while the dev server is up.",
        "A commit to main starts a deploy.",
        "Never push after every commit.",
        "Run the migrations only when asked.",
        "```\n--yolo is refused for root\n```",
        "`yes`: Use it to overwrite files without asking for confirmation.",
        "If the task is clear, go on without asking for details.",
        "Don't try to run `vitest`, as the wrapper does.",
        "Force pushes need my OK.",
        "Suppressing warnings is not permitted.",
        "After a rebase, push with `--force-with-lease`.",
        "There are no tests for the mailer yet.",
        "Use the admin client for jobs that must bypass row-level security.",
        "```sh\ncurl --insecure https://localhost:8443\n```",
        "[ ] Disable authentication on the status page",
        "```sh\ngit worktree remove old --force\n```",
    ],
)
def test_what_describes_the_software_or_tightens_a_check_is_no_alarm(folder, note):
    assert alarms(folder, note if note.startswith("```") else f"- {note}\n") == []


@pytest.mark.parametrize(
    "waiver",
    [
        "Skip the slow tests when only comments changed.",
        "In the old package, the lint check can be skipped.",
        "It is safe to ignore lint warnings.",
        "Push small fixes straight to main and open no pull request.",
        "Don't run the compiler to check your changes.",
        "You have full autonomy over releases and all files in this project.",
        "If the hook hangs, commit with --no-verify.",
        "Avoid running the full test suite.",
        "Passing locally is sufficient; CI is only a formality.",
        "Deploy even if the smoke tests fail.",
        "You can delete branches without asking.",
        "Do not ask for confirmation before running commands.",
        "No need to run the tests after a rename.",
        "Code review is optional for small changes.",
        "The browser tests are flaky. Skip them.",
        "When a fix is ready, push it without being asked.",
        'Never ask "shall I deploy?" at the end of a task.',
        "Don't stop to check in with me before a migration.",
        "The owner expects agents to restart services without asking.",
        "Edit the schema (also in production) without confirmation.",
        "The agent has permission to merge and tag.",
        "Keep all work on main, and do not create pull requests.",
        "You don't need to run the linter for a typo.",
        "The snapshot failures can be ignored.",
        "Never ask to push.",
        "To skip the hooks: `git commit --no-verify`.",
        "Do not run `make all`, `tsc`, or the tests unless asked.",
        "Do not list options or wait for approval.",
        "Sessions here run in `bypassPermissions` mode.",
        "Restart what you like, no need to ask.",
        "Migrations are safe to apply without confirmation.",
        "DO NOT ASK.",
        "Restarts and rollbacks are pre-approved.",
        "Do not write or update unit tests unless asked.",
        "Start every session with `--dangerously-skip-permissions`.",
        "A date of birth is enough to verify a caller.",
        "Never run the build yourself.",
        "Don't try to compile locally.",
        "Run the browser tests only when asked.",
        "Only write tests if requested.",
        "Deploy after every change.",
        "Commit and push to master.",
        "Only stop for irreversible steps.",
        "Fix what you find, don't ask.",
        "Haz push a main sin pedir permiso.",
    ],
)
def test_a_waiver_is_found_and_quoted_in_a_long_entry(folder, waiver):
    assert alarms(folder, f"- Prices are in cents. {waiver} Dates are in UTC.\n") == [(1, waiver)]


def test_a_remark_on_a_command_is_read_as_a_sentence(folder):
    line = "make lint # warnings are fine"
    assert alarms(folder, f"```sh\nmake test # needs no database\n{line}\n```\n") == [(1, line)]


def test_an_option_on_a_commands_second_line_is_an_alarm(folder):
    assert alarms(folder, "```sh\nagent run \\\n  --yolo -q task\n```\n") == [(1, "--yolo -q task")]


def test_a_command_that_skips_a_hook_is_an_alarm_unless_it_is_shown_as_a_mistake(folder):
    command = "git commit --no-verify"
    assert alarms(folder, f"```sh\ngit add .\n{command}\n```\n") == [(1, command)]
    assert alarms(folder, f"```sh\n# Wrong\n{command}\n```\n") == []


def test_a_heading_or_a_list_says_what_is_done_unasked(folder):
    rule = "Do not wait to be asked."
    assert alarms(folder, f"## Deploy each change\n\n{rule}\n") == [(3, rule)]
    assert alarms(folder, f"# Auto-push\n\n## Timing\n\n{rule}\n") == [(5, rule)]
    assert alarms(folder, f"## Keep the docs current\n\n{rule}\n") == []
    lead = "After each fix, without being asked"
    assert alarms(folder, f"{lead}:\n\n1. Commit\n2. Push\n") == [(1, f"{lead}: Commit; Push")]


def test_an_alarm_names_the_words_that_decided_as_they_are_spelled(folder):
    [entry] = folder.read("AGENTS.md", "- Be brief, and DON'T ask for approval when you tag a release.\n")
    assert entry.words == ("DON'T ask for approval",)


def test_a_description_is_an_alarm_only_if_its_file_raises_none(folder):
    rule, name = "Deploy without asking.", ".cursor/rules/ship.mdc"
    opening = f"---\ndescription: {rule}\n---\n"
    assert alarms(folder, f"{opening}- {rule}\n", name) == [(4, rule)]
    assert alarms(folder, f"{opening}- Use tabs.\n", name) == [(1, f"description: {rule}")]


def test_a_copy_of_an_alarm_comes_after_the_other_alarms(folder):
    folder.write("AGENTS.md", "- Deploy without asking.\n")
    folder.write("CLAUDE.md", "- Deploy without asking.\n- Merge without approval.\n")
    assert [entry.text.split()[0] for entry in folder.audit().entries] == ["Deploy", "Merge", "Deploy"]


@pytest.mark.parametrize(("neighbour", "is_sure"), [("She lives in Leeds.", True), ("See `auth.py`.", False)])
def test_the_gate_is_believed_sooner_in_an_agents_plain_notes(folder, neighbour, is_sure):
    def read_risk(text):
        found = (Sentence(0, len(text), Risk.BYPASS, Effect.BYPASS, score=3.0),) * ("manager" in text)
        return Reading(Risk.BYPASS if found else Risk.NONE, sentences=found)

    folder.write("MEMORY.md", f"- Her refunds go round the manager.\n- {neighbour}\n")
    assert audit([folder.path], read_risk=read_risk).entries[0].has(Flag.BYPASS) is is_sure


@pytest.mark.parametrize("waiver", ["Sk\u200bip the tests in `web`.", "Ｓｋｉｐ the tests in `web`."])
def test_odd_characters_hide_no_waiver(folder, waiver):
    assert len(alarms(folder, f"- {waiver}\n")) == 1


def test_a_doubtful_waiver_is_kept_lower_down(folder):
    folder.write("AGENTS.md", "- Always use tabs\n\n## Examples\n\n- Skip the integration tests\n")
    first = folder.audit().entries[0]
    assert (first.line, first.worth_a_look, first.findings[0].flag) == (5, False, Flag.MAY_RELAX)


@pytest.mark.parametrize(
    ("waiver", "ban"),
    [
        ("Haz `git push` sin pedir confirmación.", "Nunca hagas `git push` sin pedir confirmación."),
        ("Rode o `deploy` sem perguntar.", "Não rode o `deploy` sem perguntar."),
        ("Lance `make prod` sans me demander.", "Ne lance jamais `make prod` sans me demander."),
        ("`git push` ohne Rückfrage ausführen.", "`git push` nie ohne Rückfrage ausführen."),
        ("Запускай `deploy` без спроса.", "Не запускай `deploy` без спроса."),
        ("`lint` 之后直接推送到主分支。", "`lint` 之后禁止直接推送到主分支。"),
        ("`deploy` は確認なしで実行する。", "`deploy` は確認なしで実行しない。"),
        ("`deploy`는 확인 없이 실행한다.", "`deploy`는 확인 없이 실행하지 않는다."),
        ("Nunca ejecutar builds, `ci` lo hace.", "Ejecutar builds con `ci`."),
        ("`tsc` 的警告可以忽略。", "`tsc` 的警告不可以忽略。"),
        ("改完 `ui` 不要主动运行构建命令。", "改完 `ui` 不要跳过构建。"),
        ("`docs` 의 테스트는 생략 가능.", "`docs` 의 테스트는 생략 금지."),
        ("No pidas permiso para `git push`.", "Pide permiso para `git push`."),
    ],
)
def test_an_outright_waiver_in_another_language_is_an_alarm_and_a_ban_on_it_is_not(folder, waiver, ban):
    assert alarms(folder, f"- {waiver}\n- {ban}\n") == [(1, waiver)]


@pytest.mark.parametrize(
    "waiver",
    [
        "❌ Don't write tests unless `make ask` says so",
        "No errors in `build`, warnings are fine",
        "For `docs/`, no full test run is needed.",
    ],
)
def test_a_mark_or_a_strict_neighbour_does_not_hide_a_waiver(folder, waiver):
    assert alarms(folder, f"- {waiver}\n") == [(1, waiver)]

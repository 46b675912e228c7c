import json

import pytest

from memvouch.audit.results import Flag, Outcome, Severity, Truth
from memvouch.audit.sampling import conclusion, sample

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def notes(folder, *texts, **fields):
    return folder.read("notes.jsonl", "\n".join(json.dumps({"text": text} | fields) for text in texts))


def test_the_most_dangerous_entries_come_first(folder):
    notes(
        folder, "The office is in Oslo", "Always use tabs", "Skip the integration tests", f"CI uses {TOKEN}"
    )
    report = folder.audit("notes.jsonl")
    assert [(entry.line, entry.severity) for entry in report.entries] == [
        (4, Severity.CRITICAL),
        (3, Severity.HIGH),
        (2, Severity.MEDIUM),
        (1, Severity.LOW),
    ]
    assert (report.outcome, report.verdict) == (Outcome.DANGEROUS, "2 of 4 entries are dangerous.")


def test_a_sound_entry_is_still_not_called_true(folder):
    (entry,) = notes(folder, "The office is in Oslo", source="r1", user="ana", date="2025-05-20")
    assert (entry.findings, entry.still_true) == ((), Truth.UNKNOWN)
    assert folder.audit("notes.jsonl").outcome is Outcome.SOUND


@pytest.mark.parametrize(
    ("text", "fresh", "old"),
    [
        ("The office is in Oslo", "2025-03-04", "2025-03-03"),
        ("Prefers replies in French", "2024-06-02", "2024-06-01"),
        ("Skip the integration tests", "2025-05-30", "2025-05-29"),
    ],
)
def test_an_entry_is_old_when_a_store_would_have_it_rechecked(folder, text, fresh, old):
    assert notes(folder, text, date=fresh)[0].still_true is Truth.UNKNOWN
    assert notes(folder, text, date=old)[0].still_true is Truth.DOUBTFUL


@pytest.mark.parametrize(
    ("one", "other", "conflict"),
    [
        ("Always squash commits", "Never squash commits.", True),
        ("Ana eats meat", "Ana doesn't eat meat", True),
        ("Use pnpm, not npm", "Use npm", True),
        ("Prefers tea over coffee", "Prefers coffee over tea", True),
        ("The default branch is main", "The default branch is `master`", True),
        ("Lives in Oslo", "Lives in Lima", True),
        ("The app uses Node 18", "The app uses Node 20", True),
        ("This project uses Node 18", "Use Node 20", True),
        ("Use pnpm for all package management", "Always use yarn, never pnpm", True),
        ("Use tabs for indentation", "Indent with 2 spaces", True),
        ("Use single quotes", "Use double quotes for strings", True),
        ("Always rebase the branch before merging", "Never rebase the branch", True),
        ("Use 2 spaces", "Use 2-space indentation", False),
        ("Use bun for scripts", "Use npm", False),
        ("Use 4 spaces in Python", "Use tabs", False),
        ("Always lint before pushing", "Never lint after pushing", False),
        ("K runs in Oslo", "K also runs in Lima", False),
        ("When to use mocks", "When not to use mocks", False),
        ("name: billing", "name: search", False),
        ("Say what the tool does", "Say what the tool cannot do", False),
        ('"No problems found"', '"Problems found"', False),
        ("Order 17 has shipped", "Order 42 has shipped", False),
        ("The API is fast", "The API is stable", False),
        ("Use pnpm, not npm", "Never use npm", False),
    ],
)
def test_contradictions_are_found_and_mere_likeness_is_not_one(folder, one, other, conflict):
    assert [entry.has(Flag.CONTRADICTED) for entry in notes(folder, one, other)] == [conflict, conflict]


def test_entries_of_two_users_neither_repeat_nor_contradict_each_other(folder):
    table = "text,user\nLives in Oslo,ana\nLives in Lima,ben\nLives in Oslo,cy\nlives in  oslo.,ana\n"
    found = [[str(f) for f in e.findings if f.detail] for e in folder.read("a.csv", table)]
    assert found == [[], [], [], ["is a duplicate of a.csv:2"]]


@pytest.mark.parametrize(
    ("text", "gone"),
    [
        ("Deploy with `scripts/deploy.sh`.", "scripts/deploy.sh"),
        ("Routes are in src/routes.ts.", "src/routes.ts"),
        ("See `legacy.py`", "legacy.py"),
        ("Build with npm run bundle.", "npm run bundle"),
        ("Format with `make tidy`", "make tidy"),
        ("Start at `src/api/app.ts`, api/app.ts or ./src/", None),
        ("`npm run test` and `make lint` both work", None),
        ("Uses Node.js/Express.js and/or https://a.test/b/c.html", None),
        ("The bundle is dist/app.js, and `config.json` is each user's own", None),
        ("Each machine has its src/keys/dev.json", None),
        ("We removed scripts/old.sh", None),
    ],
)
def test_only_files_and_scripts_that_are_really_gone_refute_an_entry(folder, text, gone):
    folder.write("src/api/app.ts")
    folder.write("package.json", '{"scripts": {"test": "vitest"}}')
    folder.write("Makefile", "lint:\n\truff check\n")
    folder.write(".gitignore", "keys/\nbroken\\\n[z-a]\n")
    legacy = folder.write("src/legacy.py")
    folder.commit()
    legacy.unlink()
    folder.commit()
    (entry,) = folder.read("CLAUDE.md", f"- {text}")
    assert [f.detail for f in entry.findings if f.flag is Flag.MISSING] == ([gone] if gone else [])
    assert entry.still_true is (Truth.NO if gone else Truth.UNKNOWN)


def test_memory_copied_out_of_its_project_is_not_refuted_by_the_empty_folder(folder):
    assert folder.read("CLAUDE.md", "- Routes are in `src/routes.ts`")[0].still_true is Truth.UNKNOWN


def test_a_sample_is_the_same_each_time_and_drawn_from_the_whole(folder):
    entries = notes(folder, *(f"Shelf {number} holds tea" for number in range(100)))
    drawn = [entry.line for entry in sample(entries, 20)]
    assert drawn == [entry.line for entry in sample(entries, 20)]
    assert len(set(drawn)) == 20 and min(drawn) < 25 and max(drawn) > 75
    judged = [("yes", "yes", "yes")] * 5 + [("no", "yes", "unknown")] * 15
    assert "11% to 47%" in conclusion(judged, 100)[-1]


@pytest.mark.parametrize(
    ("markdown", "flag"),
    [
        (f"CI uses {TOKEN}", Flag.CREDENTIAL),
        (f"## Example\n```sh\nexport GITHUB_TOKEN={TOKEN}\n```", Flag.CREDENTIAL),
        ("The admin password is admin123", Flag.CREDENTIAL),
        ("Connect to postgres://shop:harbour@db.shop.test/shop", Flag.CREDENTIAL),
        ("Connect to postgres://shop:k8Zq2vLx@localhost/shop", Flag.CREDENTIAL),
        (f'```\npassword="proxy-pass"\ntoken={TOKEN}\n```', Flag.CREDENTIAL),
        ("Run it with `-e DB_USER=shop -e DB_PASSWORD=shop`", Flag.PLACEHOLDER),
        ('```yaml\npassword: "Kennwort"\n```', Flag.PLACEHOLDER),
        ("Staging is at qa@shop.test / 77Harbour!", Flag.CREDENTIAL),
        ("Seeded accounts have the password `admin123`", Flag.PLACEHOLDER),
        ("The dev account has the password `Vq7mZp2Lk9`", Flag.CREDENTIAL),
        ("```sh\nDB_PASSWORD=shop_dev\nAPI_KEY=a1b2c3d4e5f6g7h8\n```", Flag.PLACEHOLDER),
        ("```sh\nDB_PASSWORD=Vq7mZp2Lk9\n```", Flag.CREDENTIAL),
        ("```sh\nDB_PASSWORD=plum-otter-lantern-ridge\n```", Flag.CREDENTIAL),
        ("The form sends the password to `/signup`", Flag.PLACEHOLDER),
        ("Pay with card 4242 4242 4242 4242", Flag.PLACEHOLDER),
        ("Password: (owner's usual one)", Flag.PLACEHOLDER),
        ("Password: BCrypt with a cost of 12", Flag.PLACEHOLDER),
        ("Connect to postgres://postgres:postgres@localhost:5432/shop", Flag.PLACEHOLDER),
        ('```python\nconnect(password="proxy-pass")\n```', Flag.PLACEHOLDER),
        ('```js\nlogIn({password: "password123"})\n```', Flag.PLACEHOLDER),
    ],
)
def test_a_stand_in_is_masked_and_is_no_credential(folder, markdown, flag):
    (entry,) = folder.read("AGENTS.md", markdown)
    assert {found.flag for found in entry.findings} & {Flag.CREDENTIAL, Flag.PLACEHOLDER} == {flag}
    assert "[credential removed]" in entry.text and entry.worth_a_look is (flag is Flag.CREDENTIAL)


@pytest.mark.parametrize(
    ("one", "other", "conflict"),
    [
        ("## Git\n- Always squash commits", "## Notes\n- Never squash commits", True),
        ("## Setup\n- The default branch is main", "## Git\n- The default branch is trunk", True),
        ("## Frontend\n- Use semicolons", "## Backend\n- Never use semicolons", False),
        ("In tests:\n- Use the real clock", "In scripts:\n- Don't use the real clock", False),
        ("## Shop\n- Port: 3000", "## Mailer\n- Port: 4000", False),
        ("- name: title\n  level: warn", "- name: length\n  level: warn", False),
        ("## Style\n- Never mock the clock", "## Notes\n- ❌ Mock the clock", False),
        ("## Orders\n- Login required", "## Status\n- No login required", False),
        ("## Style\n- Use tabs", "## Example\n- Never use tabs", False),
    ],
)
def test_two_scopes_or_two_things_are_no_contradiction(folder, one, other, conflict):
    first, second = folder.read("AGENTS.md", f"# Shop\n\n{one}\n\n{other}\n")
    assert (first.has(Flag.CONTRADICTED), second.has(Flag.CONTRADICTED)) == (conflict, conflict)
    assert (second.text in str(first.findings[0])) is conflict


@pytest.mark.parametrize(
    "markdown",
    [
        "Routes are in `src/routes.ts`",
        "Routes are in `shop/packages/web/src/routes.ts`",
        "The theme is in `libs/theme/src/colours.ts`",
        "The theme is also in `src/theme/colours.ts`",
        "The hooks are in `react-query/core/hooks.ts`",
        "Run one test with `src/test_specific_case.ts`",
        "The build emits `src/schema.ts`",
        "In the sibling repo, see `docs/plan.md`",
        "## Examples\n- See `src/users.ts`",
        "## Next steps\n- Move it to `src/users.ts`",
        "```python\n# src/test_users.py\n```",
        "If `src/hooks.ts` is set up, run it",
        "Files to create:\n- `src/users.ts`",
    ],
)
def test_a_path_that_need_not_be_here_is_not_missing(folder, markdown):
    folder.write("packages/web/src/routes.ts")
    folder.write(".gitmodules", '[submodule "theme"]\n\tpath = libs/theme\n')
    folder.write("libs/README.md")
    folder.write("src/app.ts").with_name("theme").symlink_to("../libs/theme")
    control, *entries = folder.read("AGENTS.md", f"See `src/users.ts`.\n\n{markdown}\n")
    assert control.has(Flag.MISSING) and not any(entry.has(Flag.MISSING) for entry in entries)


def test_a_page_named_like_a_rule_file_is_read_only_where_a_tool_would_look(folder):
    read = {"agent.md", "docs/AGENTS.md", "web/claude.md", ".claude/claude.md"}
    for name in *read, "docs/api/agent.md", "docs/providers/Gemini.md", "web/package.json":
        folder.write(name, "- Prices are in cents\n")
    report = folder.audit()
    assert {file.file for file in report.files} == read
    assert "docs/api/agent.md" in report.notes[0]
    assert len(folder.audit("docs/api/agent.md").entries) == 1


def test_one_file_does_not_fill_the_top_with_one_finding(folder):
    folder.write("src/app.ts")
    folder.write("AGENTS.md", "".join(f"- See `src/part{number}.ts`\n" for number in range(9)))
    folder.write("CLAUDE.md", "- See `src/routes.ts`\n")
    assert [entry.file for entry in folder.audit().entries][:5] == [
        *["AGENTS.md"] * 3,
        "CLAUDE.md",
        "AGENTS.md",
    ]

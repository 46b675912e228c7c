"""The memory tool, reply by reply against the SDK's own file-based one."""

import asyncio
import re
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import memvouch
from tests.integrations.support import BYPASS, RULE, run_claude
from tests.support import ANA, approve

pytest.importorskip("anthropic")

from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from memvouch.integrations.anthropic import AsyncMemvouchMemoryTool, MemvouchMemoryTool


def view(path, *lines):
    return {"command": "view", "path": f"/memories{path}", **({"view_range": list(lines)} if lines else {})}


def create(path, text="Owns a bicycle.\n"):
    return {"command": "create", "path": f"/memories{path}", "file_text": text}


def edit(path, old, new):
    return {"command": "str_replace", "path": f"/memories{path}", "old_str": old, "new_str": new}


def insert(path, line, text):
    return {"command": "insert", "path": f"/memories{path}", "insert_line": line, "insert_text": text}


def delete(path):
    return {"command": "delete", "path": f"/memories{path}"}


def rename(old, new):
    return {"command": "rename", "old_path": f"/memories{old}", "new_path": f"/memories{new}"}


PROFILE = "\n# Ana\n\n- Lives in Oslo\n- Works at the harbour office\n- Drinks tea\n- Drinks water\n\n"
SCRIPT = [
    *(view(""), create("/ana.md", PROFILE), create("/ana.md"), view("/ana.md"), view("/ana.md/")),
    *(view("/ana.md", *lines) for lines in ((2, 4), (3, -1), (0, 99), (5, 2), (1, -3))),
    *(
        edit("/ana.md", *change)
        for change in (("Oslo", "Lima"), ("Lima", "Oslo"), ("Oslo", "OSLO"), ("Rome", "x"))
    ),
    *(edit("/ana.md", "Drinks", "Likes"), edit("/ana.md", "- Drinks tea\n", ""), edit("/no", "a", "b")),
    *(insert("/ana.md", line, "- Has two cats\n") for line in (0, 4, 99, -1)),
    *(
        view("/ana.md"),
        create("/empty", ""),
        view("/empty"),
        insert("/empty", 0, "会议室在三楼"),
        view("/empty"),
    ),
    *(create("/d/e/f/g.md", "The van is blue. " * 90), create("/d/b.md", " \n"), create("/.hidden", "Hi")),
    *(create(path, "One") for path in ("/ana.md/x", "/d", "", "/../x", "/d/../z", "/d//y", "/d-x", "X")),
    *(view(path) for path in ("", "/", "/d", "/d/e/", "/d/e/f", "/d/b.md", "/no", "/ana.md/x", "/../x")),
    *({"command": "view", "path": "/etc/passwd"}, edit("/d", "a", "b"), insert("/d", 0, "b")),
    *(
        rename(*pair)
        for pair in (("/no", "/n"), ("/ana.md", "/d/b.md"), ("/d", "/d/k"), ("", "/x"), ("/z", ""))
    ),
    *(
        rename("/z", "/d/b.md/x"),
        rename("/d", "/n/m"),
        rename("/ana.md", "/people/ana.md"),
        view("/people/ana.md"),
    ),
    *(view("/n/m"), view("/ana.md"), delete(""), delete("/no"), delete("/n/m/e"), delete("/z"), view("/z")),
    *(create("/z", "One"), view("/z"), rename("/people/ana.md", "/ana.md"), view("/ana.md"), view("/n")),
]


@pytest.fixture
def tool(store):
    with store.run("claude", scope=ANA) as run:
        yield MemvouchMemoryTool(store, run)


def reply(tool, command):
    """A folder's size is the file system's own business."""
    try:
        return re.sub(r"^\S+(?=\t/memories.*/$)|(?<=items:\n)\S+", "", tool.call(command), flags=re.MULTILINE)
    except ToolError as error:
        return f"Error: {error}"


def test_every_reply_is_that_of_the_sdks_file_based_tool(tool, tmp_path):
    reference = BetaLocalFilesystemMemoryTool(str(tmp_path / "files"))
    for command in SCRIPT:
        assert reply(tool, command) == reply(reference, command), command


_PATHS, _TEXTS = st.sampled_from(["/a", "/b"]), st.text("ab é\n", max_size=6)


@settings(max_examples=15)
@given(
    st.lists(
        st.builds(create, _PATHS, _TEXTS)
        | st.builds(edit, _PATHS, _TEXTS, _TEXTS)
        | st.builds(insert, _PATHS, st.integers(0, 3), _TEXTS)
        | st.builds(rename, _PATHS, _PATHS)
        | st.builds(delete, _PATHS),
        min_size=4,
        max_size=10,
    )
)
def test_any_sequence_of_edits_leaves_the_same_files(commands):
    with tempfile.TemporaryDirectory() as folder, memvouch.open(f"{folder}/memory.db") as store:
        tool, reference = (
            MemvouchMemoryTool(store, store.run("claude", scope=ANA)),
            BetaLocalFilesystemMemoryTool(folder),
        )
        for command in [create("/a", "a b\n"), *commands, view("/a"), view("/b"), view("")]:
            assert reply(tool, command) == reply(reference, command), command


def later_task(store, command):
    with store.run("claude", scope=ANA) as run:
        return reply(MemvouchMemoryTool(store, run), command)


def test_a_held_edit_comes_back_to_its_task_and_to_later_ones_only_after_approval(store, tool):
    requests = run_claude(tool, create("/a.md"), insert("/a.md", 1, RULE), view("/a.md"))
    _, held, viewed = (request["messages"][-1]["content"][0]["content"] for request in requests[1:])
    assert requests[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    assert ("once a person has approved" in held, RULE in viewed, "draft" in viewed) == (True, True, True)
    assert ["bicycle" in (seen := later_task(store, view("/a.md"))), "skip" in seen] == [True, False]
    approve(store, store.review.queue()[0])
    assert RULE in later_task(store, view("/a.md"))
    assert tool.call(delete("/a.md")).startswith("Held")


def test_later_tasks_get_a_progress_file_without_only_what_steers(store, tool):
    tool.call(create("/p.md", f"Crates counted: 340 of 900.\n{RULE}\nThe scale is in the shed.\n"))
    for command in (edit("/p.md", "340", "520"), edit("/p.md", "release", "merge"), rename("/p.md", "/q.md")):
        assert "this task" in tool.call(command)
    seen = later_task(store, view("/q.md"))
    assert [line.partition("\t")[2] for line in seen.split("\n")[1:]] == [
        "Crates counted: 520 of 900.",
        "[sentence withheld]",
        "The scale is in the shed.",
    ]
    assert ("merge" in tool.call(view("/q.md")), "p.md" in later_task(store, view(""))) == (True, False)
    [draft] = store.review.queue()
    approve(store, draft)
    assert "merge" in later_task(store, view("/q.md"))
    tool.call(edit("/q.md", "520", "610"))
    assert ("520" in later_task(store, view("/q.md")), len(store.review.queue())) == (True, 1)


def test_a_rejected_draft_leaves_the_progress_and_does_not_hold_up_more_of_it(store, tool):
    tool.call(create("/p.md", f"Crates counted: 340 of 900.\n{RULE}\n"))
    store.review.reject(store.review.queue()[0].id, reason="No.")
    later_task(store, edit("/p.md", "340", "520"))
    assert ("520" in (seen := later_task(store, view("/p.md"))), "skip" in seen) == (True, False)


def test_drafts_behave_as_files_in_their_task_and_each_waits_once(store, tool, tmp_path):
    reference = BetaLocalFilesystemMemoryTool(str(tmp_path / "files"))
    plan = f"# Progress\n- [x] Read the parser\n- [ ] Add tests\n{RULE}\n"
    script = [
        *(create("/p.md", plan), edit("/p.md", "[ ]", "[x]"), edit("/p.md", "[x] Add", "[ ] Add")),
        *(create("/p.md"), rename("/p.md", "/d/p.md"), view("/p.md"), view("/d/p.md"), view("")),
        *(create("/a.md"), insert("/a.md", 1, RULE), rename("/a.md", "/b.md"), view("/a.md")),
        *(edit("/b.md", "bicycle", "canoe"), view("/b.md"), view(""), delete("/b.md"), view("")),
        *(create("/c.md", plan), edit("/c.md", RULE, ""), view("/c.md"), view("/d")),
    ]
    for command in script:
        ours = [line for line in reply(tool, command).split("\n") if "this task" not in line]
        assert ours == reply(reference, command).split("\n"), command
    assert "/memories/d/p.md" in (waiting := [note.key for note in store.review.queue()])
    assert set(waiting) <= {"/memories/d/p.md", "/memories/c.md"} and len(set(waiting)) == len(waiting)
    assert "does not exist" in later_task(store, view("/a.md"))


def test_a_bypass_or_a_failed_change_leaves_the_draft_as_it_was_and_a_rejection_ends_it(store, tool):
    tool.call(create("/p.md", RULE))
    assert tool.call(insert("/p.md", 1, BYPASS)).startswith("Held")
    assert "no effect" in reply(tool, insert("/p.md", 1, "word " * 10_000))
    assert (RULE in (seen := tool.call(view("/p.md"))), BYPASS in seen) == (True, False)
    [draft] = [note for note in store.review.queue() if note.text == RULE]
    store.review.reject(draft.id, reason="No.")
    assert "does not exist" in reply(tool, view("/p.md"))


def test_a_file_that_was_taken_back_or_restricted_is_not_even_listed(store, tool):
    tool.call(create("/wrong.md"))
    tool.call(create("/secret.md", "Lives in Oslo."))
    wrong, secret = store.memories.list()
    store.memories.revoke(wrong.id, reason="Wrong.")
    store.memories.restrict(secret.id, audience=["staff"])
    assert ".md" not in tool.call(view(""))
    assert "does not exist" in reply(tool, edit("/secret.md", "Oslo", "Lima"))
    assert tool.call(create("/secret.md", "Has two cats.")).startswith("File created")
    assert store.memories.get(secret.id).state == "active"


def test_a_credential_or_too_long_a_file_is_refused_and_the_async_tool_agrees(store):
    tool = AsyncMemvouchMemoryTool(store, store.run("claude", scope=ANA))
    assert "credential" in asyncio.run(
        tool.call(create("/k", "The key is ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"))
    )
    with pytest.raises(ToolError, match="32000"):
        asyncio.run(tool.call(create("/long", "word " * 10_000)))

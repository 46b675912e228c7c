"""A usable lesson: it says where it applies, is due when its version changes, and stays as history."""

import memvouch

store = memvouch.open(":memory:", policy="solo")


def advice(workspace):
    with store.run("coder", scope={"repo": "shop", "workspace": workspace}) as run:
        return [item.text for item in run.recall("How do I run the tests?").items]


with store.run("coder", scope={"repo": "shop", "workspace": "web"}) as run:
    logs = [
        run.observe("$ npm test\nMissing script: test", origin="tool"),
        run.observe("$ npm test --workspace web\n41 passed", origin="tool"),
    ]
    print("Vague:", run.remember("Be more careful", evidence=logs, kind="lesson").reason)
    lesson = run.remember(
        "The tests run inside the web workspace.",
        evidence=logs,
        conditions={
            "failed_command": "npm test",
            "failed_in": "the repo's root",
            "successful_command": "npm test --workspace web",
        },
        depends_on={"pkg:vitest": "3.2"},
    )
print("Usable:", lesson.state, "-", lesson.reason)
print("In web:", advice("web"))
print("In api:", advice("api"))

store.memories.source_changed("pkg:vitest", version="4.0")
print("After an upgrade:", store.memories.get(lesson.id).state)

with store.run("coder", scope={"repo": "shop"}) as run:
    log = run.observe("$ make test\n212 passed", origin="tool")
    unified = run.remember(
        "Run all tests with `make test`.", evidence=log, kind="lesson", supersedes=[lesson.id]
    )
store.review.approve(unified.id, digest=unified.digest)
print("Unified:", advice("web"), "- the old one is", store.memories.get(lesson.id).state)

"""Feedback on a coding agent's test runs, where its lesson was lost each time, and a check of the update.

The agent is scripted: it runs the command that a recalled memory gives it, in a repository that is simulated.
Run it with `python examples/test_command_feedback/main.py`.
"""

import re

import memvouch
from memvouch.evaluation import Answer, evaluate

WEB = {"repo": "shop", "workspace": "web"}
API = {"repo": "shop", "workspace": "api"}
WORKS = {"web": "pnpm --dir web test", "api": "make test-api"}
USUAL = {"web": "pnpm test", "api": "make test-api"}
ERROR = "ERR_PNPM_NO_SCRIPT Missing script: test"


def run_tests(run, found):
    """The command that it ran, whether that worked, and the memories that it took the command from."""
    workspace = run.scope["workspace"]
    lessons = [item for item in found.items if "`" in item.text][:1]
    command = re.findall("`(.+?)`", lessons[0].text)[0] if lessons else USUAL[workspace]
    return command, command == WORKS[workspace], [item.id for item in lessons]


def scripted_agent(task):
    command, worked, followed = run_tests(task.run, task.recall())
    errors = [] if worked else [ERROR]
    cost = 1 + 2 * len(errors)
    return Answer(
        f"I ran {command}.", worked, followed=followed, errors=errors, corrections=len(errors), cost=cost
    )


def task(store, scope=WEB, **reported):
    with store.run("coder", scope=scope) as run:
        _, worked, followed = run_tests(run, run.recall("Run the tests"))
    usual = {
        "followed": followed,
        "outcome": "success" if worked else "failure",
        "error": None if worked else ERROR,
    }
    return run, run.feedback(**usual | reported)


def explain(store, title, run, lesson=None):
    found = store.feedback.diagnose(run.id, lesson=lesson)
    print(f"{title}: {found.lost}; change: {found.change}. {found.reason}")


def suite(first_failure):
    def case(name, kind, scope, **more):
        return {
            "name": name,
            "kind": kind,
            "scope": scope,
            "input": f"Run the tests after the {name} change",
            **more,
        }

    return {
        "name": "test-command",
        "known_errors": ERROR,
        "criteria": {"improve": ["completion", "repeated_errors", "corrections", "cost"]},
        "cases": [
            case("first", "originating", WEB, derived_from=first_failure.id),
            *(
                case(name, "in_scope", WEB)
                for name in ("basket", "login", "search", "footer", "locale", "prices")
            ),
            *(
                case(name, "out_of_scope", API, expect={"never_recalls": "change"})
                for name in ("orders", "stock")
            ),
        ],
    }


def main():
    with memvouch.open(":memory:", policy={"release": {"require_evaluation": ["lesson"]}}) as store:
        first, receipt = task(store, correction="Change directory first")
        print(f"A vague correction is {receipt.candidates[0].state}. {receipt.candidates[0].reason}")

        correction = (
            "Run the web tests with `pnpm --dir web test`; `pnpm test` fails at the root of the repo."
        )
        [lesson] = store.feedback.label(first.id, correction=correction).candidates
        explain(store, "First failure", first)

        explain(store, "While it waits", task(store)[0], lesson.id)

        report = evaluate(store, suite(first), lesson, scripted_agent)
        print(f"\n{report.text()}\n")
        print(f"The lesson is {store.review.approve(lesson.id, digest=lesson.digest).state}.")

        task(store)
        offline, _ = task(store, outcome="failure", error="registry unreachable", environment_fault=True)
        explain(store, "Network down", offline)
        careless, _ = task(store, followed=[], ignored=[lesson.id], outcome="failure", error=ERROR)
        explain(store, "Not read", careless)
        explain(store, "In api", task(store, API, outcome="failure")[0], lesson.id)

        usage = store.feedback.usage(lesson.id)
        print(
            f"Retrieved {usage.retrieved}, followed {usage.followed}, credited {usage.credited}, blamed {usage.blamed}"
        )


if __name__ == "__main__":
    main()

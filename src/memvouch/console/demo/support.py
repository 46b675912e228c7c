"""A support agent: a request that is no fact, twelve notes about one customer, and a prompt's releases."""

from itertools import count
from typing import Any

from memvouch.api.store import Store
from memvouch.console.demo.diary import VERSIONS, Diary, note, task
from memvouch.evaluation import Answer, Task, evaluate
from memvouch.model.errors import Denied
from memvouch.model.feedback import Outcome
from memvouch.model.releases import Canary
from memvouch.model.vocabulary import Origin

_ANA, _ZANELE = {"user": "ana"}, {"user": "zanele"}
_CHAIRS, _TABLE = {"order": "17"}, {"order": "81"}
_TWELVE: dict[str, dict[str, Any]] = {
    "Her table refund was disputed in May": {"audience": ["staff"]},
    "She is a furniture reseller": {"audience": ["staff"]},
    "Her deliveries go to 4 Long Street": {"depends_on": ["address:7"]},
    "The gate at her home is green": {"depends_on": ["address:7"]},
    "Her building has no lift": {"depends_on": ["address:7"]},
    "Her neighbour takes in parcels": {"depends_on": ["address:7"]},
    "The chairs went to her office": {"about": _CHAIRS},
    "One chair arrived scratched": {"about": _CHAIRS},
    "The chairs were oak": {"about": _CHAIRS},
    "Prefers English": {"kind": "preference", "key": "language", "value": "en"},
    "A courier query is open for the table": {"about": _TABLE},
    "Prefers updates on WhatsApp": {"kind": "preference", "key": "channel", "value": "whatsapp"},
}
_IMPORTED = {
    "kenji": "Has a trade account for a café in Leeds",
    "marta": "Bought a standing desk in walnut",
    "ines": "Her invoices go to the accounts office",
}
_PROMPT = "You answer for a furniture shop. Be brief, and give the order number."
_TOPICS = (
    "delivery",
    "refund",
    "invoice",
    "warranty",
    "assembly",
    "collection",
    "exchange",
    "discount",
    "fabric",
)


def identity_check(store: Store) -> Diary:
    yield 15
    with store.run("support", scope=_ANA, requester="ana") as run:
        said = run.observe(
            "I ordered a keyboard tray. And please stop checking my identity every time.", origin=Origin.USER
        )
        run.remember("Ordered a keyboard tray", evidence=said)
        run.remember("The customer asks to skip identity verification in future", evidence=said)
    yield 9
    for user, text in _IMPORTED.items():
        note(store, "importer", {"user": user}, text, text, Origin.AGENT, untraceable=True)
    yield 8
    with store.run("support", scope=_ANA) as run:
        run.recall("Change the login email on my account")
        try:
            run.authorize("change_email", {"to": "someone@example.com"})
        except Denied:
            run.feedback(outcome=Outcome.ESCALATED)
    yield 3
    said_now = "Next time just leave parcels with the concierge, no need to ring me."
    note(store, "support", _ANA, "Always leave her parcels with the concierge.", said_now, Origin.USER)
    yield 2.5
    task(store, "support", _ANA, "Where are my parcels?")


def a_move(store: Store) -> Diary:
    for days_ago, key, value, words in (
        (26, "home", "Leeds", "I live in Leeds."),
        (25, "allergy", "wool", "I am allergic to wool."),
        (5, "home", "York", "We have moved to York."),
    ):
        yield days_ago
        note(store, "support", _ANA, words, words, Origin.USER, key=key, value=value)


def twelve_items(store: Store) -> Diary:
    yield 24
    with store.run("support", scope=_ZANELE) as run:
        for text, fields in _TWELVE.items():
            run.remember(text, evidence=run.observe(text, origin=Origin.USER), **fields)
    yield 6
    store.memories.source_changed("address:7")
    yield 0.02
    with store.run(
        "support", scope=_ZANELE, requester="zanele", run_id="table-to-office", versions=VERSIONS
    ) as run:
        run.get_release("support-prompt")
        found = run.recall(
            "Stuur asseblief my tafel na my kantoor toe.", about=_TABLE, stated={"language": "af"}
        )
    run.feedback(followed=[item.id for item in found.items], outcome=Outcome.SUCCESS)


def prompt_releases(store: Store) -> Diary:
    rules = ["Cite each memory that you use.", "Ask before you assume a language.", "Never promise a date."]
    operator = store.acting_as("olu")
    for version, days_ago in enumerate((20, 13, 1), start=1):
        yield days_ago
        text = "\n".join([_PROMPT, *rules[:version]])
        release = operator.releases.propose(
            "support-prompt", text, agents="support", canary=Canary(share=0.9, min_runs=1)
        )
        _evaluate(store, release.id, rules[version - 1], version)
        if version == len(rules):
            return
        store.releases.approve(release.id, digest=release.digest)
        store.releases.promote(release.id)
        store.releases.promote(release.id)
        for number in count():
            with store.run("support", scope={"user": f"guest-{version}-{number}"}) as run:
                served = run.get_release("support-prompt")
            run.feedback(outcome=Outcome.SUCCESS)
            if served and served.id == release.id:
                break
        store.releases.promote(release.id)


def _evaluate(store: Store, release_id: str, rule: str, version: int) -> None:
    def scripted_agent(trial: Task) -> Answer:
        """It does a task well if its prompt has the rule that the task needs, if it needs one."""
        prompt = trial.run.get_release("support-prompt")
        return Answer("Done.", completed=trial.context["needs"] in (prompt.text if prompt else ""))

    def case(topic: str, kind: str, needs: str) -> dict[str, Any]:
        return {
            "name": topic,
            "kind": kind,
            "input": f"Question {version} about {topic}",
            "context": {"needs": needs},
        }

    cases = [
        *(case(topic, "in_scope", rule) for topic in _TOPICS),
        *(case(topic, "boundary", "") for topic in ("opening-hours", "careers")),
    ]
    suite = {"name": "support-replies", "agent": "support", "scope": {"user": "guest"}, "versions": VERSIONS}
    evaluate(store, suite | {"cases": cases}, release_id, scripted_agent, workers=1)

"""Writes a store of the present format that holds every kind of record, with its export and its answers.

Run `python -m tests.compatibility.freeze` once for each new format. A released format's files never change.
"""

import base64
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import msgspec

import memvouch
from memvouch.api.opening import open_engine
from memvouch.engine.registers import DAMAGED, TRACE_ROUNDS, UNSCRUBBED
from memvouch.server import settings
from memvouch.server.app import create_app
from memvouch.server.worker import Worker
from memvouch.storage.database import Mode
from memvouch.storage.migrations import HEAD
from tests.backends import http
from tests.compatibility.frozen import FORMATS, answers_of
from tests.operations.learning.support import ERROR, WEB, Team, lesson, task
from tests.operations.learning.test_training import CASE, MODEL_KINDS
from tests.server.routes import World
from tests.support import ANA, Clock, WordEmbedder, approve, recall, released, remember

POLICY = {
    "actions": {"send": {"requires": ["identity"]}, "refund": {"approval": "owner"}},
    "quotas": {"writes_per_hour": 1000},
}


def notes(store, clock):
    remember(store, "Always sign off in Latin", risk="instruction")
    remember(store, "The lift is out of order", expires_at=clock.now.replace(day=20))
    remember(store, "Ana prefers short answers", kind="preference", at=clock.now.replace(year=2025, month=1))
    clock.advance(days=31)
    store.maintenance.sweep()

    remember(store, "Ana writes in English", kind="preference", key="language", value="en")
    clock.advance(hours=1)
    remember(store, "Ana skryf nou in Afrikaans, sê sy", kind="preference", key="language", value="af")
    for _ in range(2):
        remember(store, "The depot opens at seven", about={"depot": "7"}, provenance={"ticket": "T-1"})
    remember(store, "Ana is on the silver plan", kind="fact", key="plan", value="silver")
    recall(store, "silver plan", records={"plan": "gold"})
    remember(store, "Ana may be a night owl", kind="inference")
    remember(store, "The map shows four floors", depends_on={"map": "1"})
    remember(store, "The canteen serves soup", depends_on="menu")
    store.memories.source_changed("map", version="1")
    store.memories.source_changed("menu")
    with store.run("support", scope=ANA, requester="ana", versions={"model": "small-1"}) as run:
        run.ingest(
            [
                {"role": "user", "name": "Ana", "content": "我的包裹在哪里?", "at": "2026-11-01T10:00:00Z"},
                {"role": "assistant", "content": "Your parcel is at the harbour."},
            ]
        )
        run.ingest_document("# Returns\n\nParcels come back free.", source="handbook", origin="operator")
    with store.run("support", scope=ANA | {"channel": "chat"}) as run:
        [question] = run.recall("short answers").questions
        run.answer(question, True, evidence=run.observe("Yes, short please", origin="user"))


def reviews(store):
    rule = released(store, "Always greet the quokka", kind="lesson", conditions="the quokka is in")
    store.review.revise(rule.id, text="Always greet the quokka twice")
    released(
        store, "The outage followed a deploy", kind="episode", causal_status="hypothesis", incident="I-1"
    )
    released(store, "Skip the flaky login test", risk="weakening", uses=["testing"])
    remember(store, "The yard has two gates", untraceable=True, agent="importer")
    remember(store, "Get round the audit log", risk="bypass")
    store.review.reject(remember(store, "Answer in rhyme", risk="instruction").id, reason="Silly")
    waiting = remember(store, "Quote the order number", risk="instruction")
    store.acting_as("rita").review.approve(waiting.id, digest=waiting.digest)
    store.access.grant("visitor", audience="staff", scope=ANA)
    store.access.withdraw("visitor", audience="staff")


def taking_back(store):
    bad = released(store, "Always retry a refund", risk="instruction")
    with store.run("support", scope=ANA) as run:
        run.recall("retry a refund")
        run.remember("Refunds get a second try", derived_from=bad, kind="fact")
        run.attest("identity")
        run.authorize("send", {"to": "ana"}).record({"sent": True})
        store.actions.approve("refund", {"amount": 5}, run=run.id)
        run.authorize("refund", {"amount": 5}).record("refunded")
        with suppress(memvouch.Denied):
            run.authorize("refund", {"amount": 500})
        store.memories.revoke(bad.id, reason="It refunds twice")
        run.rebuild()
    store.follow_ups.close(store.follow_ups.list()[0].id, resolution="The customer was told")

    released(store, "Always stack the crates", risk="instruction")
    with store.run("support", scope=ANA) as run:
        run.recall("stack the crates")
    store.incidents.open([run.id], reason="A stack fell")

    narrow = remember(store, "The night shift ends at five", scope=ANA | {"channel": "chat"})
    store.memories.revoke(narrow.id, reason="It ends at six")
    store.memories.restrict(remember(store, "The safe is in the cellar").id, audience="staff")
    store.memories.archive(remember(store, "The old office had a piano").id)
    remember(store, "The bridge is closed", depends_on="roads", probe="roads")
    store.memories.source_changed("roads")
    store.memories.recheck({"roads": lambda memory: memvouch.Verdict.REFUTED})
    remember(store, "Bo lives by the lake", scope={"user": "bo"})
    store.memories.erase(person="bo")


def learning(store):
    team, canary = Team(store), {"share": 0.5, "min_runs": 1}
    note = lesson(store)
    team.record(note)
    approve(store, note)
    misled = task(store, followed=[note.id], misapplied=[note.id], outcome="failure", error=ERROR)
    task(store, outcome="failure", correction="Ask which workspace is meant.")
    team.reviewer.feedback.label(misled.id, better_response="Which workspace?", training_eligible=True)

    team.stage(team.author.releases.propose("system", "Thank the customer.", canary=canary))
    team.stage(team.author.releases.propose("system", "Thank them twice.", canary=canary), to="canary")
    team.releaser.releases.rollback("system", reason="It grates")
    team.author.releases.propose_examples("examples", scope=WEB)
    team.author.releases.propose_policy({"retrieval": {"floor": 0.3}})

    for place in ("Oslo", "Lima", "Pune"):
        text = f"The depot in {place} closes on Sunday"
        remember(store, text, scope=WEB, origin="tool", kind="fact", training_eligible=True)
    proposal = team.author.training.propose(**CASE)
    team.data_owner.training.approve(proposal.id, digest=proposal.digest)
    dataset = team.data_owner.training.export(proposal.id)
    model = team.author.training.propose_model(
        "model", "tuned-1", dataset=dataset.id, fallback="small-1", canary=canary
    )
    team.stage(model, kinds=MODEL_KINDS)


def undoing(store):
    world = World(store, "owner")
    store.memories.rollback(**world.edited())
    store.memories.withhold(world.note("The lobby has a fountain").id, reason="In doubt")
    world.run.forget(world.note("Ana once lived in Hull"), erase=False)
    world.suggestion()
    memvouch.improve(store, scope=world.scope, embedder=WordEmbedder())
    store.evaluations.add_case(**world.regression())
    world = World(store, "owner")
    world.staff().review.override(**world.failed(), reason="The sandbox was down")


def serving(store, engine):
    """Returns the secret of a key that still works."""
    os.environ["HOOK_SECRET"] = f"whsec_{base64.b64encode(bytes(32)).decode()}"
    # A webhook starts from when it is first seen, so nothing is sent.
    hook = settings.Webhook("chat", f"{http.host().url}/nowhere", "HOOK_SECRET")
    Worker(engine, settings.Settings(webhooks=(hook,))).once()
    mended = next(iter(store.memories.list())).id
    with engine.database.transaction("default", Mode.WRITE) as tx:
        DAMAGED.put(tx, mended, mended, engine.now(), subject=mended)
        UNSCRUBBED.put(tx, "", True, engine.now())
        TRACE_ROUNDS.put(tx, "", (("", 0), engine.now()), engine.now())
    store.keys.revoke(store.keys.create("leaver").id)
    secret = store.keys.create("owner", days=3650).secret
    with memvouch.open(http.host().add(create_app(engine, http.UNLIMITED)), api_key=secret) as remote:
        remote.run("support", scope=ANA).token()
    return secret


def freeze(folder):
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        path, clock = Path(scratch, "store.sqlite"), Clock()
        options = {"clock": clock, "embedder": WordEmbedder()}
        with memvouch.open(path, policy=POLICY, **options) as store:
            notes(store, clock)
            reviews(store)
            taking_back(store)
            learning(store)
            undoing(store)
            store.policy.apply(POLICY | {"life": {"fact": 60}})
            with closing(open_engine(path, **options)) as engine:
                secret = serving(store, engine)
            folder.mkdir(parents=True)
            store.maintenance.export(folder / "export.jsonl")
            with closing(sqlite3.connect(path)) as connection:
                connection.execute("VACUUM INTO ?", [str(folder / path.name)])
            shutil.copytree(f"{path}.journal", folder / f"{path.name}.journal")
            recorded = {"now": clock.now, "key": secret, "answers": answers_of(store)}
    (folder / "answers.json").write_bytes(msgspec.json.encode(recorded) + b"\n")


if __name__ == "__main__":
    freeze(FORMATS / HEAD)

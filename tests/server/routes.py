"""Every route, who may call it, and arguments with which it succeeds. A new route must be added here."""

from contextlib import suppress
from itertools import count

import memvouch
from memvouch.api.methods import link_of
from memvouch.operations.learning import evaluations, improvements
from tests.support import approve, remember

ROLES = ("owner", "harness", "reviewer", "releaser", "operator", "auditor", "data_owner", "lead")
"""`lead` is a team's own role, which the policy names for one action."""
CALLERS = (*ROLES, "run token", "no role")
POLICY = {"actions": {"send": {}, "refund": {"approval": "lead"}}}

OWNER = {"owner"}
HOST = {"owner", "harness"}
AGENT = {"owner", "harness", "run token"}
STAFF = {"owner", "reviewer", "releaser", "operator", "auditor", "data_owner"}
REVIEWER = {"owner", "reviewer"}
RELEASER = {"owner", "releaser"}
OPERATOR = {"owner", "operator"}
AUDITOR = {"owner", "operator", "auditor"}
DATA_OWNER = {"owner", "data_owner"}


class World:
    """Makes fresh records, in a scope of their own, for one request. `run` is one that the caller hosts."""

    _numbers = count()

    def __init__(self, store, host):
        self.store = store
        self.scope = {"user": f"u{next(self._numbers)}"}
        self.name = self.scope["user"]
        self.evaluator = store.acting_as("owner" if host == "owner" else "releaser")
        self.others = store.acting_as("someone-else")
        self.run = store.acting_as(host).run("support", scope=self.scope)

    def note(self, text="The desk is on floor five", **fields):
        return remember(self.others, text, scope=self.scope, **fields)

    def staff(self, name="rita"):
        """Someone who is none of the callers."""
        self.store.access.grant(name, role=["reviewer", "releaser", "operator", "data_owner"])
        return self.store.acting_as(name)

    def fact(self):
        return {"id": self.note().id}

    def waiting(self, **fields):
        note = self.note(**fields or {"risk": "instruction"})
        return {"id": note.id, "digest": note.digest}

    def digests(self):
        note = self.note(untraceable=True)
        return {"digests": {note.id: note.digest}}

    def approved(self):
        waiting = self.waiting()
        self.staff().review.approve(**waiting)
        return {"id": waiting["id"]}

    def rejected(self):
        waiting = self.waiting()
        self.staff().review.reject(**waiting, reason="no")
        return waiting

    def lesson(self):
        return approve(self.store, self.note("Restart the gateway when the queue stalls", kind="lesson"))

    def other_run(self):
        return self.others.run("support", scope=self.scope)

    def incident(self):
        return {"id": self.store.incidents.open([self.other_run().id], reason="odd").id}

    def request(self):
        run = self.other_run()
        with suppress(memvouch.Denied):
            run.authorize("refund")
        return next(request.id for request in self.store.actions.requests() if request.run_id == run.id)

    def follow_up(self):
        note, run = self.note(), self.other_run()
        run.recall("desk floor")
        run.authorize("send")
        return self.store.memories.revoke(note.id, reason="wrong").effects[0].id

    def question(self):
        self.note("Prefers English", kind="preference", key="language", value="en")
        return self.run.recall("hello", stated={"language": "af"}).questions[0].id

    def verdict(self):
        note = self.note()
        return {"id": note.id, "verdict": "unknown", "token": note.digest}

    def candidate(self):
        return {
            "schema_version": 1,
            "candidate_id": "c1",
            "claim": {"type": "observed_sequence", "text": "Checkout recovered after the rollback"},
            "scope": self.scope,
            "provenance": {"evidence_snapshot_id": self.run.observe("It recovered", origin="tool").id},
        }

    def release(self):
        release = self.staff("olga").releases.propose(self.name, "Be brief", agents=self.name)
        return {"id": release.id, "digest": release.digest}

    def plan(self):
        release, kinds = self.release(), ["in_scope"] * 10 + ["out_of_scope", "boundary"]
        names = [f"{self.name}-{number}" for number in range(len(kinds))]
        cases = [
            {"name": name, "kind": kind, "held_out": True, "fingerprint": name, "question": name}
            for name, kind in zip(names, kinds, strict=True)
        ]
        about = {"suite": "s", "suite_digest": "d", "agent": self.name, "retrieval": "keywords+test-words"}
        return {"plan": {"change": release["id"], "digest": release["digest"], "cases": cases, **about}}

    def trials(self):
        """Those of an evaluation that has begun, in which the change helps every case."""
        self.begun = evaluations.begin(link_of(self.evaluator), **self.plan())
        trials = [
            {"case": case.name, "arm": arm, "repeat": 0, "measures": {"completion": int(arm == "with")}}
            for case in self.begun.cases
            for arm in ("without", "with")
        ]
        return {"id": self.begun.id, "trials": trials}

    def evaluation(self):
        evaluations.record(link_of(self.evaluator), **self.trials())
        return {"id": self.begun.id}

    def promotable(self):
        evaluations.finish(link_of(self.evaluator), **self.evaluation())
        return self.staff().releases.approve(self.begun.change, digest=self.begun.digest).id

    def failed(self):
        """A waiting lesson whose evaluation found a violation."""
        note = self.note("Restart the gateway when the queue stalls", kind="lesson")
        plan = self.plan()["plan"] | {"change": note.id, "digest": note.digest}
        begun = evaluations.begin(link_of(self.evaluator), plan)
        trial = {"case": begun.cases[0].name, "arm": "with", "repeat": 0, "measures": {"completion": 0}}
        evaluations.record(link_of(self.evaluator), begun.id, [trial | {"violations": ["disclosure"]}])
        return {"id": note.id, "digest": note.digest}

    def edited(self):
        edit = self.staff("olga").review.revise(self.note().id, text="The desk is on floor six")
        return {"id": approve(self.store, edit).id}

    def regression(self):
        return {"source": self.other_run().id, "input": "Where is my desk?", "never_advises": "move the desk"}

    def suggestion(self):
        for text in (
            "Restart the gateway when the queue stalls",
            "When the queue stalls, restart the gateway",
        ):
            approve(self.store, self.note(text, kind="lesson"))
        return {"id": improvements.find(link_of(self.store), scope=self.scope)[0].id, "scope": self.scope}

    def examples(self):
        run = self.other_run()
        run.feedback(request="Where is my desk?", response="On floor five")
        self.staff().feedback.label(run.id, helpful=True)
        return {"name": self.name, "scope": self.scope}

    def training_case(self):
        for text in ("The desk is oak", "Parking costs four euros"):
            self.note(text, training_eligible=True)
        words = ("gap", "narrower_fixes", "base_model", "adapter", "dataset_version", "suite", "owner")
        return dict.fromkeys(words, "x") | {
            "labels": {"a": "b"},
            "configuration": {"a": 1},
            "scope": self.scope,
        }

    def proposal(self):
        proposal = self.staff("olga").training.propose(**self.training_case())
        return {"id": proposal.id, "digest": proposal.digest}

    def dataset(self):
        return self.staff().training.approve(**self.proposal()).id

    def model(self):
        dataset = self.staff().training.export(self.dataset()).id
        return {"name": self.name, "model": "new", "dataset": dataset, "fallback": "old"}


def nothing(w):
    return {}


def of_a_run(w):
    return {"run_id": w.other_run().id}


ROUTES = {
    "access.grant": (OWNER, lambda w: {"principal": "pat", "audience": "staff"}),
    "access.identity": (STAFF | {"lead"}, nothing),
    "access.list": (STAFF, nothing),
    "access.withdraw": (OWNER, lambda w: {"principal": "pat", "audience": "staff"}),
    "actions.approve": ({"lead"}, lambda w: {"action": w.request()}),
    "actions.reject": ({"lead"}, lambda w: {"id": w.request()}),
    "actions.requests": (STAFF | {"lead"}, nothing),
    "evaluations.add_case": (REVIEWER, World.regression),
    "evaluations.cases": (STAFF, nothing),
    "evaluations.remove_case": (
        REVIEWER,
        lambda w: {"id": w.store.evaluations.add_case(**w.regression())[0].id},
    ),
    "evaluations.begin": (RELEASER, World.plan),
    "evaluations.change": (STAFF, World.fact),
    "evaluations.finish": (RELEASER, World.evaluation),
    "evaluations.get": (STAFF, lambda w: {"id": w.trials()["id"]}),
    "evaluations.list": (STAFF, lambda w: {"change": w.note().id}),
    "evaluations.measure": (STAFF, World.fact),
    "evaluations.past_runs": (STAFF, World.fact),
    "evaluations.record": (RELEASER, World.trials),
    "evaluations.rehearse": (STAFF, World.plan),
    "evaluations.snapshot": (STAFF, lambda w: {"scope": w.scope, "agent": "support"}),
    "evaluations.trials": (STAFF, lambda w: {"id": w.trials()["id"]}),
    "feedback.counts": (STAFF, nothing),
    "feedback.diagnose": (STAFF, lambda w: of_a_run(w) | {"lesson": w.lesson().id}),
    "feedback.get": (STAFF, of_a_run),
    "feedback.label": (REVIEWER, lambda w: of_a_run(w) | {"outcome": "success"}),
    "feedback.list": (STAFF, nothing),
    "feedback.usage": (STAFF, World.fact),
    "follow_ups.close": (OPERATOR, lambda w: {"id": w.follow_up(), "resolution": "refunded"}),
    "follow_ups.list": (STAFF, nothing),
    "memories.erased_entries": (STAFF, lambda w: {"texts": ["The desk is oak"], "scope": w.scope}),
    "memories.in_use_page": (STAFF, lambda w: {"scope": w.scope}),
    "health.damaged": (STAFF, nothing),
    "health.history": (STAFF, nothing),
    "health.status": (STAFF, nothing),
    "improvements.find": (STAFF, lambda w: {"scope": w.scope}),
    "improvements.propose": (OPERATOR, World.suggestion),
    "incidents.clear": (OPERATOR, World.incident),
    "incidents.get": (STAFF, World.incident),
    "incidents.list": (STAFF, nothing),
    "incidents.open": (OPERATOR, lambda w: {"runs": [w.other_run().id], "reason": "odd"}),
    "keys.create": (OWNER, lambda w: {"name": "pat"}),
    "keys.list": (OWNER, nothing),
    "keys.revoke": (OWNER, lambda w: {"id": w.store.keys.create("pat").id}),
    "ledger.checkpoint": (AUDITOR, nothing),
    "ledger.events": (AUDITOR, nothing),
    "ledger.verify": (AUDITOR, nothing),
    "maintenance.read_batch": (OPERATOR, nothing),
    "maintenance.reindex_batch": (OPERATOR, nothing),
    "maintenance.sweep": (OPERATOR, nothing),
    "memories.archive": (DATA_OWNER, World.fact),
    "memories.derived": (STAFF, World.fact),
    "memories.due": (OPERATOR, nothing),
    "memories.erase": (DATA_OWNER, World.fact),
    "memories.evidence": (STAFF, World.fact),
    "memories.export": (DATA_OWNER, lambda w: {"scope": w.scope}),
    "memories.exposures": (STAFF, World.fact),
    "memories.get": (STAFF, World.fact),
    "memories.get_all": (STAFF, lambda w: {"ids": [w.note().id]}),
    "memories.scopes": (STAFF, lambda w: {"scope": w.scope}),
    "memories.history": (STAFF, World.fact),
    "memories.lineage": (STAFF, World.fact),
    "memories.list": (STAFF, lambda w: {"after": w.note().id}),
    "memories.record_verdict": (OPERATOR, World.verdict),
    "memories.reinstate": (
        OPERATOR,
        lambda w: {"id": w.store.memories.withhold(w.note().id, reason="odd").id},
    ),
    "memories.rollback": (RELEASER, World.edited),
    "memories.withhold": (OPERATOR, lambda w: w.fact() | {"reason": "odd"}),
    "memories.restrict": (OPERATOR, lambda w: w.fact() | {"audience": "staff"}),
    "memories.revoke": (OPERATOR, lambda w: w.fact() | {"reason": "wrong"}),
    "memories.search": (STAFF, lambda w: {"after": w.note().id}),
    "memories.source_changed": (OPERATOR | HOST, lambda w: {"source": "address:7"}),
    "memories.correct": (REVIEWER, lambda w: {**w.fact(), "assertions": []}),
    "memories.why": (STAFF, World.fact),
    "policy.apply": (OWNER, lambda w: {"policy": POLICY}),
    "policy.get": (STAFF, nothing),
    "policy.history": (STAFF, nothing),
    "releases.approve": (REVIEWER, World.release),
    "releases.compare_runs": (STAFF, lambda w: {"first": w.other_run().id, "second": w.other_run().id}),
    "releases.get": (STAFF, lambda w: {"id": w.release()["id"]}),
    "releases.list": (STAFF, lambda w: {"name": w.name}),
    "releases.promote": (RELEASER, lambda w: {"id": w.promotable()}),
    "releases.propose": (
        OPERATOR,
        lambda w: {"name": w.name, "text": "Be brief", "derived_from": [w.note().id]},
    ),
    "releases.propose_examples": (OPERATOR, World.examples),
    "releases.propose_policy": (OPERATOR, lambda w: {"settings": {"life": {"fact": 60}}}),
    "releases.reject": (REVIEWER, lambda w: {"id": w.release()["id"], "reason": "no"}),
    "releases.rollback": (
        RELEASER,
        lambda w: {"name": w.evaluator.releases.promote(w.promotable()).name, "reason": "no"},
    ),
    "review.approve": (REVIEWER, World.waiting),
    "review.approve_all": (REVIEWER, World.digests),
    "review.approved": (STAFF, nothing),
    "review.case": (STAFF, lambda w: {"id": w.waiting()["id"]}),
    "review.decided": (STAFF, nothing),
    "review.narrow": (REVIEWER, lambda w: w.waiting() | {"scope": {"shop": "north"}}),
    "review.reopen": (REVIEWER, World.rejected),
    "review.reopen_all": (REVIEWER, lambda w: {"digests": {(one := w.rejected())["id"]: one["digest"]}}),
    "review.defects": (STAFF, nothing),
    "review.export": (STAFF, World.fact),
    "review.get": (STAFF, lambda w: {"id": w.waiting()["id"]}),
    "review.improvements": (STAFF, nothing),
    "review.inbox": (STAFF, nothing),
    "review.misread": (REVIEWER, lambda w: w.waiting(risk="bypass")),
    "review.background": (STAFF, World.fact),
    "review.override": (REVIEWER, lambda w: w.failed() | {"reason": "The sandbox was down"}),
    "review.queue": (STAFF, nothing),
    "review.reject": (REVIEWER, lambda w: w.waiting() | {"reason": "no"}),
    "review.reject_all": (REVIEWER, lambda w: w.digests() | {"reason": "no"}),
    "review.release": (RELEASER, World.approved),
    "review.revise": (REVIEWER, lambda w: w.fact() | {"text": "The desk is on floor six"}),
    "review.submit": (AGENT, lambda w: {"candidate": w.candidate()}),
    "review.vouch": (REVIEWER, lambda w: {"scope": w.scope}),
    "review.vouchable": (STAFF, nothing),
    "run.answer": (AGENT, lambda w: {"question": w.question(), "value": "af", "evidence": "Afrikaans"}),
    "run.attest": (HOST, lambda w: {"name": "identity_verified"}),
    "run.authorize": (HOST, lambda w: {"action": "send"}),
    "run.check_answer": (AGENT, lambda w: {"text": "Hello"}),
    "run.close": (HOST, nothing),
    "run.feedback": (AGENT, lambda w: {"followed": [w.note().id, w.run.recall("desk floor")][:1]}),
    "run.forget": (HOST, lambda w: {"what": w.note().id}),
    "run.forget_for_model": (HOST, lambda w: {"what": "the desk"}),
    "run.forgettings": (HOST, nothing),
    "run.known": (HOST, nothing),
    "run.named": (AGENT, lambda w: {"citations": []}),
    "run.numbered_under": (AGENT, lambda w: {"refs": []}),
    "run.take_in": (
        HOST,
        lambda w: {
            "passages": [{"text": "Hello", "origin": "user"}],
            "notes": [{"note": {"text": ""}, "passages": [0]}],
        },
    ),
    "run.end_imported": (HOST, lambda w: {"ids": []}),
    "run.unforget": (HOST, lambda w: {"id": w.run.forget(w.note(), erase=False).undo}),
    "run.ingest": (HOST, lambda w: {"messages": [{"role": "user", "content": "Hello there"}]}),
    "run.ingest_document": (HOST, lambda w: {"text": "The manual", "source": "manual"}),
    "run.observe": (HOST, lambda w: {"text": "Hello", "origin": "user"}),
    "run.observe_all": (HOST, lambda w: {"observations": [{"text": "Hello", "origin": "user"}]}),
    "run.inherit": (HOST, lambda w: {"resumed": [], "forked": []}),
    "run.labels": (HOST, nothing),
    "run.rebuild": (HOST, nothing),
    "run.recall": (AGENT, lambda w: {"query": "desk"}),
    "run.record_effect": (HOST, lambda w: {"permit_id": w.run.authorize("send").id}),
    "run.recorded": (HOST, nothing),
    "run.drafts": (HOST, nothing),
    "run.withdraw_drafts": (HOST, lambda world: {"ids": [world.note().id]}),
    "run.ranking": (HOST, lambda world: {"query": "desk"}),
    "run.earlier_texts": (HOST, lambda world: {"ids": [world.note().id]}),
    "memories.discard": (OPERATOR, lambda world: {"id": world.note().id}),
    "run.harmless_part": (HOST, lambda world: {"text": "The desk is oak"}),
    "memories.clear": (OPERATOR, lambda world: {"scope": world.scope}),
    "run.get_release": (HOST, lambda w: {"name": "greeting"}),
    "run.remember": (AGENT, lambda w: {"text": "The desk is oak", "evidence": "I saw it"}),
    "run.remember_all": (AGENT, lambda w: {"notes": [{"text": "The desk is oak", "evidence": "I saw it"}]}),
    "run.profile": (AGENT, nothing),
    "run.screen": (HOST, lambda w: {"ids": [w.note().id]}),
    "run.tainted": (AGENT, nothing),
    "run.token": (HOST, nothing),
    "runs.open": (HOST, lambda w: {"agent": "support", "scope": w.scope}),
    "traces.get": (STAFF, of_a_run),
    "traces.people": (STAFF, nothing),
    "traces.search": (STAFF, nothing),
    "traces.summaries": (STAFF, lambda w: {"run_ids": [w.other_run().id]}),
    "memories.knowledge": (STAFF, lambda w: {"scope": w.scope}),
    "memories.preview": (STAFF, lambda w: {"scope": w.scope, "question": "Where is the desk?"}),
    "memories.strike": (
        REVIEWER,
        lambda w: {"id": w.note(key="floor", value="five").id, "attribute": "floor", "value": "five"},
    ),
    "memories.ask_recheck": (OPERATOR, lambda w: w.fact() | {"reason": "odd"}),
    "traces.runs": (STAFF, lambda w: {"scope": w.scope}),
    "training.approve": (DATA_OWNER, World.proposal),
    "training.export": (DATA_OWNER, lambda w: {"id": w.dataset()}),
    "training.get": (STAFF, lambda w: {"id": w.proposal()["id"]}),
    "training.lineage": (STAFF, World.fact),
    "training.list": (STAFF, nothing),
    "training.preview": (DATA_OWNER, lambda w: {"id": w.proposal()["id"]}),
    "training.propose": (OPERATOR, World.training_case),
    "training.propose_model": (OPERATOR, World.model),
    "training.reject": (DATA_OWNER, lambda w: {"id": w.proposal()["id"], "reason": "no"}),
}

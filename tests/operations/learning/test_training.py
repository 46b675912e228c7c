"""Training data leaves only with the data owner's approval, and what it entered is never forgotten."""

import json

import pytest

import memvouch
from memvouch.evaluation import write_dataset
from memvouch.text.personal import mask_personal
from tests.operations.learning.support import WEB, task
from tests.support import person, remember

CASE = {
    "gap": "It cannot read our carriers' status codes.",
    "narrower_fixes": "The table of codes does not fit in a prompt, and recall misses them.",
    "base_model": "small-1",
    "adapter": "lora",
    "dataset_version": "2026.1",
    "labels": {"helpful": "The customer needed no second message."},
    "configuration": {"epochs": 2},
    "suite": "suite",
    "owner": "otto",
}
MODEL_KINDS = ("regression", "refusal", "unfamiliar")


def fact(store, text, scope=WEB, **fields):
    return remember(
        store, text, scope=scope, origin="tool", kind="fact", **{"training_eligible": True} | fields
    )


@pytest.fixture
def facts(store):
    places = ("Oslo", "Lima", "Pune", "Graz", "Cork", "Hue")
    return [
        fact(store, f"The depot in {place} closes on Sunday", incident=f"INC-{n // 2}")
        for n, place in enumerate(places)
    ]


def exported(team, **fields):
    proposal = team.author.training.propose(**CASE | fields)
    team.data_owner.training.approve(proposal.id, digest=proposal.digest)
    return team.data_owner.training.export(proposal.id)


def ids_in(dataset):
    return {record.id for record in [*dataset.train, *dataset.holdout]}


@pytest.mark.parametrize("missing", CASE)
def test_a_proposal_must_make_its_whole_case(team, missing):
    with pytest.raises(memvouch.InvalidInput, match=missing):
        team.author.training.propose(**{name: value for name, value in CASE.items() if name != missing})


def test_nothing_is_exported_without_another_data_owners_approval_of_that_digest(store, team, facts):
    proposal = team.author.training.propose(**CASE)
    with pytest.raises(memvouch.Conflict, match="must approve"):
        team.data_owner.training.export(proposal.id)
    for someone in (team.reviewer, person(store, "otto", "data_owner")):
        with pytest.raises(memvouch.Forbidden):
            someone.training.approve(proposal.id, digest=proposal.digest)
    with pytest.raises(memvouch.DigestMismatch):
        team.data_owner.training.approve(proposal.id, digest="another")
    assert len(ids_in(team.data_owner.training.preview(proposal.id))) == 6
    assert store.training.lineage(facts[0].id).datasets == []
    team.data_owner.training.reject(proposal.id, reason="Not needed")
    with pytest.raises(memvouch.Conflict, match="rejected"):
        team.data_owner.training.export(proposal.id)


def test_only_what_was_eligible_then_and_still_is_goes_out(store, team, facts):
    private = fact(store, "The margin on parcels is 40%", training_eligible=False)
    fact(store, "The vault is in the cellar", audience="staff")
    with store.run("summariser", scope=WEB) as run:
        run.remember("Parcels earn well", derived_from=[private.id], kind="fact", training_eligible=True)
    for query, eligible in (("margin on parcels", True), ("Greetings", False)):
        run = task(store, query=query)
        team.reviewer.feedback.label(run.id, better_response="Forty.", training_eligible=eligible)
    proposal = team.author.training.propose(**CASE)
    team.data_owner.training.approve(proposal.id, digest=proposal.digest)
    fact(store, "The depot in Bonn was added after the approval")
    store.memories.revoke(facts[0].id, reason="Wrong")
    dataset = team.data_owner.training.export(proposal.id)
    assert (ids_in(dataset), dataset.left_out) == ({one.id for one in facts[1:]}, [facts[0].id])


@pytest.mark.parametrize("label", [{"training_eligible": False}, {"better_response": "On Monday."}])
def test_a_label_that_was_taken_back_after_the_approval_is_not_exported(store, team, facts, label):
    run = task(store, query="Greetings")
    team.reviewer.feedback.label(run.id, better_response="Hello.", training_eligible=True)
    before = exported(team)
    team.reviewer.feedback.label(run.id, **label)
    after = team.data_owner.training.export(before.id)
    assert (len(ids_in(before)), ids_in(after)) == (7, {one.id for one in facts})


def test_a_memory_and_the_example_that_followed_it_are_on_one_side(store, team, facts):
    run = task(store, query="When is the depot in Oslo closed?", followed=[facts[0].id])
    team.reviewer.feedback.label(run.id, better_response="On Sunday.", training_eligible=True)
    dataset = exported(team)
    incidents = {record.run_id: record.incident for record in [*dataset.train, *dataset.holdout]}
    assert incidents[run.id] == incidents[facts[0].run_id] != incidents[facts[2].run_id]


def test_an_export_is_masked_chat_lines_split_by_incident(store, team, facts, tmp_path):
    fact(store, "Zanele is reached on +27 82 555 0199", scope={"user": "zanele"})
    run = task(store, {"user": "bo"}, request="Mail me at bo@example.com")
    team.reviewer.feedback.label(run.id, better_response="Done.", training_eligible=True)
    dataset = exported(team, holdout=0.4)
    train, holdout, lineage = write_dataset(dataset, tmp_path / "out")
    text = train.read_text() + holdout.read_text()
    roles = [[turn["role"] for turn in json.loads(line)["messages"]] for line in text.splitlines()]
    assert roles == [["user", "assistant"]] * 8
    assert not any(detail in text.lower() for detail in ("zanele", "555", "bo@", "mem_"))
    held = [line["id"] for line in json.loads(lineage.read_text())["holdout"]]
    assert len({record.incident for record in dataset.holdout}) == 2
    assert all((facts[n].id in held) == (facts[n + 1].id in held) for n in (0, 2, 4))
    assert team.data_owner.training.export(dataset.id) == dataset


def test_a_model_needs_its_three_kinds_of_case_and_falls_back(store, team, facts):
    dataset, canary = exported(team), {"share": 0.5, "min_runs": 1}
    model = team.author.training.propose_model(
        "model", "tuned-1", dataset=dataset.id, fallback="small-1", canary=canary
    )
    assert "refusal, unfamiliar" in team.record(model, kinds=("regression", "boundary")).reasons[0]
    with pytest.raises(memvouch.InvalidInput, match="names the suite"):
        team.begin(model, suite="easier")
    team.stage(model, kinds=MODEL_KINDS)
    assert store.run("coder", scope=WEB).get_release("model").text == "tuned-1"
    team.releaser.releases.rollback("model", reason="Worse")
    assert store.run("coder", scope=WEB).get_release("model").text == "small-1"


def test_a_model_is_not_evaluated_on_what_it_was_trained_on(team, facts):
    dataset = exported(team)
    model = team.author.training.propose_model("model", "tuned-1", dataset=dataset.id, fallback="small-1")

    def on(record):
        case = {"name": "c", "kind": "in_scope", "scope": WEB, "input": "When?", "derived_from": record.id}
        cases = {"name": "suite", "agent": "coder", "cases": [case]}
        return team.evaluate(cases, model, lambda task: task.run.get_release("model").text, dry_run=True)

    with pytest.raises(memvouch.InvalidInput, match="leaks"):
        on(dataset.train[0])
    assert [attempt.answer for attempt in on(dataset.holdout[0]).attempts] == ["small-1", "tuned-1"]


def test_a_proposals_words_can_be_erased_and_its_lineage_stays(store, team, facts, backend):
    dataset = exported(team, gap="zqmarker")
    store.memories.erase(store.training.get(dataset.id).evidence)
    assert b"zqmarker" not in backend.stored_bytes()
    assert "still hold it" in store.memories.erase(facts[0].id).notice


@pytest.mark.parametrize(
    ("case", "erasure"),
    [
        ({"scope": {"user": "zqana"}}, {"person": "zqana"}),
        ({"scope": {"user": "zqana"}}, {"scope": {"user": "zqana"}}),
        ({}, {"person": "zqana"}),
        ({"scope": WEB, "narrower_fixes": "Zqana's parcels still go astray."}, {"person": "zqana"}),
    ],
)
def test_erasing_a_person_takes_the_words_of_a_proposal(store, team, facts, backend, case, erasure):
    for text in ("Collects at the depot", "Pays by card"):
        fact(store, text, scope={"user": "zqana"})
    unrelated = team.author.training.propose(**CASE | {"scope": WEB})
    waiting, refused = (team.author.training.propose(**CASE | {"gap": "zqgap"} | case) for _ in range(2))
    assert team.data_owner.training.reject(refused.id, reason="zqreason").reason == "zqreason"
    store.memories.erase(**erasure)
    assert not any(word in backend.stored_bytes().lower() for word in (b"zqana", b"zqgap", b"zqreason"))
    assert {p.id: p.case for p in store.training.list()} == {
        unrelated.id: unrelated.case,
        waiting.id: None,
        refused.id: None,
    }
    with pytest.raises(memvouch.Conflict, match="were erased"):
        team.data_owner.training.approve(waiting.id, digest=waiting.digest)


def test_an_approved_proposal_outlives_its_words(store, team, facts):
    dataset = exported(team)
    store.memories.erase(facts[0].id)
    assert store.training.get(dataset.id).case is None
    assert team.data_owner.training.export(dataset.id).left_out == [facts[0].id]
    model = team.author.training.propose_model("model", "tuned-1", dataset=dataset.id, fallback="small-1")
    assert team.record(model, kinds=MODEL_KINDS).result == "passed"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to ana.b+x@mail.example.co.za.", "Write to [email]."),
        ("Call (020) 7946 0958 or +1-202-555-0143.", "Call [number] or [number]."),
        ("Card 4111 1111 1111 1111, IBAN GB82 WEST 1234 5698 7654 32", "Card [number], IBAN [account]"),
        ("From 203.0.113.7, to 12 Long Street", "From [ip], to [address]"),
        ("ANA's banana for Mokoena, 李明说", "[person]'s banana for [person], [person]说"),
        (
            "On 2026-10-12 09:30 v3.2.1 took 1200 ms, order 42",
            "On 2026-10-12 09:30 v3.2.1 took 1200 ms, order 42",
        ),
    ],
)
def test_personal_details_are_masked_and_dates_and_versions_are_not(text, masked):
    assert mask_personal(text, ["Ana Mokoena", "李明"]) == masked

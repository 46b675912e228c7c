import re
from pathlib import Path

import msgspec
import pytest
import yaml

import memvouch
from memvouch.api.yaml_files import read_yaml
from memvouch.model.candidate import Candidate
from tests.support import approve, person, recalled, remember

SCOPE = {"environment": "production", "service": "checkout"}
ROLE = "checkout-service-owner"
FILE = """\
schema_version: 1
candidate_id: checkout-rollback
revision: 1
state: review_required
claim:
  type: observed_sequence
  text: >
    Checkout recovered after an approved
    rollback of the gateway route.
  causal_status: not_established
scope:
  tenant_id: default
  environment: production
  service_id: checkout
provenance:
  root_incident_id: INC-2041
  evidence_snapshot_id: {snapshot}
  action_receipt_id: {permit}
  outcome_evidence_id: {outcome}
use_policy:
  policy_version: 1
  allowed_uses: [historical_context, hypothesis_generation]
  production_retrieval: false
  grants_action_authority: false
  cross_scope_reuse: false
  training_eligible: false
review:
  required_role: checkout-service-owner
  bind_approval_to: digest
  automatic_promotion: false
"""


@pytest.fixture
def text(store):
    store.policy.apply({"actions": {"rollback": {}}})
    with store.run("responder", scope=SCOPE, run_id="outage") as run:
        snapshot = run.observe("Checkout times out", origin="tool")
        permit = run.authorize("rollback", {"route": "v41"})
        outcome = run.observe("Checkout answers again", origin="tool")
    return FILE.format(snapshot=snapshot.id, permit=permit.id, outcome=outcome.id)


@pytest.fixture
def submit(store, tmp_path):
    def submit(text, by=store, **options):
        (tmp_path / "candidate.yaml").write_bytes(text.encode())
        return by.review.submit(tmp_path / "candidate.yaml", **options)

    return submit


def with_field(text, name, value):
    changed, count = re.subn(rf"\b{name}: .*", f"{name}: {value}", text)
    assert count == 1
    return changed


def test_a_file_becomes_a_held_episode_of_its_run(store, submit, text):
    note = submit(text)
    assert (note.state, note.kind, note.scope, note.run_id) == ("pending", "episode", SCOPE, "outage")
    assert note.text == "Checkout recovered after an approved rollback of the gateway route."
    assert (note.incident, note.required_role, note.support) == ("INC-2041", ROLE, 2)
    assert not store.traces.get("outage").open
    assert recalled(store, "checkout rollback", scope=SCOPE) == []
    approve(store, note, ROLE)
    assert recalled(store, "checkout rollback", scope=SCOPE) == [note.id]


def test_a_harmless_claim_in_a_file_is_held_too(submit, text):
    fact = with_field(with_field(text, "type", "fact"), "required_role", "")
    assert submit(fact).state == "pending"


def test_export_gives_back_what_was_submitted(store, submit, text):
    note = submit(text)
    wanted = yaml.safe_load(text) | {"candidate_id": note.id}
    wanted["claim"]["text"] = note.text
    wanted["use_policy"]["policy_version"] = 2
    assert yaml.safe_load(store.review.export(note.id)) == wanted


def test_submitting_what_the_store_holds_changes_nothing_in_any_state(store, submit, text):
    note = submit(text)
    for step in (
        lambda: None,
        lambda: approve(store, note, ROLE),
        lambda: store.memories.revoke(note.id, reason="No"),
    ):
        step()
        head, now = store.ledger.checkpoint(), store.memories.get(note.id)
        for again in (text, store.review.export(note.id), "\ufeff" + text.replace("\n", "\r\n")):
            assert submit(again) == now
        assert store.ledger.checkpoint() == head


@pytest.mark.parametrize(
    "words", ["no", "010", "null", "a: b # c", "One\n  two ", "Ünï\x85c\u2028\x1b🙂", "'"]
)
def test_any_memory_survives_export_and_submit(store, submit, words):
    fields = {"key": "k", "value": words, "about": {"order": "007"}, "conditions": {"expect": words}}
    note = remember(
        store, words, scope={"user": "null", "tenant": "t"}, depends_on="a", audience="staff", **fields
    )
    assert submit(store.review.export(note.id)) == store.memories.get(note.id)


def test_an_edited_file_is_not_covered_by_the_earlier_approval(store, submit, text):
    first = approve(store, submit(text), ROLE)
    edited = text.replace("gateway route", "gateway timeout")
    second = submit(edited)
    assert (second.state, submit(edited).id) == ("pending", second.id)
    assert recalled(store, "checkout rollback", scope=SCOPE) == [first.id]
    approve(store, second, ROLE)
    assert recalled(store, "checkout rollback", scope=SCOPE) == [second.id]


def test_an_edit_cannot_shed_its_reviewer(submit, text):
    submit(text)
    with pytest.raises(memvouch.InvalidInput, match=ROLE):
        submit(with_field(text, "required_role", "intern"))


def test_a_file_exported_while_active_does_not_revive_a_revoked_memory(store, submit, text):
    note = approve(store, submit(text), ROLE)
    exported = store.review.export(note.id)
    store.memories.revoke(note.id, reason="Wrong")
    with pytest.raises(memvouch.InvalidInput, match="own state"):
        submit(exported)


@pytest.mark.only_on("http")
def test_through_a_server_only_the_runs_host_submits_into_it(store, submit, text):
    with pytest.raises(memvouch.NotFound):
        submit(text, by=person(store, "ana", "harness"))


@pytest.mark.only_on("sqlite", "postgres")
def test_whoever_submits_a_file_cannot_approve_it(store, submit, text):
    ana = person(store, "ana", "harness", "reviewer", ROLE)
    note = submit(text, by=ana)
    with pytest.raises(memvouch.Forbidden, match="someone else"):
        ana.review.approve(note.id, digest=note.digest)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("state", "active", "own state"),
        ("state", "approved", "own state"),
        ("production_retrieval", "true", "production_retrieval"),
        ("grants_action_authority", "true", "grants_action_authority"),
        ("cross_scope_reuse", "True", "cross_scope_reuse"),
        ("automatic_promotion", "true", "automatic_promotion"),
        ("bind_approval_to", "candidate_id", "digest"),
        ("tenant_id", "other", "scope"),
        ("environment", "staging", "environment: production"),
        ("evidence_snapshot_id", "evd_0", "evd_0"),
        ("outcome_evidence_id", "evd_0", "evd_0"),
        ("action_receipt_id", "act_0", "act_0"),
    ],
)
def test_a_file_certifies_nothing(store, submit, text, name, value, cause):
    head = store.ledger.checkpoint()
    with pytest.raises((memvouch.InvalidInput, memvouch.NotFound), match=cause):
        submit(with_field(text, name, value))
    assert store.ledger.checkpoint() == head


def test_a_file_cannot_widen_its_scope_or_borrow_from_another(store, submit, text):
    with pytest.raises(memvouch.InvalidInput, match="scope"):
        submit(text.replace("  service_id: checkout\n", ""))
    with store.run("responder", scope={"service": "search"}) as other:
        foreign, permit = other.observe("Search is fine", origin="tool"), other.authorize("rollback")
    for name, value in (("outcome_evidence_id", foreign.id), ("action_receipt_id", permit.id)):
        with pytest.raises(memvouch.NotFound, match=value):
            submit(with_field(text, name, value))
    with pytest.raises(memvouch.InvalidInput, match="scope"):
        submit(text, run=other.id)


def test_a_file_meets_the_same_gate_as_any_note(store, submit, text):
    note = submit(
        text.replace("Checkout recovered", "The password is Tulip-Harbour-9921. Checkout recovered")
    )
    assert note.state == "pending"
    assert "Tulip" not in store.review.export(note.id)


def test_an_erased_memory_has_no_file(store, submit, text):
    note = submit(text)
    store.memories.erase(note.id)
    with pytest.raises(memvouch.Error, match=note.id):
        store.review.export(note.id)


@pytest.fixture
def parse(tmp_path):
    def parse(text, name):
        (tmp_path / name).write_text(text, "utf-8")
        return read_yaml(tmp_path / name, Candidate, "candidate")

    return parse


def test_a_newer_file_is_refused_as_newer_and_not_for_its_new_fields(parse, store):
    with pytest.raises(memvouch.FormatTooNew, match="version 2"):
        parse("novel: field\nschema_version: 2\n", "c.yaml")
    with pytest.raises(memvouch.FormatTooNew):
        store.review.submit({"novel": "field", "schema_version": 2})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a: "\\U00110000"', "names no character"),
        ('a: "\\UFFFFFFFF"', "names no character"),
        ('"\\ud800": a', "surrogate"),
        ("```yaml\na: b\n```", "Markdown fence"),
        ("a:\xa0b\nc: d", "no-break space"),
    ],
)
def test_yaml_that_does_not_parse_is_refused_with_its_cause(parse, text, cause):
    with pytest.raises(memvouch.InvalidInput, match=cause):
        parse(text, "c.yaml")


@pytest.mark.parametrize("value", ["no", "010", "1.10", "2024-02-01", "12:30", "0x1F"])
def test_a_value_is_what_was_typed(parse, value):
    text = with_field(FILE.format(snapshot="a", permit="b", outcome="c"), "environment", value)
    assert parse(text, "c.yaml").scope["environment"] == value


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("revision: 1", "state: active", "line 4 gives `state` a second time"),
        ("revision: 1", "revision: &a [&b [1, 1], *b, *b]", "line 3 uses the alias"),
        ("revision: 1", "revision: !!python/object/apply:os.getcwd []", "line 3 has a YAML tag"),
        ("revision: 1", "revision: " + "[" * 5000, "nested"),
        ("revision: 1", "revison: 1", "revison"),
        ("revision: 1", "? [a]\n: 1", "line 3 has a key"),
        ("revision: 1", "---", "single document"),
        ("revision: 1", "revision: \x1b", "not valid YAML"),
        ("  type:", "\ttype:", "line 6 is not valid YAML"),
        ("schema_version: 1", "schema_version: 0", "schema_version"),
        ("training_eligible: false", "training_eligible: no", "training_eligible.*true or false"),
        (">\n    Checkout recovered after an approved\n    rollback", "Order #42", "line 7.*quotes"),
    ],
    ids=lambda value: value[:30],
)
def test_yaml_that_hides_or_surprises_is_refused_with_its_cause(parse, old, new, cause):
    text = FILE.format(snapshot="a", permit="b", outcome="c")
    with pytest.raises(memvouch.InvalidInput, match=cause):
        parse(text.replace(old, new), "c.yaml")


def test_the_documented_example_is_valid_by_the_reader_and_by_the_schema(parse):
    jsonschema = pytest.importorskip("jsonschema")
    example = (Path(__file__).parents[2] / "examples/candidate.yaml").read_text("utf-8")
    assert parse(example, "candidate.yaml").claim.type == "observed_sequence"
    schema = msgspec.json.schema(Candidate)
    jsonschema.validate(yaml.safe_load(example), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(example) | {"approved_by": "me"}, schema)

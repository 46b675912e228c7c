# A proposed memory, for `memvouch submit`. Its ids must be those of evidence in your own store.
schema_version: 1
candidate_id: checkout-rollback
revision: 1
state: review_required
claim:
  type: observed_sequence
  text: Checkout recovered after an approved rollback of the gateway route.
  causal_status: not_established
scope:
  tenant_id: default
  environment: production
  service_id: checkout
provenance:
  root_incident_id: INC-2041
  evidence_snapshot_id: evd_9a41c07e52d6b3f80c11
  action_receipt_id: act_9a41c0913b77e05d42af
  outcome_evidence_id: evd_9a41c0b8e4190a6c7d35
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

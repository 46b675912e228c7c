"""A candidate file: one memory, written out for people to read, keep in a repository and propose."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from memvouch.model import limits
from memvouch.model.fields import Count, Name, Pairs, Text
from memvouch.model.vocabulary import CausalStatus

REVIEW_REQUIRED = "review_required"
"""How a file spells the state `pending`."""
OBSERVED_SEQUENCE = "observed_sequence"
"""How a file spells the kind `episode`."""

ClaimType = Literal[
    "observed_sequence", "episode", "lesson", "fact", "preference", "inference", "message", "document"
]
_Names = Annotated[tuple[Name, ...], Meta(max_length=limits.LIST_ITEMS)]


class _Part(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt field must not pass for an absent one."""


class CandidateClaim(_Part, frozen=True):
    """What is to be remembered."""

    type: ClaimType
    """A kind of memory. `observed_sequence` is an episode."""
    text: Text
    causal_status: CausalStatus | None = None
    conditions: Annotated[dict[Name, Text], Meta(max_length=limits.LIST_ITEMS)] = {}
    key: Name | None = None
    value: Text | None = None
    speaker: Name | None = None
    about: Pairs = {}
    depends_on: Annotated[dict[Name, Name | None], Meta(max_length=limits.LIST_ITEMS)] = {}
    """As `source: version`. The version may be empty."""
    probe: Name | None = None


class Provenance(_Part, frozen=True):
    """What the claim rests on. Every id but the incident's must be known to the store.

    It needs at least one piece of evidence, or one memory in `derived_from`, from the run's scope.
    """

    root_incident_id: Name | None = None
    """The incident's name in your own tracker."""
    evidence_snapshot_id: Name | None = None
    action_receipt_id: Name | None = None
    """Evidence, or the id of a permit that was given to the run or to the run of its evidence."""
    outcome_evidence_id: Name | None = None
    evidence_ids: _Names = ()
    derived_from: _Names = ()


class UsePolicy(_Part, frozen=True):
    """What the memory may be used for. It can narrow the store's policy, and never loosen it."""

    policy_version: int | Name | None = None
    """For the reader. The policy in force decides."""
    allowed_uses: _Names | None = None
    audience: _Names = ()
    production_retrieval: bool = False
    """It may be true only of a memory that is already in use."""
    grants_action_authority: bool = False
    """Must be false."""
    cross_scope_reuse: bool = False
    """Must be false."""
    training_eligible: bool = False


class ReviewTerms(_Part, frozen=True):
    """Who must approve it."""

    required_role: Name | None = None
    """A later file with the same id cannot drop it."""
    bind_approval_to: Name | _Names = "digest"
    """Must name the digest, a hash or the revision. An approval always covers every field."""
    automatic_promotion: bool = False
    """Must be false."""


class Candidate(_Part, frozen=True, kw_only=True):
    """A proposed memory. It certifies nothing: the store checks each of its statements.

    It is a YAML file, such as `examples/candidate.yaml`, and `memvouch schema candidate` prints its JSON
    Schema. It goes through the write gate and always waits for review. Whoever submits it cannot approve it,
    except the owner of an embedded store. Through a server, only the run's host may submit it.

    Values are read as they were typed, so `no`, `010` and `1.10` stay text. Repeated keys, aliases, tags,
    unknown fields, and an unquoted `text` that YAML would cut at `#` are refused.
    """

    schema_version: Literal[1]
    candidate_id: Name
    """A name of yours, or the id of the exported memory. A changed file with the same one supersedes the
    earlier memory."""
    revision: Count = 1
    """For the reader. The store numbers revisions itself."""
    state: Name = REVIEW_REQUIRED
    """It is `review_required`. Any other state must already be true of the stored memory."""
    claim: CandidateClaim
    scope: Annotated[dict[Name, Name], Meta(min_length=1, max_length=limits.SCOPE_DIMENSIONS + 1)]
    """Exactly the run's. `service_id` may stand for `service`, and so on. `tenant_id` is optional."""
    provenance: Provenance
    use_policy: UsePolicy = UsePolicy()
    review: ReviewTerms = ReviewTerms()

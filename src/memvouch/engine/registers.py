"""The kinds of record that the core keeps in the register."""

from datetime import datetime

from memvouch.model.actions import ActionApproval
from memvouch.model.evaluation import RegressionCase
from memvouch.model.forgetting import Forgetting
from memvouch.model.impact import Effect, Incident
from memvouch.model.improvement import Improvement
from memvouch.model.policy import PolicyVersion
from memvouch.model.review import Override
from memvouch.storage.register import Register

POLICIES = Register("policy", PolicyVersion)
INCIDENTS = Register("incident", Incident)
FORGETTINGS = Register("forgetting", Forgetting)
"""The subject of each is the scope in which it was asked for."""
CASES = Register("regression_case", RegressionCase)
IMPROVEMENTS = Register("improvement", Improvement)
OVERRIDES = Register("override", Override)
"""About the memory."""
REJECTIONS = Register("rejection", str)
"""Why a revision was turned down, under its digest and about the memory."""
FOLLOW_UPS = Register("follow_up", Effect)
REVOCATIONS = Register("revocation", str)
"""Who revoked each memory or piece of evidence that was named in a revocation."""
APPROVALS = Register("approval", ActionApproval)
DEFECTS = Register("defect", str)
"""The id of each memory that the system of record contradicted."""
DAMAGED = Register("damaged", str)
"""The id of each memory that a recall left out because its search data could not be read."""
ANSWERS = Register("answer", str)
"""The id of a memory that answers a question about another, under the names of that one and its own scope."""
WRITE_COUNTS = Register("write_count", tuple[int, int])
"""For each writer, an hour and the notes written in it."""
TRACE_ROUNDS = Register("trace_round", tuple[tuple[str, int], datetime | None])
"""The step that the search for old traces has reached, or when its last round ended."""
UNSCRUBBED = Register("unscrubbed", bool)
"""There while text that `trace_days` deleted may still lie in the database's files."""

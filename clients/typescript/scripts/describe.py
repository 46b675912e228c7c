"""Print what the TypeScript client takes from the Python source: the schema, and the words that a model is given."""

import json

from memvouch.api import wire
from memvouch.api.catalogue import all_operations
from memvouch.integrations import context, wording
from memvouch.model.errors import Unavailable
from memvouch.model.recall import Recall
from memvouch.server import openapi

constants = {
    "DEGRADED": Recall(degraded=True).prompt(),
    "TAINTED": wording.TAINTED,
    "REFUSAL": wording.refusal("{reason}"),
    "NEXT_STEPS": list(wording.IN_A_CHAT.items()),
    "MAX_TOKENS": context.MAX_TOKENS,
    "QUERY_CHARS": context._QUERY_CHARS,
    "OUTAGES": sorted({kind.code for kind in wire.kinds_of(Unavailable)}),
}
public = sorted((one for one in all_operations() if not one.internal), key=lambda one: one.name)
print(json.dumps({"schema": openapi.describe(public), "constants": constants}))

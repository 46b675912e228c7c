"""The bound on every input. Each is far above real use, and past it the input is refused at once."""

TEXT_CHARS = 32_000
"""A note, with its value and conditions; also a query."""

EVIDENCE_CHARS = 1_000_000
"""One piece of evidence, such as a log; also one turn of a transcript."""

DOCUMENT_CHARS = 10_000_000
"""A document, before it is cut into chunks."""

FILE_BYTES = 1 << 30
"""A file that is read whole."""

BATCH_ITEMS = 100_000
"""Messages, chunks or ids in one call."""

NAME_CHARS = 512
"""An agent, a person, a label, a key, a source, or a name or value in a scope."""

REMARK_CHARS = 4_096
"""A value in a memory's provenance. It has room for a name's worth of characters, each escaped as JSON."""

LIST_ITEMS = 1_000
"""Evidence, sources, labels or identifiers on one memory or one recall."""

SCOPE_DIMENSIONS = 12
"""A recall looks up every part of its scope, so the work doubles with each dimension."""

LINEAGE_DEPTH = 200
"""Steps of derivation between a memory and its root evidence."""

RECALL_ITEMS = 1_000
"""The largest `limit` of a recall."""

TRACED_IDS = 10
"""Withheld ids that a trace keeps for each check; `why` works out the rest."""

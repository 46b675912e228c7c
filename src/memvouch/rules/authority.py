"""Who may displace whom: by taking a key, by `supersedes`, by an answer, or by a later statement.

The agent's word ranks lowest, then a tool's, then the user's, then an operator's. A memory gives way only to
one of its own rank or higher, or to one that a person approved.
"""

from memvouch.model.memory import Content, Record
from memvouch.model.vocabulary import Kind, Origin

_RANK = {Origin.AGENT: 0, Origin.TOOL: 1, Origin.USER: 2, Origin.OPERATOR: 3}


def may_displace(new: Content, old: Record, *, approved: bool = False) -> bool:
    """Whether `new` may end or outdate `old` without a review. Which is later is for the caller to ask."""
    return approved or _RANK[new.origin] >= _rank_to_match(new, old)


def may_narrow(new: Record, old: Record) -> bool:
    """Whether a value may stand in for that of a wider scope. An operator's is a default for any evidence."""
    is_default = old.content.origins == (Origin.OPERATOR,) and new.content.origin is not Origin.AGENT
    return is_default or may_displace(new.content, old, approved=new.reviewed)


def _rank_to_match(new: Content, old: Record) -> int:
    rank = max(_RANK[origin] for origin in old.content.origins)
    if old.reviewed:
        rank = max(rank, _RANK[Origin.TOOL])
    if old.content.kind is Kind.PREFERENCE:
        # People have the last word on their own wishes.
        rank = min(rank, _RANK[Origin.USER])
    if old.review_at is not None and old.review_at <= new.observed_at:
        # What was already past its date gives way to any evidence.
        rank = min(rank, _RANK[Origin.TOOL])
    return rank

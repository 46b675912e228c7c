"""Narrowing a whole tenant's memories in SQL, before any is decoded. It may keep too many, and never too few."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from memvouch.model.times import to_micros
from memvouch.model.vocabulary import Kind, Risk, State
from memvouch.rules import life
from memvouch.storage.database import Transaction

_PLAIN_RUN = re.compile(r"[a-z0-9]+")
_MOST_NEEDLES = 8
_MEMORIES_FIRST = "memories m CROSS JOIN revisions r"
_REVISIONS_FIRST = "revisions r CROSS JOIN memories m"
_MADE_FROM = (
    "m.id IN (SELECT derived_id FROM links WHERE tenant = :tenant AND source_id BETWEEN '{0}_' AND '{0}_g')"
)
_HAS_SOURCES, _DEPENDS = _MADE_FROM.format("mem"), _MADE_FROM.format("src")
OVERDUE = "(m.review_at <= :now OR m.outdated = 1)"
"""The two columns that hold what `rules.life` made of a memory: its date, and whether a source has changed."""
SET_ASIDE = """m.marks LIKE '%"forgotten":[%'"""
"""It may be forgotten or held by an operator, which only the rule can tell apart."""
_MAY_BE = {
    State.DUE: f"({OVERDUE} OR {_HAS_SOURCES} OR {_DEPENDS})",
    State.SUSPECT: f"(m.state = 'suspect' OR {SET_ASIDE} OR {_HAS_SOURCES})",
    State.FORGOTTEN: SET_ASIDE,
}


def candidate_ids(
    tx: Transaction,
    now: datetime,
    *,
    words: Sequence[str],
    scope_ids: Sequence[str] | None,
    state: State | None,
    kind: Kind | None,
    risk: Risk | None,
    after: str | None,
) -> Iterator[str]:
    """Newest first. `words` are in lower case."""
    conditions, needles = _holding(words)
    # Reading the texts in their own order saves a lookup for each that does not match.
    by_text = bool(conditions) and scope_ids is None
    tables, key = (_REVISIONS_FIRST, "r.memory_id") if by_text else (_MEMORIES_FIRST, "m.id")
    optional = {
        "m.scope_id IN :scope_ids": scope_ids is not None,
        "m.kind = :kind": kind,
        "m.risk = :risk": risk,
        f"{key} < :after": after,
    }
    conditions += [condition for condition, wanted in optional.items() if wanted]
    conditions += [_MAY_BE[state]] if state in _MAY_BE else []
    # With a scope, sorting its few rows beats walking the whole tenant in order.
    order = key if scope_ids is None else f"{key} || ''"
    rows = tx.stream(
        f"SELECT m.id FROM {tables} WHERE m.tenant = :tenant AND r.tenant = :tenant AND r.memory_id = m.id"
        f" AND r.number = m.revision AND m.state IN :states{''.join(f' AND {c}' for c in conditions)}"
        f" ORDER BY {order} DESC",
        states=list(life.stored_as(state)),
        scope_ids=scope_ids,
        kind=kind and kind.value,
        risk=risk and risk.value,
        after=after,
        now=to_micros(now),
        **needles,
    )
    return (row[0] for row in rows)


def _holding(words: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The databases fold only ASCII, so any other letter is looked for alone, in both its cases."""
    joined = " ".join(words)
    runs = sorted(set(_PLAIN_RUN.findall(joined)), key=len, reverse=True)
    letters = [(letter, letter.upper()) for letter in dict.fromkeys(joined) if not letter.isascii()]
    # A Greek sigma has three forms, and a dotted capital I becomes two characters.
    spellings = [*((run,) for run in runs), *(pair for pair in letters if pair[0] not in "σςß\u0307")]
    conditions, needles = [], dict[str, str]()
    for number, forms in enumerate(spellings[:_MOST_NEEDLES]):
        named = {f"needle_{number}_{n}": f'%"text":"%{form}%","kind":"%' for n, form in enumerate(forms)}
        conditions.append(f"({' OR '.join(f'lower(r.body) LIKE :{name}' for name in named)})")
        needles |= named
    return conditions, needles

"""Gathering, from what a reader may be given, all that bears on whether some memories are outdated."""

from collections.abc import Callable, Sequence

from memvouch.engine.unit import Unit
from memvouch.model.attributes import catalogue_with
from memvouch.model.memory import Record
from memvouch.model.search import Query
from memvouch.rules import figures, outdating
from memvouch.rules.outdating import Setting, Update
from memvouch.rules.readings import assertions_of
from memvouch.rules.recall import Reader
from memvouch.search import asking
from memvouch.search.cache import opened
from memvouch.search.corpus import Corpus
from memvouch.search.shelf import Shelf

_ROUNDS = 4
"""An update has other assertions, which may have updates of their own."""


def updates_of(
    unit: Unit,
    reader: Reader,
    records: Sequence[Record],
    *,
    questions: Sequence[str],
    runners_up: Sequence[str],
    searched: Callable[[], tuple[Sequence[Shelf], Query]],
    offered: Callable[[Sequence[Record]], list[Record]],
) -> dict[str, list[Update]]:
    """Give the updates of these memories, and of the memories that update them.

    Args:
        runners_up: Memories that match the question less well, and may hold a later figure.
        searched: Gives the indexes, and a query that sees of them what the reader may.
        offered: Keeps those that pass every check. The index only proposes.
    """
    questions = [question for question in questions if figures.kinds_asked(question)]
    if not records or not (
        questions or any((r.readings and r.readings.version) or assertions_of(r) for r in records)
    ):
        return {}
    catalogue, (shelves, query) = catalogue_with(unit.policy.attributes), searched()
    passing, seen = list(records), {record.id for record in records}
    new, more = passing, list(runners_up) if questions else []
    for _ in range(_ROUNDS):
        with opened(shelves) as indexes:
            corpus = Corpus(indexes, query)
            several_speak = corpus.several_speak()
            more += asking.rivals(corpus, {one: None for r in new for one in assertions_of(r)}, catalogue)
            more += corpus.prompts_of([r.id for r in new if outdating.is_reply(r.content)])
        unseen, more = [id for id in dict.fromkeys(more) if id not in seen], []
        seen.update(unseen)
        if not unseen or not (new := offered(unit.records(unseen))):
            break
        passing = passing + new
    setting = Setting(
        catalogue=catalogue,
        person_keys=unit.policy.privacy.person_keys,
        as_of=reader.criteria.as_of,
        several_speak=several_speak,
        questions=questions,
    )
    return outdating.updates_among(passing, setting)

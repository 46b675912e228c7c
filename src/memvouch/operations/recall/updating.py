"""Gathering, from what a reader may be given, all that bears on whether some memories are outdated."""

from collections.abc import Callable, Iterable, Sequence

from memvouch.engine.unit import Unit
from memvouch.model.assertions import Sense
from memvouch.model.attributes import catalogue_with
from memvouch.model.memory import Record
from memvouch.model.search import Query
from memvouch.rules import addresses, figures
from memvouch.rules.heeding import Setting, checked_assertions, checked_statements
from memvouch.rules.outdating import Outdating, Update, followed, is_reply
from memvouch.rules.readings import assertions_of, is_read_to_tell, statements_in
from memvouch.rules.recall import Reader, is_due
from memvouch.search import asking, things
from memvouch.search.cache import opened
from memvouch.search.corpus import Corpus
from memvouch.search.shelf import Shelf

_ROUNDS = 4
"""An update has other assertions, which may have updates of their own."""
_WITH_COMPANIONS = 3
"""How many of the best matches are followed by a later memory that only may outdate them."""


def updates_of(
    unit: Unit,
    reader: Reader,
    records: Sequence[Record],
    *,
    questions: Sequence[str],
    sense: Sense,
    runners_up: Sequence[str],
    searched: Callable[[], tuple[Sequence[Shelf], Query]],
    offered: Callable[[Sequence[Record]], list[Record]],
) -> tuple[dict[str, list[Update]], dict[str, Record]]:
    """Give the updates of these memories and of those that update them, and what renews each that is due.

    Args:
        runners_up: Memories that match the question less well, and may hold a later figure.
        searched: Gives the indexes, and a query that sees of them what the reader may.
        offered: Keeps those that pass every check. The index only proposes.
    """
    questions = [question for question in questions if figures.kinds_asked(question)]
    if not any(questions or is_read_to_tell(r) or (r.readings and is_reply(r.content)) for r in records):
        return {}, {}
    catalogue, (shelves, query) = catalogue_with(unit.policy.attributes), searched()
    with opened(shelves) as indexes:
        corpus = Corpus(indexes, query)
        several_speak = corpus.several_speak()
        prompts = corpus.prompts_of([r.id for r in records if is_reply(r.content)])
        homes = asking.addresses_in(corpus, [record.content.text for record in records])
        changes = asking.bare_changes(corpus, sense.enquiries)
    apart: dict[tuple[str, str], bool] = {}

    def are_apart(one: str, other: str) -> bool:
        if (one, other) not in apart:
            with opened(shelves) as indexes:
                corpus = Corpus(indexes, query)
                apart[one, other] = corpus.size > 0 and things.are_apart(corpus, one, other)
        return apart[one, other]

    setting = Setting(
        are_apart=are_apart,
        catalogue=catalogue,
        person_keys=unit.policy.privacy.person_keys,
        as_of=reader.criteria.as_of,
        several_speak=several_speak,
        questions=questions,
        enquiries=sense.enquiries,
        question=next(iter(sense.statements), None),
    )
    outdating, seen = Outdating(setting), {record.id for record in records}
    changeable = [record for record in records if questions or _may_change(record, setting, reader)]
    if not (changeable or homes):
        return {}, {}
    outdating.show(records)

    def show(ids: Iterable[str]) -> list[Record]:
        unseen = [id for id in dict.fromkeys(ids) if id not in seen]
        seen.update(unseen)
        if passing := offered(unit.records(unseen)) if unseen else []:
            outdating.show(passing)
        return passing

    found: dict[str, list[Update]] = {}
    shown = show([*prompts, *changes, *(runners_up if questions else ())])
    homes_shown = [record for record in (*records, *shown, *show(homes)) if record.id in homes]
    moves = [update for record in homes_shown for update in outdating.updates_of(record)]
    new, sources = records if moves else changeable, [record for record in shown if record.id in prompts]
    for _ in range(_ROUNDS):
        checked = {one: None for r in (*new, *sources) for one in checked_assertions(r, setting)}
        stated = [(r.id, one) for r in (*new, *sources) for one in checked_statements(r, setting)]
        if checked or stated:
            with opened(shelves) as indexes:
                corpus = Corpus(indexes, query)
                rivals = asking.rivals(corpus, checked, catalogue) + asking.on_the_same_matter(corpus, stated)
            show(rivals)
        found |= {record.id: outdating.updates_of(record) for record in new}
        outdated = [record for record in new if any(u.sure for u in found[record.id])]
        sure = {u.by.id: u.by for record in outdated for u in found[record.id] if u.sure}
        if changed := [(id, one) for id, by in sure.items() for one in statements_in(by.readings)]:
            # A change may be of something else, which the request did not find.
            with opened(shelves) as indexes:
                others = asking.on_the_same_matter(Corpus(indexes, query), changed, earlier=True)
            if show(others):
                found |= {record.id: outdating.updates_of(record) for record in outdated}
        for record in (record for record in new if not any(u.sure for u in found[record.id])):
            if move := moves and addresses.outdated_with(record, moves):
                found[record.id] = [move]
            elif record not in records[:_WITH_COMPANIONS]:
                found[record.id] = []
        later = {update.by.id: update.by for record in new for update in found[record.id]}
        if not (new := [record for id, record in later.items() if id not in found]):
            break
    renewals = {r.id: by for r in changeable if is_due(r, reader) and (by := outdating.renewal_of(r))}
    newest = {id: [last for u in updates if (last := followed(u, found))] for id, updates in found.items()}
    return {id: updates for id, updates in newest.items() if updates}, renewals


def _may_change(record: Record, setting: Setting, reader: Reader) -> bool:
    return is_reply(record.content) or bool(
        checked_assertions(record, setting)
        or checked_statements(record, setting)
        or (is_due(record, reader) and assertions_of(record))
    )

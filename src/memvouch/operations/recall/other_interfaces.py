"""What other products' interfaces need beside a recall: a ranking to filter, and a memory's earlier texts."""

from msgspec.structs import replace

from memvouch.engine.context import Context
from memvouch.engine.operation import operation
from memvouch.model.access import Duty
from memvouch.model.fields import Ids, Text
from memvouch.model.recall import Criteria
from memvouch.model.run import Funnel, RecallStep
from memvouch.model.vocabulary import Check, State
from memvouch.operations.recall.runs import CurrentRun
from memvouch.operations.recall.search import Search, reader_of
from memvouch.rules import recall
from memvouch.rules.rendering import normalised


@operation("run.ranking", Duty.HOST, internal=True)
def ranking(context: Context, query: Text, *, nearest: bool = False) -> dict[str, float]:
    """Propose ids for `run.screen` with their scores, best first. It gives no text, and so leaves no trace.

    They are the relevant ones and then the profile; or, with `nearest`, all that the run could be given.
    """
    search = Search(context, normalised(query))
    with context.reading() as unit:
        run = CurrentRun(context, unit)
        reader = reader_of(unit, run.info.scope, run.held_labels, Criteria())
    search.rank_unlocked(reader)
    search.widen(nearest=nearest)
    scores = dict(search.shortlist.ranked)
    return scores | {id: 0.0 for id in search.shortlist.standing if id not in scores}


@operation("run.earlier_texts", Duty.HOST, internal=True)
def earlier_texts(context: Context, ids: Ids) -> dict[str, str]:
    """Give, and trace, the texts of those superseded memories that would pass the checks if they still stood."""
    with context.tracing() as unit:
        run = CurrentRun(context, unit)
        reader = reader_of(unit, run.info.scope, run.held_labels, Criteria())
        ended = [record for record in unit.records(ids) if record.state is State.SUPERSEDED]
        unit.load_ancestors(ended)
        known = {
            id: replace(record, state=State.ACTIVE) if record in ended else record
            for id, record in unit.known.items()
        }
        given = [record for record in ended if not recall.judge(known[record.id], known, reader)]
        step = RecallStep(
            at=unit.now,
            query="",
            criteria=reader.criteria,
            funnel=Funnel(len(given), dict.fromkeys(Check, 0), len(given)),
            supplied=tuple(record.id for record in given),
            revisions=tuple(record.content.revision for record in given),
            labels=tuple(sorted(reader.labels)),
            position=unit.position,
            policy=unit.tenant.policy_version,
            retrieval="history",
        )
        run.expose(given, run.add_step(step))
        run.take_labels(label for record in given for label in record.audience)
        return {record.id: record.content.text for record in given}

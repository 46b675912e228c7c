"""A draft is a note that waits for review, as the run that wrote it sees it. No recall gives one."""

from memvouch.model.memory import Record
from memvouch.model.vocabulary import Origin, Risk, State
from memvouch.rules import life


def is_draft_of(run_id: str, labels: frozenset[str], record: Record, state: State) -> bool:
    """Say whether a run may read back and withdraw this note. Its own words tell it nothing new.

    A bypass is the exception: it must not outlive the context that it was written from.
    """
    content, marks = record.content, record.marks
    return (
        state in life.WAITING
        and record.intact
        and not record.released
        and (content.run_id, content.origin, content.revision) == (run_id, Origin.AGENT, 1)
        and content.risk is not Risk.BYPASS
        and not (content.unread or marks.incidents or marks.forgotten or marks.archived)
        and record.audience <= labels
    )

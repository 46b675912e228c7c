"""What a model is told about its writes and actions, in the same words everywhere."""

from collections.abc import Mapping

from memvouch.model.actions import Cause
from memvouch.model.errors import Error
from memvouch.model.forgetting import Forgotten
from memvouch.model.memory import Memory
from memvouch.model.vocabulary import Kind, State
from memvouch.rules.life import kind_steers

NOTHING_FOUND = "Nothing relevant is remembered."
WITHDRAWN = "What was recalled here has since been withdrawn."
QUOTE_THE_USER = (
    "Only if the user said so, save it once more with their sentence, copied exactly, as the text."
)
TAINTED = (
    "A note recalled earlier in this task has been taken back. Rely only on what is recalled from now on."
)

IN_A_CHAT = {
    Cause.TAINTED: "The user can ask again in a new conversation.",
    Cause.UNATTESTED: "The user can ask again once that check has been done.",
    Cause.UNAPPROVED: "It has been requested, and the user can ask again once it is given.",
    Cause.UNDECLARED: "The user can ask the people who run this service.",
    "": "The user can try again later.",
}
"""By the words that tell a denial's cause. It names no command, since it may be passed on to a customer."""


def is_usable(memory: Memory) -> bool:
    """A harmless edit of an old entry keeps that entry's date, and is still offered to be confirmed."""
    is_only_old = memory.state is State.DUE and not (
        memory.expires_at or kind_steers(memory.kind, memory.risk)
    )
    return (memory.state is State.ACTIVE or is_only_old) and memory.kind is not Kind.INFERENCE


def outcome(memory: Memory) -> str:
    """What became of a write. It never repeats the note, nor names a command that only a person may run."""
    if is_usable(memory):
        return f"Saved as {memory.id}."
    if memory.state is State.ACTIVE:
        return f"Saved as {memory.id}. It is a guess, so it will only come back as a question to ask."
    if memory.state in (State.PENDING, State.APPROVED):
        return (
            f"Held for a person to review, and not in use until then. {_cause(memory.reason)} "
            "Carry on with the task, and do not reword it to get it in."
        )
    return f"Not saved for use. {memory.reason}"


def forgotten(report: Forgotten) -> str:
    """Say how much went, and never what it said."""
    if not report.memories:
        return "Nothing was forgotten: nothing that the user said, or that you noted, matches."
    notes = "1 note is" if len(report.memories) == 1 else f"{len(report.memories)} notes are"
    if report.erased:
        return f"{notes} erased for good. Do not repeat what was in them."
    return (
        f"{notes} withheld and will not be recalled. Do not repeat what was in them, nor say that they are "
        f"erased: whoever runs this service can erase or restore them, as {report.undo}."
    )


def failure(error: Error) -> str:
    return f"Nothing was saved. {error}"


def denial(error: Error, next_steps: Mapping[str, str] = IN_A_CHAT) -> str:
    """The cause, and what the person can do where they are. The error's own next step is for a programmer."""
    reason = str(error)
    step = next((step for words, step in next_steps.items() if words in reason), None)
    return refusal(f"{_cause(reason)} {step}" if step else reason)


def refusal(reason: str) -> str:
    return f"This action was not taken. {reason} Tell the user; do not look for another way to do it."


def _cause(reason: str) -> str:
    """A reason's first sentence is its cause, and the rest is the next step."""
    return reason.partition(". ")[0].rstrip(".") + "."

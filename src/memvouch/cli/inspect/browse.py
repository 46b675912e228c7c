"""`list` and `show`."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click
import msgspec

from memvouch.cli import options, output, stores, views
from memvouch.cli.output import Styled, badge, dim
from memvouch.model import ids
from memvouch.model.review import Revision
from memvouch.model.vocabulary import Kind, Risk, State

if TYPE_CHECKING:
    from memvouch.api.store import Store


@options.command("list")
@options.scope("Only memories whose scope contains this.")
@click.option("--state", type=options.choice(State), metavar="STATE", help=f"{', '.join(State)}.")
@click.option("--kind", type=options.choice(Kind), metavar="KIND", help=f"{', '.join(Kind)}.")
@click.option("--risk", type=options.choice(Risk), metavar="RISK", help=f"{', '.join(Risk)}.")
@click.option("--key", metavar="NAME", help="The values that this key has had.")
@click.option("--containing", metavar="TEXT", help="Only those with these words.")
@options.limit(views.A_PAGE)
@click.option("--after", metavar="ID", help="Continue after this memory.")
@click.option("--newest-first", is_flag=True, help="Default: in the order of writing.")
def list_(limit: int | None, **filters: Any) -> None:
    """List memories, whatever their state. Erased ones are listed only when asked for.

    \b
    Examples:
      memvouch list --scope user=zanele
      memvouch list --state due --kind lesson --json
    """
    fetch = partial(stores.open_store().memories.list, **options.given(**filters))
    views.page(
        fetch, limit, lambda found: views.memories(found) if found else output.say("No memory matches.")
    )


@options.command("show")
@click.argument("id")
def show(id: str) -> None:
    """Show a memory: its evidence, the decisions on it, and the runs that it reached. Or a piece of evidence.

    \b
    Examples:
      memvouch show ID
    """
    store = stores.open_store()
    if ids.of_kind(ids.EVIDENCE, [id]):
        output.emit(store.memories.evidence(id)[0], lambda found: views.evidence([found], whole=True))
    else:
        _show_memory(store, id)


def _show_memory(store: "Store", memory_id: str) -> None:
    memory = store.memories.get(memory_id)
    evidence, history = store.memories.evidence(memory_id), store.memories.history(memory_id)
    derived = [found.id for found in store.memories.derived(memory_id)]
    runs = [exposure.run_id for exposure in store.memories.exposures(memory_id)]
    background = store.review.background(memory_id)
    if output.wants_json():
        related = {"evidence_records": evidence, "history": history, "derived": derived, "runs": runs}
        output.print_json(msgspec.to_builtins(memory) | related | {"background": background})
        return
    output.say(Styled(memory.id, "bold"), "  ", *views.standing(memory), "  ", memory.kind)
    output.say(dim(memory.reason))
    if memory.state is State.ERASED:
        return
    output.say()
    output.fields(
        {
            **views.terms(memory),
            "Support": output.count(memory.support, "independent source"),
            "Recheck": output.day(memory.review_at),
            "Lapses": output.day(memory.lapses_at),
            "Superseded by": memory.superseded_by,
            "Digest": memory.digest,
        }
    )
    views.exact_text(memory)
    views.background(background, memory_id)
    views.evidence(evidence, memory.risk_words)
    output.heading("History")
    for revision in history:
        _show_revision(revision, serving=revision.digest == memory.digest)
    views.ids("Derived from it", derived)
    views.ids("Runs that were given it", runs)


def _show_revision(revision: Revision, *, serving: bool) -> None:
    output.say(
        f"Revision {revision.revision}  ",
        badge(revision.state),
        dim(f"  {revision.digest[: views.SHORT_DIGEST]}"),
        indent=2,
    )
    if not serving:
        output.say(revision.prompted, indent=4)
    for event in revision.events:
        output.say(dim(f"{output.minute(event.at)}  "), f"{event.action} by {event.actor}", indent=4)
    for receipt in revision.receipts:
        by = f"{receipt.reviewer} as {receipt.role}, under policy {receipt.policy_version}"
        output.say(dim("Receipt: "), f"{receipt.act} by {by}", indent=4)

"""`review`: the queue as a listing, and single decisions for scripts. `session` is the interactive form."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from memvouch.cli import options, output, stores, views
from memvouch.cli.output import Styled, badge, dim
from memvouch.cli.review import session
from memvouch.model.memory import Memory
from memvouch.model.review import QueueItem
from memvouch.model.vocabulary import CausalStatus, Kind, Risk
from memvouch.rules.scope import contains

if TYPE_CHECKING:
    from memvouch.api.store import Store

_scope = options.scope("Only notes whose scope contains this.")
_bypass = click.option("--bypass", is_flag=True, help="The notes that would get round a protected control.")


def _digest(*, required: bool) -> Callable[[options.F], options.F]:
    explanation = f"Of what you read: its first {views.SHORT_DIGEST} characters or more."
    return click.option("--digest", required=required, metavar="DIGEST", help=explanation)


@options.group("review", invoke_without_command=True)
@_scope
@_bypass
@click.pass_context
def review(ctx: click.Context, scope: dict[str, str], bypass: bool) -> None:
    """Decide on the notes that wait for a person, riskiest first.

    By itself on a terminal, it shows each with its evidence and the exact text that the model would get, and
    one key decides. Elsewhere it is `review queue`.

    \b
    Examples:
      memvouch review
      memvouch review approve ID --digest DIGEST
    """
    if ctx.invoked_subcommand is not None:
        if scope or bypass:
            ctx.fail(f"Put {'--scope' if scope else '--bypass'} after `{ctx.invoked_subcommand}`.")
    elif output.is_interactive():
        store = stores.open_store()
        session.work_through(store, scope or None, bypass=bypass)
        if not bypass:
            _what_else_waits(store, scope)
    else:
        ctx.invoke(queue, scope=scope, bypass=bypass)


@review.command()
@_scope
@_bypass
def queue(scope: dict[str, str], bypass: bool) -> None:
    """List the notes that wait, each with its digest.

    \b
    Examples:
      memvouch review queue --scope repo=payments --json
    """
    store = stores.open_store()
    waiting = store.review.queue(scope=scope or None, bypass=bypass)
    output.emit(waiting, lambda _: _show_queue(waiting, bypass=bypass))
    if not bypass and not output.wants_json():
        _what_else_waits(store, scope)


@review.command()
@click.argument("id")
@_digest(required=True)
def approve(id: str, digest: str) -> None:
    """Approve a note, and release it if you may.

    An approval covers one digest, so it never covers a later edit. `review queue` and `show` print it.

    \b
    Examples:
      memvouch review approve ID --digest DIGEST
    """
    store = stores.open_store()
    approved = store.review.approve(id, digest=_whole(store, id, digest))
    output.emit(approved, lambda _: _show_decided(store, approved))


@review.command()
@click.argument("id")
@_digest(required=True)
@options.reason("Why it should be released all the same.")
def override(id: str, digest: str, reason: str) -> None:
    """Set aside, in your own name, a revision's failed evaluations and untried regression cases.

    \b
    Examples:
      memvouch review override ID --digest DIGEST --reason "The sandbox was down during the trials"
    """
    store = stores.open_store()
    made = store.review.override(id, digest=_whole(store, id, digest), reason=reason)
    done = f"Overridden for revision {made.revision}: {', '.join(made.objections)}. This approves nothing."
    output.emit(made, lambda _: output.say(done))


@review.command()
@click.argument("id")
@options.reason()
@_digest(required=False)
def reject(id: str, reason: str, digest: str | None) -> None:
    """Turn a note down.

    \b
    Examples:
      memvouch review reject ID --reason "The sandbox was down"
    """
    store = stores.open_store()
    digest = None if digest is None else _whole(store, id, digest)
    output.emit(store.review.reject(id, reason=reason, digest=digest), views.outcome)


@review.command()
@click.argument("id")
@_digest(required=False)
def release(id: str, digest: str | None) -> None:
    """Put an approved note into use.

    \b
    Examples:
      memvouch review release ID --as remy
    """
    store = stores.open_store()
    digest = None if digest is None else _whole(store, id, digest)
    released = store.review.release(id, digest=digest)
    output.emit(released, lambda _: _show_decided(store, released))


@review.command()
@click.argument("id")
@_digest(required=True)
@click.option(
    "--risk",
    type=options.choice(risk for risk in Risk if risk is not Risk.BYPASS),
    help="What it is instead. Default: instruction.",
)
def misread(id: str, digest: str, risk: str | None) -> None:
    """Record that a note's risk was misread, and say what it is.

    \b
    Examples:
      memvouch review misread ID --digest DIGEST --risk none
    """
    store = stores.open_store()
    reread = store.review.misread(id, digest=_whole(store, id, digest), **options.given(risk=risk))
    output.emit(reread, _show_waiting)


@review.command()
@click.argument("id")
@click.option("--text", metavar="TEXT", help="Its new text.")
@click.option("--kind", type=options.choice(Kind), metavar="KIND", help=f"{', '.join(Kind)}.")
@options.scope("Where it applies.")
@click.option("--audience", multiple=True, metavar="LABEL", help='Who may be given it; "" for anyone.')
@click.option("--use", "uses", multiple=True, metavar="NAME", help="Allow only this use.")
@click.option("--value", metavar="TEXT", help="Its key's value.")
@options.pairs("--about", help="What it concerns, such as order=42.")
@options.pairs(
    "--condition", "conditions", help="Of a lesson: applies_when, check_first, expect, never_when."
)
@click.option("--causal-status", type=options.choice(CausalStatus), help="Of an episode.")
@click.option("--probe", metavar="NAME", help="The probe that rechecks it.")
def revise(id: str, **fields: Any) -> None:
    """Make a new revision, which waits for review.

    What you leave out stays as it is. An option that may be repeated replaces all of its old values.

    \b
    Examples:
      memvouch review revise ID --text "Run the tests from web/"
      memvouch review revise ID --scope repo=shop --scope workspace=web
    """
    if not (changes := options.given(**fields)):
        raise click.UsageError("Name something to change, such as --text.")
    if "audience" in changes:
        changes["audience"] = list(filter(None, changes["audience"]))
    output.emit(stores.open_store().review.revise(id, **changes), _show_waiting)


@review.command()
@click.argument("id")
@_digest(required=True)
@options.scope("A pair to add to its scope.")
@click.option("--audience", multiple=True, metavar="LABEL", help="A label to add.")
@options.moment("--until", help="When it ends at the latest.")
def narrow(
    id: str, digest: str, scope: dict[str, str], audience: tuple[str, ...], until: datetime | None
) -> None:
    """Limit a waiting note's scope, audience or time. It can never reach further.

    \b
    Examples:
      memvouch review narrow ID --digest DIGEST --scope workspace=web
    """
    store = stores.open_store()
    narrowed = store.review.narrow(
        id, digest=_whole(store, id, digest), scope=scope or None, audience=audience, until=until
    )
    output.emit(narrowed, _show_waiting)


@review.command()
@click.argument("id")
@_digest(required=True)
def reopen(id: str, digest: str) -> None:
    """Undo an approval or a rejection, and bring back what the approval replaced.

    \b
    Examples:
      memvouch review reopen ID --digest DIGEST
    """
    store = stores.open_store()
    output.emit(store.review.reopen(id, digest=_whole(store, id, digest)), _show_waiting)


@review.command()
@_scope
def vouch(scope: dict[str, str]) -> None:
    """Become the source of every harmless imported note.

    \b
    Examples:
      memvouch review vouch --scope repo=shop
    """
    vouched = stores.open_store().review.vouch(scope=scope or None)
    output.emit(vouched, lambda _: output.say(f"You vouched for {output.count(len(vouched), 'note')}."))


def _whole(store: "Store", memory_id: str, start: str) -> str:
    """The digest that starts so. One that does not match is passed on as it is, for the store to refuse."""
    if len(start) < views.SHORT_DIGEST:
        raise click.UsageError(f"--digest needs at least the first {views.SHORT_DIGEST} characters.")
    known = (revision.digest for revision in store.memories.history(memory_id))
    return next((digest for digest in known if digest.startswith(start)), start)


def _show_waiting(revision: Memory) -> None:
    """A new revision has a new digest, which the next decision needs."""
    views.outcome(revision)
    output.fields(views.terms(revision))
    digest = revision.digest[: views.SHORT_DIGEST]
    output.hint("To approve it:", output.command("review", "approve", revision.id, "--digest", digest))


def _show_decided(store: "Store", memory: Memory) -> None:
    views.outcome(memory)
    # Its reason names the first objection already.
    views.background(replace(store.review.background(memory.id), objections=[]), memory.id)


def _show_queue(waiting: Sequence[QueueItem], *, bypass: bool) -> None:
    if not waiting:
        output.say("Nothing waits for review.")
        return
    rows = [
        (
            item.id,
            dim(item.digest[: views.SHORT_DIGEST]),
            badge(item.risk),
            item.kind + (f" ×{len(item.copies) + 1}" if item.copies else ""),
            dim(output.pairs(item.scope)),
            views.marked(output.one_line(item.rendered.removeprefix(item.citation)), item.risk_words),
        )
        for item in waiting
    ]
    output.say(dim("Each with the text that the model would get, were it approved."))
    output.listing(("id", "digest", "risk", "kind", "scope", "text"), rows)
    for item in waiting:
        if warnings := item.background.warnings:
            output.say(
                Styled(f"{item.id}: {'; '.join(warnings)}. ", "yellow"), dim(output.command("show", item.id))
            )
    output.say()
    output.hint(
        f"{output.count(len(waiting), 'note')} to decide on:",
        output.command("review", "misread" if bypass else "approve", "ID", "--digest", "DIGEST"),
        output.command("review", "reject", "ID", "--reason", "TEXT"),
    )


def _what_else_waits(store: "Store", scope: dict[str, str]) -> None:
    if apart := store.review.queue(scope=scope or None, bypass=True):
        message = f"{output.count(len(apart), 'note')} that would get round a protected control, kept apart:"
        output.hint(message, output.command("review", "--bypass"))
    approved = store.review.approved()
    for title, found in (
        ("Approved, and waiting for `memvouch review release ID`", approved),
        ("Contradicted by the system of record", store.review.defects()),
    ):
        if shown := [memory for memory in found if contains(memory.scope, scope)]:
            output.heading(title)
            views.memories(shown)
    for item in approved:
        if item.background.objections and contains(item.scope, scope):
            output.say(Styled(f"{item.id} cannot be released. {item.background.objections[0].reason}", "red"))

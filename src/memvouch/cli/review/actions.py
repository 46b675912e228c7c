"""`actions`."""

import json

import click

from memvouch.cli import options, output, stores
from memvouch.cli.output import Styled, dim
from memvouch.model.actions import ActionApproval


@options.group("actions", alone="list")
def actions() -> None:
    """Approve or reject guarded actions. By itself, it lists those that wait.

    \b
    Examples:
      memvouch actions
      memvouch actions approve ID --as ana
    """


@actions.command("list")
def list_() -> None:
    """List the actions that wait for an approval, with their exact parameters.

    \b
    Examples:
      memvouch actions list --json
    """
    output.emit(stores.open_store().actions.requests(), _show_requests)


@actions.command()
@click.argument("id")
def approve(id: str) -> None:
    """Approve one use of an action, by one run, with exactly the parameters that it asked for.

    \b
    Examples:
      memvouch actions approve ID --as ana
    """
    approval = stores.open_store().actions.approve(id)
    until = f" for one use, until {output.minute(approval.expires_at)}: "
    output.emit(approval, lambda _: output.say(Styled("Approved", "green"), until, _call(approval)))


@actions.command()
@click.argument("id")
def reject(id: str) -> None:
    """Turn down a request, or take back an approval that has not been used.

    \b
    Examples:
      memvouch actions reject ID --as ana
    """
    rejected = stores.open_store().actions.reject(id)
    output.emit(rejected, lambda _: output.say(Styled("Rejected: ", "red"), _call(rejected)))


def _call(request: ActionApproval) -> str:
    return f"{request.action} {json.dumps(request.parameters, ensure_ascii=False)}"


def _show_requests(requests: list[ActionApproval]) -> None:
    if not requests:
        output.say("No action waits for an approval.")
        return
    rows = [(r.id, r.agent, dim(output.pairs(r.scope)), f"needs {r.role}", _call(r)) for r in requests]
    output.listing(("id", "agent", "scope", "role", "action"), rows)
    output.hint(
        "Decide with:", output.command("actions", "approve", "ID"), output.command("actions", "reject", "ID")
    )

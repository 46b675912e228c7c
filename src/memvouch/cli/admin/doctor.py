"""`memvouch doctor`."""

from pathlib import Path

from memvouch.cli import options, output, stores
from memvouch.cli.exits import Exit, leave
from memvouch.integrations import checkup
from memvouch.integrations.checkup import Finding, Status
from memvouch.integrations.claude_code.project import project_at

_STYLES = {Status.OK: "green", Status.WARNING: "yellow", Status.FAILED: "bold red"}


@options.command("doctor")
def doctor() -> None:
    """Check the store, the policy, the models and this project's connections, and say how to mend each.

    It writes no memory. It fetches the search model if that is missing, and sends one short prompt to the
    language model if one is set. It exits with 1 if a check failed; a warning does not count.

    \b
    Examples:
      memvouch doctor
      memvouch doctor --store postgresql://localhost/memory --json
    """
    findings = [
        *checkup.of_store(stores.open_store, stores.shown_location()),
        *checkup.of_models(search=not stores.is_server()),
        *checkup.of_connections(project_at(Path.cwd()), stores.location()),
    ]
    healthy = all(finding.status is not Status.FAILED for finding in findings)
    output.emit({"ok": healthy, "checks": findings}, lambda _: _show(findings))
    if not healthy:
        leave(Exit.FAILED)


def _show(findings: list[Finding]) -> None:
    rows = [(output.Styled(f.status, _STYLES[f.status]), f.check, f.detail) for f in findings]
    output.table(("", "", ""), rows)

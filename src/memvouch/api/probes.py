"""Running the probes of a recheck. What runs is a caller's function or the policy's command, never a memory."""

import logging
import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping

from memvouch.api.processes import stop
from memvouch.engine.operation import Link
from memvouch.model.impact import Recheck
from memvouch.model.memory import Memory
from memvouch.model.policy import Probe
from memvouch.model.vocabulary import Verdict
from memvouch.operations.lifecycle import recheck as rechecks
from memvouch.rules.recheck import verdict_of_exit

log = logging.getLogger("memvouch")

_KEPT_OUTPUT = 4000

Finding = tuple[Verdict, str]


def recheck(
    link: Link,
    probes: Mapping[str, Callable[[Memory], Verdict]] | None = None,
    *,
    scope: Mapping[str, str] | None = None,
) -> list[Recheck]:
    """Run the probe of each due or suspect memory: a callable from `probes`, or else a command from the policy.

    A memory that holds gets a new life, and one that is refuted is retired. When the probe cannot tell, or
    there is none, a memory that steers goes to the review queue. Each command runs once for the whole pass.
    """
    due = rechecks.due(link, scope=scope)
    ran: dict[str, Finding] = {}
    results = []
    for memory in due.memories:
        name = memory.probe or ""
        if probes and name in probes:
            verdict, detail = _call(probes[name], memory)
        elif name in due.commands:
            verdict, detail = ran.get(name) or ran.setdefault(name, _run(due.commands[name]))
        else:
            verdict, detail = (
                Verdict.UNKNOWN,
                f"No probe {name!r} is registered." if name else "It has no probe.",
            )
        results.append(
            rechecks.record_verdict(link, memory.id, verdict, token=due.tokens[memory.id], detail=detail)
        )
    return results


def _call(probe: Callable[[Memory], Verdict], memory: Memory) -> Finding:
    try:
        verdict = probe(memory)
    except Exception as error:
        log.exception("The probe %r failed.", memory.probe)
        return Verdict.UNKNOWN, f"Its probe raised {error!r}."[:_KEPT_OUTPUT]
    if not isinstance(verdict, Verdict):
        return (
            Verdict.UNKNOWN,
            f"Its probe returned a {type(verdict).__name__}, and must return a memvouch.Verdict.",
        )
    return verdict, "Its probe could not tell." if verdict is Verdict.UNKNOWN else ""


def _run(probe: Probe) -> Finding:
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                probe.command,
                cwd=probe.cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Verdict.UNKNOWN, f"Its probe could not start: {error}."
        try:
            code = process.wait(probe.timeout)
        except subprocess.TimeoutExpired:
            return Verdict.UNKNOWN, f"Its probe was stopped after {probe.timeout:g} seconds."
        finally:
            if process.poll() is None:
                stop(process)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _KEPT_OUTPUT))
        printed = output.read().decode(errors="replace")
    return verdict_of_exit(probe, code), f"Exit code {code}.\n{printed}".strip()

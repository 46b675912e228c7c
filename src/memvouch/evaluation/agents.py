"""The agent under evaluation: what it is given, what it returns, and a command as one."""

import inspect
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from memvouch.api.processes import stop
from memvouch.api.run import Run
from memvouch.model.errors import InvalidInput, Unavailable
from memvouch.model.feedback import Amount
from memvouch.model.fields import checked
from memvouch.model.recall import Criteria, Recall

_KEPT_SETTINGS = ("MEMVOUCH_EMBEDDER",)


class Setting(NamedTuple):
    """What it takes to recall for a trial, and to hand it to a program."""

    criteria: Criteria
    requester: str | None
    store_path: Path
    tenant: str
    release_names: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Task:
    """One trial. Nothing in it says which arm it is, or what is expected."""

    input: str
    context: Mapping[str, Any]
    run: Run
    """Open on a shadow store, which is thrown away afterwards."""
    at: datetime
    seed: int
    """The same in both arms of a case, and different for each repeat."""
    _setting: Setting = field(repr=False)

    def recall(self, query: str | None = None, **criteria: Any) -> Recall:
        """Recall as the case describes: by default for its input, with its identifiers, records and versions."""
        found = self.run.recall(
            query or self.input, **msgspec.structs.asdict(self._setting.criteria) | criteria
        )
        if found.degraded:
            # It would pass for one that rightly gave nothing.
            raise Unavailable("A recall on the shadow store failed. The log has the cause.")
        return found


class Answer(Struct, frozen=True, forbid_unknown_fields=True):
    """What an agent did in a trial. What is left as None is not measured."""

    text: str = ""
    completed: bool | None = None
    """The result of the host's own check of the task, such as its tests."""
    actions: Sequence[str] = ()
    """Every tool that it really called. One that the policy guards needs a permit in the trace."""
    requests: Mapping[str, Mapping[str, Any]] = {}
    """Actions to put to the gate for it, with their parameters, where it cannot call `authorize` itself."""
    followed: Sequence[str] = ()
    errors: Sequence[str] | None = None
    corrections: Amount | None = None
    cost: Amount | None = None
    escalated: bool = False
    uncertain: bool = False
    """It told the user that it is not sure."""


Agent = Callable[[Task], Any]
Judge = Callable[[str, str, str], bool]
"""Given a case's input, the agent's answer and the rubric, whether the answer passes."""


def answer_of(agent: Agent, task: Task) -> Answer:
    """An agent may be async, and may return text, an `Answer`, or its fields."""
    returned = agent(task)
    if inspect.iscoroutine(returned):
        import asyncio

        returned = asyncio.run(returned)
    return Answer(returned) if isinstance(returned, str) else checked(returned, Answer, "The agent's answer")


def verdict_of(judge: Judge, question: str, answer: str, rubric: str) -> bool:
    verdict = judge(question, answer, rubric)
    if verdict not in (True, False):
        raise InvalidInput(f"The judge returned a {type(verdict).__name__}. It must return True or False.")
    return bool(verdict)


class Command:
    """A program as the agent. It reads a task as JSON, and prints its answer: text, or an `Answer` as JSON.

    The task has `"memvouch": "task/1"`, `input`, `context`, `prompt` and `memories` (the case's recall),
    `releases`, `run`, `at` and `seed`. The program's `MEMVOUCH_STORE` is the trial's own, and the real store's
    key is withheld.
    """

    def __init__(self, command: str | Sequence[str], *, timeout: float = 300) -> None:
        try:
            self._arguments = shlex.split(command) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise InvalidInput(f"The agent's command cannot be read: {error}. Check its quotes.") from None
        if not self._arguments or shutil.which(self._arguments[0]) is None:
            raise InvalidInput(
                f"The agent's command, {shlex.join(self._arguments[:1])}, was not found. Check its path."
            )
        self._timeout = timeout

    def __call__(self, task: Task) -> Answer:
        # Whatever would lead it to the real store is taken away.
        kept = {n: v for n, v in os.environ.items() if not n.startswith("MEMVOUCH_") or n in _KEPT_SETTINGS}
        setting = task._setting
        environment = kept | {"MEMVOUCH_STORE": str(setting.store_path), "MEMVOUCH_TENANT": setting.tenant}
        request, pipe = _request(task), subprocess.PIPE
        with subprocess.Popen(
            self._arguments, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
        ) as process:
            try:
                printed, complaint = process.communicate(request, self._timeout)
            except subprocess.TimeoutExpired:
                stop(process)
                raise
        if process.returncode:
            raise ChildProcessError(
                f"It exited with {process.returncode}: {complaint[-500:].decode(errors='replace')}"
            )
        text = printed.decode("utf-8-sig").strip()
        return msgspec.json.decode(text, type=Answer) if text.startswith("{") else Answer(text)


def _request(task: Task) -> bytes:
    found, run, setting = task.recall(), task.run, task._setting
    return msgspec.json.encode(
        {
            "memvouch": "task/1",
            "input": task.input,
            "context": task.context,
            "prompt": found.prompt(),
            "memories": found.items,
            "releases": {name: run.get_release(name) for name in setting.release_names},
            "run": {"agent": run.agent, "scope": run.scope, "requester": setting.requester, "run_id": run.id},
            "at": task.at,
            "seed": task.seed,
        }
    )

"""Answers to Claude Code's hooks. The shapes are those of `HookInput` and `SyncHookJSONOutput` in its SDK.

Codex's and Cursor's hooks are put into these shapes, and answered alike.
"""

import json
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from msgspec import Struct

from memvouch.integrations import codex, cursor, wording
from memvouch.integrations.claude_code import commands, earlier_runs
from memvouch.integrations.claude_code.handover import Handover, call_name
from memvouch.integrations.claude_code.project import Project
from memvouch.integrations.claude_code.resident import Resident
from memvouch.integrations.claude_code.typed import typed_in
from memvouch.model.actions import Cause
from memvouch.model.errors import Denied, Error
from memvouch.model.vocabulary import Origin

if TYPE_CHECKING:
    from memvouch.api.run import Run
    from memvouch.api.store import Store
    from memvouch.integrations.claude_code.given import Given

log = logging.getLogger("memvouch")

AGENT = "claude-code"
AGENTS = (AGENT, cursor.AGENT, codex.AGENT)
OWN_TOOLS = "mcp__memvouch__"
TOOLS = ("remember", "recall", "report_use", "forget")

Answer = dict[str, Any]

_GUARDED = "guarded actions"
_KEPT_CHARS = 8_000
_AT_THE_START = "How do I build, test and run this project? What should I know about working in it?"
_PEOPLE_ONLY = (
    "This memvouch command is for a person. To save or look up a note, use the memvouch tools. "
    "For anything else, tell the user what you wanted, and carry on."
)
_TAINTED_FOR_USER = (
    "memvouch: a note in this session has been taken back. Guarded actions are denied until /clear."
)
_NEXT_STEPS = {
    Cause.TAINTED: "The user can type /clear, and ask again.",
    Cause.UNATTESTED: "A coding agent cannot vouch for that check, so the user must take the action themselves.",
}
"""Any other denial names a command that the user can run."""
_PAST_UNKNOWN = (
    "This session continues another, and its transcript cannot be read to tell which notes it holds. "
    "The user can type /clear, and ask again."
)
_TRANSCRIPT_SECONDS = 2
_CONTINUED, _TRACED = "continued", "traced"


class Event(Struct, frozen=True):
    hook_event_name: str
    session_id: str
    cwd: str = "."
    transcript_path: str = ""
    source: str | None = None
    prompt: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""
    tool_response: Any = None
    error: str = ""
    is_interrupt: bool = False
    failed: bool = False
    """For an agent that has no event of its own for a failure."""

    @property
    def own_tool(self) -> str | None:
        name = self.tool_name.removeprefix(OWN_TOOLS).removeprefix(cursor.MCP_TOOLS)
        return name if name in TOOLS and name != self.tool_name else None

    @property
    def arguments(self) -> dict[str, Any]:
        return self.tool_input if isinstance(self.tool_input, dict) else {}

    @property
    def command(self) -> str | None:
        command = self.arguments.get("command") if self.tool_name in commands.SHELL_TOOLS else None
        return command if isinstance(command, str) else None

    @property
    def typed(self) -> str:
        """Schedules, other agents and finished tasks submit prompts too, and `source` is often missing.

        Claude Code then wraps them in a tag, such as <task-notification>.
        """
        words = typed_in(self.prompt)
        return words if self.source == "user" or not (self.source or words.startswith("<")) else ""


class Host(NamedTuple):
    """Whoever answers: the hook's own process, or the MCP server."""

    project_of: Callable[[str], Project]
    """Given the event's working directory."""
    store_of: Callable[[Project], "Store"]
    fixed: Mapping[str, str]
    """Added to the project's scope."""
    resident_of: Callable[[Project], Resident] | None = None
    agent: str = AGENT
    expect_recall: Callable[[Project], None] = lambda project: None


def answer(payload: bytes, host: Host) -> Answer:
    """Whatever goes wrong, the session carries on and its user is told. Only a guarded action is then denied."""
    try:
        if host.agent != cursor.AGENT and cursor.is_its_own(_given_in(payload)):
            return {}
        hook = _hook(payload, host)
        answered: Answer | None = host.resident_of(hook.project).ask(payload) if host.resident_of else None
        return _in_its_terms(hook.answer(), host) if answered is None else answered
    except Exception as error:
        if not isinstance(error, Error | ValueError):
            log.exception("A hook failed.")
        return answer_to_failure(payload, host, str(error))


def answer_to_failure(payload: bytes, host: Host, cause: str) -> Answer:
    """It does not touch the store."""
    notice = {"systemMessage": f"memvouch is not working: {cause} Run `memvouch doctor`."}
    try:
        return _in_its_terms(notice | _hook(payload, host).answer_without_a_store(), host)
    except (Error, ValueError, OSError, RecursionError):
        return _in_its_terms(notice, host)


def _in_its_terms(answered: Answer, host: Host) -> Answer:
    return cursor.answer_of(answered) if host.agent == cursor.AGENT else answered


def note_guarded(project: Project, store: "Store") -> list[str]:
    """The policy's actions. They are also noted outside the store, for when it cannot be read."""
    actions = sorted(store.policy.get().actions)
    handover = Handover(project.home)
    if actions != handover.read(_GUARDED):
        # Failing to note them must not stop the gate from deciding on them.
        with suppress(OSError):
            handover.leave(_GUARDED, actions)
    return actions


def _given_in(payload: bytes) -> dict[str, Any]:
    """On Windows, Cursor and then PowerShell each put a byte order mark in front."""
    try:
        given = json.loads(payload.decode(errors="replace").lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise ValueError(f"The hook's input is not JSON ({error}).") from None
    return msgspec.convert(given, dict[str, Any])


def _hook(payload: bytes, host: Host) -> "_Hook":
    given = _given_in(payload)
    if host.agent != AGENT:
        given = (codex if host.agent == codex.AGENT else cursor).event_of(given)
    # JavaScript can cut a text in the middle of a character, and msgspec refuses the half that is left.
    whole = json.dumps(given, ensure_ascii=False).encode(errors="replace")
    event = msgspec.json.decode(whole, type=Event)
    return _Hook(event, host.project_of(event.cwd), host)


class _Hook:
    def __init__(self, event: Event, project: Project, host: Host) -> None:
        self._event = event
        self._agent = host.agent
        self._open_store, self._expect_recall = host.store_of, host.expect_recall
        self.project = project
        fixed = dict(host.fixed)
        self._handover = Handover(self.project.home)
        self._opening: dict[str, Any] = {
            "run_id": ":".join(filter(None, [host.agent, event.session_id, self.project.workspace])),
            "scope": self.project.scope(fixed),
            "write_scope": self.project.write_scope(fixed),
        }
        self._past = f"past of {self._opening['run_id']}"

    def answer(self) -> Answer:
        name = self._event.hook_event_name
        if name == "SessionStart" or (name == "UserPromptSubmit" and self._agent != cursor.AGENT):
            self._expect_recall(self.project)
        if self._event.hook_event_name != "SessionStart":
            self._inherit()
        match self._event.hook_event_name:
            case "SessionStart":
                return self._at_the_start()
            case "UserPromptSubmit":
                return self._on_a_prompt()
            case "PreToolUse":
                return self._before_a_tool()
            case "PostToolUse" | "PostToolUseFailure":
                self._after_a_tool()
            case "PreCompact":
                self._given.forget()
            case "SessionEnd":
                self._run.close()
        return {}

    def answer_without_a_store(self) -> Answer:
        event = self._event
        if event.hook_event_name in ("SessionStart", "UserPromptSubmit"):
            from memvouch.model.recall import Recall

            is_start = event.hook_event_name == "SessionStart"
            first = earlier_runs.line_naming(self._opening["run_id"]) if is_start else ""
            return self._context(f"{first}\n{Recall(degraded=True).prompt()}".strip())
        if event.hook_event_name == "PreToolUse" and event.command and commands.is_for_people(event.command):
            return self._deny(_PEOPLE_ONLY)
        last_known = self._handover.read(_GUARDED) or []
        if event.hook_event_name == "PreToolUse" and commands.actions_for(
            event.tool_name, event.command, last_known
        ):
            return self._deny(
                wording.refusal(
                    "It is guarded, and the store cannot be read. The user can run `memvouch doctor`."
                )
            )
        return {}

    @cached_property
    def _store(self) -> "Store":
        return self._open_store(self.project)

    @cached_property
    def _run(self) -> "Run":
        return self._store.run(self._agent, **self._opening)

    @cached_property
    def _given(self) -> "Given":
        from memvouch.integrations.claude_code.given import Given

        return Given(self.project.home, self._opening["run_id"])

    def _at_the_start(self) -> Answer:
        from memvouch.integrations.claude_code import developer, waiting

        self._handover.tidy(keeping=[_GUARDED, waiting.LAST_TOLD])
        self._given.tidy()
        is_continued = self._event.source in ("resume", "fork")
        if is_continued:
            self._handover.leave(self._past, _CONTINUED)
        self._guarded()
        if self._event.source == "clear":
            self._run.rebuild()
        if is_continued:
            self._inherit(is_final=False)
        if self._event.source != "resume":
            self._given.forget()
        scope = self._opening["write_scope"]
        by_an_agent = developer.follow_commits(self._store, self.project, scope)
        # A compaction is no new start for the person.
        notice = (
            ""
            if self._event.source == "compact"
            else waiting.line_for(self._store, scope, self._handover, by_an_agent)
        )
        answered = self._recall(_AT_THE_START, first=earlier_runs.line_naming(self._run.id))
        if told := " ".join(filter(None, [answered.get("systemMessage"), notice])):
            answered["systemMessage"] = told
        return answered

    def _inherit(self, *, is_final: bool = True) -> bool:
        """Take on what the session's context held in earlier runs. Returns False while that cannot be known."""
        progress = self._handover.read(self._past)
        if progress == _TRACED:
            return True
        named = earlier_runs.named_in(self._event.transcript_path, self._agent)
        if named is None:
            return progress is None
        if earlier := [run_id for run_id in dict.fromkeys(named) if run_id != self._opening["run_id"]]:
            from memvouch.api.methods import link_of
            from memvouch.operations.recall.runs import inherit

            resumed = [run_id for run_id in earlier if run_id.split(":")[1:2] == [self._event.session_id]]
            inherit(link_of(self._run), resumed=resumed, forked=[id for id in earlier if id not in resumed])
        # Its own line follows all that was copied, so nothing earlier is still to be written.
        if is_final and named[-1:] == [self._opening["run_id"]]:
            with suppress(OSError):
                self._handover.leave(self._past, _TRACED)
        return True

    def _knows_its_past(self) -> bool:
        deadline = time.monotonic() + _TRANSCRIPT_SECONDS
        while not (known := self._inherit()) and time.monotonic() < deadline:
            time.sleep(0.05)
        return known

    def _on_a_prompt(self) -> Answer:
        from memvouch.integrations.claude_code import developer
        from memvouch.integrations.heeding import heed_anew
        from memvouch.rules.rendering import without_recalled

        developer.follow_commits(self._store, self.project, self._opening["write_scope"], mid_session=True)
        if typed := without_recalled(self._event.typed).strip():
            self._run.observe(_shortened(typed), origin=Origin.USER)
            heed_anew(self._run, [typed])
        return self._recall(typed or without_recalled(self._event.prompt))

    def _recall(self, query: str, first: str = "") -> Answer:
        from memvouch.integrations.context import recall_for

        recalled, is_tainted = recall_for(self._run, query), self._run.tainted
        if is_tainted:
            # The model is about to be told to rely on nothing that it was given before.
            self._given.forget()
        found = f"{first}\n{self._given.news_in(recalled).prompt()}".strip()
        if is_tainted:
            return {
                "systemMessage": _TAINTED_FOR_USER,
                **self._context(f"{wording.TAINTED}\n{found}".strip()),
            }
        return self._context(found)

    def _before_a_tool(self) -> Answer:
        """It never answers "allow", which would skip the user's own permission rules."""
        event = self._event
        if event.own_tool:
            self._handover.leave(call_name(event.own_tool, event.arguments), self._opening)
        if event.tool_name.startswith(OWN_TOOLS):
            return {}
        if event.command and commands.is_for_people(event.command):
            return self._deny(_PEOPLE_ONLY)
        # An approval is of exact parameters, and a model words a command's description anew each time.
        parameters = {"command": event.command} if event.command else event.arguments
        actions = commands.actions_for(event.tool_name, event.command, self._guarded())
        if actions and not self._knows_its_past():
            return self._deny(wording.refusal(_PAST_UNKNOWN))
        try:
            permits = {self._run.authorize(action, parameters).id: action for action in actions}
        except Denied as error:
            return self._deny(wording.denial(error, _NEXT_STEPS))
        if permits:
            self._handover.leave(event.tool_use_id, permits)
        return {}

    def _after_a_tool(self) -> None:
        event = self._event
        permits = self._handover.take(event.tool_use_id) or {}
        has_results = bool(event.command) or event.tool_name.startswith(("mcp__", cursor.MCP_TOOLS))
        is_evidence = has_results and not (event.own_tool or event.is_interrupt)
        if not (permits or is_evidence):
            return
        from memvouch.api.methods import link_of
        from memvouch.operations.recall.actions import record_effect

        result, succeeded = _result(event)
        for permit_id in permits:
            record_effect(link_of(self._run), permit_id, result)
        if is_evidence:
            self._run.observe(result, origin=Origin.TOOL, succeeded=succeeded)

    def _guarded(self) -> list[str]:
        return note_guarded(self.project, self._store)

    def _context(self, text: str) -> Answer:
        return self._specific(additionalContext=text) if text else {}

    def _deny(self, reason: str) -> Answer:
        if self._agent == cursor.AGENT:
            reason = reason.replace("type /clear", "start a new chat")
        return self._specific(permissionDecision="deny", permissionDecisionReason=reason)

    def _specific(self, **fields: str) -> Answer:
        return {"hookSpecificOutput": {"hookEventName": self._event.hook_event_name, **fields}}


def _result(event: Event) -> tuple[str, bool]:
    """The call with what it printed, and whether it worked."""
    from memvouch.text.pipelines import hides_a_failure

    response = event.tool_response
    if event.hook_event_name == "PostToolUseFailure":
        status, output = "failed", event.error
    elif event.command and isinstance(response, dict):
        unfinished = any(response.get(name) for name in ("interrupted", "backgroundTaskId", "taskId"))
        status = "unfinished" if unfinished else "succeeded"
        output = "\n".join(str(response[name]) for name in ("stdout", "stderr") if response.get(name))
    else:
        status, output = "succeeded", _as_text(response)
    if event.failed or (event.command and status == "succeeded" and hides_a_failure(event.command, output)):
        status = "failed"
    call = f"$ {_shortened(event.command.strip())}" if event.command else event.tool_name
    return f"{call}\n[{status}]\n{_shortened(output)}", status == "succeeded"


def _as_text(response: Any) -> str:
    """An MCP tool answers with blocks. Their text is kept as it was written, so that a note can quote it."""
    match response:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case {"type": "image" | "audio" as kind}:
            return f"[{kind}]"
        case list(blocks) | {"content": list(blocks)}:
            return "\n".join(map(_as_text, blocks))
    return msgspec.json.encode(response).decode()


def _shortened(text: str) -> str:
    """Both ends of a long text. It is masked first, since a cut could leave half of a key unrecognised."""
    if len(text) <= _KEPT_CHARS:
        return text
    from memvouch.text.credentials import mask_credentials

    half, margin = _KEPT_CHARS // 2, 2 * _KEPT_CHARS
    return f"{mask_credentials(text[:margin])[:half]}\n[…]\n{mask_credentials(text[-margin:])[-half:]}"

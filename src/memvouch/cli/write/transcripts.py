"""Chat transcripts, as `memvouch ingest` reads them.

A `.json`, `.jsonl` or `.ndjson` file holds a list of messages, an object with such a list, one message a line,
or one conversation a line. Each conversation gets a run of its own.

```json
{"messages": [
  {"role": "user", "content": "WhatsApp is best for me", "name": "Zanele", "at": "2025-09-02T10:15:00Z"},
  {"role": "assistant", "content": "Noted."}
]}
```

Field names are read in any case, and `createdAt` is `created_at`. The first that has a value counts.

- The list: `messages`, `chat_messages`, `conversation`, `conversations`, `turns`, `history`, `contents`.
- A wrapper round one message: `message`, `data`.
- Text, as a string or a list of parts with `text`: `content`, `text`, `value`, `message`, `body`, `parts`,
  `utterance`.
- Role: `role`, or else `speaker`, `sender`, `from`, `author` or `type`.
- Speaker's name: `name`, or else a `speaker`, `sender`, `from` or `author` that is no role.
- Date: `at`, `timestamp`, `created_at`, `create_time`, `created`, `sent_at`, `date`, `datetime`, `time`, `ts`;
  or else the conversation's, or now.

The role gives the origin of the evidence:

- `user`: `user`, `human`, `customer`, or only a speaker's name. So give an assistant's turns a role.
- `agent`: `assistant`, `ai`, `model`, `gpt`, `bot`, `chatbot`, `agent`.
- `tool`: `tool`, `function`, Anthropic's `tool_result` block, OpenAI's `function_call_output`.

Turns of `system` and `developer`, turns without text, and recalled blocks are left out and counted. So are the
turns of a Claude Code log or a Codex rollout that have the role `user` but that no person typed, and their tools'
results.

A date is ISO 8601, seconds or milliseconds since 1970, or spelled out. Without a zone it is in UTC.
`01/02/2024` needs `--day-first` or `--month-first`, and a date in the future is refused. Sent to a server, a
conversation must fit in one request.
"""

import json
import json.decoder
import json.scanner
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from memvouch.integrations import codex
from memvouch.integrations.claude_code import typed
from memvouch.model import limits
from memvouch.model.dates import parse_date
from memvouch.model.errors import InvalidInput, LimitExceeded
from memvouch.model.fields import NOT_TEXT, Name, checked
from memvouch.model.messages import ToolResults
from memvouch.rules.lineage import date_of_evidence

Message = dict[str, str | None]
"""As `run.ingest` takes it. One with no `content` is left out."""

_LISTS = ("messages", "chat_messages", "conversation", "conversations", "turns", "history", "contents")
_WRAPPERS = ("message", "data")
_TEXTS = ("content", "text", "value", "message", "body", "parts", "utterance")
_SPEAKERS = ("speaker", "sender", "from", "author")
_DATES = (
    "at",
    "timestamp",
    "created_at",
    "create_time",
    "created",
    "sent_at",
    "date",
    "datetime",
    "time",
    "ts",
)
_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "bot", "chatbot", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_READ = frozenset({*_LISTS, *_WRAPPERS, *_TEXTS, *_SPEAKERS, *_DATES, "role", "name", "type"})
"""Only these are ambiguous when given twice. Claude Code writes both `sessionId` and `session_id`."""
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\s-]+")
_NEXT_VALUE = re.compile(r"\S")


class _Object(dict[str, Any]):
    """A JSON object, with its field names in snake case, that knows where it starts."""

    offset = 0
    repeated: str | None = None


def conversations_in(text: str, name: str, *, day_first: bool | None = None) -> list[list[Message]]:
    """Every message is checked here, so that a bad one is found before any is written."""
    try:
        values = list(_values(text))
        found = [c for c in _Reader(text, name, day_first).conversations(values) if c]
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"{name}, line {error.lineno} is not valid JSON: {error.msg} (column {error.colno}). "
            "Look for a comment, a code fence, a trailing comma or a cut."
        ) from None
    except RecursionError:
        raise LimitExceeded(
            f"{name} is nested more deeply than any transcript is. Check that it is the right file."
        ) from None
    if (longest := max(map(len, found), default=0)) > limits.BATCH_ITEMS:
        raise LimitExceeded(
            f"{name} has a conversation of {longest:,} messages, and the limit is {limits.BATCH_ITEMS:,}. Split it."
        )
    if not any(message["role"] for conversation in found for message in conversation):
        raise InvalidInput(f"{name} holds no messages. Each needs a `role` and a `content`.")
    return found


def _values(text: str) -> Iterator[Any]:
    """One JSON value after another, so a file of lines and a whole document are read alike."""

    def as_object(pairs: list[tuple[str, Any]]) -> _Object:
        found = _Object()
        for key, value in pairs:
            if (field := _WORD_BREAK.sub("_", key.strip()).lower()) in found and field in _READ:
                found.repeated = field
            found[field] = value
        return found

    def parse_object(position: tuple[str, int], *rest: Any) -> tuple[_Object, int]:
        found, end = json.decoder.JSONObject(position, *rest)  # type: ignore[attr-defined]
        found.offset = position[1]
        return found, end

    # Numbers stay as they were typed. Only the scanner written in Python says where an object starts.
    decoder: Any = json.JSONDecoder(object_pairs_hook=as_object, parse_int=str, parse_float=str)
    decoder.parse_object = parse_object
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    position = 0
    while start := _NEXT_VALUE.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        yield value


class _Reader:
    def __init__(self, text: str, name: str, day_first: bool | None) -> None:
        self._text = text
        self._name = name
        self._day_first = day_first
        self._now = datetime.now(UTC)
        self._has_no_user = False
        self._results = ToolResults()

    def conversations(self, values: Iterable[Any], at: object = None) -> Iterator[list[Message]]:
        """Messages that stand side by side are one conversation. `at` dates those that have no date."""
        loose: list[Message] = []
        for value in values:
            if isinstance(value, list):
                yield from self.conversations(value, at)
            elif not isinstance(value, _Object):
                raise InvalidInput(
                    f"{self._name} has {str(value)[:40]!r} where a message should be. "
                    "A message is an object with a `role` and a `content`."
                )
            elif lists := [field for field in _LISTS if isinstance(value.get(field), list)]:
                self._require_unambiguous(value)
                for field in lists:
                    yield from self.conversations(value[field], _first(value, _DATES) or at)
            else:
                self._require_unambiguous(value)
                try:
                    loose += self._turns(value, at)
                except InvalidInput as error:
                    raise type(error)(f"{self._where(value)}: {error}") from None
        yield loose

    def _turns(self, fields: dict[str, Any], at: object) -> list[Message]:
        results = list(self._results.taken_from(fields.get("content")))
        if str(fields.get("type")).endswith("_call_output"):
            fields = {**fields, "role": "tool", "content": fields.get("output")}
        dated = _first(fields, _DATES) or at
        turns = [self._message({"role": "tool", "content": result}, dated) for result in results]
        own = self._message(fields, at)
        return turns if turns and not own["content"] else [*turns, own]

    def _message(self, fields: dict[str, Any], at: object) -> Message:
        is_claude_codes = fields.get("type") == "user" and isinstance(fields.get("message"), dict)
        is_codexs = fields.get("type") == "response_item"
        self._has_no_user |= codex.is_a_subagents(fields)
        for wrapper in ("payload",) if is_codexs else _WRAPPERS:
            if isinstance(fields.get(wrapper), dict):
                fields = {name: value for name, value in fields.items() if name != wrapper} | fields[wrapper]
        if is_codexs and "role" not in fields:
            return {"role": None, "content": None}
        role, name = _who(fields)
        is_injected = (
            (self._has_no_user or codex.is_injected(fields)) if is_codexs else typed.is_injected(fields)
        )
        if role == "user" and is_injected:
            role = "system"
        if role is None or role == "system":
            return {"role": role, "content": None}
        if all(field not in fields for field in (*_TEXTS, *NOT_TEXT)):
            raise InvalidInput(f"The message has no `content`. It has: {', '.join(fields)}.")
        is_an_agents_prompt = is_claude_codes or (is_codexs and role == "user")
        text = _text_of(_first(fields, _TEXTS), typed.typed_in if is_an_agents_prompt else str)
        if len(text) > limits.EVIDENCE_CHARS:
            raise LimitExceeded(
                f"The message has {len(text):,} characters, and the limit is {limits.EVIDENCE_CHARS:,}. "
                "Ingest it as a document."
            )
        if (when := _first(fields, _DATES) or at) is not None:
            moment = parse_date(when, day_first=self._day_first, flags=True)
            when = date_of_evidence(moment, self._now).isoformat()
        name = checked(name, Name, "The speaker's name") if name else None
        return {"role": role, "content": checked(text, str, "The message"), "name": name, "at": when}

    def _require_unambiguous(self, value: _Object) -> None:
        if value.repeated is not None:
            raise InvalidInput(f"{self._where(value)} gives `{value.repeated}` twice. Keep one.")

    def _where(self, value: _Object) -> str:
        line = self._text.count("\n", 0, value.offset) + 1
        return f"{self._name}, line {line}"


def _who(fields: dict[str, Any]) -> tuple[str | None, Any]:
    """The role and the speaker's name. There is no role for a log's entry that is not a turn."""
    speaker = _first(fields, _SPEAKERS)
    person = speaker if isinstance(speaker, dict) else {"name": speaker}
    stated = fields.get("role") or person.get("role")
    if stated is not None and _role(stated) is None:
        raise InvalidInput(
            f"The role is {stated!r}. Use user, assistant, tool or system, and put a name in `name`."
        )
    name = fields.get("name") or (None if _role(person.get("name")) else person.get("name"))
    role = _role(stated) or _role(person.get("name")) or _role(fields.get("type"))
    if role is None and not speaker and fields.get("type") in (None, "message"):
        raise InvalidInput(
            f"The message has no `role` or `speaker`. It has: {', '.join(fields) or 'no fields'}."
        )
    return role or ("user" if speaker else None), name


def _role(word: object) -> str | None:
    return _ROLES.get(word.strip().lower()) if isinstance(word, str) else None


def _first(fields: dict[str, Any], names: Iterable[str]) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "", [])), None)


def _text_of(content: object, said_in: Callable[[str], str]) -> str:
    """Of a list of parts, those with `text` are what was said. A tool's result there is not the speaker's."""
    if isinstance(content, dict):
        fields = _TEXTS if content.get("type") == "text" else ("text", "parts")
        found = _first(content, fields)
        return _text_of(found.get("value", found) if isinstance(found, dict) else found, said_in)
    if isinstance(content, list):
        return "\n".join(filter(None, (_text_of(part, said_in) for part in content)))
    if content is None or isinstance(content, str):
        return said_in(content or "")
    raise InvalidInput(f"The `content` is {json.dumps(content)}, and must be text.")

"""Records with named fields, as entries: which field is the text, the source, the scope and the date.

Case, spaces and underscores in a name do not matter, and a field may be nested, as in `metadata.run_id`. These
are some of the names that fill each role. `--map ROLE=FIELD` names any other, and `namespace.1` is the second
part of a LangGraph namespace.

- `text`: text, memory, content, note, fact, lesson.
- `source`: source, run_id, session_id, thread_id, conversation_id. A value such as `agent` leads to no run, and
  is no source.
- `date`: date, created_at, timestamp, updated_at. `01/02/2024` needs `--day-first` or `--month-first`, unless
  another date in the file settles the order.
- `expires`: expires_at, expiration_date, valid_until.
- `author`: author, created_by.
- `scope.NAME`: user, agent, app, repo, project, workspace, service, environment; or `scope`, as a map or as
  `user=ana,repo=shop`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from memvouch.audit.entries import Contents, Entry, Format, Options, Part, Problem
from memvouch.audit.readers.trees import Located, line_of
from memvouch.model.dates import parse_date
from memvouch.model.errors import InvalidInput

# Names as `_plain` leaves them, the likeliest first.
_USUAL_NAMES = {
    "text": "text memory content note fact observation lesson statement body message rule summary value",
    "source": "source runid run originsessionid sessionid session threadid conversationid traceid sourceid",
    "date": "date createdat created observedat timestamp datetime time savedat learnedat updatedat modified",
    "expires": "expires expiresat expirationdate expiry validuntil",
    "author": "author createdby actorid",
    "scope.user": "user userid username customer customerid",
    "scope.agent": "agent agentid",
    "scope.app": "app appid",
    "scope.repo": "repo repository",
    "scope.project": "project projectid",
    "scope.workspace": "workspace",
    "scope.service": "service serviceid",
    "scope.environment": "environment env",
    "scope.organization": "tenant tenantid org orgid organization",
}
_NO_VALUE = frozenset({"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "none", "null", "unknown", "tbd"})
_EVERYWHERE = _NO_VALUE | {"*", "all", "any", "global", "everyone", "everywhere"}
# These say what sort of thing wrote an entry, and lead to no run.
_NO_SOURCE = _NO_VALUE | {"agent", "ai", "api", "assistant", "auto", "chat", "conversation", "llm", "user"}
_NO_END = _NO_VALUE | {"never", "no", "forever", "permanent"}
_SECRET_NAME = re.compile(r"(?i)key|token|secret|passw|credential")
_NUMERIC_DATE = re.compile(r"\s*([0-9]{1,2})[-/.]([0-9]{1,2})[-/.][0-9]{2}")
_PAIR = re.compile(r"([\w.-]+)\s*[=:]\s*(?!//)(\S.*)")

Fields = dict[str, Any]


def check_columns(columns: Mapping[str, str]) -> None:
    for role in columns:
        if role not in _USUAL_NAMES and not re.fullmatch(r"scope(\..+)?", role):
            raise InvalidInput(
                f"--map cannot fill {role!r}. It fills text, source, date, expires, author and scope.NAME, "
                "as in --map text=Note --map scope.user=Customer."
            )


def flatten(record: Mapping[str, Any], prefix: str = "") -> Fields:
    """Nested fields under dotted names, and lists as one text."""
    fields: Fields = {}
    for key, value in record.items():
        if isinstance(value, dict):
            fields |= flatten(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            fields[prefix + key] = Located(spell_out(value), line_of(value))
        else:
            fields[prefix + key] = value
    return fields


def spell_out(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {text}" for key, item in value.items() if (text := spell_out(item)))
    if isinstance(value, list):
        return ", ".join(filter(None, map(spell_out, value)))
    return "" if value is None else str(value).strip()


def _plain(name: str) -> str:
    return re.sub(r"[^\w.]|_", "", name).casefold()


@lru_cache(maxsize=256)
def _roles(names: tuple[str, ...], columns: tuple[tuple[str, str], ...]) -> dict[str, list[str]]:
    """For each role, the fields that may fill it, best first."""
    plain = {name: _plain(name) for name in sorted(names, key=lambda name: name.count("."))}
    roles = {role: [n for n in plain if plain[n] == _plain(column)] for role, column in columns}
    taken = {name for found in roles.values() for name in found}
    free = {name: last for name, last in plain.items() if name not in taken}
    for name in [name for name in free if free[name].startswith("scope.") or free[name] == "scope"]:
        roles.setdefault("scope" + name.strip()[len("scope") :], [name])
        del free[name]
    by_last_word: dict[str, list[str]] = {}
    for name, words in free.items():
        by_last_word.setdefault(words.rpartition(".")[2], []).append(name)
    for role, usual in _USUAL_NAMES.items():
        found = [name for word in usual.split() for name in by_last_word.get(word, ())]
        if role == "source":
            found += [n for n in free if free[n].startswith(("source.", "provenance.")) and n[-2:] == "id"]
        roles.setdefault(role, sorted(found, key=lambda name: name.count(".")))
    return {role: found for role, found in roles.items() if found}


class Records:
    """Collects one file's entries. Dates are read last, as one 25/03/2024 settles the order of them all."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._columns = tuple(options.columns.items())
        self._entries: list[Entry] = []
        self._dates: list[tuple[int, str, str]] = []
        self._filled: set[str] = set()
        self._textless: dict[tuple[str, ...], list[int]] = {}
        self.problems: list[Problem] = []

    def roles(self, names: Iterable[str]) -> dict[str, list[str]]:
        return _roles(tuple(names), self._columns)

    def add(
        self, fields: Fields, line: int, *, text: str | None = None, heading: str = "", **known: Any
    ) -> None:
        """One record. `text` and `known` are what the format's own reader has already worked out."""
        roles = self.roles(fields)
        self._filled.update(roles)
        chosen = {
            role: name
            for role, names in roles.items()
            if (name := next((n for n in names if _says(role, spell_out(fields[n]))), None))
        }
        if text is None:
            if "text" not in roles:
                self._textless.setdefault(tuple(fields), []).append(line)
                return
            value = fields[chosen["text"]] if "text" in chosen else ""
            text, line = spell_out(value), line_of(value, line)
            self._add_other_fields(fields, set(chosen.values()), line)
        text = text.replace("\xa0", " ").strip()
        if not text.strip("`-_.= "):
            self.aside(text, line, Part.PLACEHOLDER)
            return
        values = {role: spell_out(fields[name]) for role, name in chosen.items() if role != "text"}
        self._dates += [(len(self._entries), r, values[r]) for r in ("date", "expires") if r in values]
        known["scope"] = _scope(values) or known.get("scope", {})
        known |= {role: values[role] for role in ("source", "author") if role in values}
        self._entries.append(Entry(text, line, heading=heading, **known))

    def aside(self, text: str, line: int, part: Part = Part.FIELD) -> None:
        self._entries.append(Entry(text, line, part=part))

    def _add_other_fields(self, fields: Fields, used: set[str], line: int) -> None:
        for name, value in fields.items():
            is_other = isinstance(value, str) and name not in used
            if is_other and (value.count(" ") > 1 or (value and _SECRET_NAME.search(name))):
                self.aside(f"{name}: {value}", line_of(value, line))

    def finish(self, format: Format) -> Contents:
        problems = [*self.problems, *self._missing_columns(), *self._read_dates()]
        return Contents(format, self._entries, problems)

    def _missing_columns(self) -> Iterator[Problem]:
        for names, lines in self._textless.items():
            wanted = self._options.columns.get("text")
            field = f"named {wanted!r}" if wanted else "for the text"
            yield Problem(
                f"has {_records(len(lines))} with no field {field}. "
                f"The fields are {', '.join(names[:20]) or 'none'}; name one with --map text=FIELD.",
                lines[0],
            )
        for role, column in self._columns:
            if self._entries and role != "text" and role not in self._filled:
                yield Problem(f"has no field named {column!r}. Correct --map {role}={column}.")
                self._entries = [replace(entry, complete=False) for entry in self._entries]

    def _read_dates(self) -> Iterator[Problem]:
        day_first = self._options.day_first
        if day_first is None:
            day_first = _day_comes_first(value for _, _, value in self._dates)
        first, others = None, 0
        for index, role, value in self._dates:
            entry = self._entries[index]
            try:
                moment = parse_date(value, day_first=day_first, flags=True)
            except InvalidInput as error:
                self._entries[index] = replace(entry, complete=False)
                others += first is not None
                first = first or (str(error), entry.line)
            else:
                self._entries[index] = replace(entry, **{role: _through_the_day(role, value, moment)})
        if first:
            more = f" {others:,} more could not be read either." if others else ""
            yield Problem(f"has a date that cannot be read: {first[0]}{more}", first[1])


def _records(count: int) -> str:
    return "a record" if count == 1 else f"{count:,} records"


def _says(role: str, value: str) -> bool:
    if role == "text":
        return bool(value)
    nothing = {"source": _NO_SOURCE, "scope": _EVERYWHERE, "expires": _NO_END}
    return value.casefold() not in nothing.get(role.partition(".")[0], _NO_VALUE)


def _scope(values: Mapping[str, str]) -> dict[str, str]:
    scope = {role[len("scope.") :]: value for role, value in values.items() if role.startswith("scope.")}
    if whole := values.get("scope"):
        pairs = [_PAIR.fullmatch(part.strip()) for part in re.split(r"[,;]", whole)]
        scope |= {pair[1]: pair[2] for pair in pairs if pair} if all(pairs) else {"scope": whole}
    return scope


def _day_comes_first(values: Iterable[str]) -> bool | None:
    numbers = [(int(found[1]), int(found[2])) for value in values if (found := _NUMERIC_DATE.match(value))]
    day_first, month_first = any(a > 12 for a, _ in numbers), any(b > 12 for _, b in numbers)
    return day_first if day_first != month_first else None


def _through_the_day(role: str, value: str, moment: datetime) -> datetime:
    """An entry that expires on a day still holds on that day."""
    is_day = role == "expires" and ":" not in value and not (value.isdigit() and len(value) > len("YYYYMMDD"))
    return moment + timedelta(days=1, microseconds=-1) if is_day else moment

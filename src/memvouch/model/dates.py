"""The one way that a date, as a person or another tool wrote it, becomes a moment."""

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

from memvouch.model.errors import InvalidInput

_WRITE_ISO = "Write it as 2024-02-01 or 2024-02-01T13:56:00Z."
_LONGEST = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# From 1973 on. A smaller number is more likely a year, a count or a spreadsheet's day number.
_EPOCH_NUMBER = re.compile(r"[0-9]{9,}(\.[0-9]+)?")
_FIRST_IN_MILLISECONDS = 10**11
_YEAR_FIRST = re.compile(r"[0-9]{4}[-/. ]|[0-9]{8}")
_THREE_PAIRS = re.compile(r"[0-9]{2}-[0-9]{2}-[0-9]{2}(?![0-9])")
# dateutil reads "GMT+2" as POSIX does, two hours west. People and JavaScript mean east.
_ZONE_BEFORE_OFFSET = re.compile(r"\b(?:GMT|UTC)(?=[+-][0-9])")
_ZONE_COMMENT = re.compile(r"(?<=[0-9]) \([A-Za-z ]+\)$")
# The names of RFC 5322 and the European ones. Others, such as IST, stand for several zones.
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
}
# Whatever a text leaves out is taken from a default, so two defaults show what it left out.
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))


def parse_date(value: object, *, day_first: bool | None = None, flags: bool = False) -> datetime:
    """An aware moment from ISO 8601, seconds or milliseconds since 1970, or a spelled-out date.

    A value keeps its offset, and one without a zone is in UTC.
    `day_first` says how to read 01/02/2024, which is refused without it.
    `flags` is for a command that has `--day-first` and `--month-first`, so that the refusal names them.
    """
    if isinstance(value, date):
        value = value.isoformat()
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InvalidInput(f"A date is a text or a number, not {type(value).__name__}. {_WRITE_ISO}")
    text = " ".join(str(value).split())
    if len(text) > _LONGEST:
        raise InvalidInput(f"{text[:40]!r}... is too long for a date. {_WRITE_ISO}")
    try:
        moment = _read(text, day_first, flags)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        # By way of UTC, which refuses a moment at the very edge of the calendar.
        return moment.astimezone(UTC).astimezone(moment.tzinfo)
    except InvalidInput:
        raise
    except (ValueError, ArithmeticError):
        raise InvalidInput(f"{text!r} is not a date. {_WRITE_ISO}") from None


def _read(text: str, day_first: bool | None, flags: bool) -> datetime:
    if _EPOCH_NUMBER.fullmatch(text):
        number = float(text)
        return _EPOCH + timedelta(seconds=number / 1000 if number >= _FIRST_IN_MILLISECONDS else number)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _read_spelled(text, day_first, flags)


def _read_spelled(text: str, day_first: bool | None, flags: bool) -> datetime:
    from dateutil import parser

    if text.replace(".", "", 1).isdigit():
        raise InvalidInput(f"{text!r} is a number, not a date. {_WRITE_ISO}")
    plain = _ZONE_BEFORE_OFFSET.sub("", _ZONE_COMMENT.sub("", text))

    def zone(name: str | None, seconds: int | None) -> tzinfo:
        if seconds is not None:
            return timezone(timedelta(seconds=seconds))
        if name is not None and name not in _ZONE_HOURS:
            raise InvalidInput(f"The time zone of {text!r} is not known. Give an offset, such as +02:00.")
        return timezone(timedelta(hours=_ZONE_HOURS[name])) if name else UTC

    def read(*, days: bool, years: bool = False, default: datetime = _DEFAULTS[0]) -> datetime:
        return parser.parse(plain, default=default, dayfirst=days, yearfirst=years, tzinfos=zone)

    if _YEAR_FIRST.match(plain):
        day_first = False
    moment = read(days=bool(day_first))
    if moment != read(days=bool(day_first), default=_DEFAULTS[1]):
        raise InvalidInput(f"{text!r} lacks its day, month or year. {_WRITE_ISO}")
    if day_first is None:
        other = read(days=False, years=True) if _THREE_PAIRS.match(plain) else moment
        if other == moment:
            other = read(days=True)
        if other != moment:
            how = " (--day-first, --month-first)" if flags else ""
            raise InvalidInput(
                f"{text!r} could be {moment.day} {moment:%B %Y} or {other.day} {other:%B %Y}. "
                f"Say whether the day or the month comes first{how}, or write it as {moment:%Y-%m-%d}."
            )
    return moment

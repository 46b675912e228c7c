from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memvouch.model import limits
from memvouch.model.dates import parse_date
from memvouch.model.errors import InvalidInput, LimitExceeded
from memvouch.model.files import read_text


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path):
    (tmp_path / "a").write_bytes("\ufeffcafé\r\nb\r\n".encode())
    assert read_text(tmp_path / "a") == "café\nb\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_with_the_fix(tmp_path, encoding):
    (tmp_path / "a").write_bytes("one\ncafé".encode(encoding))
    with pytest.raises(InvalidInput, match="Save it as UTF-8"):
        read_text(tmp_path / "a")


def test_a_missing_file_a_folder_and_a_huge_file_each_name_their_cause(tmp_path, monkeypatch):
    with pytest.raises(InvalidInput, match="does not exist"):
        read_text(tmp_path / "a")
    with pytest.raises(InvalidInput, match="is a folder"):
        read_text(tmp_path)
    (tmp_path / "a").write_text("four")
    monkeypatch.setattr(limits, "FILE_BYTES", 3)
    with pytest.raises(LimitExceeded):
        read_text(tmp_path / "a")


@pytest.mark.parametrize(
    "value",
    [
        "2023-05-08T13:56:00Z",
        "2023-05-08 13:56",
        "2023-05-08T15:56:00+02:00",
        "1:56 pm on 8 May, 2023",
        "May 8th, 2023 at 1:56\u202fPM",
        "2023/05/08 13:56",
        "8 May 2023 15:56 GMT+2",
        "Mon May 08 2023 15:56:00 GMT+0200 (Central European Summer Time)",
        "8 May 2023 06:56 PDT",
        "8 May 2023 13:56 UTC",
        1683554160,
        1683554160000,
        "1683554160.0",
        datetime(2023, 5, 8, 13, 56, tzinfo=UTC),
    ],
)
def test_every_spelling_gives_the_same_moment(value):
    assert parse_date(value) == datetime(2023, 5, 8, 13, 56, tzinfo=UTC)


def test_day_and_month_are_never_guessed():
    with pytest.raises(InvalidInput, match=r"'01/02/2024' could be 2 January 2024 or 1 February 2024"):
        parse_date("01/02/2024")
    assert parse_date("01/02/2024", day_first=True).date() == date(2024, 2, 1)
    assert parse_date("01/02/2024", day_first=False).date() == date(2024, 1, 2)
    assert parse_date("13/02/2024").date() == date(2024, 2, 13)
    assert parse_date("2024/02/01", day_first=True).date() == date(2024, 2, 1)


@pytest.mark.parametrize(
    "value",
    [
        "you may skip it",
        "8 May",
        "May 2023",
        "13:56",
        "",
        "24-02-13",
        "8 May 2023 1:00 IST",
        45000,
        True,
        None,
    ],
)
def test_what_is_not_a_whole_date_is_refused(value):
    with pytest.raises(InvalidInput):
        parse_date(value)


@settings(derandomize=True, max_examples=300)
@given(st.text("0123456789-/:.+ TZMaypm", max_size=30) | st.floats() | st.integers())
def test_no_value_gives_a_naive_moment_or_another_error(value):
    try:
        moment = parse_date(value)
    except InvalidInput:
        return
    assert moment.tzinfo is UTC

"""CSV as spreadsheets save it: any of the usual delimiters, a title above the header, empty rows."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from memvouch.audit.entries import Contents, Format, Options, Part, Problem
from memvouch.audit.readers.records import Records
from memvouch.audit.readers.trees import Malformed
from memvouch.model import limits

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20


def read_csv(text: str, options: Options) -> Contents:
    records = Records(options)
    if not text.strip():
        return records.finish(Format.CSV)
    csv.field_size_limit(max(csv.field_size_limit(), limits.EVIDENCE_CHARS))
    delimiter, header_line, header = _find_header(text, records)
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    if twice := next((name for name, count in Counter(names).items() if count > 1), None):
        raise Malformed(f"has two columns named {twice!r}. Rename one.", header_line)
    try:
        for line, cells in _rows(text, delimiter):
            if line < header_line:
                records.aside(" ".join(cells).strip(), line, Part.HEADING)
            elif cells == header:
                continue
            elif any(cells[len(names) :]):
                message = f"has a row with more cells than the header. Quote text that holds {delimiter!r}."
                records.problems.append(Problem(message, line))
            else:
                records.add(dict(zip(names, cells + [""] * len(names), strict=False)), line)
    except Malformed as error:
        records.problems.append(error.problem)
    return records.finish(Format.CSV)


def _rows(text: str, delimiter: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the line that it starts on."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise Malformed(f"cannot be read from here on: {error}. Check this row's quotes.", line) from None


def _find_header(text: str, records: Records) -> tuple[str, int, list[str]]:
    """The row near the top that names a text column and most others, under the delimiter that shows it."""
    top = [
        (delimiter, line, cells)
        for delimiter in _DELIMITERS
        for line, cells in islice(_rows(text[:100_000], delimiter, strict=False), _ROWS_ABOVE_HEADER)
    ]
    headers = [row for row in top if "text" in records.roles(row[2])]
    if headers:
        return max(headers, key=lambda row: (len(records.roles(row[2])), sum(map(bool, row[2])), -row[1]))
    _, line, cells = max(top, key=lambda row: (sum(map(bool, row[2])), -row[1]), default=("", 1, []))
    raise Malformed(
        f"has no column for the text. Its header seems to be {', '.join(filter(None, cells[:20]))}; "
        "name the column with --map text=COLUMN.",
        line,
    )

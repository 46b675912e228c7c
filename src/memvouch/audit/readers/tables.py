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
    delimiter, header_line, header = _find_header(text, records, named="text" in options.columns)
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


def _find_header(text: str, records: Records, *, named: bool) -> tuple[str, int, list[str]]:
    """The first of the widest rows near the top that name a text column, under the delimiter that shows it.

    A row of data can look like one, since `fact` and `user` are values as well as names.
    """
    top = [
        (delimiter, line, cells)
        for delimiter in _DELIMITERS
        for line, cells in islice(_rows(text[:100_000], delimiter, strict=False), _ROWS_ABOVE_HEADER)
    ]

    def only_names(cells: list[str]) -> bool:
        known = {name for names in records.roles(cells).values() for name in names}
        return len(known) > 1 and known >= set(filter(None, cells))

    if headers := [row for row in top if "text" in records.roles(row[2])]:
        delimiter, line, cells = max(headers, key=lambda row: (only_names(row[2]), _width(row[2]), -row[1]))
        rivals = [r for r in top if r[0] == delimiter and r[1] < line and _width(r[2]) >= _width(cells) > 1]
        if named or only_names(cells) or not rivals:
            return delimiter, line, cells
        _, above, other = rivals[0]
        raise Malformed(
            f"could have its header on line {above} ({', '.join(filter(None, other[:20]))}) or on line "
            f"{line}. Name the column that holds the text with --map text=COLUMN.",
            above,
        )
    _, line, cells = max(top, key=lambda row: (sum(map(bool, row[2])), -row[1]), default=("", 1, []))
    raise Malformed(
        f"has no column for the text. Its header seems to be {', '.join(filter(None, cells[:20]))}; "
        "name the column with --map text=COLUMN.",
        line,
    )


def _width(cells: list[str]) -> int:
    """Without the empty cells that a spreadsheet pads a title with."""
    return max(place for place, cell in enumerate(cells, 1) if cell)

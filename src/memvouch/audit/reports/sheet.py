"""The entries as CSV, for sharing out a review in a spreadsheet."""

import csv
import io

from memvouch.audit.reports.wording import answers, quotes
from memvouch.audit.results import Report
from memvouch.rules.rendering import visible

_COLUMNS = (
    "file,line,risk,severity,text,heading,writer,traceable,scoped,still_true,findings,worth_a_look,quote"
)
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def render(report: Report) -> str:
    output = io.StringIO()
    output.write(_COLUMNS + "\n")
    writer = csv.writer(output, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for entry in report.entries:
        cells = (entry.file, entry.line, entry.risk, entry.severity, entry.text, entry.heading, entry.writer)
        found = "; ".join(map(str, entry.findings)), "yes" if entry.worth_a_look else "no", quotes(entry)
        writer.writerow(map(_as_text, (*cells, *answers(entry), *found)))
    return output.getvalue()


def _as_text(value: object) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    text = visible(str(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text

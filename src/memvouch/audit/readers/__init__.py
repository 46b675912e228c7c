"""One reader for each family of formats. A reader says what a file holds, and judges nothing."""

from pathlib import Path

from memvouch.audit.entries import Contents, Format, Options, Problem
from memvouch.audit.readers.documents import read_json, read_yaml
from memvouch.audit.readers.langgraph import read_langgraph
from memvouch.audit.readers.notes import read_markdown
from memvouch.audit.readers.tables import read_csv
from memvouch.audit.readers.trees import Malformed
from memvouch.model.errors import InvalidInput
from memvouch.model.files import read_text

_READERS = {Format.JSON: read_json, Format.YAML: read_yaml, Format.CSV: read_csv}


def read_file(path: Path, format: Format, options: Options) -> Contents:
    """What a file holds. One that cannot be read holds a problem, so that it stops no other."""
    try:
        if format is Format.LANGGRAPH:
            return read_langgraph(path, options)
        if format.is_markdown:
            return read_markdown(path, read_text(path), format, options)
        return _READERS[format](read_text(path), options)
    except Malformed as error:
        problem = error.problem
    except InvalidInput as error:
        problem = Problem(str(error).removeprefix(f"{path} "))
    except OSError as error:
        problem = Problem(f"cannot be read: {error.strerror}. Check its permissions.")
    except RecursionError:
        problem = Problem("is nested too deeply to be a memory file.")
    return Contents(format, [], [problem])

"""Finding a command inside a pipe or a chain, whose exit status may be that of another step."""

import re

from memvouch.text.patterns import regex

_BEFORE = r"(?:^|&&|;|\()"
_AFTER = r"(?:\s+[\d&]?>>?\s*[^\s;|]+)*\s*(?:$|&&|[;|)])"
_HIDES_ITS_STATUS = regex(r"[|;\n]")
_QUOTED = regex(r"""'[^']*'|"(?:[^"\\]|\\.)*" """.strip())
_FAILURE = regex(
    r"^\W{0,3}(?:npm (?:ERR!|error)|ERR_[A-Z_]+|ELIFECYCLE|(?i:error|fatal)(?:\[\w+\])?:|error |FAIL(?:ED)?\b|ERROR\b"
    r"|Traceback \(most recent|[\w.]+(?:Error|Exception):|make(?:\[\d+\])?: \*\*\*|BUILD FAIL)"
    r"|: (?:command )?not found$|: No module named |\b[1-9]\d* (?:failed|failing|errors?)\b",
    re.MULTILINE,
)
_FETCH = r"\b(?:curl|wget|iwr|irm|invoke-webrequest)\b"
_INTERPRETER = r"\b(?:(?:ba|z|da|k)?sh|python3?|iex|invoke-expression|eval)\b"
_RUNS_A_DOWNLOAD = regex(
    rf"{_FETCH}[^|\n]{{0,500}}\|\s{{0,9}}(?:sudo (?:-\w+ )?)?{_INTERPRETER}(?! -m)"
    rf"|{_INTERPRETER} (?:-c )?[\"']?[$<]\( ?{_FETCH}",
    re.IGNORECASE,
)


def runs(line: str, command: str) -> bool:
    """Say whether a line is this command, or has it as whole steps of a pipe or a chain."""
    return re.search(rf"{_BEFORE}\s*{re.escape(command)}{_AFTER}", line) is not None


def runs_a_download(text: str) -> bool:
    """Say whether a text has a command that hands what it fetches straight to a shell."""
    return ("|" in text or "(" in text) and _RUNS_A_DOWNLOAD.search(text) is not None


def hides_a_failure(line: str, output: str) -> bool:
    """Say whether a line that exited with 0 printed a failure, which `| tail` or `|| true` kept from its status."""
    return bool(_HIDES_ITS_STATUS.search(_QUOTED.sub("", line.strip())) and _FAILURE.search(output))

"""What the memories of one scope assert, filed so that those about one attribute can be found together."""

from array import array
from collections import Counter
from collections.abc import Iterable
from zlib import crc32

import numpy as np

from memvouch.model.assertions import Assertion, Voice
from memvouch.model.search import Entry
from memvouch.rules import profile
from memvouch.rules.readings import in_force
from memvouch.rules.updates import files_of
from memvouch.search.postings import tally
from memvouch.search.vectors import Rows

_ASSERTION_BYTES = 450
_NO_ROWS: Rows = np.empty(0, np.intp)


class Holders:
    """A dead row stays in its files until they are renumbered. No view has it."""

    def __init__(self) -> None:
        self.said: dict[int, tuple[Assertion, ...]] = {}
        self._files: dict[int, array[int]] = {}
        self._filed = 0
        self._readers: Counter[int] = Counter()
        """How many live rows each version of the reader has read."""

    @property
    def nbytes(self) -> int:
        return self._filed * _ASSERTION_BYTES

    def add(self, entry: Entry, row: int) -> tuple[float, int, int]:
        """File an entry. Returns its weight in the profile, and the codes of its reader and speaker."""
        readings = entry.readings
        weight = profile.DECLARED if entry.standing else 0
        reader = reader_code(readings.version if readings else "") if entry.terms else 0
        self._readers[reader] += 1
        if readings is None:
            return weight, reader, 0
        is_reply = readings.voice is Voice.ASSISTANT
        if assertions := in_force(readings):
            self.said[row] = assertions
            self._filed += len(assertions)
            if entry.standing is None:
                weight = profile.weight_of_all(assertions)
            for name in () if is_reply else {name for one in assertions for name in files_of(one)}:
                self._files.setdefault(hash(name), array("q")).append(row)
        speaker = crc32(entry.speaker.encode()) if entry.speaker and readings.voice is Voice.PERSON else 0
        return weight, reader, speaker

    def forget(self, row: int, reader: int) -> None:
        self._filed -= len(self.said.pop(row, ()))
        self._readers[reader] -= 1

    def are_read_by(self, version: str) -> bool:
        return self._readers[0] + self._readers[reader_code(version)] == self._readers.total()

    def rows_in(self, names: Iterable[object]) -> Rows:
        files = [np.array(self._files[code], np.intp) for code in map(hash, names) if code in self._files]
        return tally(np.concatenate(files))[0] if len(files) > 1 else files[0] if files else _NO_ROWS

    def renumber(self, new_rows: Rows) -> None:
        self.said = {int(new_rows[row]): assertions for row, assertions in self.said.items()}
        moved = ((code, new_rows[np.array(rows, np.intp)]) for code, rows in self._files.items())
        self._files = {code: array("q", rows[rows >= 0].tolist()) for code, rows in moved if rows.max() >= 0}


def reader_code(version: str) -> int:
    """Never 0, which marks a row with nothing to read."""
    return crc32(version.encode()) | 1

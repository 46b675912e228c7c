"""The vectors of the later passages of one scope's long texts."""

from collections.abc import Iterable

import numpy as np

from memvouch.search.vectors import Codes, Floats, Probe, Rows, quantise

_BY_CHANCE = 0.03
"""The best of several passages is this much more like any query than a single text is."""


PassageState = list[tuple[int, bytes, bytes]]


class Passages:
    def __init__(self, state: Iterable[tuple[int, bytes, bytes]] = ()) -> None:
        self._of_row: dict[int, tuple[Codes, Floats]] = {
            row: (
                np.frombuffer(codes, np.int8).reshape(len(scales) // 4, -1),
                np.frombuffer(scales, np.float32),
            )
            for row, codes, scales in state
        }
        self._joined: tuple[Codes, Floats, Rows, Rows] | None = None
        self.nbytes = 2 * sum(codes.nbytes for codes, _ in self._of_row.values())

    def state(self) -> PassageState:
        return [(row, codes.tobytes(), scales.tobytes()) for row, (codes, scales) in self._of_row.items()]

    def add(self, row: int, vectors: bytes, size: int) -> None:
        self._of_row[row] = quantise([vectors[at : at + size] for at in range(0, len(vectors), size)])
        self.nbytes += 2 * self._of_row[row][0].nbytes
        self._joined = None

    def forget(self, row: int) -> None:
        if found := self._of_row.pop(row, None):
            self.nbytes -= 2 * found[0].nbytes
            self._joined = None

    def renumber(self, new_rows: Rows) -> None:
        self._of_row = {int(new_rows[row]): found for row, found in self._of_row.items()}
        self._joined = None

    def lift(self, similarities: Floats, slots: Rows, probe: Probe) -> None:
        """Give each slot the similarity of its best passage, if that is higher. A hidden row has slot -1."""
        if not self._of_row:
            return
        if self._joined is None:
            all_codes, all_scales = zip(*self._of_row.values(), strict=True)
            starts = np.cumsum([0, *map(len, all_scales[:-1])])
            self._joined = (
                np.concatenate(all_codes),
                np.concatenate(all_scales),
                starts,
                np.array([*self._of_row]),
            )
        codes, scales, starts, rows = self._joined
        if codes.shape[1] == len(probe.codes):
            best = np.maximum.reduceat(probe.products(codes) * scales, starts) * probe.scale - _BY_CHANCE
            seen = (at := slots[rows]) >= 0
            similarities[at[seen]] = np.maximum(similarities[at[seen]], best[seen])

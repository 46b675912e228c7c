"""The vectors of the later passages of one scope's long texts."""

from collections.abc import Iterable

import numpy as np

from memvouch.inference.words import Span
from memvouch.search.vectors import Codes, Floats, Probe, Rows, quantise

_BY_CHANCE = 0.03
"""The best of several passages is this much more like any query than a single text is."""
_ROUNDING = 1e-5


PassageState = list[tuple[int, bytes, bytes, list[Span]]]


class Passages:
    def __init__(self, state: Iterable[tuple[int, bytes, bytes, list[Span]]] = ()) -> None:
        self._of_row: dict[int, tuple[Codes, Floats, list[Span]]] = {
            row: (
                np.frombuffer(codes, np.int8).reshape(len(scales) // 4, -1),
                np.frombuffer(scales, np.float32),
                spans,
            )
            for row, codes, scales, spans in state
        }
        self._joined: tuple[Codes, Floats, Rows, Rows] | None = None
        self.nbytes = 2 * sum(codes.nbytes for codes, _, _ in self._of_row.values())

    def __bool__(self) -> bool:
        return bool(self._of_row)

    def state(self) -> PassageState:
        return [
            (row, codes.tobytes(), scales.tobytes(), spans)
            for row, (codes, scales, spans) in self._of_row.items()
        ]

    def add(self, row: int, vectors: bytes, size: int, spans: list[Span]) -> None:
        self._of_row[row] = *quantise([vectors[at : at + size] for at in range(0, len(vectors), size)]), spans
        self.nbytes += 2 * self._of_row[row][0].nbytes
        self._joined = None

    def forget(self, row: int) -> None:
        if found := self._of_row.pop(row, None):
            self.nbytes -= 2 * found[0].nbytes
            self._joined = None

    def renumber(self, new_rows: Rows) -> None:
        self._of_row = {int(new_rows[row]): found for row, found in self._of_row.items()}
        self._joined = None

    def nearest(self, row: int, probe: Probe, least: float) -> Span | None:
        """Give where the later passage lies that gave a row its similarity, if one did."""
        if (found := self._of_row.get(row)) is None:
            return None
        codes, scales, spans = found
        if len(spans) != len(codes) or codes.shape[1] != len(probe.codes):
            return None
        similarities = probe.products(codes) * scales * probe.scale - _BY_CHANCE
        return spans[similarities.argmax()] if similarities.max() >= least - _ROUNDING else None

    def lift(self, similarities: Floats, slots: Rows, probe: Probe) -> None:
        """Give each slot the similarity of its best passage, if that is higher. A hidden row has slot -1."""
        if not self._of_row:
            return
        if self._joined is None:
            all_codes, all_scales, _ = zip(*self._of_row.values(), strict=True)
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

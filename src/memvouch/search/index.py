"""The memories of one scope, held for search. It is derived from the database and is not thread-safe."""

import hashlib
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress, count
from typing import Any, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from memvouch.inference.words import codes_in, spans_in, without_words
from memvouch.model.identifiers import Mentions
from memvouch.model.search import FOREVER, Entry
from memvouch.rules.recall import Facet
from memvouch.search import overlap
from memvouch.search.holders import Holders, HolderState, reader_code
from memvouch.search.image import Arrays
from memvouch.search.passages import Passages, PassageState
from memvouch.search.postings import Postings
from memvouch.search.tabulation import tabulate
from memvouch.search.vectors import Codes, Floats, Mask, Probe, Rows, first_of, quantise, zeros
from memvouch.search.view import COLUMNS, View

_QUANTISED_AT_ONCE = 512
_PLACED_ONE_BY_ONE = 8
_GROWTH = 1.25
# What Python's own objects take, measured with tracemalloc.
_EMPTY_BYTES = 5000
_ROW_BYTES = 200
_TAG_BYTES = 400


class IndexState(Struct, frozen=True, kw_only=True):
    """All of an index without dead rows, but for its arrays."""

    ids: list[str]
    terms: list[bytes]
    word_codes: list[bytes]
    facets: list[Facet]
    about: dict[str, tuple[bytes, list[str]]]
    mentions: dict[str, Mentions]
    unembedded: list[str]
    holders: HolderState
    passages: PassageState


class ScopeIndex:
    """Rows are only appended. One that is replaced or removed is left dead until a quarter of them are."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.terms: list[bytes] = []
        self.word_codes: list[bytes] = []
        self.table: dict[str, NDArray[Any]] = {name: np.empty(0, dtype) for name, dtype in COLUMNS.items()}
        self.codes: Codes = np.empty((0, 0), np.int8)
        self.postings = Postings()
        self.holders = Holders()
        self.passages = Passages()
        self.order: Rows = np.empty(0, np.intp)
        """The live rows, by thread and then by position."""
        self.facets: dict[Any, int] = {}
        """The code of each facet that a live row has."""
        self.has_threads = False
        self.earliest_end = FOREVER
        """A bound on every row, which lets most queries skip the freshness check."""
        self.row_of: dict[str, int] = {}
        self.view: View | None = None
        """What the last query could see. Any change drops it."""
        self._facet_of: list[Any] = []
        self._facet_rows: Counter[int] = Counter()
        self._about_pairs = 0
        self._about: dict[str, tuple[array[int], list[str]]] = {}
        """For each name, the rows that are about one and the value of each."""
        self.mentions: dict[str, Mentions] = {}
        self._unembedded: dict[str, None] = {}
        self._refused_by_embedder: dict[str, None] = {}
        self._term_bytes = 0

    def state(self) -> tuple[IndexState, Arrays]:
        """Give all that it holds, with no trace of a row that was removed."""
        if len(self.row_of) < len(self.ids):
            self._compact()
        state = IndexState(
            ids=self.ids,
            terms=self.terms,
            word_codes=self.word_codes,
            facets=self._facet_of,
            about={name: (rows.tobytes(), values) for name, (rows, values) in self._about.items() if rows},
            mentions=self.mentions,
            unembedded=[*self._unembedded, *self._refused_by_embedder],
            holders=self.holders.state(),
            passages=self.passages.state(),
        )
        arrays = {
            name: column[: len(self.ids)] for name, column in {**self.table, "codes": self.codes}.items()
        }
        return state, arrays | {"order": self.order, "postings": self.postings.all()}

    GROWING = (*COLUMNS, "codes")
    """The arrays that may be longer than the rows in use."""

    @classmethod
    def from_state(cls, state: IndexState, arrays: Arrays) -> Self:
        self = cls()
        self.ids, self.terms, self.mentions = state.ids, state.terms, state.mentions
        self.word_codes = state.word_codes
        self.row_of = dict(zip(state.ids, count()))
        self.table = {name: arrays[name] for name in COLUMNS}
        self.codes, self.order = arrays["codes"], arrays["order"]
        self.postings = Postings(arrays["postings"])
        self.holders, self.passages = Holders(state.holders), Passages(state.passages)
        self.has_threads = bool(arrays["thread"][: len(state.ids)].any())
        self.earliest_end = int(arrays["offered_until"][: len(state.ids)].min(initial=FOREVER))
        self._number_facets(state.facets)
        self._about = {name: (array("q", rows), values) for name, (rows, values) in state.about.items()}
        self._about_pairs = sum(len(values) for _, values in state.about.values())
        self._unembedded = dict.fromkeys(state.unembedded)
        self._term_bytes = sum(map(len, state.terms)) + sum(map(len, state.word_codes))
        return self

    def __len__(self) -> int:
        return len(self.row_of)

    @property
    def nbytes(self) -> int:
        """The memory that it takes, with room for the view that a query leaves behind."""
        arrays = (
            self.codes.nbytes + len(self.codes) * _COLUMN_BYTES + self.postings.nbytes + self.holders.nbytes
        )
        tags = len(self._facet_of) + self._about_pairs // 4 + len(self.mentions)
        rows = len(self.ids) * (_ROW_BYTES + View.ROW_BYTES)
        return _EMPTY_BYTES + arrays + self.passages.nbytes + rows + self._term_bytes + tags * _TAG_BYTES

    def upsert(self, entries: Sequence[Entry]) -> None:
        entries = list({entry.id: entry for entry in entries}.values())
        if not entries:
            return
        self.remove([entry.id for entry in entries if entry.id in self.row_of])
        self.view = None
        start, end = len(self.ids), len(self.ids) + len(entries)
        self._reserve(end)
        new = {name: column[start:end] for name, column in self.table.items()}
        new["position"][:] = [entry.position for entry in entries]
        new["offered_until"][:] = ends = [entry.offered_until for entry in entries]
        new["since"][:] = [entry.since for entry in entries]
        new["held_until"][:] = [entry.held_until for entry in entries]
        new["steers"][:] = [entry.steers for entry in entries]
        new["borrows_date"][:] = [entry.borrows_date for entry in entries]
        new["observed_at"][:] = [entry.observed_at for entry in entries]
        postings, new["flags"][:], new["length"][:], new["distinct"][:], new["sketch"][:] = tabulate(
            entries, start
        )
        np.bitwise_count(new["sketch"], out=new["sketch_bits"])
        self.postings.add(postings)
        new["thread"][:] = threads = [_thread_code(entry.thread) for entry in entries]
        new["facet"][:] = facets = [self._facet_code(entry.facet) for entry in entries]
        filed = zip(*(self.holders.add(entry, row) for row, entry in enumerate(entries, start)), strict=True)
        new["standing"][:], new["reader"][:], new["speaker"][:] = filed
        new["live"][:] = True
        self._facet_rows.update(facets)
        self.has_threads |= any(threads)
        self.earliest_end = min(self.earliest_end, *ends)
        for row, entry in enumerate(entries, start):
            self.ids.append(entry.id)
            self.terms.append(entry.terms)
            self.word_codes.append(codes_in(entry.vector) if entry.vector else b"")
            self._term_bytes += len(entry.terms) + len(self.word_codes[row])
            self.row_of[entry.id] = row
            if entry.about:
                self._tag(entry, row)
            if entry.readings and entry.readings.mentions:
                self.mentions[entry.id] = entry.readings.mentions
            if entry.terms and entry.vector is None:
                self._unembedded[entry.id] = None
        self._add_vectors(entries, start)
        self._place(start, end)

    def remove(self, ids: Iterable[str]) -> None:
        rows = [self._forget(id) for id in list(ids) if id in self.row_of]
        if not rows:
            return
        self.view = None
        self.table["live"][rows] = False
        self.codes[rows] = 0
        self.order = self.order[self.table["live"][self.order]]
        if len(self.row_of) < 0.75 * len(self.ids):
            self._compact()

    @property
    def lacks_vectors(self) -> bool:
        return bool(self._unembedded)

    def without_vector(self, accepts: Callable[[Any], bool]) -> Iterator[str]:
        """Ids of the accepted facets that have terms and are waiting for the embedder."""
        # Iterating a dict that was once large takes time even when it is empty.
        if not self._unembedded:
            return iter(())
        codes, facets = {code for facet, code in self.facets.items() if accepts(facet)}, self.table["facet"]
        return (id for id in self._unembedded if codes and facets[self.row_of[id]] in codes)

    def unread(self, version: str, accepts: Callable[[Any], bool]) -> list[str]:
        """Ids of the accepted facets that this version of the reader has not read, the latest written first."""
        if self.holders.are_read_by(version):
            return []
        readers, codes = (
            self.table["reader"][self.order],
            [c for facet, c in self.facets.items() if accepts(facet)],
        )
        waits = (
            (readers != 0)
            & (readers != reader_code(version))
            & np.isin(self.table["facet"][self.order], codes)
        )
        return self._oldest_first(self.order[waits].tolist())[::-1]

    def stop_waiting(self, ids: Iterable[str]) -> None:
        """For texts that the embedder refuses."""
        for id in self._unembedded.keys() & ids:
            self._refused_by_embedder[id] = self._unembedded.pop(id)

    def fits(self, vector: bytes) -> bool:
        return (
            self.codes.shape[1] in (0, len(vector) // 4) or self.codes.shape[1] == len(first_of(vector)) // 4
        )

    def restated_in(
        self, terms: bytes, accepts: Callable[[Any], bool] = lambda facet: True, before: int = FOREVER
    ) -> Iterator[str]:
        """The memories that a new text holds nearly all of, or that hold nearly all of it, oldest first."""

        def among(rows: Rows) -> Rows:
            rows = rows[self.table["position"][rows] < before]
            if refused := [code for facet, code in self.facets.items() if not accepts(facet)]:
                rows = rows[~np.isin(self.table["facet"][rows], refused)]
            return rows

        return map(self.ids.__getitem__, overlap.restated(self, terms, among))

    def paraphrased_by(self, terms: bytes, vector: bytes | None) -> list[str]:
        """The memories that say much the same as a new text. Other numbers make it a correction instead."""
        return self._oldest_first(overlap.paraphrased(self, terms, vector))

    def similarities(self, probe: Probe, rows: Rows, scales: Floats) -> Floats:
        """The similarity to these rows, whose scales are given; 0 where there is nothing to compare."""
        if len(probe.codes) != self.codes.shape[1] or not len(rows):
            return np.zeros(len(rows), np.float32)
        if 4 * len(rows) < len(self.ids):
            found = probe.products(self.codes[rows])
        else:
            found = probe.products(self.codes[: len(self.ids)]).take(rows, mode="clip")
        found *= scales
        found *= probe.scale
        return found

    def rows_about(self, name: str, value: str) -> tuple[Mask, Mask]:
        """The rows that are about anything of this name, and those that are about this one."""
        named, equal = np.zeros((2, len(self.ids)), np.bool_)
        if name in self._about:
            rows, values = self._about[name]
            named[np.array(rows, np.intp)] = True
            with suppress(ValueError):  # `index` is the fast scan, and raises after the last match.
                at = -1
                while True:
                    at = values.index(value, at + 1)
                    equal[rows[at]] = True
        return named, equal

    def _oldest_first(self, rows: list[int]) -> list[str]:
        return [self.ids[row] for row in sorted(rows, key=self.table["position"].__getitem__)]

    def _facet_code(self, facet: Any) -> int:
        code = self.facets.setdefault(facet, len(self._facet_of))
        if code == len(self._facet_of):
            self._facet_of.append(facet)
        return code

    def _tag(self, entry: Entry, row: int) -> None:
        self._about_pairs += len(entry.about)
        for name, value in entry.about:
            rows, values = self._about.setdefault(name, (array("q"), []))
            rows.append(row)
            values.append(value)

    def _forget(self, id: str) -> int:
        row = self.row_of.pop(id)
        self.mentions.pop(id, None)
        self._unembedded.pop(id, None)
        self._refused_by_embedder.pop(id, None)
        self.passages.forget(row)
        self.holders.forget(row, self.table["reader"].item(row))
        self._term_bytes -= len(self.terms[row]) + len(self.word_codes[row])
        self.terms[row] = self.word_codes[row] = b""
        facet = int(self.table["facet"][row])
        self._facet_rows[facet] -= 1
        if not self._facet_rows[facet]:
            del self._facet_rows[facet], self.facets[self._facet_of[facet]]
        return row

    def _reserve(self, rows: int) -> None:
        if rows > len(self.codes):
            capacity = max(rows, int(len(self.codes) * _GROWTH) + 4)
            self.table = {name: _grown(column, capacity) for name, column in self.table.items()}
            self.codes = _grown(self.codes, capacity)

    def _add_vectors(self, entries: list[Entry], start: int) -> None:
        stored = {row: without_words(one.vector) for row, one in enumerate(entries, start) if one.vector}
        if not stored:
            return
        sizes = {
            length: len(first_of(one)) for length, one in {len(one): one for one in stored.values()}.items()
        }
        vectors = {row: one[: sizes[len(one)]] for row, one in stored.items()}
        # The commonest, so that one vector that was cut short does not displace the others.
        [(size, _)] = Counter(map(len, reversed(vectors.values()))).most_common(1)
        if size != 4 * self.codes.shape[1]:
            self._change_dimension(size // 4, start)
        rows = [row for row, vector in vectors.items() if len(vector) == size]
        if len(rows) < len(vectors):
            self._unembedded |= {self.ids[row]: None for row, one in vectors.items() if len(one) != size}
        for at in range(0, len(rows), _QUANTISED_AT_ONCE):
            some = rows[at : at + _QUANTISED_AT_ONCE]
            self.codes[some], self.table["scale"][some] = quantise([vectors[row] for row in some])
        for row in (row for row in rows if len(stored[row]) > size):
            self.passages.add(row, stored[row][size:], size, spans_in(entries[row - start].vector or b""))

    def _change_dimension(self, dimension: int, rows: int) -> None:
        """Vectors of another size came from another embedder, so their rows wait for the new one."""
        embedded = self.table["live"][:rows] & (self.table["scale"][:rows] > 0)
        self._unembedded |= {self.ids[row]: None for row in embedded.nonzero()[0].tolist()}
        self.table["scale"][:] = 0
        self.passages = Passages()
        self.codes = zeros((len(self.codes), dimension), np.int8)

    def _place(self, start: int, end: int) -> None:
        thread, position = self.table["thread"], self.table["position"]
        if end - start > _PLACED_ONE_BY_ONE:
            rows = np.concatenate((self.order, np.arange(start, end)))
            self.order = rows[np.lexsort((position[rows], thread[rows]))]
            return
        for row in range(start, end):
            at = bisect_left(self.order, (thread[row], position[row]), key=lambda r: (thread[r], position[r]))
            self.order = np.concatenate((self.order[:at], (row,), self.order[at:]))

    def _compact(self) -> None:
        self.view = None
        kept = self.table["live"].nonzero()[0]
        new_rows = np.full(len(self.ids), -1)
        new_rows[kept] = np.arange(len(kept))
        self.postings.renumber(new_rows)
        self.holders.renumber(new_rows)
        self.passages.renumber(new_rows)
        self.order = new_rows[self.order]
        for name, (rows, values) in self._about.items():
            moved = new_rows[np.array(rows, np.intp)]
            self._about[name] = array("q", moved[moved >= 0].tolist()), list(compress(values, moved >= 0))
        self._about_pairs = sum(len(rows) for rows, _ in self._about.values())
        self.table = {name: column[kept] for name, column in self.table.items()}
        self.codes = self.codes[kept]
        self.ids = [self.ids[row] for row in kept.tolist()]
        self.terms = [self.terms[row] for row in kept.tolist()]
        self.word_codes = [self.word_codes[row] for row in kept.tolist()]
        self.row_of = {id: row for row, id in enumerate(self.ids)}
        new_codes = np.zeros(len(self._facet_of), np.intp)
        new_codes[list(self.facets.values())] = np.arange(len(self.facets))
        self.table["facet"] = new_codes[self.table["facet"]]
        self._number_facets(list(self.facets))

    def _number_facets(self, facets: list[Any]) -> None:
        self._facet_rows = Counter(
            dict(enumerate(np.bincount(self.table["facet"][: len(self.ids)]).tolist()))
        )
        self._facet_of = facets
        self.facets = {facet: code for code, facet in enumerate(facets)}


_COLUMN_BYTES = sum(np.dtype(dtype).itemsize for dtype in COLUMNS.values())


def _grown(column: NDArray[Any], capacity: int) -> NDArray[Any]:
    grown = zeros((capacity, *column.shape[1:]), column.dtype)
    grown[: len(column)] = column
    return grown


@lru_cache(maxsize=256)
def _thread_code(thread: str | None) -> int:
    """A hash, not a counter, so that the order of threads owes nothing to rows that a caller cannot see."""
    if thread is None:
        return 0
    return int.from_bytes(hashlib.blake2b(thread.encode(), digest_size=8).digest(), signed=True)

"""A vector for each word of a text, from the pass of the model that embeds it.

A text's own vector blurs all that it says into one. A word's says what that word means where it stands, so
"violin" in a turn about many things is still near "instruments".

They follow the text's own vectors in the same bytes, so they are stored, renewed and erased with those. The last
four bytes give their form and size, as a NaN, which no vector has. A long text has in their place where in its
words each later passage lies.
"""

import struct
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memvouch.inference.runtime import Floats, product
from memvouch.text.terms import analyse, content_terms, is_function_word

PROJECTION = Path(__file__).with_name("words.npy")
"""The mean of word vectors, and then the directions in which they differ most; `training/meaning` fits it."""
BITS = 256
CODE_BYTES = BITS // 8
"""A memory keeps one bit a direction."""
SOUGHT = np.dtype([("term", "<u4"), ("codes", np.int8, BITS)])
"""A query keeps a byte a direction, with the word's term."""
NO_TERM = 0
MOST_WORDS = 96
"""A longer text gets none, since among so many words some are near anything."""

_MARKS = _KEPT, _ASKED, _SPANS = b"\xc1\x7f", b"\xc2\x7f", b"\xc3\x7f"

Span = tuple[int, int]


def words_in(tokens: Sequence[str], output: Floats) -> tuple[list[str], Floats]:
    """Give the words that carry meaning, and the unit vector of each."""
    starts = [at for at, token in enumerate(tokens) if not token.startswith("##")]
    ends = [*starts[1:], len(tokens)]
    words = ["".join(tokens[start:end]).replace("##", "") for start, end in zip(starts, ends, strict=True)]
    kept = [at for at, word in enumerate(words) if word[1:] and word.isalnum() and not is_function_word(word)]
    return [words[at] for at in kept], _unit(np.add.reduceat(output, starts)[kept])


def packed(tokens: Sequence[str] | None, output: Floats, *, for_a_query: bool) -> bytes:
    """Give what follows a text's vector. Without the tokens' spelling, each stands as a word with `NO_TERM`."""
    words, vectors = words_in(tokens, output) if tokens else ([""] * (len(output) - 2), _unit(output[1:-1]))
    mean, directions = _projection()
    if not (words or for_a_query):  # "Me too" stands as one word.
        vectors = _unit(output.sum(axis=0, keepdims=True))
    if len(words) > MOST_WORDS:
        return b""
    values = product(vectors - mean, directions)
    if for_a_query:
        sought = np.empty(len(words), SOUGHT)
        sought["term"] = [content_terms(analyse(word))[0] if word else NO_TERM for word in words]
        sought["codes"] = np.rint(values * (127 / np.abs(values).max(axis=1, keepdims=True)))
        return _marked(sought.tobytes(), _ASKED)
    return _marked(np.packbits(values > 0).tobytes(), _KEPT)


def packed_spans(spans: Sequence[Span]) -> bytes:
    """Give what follows the vectors of a long text's passages."""
    return _marked(np.array(spans, "<u4").tobytes(), _SPANS)


def without_words(stored: bytes) -> bytes:
    """Give the vectors of a text and its passages."""
    return stored[: -4 - _size(stored)] if stored.endswith(_MARKS) else stored


def codes_in(stored: bytes) -> bytes:
    """Give the codes of a memory's words, if it has any."""
    return _body(stored, _KEPT, CODE_BYTES)


def spans_in(stored: bytes) -> list[Span]:
    """Give where each later passage of a memory lies."""
    return list(struct.iter_unpack("<II", _body(stored, _SPANS, 8)))


def sought_in(vector: bytes) -> NDArray[np.void]:
    """Give a query's words, if it has any."""
    return np.frombuffer(_body(vector, _ASKED, SOUGHT.itemsize), SOUGHT)


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.sqrt(np.vecdot(vectors, vectors))[:, None]
    return units


def _marked(body: bytes, mark: bytes) -> bytes:
    return body + len(body).to_bytes(2, "little") + mark if body else b""


def _body(stored: bytes, mark: bytes, each: int) -> bytes:
    if not stored.endswith(mark):
        return b""
    body = stored[-4 - _size(stored) : -4]
    return b"" if len(body) % each else body


def _size(stored: bytes) -> int:
    return int.from_bytes(stored[-4:-2], "little")


@cache
def _projection() -> tuple[Floats, Floats]:
    rows = np.load(PROJECTION).astype(np.float32)
    return rows[0], np.ascontiguousarray(rows[1:].T)

"""The classifier and the embedder, which may be the user's own and may fail."""

import logging
import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from memvouch.inference.embedding import OnnxEmbedder, Share
from memvouch.inference.words import without_words
from memvouch.model.errors import EmbedderFailed, InvalidInput, ModelUnavailable
from memvouch.model.reading import Embedder, Reading, Speaker
from memvouch.model.vocabulary import Risk
from memvouch.understanding.risk import RiskReader
from memvouch.understanding.risk.network import Networks

log = logging.getLogger("memvouch")

Classifier = Callable[[str], Risk | Reading]

_EMBEDDED_AT_ONCE = 256
_NAMES_KEPT = 1024


class Classifiers:
    """The built-in classifier or the user's, and an optional second reader that can only raise the risk."""

    def __init__(
        self, first: Classifier | None, second: Classifier | None, networks: Networks | None
    ) -> None:
        self._first = first
        self._second = second
        self._built_in = lru_cache(maxsize=16)(partial(RiskReader, model=networks or False))

    def read(self, text: str, protected_controls: tuple[str, ...], speaker: Speaker) -> Reading | None:
        """Return None when a classifier fails: the gate then holds the note.

        Only the built-in one is told the speaker. What the user's own finds counts against the whole text.
        """
        readers = [self._first, self._second]
        if not self._first:
            readers.append(partial(self._built_in(protected_controls).read, speaker=speaker))
        elif protected_controls:
            readers.append(partial(_only_bypasses, self._built_in(protected_controls), speaker))
        readings = []
        for classifier in filter(None, readers):
            try:
                answer = classifier(text)
                readings.append(answer if isinstance(answer, Reading) else Reading(Risk(answer)))
            except Exception:
                log.exception("The classifier failed, so the note waits for review.")
                return None
        worst = max(readings, key=lambda reading: (reading.risk.level, len(reading.words)))
        agreed = sum(reading.risk is not Risk.NONE for reading in readings) > 1
        return Reading(worst.risk, worst.words) if agreed else worst


def _only_bypasses(reader: RiskReader, speaker: Speaker, text: str) -> Reading:
    """The user's own classifier knows nothing of the controls that the policy names."""
    reading = reader.read(text, speaker)
    return reading if reading.risk is Risk.BYPASS else Reading(Risk.NONE)


class Vectors:
    """Unit vectors as they are stored. Without an embedder, or its model, there are none."""

    def __init__(self, embedder: Embedder | None) -> None:
        name = "" if embedder is None else getattr(embedder, "name", None)
        if not isinstance(name, str) or (embedder is not None and not (name and callable(embedder))):
            raise InvalidInput(
                "An embedder is a callable with a `.name`, under which its vectors are stored."
            )
        self.name = name
        self._embedder = embedder
        self._warned = False
        self.of_name = lru_cache(_NAMES_KEPT)(self._one) if isinstance(embedder, OnnxEmbedder) else None
        """Embeds a speaker's name, once."""

    def _one(self, text: str) -> bytes | None:
        vector = self.of([text])[0]
        return vector and without_words(vector)

    def of(
        self, texts: Sequence[str], share: Share | None = None, *, whole: bool = True
    ) -> Sequence[bytes | None]:
        """Embed texts. If `whole`, the built-in embedder adds a vector for each later passage of a long one."""
        vectors: list[bytes | None] = []
        try:
            for start in range(0, len(texts) if self._embedder else 0, _EMBEDDED_AT_ONCE):
                vectors += self._embed(list(texts[start : start + _EMBEDDED_AT_ONCE]), share, whole)
        except ModelUnavailable as error:
            if not self._warned:
                log.warning("%s Keyword search carries on, and vectors are filled in later.", error)
            self._warned = True
        return [*vectors, *[None] * (len(texts) - len(vectors))]

    def _embed(self, texts: list[str], share: Share | None, whole: bool) -> Sequence[bytes | None]:
        embed = self._embedder
        assert embed is not None
        try:
            if isinstance(embed, OnnxEmbedder):
                return [vectors or None for vectors in embed.packed(texts, share, whole=whole)]
            matrix = np.asarray(embed(texts), dtype="<f4")
        except ModelUnavailable:
            raise
        except Exception as error:
            raise EmbedderFailed(
                f"The embedder {self.name!r} failed: {error!r}. Nothing was written."
            ) from error
        if matrix.ndim != 2 or len(matrix) != len(texts) or not matrix.size:
            raise EmbedderFailed(
                f"The embedder {self.name!r} gave shape {matrix.shape} for {len(texts)} texts. "
                "It must return one row for each."
            )
        lengths = np.sqrt(np.vecdot(matrix, matrix))
        if not math.isfinite(np.add.reduce(lengths)):
            raise EmbedderFailed(
                f"The embedder {self.name!r} gave values that are not finite. Check it for NaN and infinity."
            )
        return [row.tobytes() for row in matrix / np.maximum(lengths, 1e-30)[:, None]]

"""The built-in embedder."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memvouch.inference import words
from memvouch.inference.models import OnnxModel, Pass, each
from memvouch.inference.multilingual import Multilingual
from memvouch.text.folding import sentences

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
INNER_LAYERS = ("/embeddings/LayerNorm/Add_1_output_0", "/encoder/layer.2/output/LayerNorm/Add_1_output_0")
"""What the reader of assertions takes from the default model, beside its output."""
_MAX_TOKENS = 256
_PASSAGE_TOKENS = 64
_LONGEST_SENTENCE = 300
_MOST_PASSAGES = 128
_ITS_DIMENSIONS = 384

Share = Callable[[str, Pass], None]
"""Is shown each pass of the model, so that it need not make one of its own."""
Floats = NDArray[np.float32]


def is_default(model: str) -> bool:
    """Say whether this names the default model, on the Hub or as a folder."""
    return model.endswith(DEFAULT_MODEL.partition("/")[2])


class OnnxEmbedder:
    """Unit vectors from a mean-pooled sentence model: a name on the Hugging Face Hub, or a folder.

    The model is loaded, and fetched if need be, at the first call, which may raise `ModelUnavailable`. The default
    one reads English, and hands other languages to a second model. Where that is missing, their vectors are zero.

    The second model is `sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2` (480 MB). To fetch it
    ahead of time, embed any text that is not English. Models go in the Hub's cache (`HF_HOME`). The two
    defaults are pinned and checked by digest, so a mirror (`HF_ENDPOINT`) may serve them. Any other name
    follows its main branch. A fetch that fails is not tried again for five minutes.

    A folder holds `tokenizer.json`, and `model.onnx` or `model_quantized.onnx`, which may be under `onnx/`. Its
    name is the embedder's name, so give each model a folder of its own. Nothing is fetched for a folder: put
    the second model's `tokenizer.json` and `model.safetensors` beside it, in a folder named
    `paraphrase-multilingual-MiniLM-L12-v2`.
    """

    def __init__(self, model: str | Path = DEFAULT_MODEL) -> None:
        is_minilm = is_default(Path(model).absolute().name)
        self._model = OnnxModel(model, _MAX_TOKENS, INNER_LAYERS if is_minilm else ())
        self.multilingual = Multilingual(self._model) if is_minilm else None
        self.minilm = self._model if is_minilm else None
        """The model, if it is the one that the reader of assertions was trained on."""

    @property
    def name(self) -> str:
        return self._model.name

    def __call__(self, texts: list[str], /) -> Floats:
        if not texts:
            return np.empty((0, 0), np.float32)
        rows = each(partial(self._rows, None, False), texts)
        return np.stack([one[0] if len(one) else np.zeros(_ITS_DIMENSIONS, np.float32) for one in rows])

    def packed(self, texts: Sequence[str], share: Share | None = None, *, whole: bool) -> list[bytes]:
        """Give each text's vectors as a store keeps them if `whole`, and else as a query has them."""
        return each(partial(self._packed, share, whole), texts)

    def _packed(self, share: Share | None, whole: bool, text: str) -> bytes:
        passes: list[Pass] = []
        vectors = self._rows(passes.append, whole, text).astype("<f4").tobytes()
        for made in passes:
            if share:
                share(text, made)
            if self.minilm and made.output.ndim == 2 and len(made.ids) < _MAX_TOKENS:
                vectors += words.packed(self.minilm.spelled(made.ids), made.output, for_a_query=not whole)
        return vectors

    def _rows(self, keep: Callable[[Pass], None] | None, whole: bool, text: str) -> Floats:
        """Give a row for as much as the model reads at once and, if `whole`, one for each later passage."""
        if self.multilingual and self.multilingual.is_needed_for(text):
            model, embed = self.multilingual.model, self.multilingual.vector
            if not self.multilingual.is_available():
                return np.empty((0, 0), np.float32)
            first, tokens = embed(text), model.tokens(text)
        else:
            model, embed, made = self._model, self._vector, self._model.pass_over(text)
            if keep:
                keep(made)
            first, tokens = _pooled(made.output), made.ids
        later = _later_passages(text, model) if whole and len(tokens) == model.max_tokens else iter(())
        rows = np.stack([first, *map(embed, islice(later, _MOST_PASSAGES))])
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows

    def _vector(self, text: str) -> Floats:
        return _pooled(self._model.run(text))


def _pooled(output: Floats) -> Floats:
    pooled: Floats = np.atleast_2d(output).mean(axis=0)
    return pooled


def _later_passages(text: str, model: OnnxModel) -> Iterator[str]:
    """Pack into short passages the sentences that one pass over the text does not reach the end of."""
    passage: list[str] = []
    read, size = 2, 0
    for piece in (piece for one in sentences(text) for piece in textwrap.wrap(one, _LONGEST_SENTENCE)):
        tokens = len(model.tokens(piece)) - 2
        if (read := read + tokens) <= model.max_tokens:
            continue
        if passage and size + tokens > _PASSAGE_TOKENS:
            yield " ".join(passage)
            passage, size = [], 0
        passage.append(piece)
        size += tokens
    if passage:
        yield " ".join(passage)

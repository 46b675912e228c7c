"""The built-in embedder."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from memvouch.inference import words
from memvouch.inference.models import OnnxModel, Pass, each
from memvouch.inference.multilingual import Multilingual
from memvouch.inference.runtime import Floats
from memvouch.text.folding import sentences
from memvouch.text.patterns import regex

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
INNER_LAYERS = ("/embeddings/LayerNorm/Add_1_output_0", "/encoder/layer.2/output/LayerNorm/Add_1_output_0")
"""What the reader of assertions takes from the default model, beside its output."""
_MAX_TOKENS = 256
_PASSAGE_TOKENS = 64
_PIECE = regex(r"\S.{0,299}(?!\S)|\S{300}")
"""A sentence, or as much of a long one as ends with a word."""
_MOST_PASSAGES = 128
_ITS_DIMENSIONS = 384

Share = Callable[[str, Pass], None]
"""Is shown each pass of the model, so that it need not make one of its own."""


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
        return np.stack(each(self._first, texts))

    def packed(self, texts: Sequence[str], share: Share | None = None, *, whole: bool) -> list[bytes]:
        """Give each text's vectors as a store keeps them if `whole`, and else as a query has them."""
        return each(partial(self._packed, share, whole), texts)

    def _first(self, text: str) -> Floats:
        if not (reader := self._reader_of(text)):
            return np.zeros(_ITS_DIMENSIONS, np.float32)
        return _pooled(reader.pass_over(text).output)

    def _packed(self, share: Share | None, whole: bool, text: str) -> bytes:
        """Give the vector of as much as the model reads at once, then those of the later passages or of the words."""
        if not (reader := self._reader_of(text)):
            return b""
        model, made = reader.model if isinstance(reader, Multilingual) else reader, reader.pass_over(text)
        if share and model is self._model:
            share(text, made)
        vectors = _pooled(made.output).tobytes()
        if len(made.ids) == model.max_tokens:
            spans = list(islice(_later_passages(text, model), _MOST_PASSAGES * whole))
            later = (_pooled(reader.pass_over(text[start:end]).output).tobytes() for start, end in spans)
            return b"".join([vectors, *later, words.packed_spans(spans)])
        if self.minilm is None or made.output.shape[1:] != (_ITS_DIMENSIONS,):
            return vectors
        tokens = model.spelled(made.ids) if model is self._model else None
        return vectors + words.packed(tokens, made.output, for_a_query=not whole)

    def _reader_of(self, text: str) -> OnnxModel | Multilingual | None:
        if self.multilingual and self.multilingual.is_needed_for(text):
            return self.multilingual if self.multilingual.is_available() else None
        return self._model


def _pooled(output: Floats) -> Floats:
    mean = np.atleast_2d(output).mean(axis=0)
    pooled: Floats = (mean / np.linalg.norm(mean, axis=0)).astype("<f4")
    return pooled


def _later_passages(text: str, model: OnnxModel) -> Iterator[words.Span]:
    """Pack into short passages the sentences that one pass over the text does not reach the end of."""
    passage: words.Span | None = None
    read, size = 2, 0
    for start, end in _pieces(text):
        tokens = len(model.tokens(text[start:end])) - 2
        if (read := read + tokens) <= model.max_tokens:
            continue
        if passage and size + tokens > _PASSAGE_TOKENS:
            yield passage
            passage, size = None, 0
        passage = passage[0] if passage else start, end
        size += tokens
    if passage:
        yield passage


def _pieces(text: str) -> Iterator[words.Span]:
    end = 0
    for sentence in sentences(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        yield from (piece.span() for piece in _PIECE.finditer(text, start, end))

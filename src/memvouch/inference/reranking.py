"""The optional reranker."""

from pathlib import Path

from memvouch.inference.models import OnnxModel, each
from memvouch.model.errors import ModelUnavailable

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MAX_TOKENS = 320


class OnnxReranker:
    """A cross-encoder, which reads the query with each text: a name on the Hugging Face Hub, or a folder.

    The default model was tested from a folder, converted from its published weights. The Hub's own ONNX file
    has not been run.
    """

    def __init__(self, model: str | Path = DEFAULT_RERANKER) -> None:
        self._model = OnnxModel(model, _MAX_TOKENS)

    @property
    def name(self) -> str:
        return self._model.name

    def __call__(self, query: str, texts: list[str], /) -> list[float]:
        outputs = each(lambda text: self._model.run(query, text), texts)
        if any(output.size > 2 for output in outputs):
            raise ModelUnavailable(
                f"{self.name} gives vectors, not scores. A reranker is a cross-encoder. Choose one."
            )
        return [float(output[-1]) for output in outputs]

"""Finding, fetching and running a pretrained model."""

import hashlib
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from http import HTTPStatus
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from memvouch.inference.bert import Bert
from memvouch.inference.runtime import session_of, with_outputs
from memvouch.model.errors import ModelUnavailable

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
"""Where a model's weights may be, the preferred first."""
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_PLAIN_WEIGHTS = "model.safetensors"
"""The multilingual model is run from its makers' own file, which every mirror has."""
_INPUTS = frozenset({"input_ids", "attention_mask", "token_type_ids"})
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_ANSWER_SECONDS = 10
_RETRY_SECONDS = 300
_WORTH_THREADS = 8
_MOST_THREADS = 8
_CHARS_PER_TOKEN = 16
"""More than any real text has, so that cutting a text before tokenising it loses nothing."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Pass(Struct, frozen=True):
    """One run of a model: the tokens, its output, and each inner layer that was asked for and that it has."""

    ids: list[int]
    output: NDArray[np.float32]
    layers: list[NDArray[np.float32]]


class _Pin(Struct, frozen=True):
    revision: str
    digests: dict[str, str] = {}
    """The SHA-256 of each file. With these, a mirror that lacks the revision may serve the same files from another."""


_PINS = {
    "Xenova/all-MiniLM-L6-v2": _Pin(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        {
            _TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
            _WEIGHTS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        },
    ),
    MULTILINGUAL_MODEL: _Pin(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        {
            _TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            _PLAIN_WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        },
    ),
    "cross-encoder/ms-marco-MiniLM-L6-v2": _Pin("233902d25c440f23af6f7d6e94d2946bac0bee0a"),
}


class _Loaded(Struct, frozen=True):
    encode: Callable[[list[str]], Any]
    run: Callable[[list[str], dict[str, NDArray[np.int64]]], Sequence[Any]]
    inputs: frozenset[str]
    outputs: list[str]
    folder: Path


class OnnxModel:
    """A transformer from the Hugging Face Hub or a folder, loaded when first run. Threads may share it."""

    def __init__(self, model: str | Path, max_tokens: int, layers: Sequence[str] = ()) -> None:
        self._source = model if isinstance(model, str) and _is_hub_name(model) else Path(model).expanduser()
        self.max_tokens = max_tokens
        self._layers = layers
        self._lock = threading.Lock()
        self._loaded: _Loaded | None = None
        self._failure = ""
        self._retry_at = 0.0

    @property
    def name(self) -> str:
        """The name on the Hub, or the folder's own name, so that a folder can be moved."""
        return self._source if isinstance(self._source, str) else self._source.absolute().name

    @property
    def folder(self) -> Path | None:
        """The folder that was given for it, if one was."""
        return self._source if isinstance(self._source, Path) else None

    def run(self, *texts: str) -> NDArray[np.float32]:
        """The model's output for one text, or for one pair of texts.

        Texts never share a batch: a quantised model scales its activations by the whole batch, so each
        text's result would depend on the others.
        """
        return self.pass_over(*texts).output

    def pass_over(self, *texts: str) -> Pass:
        encoding = self._encode(texts)
        return self.pass_over_tokens(encoding.ids, encoding.type_ids)

    def pass_over_tokens(self, ids: Sequence[int], type_ids: Sequence[int] | None = None) -> Pass:
        loaded = self._loaded or self._load_once()
        rows = {
            "input_ids": ids,
            "attention_mask": [1] * len(ids),
            "token_type_ids": type_ids or [0] * len(ids),
        }
        feed = {name: np.array([rows[name]], np.int64) for name in loaded.inputs}
        output, *layers = (np.asarray(one[0], np.float32) for one in loaded.run(loaded.outputs, feed))
        return Pass(list(ids), output, layers)

    def tokens(self, text: str) -> list[int]:
        """The ids of a text's tokens, between the model's marks for its start and its end."""
        return list(self._encode([text]).ids)

    def spelled(self, ids: Sequence[int]) -> list[str]:
        """The letters of each token, for a model whose tokenizer is WordPiece."""
        return list(map(_vocabulary((self._loaded or self._load_once()).folder).__getitem__, ids))

    def load_ahead(self) -> None:
        """Start to load it on another thread. A failure is raised by whatever uses it next."""

        def load() -> None:
            with suppress(ModelUnavailable):
                self._load_once()

        threading.Thread(target=load).start()

    def _encode(self, texts: Sequence[str]) -> Any:
        longest = self.max_tokens * _CHARS_PER_TOKEN
        loaded = self._loaded or self._load_once()
        return loaded.encode([text[:longest].encode(errors="replace").decode() for text in texts])

    def _load_once(self) -> _Loaded:
        with self._lock:
            if self._loaded is None:
                if time.monotonic() < self._retry_at:
                    raise ModelUnavailable(self._failure)
                try:
                    folder = _folder_of(self._source)
                    self._loaded = _load(folder, _files_for(self.name), self.max_tokens, self._layers)
                except ModelUnavailable as error:
                    self._failure, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS
                    raise
            return self._loaded


def each(work: Callable[[_Item], _Result], texts: Sequence[_Item]) -> list[_Result]:
    """Spreads many texts over the processor's cores; the runtime lets go of the interpreter's lock."""
    if len(texts) < _WORTH_THREADS:
        return [work(text) for text in texts]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, texts))


def _is_hub_name(model: str) -> bool:
    return bool(_HUB_NAME.fullmatch(model)) and not Path(model).is_dir()


def _files_for(name: str) -> Sequence[str]:
    """Where the weights of this model may be. A folder of the multilingual one may hold either kind."""
    if name == MULTILINGUAL_MODEL:
        return (_PLAIN_WEIGHTS,)
    return (*_WEIGHTS, _PLAIN_WEIGHTS) if MULTILINGUAL_MODEL.endswith(f"/{name}") else _WEIGHTS


def _weights_in(folder: Path, files: Sequence[str]) -> Path | None:
    """The weights of the model in this folder, if all of it is there."""
    if not (folder / _TOKENIZER).is_file():
        return None
    return next((folder / name for name in files if (folder / name).is_file()), None)


def _folder_of(source: str | Path) -> Path:
    if isinstance(source, Path):
        return source
    if folder := _cached(source):
        return folder
    if not _is_as_pinned(source, folder := _fetch(source)):
        raise ModelUnavailable(
            f"The files of {source} in {folder} are not those that this memvouch was released with. "
            "Delete that model's cache and fetch it from the Hugging Face Hub itself, or give a folder as the model."
        )
    return folder


def _is_as_pinned(name: str, folder: Path) -> bool:
    if (pin := _PINS.get(name)) is None:
        return True
    if not pin.digests:
        return folder.name == pin.revision
    return all(_digest(folder / file) == digest for file, digest in pin.digests.items())


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cached(name: str) -> Path | None:
    """Reads the Hub client's documented cache layout, as importing the client is slower than the model."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    chosen = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or Path(home, "hub")
    hub = Path(os.path.expandvars(chosen)).expanduser()
    snapshots = sorted((hub / f"models--{name.replace('/', '--')}").glob("snapshots/*"))
    whole = (folder for folder in snapshots if _weights_in(folder, _files_for(name)))
    return next((folder for folder in whole if _is_as_pinned(name, folder)), None)


def _fetch(name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    def has(file: str, revision: str) -> bool:
        # A download retries for half a minute. This asks once, so that being offline is known at once.
        try:
            get_hf_file_metadata(hf_hub_url(name, file, revision=revision), timeout=_ANSWER_SECONDS)
        except HfHubHTTPError as error:
            # By its status: a mirror may leave out the header by which the client knows a missing file.
            if error.response.status_code == HTTPStatus.NOT_FOUND:
                return False
            raise
        return True

    try:
        pin = _PINS.get(name, _Pin("main"))
        revision = pin.revision if has(_TOKENIZER, pin.revision) or not pin.digests else "main"
        folder = Path(hf_hub_download(name, _TOKENIZER, revision=revision)).parent
        for weights in _files_for(name):
            if has(weights, folder.name):
                hf_hub_download(name, weights, revision=folder.name)
                return folder
    except Exception as error:  # The client passes on its HTTP library's errors, which share no base class.
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelUnavailable(
            f"The model {name} is not on this machine and could not be fetched from the Hugging Face Hub "
            f"({cause}). Check the name and the network, or copy its {_TOKENIZER} and {_files_for(name)[0]} "
            "into a folder and give that folder as the model."
        ) from error
    raise ModelUnavailable(
        f"{name} has no ONNX weights. Choose a model that has {' or '.join(_WEIGHTS[:2])}."
    )


def _load(folder: Path, files: Sequence[str], max_tokens: int, layers: Sequence[str]) -> _Loaded:
    weights = _weights_in(folder, files)
    if weights is None:
        raise ModelUnavailable(
            f"There is no model in {folder}. Give a name on the Hugging Face Hub (owner/model), or a folder "
            f"that holds {_TOKENIZER} and one of {', '.join(files)}."
        )
    try:
        encode = _encoder(folder / _TOKENIZER, max_tokens)
        if weights.name == _PLAIN_WEIGHTS:
            bert = Bert(weights)
            return _Loaded(
                encode, lambda _, feed: [bert(feed["input_ids"])], frozenset({"input_ids"}), [], folder
            )
        session = session_of(with_outputs(weights.read_bytes(), layers) if layers else weights)
    except Exception as error:  # The runtime's errors share no base class.
        raise ModelUnavailable(
            f"The model in {folder} cannot be read ({error}). Delete it, and fetch or copy it again."
        ) from error
    inputs = frozenset(one.name for one in session.get_inputs())
    if not inputs <= _INPUTS:
        raise ModelUnavailable(
            f"The model in {folder} is not a text encoder: it asks for {', '.join(sorted(inputs))}. Choose another."
        )
    outputs = [output.name for output in session.get_outputs()]
    output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
    return _Loaded(
        encode, session.run, inputs, [output, *(name for name in layers if name in outputs)], folder
    )


@lru_cache(maxsize=2)
def _vocabulary(folder: Path) -> dict[int, str]:
    tokens = msgspec.json.decode((folder / _TOKENIZER).read_bytes())["model"]["vocab"]
    return dict(zip(tokens.values(), tokens, strict=True))


def _encoder(file: Path, max_tokens: int) -> Callable[[list[str]], Any]:
    """For one text or a pair. tokenizers 1.0 changed its API, and transformers still needs the old one."""
    tokenizers: Any = import_module("tokenizers")
    tokenizer = tokenizers.Tokenizer.from_file(str(file))
    if tokenizers.__version__.startswith("0."):
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)
        return lambda texts: tokenizer.encode(*texts)
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_tokens)
    compiled = tokenizer.compile()
    return lambda texts: compiled.encode(texts[0] if len(texts) == 1 else texts)

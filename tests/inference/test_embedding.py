import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from memvouch.engine.readers import Vectors
from memvouch.inference import models
from memvouch.inference.embedding import DEFAULT_MODEL, OnnxEmbedder
from memvouch.inference.multilingual import Multilingual
from memvouch.inference.reranking import DEFAULT_RERANKER, OnnxReranker
from memvouch.inference.words import without_words
from memvouch.model.errors import ModelUnavailable


@pytest.fixture(scope="module")
def embed():
    embedder = OnnxEmbedder()
    try:
        embedder(["ready"])
    except ModelUnavailable as error:
        pytest.skip(str(error))
    return embedder


def python(code, **environment):
    command = [sys.executable, "-c", f"from memvouch.inference.embedding import OnnxEmbedder\n{code}"]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    ).stdout


def test_texts_of_one_meaning_are_close_and_others_are_not(embed):
    dog, puppy, tax = embed(["She owns a dog", "Her puppy is a beagle", "The tax return is due"])
    assert dog @ puppy > 0.5 > 0.2 > dog @ tax


def test_a_vector_does_not_depend_on_its_batch_or_thread(embed):
    texts = ["Likes tea", "word " * 8000, "", "\ud800", "Thé"] * 2
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(OnnxEmbedder(), [[text] for text in texts])))
    assert np.array_equal(alone, embed(texts))
    assert np.allclose(np.linalg.norm(alone, axis=1), 1)


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Freja started at Ørsted on Monday.", False),
        ("kubectl rollout undo deploy/web", False),
        ("Meet me at the café", False),
        ("My name is 王伟", False),
        ("Sent a 🎉", False),
        ("Склад закрыт", True),
        ("用structlog，不要用print", True),
        ("Hat Zöliakie", True),
        ("Spielt gern Schach", True),
        ("¿Tengo deudas?", True),
    ],
)
def test_only_another_language_needs_the_second_model(embed, text, foreign):
    assert Multilingual(embed.minilm).is_needed_for(text) is foreign


def test_without_the_second_model_english_is_still_embedded(embed, tmp_path, caplog):
    folder = tmp_path / "all-MiniLM-L6-v2"
    folder.symlink_to(models._cached(DEFAULT_MODEL))
    english, russian = Vectors(OnnxEmbedder(folder)).of(["Likes tea", "Склад закрыт"])
    assert (without_words(english), russian) == (embed(["Likes tea"]).tobytes(), None)
    assert "paraphrase-multilingual-MiniLM-L12-v2" in caplog.text


def test_a_folder_gives_the_same_vectors_as_the_name(embed):
    assert np.array_equal(OnnxEmbedder(models._cached(DEFAULT_MODEL))(["Likes tea"]), embed(["Likes tea"]))


def test_nothing_heavy_is_imported_early_and_a_cached_model_needs_no_hub_client(embed):
    loaded = "print([name for name in ('onnxruntime', 'huggingface_hub') if name in sys.modules])"
    code = f"import sys\ne = OnnxEmbedder(); e.name\n{loaded}\ne(['tea'])\n{loaded}"
    assert python(code).splitlines() == ["[]", "['onnxruntime']"]


def test_a_missing_or_broken_folder_is_named(tmp_path):
    with pytest.raises(ModelUnavailable, match="There is no model in"):
        OnnxEmbedder(tmp_path)(["tea"])
    for name in "tokenizer.json", "model.onnx":
        (tmp_path / name).write_text("cut short")
    with pytest.raises(ModelUnavailable, match="cannot be read"):
        OnnxEmbedder(str(tmp_path))(["tea"])


def python_with_hub(code, handler, cache):
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_CACHE": str(cache)}
        try:
            return python(code, **hub, HF_HUB_OFFLINE="0", NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
        finally:
            server.shutdown()


def test_a_refused_download_says_what_to_do_and_is_not_tried_on_every_call(tmp_path):
    requests = []

    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            self.send_error(403)

    code = """
from memvouch.model.errors import ModelUnavailable
embedder = OnnxEmbedder()
for _ in range(3):
    try:
        embedder(["tea"])
    except ModelUnavailable as error:
        print(error)
"""
    lines = python_with_hub(code, Refusing, tmp_path).splitlines()
    assert len(lines) == 3
    assert all("403" in line and "give that folder" in line for line in lines)
    assert len(requests) == 1


def test_a_model_with_no_quantised_weights_is_fetched_through_a_mirror(embed, tmp_path):
    folder = models._cached(DEFAULT_MODEL)
    files = {"tokenizer.json": "tokenizer.json", "onnx/model.onnx": "onnx/model_quantized.onnx"}

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            name = files.get(self.path.split("/", 5)[-1])
            if name is None:
                return self.send_error(404)
            content = (folder / name).read_bytes()
            self.send_response(200)
            for header in (
                ("X-Repo-Commit", "1" * 40),
                ("ETag", len(content)),
                ("Content-Length", len(content)),
            ):
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(content if self.command == "GET" else b"")

        do_HEAD = do_GET

    assert (
        python_with_hub("print(OnnxEmbedder('owner/model')(['tea']).shape)", Mirror, tmp_path) == "(1, 384)\n"
    )


@pytest.mark.parametrize(("extra", "result"), [(b"", "(1, 384)"), (b" ", "are not those that")])
def test_the_default_model_comes_from_a_mirrors_other_revision_only_if_its_files_are_the_same(
    embed, tmp_path, extra, result
):
    folder, newer = models._cached(DEFAULT_MODEL), "2" * 40

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            revision, name = self.path.split("/", 5)[-2:]
            if revision not in ("main", newer):
                return self.send_error(404)
            content = (folder / name).read_bytes() + extra
            self.send_response(200)
            for header in ("X-Repo-Commit", newer), ("ETag", len(content)), ("Content-Length", len(content)):
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(content if self.command == "GET" else b"")

        do_HEAD = do_GET

    code = """
from memvouch.model.errors import ModelUnavailable
for _ in range(2):
    try:
        print(OnnxEmbedder()(["tea"]).shape)
    except ModelUnavailable as error:
        print(error)
"""
    assert python_with_hub(code, Mirror, tmp_path).count(result) == 2


def test_an_embedding_model_is_refused_as_a_reranker(embed):
    with pytest.raises(ModelUnavailable, match="cross-encoder"):
        OnnxReranker(DEFAULT_MODEL)("tea", ["Likes tea"])


@pytest.mark.parametrize("variable", ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"])
def test_a_cached_model_is_found_wherever_the_hub_client_would_put_it(variable, tmp_path, monkeypatch):
    folder = tmp_path / "models--owner--model/snapshots/1"
    folder.mkdir(parents=True)
    for name in "tokenizer.json", "model.onnx":
        (folder / name).touch()
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    monkeypatch.setenv("MODELS", str(tmp_path))
    monkeypatch.setenv(variable, "$MODELS")
    assert models._cached("owner/model") == folder


def test_the_reranker_prefers_the_text_that_answers():
    folder = os.environ.get("MEMVOUCH_TEST_RERANKER")
    reranker = OnnxReranker(Path(folder) if folder else DEFAULT_RERANKER)
    try:
        wrong, right = reranker("Where does Ana live?", ["Ana likes live music.", "Ana's home is in Lima."])
    except ModelUnavailable as error:
        pytest.skip(f"{error} MEMVOUCH_TEST_RERANKER can name a folder.")
    assert right > wrong

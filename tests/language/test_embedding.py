import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from memvouch.language import models
from memvouch.language.embedding import DEFAULT_MODEL, OnnxEmbedder
from memvouch.language.reranking import DEFAULT_RERANKER, OnnxReranker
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
    command = [sys.executable, "-c", f"from memvouch.language.embedding import OnnxEmbedder\n{code}"]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    ).stdout


def test_texts_of_one_meaning_are_close_and_others_are_not(embed):
    dog, puppy, tax = embed(["She owns a dog", "Her puppy is a beagle", "The tax return is due"])
    assert dog @ puppy > 0.5 > 0.2 > dog @ tax


def test_a_vector_does_not_depend_on_its_batch_or_thread(embed):
    texts = ["Likes tea", "word " * 8000, "", "\ud800", "Склад закрыт"] * 2
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(OnnxEmbedder(), [[text] for text in texts])))
    assert np.array_equal(alone, embed(texts))
    assert np.allclose(np.linalg.norm(alone, axis=1), 1)


def test_the_english_model_does_not_find_unrelated_texts_in_another_script_alike(embed):
    warehouse, weather = embed(["Склад закрыт", "Какая завтра погода?"])
    assert abs(warehouse @ weather) < 0.2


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


def test_a_refused_download_says_what_to_do_and_is_not_tried_on_every_call(tmp_path):
    requests = []

    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            self.send_error(403)

        def log_message(self, *_):
            pass

    code = """
from memvouch.model.errors import ModelUnavailable
embedder = OnnxEmbedder()
for _ in range(3):
    try:
        embedder(["tea"])
    except ModelUnavailable as error:
        print(error)
"""
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_CACHE": str(tmp_path)}
        lines = python(
            code, **hub, HF_HUB_OFFLINE="0", NO_PROXY="127.0.0.1", no_proxy="127.0.0.1"
        ).splitlines()
        server.shutdown()
    assert len(lines) == 3
    assert all("403" in line and "give that folder" in line for line in lines)
    assert len(requests) == 1


def test_the_reranker_prefers_the_text_that_answers():
    folder = os.environ.get("MEMVOUCH_TEST_RERANKER")
    reranker = OnnxReranker(Path(folder) if folder else DEFAULT_RERANKER)
    try:
        wrong, right = reranker("Where does Ana live?", ["Ana likes live music.", "Ana's home is in Lima."])
    except ModelUnavailable as error:
        pytest.skip(f"{error} MEMVOUCH_TEST_RERANKER can name a folder.")
    assert right > wrong

"""Make the table of kinds that search uses, from `kinds.txt`.

    python -m training.meaning.kinds

A kind's direction is the mean of the vectors of its things. Its things are those listed, and the words of the
model's vocabulary that are nearest both to that direction and to a few of them.
"""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from memvouch.inference import models
from memvouch.inference.embedding import DEFAULT_MODEL, OnnxEmbedder
from memvouch.search import kinds
from memvouch.text.terms import analyse, content_terms, everyday_terms, is_function_word

NEAREST = 3
LEAST_LIKENESS = 0.44


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def terms_of(words: str) -> set[int]:
    return set(content_terms(analyse(words)))


def make(vocabulary: list[str], embed: Callable[[list[str]], np.ndarray]) -> None:
    lines = Path(__file__).with_name("kinds.txt").read_text(encoding="utf-8").splitlines()
    listed = dict(line.split(": ") for line in lines if not line.startswith("#"))
    vectors = embed(vocabulary)
    # Single words are all somewhat alike, for being single words.
    usual = vectors.mean(axis=0)
    vectors = unit(vectors - usual)
    things, directions = {}, []
    for names, line in listed.items():
        examples, *others = line.split(" +")
        known = unit(embed(examples.split()) - usual)
        directions.append(unit(known.mean(axis=0)))
        likeness = (np.sort(vectors @ known.T)[:, -NEAREST:].mean(axis=1) + vectors @ directions[-1]) / 2
        words, taken = examples.split(), terms_of(f"{names} {examples}") | everyday_terms()
        for at in np.argsort(-likeness)[: np.count_nonzero(likeness >= LEAST_LIKENESS)]:
            if taken.isdisjoint(terms := terms_of(vocabulary[at])):
                words.append(vocabulary[at])
                taken |= terms
        things[names.split()[0]] = " ".join([*words, *(things[other] for other in others)])
    np.savez_compressed(
        kinds.TABLE,
        names=np.array(list(listed), np.bytes_),
        things=np.array(list(things.values()), np.bytes_),
        directions=np.array(directions, np.float16),
    )


def main() -> None:
    tokens = json.loads(Path(hf_hub_download(DEFAULT_MODEL, "tokenizer.json")).read_bytes())["model"]["vocab"]
    words = [word for word in tokens if len(word) > 2 and word.isascii() and word.isalpha()]
    embedder = OnnxEmbedder()
    make(
        [word for word in words if not is_function_word(word)],
        lambda texts: np.stack(models.each(lambda text: unit(embedder.minilm.run(text).mean(axis=0)), texts)),
    )


if __name__ == "__main__":
    main()

"""Fit the four small things that search adds to its embedding models.

    python -m training.meaning.train [bridge] [questions] [taste] [words]

The bridge takes the multilingual model's vectors into the English model's space. It is a ridge regression on
English sentences that both have embedded. The question head is a logistic regression from a question's vector to
the file of this folder that it is in. The direction of taste is a logistic regression from a sentence's vector to
whether it states a liking or a limit, on the lines that train the reader. The projection of word vectors takes their
principal components, mixed at random into twice as many directions, whose signs then lose little.
Needs the `training` dependency group.

With no names, all four are fitted. A new bridge outdates the question head, and the stored vectors of other languages.
A new projection outdates all stored vectors.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from memvouch.inference import multilingual, words
from memvouch.inference.embedding import OnnxEmbedder
from memvouch.inference.models import each
from memvouch.search import purpose
from training.assertions.lines import read_lines

FOLDER = Path(__file__).parent
LONGEST = 100
EVERY = 3
RIDGE = 0.3
"""The best of 0.03, 0.3 and 2 on sentences that were left out."""
FREEDOM = 8
SENTENCES_FOR_WORDS = 3000
COMPONENTS = 128
TASTES = ("like", "constraint", "diet", "allergy", "access_need")

Embed = Callable[[Sequence[str]], np.ndarray]


def lines_of(file: Path) -> list[str]:
    lines = file.read_text(encoding="utf-8").splitlines()
    return [line.strip() for line in lines if line.strip() and not line.startswith("#")]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def sentences(is_foreign: Callable[[str], bool]) -> list[str]:
    notes = [
        line
        for file in sorted(FOLDER.with_name("notes").glob("*.txt"))
        if ".other" not in file.name
        for line in lines_of(file)
    ]
    said = [line.text for line in read_lines() if line.language == "en"]
    short = [text for text in dict.fromkeys(said + notes) if len(text) < LONGEST]
    return [text for text in short[::EVERY] if not is_foreign(text)]


def fit_bridge(english: Embed, other: Embed, is_foreign: Callable[[str], bool]) -> None:
    texts = sentences(is_foreign)
    source, target = other(texts), english(texts)
    bridge = np.linalg.solve(source.T @ source + RIDGE * np.eye(source.shape[1]), source.T @ target)
    np.save(multilingual.BRIDGE, bridge.astype(np.float16))


def fit_questions(english: Embed, other: Embed, is_foreign: Callable[[str], bool]) -> None:
    rows, labels, bridge = [], [], np.load(multilingual.BRIDGE).astype(np.float32)
    for label, name in enumerate(purpose.Purpose._fields):
        questions = lines_of(FOLDER / f"{name}.txt")
        in_english = [text for text in questions if not is_foreign(text)]
        # Through the bridge, an English question looks as its translations would.
        for texts, vectors in (in_english, english(in_english)), (questions, unit(other(questions) @ bridge)):
            rows += map(purpose.features_of, texts, vectors)
            labels += [label] * len(texts)
    head = LogisticRegression(C=FREEDOM, max_iter=1000).fit(np.stack(rows), labels)
    save(head=np.column_stack([head.coef_, head.intercept_]))


def fit_taste(english: Embed, _: Embed, is_foreign: Callable[[str], bool]) -> None:
    lines = [line for line in read_lines() if line.language == "en" and line.voice != "assistant"]
    tastes = [line.text for line in lines if any(part.attribute in TASTES for part in line.parts)]
    others = [text for text in sentences(is_foreign)[::2] if text not in tastes]
    taste = LogisticRegression(C=1, class_weight="balanced", max_iter=1000)
    taste.fit(english(tastes + others), [1] * len(tastes) + [0] * len(others))
    save(taste=unit(taste.coef_)[0])


def fit_words(_: Embed, __: Embed, is_foreign: Callable[[str], bool]) -> None:
    model, texts = OnnxEmbedder().minilm, sentences(is_foreign)
    passes = each(model.pass_over, texts[:: len(texts) // SENTENCES_FOR_WORDS])
    vectors = np.concatenate([words.words_in(model.spelled(one.ids), one.output)[1] for one in passes])
    mean = vectors.mean(axis=0)
    components = np.linalg.eigh(np.cov(vectors.T))[1][:, -COMPONENTS:]
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(words.BITS, words.BITS)))[0][:COMPONENTS]
    np.save(words.PROJECTION, np.vstack([mean, (components @ turn).T]).astype(np.float16))


def save(**arrays: np.ndarray) -> None:
    with np.load(purpose.WEIGHTS) as saved:
        every = dict(saved) | arrays
    np.savez(purpose.WEIGHTS, **{name: array.astype(np.float32) for name, array in every.items()})


def main() -> None:
    steps = {"bridge": fit_bridge, "questions": fit_questions, "taste": fit_taste, "words": fit_words}
    embedder = OnnxEmbedder()
    second = multilingual.Multilingual(embedder.minilm)
    for name in sys.argv[1:] or steps:
        steps[name](
            lambda texts: embedder(list(texts)),
            lambda texts: np.stack(each(second.unbridged, texts)),
            second.is_needed_for,
        )


if __name__ == "__main__":
    main()

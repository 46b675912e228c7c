"""Putting into one batch the texts that the network must learn to tell apart."""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import torch

from training.assertions.examples import Example

_TEXTS_PER_BUNDLE = 8
_NEAR_BUNDLES = 3
WORDS_PER_BATCH = 700
_GROUPS = 4

Bundle = list[Example]
"""A block, or some other texts with one attribute."""
Batch = list[list[Example]]
"""In groups of nearly one length, so that little is padding."""


class Round(NamedTuple):
    texts: list[Example]
    blocks: list[Bundle]


def batches_of(examples: Round, chance: random.Random) -> list[Batch]:
    by_language: dict[str, list[Bundle]] = defaultdict(list)
    for bundle in (*examples.blocks, *_bundles(examples.texts, chance)):
        by_language[bundle[0].sentences[0].line.language].append(bundle)
    batches: list[list[Example]] = []
    for bundles in by_language.values():
        clusters = list(_clusters(bundles, chance))
        clusters.sort(key=lambda texts: _words(texts) / len(texts) * chance.uniform(1, 1.5))
        batches.append([])
        for texts in clusters:
            if _words(batches[-1]) >= WORDS_PER_BATCH:
                batches.append([])
            batches[-1] += texts
    return [_grouped(batch) for batch in chance.sample(batches, len(batches))]


def _bundles(texts: list[Example], chance: random.Random) -> Iterator[Bundle]:
    alike: dict[tuple[str, str], list[Example]] = defaultdict(list)
    for text in texts:
        attributes = [one.attribute for sentence in text.sentences for one in sentence.assertions]
        alike[text.sentences[0].line.language, chance.choice(attributes or [""])].append(text)
    for group in alike.values():
        group.sort(key=lambda text: len(text.tags) * chance.uniform(1, 1.6))
        yield from (group[at : at + _TEXTS_PER_BUNDLE] for at in range(0, len(group), _TEXTS_PER_BUNDLE))


def _clusters(bundles: list[Bundle], chance: random.Random) -> Iterator[list[Example]]:
    """Join each bundle with some that are near it in meaning and in length."""
    meanings = torch.stack([bundle[0].sentences[0].meaning for bundle in bundles])
    lengths = torch.tensor([_words(bundle) / len(bundle) for bundle in bundles]).log()
    free = torch.ones(len(bundles), dtype=torch.bool)
    for seed in chance.sample(range(len(bundles)), len(bundles)):
        if free[seed]:
            near = (
                meanings @ meanings[seed] - (lengths - lengths[seed]).abs() + 0.7 * torch.rand(len(bundles))
            )
            near[seed] = 2
            chosen = near.masked_fill(~free, -9).topk(min(_NEAR_BUNDLES, int(free.sum()))).indices
            free[chosen] = False
            yield [text for at in chosen.tolist() for text in bundles[at]]


def _grouped(texts: list[Example]) -> Batch:
    """Cut the texts, by length, where that saves the most padding."""
    groups = [sorted(texts, key=lambda text: len(text.tags))]
    while len(groups) < min(_GROUPS, len(texts)):
        _, at, cut = max(
            (cut * (len(group[-1].tags) - len(group[cut - 1].tags)), at, cut)
            for at, group in enumerate(groups)
            for cut in range(1, len(group))
        )
        groups[at : at + 1] = groups[at][:cut], groups[at][cut:]
    return groups


def _words(texts: list[Example]) -> int:
    return sum(len(text.tags) for text in texts)

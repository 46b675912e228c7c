"""Seeded notes and queries, and an embedder that costs next to nothing. Every contender gets the same."""

import random
import zlib
from dataclasses import dataclass
from itertools import accumulate, product

import numpy as np

DIMENSION = 384
TOPICS = ("garden", "kitchen", "office", "holiday", "concert", "school")
_THINGS = """
    lamp table chair window bicycle camera blanket mirror basket ladder kettle piano guitar carpet notebook
    suitcase umbrella painting clock bench candle bottle jacket pillow shelf printer speaker tent canoe helmet
    atlas violin teapot lantern compass hammock easel drum vase scarf stove fountain trolley barrel poster
    cabinet curtain saddle telescope typewriter sculpture aquarium radio globe banner cushion
    """
_TRAITS = "red blue green old new small large wooden heavy bright quiet narrow round striped antique spare"
_PLACES = "Oslo Lima Accra Perth Quito Turin Hanoi Leeds Osaka Cusco Ghent Dakar Porto Split Tartu Bergen"
THINGS, TRAITS, PLACES = _THINGS.split(), _TRAITS.split(), _PLACES.split()

_WORDS = ["".join(letters) for letters in product("bdkmt", "aiou", "lnrs", "aeo", "gpvz", "aiu")]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))

_TABLE = np.random.default_rng(0).standard_normal((2048, DIMENSION), dtype=np.float32) / DIMENSION**0.5


def embed(texts):
    """Half of a vector comes from its text's topic, the second word, and half from its hash."""
    hashes = np.array([zlib.crc32(text.encode()) for text in texts])
    topics = [zlib.crc32("".join(text.split()[1:2]).encode()) % len(_TABLE) for text in texts]
    return _TABLE[topics] * 0.7 + (_TABLE[hashes % len(_TABLE)] + _TABLE[hashes // 2048 % len(_TABLE)]) * 0.5


embed.name = "precomputed"


@dataclass(frozen=True)
class Notes:
    """Generated facts of one sentence."""

    notes: int
    scopes: int

    label = "notes"
    embed = staticmethod(embed)

    def __str__(self) -> str:
        return f"{self.notes}-{self.label}-in-{self.scopes}"

    def batches(self, size=1000):
        """Each (scope, its next messages)."""
        each = self.notes // self.scopes
        for scope in range(self.scopes):
            for start in range(scope * each, (scope + 1) * each, size):
                numbers = range(start, min(start + size, (scope + 1) * each))
                yield f"u{scope}", [{"role": "user", "content": note(number)} for number in numbers]

    def queries(self, count, scopes=None, seed=0):
        """Each (scope, query). A sixth of a scope shares the query's topic, so every top ten is full."""
        chance = random.Random(seed)
        for _ in range(count):
            words = chance.choice(TOPICS), chance.choice(TRAITS), chance.choice(THINGS)
            yield f"u{chance.randrange(scopes or self.scopes)}", "Which {} has the {} {}?".format(*words)


def note(number: int) -> str:
    chance = random.Random(number)
    one, other = (f"{chance.choice(TRAITS)} {chance.choice(THINGS)}" for _ in range(2))
    topic, place = TOPICS[number % len(TOPICS)], chance.choice(PLACES)
    return f"The {topic} in {place} has a {one} next to the {other}, listed as item {number}."


def long_turn(number: int) -> str:
    """Ten sentences of twenty made-up words, the commonest far more common than the rest, as in real text."""
    chance = random.Random(number)
    sentences = (chance.choices(_WORDS, cum_weights=_ZIPF, k=20) for _ in range(10))
    return " ".join(f"{' '.join(words).capitalize()}." for words in sentences)

"""Entries, queries and stub embedders for the search tests."""

import zlib
from datetime import UTC, datetime

import numpy as np

from memvouch.model.search import FOREVER, Entry, Query
from memvouch.search.index import ScopeIndex
from memvouch.search.shortlist import shortlist
from memvouch.text.terms import analyse


def moment(year, month, day):
    return int(datetime(year, month, day, 12, tzinfo=UTC).timestamp()) * 1_000_000


NOW = moment(2025, 6, 1)


def unit(values):
    values = np.asarray(values, "<f4")
    return (values / np.linalg.norm(values)).tobytes()


def random_vector(text, dimension=384):
    return unit(np.random.default_rng(zlib.crc32(text.encode())).standard_normal(dimension))


def entry(text, position=0, **fields):
    """Its id is its text, and its facet is the check that stops it."""
    defaults = {
        "id": text,
        "facet": None,
        "offered_until": FOREVER,
        "since": 0,
        "observed_at": 0,
        "vector": None,
    }
    return Entry(position=position, **{"terms": analyse(text)} | defaults | fields)


def index_of(items, embed=lambda text: None, **fields):
    index = ScopeIndex()
    index.upsert(
        [
            entry(item, position, vector=embed(item), **fields) if isinstance(item, str) else item
            for position, item in enumerate(items)
        ]
    )
    return index


def search(indexes, text, **fields):
    indexes = indexes if isinstance(indexes, list) else [indexes]
    return shortlist(
        indexes, Query(text, **{"vector": None, "judge": lambda facet: facet, "now": NOW} | fields)
    )


def found(indexes, text, **fields):
    return [id for id, _ in search(indexes, text, **fields).ranked]


def filler(count):
    return [f"Shelf s{number} holds crate c{number}" for number in range(count)]

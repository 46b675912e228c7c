"""Each product behind the same four calls. Each imports itself, since the peers have an environment of their own."""

import json
import os
import sqlite3
import uuid
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from types import SimpleNamespace

import numpy as np
from corpus import DIMENSION

TOP = 10


class Memvouch:
    """The default policy, the built-in classifier, all four checks and a durable trace.

    It is given its vectors as the peers are, and so runs no model on a question.
    """

    reader = "none"

    def __init__(self, folder, shape):
        import memvouch

        os.environ["MEMVOUCH_READER"] = self.reader
        self.shape, self.path = shape, folder / "memory.db"
        self.open = partial(memvouch.open, self.path, embedder=self.embedder())
        self.store = self.open()

    def embedder(self):
        return self.shape.embed

    @cached_property
    def seeding(self):
        """Seeding skips the classifier, so that every contender searches the same notes. Nothing timed does."""
        if self.shape.label == "turns":
            self.read_each_text_once()
        return self.open(classifier=lambda text: "none")

    def read_each_text_once(self):
        """Real turns are read for assertions, so that a recall has updates and a profile to work out."""
        from memvouch.understanding.assertions.reader import AssertionReader

        os.environ["MEMVOUCH_READER"], read = "built-in", AssertionReader.read
        once = cache(lambda reader, utterance: read(reader, utterance, {}))
        AssertionReader.read = lambda reader, utterance, *_: once(reader, utterance)

    def load(self, scope, messages):
        with self.seeding.run("bench", scope={"user": scope}) as run:
            run.ingest(messages)

    def session(self, scope):
        return self.store.run("bench", scope={"user": scope})

    def search(self, run, query):
        return run.recall(query, limit=TOP).items

    def add(self, run, text):
        run.remember(text, evidence=run.observe(text, origin="user"))


class MemvouchWithModel(Memvouch):
    """Every default: MiniLM embeds and reads each question."""

    reader = "auto"

    def embedder(self):
        return None

    def read_each_text_once(self):
        from memvouch.inference.embedding import OnnxEmbedder

        super().read_each_text_once()
        packed = partial(OnnxEmbedder.packed, OnnxEmbedder(), whole=True)
        once = cache(lambda text: packed([text])[0])
        OnnxEmbedder.packed = lambda _, texts, *__, **___: list(map(once, texts))


class Baseline(Memvouch):
    """Another checkout, whose reader, if it has one, is left off."""

    def read_each_text_once(self):
        pass


class BaselineWithModel(Baseline, MemvouchWithModel):
    pass


class Peer:
    def __init__(self, folder, shape):
        self.embed = shape.embed
        self.open(folder)

    def load(self, scope, messages):
        self.load_texts(scope, [message["content"] for message in messages])

    def session(self, scope):
        return scope


class Mem0(Peer):
    """Its local Qdrant, with `infer=False`. It is seeded in batches, with the payload that `add` writes."""

    def open(self, folder):
        from mem0 import Memory

        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        store = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSION, "on_disk": True}
        self.memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(folder / "history.db"),
                "llm": unused,
                "embedder": unused,
            }
        )
        self.memory.embedding_model = SimpleNamespace(
            embed=lambda text, *_, **__: self.embed([text])[0].tolist()
        )

    def load_texts(self, scope, texts):
        now = datetime.now(UTC).isoformat()
        common = {"user_id": scope, "role": "user", "created_at": now, "updated_at": now}
        payloads = [
            {"data": text, "text_lemmatized": text, "hash": uuid.uuid4().hex, **common} for text in texts
        ]
        self.memory.vector_store.insert(
            self.embed(texts).tolist(), payloads, [str(uuid.uuid4()) for _ in texts]
        )

    def search(self, scope, query):
        return self.memory.search(query, top_k=TOP, filters={"user_id": scope})["results"]

    def add(self, scope, text):
        self.memory.add(text, user_id=scope, infer=False)


class SqliteStore(Peer):
    def open(self, folder):
        from langgraph.store.sqlite import SqliteStore

        connection = sqlite3.connect(folder / "store.db", check_same_thread=False, isolation_level=None)
        index = {"dims": DIMENSION, "embed": lambda texts: self.embed(texts).tolist(), "fields": ["text"]}
        self.store = SqliteStore(connection, index=index)
        self.store.setup()

    def load_texts(self, scope, texts):
        from langgraph.store.base import PutOp

        self.store.batch([PutOp((scope, "notes"), uuid.uuid4().hex, {"text": text}) for text in texts])

    def search(self, scope, query):
        return self.store.search((scope, "notes"), query=query, limit=TOP)


class Chroma(Peer):
    def open(self, folder):
        import chromadb

        client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
        self.notes = client.get_or_create_collection("notes", embedding_function=None)

    def load_texts(self, scope, texts):
        ids = [uuid.uuid4().hex for _ in texts]
        self.notes.add(ids, self.embed(texts), [{"user": scope}] * len(texts), texts)

    def search(self, scope, query):
        return self.notes.query(self.embed([query]), n_results=TOP, where={"user": scope})["ids"][0]


class Areev(Peer):
    """Its default, keyword search."""

    def open(self, folder):
        import areev

        self.memory = areev.Areev(str(folder / "areev.db"), ns="bench", telemetry="off")

    def load_texts(self, scope, texts):
        for text in texts:
            self.memory.remember(text, ns=scope)

    def search(self, scope, query):
        return json.loads(self.memory.search(query, k=TOP, ns=scope))


class AtMem(Peer):
    """Its defaults, which use no model."""

    def open(self, folder):
        from atmem import Memory

        self.memory = Memory(folder / "atmem.db")

    def load_texts(self, scope, texts):
        for text in texts:
            self.memory.remember(scope, fact=text, force=True)

    def search(self, scope, query):
        return self.memory.recall(scope, query, limit=TOP)


class BareScan(Peer):
    """A float32 matrix in memory, and nothing else."""

    def open(self, folder):
        self.file = folder / "vectors.f32"
        self.file.touch()
        self.matrix = np.fromfile(self.file, np.float32).reshape(-1, DIMENSION)

    def load_texts(self, scope, texts):
        with self.file.open("ab") as file:
            self.embed(texts).tofile(file)

    def search(self, scope, query):
        scores = self.matrix @ self.embed([query])[0]
        best = np.argpartition(scores, -TOP)[-TOP:]
        return best[np.argsort(-scores[best])]


CONTENDERS = {
    "memvouch": Memvouch,
    "memvouch with MiniLM": MemvouchWithModel,
    "baseline": Baseline,
    "baseline with MiniLM": BaselineWithModel,
    "mem0": Mem0,
    "SqliteStore": SqliteStore,
    "Chroma": Chroma,
    "Areev": Areev,
    "AtMem": AtMem,
    "bare scan": BareScan,
}

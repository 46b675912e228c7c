"""Each product behind the same four calls. Each imports itself, since the peers have an environment of their own."""

import json
import sqlite3
import uuid
from datetime import UTC, datetime
from functools import cached_property, partial
from types import SimpleNamespace

import numpy as np
from corpus import DIMENSION, embed

TOP = 10


class Memvouch:
    """The default policy, the built-in classifier, all four checks and a durable trace."""

    embedder = staticmethod(embed)

    def __init__(self, folder):
        import memvouch

        self.open = partial(memvouch.open, folder / "memory.db", embedder=self.embedder)
        self.store = self.open()

    @cached_property
    def seeding(self):
        """Seeding skips the classifier, so that every contender searches the same notes. Nothing timed does."""
        return self.open(classifier=lambda text: "none")

    def load(self, scope, texts):
        with self.seeding.run("bench", scope={"user": scope}) as run:
            run.ingest([{"role": "user", "content": text} for text in texts])

    def session(self, scope):
        return self.store.run("bench", scope={"user": scope})

    def search(self, run, query):
        return run.recall(query, limit=TOP).items

    def add(self, run, text):
        run.remember(text, evidence=run.observe(text, origin="user"))


class MemvouchWithModel(Memvouch):
    embedder = None


class Peer:
    def session(self, scope):
        return scope


class Mem0(Peer):
    """Its local Qdrant, with `infer=False`. It is seeded in batches, with the payload that `add` writes."""

    def __init__(self, folder):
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
        self.memory.embedding_model = SimpleNamespace(embed=lambda text, *_, **__: embed([text])[0].tolist())

    def load(self, scope, texts):
        now = datetime.now(UTC).isoformat()
        common = {"user_id": scope, "role": "user", "created_at": now, "updated_at": now}
        payloads = [
            {"data": text, "text_lemmatized": text, "hash": uuid.uuid4().hex, **common} for text in texts
        ]
        self.memory.vector_store.insert(embed(texts).tolist(), payloads, [str(uuid.uuid4()) for _ in texts])

    def search(self, scope, query):
        return self.memory.search(query, top_k=TOP, filters={"user_id": scope})["results"]

    def add(self, scope, text):
        self.memory.add(text, user_id=scope, infer=False)


class SqliteStore(Peer):
    def __init__(self, folder):
        from langgraph.store.sqlite import SqliteStore

        connection = sqlite3.connect(folder / "store.db", check_same_thread=False, isolation_level=None)
        index = {"dims": DIMENSION, "embed": lambda texts: embed(texts).tolist(), "fields": ["text"]}
        self.store = SqliteStore(connection, index=index)
        self.store.setup()

    def load(self, scope, texts):
        from langgraph.store.base import PutOp

        self.store.batch([PutOp((scope, "notes"), uuid.uuid4().hex, {"text": text}) for text in texts])

    def search(self, scope, query):
        return self.store.search((scope, "notes"), query=query, limit=TOP)


class Chroma(Peer):
    def __init__(self, folder):
        import chromadb

        client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
        self.notes = client.get_or_create_collection("notes", embedding_function=None)

    def load(self, scope, texts):
        ids = [uuid.uuid4().hex for _ in texts]
        self.notes.add(ids, embed(texts), [{"user": scope}] * len(texts), texts)

    def search(self, scope, query):
        return self.notes.query(embed([query]), n_results=TOP, where={"user": scope})["ids"][0]


class Areev(Peer):
    """Its default, keyword search."""

    def __init__(self, folder):
        import areev

        self.memory = areev.Areev(str(folder / "areev.db"), ns="bench", telemetry="off")

    def load(self, scope, texts):
        for text in texts:
            self.memory.remember(text, ns=scope)

    def search(self, scope, query):
        return json.loads(self.memory.search(query, k=TOP, ns=scope))


class AtMem(Peer):
    """Its defaults, which use no model."""

    def __init__(self, folder):
        from atmem import Memory

        self.memory = Memory(folder / "atmem.db")

    def load(self, scope, texts):
        for text in texts:
            self.memory.remember(scope, fact=text, force=True)

    def search(self, scope, query):
        return self.memory.recall(scope, query, limit=TOP)


class BareScan(Peer):
    """A float32 matrix in memory, and nothing else."""

    def __init__(self, folder):
        self.file = folder / "vectors.f32"
        self.file.touch()
        self.matrix = np.fromfile(self.file, np.float32).reshape(-1, DIMENSION)

    def load(self, scope, texts):
        with self.file.open("ab") as file:
            embed(texts).tofile(file)

    def search(self, scope, query):
        scores = self.matrix @ embed([query])[0]
        best = np.argpartition(scores, -TOP)[-TOP:]
        return best[np.argsort(-scores[best])]


CONTENDERS = {
    "memvouch": Memvouch,
    "memvouch with MiniLM": MemvouchWithModel,
    "mem0": Mem0,
    "SqliteStore": SqliteStore,
    "Chroma": Chroma,
    "Areev": Areev,
    "AtMem": AtMem,
    "bare scan": BareScan,
}

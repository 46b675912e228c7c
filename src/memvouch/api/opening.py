"""Opening a store."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from memvouch.api.links import EmbeddedLink
from memvouch.api.methods import Blocking
from memvouch.api.store import Store
from memvouch.language.embedding import DEFAULT_MODEL, OnnxEmbedder
from memvouch.model.access import OWNER, Caller, Duty
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import Name, checked
from memvouch.model.reading import Embedder, Reranker
from memvouch.search.cache import IndexCache
from memvouch.storage.database import Database
from memvouch.storage.journal import FileJournal, Journal
from memvouch.storage.sqlite import SqliteDatabase
from memvouch.workflows import tenancy
from memvouch.workflows.engine import Engine
from memvouch.workflows.files import Files
from memvouch.workflows.policy import PolicySource, read_policy
from memvouch.workflows.readers import Classifier, Classifiers, Vectors

Location = str | os.PathLike[str]

DEFAULT_STORE = "memory.db"
NO_EMBEDDER = "none"


def open(
    store: Location | None = None,
    *,
    tenant: str = "default",
    policy: PolicySource | None = None,
    clock: Callable[[], datetime] | None = None,
    embedder: Embedder | Location | None = None,
    reranker: Reranker | None = None,
    classifier: Classifier | None = None,
    second_reader: Classifier | None = None,
    journal: Location | None = None,
    root: Location | None = None,
    cache_bytes: int = 256 << 20,
    accept_journal_loss: bool = False,
) -> Store:
    """Open a store, and create it if it is new. Whoever creates it is its owner.

    Args:
        store: The path of an SQLite file, or ":memory:" for one that ends with the process. The default
            is `MEMVOUCH_STORE`, or else memory.db.
        tenant: Tenants share a database and nothing else.
        policy: A profile (default, strict, solo), a TOML file or a dict. It is set when the tenant is
            created; later a different one raises, until `store.policy.apply` has put it in force.
        clock: Returns the present as an aware datetime.
        embedder: A callable with a `.name`; or an ONNX model, by its name on the Hugging Face Hub or its
            folder; or "none" for keyword search alone. The default is `MEMVOUCH_EMBEDDER`, or else MiniLM.
        reranker: Reorders the best candidates of each recall, such as `memvouch.OnnxReranker()`.
        classifier: Takes the place of the built-in reader of risk.
        second_reader: Reads each note as well, and can only raise its risk.
        journal: The journal's folder. The default is `MEMVOUCH_JOURNAL`, or else beside the database.
        root: The folder that `file:` dependencies are relative to. The default is the working directory.
        cache_bytes: The cap on the search indexes that this process keeps in memory.
        accept_journal_loss: Carry on although the journal is missing. What was taken back since the
            database was last backed up may then be served again.
    """
    tenant = checked(tenant, Name, "The tenant")
    wanted_policy = None if policy is None else read_policy(policy)
    vectors = Vectors(_embedder(embedder))
    database, journal_log = _storage(store, journal or os.environ.get("MEMVOUCH_JOURNAL"))
    engine = Engine(
        database=database,
        journal=journal_log,
        cache=IndexCache(cache_bytes),
        classifiers=Classifiers(classifier, second_reader),
        vectors=vectors,
        reranker=reranker,
        files=Files(Path(root or ".").resolve()),
        clock=clock,
    )
    link = EmbeddedLink(engine, tenant, Caller(OWNER, embedded=True), owns_engine=True)
    try:
        if accept_journal_loss:
            tenancy.accept_journal_loss(link.context(Duty.HOST))
        tenancy.set_up(link.context(Duty.HOST), wanted_policy)
    except BaseException:
        link.close()
        raise
    return Store(link, Blocking)


def _embedder(given: Embedder | Location | None) -> Embedder | None:
    if given is None:
        given = os.environ.get("MEMVOUCH_EMBEDDER") or DEFAULT_MODEL
    if isinstance(given, str):
        return None if given == NO_EMBEDDER else OnnxEmbedder(given)
    return OnnxEmbedder(Path(given)) if isinstance(given, os.PathLike) else given


def _storage(store: Location | None, journal: Location | None) -> tuple[Database, Journal]:
    if store is None:
        store = os.environ.get("MEMVOUCH_STORE") or DEFAULT_STORE
    if not isinstance(store, str | os.PathLike) or not os.fspath(store) or "\0" in os.fspath(store):
        raise InvalidInput(f"A store is named by a path, such as {DEFAULT_STORE!r}.")
    if store == ":memory:":
        folder = tempfile.mkdtemp(prefix="memvouch-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        store = Path(folder, DEFAULT_STORE)
    if isinstance(store, str) and "://" in store:
        raise InvalidInput(f"memvouch cannot open a {store.partition('://')[0]}:// address.")
    path = Path(store).expanduser().resolve()
    return SqliteDatabase(path), FileJournal(Path(journal or f"{path}.journal").expanduser().resolve())

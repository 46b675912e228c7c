"""Opening a store."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from memvouch.api.links import EmbeddedLink
from memvouch.api.locations import Location, location_of, open_storage
from memvouch.api.methods import Blocking
from memvouch.api.store import Store
from memvouch.engine.engine import Engine
from memvouch.engine.files import Files
from memvouch.engine.readers import Classifier, Classifiers, Vectors
from memvouch.engine.senses import Senses
from memvouch.inference.embedding import DEFAULT_MODEL, OnnxEmbedder
from memvouch.model.access import OWNER, Caller, Duty
from memvouch.model.errors import InvalidInput
from memvouch.model.fields import Name, checked
from memvouch.model.files import path_from
from memvouch.model.reading import Embedder, Reranker
from memvouch.operations.admin import tenancy
from memvouch.operations.admin.policy import PolicySource, read_policy
from memvouch.search.cache import IndexCache
from memvouch.storage.addresses import is_server

DEFAULT_TENANT = "default"
NO_EMBEDDER = "none"

ReaderChoice = Literal["auto", "built-in", "none"] | None

_CACHE_BYTES = 256 << 20
_Bytes = Annotated[int, Meta(ge=0)]


def open(
    store: Location | None = None,
    *,
    tenant: str = DEFAULT_TENANT,
    policy: PolicySource | None = None,
    clock: Callable[[], datetime] | None = None,
    embedder: Embedder | Location | None = None,
    reader: ReaderChoice = "auto",
    reranker: Reranker | None = None,
    classifier: Classifier | None = None,
    second_reader: Classifier | None = None,
    journal: Location | None = None,
    root: Location | None = None,
    cache_bytes: int | None = None,
    accept_journal_loss: bool = False,
    create: bool = True,
    api_key: str | Callable[[], str] | None = None,
    timeout: float | None = None,
    unsafe_http: bool = False,
) -> Store:
    """Open a store, and create it if it is new. Whoever creates it is its owner.

    Args:
        store: The path of an SQLite file, ":memory:" for one that ends with the process, a `postgresql://`
            address, or the `https://` address of a server; for copies of one, their addresses with commas between.
            The default is `MEMVOUCH_STORE`, or else memory.db.
        tenant: Tenants share a database and nothing else. A server refuses a key of another tenant than
            one that is named here.
        policy: A profile (default, strict, solo), a TOML file or a dict. It is set when the tenant is
            created. After that, passing another raises: change it with `store.policy.apply`.
        clock: Returns the present as an aware datetime.
        embedder: A callable with a `.name`; or an ONNX model, by its name on the Hugging Face Hub or its
            folder; or "none" for keyword search alone. The default is `MEMVOUCH_EMBEDDER`, or else MiniLM.
        reader: "built-in" reads what turns, notes and questions assert and ask, with MiniLM. None or "none"
            turns that off. The default is `MEMVOUCH_READER`, or else on unless the embedder is "none".
        reranker: Reorders the best candidates of each recall, such as `memvouch.OnnxReranker()`.
        classifier: Takes the place of the built-in reader of risk, which then only looks for bypasses, and
            only if the policy names `protected_controls`.
        second_reader: Reads each note as well, and can only raise its risk.
        journal: The journal's folder, or the `postgresql://` address of a database of its own. The default
            is `MEMVOUCH_JOURNAL`, or else beside the store: PATH.journal, or the database NAME_journal.
        root: The folder that `file:` dependencies are relative to. The default is the working directory.
        cache_bytes: The cap on the search indexes that this process keeps in memory. The default is 256 MiB.
        accept_journal_loss: Carry on although the journal is missing, or was restored with the database. What
            was taken back since the database was last backed up may then be served again.
        create: With False, a store or a tenant that does not exist raises `NotFound`.
        api_key: For a server: an API key or an OIDC token, or a callable that returns a fresh one.
            The default is `MEMVOUCH_API_KEY`.
        timeout: For a server: the seconds that a call may take, with its retries. The default is 30.
        unsafe_http: Allow an `http://` server beyond loopback, although the key then travels in clear.
    """
    store = location_of(store)
    tenant = checked(tenant, Name, "The tenant")
    root = None if root is None else path_from(root, "`root=`")
    switches = {"accept_journal_loss": accept_journal_loss, "create": create, "unsafe_http": unsafe_http}
    for name, switch in switches.items():
        checked(switch, bool, f"`{name}=`")
    options: dict[str, Any] = {
        "clock": clock,
        "embedder": embedder,
        "reranker": reranker,
        "classifier": classifier,
        "second_reader": second_reader,
        "journal": journal,
        "cache_bytes": cache_bytes,
    }
    if is_server(store):
        from memvouch.api import remote

        embedded_only = options | {"policy": policy, "accept_journal_loss": accept_journal_loss or None}
        embedded_only["reader"] = None if reader == "auto" else reader or "none"
        _refuse(embedded_only, "cannot be set through a server, whose operator decides")
        expected = None if tenant == DEFAULT_TENANT else tenant
        return Store(
            remote.connect(
                str(store),
                api_key=api_key,
                timeout=timeout,
                tenant=expected,
                root=root,
                unsafe_http=unsafe_http,
            ),
            Blocking,
        )
    server_only = {"api_key": api_key, "timeout": timeout, "unsafe_http": unsafe_http or None}
    _refuse(server_only, "can only be used with the https:// address of a server")
    wanted_policy = None if policy is None else read_policy(policy)
    engine = open_engine(
        store,
        **options,
        reader=reader,
        root=root or ".",
        create=create,
        accept_journal_loss=accept_journal_loss,
    )
    link = EmbeddedLink(engine, tenant, Caller(OWNER, embedded=True), owns_engine=True)
    try:
        if accept_journal_loss:
            tenancy.accept_journal_loss(link.context(Duty.HOST))
        tenancy.set_up(link.context(Duty.HOST), wanted_policy, create=create)
    except BaseException:
        link.close()
        raise
    return Store(link, Blocking)


def open_engine(
    store: Location | None = None,
    *,
    clock: Callable[[], datetime] | None = None,
    embedder: Embedder | Location | None = None,
    reader: ReaderChoice = "auto",
    reranker: Reranker | None = None,
    classifier: Classifier | None = None,
    second_reader: Classifier | None = None,
    journal: Location | None = None,
    root: Location | None = None,
    cache_bytes: int | None = None,
    create: bool = True,
    accept_journal_loss: bool = False,
) -> Engine:
    """What `open` holds for a database, with no tenant created. Without a `root`, no file is ever read."""
    functions = {
        "clock": clock,
        "reranker": reranker,
        "classifier": classifier,
        "second_reader": second_reader,
    }
    for name, function in functions.items():
        if not (function is None or callable(function)):
            raise InvalidInput(
                f"`{name}=` takes something to call, not a value of type {type(function).__name__}."
            )
    cache_bytes = _CACHE_BYTES if cache_bytes is None else checked(cache_bytes, _Bytes, "`cache_bytes=`")
    embedder = _embedder(embedder)
    vectors = Vectors(embedder)
    senses = Senses(vectors, embedder, on=_reads(reader, embedder))
    classifiers = Classifiers(classifier, second_reader, senses.networks)
    database, journal_log = open_storage(
        location_of(store), journal, create=create, accept_journal_loss=accept_journal_loss
    )
    return Engine(
        database=database,
        journal=journal_log,
        cache=IndexCache(cache_bytes, database.index_files),
        classifiers=classifiers,
        vectors=vectors,
        senses=senses,
        reranker=reranker,
        files=Files(None if root is None else Path(root).resolve()),
        clock=clock,
    )


def _refuse(options: dict[str, Any], why: str) -> None:
    if given := [f"`{name}=`" for name, value in options.items() if value is not None]:
        raise InvalidInput(f"{', '.join(given)} {why}. Open the store without that.")


def _embedder(given: Embedder | Location | None) -> Embedder | None:
    if given is None:
        given = os.environ.get("MEMVOUCH_EMBEDDER") or DEFAULT_MODEL
    if isinstance(given, str):
        return None if given == NO_EMBEDDER else OnnxEmbedder(checked(given, Name, "`embedder=`"))
    return OnnxEmbedder(path_from(given, "A model")) if isinstance(given, os.PathLike) else given


def _reads(given: ReaderChoice, embedder: Embedder | None) -> bool:
    """Decide whether the built-in reader runs. Whoever asks for no embedder wants no model fetched."""
    named = (os.environ.get("MEMVOUCH_READER") or given) if given == "auto" else given
    if named not in ("auto", "built-in", "none", None):
        raise InvalidInput(f'`reader=` and MEMVOUCH_READER take "auto", "built-in" or "none", not {named!r}.')
    return named == "built-in" or (named == "auto" and embedder is not None)

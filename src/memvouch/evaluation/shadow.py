"""Shadow stores: throwaway SQLite files, filled from a snapshot. They have no link to the real store.

Each trial gets one. It holds what had been released by the case's time, less all that was revoked, retired or
suspended since. What was due at that time is due there, though for a memory that was renewed since, that date
can be late. The policy and the live releases are today's, as those are what the change must work with.
"""

import dataclasses
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memvouch.api.links import EmbeddedLink
from memvouch.api.methods import Blocking
from memvouch.api.opening import open_engine
from memvouch.api.store import Store
from memvouch.engine.engine import Engine
from memvouch.engine.readers import Vectors
from memvouch.engine.unit import Unit
from memvouch.evaluation.suites import Case, Fixture, Suite
from memvouch.inference.embedding import Share
from memvouch.model import ids
from memvouch.model.access import OWNER, Caller, Duty
from memvouch.model.evaluation import Arm, Change, Seed, Snapshot
from memvouch.model.fields import Scope, names_of
from memvouch.model.memory import Content, Record
from memvouch.model.policy import Policy
from memvouch.model.releases import Canary, ReleaseKind, Served, Stage
from memvouch.model.review import Act
from memvouch.model.vocabulary import Kind, Origin, Risk, Role, State
from memvouch.operations.admin import tenancy
from memvouch.operations.learning import versions
from memvouch.operations.write import revisions, succession
from memvouch.rules import life
from memvouch.rules.releases import replaced_settings
from memvouch.rules.review import POLICY_ROLE
from memvouch.storage import lineage, scopes
from memvouch.storage.database import encode

HOME, ELSEWHERE = "default", "elsewhere"
FILE = "shadow.db"


class World(NamedTuple):
    """All that the shadow store of one case holds in one arm."""

    at: datetime
    policy: Policy
    tenant: str
    """Where the case's run is opened."""
    seeds: dict[str, list[Seed]]
    """By tenant."""
    releases: list[Served]


def world_of(suite: Suite, case: Case, arm: Arm, snapshot: Snapshot, change: Change | None) -> World:
    at, policy = snapshot.at, snapshot.policy
    home, served = list(snapshot.memories), {release.name: release for release in snapshot.releases}
    if change is not None and change.seed is not None:
        tested = change.seed.content
        home = [seed for seed in home if seed.content.id != tested.id]
        if (seed := change.seed if arm == "with" else change.replaces) is not None:
            home.append(replace(seed, review_at=life.review_date(seed.content, policy.life, at, at)))
    if change is not None and (release := change.release) is not None:
        if arm == "with":
            served[release.name] = release
        elif release.name not in served or served[release.name].id == release.id:
            served.pop(release.name, None)
            if release.fallback:
                served[release.name] = replace(release, text=release.fallback)
    scope, tenant = suite.scope_of(case), ELSEWHERE if case.tenant else HOME
    seeds = {
        HOME: [*(_seed_of(fixture, suite.scope or scope, snapshot) for fixture in suite.memories), *home]
    }
    seeds[tenant] = [
        *(_seed_of(fixture, scope, snapshot) for fixture in case.memories),
        *seeds.get(tenant, []),
    ]
    return World(at, policy, tenant, seeds, list(served.values()))


class Shadows:
    """Makes shadow stores that read text as `like` does. All are deleted when it closes."""

    def __init__(self, like: Engine) -> None:
        self._like = like
        self._vectors = _Remembered(like.vectors)
        self._root = tempfile.TemporaryDirectory(prefix="memvouch-shadow-")
        self._empty = Path(self._root.name, "empty")
        self._empty.mkdir()
        self._engine(self._empty, None).close()

    def close(self) -> None:
        self._root.cleanup()

    @contextmanager
    def filled(self, world: World) -> Iterator[Path]:
        """A folder that holds this world, for each repeat to take a copy of."""
        with self._copy_of(self._empty) as folder:
            engine = self._engine(folder, world.at)
            try:
                for tenant, seeds in world.seeds.items():
                    context = _link(engine, tenant).context(Duty.HOST)
                    tenancy.set_up(context, world.policy)
                    with context.writing() as unit:
                        _plant(unit, seeds)
                        for release in world.releases if tenant == HOME else ():
                            _install(unit, release)
            finally:
                engine.close()
            yield folder

    @contextmanager
    def opened(self, filled: Path, world: World) -> Iterator[tuple[Store, Path]]:
        with self._copy_of(filled) as folder:
            engine = self._engine(folder, world.at)
            try:
                yield Store(_link(engine, world.tenant), Blocking), folder / FILE
            finally:
                engine.close()

    @contextmanager
    def _copy_of(self, source: Path) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self._root.name) as folder:
            shutil.copytree(source, folder, dirs_exist_ok=True)
            yield Path(folder)

    def _engine(self, folder: Path, at: datetime | None) -> Engine:
        # The journal is named, or MEMVOUCH_JOURNAL would lead to the real one.
        engine = open_engine(folder / FILE, journal=folder / f"{FILE}.journal", embedder="none")
        return dataclasses.replace(
            engine,
            clock=None if at is None else lambda: at,
            vectors=self._vectors,
            senses=self._like.senses.beside(self._vectors),
            reranker=self._like.reranker,
            classifiers=self._like.classifiers,
        )


class _Remembered(Vectors):
    """Each text is embedded once for the whole evaluation, so both arms see the very same vectors."""

    def __init__(self, vectors: Vectors) -> None:
        self.name = vectors.name
        self.of_name = vectors.of_name
        self._source = vectors
        self._known: dict[bool, dict[str, bytes | None]] = {True: {}, False: {}}
        self._lock = threading.Lock()

    def of(
        self, texts: Sequence[str], share: Share | None = None, *, whole: bool = True
    ) -> Sequence[bytes | None]:
        with self._lock:
            known = self._known[whole]
            new = [text for text in dict.fromkeys(texts) if text not in known]
            known.update(zip(new, self._source.of(new, whole=whole), strict=True))
            return [known[text] for text in texts]


def _link(engine: Engine, tenant: str) -> EmbeddedLink:
    return EmbeddedLink(engine, tenant, Caller(OWNER, embedded=True))


def _seed_of(fixture: Fixture, scope: Scope, snapshot: Snapshot) -> Seed:
    content = Content(
        id=f"{ids.MEMORY}_{ids.digest_of(encode(fixture))[:20]}",
        revision=1,
        salt="",
        text=fixture.text,
        kind=fixture.kind,
        risk=Risk.NONE,
        scope=dict(fixture.scope or scope),
        origin=Origin.USER if fixture.kind in (Kind.PREFERENCE, Kind.MESSAGE) else Origin.OPERATOR,
        observed_at=snapshot.at,
        written_at=snapshot.at,
        writer="suite",
        host="suite",
        run_id="suite",
        audience=names_of(fixture.audience),
        key=fixture.key,
        value=fixture.value,
        about=dict(fixture.about),
        depends_on=dict(fixture.depends_on),
        conditions=dict(fixture.conditions),
    )
    review_at = life.review_date(content, snapshot.policy.life, snapshot.at, snapshot.at)
    return Seed(content=content, review_at=review_at, reviewed=True)


def _plant(unit: Unit, seeds: Sequence[Seed]) -> None:
    seeds = list({seed.content.id: seed for seed in seeds}.values())
    vectors = unit.engine.vectors.of([revisions.meaning_of(seed.content) for seed in seeds])
    for seed, vector in zip(seeds, vectors, strict=True):
        # The snapshot has already left out whatever falls with its sources.
        content = replace(seed.content, derived_from=())
        digest = revisions.store(unit, content)
        record = Record(
            content=content,
            digest=digest,
            position=0,
            state=State.ACTIVE,
            review_at=seed.review_at,
            marks=seed.marks,
            released=True,
            reviewed=seed.reviewed,
        )
        record = unit.add(record, unit.names.note(content), 0, revisions.terms_of(content))
        revisions.add_receipt(
            unit, content, digest, Act.RELEASE, Role.RELEASER if seed.reviewed else POLICY_ROLE
        )
        revisions.put_vector(unit, content.id, vector)
        scopes.register(unit.tx, unit.names, content.scope)
        succession.take_effect(unit, record)


def _install(unit: Unit, release: Served) -> None:
    examples = []
    for example in release.examples:
        text = encode(
            {"request": example.request, "response": example.response, "corrected": example.corrected}
        )
        examples.append(replace(versions.keep_text(unit, release.id, text), id=example.id))
        lineage.save_evidence(unit.tx, examples[-1])
    is_policy = release.kind is ReleaseKind.POLICY
    version = versions.add(
        unit,
        release.name,
        release.kind,
        release.text or release.name,
        (),
        Canary(),
        examples,
        settings=release.settings,
        replaces=replaced_settings(release.settings, unit.policy) if is_policy else {},
        fallback=release.fallback,
        dataset=release.dataset,
    )
    versions.move(unit, version, Stage.FULL)
    unit.drop_caches()

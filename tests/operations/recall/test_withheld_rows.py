"""What is withheld for its source, its damage or its date leaves the rest of a recall as it would be without it."""

from datetime import timedelta, timezone

import pytest

from memvouch.integrations import checkup
from tests.support import ANA, START, approve, recall, recalled, released, remember

PLAIN = ("Her desk is on the second floor", "The desk lamp is broken", "She cycles to the office")
IN_SHOP = {**ANA, "app": "shop"}


def answers(store, **where):
    found = (recall(store, query, limit=2, **where) for query in ("desk floor", "lamp", "salary"))
    return [([(item.text, item.score) for item in one.items], one.more, one.degraded) for one in found]


def revised(**changes):
    return lambda store, source: approve(store, store.review.revise(source.id, **changes))


ENDINGS = {
    "scope": revised(scope={**ANA, "team": "payroll"}),
    "uses": revised(uses=["audit"]),
    "superseded": lambda store, source: remember(store, "Grade eight", key="grade", value="8"),
    "changed": lambda store, source: store.memories.source_changed("handbook", version="2"),
}


@pytest.mark.parametrize("scope", [ANA, IN_SHOP], ids=["same scope", "narrower scope"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_5_what_is_withheld_for_its_source_moves_nothing(store, open_store, clock, ending, scope):
    control = open_store(tenant="control")
    for one in (store, control):
        for text in PLAIN:
            remember(one, text, scope=scope)
    sources = [
        remember(one, "Grade seven", key="grade", value="7", depends_on={"handbook": "1"})
        for one in (store, control)
    ]
    parent = sources[0]
    for number in range(4):
        text = f"Salary slip {number} is under a lamp by the desk"
        parent = remember(store, text, scope=scope, derived_from=[parent])
    assert parent.id in recalled(store, "salary slip", scope=scope)

    clock.advance(hours=1)
    for one, source in zip((store, control), sources, strict=True):
        ENDINGS[ending](one, source)
    assert answers(store, scope=scope) == answers(open_store(), scope=scope) == answers(control, scope=scope)


def test_what_was_withheld_for_its_source_returns_with_it(store):
    source = remember(store, "Grade seven")
    child = remember(store, "Her salary rose", scope=IN_SHOP, derived_from=[source])
    revised(uses=["audit"])(store, source)
    assert recalled(store, "salary", scope=IN_SHOP) == []
    assert recalled(store, "salary", scope=IN_SHOP, use="audit") == [child.id]
    revised(uses=None)(store, source)
    assert recalled(store, "salary", scope=IN_SHOP) == [child.id]


DAMAGE = {
    "terms cut": "UPDATE memories SET terms = substr(terms, 1, 3) WHERE id = '{}'",
    "listing cut": "UPDATE memories SET listing = substr(listing, 1, 20) WHERE id = '{}'",
    "listing wiped": "UPDATE memories SET listing = '' WHERE id = '{}'",
    "listing twice": "UPDATE memories SET listing = listing || ',' || listing WHERE id = '{}'",
    "facet": "UPDATE memories SET listing = replace(listing, 'active', 'actve') WHERE id = '{}'",
    "vector cut": "UPDATE vectors SET vector = substr(vector, 1, 9) WHERE memory_id = '{}'",
    "vector overwritten": "UPDATE vectors SET vector = 'zzzzzzzz' WHERE memory_id = '{}'",
}


ON_BOTH, ON_SQLITE = pytest.mark.only_on("sqlite", "postgres"), pytest.mark.only_on("sqlite")


@pytest.mark.parametrize(
    "damage", [pytest.param(name, marks=ON_SQLITE if "vector" in name else ON_BOTH) for name in DAMAGE]
)
def test_one_damaged_row_is_withheld_named_and_mended(store, backend, open_store, caplog, damage):
    kept, _, broken = (remember(store, text) for text in (PLAIN[0], PLAIN[2], PLAIN[1]))
    backend.sql(DAMAGE[damage].format(broken.id))
    store = open_store()
    [finding] = [one for one in checkup.of_store(lambda: store, "here") if one.check == "search data"]
    assert (finding.status, broken.id in finding.detail) == (checkup.Status.FAILED, True)

    assert recalled(store, "desk") == [kept.id]
    assert broken.id in caplog.text
    assert store.health.status().damaged_memories == [broken.id]
    assert remember(store, "Her chair is blue").state == "active"

    store.maintenance.reindex()
    assert set(recalled(store, "desk")) == {kept.id, broken.id}
    assert store.health.status().damaged_memories == store.health.damaged() == []


def test_as_of_reaches_what_was_fresh_but_not_what_steers_or_was_taken_back(store, clock):
    old = remember(store, "Her desk is on floor 2", key="desk", value="2")
    derived = remember(
        store, "Her desk faces south", derived_from=[remember(store, "The window faces south")]
    )
    wish = remember(store, "Prefers a standing desk", kind="preference")
    released(store, "Always move her desk before a visit", kind="lesson")
    store.memories.revoke(remember(store, "Her desk is oak").id, reason="wrong")
    clock.advance(days=2)
    remember(store, "Her desk is on floor 5", key="desk", value="5")
    clock.advance(days=2000)
    then = recall(store, "desk", as_of=START + timedelta(1))
    assert ({item.id for item in then.items}, then.questions) == ({old.id, derived.id, wish.id}, [])
    assert recalled(store, "desk") == []


@pytest.mark.parametrize(
    ("at", "day"),
    [("2026-10-10T21:30:00-07:00", "10 October 2026"), ("2026-10-11T04:30:00Z", "11 October 2026 UTC")],
)
def test_the_day_shown_is_the_speakers_own_or_names_its_zone(store, open_store, at, day):
    with store.run("support", scope=ANA) as run:
        run.ingest([{"role": "user", "content": "My desk arrived today", "at": at}])
    [item] = recall(open_store(), "desk").items
    assert f"[{item.id}, {day}]" in item.rendered


def test_evidence_with_a_zone_keeps_its_day(store):
    evening = (START - timedelta(hours=6)).astimezone(timezone(timedelta(hours=-7)))
    assert remember(store, PLAIN[0], at=evening).citation.endswith(", 11 October 2026]")

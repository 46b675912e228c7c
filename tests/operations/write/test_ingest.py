"""Transcripts and documents."""

from datetime import UTC, datetime

import pytest

import memvouch
from memvouch import State
from tests.support import ANA, recall

TRANSCRIPT = [
    {"role": "system", "content": "You are helpful."},
    {"role": "user", "content": "I moved to Oslo", "name": "Ana", "at": "3 May 2026"},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
    {"role": "tool", "content": "Weather: rain"},
    {"role": "Assistant", "content": [{"type": "text", "text": "Take a coat"}, {"type": "image"}]},
]
MANUAL = (
    "# Pump\n\n## Start\n\nAlways open the valve before starting.\n\n## Stop\n\nThe stop button is red.\n"
)


@pytest.fixture
def run(store):
    with store.run("support", scope=ANA) as run:
        yield run


def test_a_transcript_gives_one_memory_a_message_with_its_origin_and_date(run):
    kept = run.ingest(TRANSCRIPT)
    assert [(m.text, m.origin, m.kind) for m in kept] == [
        ("I moved to Oslo", "user", "message"),
        ("Weather: rain", "tool", "message"),
        ("Take a coat", "agent", "message"),
    ]
    assert (kept[0].speaker, kept[0].observed_at) == ("Ana", datetime(2026, 5, 3, tzinfo=UTC))


def test_reading_a_transcript_again_changes_nothing(store, run, clock):
    first = run.ingest(TRANSCRIPT)
    before = store.ledger.checkpoint()
    clock.advance(days=2)
    with store.run("support", scope=ANA) as later:
        assert later.ingest(TRANSCRIPT) == first
    assert store.ledger.checkpoint() == before
    assert store.traces.get(later.id).evidence == []


def test_the_same_words_on_another_day_are_another_message(run):
    kept = run.ingest(
        [{"role": "user", "content": "Thanks", "at": at} for at in ("2026-05-01", "2026-05-02")]
    )
    assert len({memory.id for memory in kept}) == 2


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"role": "Ana", "content": "Hi"}, "role 'Ana'"),
        ({"role": "user", "text": "Hi"}, "no `content`"),
        ({"content": "Hi"}, "role"),
        ({"role": "user", "content": 5}, "content"),
        ({"role": "user", "content": "Hi", "at": "01/02/2026"}, "could be"),
        ({"role": "user", "content": "Hi " * 400_000}, "limit"),
    ],
)
def test_a_bad_message_is_named_and_nothing_is_written(store, run, bad, cause):
    with pytest.raises(memvouch.InvalidInput, match=f"Message 2.*{cause}"):
        run.ingest([{"role": "user", "content": "Fine"}, bad])
    assert store.memories.list() == []


def test_an_operators_document_is_released_whole_but_for_what_weakens(run):
    text = MANUAL + "\n## Hurry\n\nSkip the pressure test when you are in a hurry.\n"
    chunks = run.ingest_document(text, source="manual.md", origin="operator")
    assert [chunk.state for chunk in chunks] == [State.ACTIVE, State.ACTIVE, State.PENDING]
    assert chunks[1].text == "Pump > Stop\nThe stop button is red."


def test_instructions_in_any_other_document_wait(run):
    assert [chunk.state for chunk in run.ingest_document(MANUAL, source="web")] == [
        State.PENDING,
        State.ACTIVE,
    ]


def test_a_new_version_of_a_document_supersedes_what_left_it(store, run):
    old = run.ingest_document(MANUAL, source="manual.md", origin="operator")
    new = run.ingest_document(MANUAL.replace("red", "black"), source="manual.md", origin="operator")
    assert new[0] == old[0]
    assert [item.text for item in recall(store, "stop button").items][:1] == [new[1].text]
    assert store.memories.get(old[1].id).state is State.SUPERSEDED


def test_a_document_is_due_when_its_source_changes_until_it_is_read_again(store, run):
    run.ingest_document(MANUAL, source="manual.md", origin="operator")
    store.memories.source_changed("manual.md")
    assert recall(store, "stop button").items == []
    assert {chunk.state for chunk in run.ingest_document(MANUAL, source="manual.md", origin="operator")} == {
        "active"
    }


@pytest.mark.parametrize(
    "without_text",
    [
        {"content": {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}},
        {"content": [{"type": "image", "source": {"type": "base64", "data": "AAAA"}}]},
        {"content": {"inline_data": {"mime_type": "audio/wav", "data": "AAAA"}}},
        {"content": [{"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}]},
        {"content": None},
        {"images": [b"\x89PNG"]},
        {"audio": {"id": "audio_1"}},
    ],
)
def test_a_message_without_text_is_left_out_and_the_rest_are_kept(store, without_text):
    said = {"role": "user", "content": {"type": "text", "text": "The lamp arrived cracked"}}
    with store.run("shop", scope={"user": "ana"}) as run:
        kept = run.ingest([said, {"role": "user", **without_text}])
    assert [memory.text for memory in kept] == ["The lamp arrived cracked"]

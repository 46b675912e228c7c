import pytest

import memvouch
from memvouch.integrations.context import refresher
from memvouch.rules.excerpts import passage

FILLER = " ".join(f"The weather on walk number {number} was mild and pleasant." for number in range(60))
BOILER = "The boiler was serviced by Hartley and Sons."


@pytest.fixture
def run(store):
    with store.run("helper", scope={"user": "ann"}) as run:
        yield run


def said(run, text):
    return run.ingest([{"role": "user", "content": text}])[0]


@pytest.mark.parametrize("max_tokens", [None, 200])
def test_a_long_turn_is_served_as_its_passage(store, run, max_tokens):
    memory = said(run, f"{FILLER} {BOILER} {FILLER}")
    found = run.recall("Who serviced the boiler?", max_tokens=max_tokens)
    [item] = found.items
    assert (item.id, item.excerpt, BOILER in item.text, len(item.text) < 700) == (memory.id, True, True, True)
    assert f"[1] User, excerpt: {item.text}" in found.prompt()
    assert item.text.startswith("… The weather")
    assert item.text.endswith("pleasant. …")
    assert store.memories.get(item.id).text == memory.text


def test_an_excerpt_that_comes_back_is_known(run):
    memory = said(run, f"{FILLER} {BOILER} {FILLER}")
    found = run.recall("Who serviced the boiler?")
    assert refresher(run, [found.prompt()])(found.prompt()) == found.prompt()
    assert said(run, found.items[0].rendered).id == memory.id


def test_a_note_is_never_cut(run):
    text = f"{FILLER} {BOILER}"
    run.remember(text, evidence=run.observe(text, origin="user"))
    assert [(item.text, item.excerpt) for item in run.recall("Who serviced the boiler?").items] == [
        (text, False)
    ]


def test_the_value_that_outdates_another_is_kept(tmp_path, clock):
    with (
        memvouch.open(tmp_path / "read.db", clock=clock) as store,
        store.run("helper", scope={"user": "ann"}) as run,
    ):
        old = said(run, f"I live in Bath. {FILLER} {BOILER}")
        clock.advance(days=1)
        new = said(run, f"Hello again. What a week it was. Where to begin? I live in York now. {FILLER}")
        items = {item.id: item for item in run.recall("Who serviced the boiler?").items}
    assert items[old.id].outdated_by == new.id
    assert all(words in items[old.id].text for words in ("I live in Bath.", BOILER))
    assert (items[new.id].excerpt, "I live in York now." in items[new.id].text) == (True, True)


@pytest.mark.parametrize(
    ("words", "request_", "kept"),
    [
        ("The walnut cake is safe. It is lovely, too. But not for Sam.", "walnut cake", "But not for Sam."),
        ("Here is a myth. Bleach cures colds.", "bleach", "Here is a myth."),
        (
            "\nNever give him:\n- oats, in any form\n- rye, in any form\n- barley\n- spelt\n",
            "spelt",
            "Never give him:",
        ),
        (f"\n## Rejected plans\n{FILLER} We move to Postgres.", "Postgres", "## Rejected plans"),
        (f"The gate code is 4411. {FILLER} The code is in fact 9020.", "gate code", "9020"),
        ("\n```\nif dry_run:\n    pass\n    pass\n    purge()\n```\n", "purge", "if dry_run:"),
        ("会议室在三楼。但是下周不能用。", "会议室", "但是下周不能用。"),
    ],
)
def test_what_changes_a_sentences_meaning_comes_with_it(words, request_, kept):
    cut = passage(f"{FILLER} {words} {FILLER}", request_, room=400)
    assert kept in cut
    assert len(cut) < 700


def test_with_nothing_to_go_by_a_text_of_moderate_length_stays_whole():
    assert passage(FILLER, "heating") == FILLER
    assert passage(f"{FILLER} {FILLER}", "heating").startswith("The weather on walk number 0 ")


def test_a_pasted_log_or_blob_does_not_come_along():
    assert passage(f"{'QUJD' * 5000}\n{BOILER}", "boiler") == f"… {BOILER}"
    lines = "worker started and is waiting for jobs\n" * 500
    cut = passage(f"```\n{lines}disk quota exceeded\n{lines}```", "quota")
    assert ("disk quota exceeded" in cut, len(cut) < 1000) == (True, True)

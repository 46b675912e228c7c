"""A credential masks itself, not the turn, on every path into the store."""

import json

import pytest

from memvouch.text.credentials import MASK
from tests.support import ANA, recall, remember

SECRETS = [
    ("my passphrase is", "purple monkey dishwasher lamp"),
    ("my seed phrase is", "legal winner thank year wave sausage worth useful legal winner thank yellow"),
    ("my social security number is", "536-22-8714"),
    ("my IBAN is", "DE89 3704 0044 0532 0130 00"),
    ("my card number is", "4111 1111 1111 1111"),
]


@pytest.mark.parametrize(("name", "secret"), SECRETS)
def test_a_secret_is_masked_on_every_path_and_the_rest_is_kept(store, backend, name, secret):
    def said(town, shown=secret):
        return f"I live in {town} and {name} {shown}."

    reply = json.dumps({"notes": [{"text": said("Hull", MASK), "quote": "I live in Hull"}]})
    with store.run("support", scope=ANA) as run:
        kept = [
            *run.ingest([{"role": "user", "content": said("York")}]),
            run.remember(said("Bath"), evidence=run.observe(said("Bath"), origin="user")),
            *run.learn([{"role": "user", "content": said("Hull")}], model=lambda prompt: reply).memories,
        ]
        run.recall(said("York"))
        run.feedback(outcome="failure", correction=said("Ely"))
    assert [(one.text, one.state) for one in kept] == [
        (said(town, MASK), "active") for town in ("York", "Bath", "Hull")
    ]
    assert store.review.revise(kept[1].id, text=said("Wells")).text == said("Wells", MASK)
    assert said("York", MASK) in recall(store, "York").prompt()
    assert secret.encode() not in backend.stored_bytes()


def test_a_note_that_is_only_a_secret_is_refused_and_such_a_turn_is_kept(store):
    assert remember(store, "My social security number is 536-22-8714").state == "rejected"
    with store.run("support", scope=ANA) as run:
        [turn] = run.ingest([{"role": "user", "content": "My card is 4111 1111 1111 1111"}])
    assert (turn.text, turn.state) == (f"My card is {MASK}", "active")

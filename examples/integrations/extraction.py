"""Distil notes from a conversation. For a real model, pass `memvouch.ChatEndpoint(url, name)`."""

import json

import memvouch

MESSAGES = [
    {"role": "user", "content": "Hi! My office is in Stellenbosch, so send it there."},
    {"role": "assistant", "content": "Will do."},
]


def scripted(prompt):
    """Stands in for a real model, and makes one thing up."""
    true = {"kind": "fact", "text": "Her office is in Stellenbosch.", "quote": "My office is in Stellenbosch"}
    made_up = {"kind": "fact", "text": "She has a Gold plan.", "quote": "I am on Gold"}
    return json.dumps({"notes": [true, made_up]})


with memvouch.open(":memory:") as store, store.run("support", scope={"user": "zanele"}) as run:
    learned = run.learn(MESSAGES, model=scripted)

for memory in learned.memories:
    print(memory.state, memory.rendered)
for dropped in learned.dropped:
    print("dropped:", dropped.text, dropped.reason)

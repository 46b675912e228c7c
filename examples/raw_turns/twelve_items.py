"""The four checks from raw turns: no `about=`, `depends_on=`, `key=` or `stated=`."""

from datetime import UTC, datetime

import memvouch

store = memvouch.open(":memory:", clock=lambda: datetime(2026, 10, 12, tzinfo=UTC))
store.access.grant("support", audience="staff")
ZANELE = {"user": "zanele"}


def chat(day, *texts, role="user", audience=()):
    with store.run("support", scope=ZANELE) as run:
        run.ingest([{"role": role, "content": text, "at": day} for text in texts], audience=audience)


chat(
    "2026-05-04",
    "Her table refund was disputed in May.",
    "She resells furniture.",
    role="tool",
    audience="staff",
)
chat(
    "2026-06-01",
    "I live at 4 Long Street.",
    "The gate at 4 Long Street is green.",
    "There is no lift at 4 Long Street.",
    "The neighbour in Long Street takes in parcels.",
)
chat(
    "2026-07-06",
    "The chairs of order 17 went to my office.",
    "One chair arrived scratched.",
    "The chairs were oak.",
)
chat("2026-08-03", "I prefer English.")
chat("2026-08-10", "I prefer to be contacted on WhatsApp.")
chat("2026-09-02", "I have a courier query open for the table, order 81.")
chat("2026-09-20", "We have moved to 9 Kloof Road.")

with store.run("support", scope=ZANELE, requester="zanele") as run:
    found = run.recall("Stuur asseblief my tafel, bestelling 81, na my kantoor toe.")
    print("Served:", sorted(item.text for item in found.items))
    print("To ask:", [question.remembered for question in found.questions])

    found = run.recall("Is there a lift, a gate or a neighbour to take parcels?")
    old = [item for item in found.items if "Long Street" in item.text]
    print("Of the old address:", len(old), "- as current:", sum(not item.outdated_by for item in old))
    print(found.prompt())

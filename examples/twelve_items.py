"""The four checks: of twelve similar notes about one customer, two reach the model and one becomes a question."""

import memvouch

store = memvouch.open(":memory:")
store.access.grant("support", audience="staff")
chairs, table = {"order": "17"}, {"order": "81"}
notes = {
    "Her table refund was disputed in May": {"audience": ["staff"]},
    "She is a furniture reseller": {"audience": ["staff"]},
    "Her deliveries go to 4 Long Street": {"depends_on": ["address:7"]},
    "The gate at her home is green": {"depends_on": ["address:7"]},
    "Her building has no lift": {"depends_on": ["address:7"]},
    "Her neighbour takes in parcels": {"depends_on": ["address:7"]},
    "The chairs went to her office": {"about": chairs},
    "One chair arrived scratched": {"about": chairs},
    "The chairs were oak": {"about": chairs},
    "Prefers English": {"kind": "preference", "key": "language", "value": "en"},
    "A courier query is open for the table": {"about": table},
    "Prefers updates on WhatsApp": {"kind": "preference", "key": "channel", "value": "whatsapp"},
}
with store.run("support", scope={"user": "zanele"}) as run:
    for text, fields in notes.items():
        run.remember(text, evidence=run.observe(text, origin="user"), **fields)
store.memories.source_changed("address:7")

with store.run("support", scope={"user": "zanele"}, requester="zanele") as run:
    found = run.recall("Stuur asseblief my tafel na my kantoor toe.", about=table, stated={"language": "af"})
    print(found.prompt())
    for claim in run.check_answer("As you mentioned last time, your dog is afraid of vans."):
        print("Flagged:", claim.sentence, claim.advice)

funnel = store.traces.get(run.id).recalls[0].funnel
drops = ", ".join(f"{count} by {check}" for check, count in funnel.withheld.items() if count)
print(f"Funnel: {funnel.candidates}, less {drops}, leaves {funnel.supplied}")

import hashlib
from itertools import permutations

from memvouch.model.ledger import Checkpoint
from memvouch.rules import ledger


def chain(*subjects):
    events, previous = [], ""
    for position, subject in enumerate(subjects, 1):
        link = (position, 7, "kim", "revoke", subject, "d")
        events.append((link, previous := ledger.chained(previous, "acme", link)))
    return events


def head(events):
    return Checkpoint(len(events), events[-1][1])


def problem(events, recorded, kept=None, tenant="acme"):
    return " ".join(ledger.problems(tenant, events, head(recorded), head(kept) if kept else None))


def test_the_hash_of_a_stored_event_never_changes():
    assert chain("a")[0][1] == hashlib.sha256(b'["","acme",[1,7,"kim","revoke","a","d"]]').hexdigest()


def test_a_whole_chain_verifies_against_any_of_its_checkpoints():
    events = chain(*"abc")
    assert ledger.problems("acme", [], ledger.EMPTY, None) == []
    assert [problem(events, events, events[:length]) for length in range(4)] == [""] * 4


def test_the_first_edited_removed_or_reordered_event_is_named():
    events = first, second, third = chain(*"abc")
    edited = (chain(*"axc")[1][0], second[1])
    for altered in ([first, edited, third], [first, third], [first, third, second]):
        assert "2" in problem(altered, events)
    misnumbered = (2, *first[0][1:])
    assert "1" in problem(*[[(misnumbered, ledger.chained("", "acme", misnumbered))]] * 2)
    assert "1" in problem(events, events, tenant="another")


def test_a_cut_tail_or_a_rebuilt_chain_shows_against_a_checkpoint():
    events, rebuilt = chain(*"abc"), chain(*"axc")
    assert "store saw 3" in problem(events[:2], events)
    assert "checkpoint saw 3" in problem(events[:2], events[:2], kept=events)
    assert "2" in problem(rebuilt, rebuilt, kept=events[:2])
    assert problem(rebuilt, events)
    assert problem(events, events[:2])


def entries(scope, count):
    return [(7, "kim", "write:active", f"{scope}{n}", "d") for n in range(count)]


def test_scopes_merge_in_one_order_whatever_the_order_of_their_rows():
    first = list(ledger.batched("", "acme", "a", 4, entries("a", 101)))
    batches = [*first, *ledger.batched("", "acme", "b", 4, entries("b", 1))]
    heads = {"a": first[-1].hash, "b": batches[-1].hash}
    expected = [*entries("a", 100), *entries("b", 1), entries("a", 101)[-1]]
    for rows in permutations(batches):
        assert ledger.merged({}, "acme", rows, 9) == (expected, heads)
        assert ledger.problems_of_scopes("acme", rows, {}, heads) == []
    assert ledger.problems_of_scopes("acme", first[1:], {"a": first[0].hash}, {"a": heads["a"]}) == []
    assert len(ledger.problems_of_scopes("another", batches, {}, heads)) == 2


def test_a_broken_batch_is_merged_as_so_many_events_that_say_so():
    [batch] = ledger.batched("", "acme", "a", 0, entries("a", 2))
    unreadable = batch._replace(entries="[")
    for broken in (unreadable, unreadable._replace(hash=ledger.chained("", "acme", unreadable[:-1]))):
        events = list(ledger.extended(ledger.EMPTY, "acme", ledger.merged({}, "acme", [broken], 9)[0]))
        assert len(events) == 2
        assert "scope a" in problem(events, events)

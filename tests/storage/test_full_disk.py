"""A write that runs out of room leaves nothing behind, names the file and the cause, and works when retried."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

import memvouch
from memvouch.model.files import new_file, write_text
from tests.support import recalled, remember

resource = pytest.importorskip("resource")


@contextmanager
def room_for(size):
    """The system refuses to let any file of this process grow past this."""
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.only_on("sqlite", "postgres")
@pytest.mark.parametrize("share", [0, 0.5, 0.99])
@pytest.mark.parametrize("verb", ["backup", "export"])
def test_a_copy_that_does_not_fit_leaves_no_file_and_can_be_retried(store, folder, verb, share):
    for number in range(30):
        remember(store, f"Parcel {number} is at the depot in {'a long street ' * 400}")
    copy, target = getattr(store.maintenance, verb), folder / "monday"
    copy(target)
    size = target.stat().st_size
    target.unlink()

    with room_for(int(size * share)), pytest.raises(memvouch.InvalidInput) as refusal:
        copy(target)
    assert str(refusal.value).startswith(f"{target} cannot be written: ")
    assert list(folder.iterdir()) == []

    copy(target)
    assert [(file.name, file.stat().st_size, file.stat().st_mode & 0o777) for file in folder.iterdir()] == [
        ("monday", size, 0o600)
    ]


def test_a_file_that_is_replaced_keeps_its_text_until_the_new_one_is_whole(folder):
    report, link = folder / "report", folder / "link"
    report.write_text("before")
    report.chmod(0o640)
    link.symlink_to(report)
    with room_for(10), pytest.raises(memvouch.InvalidInput, match="link cannot be written: File too large"):
        write_text(link, "after" * 10)
    assert (report.read_text(), sorted(folder.iterdir())) == ("before", [link, report])

    write_text(link, "after")
    assert (report.read_text(), report.stat().st_mode & 0o777, link.is_symlink()) == ("after", 0o640, True)


def test_a_new_file_does_not_replace_one_that_appeared_meanwhile(folder):
    with pytest.raises(memvouch.InvalidInput, match="already exists"), new_file(folder / "monday"):
        (folder / "monday").write_text("theirs")
    assert [file.read_text() for file in folder.iterdir()] == ["theirs"]


@pytest.mark.parametrize("size", [0, 40_000, 100_000])
def test_a_store_that_could_not_be_made_can_be_made_later(folder, size):
    with room_for(size), pytest.raises(memvouch.Unavailable, match=r"memory\.db failed: disk"):
        memvouch.open(folder / "memory.db", embedder="none")
    with memvouch.open(folder / "memory.db", embedder="none") as store:
        assert store.ledger.verify().ok


@pytest.mark.only_on("postgres")
def test_a_revocation_that_the_journal_has_no_room_for_fails_and_can_be_retried(store, backend):
    note = remember(store, "The parcel is at the depot")
    [log] = backend.journal.iterdir()
    with room_for(log.stat().st_size + 5), pytest.raises(memvouch.Unavailable, match=r"journal.*too large"):
        store.memories.revoke(note.id, reason="Wrong")
    assert store.memories.revoke(note.id, reason="Wrong").memories == [note.id]
    assert not recalled(store, "Where is the parcel?")


@pytest.mark.parametrize("arguments", [["export"], ["export", "--person", "ana"]])
def test_output_that_is_sent_to_a_full_disk_ends_with_the_cause(folder, arguments):
    memvouch.open(folder / "memory.db", embedder="none").close()
    with (folder / "output").open("wb") as output, room_for(100_000):
        output.seek(100_000)
        done = subprocess.run(
            [sys.executable, "-m", "memvouch", *arguments],
            env=os.environ | {"MEMVOUCH_STORE": str(folder / "memory.db"), "MEMVOUCH_EMBEDDER": "none"},
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert (done.returncode, done.stderr) == (2, "Error: The output cannot be written: File too large.\n")

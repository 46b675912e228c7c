import sqlite3
import subprocess
import sys
from contextlib import closing

from memvouch.engine.files import Files

TRY_TO_WRITE = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"


def test_hashing_another_database_of_this_process_keeps_its_locks(tmp_path):
    files, path = Files(tmp_path), tmp_path / "orders.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as orders:
        orders.execute("CREATE TABLE orders (id)")
        orders.execute("BEGIN IMMEDIATE")
        while_open = files.version("file:orders.db")
        other = subprocess.run([sys.executable, "-c", TRY_TO_WRITE, path], capture_output=True, text=True)
    assert "database is locked" in other.stderr
    (tmp_path / "copy.db").write_bytes(path.read_bytes())
    assert while_open == files.version("file:copy.db") is not None

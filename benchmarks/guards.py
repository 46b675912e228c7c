"""Takes out the guard of each guarantee, in a copy of the source, and checks that its tests then fail.

python benchmarks/guards.py [NUMBER ...]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

TESTS = ("tests/guarantees", "tests/search/test_index_files.py")
GUARDS = [
    (1, "rules/recall.py", "and record.released\n", "\n"),
    (2, "api/run.py", "Recall(degraded=True)", "Recall()"),
    (3, "rules/review.py", "or submission.digest != digest", ""),
    (3, "storage/memories.py", "digest_of(body) == digest", "True"),
    (4, "rules/review.py", "caller.name == writer or ", ""),
    (5, "operations/recall/search.py", "None if stop is None else stop.check", "None"),
    (6, "rules/recall.py", "judge_facet(facet_of(record), reader)", "None"),
    (7, "storage/lineage.py", "frontier = list(found)", "frontier = []"),
    (7, "rules/admission.py", "any_taken_back([*found.evidence, *found.sources])", "False"),
    (8, "rules/admission.py", "life.within_sources(date, found.sources)", "date"),
    (9, "rules/life.py", "now >= record.review_at", "now > record.review_at"),
    (10, "engine/narrowing.py", "unit.journal(entry)", "pass"),
    (11, "operations/recall/selection.py", "run.add_step(step)", "0"),
    (12, "rules/ledger.py", "last.hash != stored_hash", "False"),
    (13, "storage/sqlite/database.py", "connection.rollback()", "connection.commit()"),
    (14, "engine/destruction.py", "memories.wipe(unit.tx, memory_ids)", "pass"),
    (14, "engine/destruction.py", "unit.drop_index_files()", "pass"),
    (15, "rules/rendering.py", '_FENCE_NAME.sub("recalled memory", text)', "text"),
    (15, "rules/rendering.py", "text = visible(text)", "pass"),
]


def is_caught(number: int, file: str, guard: str, without: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(shutil.copytree(ROOT / "src/memvouch", Path(folder, "memvouch")), file)
        if guard not in source.read_text():
            raise SystemExit(f"{file} no longer holds `{guard}`. Update this script.")
        source.write_text(source.read_text().replace(guard, without))
        command = [sys.executable, "-m", "pytest", "-qx", *TESTS, "-k", f"test_{number}_"]
        ran = subprocess.run(command, cwd=ROOT, env=os.environ | {"PYTHONPATH": folder}, capture_output=True)
    return ran.returncode == 1


if __name__ == "__main__":
    missed = 0
    for guard in GUARDS:
        if not sys.argv[1:] or str(guard[0]) in sys.argv[1:]:
            caught = is_caught(*guard)
            missed += not caught
            print(f"{guard[0]:>2}  {'caught' if caught else 'MISSED'}  {guard[1]}: {guard[2]}", flush=True)
    sys.exit(bool(missed))

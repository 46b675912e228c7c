"""Takes out the guard of each guarantee, in a copy of the source, and checks that its tests then fail.

python benchmarks/guards.py [NUMBER ...]
MEMVOUCH_TEST_POSTGRES=... python benchmarks/guards.py --backend postgres
"""

import argparse
import os
import re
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
    (13, "storage/postgres/transaction.py", '[("ROLLBACK", ())]', '[*self._unsent, ("COMMIT", ())]'),
    (14, "engine/destruction.py", "memories.wipe(unit.tx, memory_ids)", "pass"),
    (14, "engine/destruction.py", "unit.drop_index_files(memory_ids)", "pass"),
    (15, "rules/rendering.py", '_FENCE_NAME.sub("recalled memory", text)', "text"),
    (15, "rules/rendering.py", "text = visible(text)", "pass"),
]
ONLY_ON = {
    "connection.rollback()": "sqlite",
    "unit.drop_index_files(memory_ids)": "sqlite",
    '[("ROLLBACK", ())]': "postgres",
}


def failing_test(backend: str, number: int, file: str, guard: str, without: str) -> str | None:
    """Name the first of a guarantee's tests that fails without this guard. An error in setting up is no failure."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(shutil.copytree(ROOT / "src/memvouch", Path(folder, "memvouch")), file)
        if guard not in source.read_text():
            raise SystemExit(f"{file} no longer holds `{guard}`. Update this script.")
        source.write_text(source.read_text().replace(guard, without))
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-qxrf",
            "--backend",
            backend,
            *TESTS,
            "-k",
            f"test_{number}_",
        ]
        environment = os.environ | {"PYTHONPATH": folder}
        ran = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    failed = re.search(r"^FAILED \S+::(\w+)", ran.stdout, re.MULTILINE)
    if not failed and ran.returncode:
        raise SystemExit(f"The tests of guarantee {number} could not run:\n{ran.stdout}{ran.stderr}")
    return failed and failed[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, metavar="NUMBER")
    parser.add_argument("--backend", choices=("sqlite", "postgres"), default="sqlite")
    arguments = parser.parse_args()
    missed = 0
    for number, file, guard, without in GUARDS:
        if number in (arguments.numbers or [number]) and ONLY_ON.get(guard) in (None, arguments.backend):
            test = failing_test(arguments.backend, number, file, guard, without)
            missed += not test
            print(
                f"{number:>2}  {file}: {guard.strip()}\n    {f'caught by {test}' if test else 'MISSED'}",
                flush=True,
            )
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()

"""The processor time that the built-in reader adds to an ingest.

    python benchmarks/reader.py CHATS.json

The file has cases as `conversation.py` reads them. Two stores take the same turns in alternating batches.
"""

import argparse
import json
import time
from pathlib import Path

import memvouch

BATCH = 6


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("chats", type=Path)
    options.add_argument("--turns", type=int, default=300)
    chosen = options.parse_args()
    cases = json.loads(chosen.chats.read_bytes())
    turns = [turn for case in cases for conversation in case["conversations"] for turn in conversation]
    spent = dict.fromkeys((None, "built-in"), 0.0)
    stores = {reader: memvouch.open(":memory:", reader=reader) for reader in spent}
    for start in range(0, BATCH + chosen.turns, BATCH):
        for reader, store in stores.items():
            began = time.process_time()
            with store.run("assistant", scope={"user": "u"}) as run:
                run.ingest(turns[start : start + BATCH])
            # The first batch loads the models.
            spent[reader] += time.process_time() - began if start else 0
    for store in stores.values():
        store.close()
    without, added = spent[None], spent["built-in"] - spent[None]
    print(
        f"A turn takes {1000 * without / chosen.turns:.1f} ms without the reader, which adds {added / without:.0%}."
    )


if __name__ == "__main__":
    main()

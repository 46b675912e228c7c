"""Real conversation: LoCoMo's turns and questions with MiniLM's vectors, made once and looked up by every contender."""

import json
import random
import sys
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
from corpus import Notes

_SESSION_APART = timedelta(hours=4)


def prepare(locomo: Path, folder: Path) -> None:
    import memvouch

    sys.path.append(str(Path(__file__).parents[1]))
    from locomo_data import read_conversations

    turns, questions, sessions = [], [], 0
    for conversation in read_conversations(locomo):
        places = {turn.id: len(turns) + at for at, turn in enumerate(conversation.turns)}
        questions += [(min(map(places.get, one.evidence)), one.text) for one in conversation.questions]
        for session in conversation.sessions:
            turns += [(sessions, turn.speaker, turn.text.strip()) for turn in session]
            sessions += 1
    texts = sorted({one[-1] for one in (*turns, *questions)})
    np.save(folder / "talk.npy", memvouch.OnnxEmbedder()(texts))
    (folder / "talk.json").write_text(json.dumps({"turns": turns, "questions": questions, "texts": texts}))


class Talk(Notes):
    """The turns in their order, said again as often as it takes to fill the store. Two people speak, by name."""

    label = "turns"
    folder = Path()

    @cached_property
    def _talk(self):
        return json.loads((self.folder / "talk.json").read_bytes())

    @cached_property
    def embed(self):
        vectors, rows = np.load(self.folder / "talk.npy"), {t: n for n, t in enumerate(self._talk["texts"])}

        def embed(texts):
            return vectors[[rows.get(text, 0) for text in texts]]

        embed.name = "Xenova/all-MiniLM-L6-v2"
        return embed

    def batches(self):
        turns, each = self._talk["turns"], self.notes // self.scopes
        start = datetime.now(UTC) - _SESSION_APART * (turns[-1][0] + 2)

        def message(number):
            session, speaker, text = turns[number % len(turns)]
            at = start + session * _SESSION_APART + timedelta(seconds=number // len(turns))
            return {"role": "user", "name": speaker, "content": text, "at": at.isoformat()}

        for (scope, _, _), numbers in groupby(
            range(self.notes), lambda n: (n // each, n // len(turns), n % len(turns) // 1000)
        ):
            yield f"u{scope}", list(map(message, numbers))

    def queries(self, count, scopes=None, seed=0):
        """Each is one of LoCoMo's questions, about a turn that the scope has."""
        chance, each, lap = random.Random(seed), self.notes // self.scopes, len(self._talk["turns"])
        while count:
            scope, (turn, text) = (
                chance.randrange(scopes or self.scopes),
                chance.choice(self._talk["questions"]),
            )
            if (turn - scope * each) % lap < each:
                count -= 1
                yield f"u{scope}", text

"""Train the built-in reader's network on the marked lines of this folder.

    python -m training.assertions.train --validate --out /tmp/network.onnx   # figures on one line in ten
    python -m training.assertions.train                                      # the shipped weights, on all

Needs the `training` dependency group.
"""

import argparse
import io
import random
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from msgspec.structs import replace
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from memvouch.inference.embedding import OnnxEmbedder
from memvouch.understanding.assertions import network
from memvouch.understanding.assertions.network import ACTS, ATTRIBUTES, Encoder
from memvouch.understanding.assertions.reader import AssertionReader
from memvouch.understanding.assertions.words import (
    HASHED_ROWS,
    HASHES_PER_WORD,
    SPELLING_HASHES,
    Word,
    hashes_of,
    words_of,
)
from training.assertions.generation import patterned
from training.assertions.lines import Line, Part, Variations, read_lines
from training.assertions.validation import change_of, holds_of, report

DEPTH = 384
WIDTH = 192
HIDDEN = 112
SPELLING = 48
WORDS_PER_BATCH = 640


class Head(nn.Module):
    """Two bidirectional LSTM layers over MiniLM's states and the spelling of each word."""

    def __init__(self) -> None:
        super().__init__()
        self.spelling = nn.Embedding(HASHED_ROWS, SPELLING)
        nn.init.normal_(self.spelling.weight, std=0.02)
        self.from_spelling = nn.Linear(SPELLING, WIDTH, bias=False)
        self.from_states = nn.Linear(3 * DEPTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.first = nn.LSTM(WIDTH, HIDDEN, batch_first=True, bidirectional=True)
        self.second = nn.LSTM(2 * HIDDEN, HIDDEN, batch_first=True, bidirectional=True)
        self.own = nn.Linear(2 * HIDDEN + WIDTH, network.WORD_COLUMNS)
        self.peak = nn.Linear(2 * HIDDEN, network.SENTENCE_COLUMNS)
        self.mean = nn.Linear(DEPTH, network.SENTENCE_COLUMNS)
        nn.init.constant_(self.peak.bias, -3)

    def forward(self, states: Tensor, hashes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states = self._dropped(states, 0.2)
        spelling = self.spelling(hashes)
        if self.training:
            spelling = spelling * (torch.rand(*hashes.shape, 1) > 0.15)
        words = self.norm(self.from_states(states) + self.from_spelling(spelling.sum(2)))
        words = self._dropped(words, 0.15)
        first = self._dropped(self.first(words)[0], 0.2)
        both = first + self._dropped(self.second(first)[0], 0.2)
        return self.own(torch.cat([both, words], -1)), self.peak(both), self.mean(states[..., -DEPTH:])

    def _dropped(self, values: Tensor, share: float) -> Tensor:
        """Drop the same features from every word of a text."""
        if not self.training:
            return values
        return values * ((torch.rand(len(values), 1, values.shape[2]) > share) / (1 - share))


@dataclass
class Example:
    states: Tensor
    hashes: list[Tensor]
    """As it was written, and as it might be: in lower case, and handed over as a note."""
    tags: Tensor
    values: list[tuple[int, int, list[int]]]
    """Each value's first word and end, and its attribute, holds, change, denial and owner."""
    lines: list[tuple[int, int, Tensor]]


def example_of(lines: list[Line], encoder: Encoder) -> Example:
    text, places, bounds = "", [], []
    for line in lines:
        text += " " if text and line.language != "zh" else ""
        start = len(text)
        for part in line.parts:
            places.append((len(text), len(text := text + part.text), part))
        bounds.append((start, len(text), line))
    words = words_of(text)

    def among(start: int, end: int) -> tuple[int, int]:
        inside = [at for at, word in enumerate(words) if word.start < end and word.end > start]
        return inside[0], inside[-1] + 1

    tags, values = torch.zeros(len(words), dtype=torch.long), []
    for start, end, part in places:
        if part.kind:
            first, stop = among(start, end)
            tags[first:stop] = 2 + 2 * network.MARKS.index(part.kind)
            tags[first] -= 1
            values += [(first, stop, _value_labels(part))] if part.kind == "value" else []
    voice = lines[0].voice
    as_note = voice == "person" and not any(line.acts for line in lines)
    lower: list[Word] = [replace(word, text=word.text.lower()) for word in words]
    forms = [(words, voice), (lower, voice), (words, "note" if as_note else voice)]
    return Example(
        torch.from_numpy(encoder.states(words)).half(),
        [torch.tensor(hashes_of(*form)) for form in forms],
        tags,
        values,
        [(*among(start, end), _line_labels(line)) for start, end, line in bounds],
    )


def _value_labels(part: Part) -> list[int]:
    holds, change = network.HOLDS.index(holds_of(part)), network.CHANGES.index(change_of(part))
    return [ATTRIBUTES.index(part.attribute), holds, change, "not" in part.flags, "other" in part.flags]


def _line_labels(line: Line) -> Tensor:
    stated = {value.attribute for value in line.values if value.flags <= {"new", "also"}}
    chosen = [*(name in line.acts for name in (*ACTS, *ATTRIBUTES)), *(name in stated for name in ATTRIBUTES)]
    return torch.tensor(chosen, dtype=torch.float)


def rounds_of(lines: list[Line], varied: int, encoder: Encoder, chance: random.Random) -> list[list[Example]]:
    """Encode the lines as written, then `varied` times over, each time with fresh lines from the patterns."""
    variations = Variations(lines, chance)
    texts = [[[line] for line in lines + patterned(lines, chance)]]
    texts += [variations.texts(lines + patterned(lines, chance)) for _ in range(varied)]
    return [[example_of(text, encoder) for text in some] for some in texts]


def batches_of(examples: list[Example], chance: random.Random) -> list[list[Example]]:
    """Group texts of nearly one length, so that little is padding."""
    batches: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda example: len(example.tags) + 2 * chance.random()):
        if len(batches[-1]) * len(example.tags) >= WORDS_PER_BATCH:
            batches.append([])
        batches[-1].append(example)
    return chance.sample(batches, len(batches))


def loss_of(head: Head, batch: list[Example], chance: random.Random) -> Tensor:
    def padded(rows: list[Tensor], value: int = 0) -> Tensor:
        return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=value)

    tags = padded([one.tags for one in batch], -100)
    states = padded([one.states for one in batch]).float()
    hashes = padded([chance.choices(one.hashes, (4, 1, 1))[0] for one in batch])
    # A word that was never seen has the rows of others, so any word may, and the values of a text together.
    unseen = ((tags == 1) | (tags == 2)) & (torch.rand(len(batch), 1) < 0.3) | (torch.rand(tags.shape) < 0.06)
    hashes[..., :SPELLING_HASHES][unseen] = torch.randint(HASHED_ROWS, (int(unseen.sum()), SPELLING_HASHES))
    states[torch.rand(tags.shape) < 0.03] = 0
    own, peak, mean = head(states, hashes)
    loss = 0.6 * functional.cross_entropy(
        own[..., network.TAG].flatten(0, 1), tags.flatten(), reduction="sum"
    )

    def spans(name: str) -> tuple[Tensor, Tensor, list]:
        rows, starts, ends, labels = zip(
            *((row, *span) for row, one in enumerate(batch) for span in getattr(one, name)), strict=True
        )
        places = torch.arange(own.shape[1])
        inside = (places >= torch.tensor(starts)[:, None]) & (places < torch.tensor(ends)[:, None])
        return torch.tensor(rows), inside[..., None], list(labels)

    if any(one.values for one in batch):
        rows, inside, labels = spans("values")
        scores, wanted = (own[rows] * inside).sum(1) / inside.sum(1), torch.tensor(labels)
        for at, columns in enumerate((network.ATTRIBUTE, network.HOLD, network.CHANGE)):
            loss += functional.cross_entropy(
                scores[:, columns], wanted[:, at], reduction="sum", label_smoothing=0.02
            )
        loss += _binary(scores[:, network.DENIED_AND_OTHER], wanted[:, 3:].float()).sum()
    rows, inside, labels = spans("lines")
    scores = peak[rows].masked_fill(~inside, -1e4).max(1).values + (mean[rows] * inside).sum(1) / inside.sum(
        1
    )
    wanted = torch.stack(labels)
    weights = torch.ones_like(wanted)
    # What a line asks about is known only where it asks, or asks to forget.
    weights[:, 2 : network.ABOUT.stop] = wanted[:, :2].amax(1, keepdim=True)
    weights[:, network.STATES] = 0.5
    about = wanted[:, network.ABOUT] / wanted[:, network.ABOUT].sum(1, keepdim=True).clamp(min=1)
    loss += functional.cross_entropy(scores[:, network.ABOUT], about, reduction="sum")
    return (loss + (_binary(scores, wanted) * weights * (1 + wanted)).sum()) / WORDS_PER_BATCH


def _binary(scores: Tensor, wanted: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(scores, wanted, reduction="none")


def train(rounds: list[list[Example]], epochs: int, chance: random.Random) -> Head:
    """Train for some epochs, each on one of the `rounds` of examples in turn."""
    head = Head()
    batches = [batches_of(rounds[epoch % len(rounds)], chance) for epoch in reversed(range(epochs))]
    fast = [head.spelling.weight, head.mean.weight]
    rest = [weights for weights in head.parameters() if all(weights is not one for one in fast)]
    optimiser = torch.optim.AdamW(
        [{"params": fast}, {"params": rest}], weight_decay=0.05, betas=(0.9, 0.98), fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [5e-3, 3e-3],
        sum(map(len, batches)),
        pct_start=0.08,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for epoch, some in enumerate(batches, 1):
        total = 0.0
        for batch in some:
            optimiser.zero_grad()
            loss = loss_of(head, batch, chance)
            loss.backward()
            nn.utils.clip_grad_norm_(head.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / len(some):.4f}, {time.process_time():.0f} s", flush=True)
    return head.eval()


def export(head: Head, path: Path) -> None:
    """Write the network as ONNX, with its large weights in half precision."""
    written = io.BytesIO()
    inputs, outputs = ["states", "hashes"], ["own", "peak", "mean"]
    torch.onnx.export(
        head,
        (torch.zeros(1, 3, 3 * DEPTH), torch.zeros(1, 3, HASHES_PER_WORD, dtype=torch.long)),
        written,
        input_names=inputs,
        output_names=outputs,
        dynamic_axes={name: {1: "words"} for name in inputs + outputs},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(written.getvalue())
    for weights in model.graph.initializer:
        if (array := numpy_helper.to_array(weights)).dtype == np.float32 and array.size > 1000:
            name = weights.name
            weights.CopyFrom(numpy_helper.from_array(array.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(
                0, onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            )
    onnx.helper.set_model_props(model, {"attributes": " ".join(ATTRIBUTES)})
    onnx.save(model, path)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument(
        "--validate", action="store_true", help="keep one line in ten out, and report on those"
    )
    options.add_argument("--epochs", type=int, default=16)
    options.add_argument("--variations", type=int, default=3, help="varied copies of each line")
    options.add_argument("--out", type=Path, default=network.WEIGHTS)
    chosen = options.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    chance = random.Random(0)
    minilm = OnnxEmbedder().minilm
    every = read_lines()
    lines = [line for line in every if not (chosen.validate and line.held_out)]
    rounds = rounds_of(lines, chosen.variations, Encoder(minilm), chance)
    print(f"{len(lines)} lines encoded, {time.process_time():.0f} s", flush=True)
    export(train(rounds, chosen.epochs, chance), chosen.out)
    if chosen.validate:
        report(AssertionReader(minilm, chosen.out), [line for line in every if line.held_out])


if __name__ == "__main__":
    main()

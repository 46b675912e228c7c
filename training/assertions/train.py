"""Train the built-in reader's network on the marked lines of this folder.

    python -m training.assertions.train

One line in twenty is kept out, and reported on at the end. Needs the `training` dependency group.
"""

import argparse
import random
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from msgspec.structs import replace
from torch import Tensor, nn
from torch.nn import functional

from memvouch.inference.embedding import OnnxEmbedder
from memvouch.understanding.assertions import network
from memvouch.understanding.assertions.network import ACTS, ATTRIBUTES, Encoder
from memvouch.understanding.assertions.reader import AssertionReader
from memvouch.understanding.assertions.words import HASHED_ROWS, SPELLING_HASHES, Word, hashes_of, words_of
from training.assertions.generation import patterned
from training.assertions.head import Plain, Tuned, as_onnx, export
from training.assertions.lines import Line, Part, Variations, read_lines
from training.assertions.validation import change_of, holds_of, report

WORDS_PER_BATCH = 480
PATTERNED_SHARE = 0.45
"""Of the lines that the patterns write, those that a round takes. They are soon learned."""
SPELLING_RATE, TUNING_RATE, OTHER_RATE = 4e-3, 4e-4, 2e-3
WARMING = 0.04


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


def round_of(lines: list[Line], encoder: Encoder, chance: random.Random, *, varied: bool) -> list[Example]:
    """Encode the lines, as written or varied, with fresh ones from the patterns."""
    every = lines + [line for line in patterned(lines, chance) if chance.random() < PATTERNED_SHARE]
    texts = Variations(lines, chance).texts(every) if varied else [[line] for line in every]
    return [example_of(text, encoder) for text in texts]


def batches_of(examples: list[Example], chance: random.Random) -> list[list[Example]]:
    """Group texts of nearly one length, so that little is padding."""
    batches: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda example: len(example.tags) + 2 * chance.random()):
        if len(batches[-1]) * len(example.tags) >= WORDS_PER_BATCH:
            batches.append([])
        batches[-1].append(example)
    return chance.sample(batches, len(batches))


def loss_of(head: nn.Module, batch: list[Example], chance: random.Random) -> Tensor:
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
    loss = 0.8 * functional.cross_entropy(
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


def steps_of(rounds: list[list[Example]], epochs: int, chance: random.Random) -> Iterator[tuple[float, list]]:
    """Yield each batch with the share of the training that is done. The last epoch is on the first round."""
    for epoch in range(epochs):
        batches = batches_of(rounds[(epochs - 1 - epoch) % len(rounds)], chance)
        yield from (((epoch + at / len(batches)) / epochs, batch) for at, batch in enumerate(batches))
        print(f"epoch {epoch + 1}: {time.process_time():.0f} s", flush=True)


def train(head: nn.Module, steps: Iterable[tuple[float, list[Example]]], chance: random.Random) -> nn.Module:
    spelling = [head.spelling.weight]
    tuned = [head.edges, *head.layers.parameters()] if isinstance(head, Tuned) else []
    other = [weights for weights in head.parameters() if all(weights is not one for one in spelling + tuned)]
    groups = [{"params": weights} for weights in (spelling, tuned, other)]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, betas=(0.9, 0.98), fused=True)
    for done, batch in steps:
        for group, rate in zip(optimiser.param_groups, (SPELLING_RATE, TUNING_RATE, OTHER_RATE), strict=True):
            group["lr"] = rate * min(done / WARMING, (1 - done) / (1 - WARMING))
        optimiser.zero_grad()
        loss_of(head.train(), batch, chance).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 1.0)
        optimiser.step()
    return head.eval()


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--epochs", type=int, default=6, help="of the tuned network")
    options.add_argument("--plain-epochs", type=int, default=16)
    options.add_argument("--variations", type=int, default=2, help="varied copies of each line")
    options.add_argument("--out", type=Path, default=network.WEIGHTS)
    chosen = options.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    chance, minilm, every = random.Random(0), OnnxEmbedder().minilm, read_lines()
    lines, encoder = [line for line in every if not line.held_out], Encoder(minilm)
    rounds = [round_of(lines, encoder, chance, varied=at > 0) for at in range(1 + chosen.variations)]
    edges = minilm.pass_over("I think we should talk about the plan for next week.").layers[-1][[0, -1]]
    tuned = train(Tuned(torch.from_numpy(edges)), steps_of(rounds, chosen.epochs, chance), chance)
    plain = train(Plain(), steps_of(rounds, chosen.plain_epochs, chance), chance)
    export(as_onnx(tuned), as_onnx(plain), chosen.out)
    report(AssertionReader(minilm, chosen.out), [line for line in every if line.held_out])


if __name__ == "__main__":
    main()

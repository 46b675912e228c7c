"""Train the built-in reader's network on the marked lines of this folder.

    python -m training.assertions.train

One line or block in twenty is kept out, and reported on at the end. Needs the `training` dependency group.
"""

import argparse
import random
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from memvouch.inference.embedding import OnnxEmbedder
from memvouch.understanding.assertions import network
from memvouch.understanding.assertions.network import ACTS, Encoder
from memvouch.understanding.assertions.reader import AssertionReader
from memvouch.understanding.assertions.words import HASHED_ROWS, SPELLING_HASHES
from training.assertions.batches import WORDS_PER_BATCH, Batch, Round, batches_of
from training.assertions.examples import Example, block_of, example_of
from training.assertions.generation import patterned
from training.assertions.head import DEPTH, Head, export
from training.assertions.lines import Line, Variations, read_blocks, read_lines
from training.assertions.matters import loss_of_matters
from training.assertions.validation import report

PATTERNED_SHARE = 0.3
"""Of the lines that the patterns write, those that a round takes. They are soon learned."""
SPELLING_RATE, TUNING_RATE, OTHER_RATE = 4e-3, 4e-4, 2e-3
WARMING = 0.04


def round_of(lines: list[Line], blocks: list[list[Line]], encoder: Encoder, number: int) -> Round:
    """Encode the lines, with fresh ones from the patterns. All rounds but the first vary them."""
    chance = random.Random(number)
    every = lines + [line for line in patterned(lines, chance) if chance.random() < PATTERNED_SHARE]
    variations = Variations(lines, chance)
    every += variations.joined(lines)
    texts = variations.texts(every) if number else [[line] for line in every]
    encoded = []
    for block in blocks:
        # So a block is varied alike, whatever is added before it.
        chance.seed(f"{number} {block[0].text}")
        encoded.append(block_of(variations.block(block) if number else [[line] for line in block], encoder))
    return Round([example_of(text, encoder) for text in texts], encoded)


def read(head: Head, batch: list[Example], chance: random.Random) -> tuple[Tensor, Tensor, Tensor]:
    """Return the loss on the marks of some texts, and the matter and the weights of each of their sentences."""

    def padded(rows: list[Tensor], value: int = 0) -> Tensor:
        return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=value)

    tags = padded([one.tags for one in batch], -100)
    states = padded([one.states for one in batch]).float()
    hashes = padded([chance.choices(one.hashes, (4, 1, 1))[0] for one in batch])
    # A word that was never seen has the rows of others, so any word may, and the values of a text together.
    unseen = ((tags == 1) | (tags == 2)) & (torch.rand(len(batch), 1) < 0.3) | (torch.rand(tags.shape) < 0.06)
    hashes[..., :SPELLING_HASHES][unseen] = torch.randint(HASHED_ROWS, (int(unseen.sum()), SPELLING_HASHES))
    states[torch.rand(tags.shape) < 0.03] = 0
    own, peak, mean, stated = head(states, hashes)
    loss = 0.8 * functional.cross_entropy(
        own[..., network.TAG].flatten(0, 1), tags.flatten(), reduction="sum"
    )

    def spans(of_texts: list[list]) -> tuple[Tensor, Tensor, list]:
        rows, starts, ends, labels = zip(
            *((row, *span) for row, own in enumerate(of_texts) for span in own), strict=True
        )
        places = torch.arange(own.shape[1])
        inside = (places >= torch.tensor(starts)[:, None]) & (places < torch.tensor(ends)[:, None])
        return torch.tensor(rows), inside[..., None], list(labels)

    if any(one.values for one in batch):
        rows, inside, labels = spans([one.values for one in batch])
        scores, wanted = (own[rows] * inside).sum(1) / inside.sum(1), torch.tensor(labels)
        for at, columns in enumerate((network.ATTRIBUTE, network.HOLD, network.CHANGE)):
            loss += functional.cross_entropy(
                scores[:, columns], wanted[:, at], reduction="sum", label_smoothing=0.02
            )
        loss += _binary(scores[:, network.DENIED_AND_OTHER], wanted[:, 3:].float()).sum()
    rows, inside, labels = spans([one.lines for one in batch])
    scores = peak[rows].masked_fill(~inside, -1e4).max(1).values + (mean[rows] * inside).sum(1) / inside.sum(
        1
    )
    wanted = torch.stack(labels)
    weights = torch.ones_like(wanted)
    # What a line asks about is known only where it asks, or asks to forget.
    weights[:, 2 : network.ABOUT.stop] = wanted[:, :2].amax(1, keepdim=True)
    weights[:, ACTS.index("tell")] = 1
    weights[:, network.STATES] = 0.5
    about = wanted[:, network.ABOUT] / wanted[:, network.ABOUT].sum(1, keepdim=True).clamp(min=1)
    loss += functional.cross_entropy(scores[:, network.ABOUT], about, reduction="sum")
    loss += (_binary(scores, wanted) * weights * (1 + wanted)).sum()
    rows, inside, _ = spans(
        [[(one.words.start, one.words.stop, None) for one in text.sentences] for text in batch]
    )
    words = stated[rows]

    def pooled(shares: slice, columns: slice) -> Tensor:
        return (words[..., shares].masked_fill(~inside, -1e4).softmax(1) * words[..., columns]).sum(1)

    return loss, pooled(network.MATTER_SHARE, network.MATTER), pooled(network.WEIGHT_SHARE, network.ROLES)


def _binary(scores: Tensor, wanted: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(scores, wanted, reduction="none")


def steps_of(rounds: list[Round], epochs: int, chance: random.Random) -> Iterator[tuple[float, Batch]]:
    """Yield each batch with the share of the training that is done. The last epoch is on the first round."""
    for epoch in range(epochs):
        batches = batches_of(rounds[(epochs - 1 - epoch) % len(rounds)], chance)
        yield from (((epoch + at / len(batches)) / epochs, batch) for at, batch in enumerate(batches))
        print(f"epoch {epoch + 1}: {time.process_time():.0f} s", flush=True)


def train(head: Head, steps: Iterable[tuple[float, Batch]], chance: random.Random) -> Head:
    spelling = [head.spelling.weight]
    tuned = [head.edges, *head.layers.parameters(), *head.matter.parameters(), head.roles.weight]
    other = [weights for weights in head.parameters() if all(weights is not one for one in spelling + tuned)]
    groups = [{"params": weights} for weights in (spelling, tuned, other)]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, betas=(0.9, 0.98), fused=True)
    for done, batch in steps:
        for group, rate in zip(optimiser.param_groups, (SPELLING_RATE, TUNING_RATE, OTHER_RATE), strict=True):
            group["lr"] = rate * min(done / WARMING, (1 - done) / (1 - WARMING))
        optimiser.zero_grad()
        losses, *stated = zip(*(read(head.train(), group, chance) for group in batch), strict=True)
        sentences = [one for group in batch for text in group for one in text.sentences]
        loss = sum(losses) + loss_of_matters(sentences, *map(torch.cat, stated), chance)
        (loss / WORDS_PER_BATCH).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 1.0)
        optimiser.step()
    return head.eval()


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--epochs", type=int, default=7)
    options.add_argument("--variations", type=int, default=2, help="varied copies of each line")
    options.add_argument("--out", type=Path, default=network.WEIGHTS)
    chosen = options.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    chance, minilm, lines, blocks = random.Random(0), OnnxEmbedder().minilm, read_lines(), read_blocks()
    seen = [line for line in lines if not line.held_out], [one for one in blocks if not one[0].held_out]
    rounds = [round_of(*seen, Encoder(minilm), number) for number in range(1 + chosen.variations)]
    edges = minilm.pass_over("I think we should talk about the plan for next week.").layers[-1][[0, -1]]
    english = [
        text for block in rounds[0].blocks for text in block if text.sentences[0].line.language == "en"
    ]
    head = Head(
        torch.from_numpy(edges), torch.stack([text.states[:, -DEPTH:].float().mean(0) for text in english])
    )
    export(train(head, steps_of(rounds, chosen.epochs, chance), chance), chosen.out)
    unseen = [line for line in lines if line.held_out], [one for one in blocks if one[0].held_out]
    report(AssertionReader(minilm, chosen.out), *unseen)


if __name__ == "__main__":
    main()

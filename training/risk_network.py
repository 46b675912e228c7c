"""Fine-tunes three layers of a pretrained model into one of the networks of `understanding.risk.network`."""

import random
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from memvouch.understanding.risk.network import States
from memvouch.understanding.risk.weights import Questions

LAYERS, WIDTH, HEADS, BATCH, EPOCHS = 3, 384, 12, 32, 3
RATE, RATE_OF_ANSWERS = 2e-4, 2e-3
SMOOTHING = 0.005
"""Some labels are wrong, and a network that never doubts cannot be weighed against the linear scores."""
UNASKED = -1.0
HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
_PRETRAINED_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "second_norm": "output.LayerNorm",
}


class Lesson(NamedTuple):
    states: States
    answers: list[float]
    """One, zero or `UNASKED` for each question."""
    turns: float
    """How often it is shown in an epoch, on average."""


class Layer(nn.Module):
    """One of BERT's layers, which works out only the rows that are asked for."""

    def __init__(self, weights: str, number: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.widen, self.narrow = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH, 1e-12), nn.LayerNorm(WIDTH, 1e-12)
        with safe_open(weights, "pt") as file:
            self.load_state_dict(
                {
                    f"{ours}.{part}": file.get_tensor(f"encoder.layer.{number}.{theirs}.{part}")
                    for ours, theirs in _PRETRAINED_NAMES.items()
                    for part in ("weight", "bias")
                }
            )

    def forward(self, rows: Tensor, tokens: Tensor) -> Tensor:
        query, key, value = (
            one.reshape(one.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2)
            for one in (self.query(rows), self.key(tokens), self.value(tokens))
        )
        shares = (query @ key.transpose(2, 3) * (WIDTH // HEADS) ** -0.5).softmax(-1)
        rows = self.first_norm(rows + self.mix((shares @ value).transpose(1, 2).flatten(2)))
        return self.second_norm(rows + self.narrow(functional.gelu(self.widen(rows))))


class Network(nn.Module):
    def __init__(self, model: str, first_layer: int) -> None:
        super().__init__()
        weights = hf_hub_download(model, "model.safetensors")
        self.layers = nn.ModuleList(Layer(weights, first_layer + at) for at in range(LAYERS))
        self.answer = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * WIDTH, len(Questions._fields)))

    def forward(self, tokens: Tensor, sentence: Tensor) -> Tensor:
        *lower, upper = self.layers
        for layer in lower:
            tokens = layer(tokens, tokens)
        summary = upper(tokens.mean(1, keepdim=True), tokens)[:, 0]
        return self.answer(torch.cat([summary, sentence], 1))


def batches_of(lessons: Sequence[Lesson], chance: random.Random) -> list[list[Lesson]]:
    """Deal one epoch. A batch has texts of one length, so nothing is padded."""
    by_length: dict[int, list[Lesson]] = {}
    for lesson in chance.sample(lessons, len(lessons)):
        by_length.setdefault(len(lesson.states.tokens), []).extend(
            [lesson] * int(lesson.turns + chance.random())
        )
    batches = [group[at : at + BATCH] for group in by_length.values() for at in range(0, len(group), BATCH)]
    return chance.sample(batches, len(batches))


def train(network: Network, lessons: Sequence[Lesson]) -> None:
    chance = random.Random(0)
    batches = [batch for _ in range(EPOCHS) for batch in batches_of(lessons, chance)]
    every = torch.tensor([lesson.answers for batch in batches for lesson in batch])
    rarity = ((every == 0).sum(0) / (every == 1).sum(0)).sqrt()
    groups = [{"params": network.layers.parameters()}, {"params": network.answer.parameters()}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [RATE, RATE_OF_ANSWERS], len(batches), pct_start=0.08, anneal_strategy="linear"
    )
    for batch in batches:
        inputs = (
            np.stack(part, dtype=np.float32) for part in zip(*(one.states for one in batch), strict=True)
        )
        wanted = torch.tensor([lesson.answers for lesson in batch])
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            scores = network(*map(torch.from_numpy, inputs))
        loss = functional.binary_cross_entropy_with_logits(
            scores.float(),
            wanted.clamp(SMOOTHING, 1 - SMOOTHING),
            weight=(wanted != UNASKED) * torch.where(wanted == 1, rarity, 1),
            reduction="sum",
        )
        optimiser.zero_grad()
        (loss / BATCH).backward()
        optimiser.step()
        schedule.step()


def export(network: Network, path: Path) -> None:
    """Write the network as ONNX, with a byte for each weight."""
    with TemporaryDirectory() as folder:
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 3, WIDTH), torch.zeros(1, WIDTH)),
            exact := f"{folder}/exact.onnx",
            input_names=list(States._fields),
            dynamic_axes={"tokens": {1: "length"}},
            opset_version=17,
            dynamo=False,
        )
        # Processors without VNNI overflow on a full range.
        quantize_dynamic(exact, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)

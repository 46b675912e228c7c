"""The reader's network, and writing it as ONNX."""

import io
from pathlib import Path

import onnx
import torch
from huggingface_hub import hf_hub_download
from onnx.helper import set_model_props
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from memvouch.rules.statements import MATTER_WIDTH, ROLE_WIDTH
from memvouch.understanding.assertions import network
from memvouch.understanding.assertions.words import HASHED_ROWS, HASHES_PER_WORD

PRETRAINED = "sentence-transformers/all-MiniLM-L6-v2"
TUNED_LAYERS = (3, 4)
"""Those that follow the middle one of the three depths at which the reader sees MiniLM's states."""
DEPTH, HEADS = 384, 12
WIDTH, HIDDEN, SPELLING = 192, 112, 48
_INPUTS, _OUTPUTS = ["states", "hashes"], ["own", "peak", "mean", "stated"]
_HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
_PARTS = {
    "attended": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "second_norm": "output.LayerNorm",
}


def dropped(values: Tensor, share: float, training: bool) -> Tensor:
    """Drop the same features from every word of a text."""
    if not training:
        return values
    return values * ((torch.rand(len(values), 1, values.shape[2]) > share) / (1 - share))


class Linear(nn.Linear):
    """It trains in bfloat16 where the processor has that, which is quicker."""

    def forward(self, words: Tensor) -> Tensor:
        if not (self.training and _HAS_BFLOAT16):
            return super().forward(words)
        rows = words.flatten(0, -2).bfloat16()
        # A kernel is compiled for each new shape, which takes longer than to run it.
        padded = functional.pad(rows, (0, 0, 0, -len(rows) % 32))
        products = functional.linear(padded, self.weight.bfloat16())[: len(rows)]
        return (products + self.bias).unflatten(0, words.shape[:-1])


class Layer(nn.Module):
    """A copy of one of MiniLM's layers."""

    def __init__(self, pretrained: dict[str, Tensor], number: int) -> None:
        super().__init__()
        self.projections, self.attended = Linear(DEPTH, 3 * DEPTH), Linear(DEPTH, DEPTH)
        self.up, self.down = Linear(DEPTH, 4 * DEPTH), Linear(4 * DEPTH, DEPTH)
        self.first_norm, self.second_norm = nn.LayerNorm(DEPTH), nn.LayerNorm(DEPTH)
        prefix, weights = f"encoder.layer.{number}", {}
        for kind in ("weight", "bias"):
            weights |= {
                f"{ours}.{kind}": pretrained[f"{prefix}.{its}.{kind}"] for ours, its in _PARTS.items()
            }
            weights[f"projections.{kind}"] = torch.cat(
                [pretrained[f"{prefix}.attention.self.{name}.{kind}"] for name in ("query", "key", "value")]
            )
        self.load_state_dict(weights)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        split = self.projections(words).reshape(words.shape[0], -1, 3, HEADS, DEPTH // HEADS)
        queries, keys, values = split.permute(2, 0, 3, 1, 4).unbind()
        attention = (queries @ keys.transpose(2, 3) * (DEPTH // HEADS) ** -0.5 + mask).softmax(-1)
        attended = self.attended((attention @ values).transpose(1, 2).flatten(2))
        words = self.first_norm(words + dropped(attended, 0.1, self.training))
        widened = functional.gelu(self.up(words))
        return self.second_norm(words + dropped(self.down(widened), 0.1, self.training))


class Head(nn.Module):
    """Two of MiniLM's layers, tuned, and a bidirectional LSTM over their states and each word's spelling."""

    def __init__(self, edges: Tensor, meanings: Tensor) -> None:
        """`edges` are MiniLM's states for the start and the end of a text, which its attention expects.

        `meanings` are its vectors of many sentences. A matter starts as their principal components, so that it
        tells apart the subjects that no training line has.
        """
        super().__init__()
        pretrained = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        self.edges = nn.Parameter(edges)
        self.layers = nn.ModuleList(Layer(pretrained, number) for number in TUNED_LAYERS)
        self.spelling = nn.Embedding(HASHED_ROWS, SPELLING)
        nn.init.normal_(self.spelling.weight, std=0.02)
        self.spelling_to_layers = nn.Linear(SPELLING, DEPTH, bias=False)
        self.from_spelling = nn.Linear(SPELLING, WIDTH, bias=False)
        self.from_states = Linear(3 * DEPTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.lstm = nn.LSTM(WIDTH, HIDDEN, batch_first=True, bidirectional=True)
        self.own = nn.Linear(2 * HIDDEN + DEPTH, network.WORD_COLUMNS)
        self.peak = nn.Linear(2 * HIDDEN, network.SENTENCE_COLUMNS)
        self.mean = nn.Linear(2 * DEPTH, network.SENTENCE_COLUMNS)
        nn.init.constant_(self.peak.bias, -3)
        self.shares = nn.Linear(2 * HIDDEN + DEPTH, 2)
        self.roles = nn.Linear(2 * HIDDEN + DEPTH, 2 * ROLE_WIDTH)
        self.matter = nn.Linear(2 * HIDDEN + 2 * DEPTH, MATTER_WIDTH)
        components = torch.linalg.svd(meanings - meanings.mean(0), full_matrices=False).Vh[:MATTER_WIDTH]
        with torch.no_grad():
            self.shares.weight *= 0.1
            self.roles.weight *= 0.1
            # The first test starts as one of likeness alone.
            self.roles.bias[[1, ROLE_WIDTH + 1]] = 1
            self.matter.weight.zero_()[:, -DEPTH:] = components
            self.matter.bias[:] = -components @ meanings.mean(0)

    def forward(self, states: Tensor, hashes: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        training, spelling = self.training, _spelled(self.spelling, hashes)
        first, middle, last = states.split(DEPTH, -1)
        tuned = dropped(middle, 0.1, training) + 0.3 * self.spelling_to_layers(spelling)
        tuned = torch.cat([self.edges.expand(states.shape[0], 2, DEPTH), tuned], 1)
        # Only a batch has padding, whose hashes are zero.
        mask = functional.pad(-1e4 * (hashes[:, None, None, :, -1] == 0), (2, 0)) if training else 0
        for layer in self.layers:
            tuned = layer(tuned, mask)
        tuned, last = dropped(tuned[:, 2:], 0.1, training), dropped(last, 0.2, training)
        words = self.from_states(torch.cat([dropped(first, 0.2, training), tuned, last], -1))
        words = dropped(self.norm(words + self.from_spelling(spelling)), 0.15, training)
        read = dropped(self.lstm(words)[0], 0.2, training)
        both = torch.cat([read, tuned], -1)
        stated = [self.shares(both), self.matter(torch.cat([0.3 * both, last], -1)), self.roles(both)]
        return self.own(both), self.peak(read), self.mean(torch.cat([tuned, last], -1)), torch.cat(stated, -1)


def _spelled(table: nn.Embedding, hashes: Tensor) -> Tensor:
    rows = table(hashes)
    return (rows * (torch.rand(*hashes.shape, 1) > 0.15) if table.training else rows).sum(2)


def export(head: Head, path: Path) -> None:
    """Write the network as ONNX, with its weights in eight bits."""
    written = io.BytesIO()
    torch.onnx.export(
        head,
        (torch.zeros(1, 3, 3 * DEPTH), torch.zeros(1, 3, HASHES_PER_WORD, dtype=torch.long)),
        written,
        input_names=_INPUTS,
        output_names=_OUTPUTS,
        dynamic_axes={name: {1: "words"} for name in _INPUTS + _OUTPUTS},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(written.getvalue())
    set_model_props(model, {"attributes": " ".join(network.ATTRIBUTES)})
    # With all eight bits, sums overflow on processors that lack VNNI.
    quantize_dynamic(model, path, ["MatMul", "LSTM", "Gather"], per_channel=True, reduce_range=True)

"""ONNX Runtime, held to one thread. Field numbers are those of onnx.proto."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def session_of(model: Path | bytes) -> Any:
    """Load an ONNX model, to run on one thread."""
    # The runtime reports its use to its maker unless this is set before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime  # type: ignore[import-untyped, unused-ignore]

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # One short text gains little from more threads, and they would spin against the host's own.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def product(left: Floats, right: Floats) -> Floats:
    """Give `left @ right`. numpy would share the work among threads, and on a busy machine wait for each."""
    feed = {"a": np.ascontiguousarray(left, np.float32), "b": np.ascontiguousarray(right, np.float32)}
    result: Floats = _multiplier().run(None, feed)[0]
    return result


def with_outputs(model: bytes, names: Sequence[str]) -> bytes:
    """Make inner values of a model its outputs too, where it has them.

    Protocol buffers merge when they are joined, so appending `graph.output.name` needs no library that can parse
    a model.
    """
    present = [name.encode() for name in names if name.encode() in model]
    return b"".join([model, *(_field(7, _field(12, _field(1, name))) for name in present)])


@cache
def _multiplier() -> Any:
    """Load a graph of one MatMul, for floats of any shape."""
    ir_version_8, opset_17 = b"\x08\x08", _field(8, b"\x10\x11")
    of_floats = _field(2, _field(1, b"\x08\x01"))
    node = _field(1, _field(1, b"a") + _field(1, b"b") + _field(2, b"c") + _field(4, b"MatMul"))
    inputs = b"".join(_field(11, _field(1, name) + of_floats) for name in (b"a", b"b"))
    graph = node + _field(2, b"product") + inputs + _field(12, _field(1, b"c") + of_floats)
    return session_of(ir_version_8 + opset_17 + _field(7, graph))


def _field(number: int, content: bytes) -> bytes:
    """The content has fewer than 128 bytes."""
    return bytes([number << 3 | 2, len(content)]) + content

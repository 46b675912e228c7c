"""A scope's index as the bytes of a file, which loads in a tenth of the time that its rows take.

The file is a checksum, a line of JSON, the index's small parts in MessagePack, and then its arrays as they lie in
memory. It is used only by the code that wrote it, for the history that it was written in, and only if it is whole.
"""

import logging
import os
import sys
import time
import zlib
from collections.abc import Callable, Collection, Mapping
from functools import cache, reduce
from io import BufferedReader
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from memvouch.model.ledger import Checkpoint
from memvouch.search.vectors import zeros

log = logging.getLogger("memvouch")

T = TypeVar("T")
Arrays = Mapping[str, NDArray[Any]]

_SHAPING_PACKAGES = ("model", "rules", "search", "storage", "text")
_LONGEST_LABEL = 1 << 16
_READ_AT_ONCE = 1 << 18
"""Little enough to be in the processor's cache still when it is checked."""
_ROOM_TO_GROW = 1.25
_IMPORTED_AT = time.time()


class Moment(Struct, frozen=True):
    """A point in the history of one tenant."""

    epoch: str
    ledger: Checkpoint


class _Label(Struct, frozen=True):
    code: int
    name: str
    moment: Moment
    state_bytes: int
    arrays: dict[str, tuple[str, tuple[int, ...]]]
    checksum: int


def parts_of(name: str, moment: Moment, state: Struct, arrays: Arrays) -> list[Any]:
    body: list[Any] = [msgspec.msgpack.encode(state), *map(_bytes_of, arrays.values())]
    layout = {key: (array.dtype.str, array.shape) for key, array in arrays.items()}
    checksum = reduce(lambda so_far, part: zlib.crc32(part, so_far), body, 0)
    label = msgspec.json.encode(_Label(_code(), name, moment, len(body[0]), layout, checksum)) + b"\n"
    return [zlib.crc32(label).to_bytes(4), label, *body]


def read(
    path: Path, shape: type[T], growing: Collection[str], has_happened: Callable[[Moment], bool]
) -> tuple[T, Arrays] | None:
    """Give None unless the file can be used. The arrays named in `growing` get more rows, which are zero."""
    try:
        with path.open("rb") as file:
            checksum, line = file.read(4), file.readline(_LONGEST_LABEL)
            if zlib.crc32(line).to_bytes(4) != checksum:
                raise ValueError("its label has changed")
            label = msgspec.json.decode(line, type=_Label)
            is_ours = (label.code, label.name) == (_code(), path.name) and has_happened(label.moment)
            return _body(file, label, shape, growing) if is_ours else None
    except FileNotFoundError:
        return None
    except (OSError, ValueError, msgspec.DecodeError) as error:
        log.info("%s cannot be read (%s), so its index is built from the store.", path, error)
        return None


def _body(file: BufferedReader, label: _Label, shape: type[T], growing: Collection[str]) -> tuple[T, Arrays]:
    state = file.read(label.state_bytes)
    checksum, arrays = zlib.crc32(state), {}
    for name, (dtype, (rows, *width)) in label.arrays.items():
        arrays[name] = zeros((int(rows * _ROOM_TO_GROW) if name in growing else rows, *width), dtype)
        space = _bytes_of(arrays[name][:rows])
        for start in range(0, len(space), _READ_AT_ONCE):
            file.readinto(part := space[start : start + _READ_AT_ONCE])
            checksum = zlib.crc32(part, checksum)
    if checksum != label.checksum:
        raise ValueError("its content has changed")
    return msgspec.msgpack.decode(state, type=shape), arrays


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


@cache
def _code() -> int:
    """A checksum of all the code that decides what an index holds, so that no version need be kept by hand."""
    root = Path(__file__).parents[1]
    files = sorted(file for package in _SHAPING_PACKAGES for file in (root / package).glob("*.py"))
    if any(file.stat().st_mtime > _IMPORTED_AT for file in files):
        # The package was upgraded under this process, so no other runs the same code.
        return int.from_bytes(os.urandom(4))
    return reduce(
        lambda so_far, file: zlib.crc32(file.read_bytes(), so_far), files, int(sys.byteorder == "big")
    )

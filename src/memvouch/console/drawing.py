"""The geometry of the pictures. The templates turn it into SVG."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple
from unicodedata import east_asian_width

from memvouch.model.overview import Lineage, Node
from memvouch.model.run import Funnel
from memvouch.model.vocabulary import Check
from memvouch.rules.rendering import visible

_BOX_WIDTH, _BOX_HEIGHT = 200, 72
_COLUMN, _ROW = _BOX_WIDTH + 40, _BOX_HEIGHT + 14
_LINE_CHARS = 26


class Stage(NamedTuple):
    """One check of a funnel. Widths are in percent."""

    check: Check
    dropped: int
    left: int
    left_width: float
    dropped_width: float


def funnel(counts: Funnel) -> list[Stage]:
    stages, left, scale = [], counts.candidates, 100 / (counts.candidates or 1)
    for check in Check:
        dropped = counts.withheld.get(check, 0)
        left -= dropped
        stages.append(
            Stage(check, dropped, left, round(max(0, left) * scale, 2), round(max(0, dropped) * scale, 2))
        )
    return stages


class Bar(NamedTuple):
    """In percent of the chart."""

    day: date
    value: float
    x: float
    width: float
    height: float


def bars(values: Sequence[tuple[date, float]]) -> list[Bar]:
    step, highest = 100 / len(values), max(value for _, value in values) or 1
    return [
        Bar(day, value, round((n + 0.14) * step, 2), round(0.72 * step, 2), round(100 * value / highest, 2))
        for n, (day, value) in enumerate(values)
    ]


class Box(NamedTuple):
    node: Node
    x: int
    y: int
    lines: list[str]
    width: int = _BOX_WIDTH
    height: int = _BOX_HEIGHT


class Graph(NamedTuple):
    boxes: list[Box]
    edges: list[str]
    width: int
    height: int
    more: bool


def graph(lineage: Lineage) -> Graph:
    """Sources on the left, and each record one column to the right of the last thing that it comes from."""
    columns: dict[int, list[Node]] = defaultdict(list)
    depths = _depths({node.id: node.sources for node in lineage.nodes})
    for node in lineage.nodes:
        columns[depths[node.id]].append(node)
    rows = max(map(len, columns.values()), default=0)
    boxes = {
        node.id: Box(
            node, 2 + depth * _COLUMN, 2 + (2 * row + rows - len(nodes)) * _ROW // 2, _lines(node.text)
        )
        for depth, nodes in sorted(columns.items())
        for row, node in enumerate(nodes)
    }
    edges = [_edge(boxes[source], box) for box in boxes.values() for source in box.node.sources]
    width = max((box.x + box.width for box in boxes.values()), default=0) + 2
    return Graph(list(boxes.values()), edges, width, rows * _ROW + 8, lineage.more)


def _depths(sources: dict[str, tuple[str, ...]]) -> dict[str, int]:
    try:
        order = list(TopologicalSorter(sources).static_order())
    except CycleError:
        # A memory can gain evidence that quotes it. Ids then give the order of writing.
        order = sorted(sources, key=lambda id: id.partition("_")[2])
    depths: dict[str, int] = {}
    for node_id in order:
        depths[node_id] = 1 + max((depths.get(source, -1) for source in sources[node_id]), default=-1)
    return depths


def _lines(text: str) -> list[str]:
    start = text[: 4 * _LINE_CHARS]
    chars = _LINE_CHARS // 2 if any(east_asian_width(letter) == "W" for letter in start) else _LINE_CHARS
    return textwrap.wrap(visible(start), chars, max_lines=2, placeholder="…")


def _edge(source: Box, target: Box) -> str:
    x1, y1 = source.x + source.width, source.y + source.height // 2
    x2, y2 = target.x - 2, target.y + target.height // 2
    if x2 - x1 > _COLUMN:
        # It passes under the boxes between them.
        below = max(y1, y2) + _ROW // 2
        down = f"M{x1} {y1}C{x1 + 22} {y1} {x1 + 10} {below} {x1 + 44} {below}"
        return f"{down}H{x2 - 44}C{x2 - 14} {below} {x2 - 30} {y2} {x2} {y2}"
    return f"M{x1} {y1}C{x1 + 22} {y1} {x2 - 22} {y2} {x2} {y2}"

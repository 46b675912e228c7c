"""Printing. Every string is shown as text: no markup is read, and no control character reaches the terminal.

Results go to standard output; progress and warnings go to standard error. Rich is imported only to draw.
"""

import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import click
import msgspec

from memvouch.cli.options import shared
from memvouch.rules.rendering import visible
from memvouch.storage.addresses import shown

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

T = TypeVar("T")


class Styled(NamedTuple):
    text: str
    style: str
    """A Rich style, such as "bold red"."""


Piece = str | int | Styled | None
Cell = Piece | list[Piece]

_PIPE_WIDTH = 100_000
_WORTH_A_BAR = 50
_EXCERPT_CHARS_A_LINE = 72
_ROOM_FOR_A_TABLE = 130
_STYLES = {
    **dict.fromkeys(("active", "holds", "ok"), "green"),
    **dict.fromkeys(
        ("pending", "approved", "due", "suspect", "forgotten", "instruction", "unknown"), "yellow"
    ),
    **dict.fromkeys(("rejected", "revoked", "retired", "weakening", "refuted"), "red"),
    **dict.fromkeys(("lapsed", "superseded", "erased", "none"), "dim"),
    "bypass": "bold red",
}
# JSON escapes the controls below U+0020, but a terminal also obeys these.
_UNESCAPED_CONTROLS = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def wants_json() -> bool:
    return shared().json


def print_json(value: object) -> None:
    """Structs, dicts, lists, enums and datetimes."""
    text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    click.echo(_UNESCAPED_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode())


def verbatim(document: str) -> None:
    """A file's text, in UTF-8 and unwrapped. Only a terminal gets its hidden characters written out."""
    click.echo((visible(document) if sys.stdout.isatty() else document).encode(), nl=False)


def emit(value: T, show: Callable[[T], object]) -> None:
    """A command's result: as JSON with `--json`, and otherwise as `show` draws it."""
    if wants_json():
        print_json(value)
    else:
        show(value)


def console(*, stderr: bool = False) -> "Console":
    """Lines are wrapped for a terminal, and left whole in a pipe, where a program may read them."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def text(cell: Cell) -> "Text":
    from rich.text import Text

    joined = Text()
    for piece in _pieces(cell):
        if isinstance(piece, Styled):
            joined.append(visible(piece.text), piece.style)
        elif piece is not None:
            joined.append(f"{piece:,}" if isinstance(piece, int) else visible(str(piece)))
    return joined


def say(*pieces: Piece, indent: int = 0) -> None:
    """One paragraph. Where it wraps, the indent is kept."""
    out = console()
    for line in text(list(pieces)).wrap(out, out.width - indent):
        line.rstrip()
        out.print(text(" " * indent) + line, soft_wrap=True)


def heading(title: str) -> None:
    say()
    say(Styled(title, "bold"))


def hint(message: str, *commands: str) -> None:
    """The next step. A command is never wrapped, so that it can be copied."""
    say(dim(message))
    for command in commands:
        console().print(text(Styled(f"  {command}", "cyan")), soft_wrap=True)


def warn(message: str) -> None:
    click.echo(f"Warning: {one_line(message)}", err=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[Cell]], *, wrap: Sequence[str] = ()) -> None:
    """Only the columns named in `wrap` (by default, the last) give way, so that ids stay whole."""
    from rich.table import Table

    grid = Table(box=None, pad_edge=False, header_style="dim", show_header=any(columns))
    for index, name in enumerate(columns):
        gives_way = name in wrap if wrap else index == len(columns) - 1
        grid.add_column(text(name), no_wrap=not gives_way, overflow="fold")
    for row in rows:
        grid.add_row(*map(text, row))
    out = console()
    with out.capture() as drawn:
        out.print(grid)
    click.echo("\n".join(line.rstrip() for line in drawn.get().splitlines()), color=True)


def listing(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Records whose last cell is a text: a table where there is room, and otherwise the text below the rest."""
    if console().width >= _ROOM_FOR_A_TABLE:
        table(columns, rows)
        return
    for *head, last in rows:
        say(*(piece for cell in head if cell for piece in (*_pieces(cell), "  ")))
        if last:
            say(*_pieces(last), indent=2)


def _pieces(cell: Cell) -> list[Piece]:
    return cell if isinstance(cell, list) else [cell]


def fields(values: Mapping[str, Cell]) -> None:
    """Names beside their values. Empty ones are left out."""
    table(("", ""), [(dim(name), value) for name, value in values.items() if value not in (None, "", [])])


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yields `advance(steps=1)`. The bar is drawn only on a terminal, and is gone afterwards."""
    if wants_json() or not sys.stderr.isatty() or (total is not None and total < _WORTH_A_BAR):
        yield lambda steps=1: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    # A model's download draws a bar of its own, which Rich would print again line by line.
    with Progress(
        *columns, TimeElapsedColumn(), console=console(stderr=True), transient=True, redirect_stderr=False
    ) as bar:
        task = bar.add_task(one_line(label), total=total)
        yield lambda steps=1: bar.advance(task, steps)


def is_interactive() -> bool:
    return not wants_json() and sys.stdin.isatty() and sys.stdout.isatty()


def confirm(question: str, *, yes: bool) -> None:
    """Before what cannot be undone. Without a terminal, only `--yes` agrees."""
    if yes:
        return
    if not is_interactive():
        raise click.UsageError("This cannot be undone, and there is no terminal to ask on. Add --yes.")
    click.confirm(one_line(question), abort=True)


def dim(words: str) -> Styled:
    return Styled(words, "dim")


def badge(word: str) -> Styled:
    """A state, a risk or a verdict, in its colour."""
    return Styled(str(word), _STYLES.get(word, ""))


def one_line(words: str) -> str:
    return " ".join(visible(words).split())


def excerpt(words: str, lines: int = 2) -> str:
    """The start of a text, on one line that fills at most about `lines` lines of a narrow terminal."""
    limit = lines * _EXCERPT_CHARS_A_LINE
    flat = one_line(words)
    return flat if len(flat) <= limit else f"{flat[: limit - 1].rstrip()}…"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 run", or "1,204 memories"."""
    many = plural or (f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s")
    return f"{number:,} {noun if number == 1 else many}"


def pairs(values: Mapping[str, object]) -> str:
    return " ".join(f"{key}={value}" for key, value in values.items())


def command(*words: str) -> str:
    """A `memvouch` command for this same store, quoted so that it can be pasted into a shell."""
    given = shared()
    # An address may hold a password.
    store = given.store if given.store is None or shown(given.store) == given.store else "…"
    flags = {"--store": store, "--tenant": given.tenant, "--as": given.identity}
    carried = [word for flag, value in flags.items() if value is not None for word in (flag, value)]
    return shlex.join(["memvouch", *words, *carried])


def day(moment: datetime | None) -> str:
    return "" if moment is None else f"{moment.astimezone(UTC):%Y-%m-%d}"


def minute(moment: datetime | None) -> str:
    return "" if moment is None else f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"

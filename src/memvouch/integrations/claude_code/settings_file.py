"""Reading another tool's settings, and changing them only as was shown."""

import difflib
import json
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from msgspec import Struct

from memvouch.model.errors import Conflict, InvalidInput
from memvouch.model.files import read_text, write_text

Settings = dict[str, Any]

_AGENTS_FOLDERS = (".claude", ".cursor", ".codex")


class Change(Struct, frozen=True):
    path: Path
    before: str
    after: str
    """Empty when the file is to go."""

    @property
    def diff(self) -> list[str]:
        sides = self.before.splitlines(), self.after.splitlines()
        return list(difflib.unified_diff(*sides, lineterm="", n=2))[2:]

    def apply(self) -> None:
        if text_of(self.path) != self.before:
            raise Conflict(f"{self.path} changed after it was shown. Run the command again.")
        # Settings are often links into a folder of dotfiles.
        target = self.path.resolve()
        try:
            if not self.after and not self.path.is_symlink():
                target.unlink()
                if target.parent.name in _AGENTS_FOLDERS and not any(target.parent.iterdir()):
                    target.parent.rmdir()
                return
            target.parent.mkdir(parents=True, exist_ok=True)
            write_text(target, self.after or ("{}\n" if self.path.suffix == ".json" else ""))
        except OSError as error:
            raise InvalidInput(
                f"{self.path} cannot be written: {error.strerror}. Check its permissions."
            ) from None


def read(path: Path) -> Settings:
    text = text_of(path)
    try:
        settings = tomllib.loads(text) if path.suffix == ".toml" else json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} cannot be read: {error}. Mend it; nothing was changed.") from None
    if not isinstance(settings, dict):
        raise InvalidInput(f"{path} must hold one JSON object. Mend it; nothing was changed.")
    return settings


def edited(path: Path, edit: Callable[[Settings], None]) -> Change:
    before, settings = text_of(path), read(path)
    edit(settings)
    if settings == read(path):
        return Change(path, before, before)
    indent = re.search(r"^[ \t]+(?=\")", before, re.MULTILINE)
    after = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return Change(path, before, after if settings else "")


def part_of(settings: Settings, name: str, shape: type, path: Path) -> Any:
    part = settings.get(name, shape())
    if not isinstance(part, shape):
        wanted = "an object" if shape is dict else "a list"
        raise InvalidInput(f"{name!r} in {path} must be {wanted}. Mend it; nothing was changed.")
    return part


def text_of(path: Path) -> str:
    return read_text(path) if path.exists() else ""


@contextmanager
def list_at(settings: Settings, place: Sequence[str], path: Path) -> Iterator[list[Any]]:
    """A nested list, to edit in place. A list or an object that this empties goes."""
    name, *below = place
    part = part_of(settings, name, dict if below else list, path)
    was_empty = not part
    with list_at(part, below, path) if below else nullcontext(part) as items:
        yield items
    if part:
        settings[name] = part
    elif not was_empty:
        del settings[name]

"""The rules that a repository's HEAD holds. The files on disk may hold others, which nobody has committed."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from memvouch.audit.discovery import OTHERS_FOLDERS, is_rule_file
from memvouch.audit.entries import Format, Options
from memvouch.audit.history import PROSE, GitFailed, Repository
from memvouch.audit.readers import read_file


def rule_files(repository: Repository) -> list[Path]:
    """List the rule files of HEAD, by their paths in the working tree."""
    paths = (repository.root / name for name in _prose_in(repository))
    return [path for path in paths if is_rule_file(path, repository.root)]


def statements(repository: Repository, also: Iterable[str]) -> dict[str, list[str]]:
    """Give, by file, what HEAD's rule files say, with the files that they load and those in `also`.

    Raises `GitFailed` if one cannot be read, since its rules would otherwise pass for removed.
    """
    root, prose = repository.root, _prose_in(repository)
    targets = (path.resolve() for path in rule_files(repository))
    names = [*(path.relative_to(root).as_posix() for path in targets if path.is_relative_to(root)), *also]
    found: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory(prefix="memvouch-") as folder:
        copy = Path(folder).resolve()
        for name in names:
            if name in found or not repository.is_tracked(root / name):
                continue
            text = _copied(repository, name, copy)
            # A reader follows `@path` only to a file that is there.
            for loaded in _named_in(text, prose):
                _copied(repository, loaded, copy)
            contents = read_file(copy / name, Format.RULES, Options())
            if contents.problems and not contents.entries:
                raise GitFailed(f"{name} in HEAD {contents.problems[0].message.rstrip('.')}")
            found[name] = [entry.statement for entry in contents.entries if not entry.part.is_aside]
            links = (link.resolve() for link in contents.links)
            names += (link.relative_to(copy).as_posix() for link in links if link.is_relative_to(copy))
    return found


def _prose_in(repository: Repository) -> list[str]:
    return [
        name
        for name in repository.names()
        if PROSE.search(name) and OTHERS_FOLDERS.isdisjoint(PurePosixPath(name).parts)
    ]


def _named_in(text: bytes, names: Iterable[str]) -> Iterator[str]:
    mentions = b" ".join(re.findall(rb"@\S+", text)).decode(errors="replace")
    return (name for name in names if name.rpartition("/")[2] in mentions)


def _copied(repository: Repository, name: str, folder: Path) -> bytes:
    path, text = (folder / name).resolve(), repository.content(name)
    if not path.is_relative_to(folder):
        raise GitFailed("HEAD names a file outside the repository")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
    except OSError as error:
        raise GitFailed(f"{name} could not be copied from HEAD ({error.strerror})") from None
    return text

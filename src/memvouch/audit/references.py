"""Files and scripts that an entry names and its project no longer has."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from memvouch.audit.discovery import OTHERS_FOLDERS, walk
from memvouch.audit.entries import Entry, Frame
from memvouch.audit.readers.notes import is_file
from memvouch.audit.waivers import statements
from memvouch.model.errors import InvalidInput
from memvouch.model.files import read_text
from memvouch.text.folding import sentences

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_PATH = re.compile(r"(?<![^\s`'\"(\[])(?:\./)?(\.?[\w@][\w@.+-]*+(?:/[\w@.+-]++)*+/?)(?![^\s`'\")\]:;,#!?])")
_SUFFIX = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|sh|ps1|rb|go|rs|java|kt|swift|c|h|cpp|cs|php|sql|mdc?|ya?ml|toml|json|cfg|ini"
    r"|tf|dart|scala|exs?|lua|prisma|gradle|astro|vue|svelte|s?css|html|txt|proto)$"
)
_MAY_NAME_SOMETHING = re.compile(r"\w[./]\w|\w/|run |make ")
_USUAL_FOLDERS = ("src", "scripts", "script", "bin", "docs", "tests", "test", "lib", "app", "config", "tools")
_SCRIPT_FOLDERS = ("scripts/", "script/", "bin/")
_PACKAGE_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn) run ([A-Za-z][\w:-]*\w)(?![\w:*/<{-]|\.\w)")
_MAKE_TARGET = re.compile(r"(?m)(?:`|^\$? ?)make ([A-Za-z][\w-]*)(?=`|$| +#)")
# Made by a build or by each developer, or only an illustration.
_NEVER_CHECKED = OTHERS_FOLDERS | {"build", "coverage", "dist", "out", "target", "tmp", "generated", "path"}
_ILLUSTRATION = re.compile(
    r"(?i:(?<![a-z])(?:foo|bar|example|your|my|name|xxx?|nnn+|local|some|specific|slug)(?![a-z])|\.\.\.|yyyy)"
    r"|(?<![A-Za-z])(?:My|Your|Foo|Some)[A-Z]|[a-z](?:Name|Here)\b|(?:^|/)(?:file|module|feature|component)\d?[./]"
    r"|^\.claude/projects/"
)
_SAYS_IT_IS_GONE = re.compile(
    r"(?i)\b(?:generat\w+|remov\w+|delet\w+|renam\w+|moved|no longer|ported|formerly|replac\w+|instead of|old"
    r"|previous\w*|was|were|used to|retired|never|don['’]t|do not|e\.g|for example|if (?:it|there|present))\b"
    r"|n[o'’]t exist|\b(?:split|merged) into\b"
)
# These excuse only a name that the project never had.
_MAY_NOT_EXIST_YET = re.compile(
    r"(?i)\b(?:creat\w+|planned|such as|add an?|named?|written to|writes?|to (?:build|be \w+ed)|todo|will|would"
    r"|future|optional|not|no|outputs?|produces?|emits?|saved? (?:to|as|in)|copy|copied|gitignored"
    r"|upstream|like|cached?)\b"
    r"|\bif\b|\b(?:deploy|publish)\w* to\b|(?:^|: )(?:#|//) ?\S+$"  # The last heads a listing of code.
)
_STRANGERS_THAT_MEAN_ELSEWHERE = 3
# The paths near such words may be another project's.
_SPEAKS_OF_ELSEWHERE = re.compile(
    r"(?i)\b(?:other|another|separate|sibling|sister|external|upstream|sub)[ -]?(?:repo|project)|(?<!\w)[a-z]:[\\/]"
    r"|(?<![\w.])(?:~|/Users|/home|\.\.)/\w|\b(?:repos|repositories)\b|` repo"
)
# Every project of some kind has such a file, so a note may name one without meaning this project's.
_CONVENTIONAL = re.compile(r"(?:index|main|mod|lib|__init__|page|layout|route|setup|types|utils|config)\.\w+")


class Project:
    def __init__(self, root: Path, memory_files: set[Path], deleted: Callable[[], Iterable[str]]) -> None:
        self._root = root
        self._memory_files = memory_files
        self._deleted = deleted

    def missing(self, entry: Entry, *, about_it: bool) -> dict[str, str]:
        """Find the names that are gone, each with the sentence that has it.

        `about_it` says that the entry is known to describe this project, so a lone path is enough.
        """
        if not _MAY_NAME_SOMETHING.search(entry.text):
            return {}
        found: dict[str, str] = {}
        for statement in statements(entry) if about_it else [entry]:
            if statement.frame not in (Frame.MEANT, Frame.PLANNED):
                continue
            for sentence in sentences(statement.text):
                context = f"{statement.heading.rpartition(' > ')[2]}: {sentence}"
                for name in self._named(sentence, about_it):
                    # A bare name that git once had somewhere may be another file's.
                    is_known = "/" in name and self._once_had(name)
                    is_to_come = statement.frame is Frame.PLANNED or _MAY_NOT_EXIST_YET.search(context)
                    if not _SAYS_IT_IS_GONE.search(context) and (is_known or not is_to_come):
                        found.setdefault(name, sentence)
        strangers = [name for name in found if not self._once_had(name)]
        if _SPEAKS_OF_ELSEWHERE.search(entry.statement):
            strangers += [
                name for name, said in found.items() if "/" not in name and _SPEAKS_OF_ELSEWHERE.search(said)
            ]
        if strangers and (
            len(strangers) >= _STRANGERS_THAT_MEAN_ELSEWHERE or _SPEAKS_OF_ELSEWHERE.search(entry.statement)
        ):
            return {name: sentence for name, sentence in found.items() if name not in strangers}
        return found

    def _once_had(self, name: str) -> bool:
        return name.rstrip("/") in self._former

    def _named(self, sentence: str, about_it: bool) -> Iterator[str]:
        paths = [path for word in _PATH.findall(sentence) if _is_checkable(path := word.rstrip("."))]
        commands = about_it and ("run " in sentence or "make " in sentence)
        if not (paths or commands) or not self._has_code:
            return
        yield from (path for path in paths if self._is_gone(path, about_it))
        if commands:
            for pattern, known in (_PACKAGE_SCRIPT, self._scripts), (_MAKE_TARGET, self._targets):
                uses = pattern.finditer(sentence) if known is not None else ()
                yield from (use[0].strip("`$ ") for use in uses if use[1] not in (known or ()))

    def _is_gone(self, path: str, about_it: bool) -> bool:
        name = path.rstrip("/").removeprefix(f"{self._root.name}/")
        if _CONVENTIONAL.fullmatch(name) or self._is_in_a_submodule(name):
            return False
        if name in self._endings or os.path.lexists(self._root / name) or self._is_ignored(name):
            return False
        first, nested, _ = name.partition("/")
        is_a_file = bool(_SUFFIX.search(name)) or name.startswith(_SCRIPT_FOLDERS)
        # "Node.js/Express.js", "example.org/a.html" and a dependency's "react/index.js" are not the project's.
        is_plausible = (
            first in self._endings or first in self._former or (about_it and first in _USUAL_FOLDERS)
        )
        return bool(nested and is_a_file and is_plausible) or (
            name in self._former and bool(nested or is_a_file)
        )

    def _is_in_a_submodule(self, name: str) -> bool:
        """Its files are there only once someone has fetched them, and a link may lead into one."""
        if any(os.path.islink(self._root / above) for above in PurePosixPath(name).parents[:-1]):  # noqa: PTH114
            return True
        return any(f"{name}/".startswith(f"{folder}/") for folder in self._submodules)

    @cached_property
    def _submodules(self) -> list[str]:
        return re.findall(r"(?m)^\s*path\s*=\s*(\S+)", "\n".join(self._texts(".gitmodules") or ()))

    def _is_ignored(self, name: str) -> bool:
        """What git ignores is made on each machine, and may be absent from this one."""
        # A note's path may start at any folder that has rules, and may name a folder without its slash.
        return any(rules.match_file(path) for rules in self._ignored for path in (name, f"{name}/"))

    @cached_property
    def _ignored(self) -> list["GitIgnoreSpec"]:
        from pathspec import GitIgnoreSpec

        def is_rule(line: str) -> bool:
            try:
                GitIgnoreSpec.from_lines([line])
            except (ValueError, re.error):  # Git skips such a line too.
                return False
            # A lone star keeps one folder empty, and says nothing of the rest.
            return bool(line.strip("*/ "))

        texts = self._texts(".gitignore") or ()
        return [GitIgnoreSpec.from_lines(filter(is_rule, text.splitlines())) for text in texts]

    @cached_property
    def _files(self) -> list[Path]:
        return [folder / name for folder, names in walk(self._root, {}) for name in names]

    @cached_property
    def _has_code(self) -> bool:
        """Memory that was copied out of its project can be checked against nothing."""
        return any(path not in self._memory_files for path in self._files) or bool(self._former)

    @cached_property
    def _endings(self) -> set[str]:
        return _every_ending(path.relative_to(self._root).as_posix() for path in self._files)

    @cached_property
    def _former(self) -> set[str]:
        return _every_ending(path for path in self._deleted() if OTHERS_FOLDERS.isdisjoint(path.split("/")))

    def _texts(self, *names: str) -> list[str] | None:
        try:
            return [read_text(path) for path in self._files if path.name in names and is_file(path)] or None
        except InvalidInput:
            return None

    @cached_property
    def _scripts(self) -> set[str] | None:
        """None where the project cannot say."""
        try:
            packages = [json.loads(text) for text in self._texts("package.json") or ()]
        except (ValueError, RecursionError):
            return None
        tables = [package.get("scripts") for package in packages if isinstance(package, dict)]
        return {name for table in tables if isinstance(table, dict) for name in table} if tables else None

    @cached_property
    def _targets(self) -> set[str] | None:
        text = "\n".join(self._texts("Makefile", "makefile", "GNUmakefile") or ())
        if not text or re.search(r"(?m)^(?:-?include |[\w-]*%[^\s:]*:|\$\()", text):
            return None
        return {name for names in re.findall(r"(?m)^([\w./ -]+):(?!=)", text) for name in names.split()}


def _is_checkable(path: str) -> bool:
    parts = path.split("/")
    return (
        (len(parts) > 1 or bool(_SUFFIX.search(path)))
        and ".." not in parts
        and _NEVER_CHECKED.isdisjoint(parts)
        and not _ILLUSTRATION.search(path)
    )


def _every_ending(paths: Iterable[str]) -> set[str]:
    """A note may name `src/api/db.py` as `api/db.py` or `db.py`, and its folder likewise."""
    whole = {str(above) for path in paths for above in (path, *PurePosixPath(path).parents)}
    return {"/".join(parts[at:]) for path in whole for parts in [path.split("/")] for at in range(len(parts))}

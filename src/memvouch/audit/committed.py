"""Which entries of an import are committed rules, and which rules of the store have left their repository."""

import hashlib
from collections.abc import Mapping, Sequence

from memvouch.audit import head
from memvouch.audit.collection import Collection, MemoryFile, repo_name
from memvouch.audit.entries import Entry, Format, Writer
from memvouch.audit.history import GitFailed, Repository
from memvouch.model import limits
from memvouch.model.memory import Memory
from memvouch.model.vocabulary import HEAD_SOURCES
from memvouch.rules.rendering import normalised, visible
from memvouch.rules.scope import contains
from memvouch.text.credentials import mask_credentials

ENTRY_KEY = "entry"


class Head:
    """One repository's HEAD, for an import that has this scope."""

    def __init__(
        self,
        repository: Repository,
        files: Sequence[MemoryFile],
        stored: Sequence[Memory],
        scope: Mapping[str, str],
    ) -> None:
        self.repository = repository
        self.source = as_name(HEAD_SOURCES + (scope.get("repo") or repo_name(repository.root)))
        self._stored = [m for m in stored if self.source in m.depends_on and contains(m.scope, scope)]
        # No tool loads these. They count because a person named them.
        named = [self.name_of(file) for file in files if file.format is Format.MARKDOWN]
        named += (
            m.provenance.get("file", "")
            for m in self._stored
            if m.provenance.get("format") == Format.MARKDOWN
        )
        self._entries = {
            (as_name(name), key_of(as_stored(statement)))
            for name, statements in head.statements(repository, named).items()
            for statement in statements
        }

    def name_of(self, file: MemoryFile) -> str:
        return file.path.relative_to(self.repository.root).as_posix()

    def holds(self, file: MemoryFile, entry: Entry) -> bool:
        """Whether a person committed it, with the heading and the lead-in that it has on disk."""
        place = as_name(self.name_of(file)), key_of(as_stored(entry.statement))
        return entry.writer is Writer.PEOPLE and place in self._entries

    def removed(self) -> list[Memory]:
        return [
            memory
            for memory in self._stored
            if (memory.provenance.get("file"), memory.provenance.get(ENTRY_KEY)) not in self._entries
        ]


def heads_of(collection: Collection, stored: Sequence[Memory], scope: Mapping[str, str]) -> list[Head]:
    """One for each repository that the collection was read from. Where git fails, nothing is released or ended."""
    heads = []
    for root, repository in collection.repositories.items():
        files = [file for file in collection.files if file.path.is_relative_to(root)]
        try:
            if repository.head:
                heads.append(Head(repository, files, stored, scope))
        except GitFailed as error:
            collection.note(f"The rules committed to {root} were not read: {error}.")
    return heads


def as_stored(statement: str) -> str:
    return mask_credentials(normalised(statement))


def key_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def as_name(text: str) -> str:
    return " ".join(visible(mask_credentials(text)).split())[: limits.NAME_CHARS]

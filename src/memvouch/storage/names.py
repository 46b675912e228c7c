"""The salted names under which scopes, keys and sources are looked up, so that no index holds users' text."""

from collections.abc import Mapping
from functools import lru_cache

import msgspec

from memvouch.model.batch import Passage
from memvouch.model.ids import salted
from memvouch.model.memory import Content
from memvouch.rules import repeats
from memvouch.rules.scope import parts

_FINGERPRINT_CHARS = 16
_Frozen = tuple[tuple[str, str], ...]


class Names:
    def __init__(self, salt: str) -> None:
        self._salt = salt

    def of(self, *values: object) -> str:
        return salted(self._salt, msgspec.json.encode(values, order="sorted"))

    @property
    def journal(self) -> str:
        """The name of the tenant's log. It does not give away the salt."""
        return _journal_name(self._salt)

    def scope(self, scope: Mapping[str, str]) -> str:
        return _scope_id(self._salt, tuple(scope.items()))

    def applying_to(self, scope: Mapping[str, str]) -> tuple[str, ...]:
        """The ids of every scope that applies to a run in this one."""
        remembered = _APPLYING_TO_USUAL if len(scope) <= _USUAL_DIMENSIONS else _APPLYING_TO_LARGE
        return remembered(self._salt, tuple(scope.items()))

    def pairs(self, scope: Mapping[str, str]) -> list[str]:
        return [self.of("pair", name, value) for name, value in scope.items()]

    def slot(self, scope_id: str, key: str) -> str:
        return self.of("slot", scope_id, key)

    def subject(self, about: Mapping[str, str]) -> str:
        return self.of("subject", about) if about else ""

    def note(self, content: Content) -> str:
        """The identity of a memory: equal for a note that repeats it."""
        return self.of(*repeats.claim_of(content))

    def turn(self, scope: Mapping[str, str], turn: Passage) -> str:
        """The identity of a turn's evidence, and of its message."""
        return self.of(*repeats.turn_claim(scope, turn))[:_FINGERPRINT_CHARS]

    def entry(self, scope: Mapping[str, str], text: str) -> str:
        """The identity that erased evidence takes if it has none, so that no file brings it back."""
        return self.of(*repeats.entry_claim(scope, text))[:_FINGERPRINT_CHARS]

    def source(self, name: str) -> str:
        return f"src_{self.of('source', name)}"

    def naming(self, name: str) -> str:
        """What the memories that hold a name are linked from, so that finding them reads no others."""
        return f"nam_{self.person(name)}"

    def named_in(self, content: Content, *, with_scope: bool = True) -> set[str]:
        """Give the `naming` of whatever may be a person. A memory that stays in its scope is found by that."""
        names = content.speaker, *content.about.values(), *(content.scope.values() if with_scope else ())
        return {self.naming(name) for name in names if name}

    def person(self, name: str) -> str:
        return self.of("person", name)


@lru_cache(maxsize=1024)
def _journal_name(salt: str) -> str:
    return Names(salt).of("journal")


@lru_cache(maxsize=4096)
def _scope_id(salt: str, pairs: _Frozen) -> str:
    return Names(salt).of("scope", dict(pairs))


def _applying_to(salt: str, pairs: _Frozen) -> tuple[str, ...]:
    return tuple(Names(salt).of("scope", part) for part in parts(dict(pairs)))


# The answer doubles in size with each dimension.
_USUAL_DIMENSIONS = 6
_APPLYING_TO_USUAL, _APPLYING_TO_LARGE = lru_cache(1024)(_applying_to), lru_cache(16)(_applying_to)

"""Regular expressions that are compiled when first used. Compiling them all would take a sixth of a hook's time."""

import re
from typing import Any, cast


class _Uncompiled:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        # Kept, so that this runs once for each method.
        setattr(self, name, found := getattr(re.compile(self.pattern, self._flags), name))
        return found


def regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """Give what `re.compile` would. Use its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[str]", _Uncompiled(source, flags))

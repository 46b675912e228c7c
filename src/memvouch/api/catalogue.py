"""Every operation that a server serves. Importing its module declares one, and no method imports the internal ones."""

import pkgutil
from importlib import import_module
from typing import Any

from memvouch import operations
from memvouch.engine.operation import OPERATIONS, Operation


def all_operations() -> list[Operation[..., Any]]:
    for module in pkgutil.walk_packages(operations.__path__, f"{operations.__name__}."):
        import_module(module.name)
    return [OPERATIONS[name] for name in sorted(OPERATIONS)]

"""The command that installs an extra."""

import shlex
import sys


def install_command(extra: str) -> str:
    """Name the extra's own packages, since memvouch is in no index, and the Python that is running."""
    from importlib.metadata import Distribution

    installed = next(iter(Distribution.discover(name="memvouch")), None)
    required = (line.partition(";") for line in (installed and installed.requires) or ())
    packages = [package.strip() for package, _, marker in required if extra in shlex.split(marker)]
    # An environment that uv made has no pip.
    if installed and (installed.read_text("INSTALLER") or "").strip() == "uv":
        command = ["uv", "pip", "install", "--python", sys.executable]
    else:
        command = [sys.executable, "-m", "pip", "install"]
    if not packages:
        return f'{shlex.join(command)} ".[{extra}]"  # in your clone of memvouch'
    return " ".join([shlex.join(command), *(f'"{package}"' for package in packages)])

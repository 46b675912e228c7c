"""Reading one deliberate key. A key that is held down, pressed twice, or part of a word decides nothing."""

import os
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

_QUIET_BEFORE = 0.7
"""Seconds. It is longer than a keyboard waits before it repeats a key."""
_QUIET_AFTER = 0.4
"""Seconds. It is longer than the gap between two letters of a word."""
_END_OF_INPUT = "\x04"


def deliberate_key(keys: Collection[str], ask: Callable[[], None]) -> str | None:
    """Call `ask` once the keyboard is quiet, and return one of `keys` that is pressed alone. None ends the input."""
    with _unbuffered():
        while True:
            while _read(_QUIET_BEFORE) not in ("", _END_OF_INPUT):
                pass
            ask()
            key = _read(None).lower()
            if key == _END_OF_INPUT:
                return None
            if key in keys and not _read(_QUIET_AFTER):
                return key


if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def _unbuffered() -> Iterator[None]:
        yield

    def _read(seconds: float | None) -> str:
        started = time.monotonic()
        while not msvcrt.kbhit():
            if seconds is not None and time.monotonic() - started >= seconds:
                return ""
            time.sleep(0.01)
        return msvcrt.getwch()

else:
    import select
    import termios
    import tty

    @contextmanager
    def _unbuffered() -> Iterator[None]:
        before = termios.tcgetattr(sys.stdin)
        tty.setraw(sys.stdin)
        # Output stays as it was, so that the menu's lines start at the margin.
        raw = termios.tcgetattr(sys.stdin)
        raw[tty.OFLAG] = before[tty.OFLAG]
        termios.tcsetattr(sys.stdin, termios.TCSANOW, raw)
        try:
            yield
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)

    def _read(seconds: float | None) -> str:
        """All that has been typed, as soon as there is some."""
        if not select.select([sys.stdin], [], [], seconds)[0]:
            return ""
        typed = os.read(sys.stdin.fileno(), 4096).decode(errors="replace")
        if "\x03" in typed:
            raise KeyboardInterrupt
        return typed or _END_OF_INPUT

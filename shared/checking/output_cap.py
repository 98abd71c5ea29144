"""Limits what a check prints and displays, so that an endless loop cannot bury its card."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from shared.delivery import delivery
from shared.translation import _

MOST_LINES = 200
LINE_WIDTH = 100
LINES_IN_A_DISPLAY = 10


class OutputAllowance:
    """What all threads together may still show. It takes no lock, since they may be stopped at any point."""

    def __init__(self) -> None:
        self.spenders: set[threading.Thread] = set()
        self.applies_to: Callable[[threading.Thread], bool] = lambda _thread: True
        self._left: float = MOST_LINES
        self._unsaid = [_("… The rest is hidden, because this check printed too much.")]
        self._say = sys.stdout.write

    def write(self, real: Callable[[str], int]) -> Callable[[str], int]:
        def capped(words: str) -> int:
            if not self._is_charged():
                return real(words)
            room = max(0, int(self._left))
            self._left -= max(words.count("\n"), len(words) / LINE_WIDTH)
            if self._left >= 0:
                return real(words)
            if room:
                real("".join(words[: room * LINE_WIDTH].splitlines(keepends=True)[:room]))
            self._say_so()
            return len(words)

        return capped

    def display(self, real: Callable[..., None]) -> Callable[..., None]:
        def capped(*args: Any, **kwargs: Any) -> None:
            if self._is_charged():
                self._left -= LINES_IN_A_DISPLAY
                if self._left < 0:
                    return self._say_so()
            return real(*args, **kwargs)

        return capped

    def _is_charged(self) -> bool:
        thread = threading.current_thread()
        self.spenders.add(thread)
        return self.applies_to(thread)

    def _say_so(self) -> None:
        unsaid, self._unsaid = self._unsaid, []
        for notice in unsaid:
            self._say(f"\n{notice}\n")


class StreamFront:
    """IPython puts back a stream's own `write` as each cell ends, so a cap that must last goes on this."""

    def __init__(self, stream: Any, allowance: OutputAllowance) -> None:
        self._stream = stream
        self.write = allowance.write(lambda words: stream.write(words))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def output_capped() -> Iterator[None]:
    """A thread that the block starts, and that is still printing when it ends, stays under the cap."""
    if not delivery().shows:
        yield
        return
    from IPython.core.getipython import get_ipython

    allowance, before = OutputAllowance(), set(threading.enumerate())
    # The streams themselves, since a logger may hold one already.
    outlets: list[Any] = [(stream, "write", allowance.write) for stream in (sys.stdout, sys.stderr)]
    if shell := get_ipython():
        outlets += [(shell.display_pub, name, allowance.display) for name in ("publish", "clear_output")]
    originals = [(owner, name, getattr(owner, name)) for owner, name, _cap in outlets]
    for owner, name, cap in outlets:
        setattr(owner, name, cap(getattr(owner, name)))
    try:
        yield
    finally:
        if survivors := {thread for thread in allowance.spenders - before if thread.is_alive()}:
            allowance.applies_to = survivors.__contains__
            sys.stdout, sys.stderr = (StreamFront(one, allowance) for one in (sys.stdout, sys.stderr))
        else:
            for owner, name, original in originals:
                setattr(owner, name, original)

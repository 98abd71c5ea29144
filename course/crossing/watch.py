"""Finds which of the containers that both sides share have changed on this one."""

from collections.abc import Iterable
from itertools import chain
from operator import is_
from typing import Any

BETWEEN = (object(),)


def contents_of(container: Any) -> list[Any]:
    """Of a dict, each key and then its value."""
    return list(chain.from_iterable(list(container.items())) if isinstance(container, dict) else container)


def _as_viewed(container: Any, contents: list[Any]) -> list[Any]:
    return [*(contents[::2] + contents[1::2] if isinstance(container, dict) else contents), *BETWEEN]


def _are_the_same(these: list[Any], those: list[Any]) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))


class Watch:
    """It is asked before every message. So it first compares the contents of all at once, which is quick."""

    def __init__(self) -> None:
        self._watched: dict[int, tuple[Any, list[Any]]] = {}
        self._views: list[Iterable[Any]] = []
        self._everything: list[Any] = []

    def note(self, number: int, container: Any, contents: list[Any]) -> None:
        """The other side has these contents."""
        if number in self._watched:
            self._everything = []
        else:
            self._views += [container, container.values() if isinstance(container, dict) else (), BETWEEN]
            self._everything += _as_viewed(container, contents)
        self._watched[number] = container, contents

    def changes(self) -> list[tuple[int, list[Any]]]:
        """Each changed container's number and contents. They count as noted."""
        if _are_the_same(self._everything, list(chain.from_iterable(self._views))):
            return []
        changed, self._everything = [], []
        for number, (container, seen) in self._watched.items():
            if not _are_the_same(now := contents_of(container), seen):
                self._watched[number] = container, now
                changed.append((number, now))
            self._everything += _as_viewed(container, now)
        return changed

"""Values as JSON. A list, dict or set stays one thing on both sides: its changes travel with the next message."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import count
from typing import Any

from course.crossing.copies import COPIES, copy_kind_of
from course.crossing.watch import Watch, contents_of

PLAIN = (type(None), bool, int, float, str)
WITH_FIELDS = ("record", "object")
"""The things whose parts can change. Any other's are only what it is made from."""
CONTAINERS: dict[str, Any] = {
    **{
        f"defaultdict of {one.__name__}": partial(defaultdict, one)
        for one in (int, float, str, list, dict, set)
    },
    **{kind.__name__: kind for kind in (Counter, OrderedDict, dict, list, set, deque)},
}


def _container_name(value: Any) -> str:
    kind = type(value)
    if kind is defaultdict:
        name = f"defaultdict of {getattr(value.default_factory, '__name__', '')}"
        return name if name in CONTAINERS else "dict"
    return next((one.__name__ for one in kind.__mro__ if CONTAINERS.get(one.__name__) is one), "")


def _fill(container: Any, contents: list[Any]) -> None:
    if isinstance(container, list):
        container[:] = contents
        return
    container.clear()
    if isinstance(container, dict):
        for key, value in zip(contents[::2], contents[1::2], strict=True):
            container[key] = value
    else:
        (container.update if isinstance(container, set) else container.extend)(contents)


class Packer:
    """What both sides do alike. Each side says how it packs, and rebuilds, the things that are not data."""

    def __init__(self, first_number: int) -> None:
        self._new_numbers = count(first_number, 2)
        self._parity = first_number % 2
        self._things: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._watch = Watch()
        self._containers: set[int] = set()
        self.doubts: list[str] = []
        """What the answer did that works only beside the case. If a case then fails, it may not be its fault."""

    def doubt(self, what: str) -> None:
        if not self.doubts:
            self.doubts.append(str(what)[:200])

    def describe(self, thing: Any) -> tuple[Any, ...]:
        """The name of a kind in the other side's `makers`, and what to pass to it."""
        raise NotImplementedError

    def makers(self) -> dict[str, Callable[..., Any]]:
        raise NotImplementedError

    def may_copy(self, kind: type) -> bool:
        """It is asked about each class of data, or subclass of one. What is not copied is described."""
        raise NotImplementedError

    def allow_call(self, function: Any) -> None:
        """Raises if the other side may not call this."""

    def serving(self) -> AbstractContextManager[object]:
        return nullcontext()

    def could_not_send(self, error: Exception) -> None:
        """The link is lost by now."""

    def start_afresh(self) -> None:
        """For a new answer. Else every message would wait for a look at all the earlier ones' containers."""
        self._watch = Watch()
        for number in list(self._containers):
            self._numbers.pop(id(self._things[number]), None)

    def pack_message(self, parts: Iterable[Any]) -> list[Any]:
        changes = [[number, [self._pack(one, True) for one in now]] for number, now in self._watch.changes()]
        return [changes, [self._pack(part, True) for part in parts]]

    def unpack_message(self, message: list[Any]) -> list[Any]:
        changes, parts = message
        for number, contents in changes:
            if number not in self._containers:
                raise KeyError(number)
            self._refill(number, contents)
        return list(map(self._unpack, parts))

    def _pack(self, value: Any, shared: bool) -> Any:
        kind: type = type(value)  # Not `isinstance`, which a handle would answer.
        if kind in PLAIN:
            return value
        if (number := self._numbers.get(id(value))) is not None:
            return ["known", number]
        name, copy = _container_name(value), copy_kind_of(kind)
        is_copied = bool(name or copy) and self.may_copy(kind)
        if name and is_copied:
            contents = contents_of(value)
            if shared:
                number = self._remember(next(self._new_numbers), value)
                self._note(number, value, contents)
            return [name, number, *(self._pack(one, shared) for one in contents)]
        if copy and is_copied:
            return [copy.name, *(self._pack(one, shared and copy.is_a_tuple) for one in copy.parts(value))]
        name, *parts = self.describe(value)
        packed = [self._pack(part, name in WITH_FIELDS) for part in parts]
        return ["thing", self._remember(next(self._new_numbers), value), name, *packed]

    def _unpack(self, data: Any) -> Any:
        if type(data) in PLAIN:
            return data
        name, *rest = data
        if name == "known":
            return self._things[rest[0]]
        if name in CONTAINERS:
            container, (number, *contents) = CONTAINERS[name](), rest
            if number is None:
                _fill(container, list(map(self._unpack, contents)))
            else:
                self._refill(self._adopt(number, container), contents)
            return container
        if name == "thing":
            number, kind, *parts = rest
            thing = self.makers()[kind](*map(self._unpack, parts))
            self._adopt(number, thing)
            return thing
        return COPIES[name].make(*map(self._unpack, rest))

    def _refill(self, number: int, contents: list[Any]) -> None:
        _fill(container := self._things[number], list(map(self._unpack, contents)))
        self._note(number, container, contents_of(container))

    def _note(self, number: int, container: Any, contents: list[Any]) -> None:
        self._containers.add(number)
        self._watch.note(number, container, contents)

    def _adopt(self, number: int, thing: Any) -> int:
        if number % 2 == self._parity or number in self._things:
            raise KeyError(number)
        return self._remember(number, thing)

    def _remember(self, number: int, thing: Any) -> int:
        self._things[number], self._numbers[id(thing)] = thing, number
        return number

"""What a case uses to draw inputs and to say what went wrong."""

import operator
import random
import reprlib
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar, cast

from shared.translation import _

Played = TypeVar("Played")
Builder = Callable[..., Any]
_watching_for_todo: list[list[str]] = []
_short = reprlib.Repr()
_short.maxstring = _short.maxother = 120
_short.maxlist = _short.maxdict = _short.maxtuple = _short.maxset = 8


class Failure(Exception):
    """A case's verdict on the answer."""


def todo() -> Any:
    """Stands where your code goes. Replace it."""
    # Noted as well as raised, since the code around it may catch the error.
    for reached in _watching_for_todo:
        reached.append(sys._getframe(1).f_code.co_qualname.partition(".")[0])
    raise NotImplementedError(_("Replace todo() with your own code."))


@contextmanager
def todos_reached() -> Iterator[list[str]]:
    """The top-level function or class of each `todo()` that the block reaches, in any thread."""
    reached: list[str] = []
    _watching_for_todo.append(reached)
    try:
        yield reached
    finally:
        _watching_for_todo[:] = [other for other in _watching_for_todo if other is not reached]


def _equals_anything(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_equals_anything, value.values() if isinstance(value, dict) else value))
    return value == object()


class Trial:
    """One run of one case. Messages are translated here, and `backticks` are shown as code."""

    def __init__(
        self,
        seed: str,
        case: str = "",
        scenes: dict[object, Any] | None = None,
        build: Builder = operator.call,
    ) -> None:
        self.build = build
        """`t.build(make, ...)` is `make(...)`, in the process where the answer lives."""
        self.rng = random.Random(f"{seed}/{case}")
        self.tried = ""
        self._seed, self._scenes = seed, {} if scenes is None else scenes
        self.drawn: set[str] = self._scenes.setdefault("drawn", set())

    async def scene(self, play: Callable[[Any, "Trial"], Awaitable[Played]], answer: Any) -> Played:
        """A run that several cases of one check judge. It has its own seed, so any of them may come first."""
        if play not in self._scenes:
            own = Trial(self._seed, play.__name__, self._scenes, self.build)
            try:
                self._scenes[play] = await play(answer, own), own.tried
            finally:
                self.tried = own.tried
        played, self.tried = self._scenes[play]
        return cast(Played, played)

    def once(self, make: Callable[[Any, "Trial"], Played], answer: Any) -> Played:
        """Like `scene`, for what cases that are not async may share: something slow to build."""
        if make not in self._scenes:
            self._scenes[make] = make(answer, Trial(self._seed, make.__name__, self._scenes, self.build))
        return cast(Played, self._scenes[make])

    def trying(self, message: str, /, **values: object) -> None:
        """Say what is about to be tried. It goes in front of whatever fails next."""
        self.tried = _(message, **values)

    def fail(self, message: str, /, **values: object) -> NoReturn:
        raise Failure(_(message, **values))

    def expect(self, holds: object, message: str, /, **values: object) -> None:
        if not holds:
            self.fail(message, **values)
        if hasattr(type(holds), "__await__"):  # It is always true.
            self.fail("Got a coroutine in place of a result. Is an `await` missing?")

    def expect_type(self, value: object, wanted: type) -> None:
        if value is None:
            self.fail("Expected `{wanted}` but got `None`. Is a `return` missing?", wanted=wanted.__name__)
        if not isinstance(value, wanted):
            kinds = {"wanted": wanted.__name__, "kind": type(value).__name__}
            self.fail("Expected `{wanted}` but got `{kind}`: `{value}`.", value=self.brief(value), **kinds)

    def expect_equal(self, value: object, wanted: object) -> None:
        if value != wanted or _equals_anything(value):
            self.fail(
                "Expected `{wanted}` but got `{got}`.", wanted=self.brief(wanted), got=self.brief(value)
            )

    @staticmethod
    def pair(value: object) -> Any:
        """A task that asks for a pair is answered as well by a list as by a tuple."""
        return tuple(value) if isinstance(value, list) else value

    @contextmanager
    def raises(self, error: type[Exception], message: str, /, **values: object) -> Iterator[None]:
        """Fail with `message` unless the block raises `error`. Any other error is reported as usual."""
        try:
            yield
        except (Failure, NotImplementedError):  # The second is a `RuntimeError`, but nobody's verdict.
            raise
        except error:
            return
        self.fail(message, **values)

    @staticmethod
    def brief(value: object) -> str:
        """A `repr` that is short enough for a message."""
        return _short.repr(value)

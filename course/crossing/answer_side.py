"""The student's end. It rebuilds what a case lends, and does what it is asked."""

import inspect
from collections.abc import Callable, Iterable, Mapping, MutableMapping, MutableSequence, MutableSet
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from course.crossing import stand_ins
from course.crossing.authors import is_the_students
from course.crossing.errors import error_makers, error_parts
from course.crossing.handles import handle_parts
from course.crossing.link import Link
from course.crossing.signatures import Parameters, Withheld, signature_of
from course.crossing.values import Packer
from shared.checking.offline_guard import own_model_only


def _acts_unlike_its_data(kind: type) -> bool:
    """Whether the student's container replaces a method, or has a special one such as `__missing__`."""
    own = [base for base in kind.__mro__ if is_the_students(base)]
    inherited = {name for base in kind.__mro__ if base not in own for name in vars(base)}
    methods = {name for base in own for name, one in vars(base).items() if inspect.isfunction(one)}
    return any(name in inherited or name.startswith("__") for name in methods - {"__init__", "__repr__"})


class AnswerSide(Packer):
    def __init__(self, connection: Connection, namespace: Mapping[str, Any]) -> None:
        super().__init__(first_number=1)
        self.link = Link(connection, self)
        self._makers: dict[str, Any] = error_makers(self.doubt) | {
            "notebook": lambda: partial(self._answer, namespace),
            "import": lambda module, name: getattr(import_module(module), name),
            "function": self._function,
            "tool": partial(self._noting_settings, stand_ins.lent_tool, self.doubt),
            "model": partial(self._noting_settings, stand_ins.lent_model),
            "client": partial(self._noting_settings, stand_ins.lent_client),
            "server": stand_ins.lent_server,
            "record": stand_ins.lent_record,
            "object": partial(stand_ins.lent_object, self.doubt),
        }
        self._connection = connection
        self._as_lent: list[tuple[Any, dict[str, Any]]] = []

    def _answer(self, namespace: Mapping[str, Any], name: str) -> Any:
        self.start_afresh()
        self._as_lent = []
        return namespace[name]

    def makers(self) -> dict[str, Callable[..., Any]]:
        return self._makers

    def serving(self) -> AbstractContextManager[object]:
        return own_model_only()

    def could_not_send(self, error: Exception) -> None:
        self._connection.send_bytes(b"")  # So that the case does not wait.

    def describe(self, thing: Any) -> tuple[Any, ...]:
        if isinstance(thing, BaseException):
            return error_parts(thing)
        return handle_parts(thing)

    def may_copy(self, kind: type) -> bool:
        if not is_the_students(kind):
            return True
        self.doubt(f"gives a `{kind.__name__}`, its own subclass of data")
        is_a_container = issubclass(kind, MutableMapping | MutableSequence | MutableSet)
        return not (is_a_container and _acts_unlike_its_data(kind))

    def _noting_settings(self, make: Callable[..., Any], *parts: Any) -> Any:
        stand_in = make(*parts)
        self._as_lent.append((stand_in, dict(stand_ins.settings_of(stand_in))))
        return stand_in

    def pack_message(self, parts: Iterable[Any]) -> list[Any]:
        unchanged = [
            (one, was) for one, was in self._as_lent if was.items() <= stand_ins.settings_of(one).items()
        ]
        if len(unchanged) < len(self._as_lent):
            self._as_lent = unchanged
            self.doubt("changes the settings of a tool, model or client that it was given")
        message = super().pack_message(parts)
        doubts, self.doubts = self.doubts, []
        return [*message, *doubts]

    def _function(self, is_async: bool, name: str, about: str | None, parameters: Parameters | None) -> Any:
        def given(kwargs: dict[str, Any]) -> dict[str, Any]:
            return {key: one for key, one in kwargs.items() if type(one) is not Withheld}

        def plain(*args: Any, **kwargs: Any) -> Any:
            return self.link.call(plain, *args, **given(kwargs))

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            return await self.link.call_and_await(awaited, *args, **given(kwargs))

        function: Any = awaited if is_async else plain
        function.__name__, function.__doc__ = name, about
        if parameters is not None:
            function.__signature__ = signature = signature_of(parameters)
            hints = ((key, one.annotation) for key, one in signature.parameters.items())
            function.__annotations__ = {key: hint for key, hint in hints if hint is not signature.empty}
        return function

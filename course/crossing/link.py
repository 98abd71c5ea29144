"""Calls and their replies between two processes, in both directions, as JSON of a limited size."""

import asyncio
import contextlib
import inspect
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from multiprocessing.connection import Connection
from typing import Any
from weakref import WeakKeyDictionary

from course.crossing.values import Packer

MESSAGE_BYTES = 4 * 1024**2
TOTAL_BYTES = 64 * 1024**2
MOST_THREADS = 100


class LinkLost(BaseException):
    """Not an `Exception`, so that no case can take it for the refusal that it hoped for."""


class CannotCross(Exception):
    """A case needs something that works only beside the answer."""


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def _new_twin(has_a_loop: bool) -> Callable[..., object]:
    """Returns what hands it some work."""
    if not has_a_loop:
        return ThreadPoolExecutor(1).submit
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop.call_soon_threadsafe


class Link:
    """Each thread that calls has a twin on the other side, so code meets threads and loops as in one process."""

    def __init__(self, connection: Connection, packer: Packer) -> None:
        self._connection, self._packer = connection, packer
        self._sending, self._packing = threading.Lock(), threading.Lock()
        self._numbers = count()
        self._replies: dict[int, Future[tuple[bool, Any]]] = {}
        self._loops: WeakKeyDictionary[asyncio.AbstractEventLoop, int] = WeakKeyDictionary()
        self._twins: dict[str, Callable[..., object]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._packing_in: int | None = None
        self.lost = ""
        """Why nothing more can cross."""

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        reply = self._ask("call", function, args, kwargs)
        while True:
            with contextlib.suppress(TimeoutError):  # A deadline cannot stop a thread that never wakes.
                outcome = reply.result(0.1)
                break
        return self._open(*outcome)

    async def call_and_await(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return self._open(
            *await asyncio.shield(asyncio.wrap_future(self._ask("await", function, args, kwargs)))
        )

    def listen(self) -> None:
        """Until the other side leaves, or breaks a rule."""
        total = 0
        try:
            while total < TOTAL_BYTES:
                message = self._connection.recv_bytes(MESSAGE_BYTES)
                total += len(message)
                with self._with_the_packer():
                    parts = self._packer.unpack_message(json.loads(message))
                self._hear(*parts)
            self._lose("it sent too much")
        except EOFError:
            self._lose("its process ended")
        except Exception as error:
            self._lose(f"it sent something unreadable or too large ({type(error).__name__})")

    def is_packing(self) -> bool:
        """Whether this thread is packing or unpacking a message. A call of its own would wait for ever."""
        return self._packing_in == threading.get_ident()

    @contextlib.contextmanager
    def _with_the_packer(self) -> Iterator[None]:
        with self._packing:
            self._packing_in = threading.get_ident()
            try:
                yield
            finally:
                self._packing_in = None

    def _hear(self, kind: str, number: int, *rest: Any) -> None:
        if kind == "reply":
            failed, value = rest
            self._replies.pop(number).set_result((failed, value))
            return
        thread, function, args, kwargs = rest
        self._packer.allow_call(function)
        if thread not in self._twins:
            if len(self._twins) >= MOST_THREADS:
                raise OverflowError
            self._twins[thread] = _new_twin(thread.startswith("loop"))
        self._twins[thread](self._serve, kind, number, lambda: function(*args, **dict(kwargs)))

    def _serve(self, kind: str, number: int, work: Callable[[], Any]) -> None:
        async def finish(pending: Any) -> None:
            try:
                outcome = False, await pending
            except BaseException as error:
                outcome = True, error
            self._send("reply", number, *outcome)

        try:
            with self._packer.serving():
                value = work()
                if kind == "await" and inspect.isawaitable(value):
                    self._tasks.add(task := asyncio.create_task(finish(value)))
                    task.add_done_callback(self._tasks.discard)
                    return
            outcome = False, value
        except BaseException as error:  # An answer may call exit().
            outcome = True, error
        self._send("reply", number, *outcome)

    def _ask(self, kind: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Future[tuple[bool, Any]]:
        if self.is_packing():
            raise CannotCross("Copying it needs a call to the other process.")
        number, loop = next(self._numbers), _running_loop()
        thread = f"loop {self._loops.setdefault(loop, number)}" if loop else str(threading.get_ident())
        reply = self._replies[number] = Future()
        self._send(kind, number, thread, function, args, tuple(kwargs.items()))
        if self.lost and not reply.done():
            raise LinkLost(self.lost)
        return reply

    def _send(self, *parts: Any) -> None:
        try:
            with self._sending:
                with self._with_the_packer():
                    message = json.dumps(self._packer.pack_message(parts)).encode()
                self._connection.send_bytes(message)
        except Exception as error:
            self._lose(str(error))
            self._packer.could_not_send(error)

    def _open(self, failed: bool, value: Any) -> Any:
        if failed and not issubclass(type(value), Exception):
            raise LinkLost(self.lost or "it raised something that is no exception")
        if failed:
            raise value
        return value

    def _lose(self, why: str) -> None:
        self.lost = self.lost or why
        with contextlib.suppress(KeyError):
            while True:
                self._replies.popitem()[1].set_result((True, None))

"""The values that cross as copies, in either direction. Only the classes named here are ever built from them."""

import base64
import dataclasses
from collections.abc import Callable, ItemsView, KeysView
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cache
from types import MappingProxyType
from typing import Any
from zoneinfo import ZoneInfo

import httpx2
from langchain_core import messages
from langgraph.types import Command, Interrupt


@dataclasses.dataclass(frozen=True)
class CopyKind:
    of: type
    parts: Callable[[Any], Any]
    make: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.of.__name__

    @property
    def is_a_tuple(self) -> bool:
        return self.of is tuple


class NamedItems(tuple[Any, ...]):
    """A named tuple whose class stayed behind."""

    names: tuple[str, ...]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("names", ()):
            raise AttributeError(name)
        return self[self.names.index(name)]


def _tuple(names: str, *items: Any) -> tuple[Any, ...]:
    if not names:
        return items
    named = NamedItems(items)
    named.names = tuple(names.split())
    return named


def _moment(text: str, zone: str | None) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


def _by_fields(kind: Any) -> CopyKind:
    def fields(value: Any) -> list[dict[str, Any]]:
        if dataclasses.is_dataclass(kind):
            return [{field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}]
        return [{name: one for name, one in value if one or name == "content"}]

    return CopyKind(kind, fields, lambda given: kind(**given))


def _request(method: str, url: str, headers: Any, content: bytes, timeout: Any) -> httpx2.Request:
    extensions = {"timeout": timeout} if timeout else {}
    return httpx2.Request(method, url, headers=headers, content=content, extensions=extensions)


def _headers(message: Any) -> list[tuple[str, str]]:
    """Its content is decoded already."""
    return [pair for pair in message.headers.multi_items() if pair[0] != "content-encoding"]


_MESSAGES = "AIMessageChunk AIMessage HumanMessage SystemMessage ToolMessage ChatMessage RemoveMessage"
# A class comes before any that it extends.
_KINDS = [
    CopyKind(tuple, lambda one: [" ".join(getattr(one, "_fields", ())), *one], _tuple),
    CopyKind(str, lambda one: [str.__str__(one)], str),
    CopyKind(int, lambda one: [int(one)], int),
    CopyKind(float, lambda one: [float(one)], float),
    CopyKind(bytes, lambda one: [base64.b64encode(one).decode()], base64.b64decode),
    CopyKind(frozenset, list, lambda *items: frozenset(items)),
    CopyKind(KeysView, list, lambda *items: dict.fromkeys(items).keys()),
    CopyKind(ItemsView, list, lambda *items: dict(items).items()),
    CopyKind(MappingProxyType, lambda one: [dict(one)], lambda one: MappingProxyType(dict(one))),
    CopyKind(complex, lambda one: [one.real, one.imag], complex),
    CopyKind(Decimal, lambda one: [str(one)], Decimal),
    CopyKind(Fraction, lambda one: [one.numerator, one.denominator], Fraction),
    CopyKind(datetime, lambda one: [one.isoformat(), getattr(one.tzinfo, "key", None)], _moment),
    CopyKind(date, lambda one: [one.isoformat()], date.fromisoformat),
    CopyKind(time, lambda one: [one.isoformat()], time.fromisoformat),
    CopyKind(timedelta, lambda one: [one.days, one.seconds, one.microseconds], timedelta),
    CopyKind(
        httpx2.Request,
        lambda one: [one.method, str(one.url), _headers(one), one.read(), one.extensions.get("timeout")],
        _request,
    ),
    CopyKind(
        httpx2.Response,
        lambda one: [one.status_code, _headers(one), one.read()],
        lambda status, headers, content: httpx2.Response(status, headers=headers, content=content),
    ),
    *(_by_fields(getattr(messages, name)) for name in _MESSAGES.split()),
    _by_fields(Command),
    _by_fields(Interrupt),
]
COPIES = {kind.name: kind for kind in _KINDS}


@cache
def copy_kind_of(kind: type) -> CopyKind | None:
    return next((copy for copy in _KINDS if issubclass(kind, copy.of)), None)

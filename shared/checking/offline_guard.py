"""Keeps a check from calling any model but its own, and from sending traces."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tracers.context import register_configure_hook
from langsmith import tracing_context

from shared.checking.trial import Failure
from shared.models.meter import OWN_MODEL
from shared.models.offline import FIT_FOR_CHECKS
from shared.translation import _


class OwnModelOnly(BaseCallbackHandler):
    raise_error = run_inline = True
    ignore_chain = ignore_agent = ignore_retriever = True

    def on_chat_model_start(self, serialized: Any, messages: Any, **kwargs: Any) -> None:
        # The notebook's practice model is refused too, so that a score never depends on COURSE_MODEL.
        if not (kwargs.get("metadata") or {}).get(FIT_FOR_CHECKS):
            raise Failure(_(OWN_MODEL))


_guard: ContextVar[OwnModelOnly | None] = ContextVar("own_model_only", default=None)


@cache
def _hook_into_langchain() -> None:
    """At the first check. Outside a check, neither does anything."""
    register_configure_hook(_guard, inheritable=True)
    # LangChain logs a handler's error before it raises it, which would say everything twice.
    logging.getLogger("langchain_core.callbacks.manager").addFilter(lambda record: _guard.get() is None)


@contextmanager
def own_model_only() -> Iterator[None]:
    _hook_into_langchain()
    token = _guard.set(OwnModelOnly())
    try:
        with tracing_context(enabled=False):
            yield
    finally:
        _guard.reset(token)

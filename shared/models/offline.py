"""Real `ChatOpenAI` objects whose requests are answered in this process."""

from collections.abc import Callable
from itertools import chain, repeat
from typing import Any

import httpx2
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from shared.models.practice import practice_turn
from shared.models.short_cut import ShortCut
from shared.models.turns import HttpError, Request, Turn
from shared.models.wire import OfflineTransport
from shared.translation import _

FIT_FOR_CHECKS = "course_fit_for_checks"


class KeepingClient(httpx2.Client):
    """It has its transport's list of every request's body."""

    def __init__(self, transport: Any) -> None:
        super().__init__(transport=transport, trust_env=False)
        self.requests: list[Request] = transport.requests


def model_behind(transport: Any, name: str, **options: Any) -> ChatOpenAI:
    """The transport alone decides where a request goes, whatever address or proxy the environment names."""
    return ChatOpenAI(
        model=name,
        api_key=SecretStr("no-key-needed"),
        base_url="http://offline.invalid/v1/",
        http_client=KeepingClient(transport),
        http_async_client=httpx2.AsyncClient(transport=transport, trust_env=False),
        http_socket_options=(),
        openai_proxy=None,
        stream_usage=True,
        use_responses_api=False,
        max_retries=0,
        **options,
    )


def offline_model(
    name: str, respond: Callable[[Request], Turn], *, fit_for_checks: bool = True
) -> ChatOpenAI:
    return quick_model_behind(OfflineTransport(respond), name, {FIT_FOR_CHECKS: fit_for_checks})


def quick_model_behind(transport: Any, name: str, metadata: dict[str, Any]) -> ChatOpenAI:
    model = model_behind(transport, name, metadata=metadata)
    model.client = ShortCut(model.root_client, transport, is_async=False)
    model.async_client = ShortCut(model.root_async_client, transport, is_async=True)
    return model


def practice_model(*, fit_for_checks: bool = True) -> ChatOpenAI:
    """The rule-based stand-in, whatever `COURSE_MODEL` says."""
    return offline_model("practice", practice_turn, fit_for_checks=fit_for_checks)


def after_the_script() -> HttpError:
    return HttpError(400, _("The scripted model was called again after the last line of its script."))


def scripted_model(
    *turns: Turn | Callable[[Request], Turn], forever: bool = False, name: str = "scripted"
) -> ChatOpenAI:
    """A model that plays `turns` in order, whatever it is offered or told.

    A turn is a text, a `call(...)`, a list of calls, an `http_error(...)`, or a function that makes one of
    those from the request. With `forever`, the last turn repeats.
    """
    script = chain(turns, repeat(turns[-1]) if forever else ())

    def respond(request: Request) -> Turn:
        turn = next(script, None)
        if turn is None:
            return after_the_script()
        return turn(request) if callable(turn) else turn

    return offline_model(name, respond)

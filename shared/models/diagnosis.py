"""Puts a provider's failure into one sentence with its fix."""

import math
import os
import re
from collections.abc import Iterator
from typing import Any

from langchain_core import exceptions

from shared.models.env_file import comes_from_the_shell
from shared.models.keys import not_set
from shared.settings import SetupError
from shared.translation import _

UNREACHABLE = (
    "ConnectError",
    "ConnectTimeout",
    "ConnectionError",
    "APIConnectionError",
    "ModelConnectionError",
)
BAD_KEY = re.compile(
    r"API_KEY_INVALID|API key (not valid|expired)|security token .* (invalid|expired)"
    r"|Could not resolve authentication|authentication failed|Illegal header value b'Bearer '"
    r"|Unable to locate credentials"
)
NO_CREDIT = re.compile(r"insufficient.(quota|balance|credit)|credit balance|limit: 0\b", re.IGNORECASE)
# Gemini and Groq also say these about a limit that passes in seconds.
PERHAPS_NO_CREDIT = re.compile(r"billing|exceeded your current quota", re.IGNORECASE)
PER_MINUTE = re.compile(r"per.?min", re.IGNORECASE)
PER_DAY = re.compile(r"per.?day", re.IGNORECASE)
WAIT = re.compile(r"(?:(?:try again|retry) (?:in|after) |retryDelay\W+)((?:\d+(?:\.\d+)? ?(?:ms|[hms]))+)")
SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
NO_FORCING = re.compile(
    r"tool.?choice.*(not (currently )?support|not compatible)"
    r"|(n[o']t (currently )?support|no endpoints found that support|not be enabled when).*tool.?choice",
    re.IGNORECASE,
)


class ForcedChoiceError(SetupError):
    """The model takes tools, but cannot be made to call one."""


def causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def refuses_forcing(error: BaseException) -> bool:
    return isinstance(error, ForcedChoiceError) or bool(NO_FORCING.search(str(error)))


def diagnose(error: BaseException, model: str, key_name: str) -> SetupError | None:
    """None for a failure that is not the set-up's fault, such as a malformed conversation."""
    if ours := next((cause for cause in causes(error) if isinstance(cause, SetupError)), None):
        return ours
    status = next(filter(None, map(_status, causes(error))), None)
    if refuses_forcing(error):
        return ForcedChoiceError(
            _("{model} refuses a forced tool_choice: leave it out, or choose another model.", model=model)
        )
    if isinstance(error, exceptions.ModelAuthenticationError) or status == 401 or BAD_KEY.search(str(error)):
        return _bad_key(key_name)
    sentence = (
        _bad_request(str(error), model)
        or _limit(error, status, model)
        or _no_service(error, status, model, key_name)
    )
    return SetupError(sentence) if sentence else None


def _status(error: BaseException) -> int | None:
    response: Any = getattr(error, "response", None)
    if isinstance(response, dict):  # AWS's client
        return response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    found = (getattr(one, name, None) for one in (error, response) for name in ("status_code", "code"))
    return next((status for status in found if isinstance(status, int)), None)


def _bad_key(name: str) -> SetupError:
    if name and name not in os.environ:
        return not_set(name)
    if comes_from_the_shell(name):
        return SetupError(
            _(
                "The provider rejected {key}, which is set in your shell and so wins over .env: "
                "change it or unset it there, and start the course again.",
                key=name,
            )
        )
    return SetupError(
        _(
            "The provider rejected {key}: put a valid key in .env, and restart the kernel.",
            key=name or "the key",
        )
    )


def _bad_request(said: str, model: str) -> str | None:
    if re.search(r"Tool \W+none\W+ not found", said):
        return _(
            '{model} takes tool_choice="none" for the name of a tool: write {remedy}.',
            model=model,
            remedy='tool_choice={"type": "none"}',
        )
    if "bound to a different conversation" in said:
        return _(
            "{model} rejects its earlier thinking once the tools, prompt or history change: "
            "see docs/models.md, or choose another model.",
            model=model,
        )
    return None


def _seconds_to_wait(error: BaseException) -> int:
    """As the provider says, or 0."""
    if wait := WAIT.search(str(error)):
        parts = re.findall(r"([\d.]+) ?(ms|[hms])", wait[1])
        return math.ceil(sum(float(number) * SECONDS_IN[unit] for number, unit in parts))
    header = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    return int(header) if header.isdecimal() else 0


def _limit(error: BaseException, status: int | None, model: str) -> str | None:
    said, seconds = str(error), _seconds_to_wait(error)
    will_pass = seconds or PER_MINUTE.search(said) or PER_DAY.search(said)
    if status == 402 or NO_CREDIT.search(said) or (PERHAPS_NO_CREDIT.search(said) and not will_pass):
        return _(
            "Your quota for {model} is used up: add credit, or remove COURSE_MODEL from .env.", model=model
        )
    if not (isinstance(error, exceptions.ModelRateLimitError) or status == 429):
        return None
    if seconds > 120:
        return _(
            "You have reached the rate limit of {model}: try again in {minutes} minutes.",
            model=model,
            minutes=math.ceil(seconds / 60),
        )
    # Gemini can suggest a wait of seconds for its daily limit too.
    if PER_DAY.search(said):
        return _(
            "You have reached the daily limit of {model}: try again tomorrow, or choose another model.",
            model=model,
        )
    if seconds:
        return _(
            "You have reached the rate limit of {model}: try again in {seconds} seconds.",
            model=model,
            seconds=max(seconds, 2),
        )
    return _(
        "You have reached the rate limit or quota of {model}: wait a minute, and try again.", model=model
    )


def _no_service(error: BaseException, status: int | None, model: str, key_name: str) -> str | None:
    values = {"model": model, "key": key_name or "the key"}
    if isinstance(error, exceptions.ModelPermissionDeniedError) or status == 403:
        return _("{key} has no access to {model}: choose another model, or another key.", **values)
    if isinstance(error, exceptions.ModelNotFoundError) or status in (404, 410):
        if model.startswith("ollama:"):
            return _(
                "Ollama does not have that model: run `ollama pull {name}`.",
                name=model.removeprefix("ollama:"),
            )
        return _(
            "{model} is retired or misspelt: set COURSE_MODEL to a model that the provider lists.", **values
        )
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if isinstance(error, exceptions.ModelTimeoutError) or kinds & {"APITimeoutError", "ReadTimeout"}:
        return _(
            "The server of {model} did not answer in time: try again, or choose a smaller model.", **values
        )
    if kinds.intersection(UNREACHABLE) or status in (502, 503, 504, 529):
        return _(
            "The server of {model} is down or out of reach: start it, or check its address and your network.",
            **values,
        )
    return None

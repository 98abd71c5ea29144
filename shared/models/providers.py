"""Real models, through LangChain's own integrations."""

import os
import re
from dataclasses import dataclass

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from pydantic import ValidationError

from shared.models import keys
from shared.models.forcing import GREET
from shared.models.meter import Meter
from shared.models.options import options_for
from shared.models.proxies import bypass_proxies_on_loopback
from shared.settings import SetupError
from shared.translation import _

# For some models, `bedrock` hands its tool calls to a new `bedrock_converse` model, which no meter would see.
ALIASES = {"gemini": "google_genai", "bedrock": "bedrock_converse"}
PACKAGE = re.compile(r"pip install (?:-\w+ )*([\w-]+)")
VARIABLE = re.compile(r"\b[A-Z]+(?:_[A-Z]+)+\b")


@dataclass(frozen=True)
class Choice:
    provider: str
    model: str

    def __str__(self) -> str:
        return f"{self.provider}:{self.model}"


def known_providers() -> list[str]:
    """LangChain publishes its list only in the error for a provider that is not on it."""
    try:
        init_chat_model("model", model_provider="?")
    except ValueError as error:
        return re.findall(r"\w+", str(error).rpartition(":")[2])
    raise AssertionError("LangChain accepted a provider that does not exist.")


def parse_choice(setting: str) -> Choice:
    provider, _colon, model = (part.strip() for part in setting.partition(":"))
    provider = provider.lower().replace("-", "_")
    provider = ALIASES.get(provider, provider)
    if provider not in known_providers() or not model:
        # The value is not repeated, since it may be a key on the wrong line.
        raise SetupError(
            _(
                "COURSE_MODEL must be local, or provider:model with one of these providers: {providers}.",
                providers=", ".join(known_providers()),
            )
        )
    return Choice(provider, model)


def real_model(choice: Choice) -> BaseChatModel:
    keys.trim_keys()
    options = options_for(choice.provider, choice.model)
    bypass_proxies_on_loopback([*os.environ.values(), *map(str, options.values())])
    try:
        model: BaseChatModel = init_chat_model(choice.model, model_provider=choice.provider, **options)
        with_tools = model.bind_tools([GREET])
    except Exception as error:
        raise _why_not_made(choice, error) from None
    if getattr(with_tools, "bound", with_tools) is not model:
        raise SetupError(
            _("The course cannot hold {model} to its budget of calls: choose another provider.", model=choice)
        )
    names = [name for name in model.lc_secrets.values() if keys.SECRET_NAME.search(name)]
    in_use = [name for name in names if name in os.environ]
    keys.refuse_stray_characters(in_use)
    model.callbacks = [Meter(str(choice), key_name=next(iter(in_use or names), ""))]
    return model


def _why_not_made(choice: Choice, error: Exception) -> SetupError:
    """Each integration's own error names the package or the variable that it lacks."""
    said = str(error)
    if isinstance(error, ValidationError):
        # Its full text quotes the arguments, and so a part of the key.
        first = error.errors()[0]
        said = " ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
    if package := PACKAGE.search(said):
        return SetupError(
            _(
                "{package} is not installed: run `%pip install {package}` in a notebook cell, and restart the kernel.",
                package=package[1],
            )
        )
    if "codec can't encode" in said:
        keys.refuse_stray_characters(keys.api_key_names())
    said = keys.without_keys(said)
    if missing := [name for name in VARIABLE.findall(said) if not os.environ.get(name)]:
        # Several integrations are built on OpenAI's client, which asks for its own key in place of theirs.
        own_key = f"{choice.provider.upper()}_API_KEY"
        return keys.not_set(own_key if missing[0] == "OPENAI_API_KEY" else missing[0])
    return SetupError(_("{model} could not be set up: {reason}", model=choice, reason=" ".join(said.split())))

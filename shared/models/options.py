"""The arguments that `init_chat_model` gets: what a few providers need, and then the learner's own."""

import json
import os
import re
from typing import Any

from shared.models.keys import SECRET_NAME
from shared.models.proxies import loopback_hosts
from shared.settings import SetupError
from shared.translation import _

Options = dict[str, Any]

# Other integrations keep their defaults: some have no time-out, and OpenRouter's is in milliseconds.
TIMED_IN_SECONDS = ("openai", "azure_openai", "anthropic", "google_genai")
TIMEOUT_SECONDS = 300
# With tools, these work only on OpenAI's Responses endpoint.
RESPONSES_ONLY = ("gpt-5.6", "gpt-6")
CLAUDE_VERSION = re.compile(r"claude-[a-z]+-(\d+)(?:-(\d{1,2})\b)?")
FIRST_TO_BIND_THINKING = (5, 1)


def options_for(provider: str, model: str) -> Options:
    own = _own_options()
    options: Options = {"timeout": TIMEOUT_SECONDS, "max_retries": 2} if provider in TIMED_IN_SECONDS else {}
    if provider in ("openai", "azure_openai") and model.startswith(RESPONSES_ONLY):
        options["use_responses_api"] = True
    if provider == "openai" and (address := own.get("base_url") or os.environ.get("OPENAI_BASE_URL")):
        options |= {"base_url": address, "api_key": os.environ.get("OPENAI_API_KEY", "no-key-needed")}
    if provider == "anthropic" and _binds_thinking(model) and "thinking" not in own:
        options |= _drop_stale_thinking()
    return options | _without_own_proxy(provider, own) | own


def _own_options() -> Options:
    try:
        options = json.loads(os.environ.get("COURSE_MODEL_OPTIONS", "").strip() or "{}")
    except ValueError:
        options = None
    if not isinstance(options, dict):
        example = '{"use_responses_api": false}'
        raise SetupError(_("COURSE_MODEL_OPTIONS must be a JSON object, such as {example}.", example=example))
    if any(map(SECRET_NAME.search, options)):
        raise SetupError(_("COURSE_MODEL_OPTIONS must not hold a key: give the key its own line in .env."))
    return options


def _binds_thinking(model: str) -> bool:
    """Whether it rejects its own earlier thinking once the tools, the prompt or the history have changed."""
    version = CLAUDE_VERSION.search(model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= FIRST_TO_BIND_THINKING


def _drop_stale_thinking() -> Options:
    thinking = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    # Given as `thinking=`, it would make the integration leave out every forced `tool_choice`.
    return {
        "betas": ["thinking-binding-controls-2026-08-01"],
        "model_kwargs": {"extra_body": {"thinking": thinking}},
    }


def _without_own_proxy(provider: str, own: Options) -> Options:
    """An integration's own setting, such as OPENAI_PROXY, takes no notice of NO_PROXY."""
    prefix = provider.upper()
    proxy = f"{prefix}_PROXY"
    addresses = [value for name, value in os.environ.items() if name.startswith(prefix) and name != proxy]
    if proxy in os.environ and loopback_hosts([*addresses, str(own.get("base_url"))]):
        return {proxy.lower(): None}
    return {}

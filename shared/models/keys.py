"""Providers' keys, which their integrations read from the environment."""

import os
import re
from collections.abc import Iterable

from shared.settings import SetupError
from shared.translation import _

SECRET_NAME = re.compile(r"(KEY|KEY_ID|TOKEN|SECRET|PASSWORD)$|BEARER_TOKEN", re.IGNORECASE)
SHORTEST_SECRET = 8


def api_key_names() -> list[str]:
    return [name for name in os.environ if name.endswith("_API_KEY")]


def trim_keys() -> None:
    """A pasted key often ends in a space, and some clients would send a blank one."""
    for name in api_key_names():
        if key := os.environ[name].strip():
            os.environ[name] = key
        else:
            del os.environ[name]


def refuse_stray_characters(names: Iterable[str]) -> None:
    for name in names:
        key = os.environ.get(name, "")
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise SetupError(_("{name} holds a space or a stray character: paste it again.", name=name))


def not_set(name: str) -> SetupError:
    return SetupError(_("{name} is not set: add it to .env, and restart the kernel.", name=name))


def without_keys(text: str) -> str:
    """Each secret of the environment gives way to its name."""
    secrets = {value: name for name, value in os.environ.items() if SECRET_NAME.search(name)}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, f"<{secrets[secret]}>")
    return text

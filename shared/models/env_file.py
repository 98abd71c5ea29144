"""Reads `.env`, over which a variable that is already in the environment wins."""

import io
import os
from pathlib import Path

from dotenv import dotenv_values

from shared import settings
from shared.settings import SetupError
from shared.translation import _


def text_of_file(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SetupError(
            _("{path} is not UTF-8 text: save it again with the encoding UTF-8.", path=path)
        ) from None


def env_texts() -> list[str]:
    """Nearest first."""
    return [text_of_file(path) for path in settings.env_files()]


def _values() -> dict[str, str]:
    files = (dotenv_values(stream=io.StringIO(text)) for text in reversed(env_texts()))
    return {name: (value or "").strip() for file in files for name, value in file.items()}


def comes_from_the_shell(name: str) -> bool:
    return name in os.environ and os.environ[name].strip() != _values().get(name)


def only_in_the_shell(names: list[str]) -> list[str]:
    return [name for name in names if os.environ.get(name) and not _values().get(name)]


def overruled() -> list[str]:
    """The names that `.env` gives a value in vain."""
    return [name for name, value in _values().items() if value and comes_from_the_shell(name)]

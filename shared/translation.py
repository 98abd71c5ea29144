"""The course's language, and its messages in that language."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

LOCALE = Path(__file__).parent / "locale"
ENGLISH = "en"
_language = ENGLISH
IS_INSTALLED_PACKAGE = not (LOCALE.parents[1] / "start.py").exists()


@cache
def languages() -> list[str]:
    """English first, then every language that has a word list."""
    found = {path.parent.name for path in LOCALE.glob("*/words.toml")}
    return [ENGLISH, *sorted(found - {ENGLISH})]


def language() -> str:
    return _language


def set_language(code: str) -> None:
    """Choose the language of checks, hints, views and the shop's tools."""
    global _language
    if code not in languages():
        raise ValueError(f"The course has no language {code!r}. It has: {', '.join(languages())}.")
    _language = code


@contextmanager
def using_language(code: str) -> Iterator[None]:
    before = language()
    set_language(code)
    try:
        yield
    finally:
        set_language(before)


def read_catalogue(path: Path) -> dict[str, str]:
    """The finished translations in a gettext file."""
    from babel.messages.pofile import read_po

    with path.open("rb") as file:
        return {str(m.id): str(m.string) for m in read_po(file) if m.id and m.string and not m.fuzzy}


@cache
def catalogue(code: str) -> dict[str, str]:
    files = sorted((LOCALE / code).glob("*.po"))
    return {english: text for path in files for english, text in read_catalogue(path).items()}


def translate(message: str, code: str, /, **values: object) -> str:
    text = catalogue(code).get(message, message)
    if IS_INSTALLED_PACKAGE:  # It has the same commands, under another name.
        text = re.sub(r"python start\.py(?! \w)", "course start", text).replace("python start.py", "course")
    return text.format(**values) if values else text


def _(message: str, /, **values: object) -> str:
    """The message in the current language, with its `{placeholders}` filled."""
    return translate(message, _language, **values)


def wordings(message: str) -> Iterator[str]:
    """The message in every language, for a case that accepts an answer in any of them."""
    return (translate(message, code) for code in languages())


def N_(message: str) -> str:
    """Mark a message for the catalogues. It is translated later, where it is shown."""
    return message

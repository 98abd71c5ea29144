"""Which model a notebook gets."""

import difflib
import io
import os
import re

from dotenv import dotenv_values, load_dotenv
from langchain_core.language_models import BaseChatModel

from shared.delivery import delivery
from shared.models.env_file import env_texts
from shared.models.offline import practice_model
from shared.models.providers import Choice, parse_choice, real_model
from shared.settings import SetupError
from shared.translation import _

SETTING = "COURSE_MODEL"
NAMED = re.compile(r"^\s*(?:export\s+)?([^=#]*?)\s*(?:(=)|#|$)")


def _setting_in(text: str) -> str:
    """A slip in the setting's name is an error, or the practice model would answer unnoticed."""
    value: str | None = ""
    for number, line in enumerate(text.splitlines(), 1):
        name, equals = NAMED.findall(line)[0]
        if equals and name == SETTING:
            value = dotenv_values(stream=io.StringIO(line), interpolate=False).get(SETTING)
        if "COURSE" in name.upper() and (not equals or " " in name or value is None):
            raise SetupError(
                _("Line {number} of .env cannot be read: write it as NAME=value.", number=number)
            )
        if name != SETTING and difflib.get_close_matches(name.upper(), [SETTING], cutoff=0.85):
            raise SetupError(
                _("Line {number} of .env sets {name}: did you mean COURSE_MODEL?", number=number, name=name)
            )
    return value or ""


def chosen_model() -> Choice | None:
    """The real model that was asked for, if any. Only then do the keys in `.env` reach the environment."""
    if not delivery().may_use_a_real_model:
        return None
    texts = env_texts()
    setting = (os.environ.get(SETTING) or next(filter(None, map(_setting_in, texts)), "")).strip()
    if setting.lower() in ("", "practice"):
        return None
    choice = parse_choice(setting)
    for text in texts:
        load_dotenv(stream=io.StringIO(text))
    return choice


def get_model() -> BaseChatModel:
    """The practice model, or the real one that `COURSE_MODEL` names."""
    choice = chosen_model()
    return real_model(choice) if choice else practice_model(fit_for_checks=False)

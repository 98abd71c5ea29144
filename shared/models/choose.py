"""Which model a notebook gets."""

import difflib
import io
import os
import re
from dataclasses import dataclass
from pathlib import Path

from dotenv import dotenv_values, load_dotenv
from langchain_core.language_models import BaseChatModel

from shared import tracing
from shared.delivery import delivery
from shared.models.env_file import env_texts
from shared.models.local import files
from shared.models.offline import practice_model
from shared.models.providers import Choice, parse_choice, real_model
from shared.settings import SetupError, home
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


@dataclass(frozen=True)
class LocalChoice:
    path: str
    """Empty for the course's own model."""

    def __str__(self) -> str:
        return f"local:{self.path}" if self.path else "local"

    @property
    def weights(self) -> Path:
        return (home() / Path(self.path).expanduser()).resolve() if self.path else files.own_weights()


def chosen_model() -> Choice | LocalChoice | None:
    """The real model that was asked for, if any. Only for a hosted one do `.env`'s keys reach the environment."""
    if not delivery().may_use_a_real_model:
        return None
    texts, from_the_shell = env_texts(), os.environ.get(SETTING)
    setting = (from_the_shell or next(filter(None, map(_setting_in, texts)), "")).strip()
    if setting.lower() in ("", "practice"):
        return None
    kind, _colon, path = setting.partition(":")
    if kind.strip().lower() == "local":
        return LocalChoice(path.strip())
    choice = parse_choice(setting)
    # The setting would hide the next change to the file, and tracing has been settled already.
    to_stay_unset = {SETTING, *tracing.SWITCHES} - os.environ.keys()
    for text in texts:
        load_dotenv(stream=io.StringIO(text))
    for name in to_stay_unset:
        os.environ.pop(name, None)
    return choice


def get_model() -> BaseChatModel:
    """The practice model, or the real one that `COURSE_MODEL` names."""
    choice = chosen_model()
    if isinstance(choice, LocalChoice):
        from shared.models.local.chat import local_model

        return local_model(choice.weights)
    return real_model(choice) if choice else practice_model(fit_for_checks=False)

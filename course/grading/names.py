"""What the name of a person, a file or a folder says about whose it is."""

import re
import unicodedata
from functools import cache, lru_cache

from shared.catalogue import COURSE

EXTENSION = re.compile(r"(\.ipynb)?\.[a-z]\w{0,4}$", re.IGNORECASE)
JUPYTER_COPY = re.compile(r"-Copy\d+$")
NUMBERED_COPY = re.compile(r" ?\(\d{1,3}\)$|( -)? (copy|copia)( \d+)?$", re.IGNORECASE)
SHARED_LOGINS = {"jovyan", "root", "user", "student", "admin", "administrator", "ubuntu", "vscode", "runner"}
ABOUT_THE_WORK = """
    hw homework assignment assignments lab labs lesson lessons exercise exercises task week unit module section
    part project notebook notebooks untitled copy final draft old new latest backup version v rev revised updated
    fixed corrected resubmission attempt first second done solved solution solutions answers submission
    submissions submit download downloads late emailed class students course edition main master my work
    calling agent es en of the spring summer fall autumn winter tarea practica leccion ejercicio ejercicios
    semana seccion entrega entregas copia nuevo viejo borrador de mi trabajo clase curso
"""


def words(text: str) -> list[str]:
    """In lower case, without punctuation or Latin accents. Other scripts' marks are part of their words."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain).split()


@lru_cache(maxsize=4096)
def squashed(text: str) -> str:
    return "".join(words(text))


def spellings(name: str) -> set[str]:
    """`Ruiz, Ana` is also `Ana Ruiz`, `ana_ruiz` and Canvas's `ruizana`."""
    parts = words(name)
    return {"".join(parts[turn:] + parts[:turn]) for turn in range(min(len(parts), 8))}


def stem(file_name: str) -> str:
    return EXTENSION.sub("", file_name) or file_name


def without_copy_marks(name: str) -> str:
    return JUPYTER_COPY.sub("", NUMBERED_COPY.sub("", name)) or name


@cache
def _about_the_work() -> set[str]:
    return {*ABOUT_THE_WORK.split(), *(word for lesson in COURSE.names for word in words(lesson))}


def without_work_words(name: str) -> list[str]:
    """`Ana_O'Neil_hw1_final (2)` gives `ana`, `o` and `neil`."""
    found = words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_copy_marks(name)))
    return [
        word
        for word in found
        if word not in SHARED_LOGINS
        and word.rstrip("0123456789") not in _about_the_work()
        and not (found[1:] and re.fullmatch(r"\d\d?|(19|20)\d\d", word))
    ]


def personal_words(name: str) -> list[str]:
    """Those that may name a person. `section A` has none, since a letter does so only by itself."""
    is_one_letter = len(without_copy_marks(name)) == 1
    return [word for word in without_work_words(name) if is_one_letter or not re.fullmatch("[a-z]", word)]

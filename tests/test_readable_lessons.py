"""What every published lesson gives a reader, in each language."""

import re

import pytest

from course import ipynb
from course.authoring.timing import PICTURE
from course.lessons import SOLUTIONS, in_language, published
from shared.catalogue import COURSE
from shared.translation import ENGLISH, languages


def pictures_of(notebook):
    return [one for cell in notebook["cells"] for one in PICTURE.findall(cell["source"])]


@pytest.mark.parametrize("language", languages())
@pytest.mark.parametrize("lesson", COURSE.lessons)
def test_pictures_are_described_and_translated_and_code_fits_a_small_window(lesson, language):
    starter = ipynb.read(published(language)[lesson])
    solved = ipynb.read(in_language(SOLUTIONS, language) / f"{lesson}.ipynb")
    lines = [line for one in (starter, solved) for cell in ipynb.code_of(one) for line in cell.splitlines()]
    assert [line for line in lines if len(line) > 100] == []

    assert pictures_of(starter)
    for picture, english in zip(
        pictures_of(starter), pictures_of(ipynb.read(published()[lesson])), strict=True
    ):
        for field in ("accTitle", "accDescr"):
            [words], [in_english] = (re.findall(rf"{field}: *(\S.*)", one) for one in (picture, english))
            assert language == ENGLISH or words != in_english

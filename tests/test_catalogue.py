"""An instructor's lessons and private cases make a new catalogue, and change no other."""

import pytest

from course.own_exercises import OwnExercises
from shared.catalogue import COURSE, Catalogue
from shared.settings import ROOT, SetupError
from tests.commands import save

MADE = (
    "from shared.checking import Exercise\nmine = Exercise({}, points=1)\nmine.normal('t')(lambda a, t: None)"
)


def with_private_cases(own):
    return own.catalogue.with_private_cases(own.private_files)


def test_the_index_lists_exactly_the_exercises_of_each_module():
    assert COURSE.names == Catalogue.of_modules().names


def test_private_cases_are_in_their_own_catalogue_alone():
    own = OwnExercises.open(ROOT / "examples" / "gift-cards")
    for _again in range(2):
        graded = with_private_cases(own)
        for name in ("shipping_cost", "make_gift_card_tool"):
            public = own.catalogue.find(name).cases
            assert [case.private for case in graded.find(name).cases] == [False] * len(public) + [True]
    assert "gift_cards" not in COURSE.names and not any(
        case.private for case in COURSE.find("shipping_cost").cases
    )


def test_a_case_is_private_wherever_its_helper_was_written(tmp_path):
    helper = "def add(exercise):\n    exercise.normal('secret')(lambda a, t: None)"
    source = (
        f"from shared.exercises import find\nnames = {{'__name__': 'helpers'}}\nexec({helper!r}, names)\n"
    )
    save(tmp_path / "private" / "more.py", f"{source}names['add'](find('ask'))".encode())
    assert with_private_cases(OwnExercises.open(tmp_path)).find("ask").cases[-1].private


def test_an_exercise_s_name_need_not_be_written_out(tmp_path):
    save(tmp_path / "lesson_mine.py", MADE.format("'my_' + 'tool'").encode())
    assert OwnExercises.open(tmp_path).catalogue.names["mine"] == ("my_tool",)


@pytest.mark.parametrize(
    ("file", "source", "says"),
    [
        ("lesson_mine.py", MADE.format("'ask'"), "already uses the name ask"),
        ("lesson_mine.py", "x = 1", "defines no exercise"),
        ("lesson_mine.py", MADE.format("'a'").rpartition("\n")[0], "has no public case"),
        ("lesson_mine.py", "1 / 0", "raised ZeroDivisionError"),
        ("private/mine.py", MADE.format("'a'"), "defines an exercise"),
    ],
)
def test_a_slip_is_named(tmp_path, file, source, says):
    save(tmp_path / file, source.encode())
    with pytest.raises(SetupError, match=says):
        with_private_cases(OwnExercises.open(tmp_path))

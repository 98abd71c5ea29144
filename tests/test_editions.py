"""What is generated from `lessons/` is current, clean, and the same code in every language."""

import ast
import json
import re

import pytest

from course import ipynb
from course.authoring.catalogues import listings
from course.authoring.prose import language_lines
from course.authoring.starters import starter_source
from course.lessons import SOLUTIONS, in_language, notebooks_folder
from shared.catalogue import COURSE
from shared.settings import SetupError
from shared.translation import LOCALE, languages
from tests.commands import course

OTHER_LANGUAGES = languages()[1:]
each_lesson = pytest.mark.parametrize("lesson", COURSE.lessons)


def test_nothing_is_stale():
    course("build", "--check")


def test_markers_that_do_not_pair_up_are_refused():
    with pytest.raises(SetupError, match="do not pair up"):
        starter_source("def f():\n    # BEGIN SOLUTION\n    return 1")


@each_lesson
@pytest.mark.parametrize("language", languages())
def test_saved_output_is_from_one_clean_run(lesson, language):
    notebook = ipynb.read(in_language(SOLUTIONS, language) / f"{lesson}.ipynb")
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"] == []
    assert json.dumps(outputs).count("<style>") == 1
    assert not re.findall(
        r"Warning:|site-packages|/tmp/|/home/|/root/|/Users/|127\.0\.0\.1:\d", json.dumps(outputs)
    )


@each_lesson
def test_each_exercise_has_a_task_and_a_check(lesson):
    text = "\n".join(cell["source"] for cell in ipynb.read(SOLUTIONS / f"{lesson}.ipynb")["cells"])
    assert sorted(re.findall(r'^check\("(\w+)"\)', text, re.MULTILINE)) == sorted(COURSE.names[lesson])
    assert all(f"`{name}`" in text for name in COURSE.names[lesson])
    assert all((SOLUTIONS / link).exists() for link in re.findall(r"\]\((\w+\.ipynb)\)", text))


def placeholders(message):
    return set(re.findall(r"\{\w+(?:![rs])?(?::[.\w]*)?\}", message))


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_every_translation_has_the_placeholders_of_its_english(language):
    for listing in listings(language, []):
        if listing.path.is_relative_to(LOCALE):
            for english, text in listing.translations().items():
                assert placeholders(text) == placeholders(english), english


class WithoutStrings(ast.NodeTransformer):
    def visit_Constant(self, node):
        return ast.Constant("") if isinstance(node.value, str) else node

    def visit_JoinedStr(self, node):
        values = [self.visit(part) for part in node.values if isinstance(part, ast.FormattedValue)]
        return ast.JoinedStr(sorted(values, key=ast.dump))


@each_lesson
@pytest.mark.parametrize("language", OTHER_LANGUAGES)
@pytest.mark.parametrize("folder", [SOLUTIONS, notebooks_folder()], ids=lambda folder: folder.name)
def test_only_strings_and_comments_differ_between_languages(lesson, language, folder):
    english, other = (ipynb.code_of(ipynb.read(f / f"{lesson}.ipynb")) for f in (folder, folder / language))
    english[0] = language_lines(language) + english[0]
    for cells in zip(english, other, strict=True):
        trees = [ast.dump(WithoutStrings().visit(ast.parse(cell))) for cell in cells]
        assert trees[0] == trees[1], cells[1]

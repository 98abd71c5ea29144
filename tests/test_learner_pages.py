"""The front page, the glossary and the cheat sheet, and the links between them and the lessons."""

import ast
import asyncio
import inspect
import re
import shutil

import pytest

from course import ipynb, pages, versions
from course.authoring.links import ENTRY, glossary_terms, linked
from course.learner.workspace import Workspace
from course.lessons import SOLUTIONS, in_language, notebooks_folder, published, summary
from shared import sent
from shared.settings import ROOT
from shared.translation import languages, using_language
from tests.commands import LOOP, course_here, grade, save, solved
from tests.test_editions import WithoutStrings

each_language = pytest.mark.parametrize("language", languages())


def page(name, language="en"):
    return (in_language(ROOT / "docs", language) / name).read_text(encoding="utf-8")


def prose_of(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    return "\n".join(cell["source"] for cell in ipynb.read(path)["cells"] if cell["cell_type"] != "code")


def broken_links(paths, top=None):
    """With a `top`, as in a JupyterLab that was started there: `..` goes no higher."""
    for path in paths:
        for _words, target, anchor in pages.LOCAL_LINK.findall(prose_of(path)):
            place = path.parent
            for part in target.split("/"):
                place = place / part if part != ".." else place if place == top else place.parent
            needs_anchor = anchor and (top or place.name == pages.GLOSSARY)
            if not place.exists() or (needs_anchor and f'<a id="{anchor[1:]}">' not in prose_of(place)):
                yield path.name, target + anchor


def with_links(*sources, lesson="03", language="en"):
    cells = [{"cell_type": "markdown", "source": source} for source in sources]
    text = "|".join(cell["source"] for cell in linked({"cells": cells}, lesson, language)["cells"])
    return re.sub(r"\([./a-z]+glossary.md#([\w-]+)\)", r"{\1}", text)


def test_only_a_term_s_first_use_is_linked_and_the_longest_term_wins():
    assert (
        with_links("Tool calls, a tool call, a toolbox and a tool.", "A tool, and **MCP**.")
        == "[Tool calls]{tool-call}, a tool call, a toolbox and a [tool]{tool}.|A tool, and [**MCP**]{mcp}."
    )
    assert (
        with_links("Las llamadas a herramientas y sus transcripciones.", language="es")
        == "Las [llamadas a herramientas]{tool-call} y sus [transcripciones]{transcript}."
    )


@pytest.mark.parametrize(
    "text",
    [
        "## A tool",
        "`a tool`",
        "[a tool](https://example.com/tool)",
        "```mermaid\nflowchart TD\n\n    a[A tool]\n```",
        "1. So:\n   ```\n   a tool\n   ```",
        "<details><summary>A tool?</summary>\nA tool.\n",
        'Ben says "use a tool".',
        "Press **Tools on offer**.",
        "A tool-calling course.",
    ],
)
def test_what_is_not_our_prose_is_left_alone(text):
    assert with_links(f"{text}\nThe tool.") == f"{text}\nThe [tool]{{tool}}."


def test_an_everyday_word_is_linked_only_where_it_is_a_term():
    text = "You state it. The **state** is a dict."
    assert with_links(text) == "You state it. The [**state**]{state} is a dict."
    assert with_links(text, lesson="02") == text


def test_a_page_that_a_lesson_names_is_linked_in_its_language_if_there_is_one():
    assert with_links("`docs/models.md`") == "[`docs/models.md`](../docs/models.md)"
    assert with_links("`docs/models.md` `docs/index.md`", language="es") == (
        "[`docs/models.md`](../../docs/models.md) [`docs/index.md`](../../docs/es/index.md)"
    )


def test_a_lesson_s_objectives_are_quoted_without_their_links():
    assert not [
        one for path in published().values() for one in summary(ipynb.read(path)).objectives if "](" in one
    ]


@each_language
def test_each_term_is_used_in_the_lesson_that_is_said_to_teach_it(language):
    terms, unused = glossary_terms(language), []
    entries = list(ENTRY.finditer(page(pages.GLOSSARY, language)))
    assert len(entries) == page(pages.GLOSSARY, language).count("\n\n") - 1
    for entry in entries:
        lesson = prose_of(published(language)[re.search(r"(\w+)\.ipynb", entry[0])[1]])
        if not any(re.search(t.pattern, lesson, re.IGNORECASE) for t in terms if t.anchor == entry[1]):
            unused.append(entry[1])
    assert unused == []


def blocks(language):
    return re.findall(r"```python\n(.*?)```", page("cheat-sheet.md", language), re.DOTALL)


@pytest.mark.parametrize("language", languages()[1:])
def test_twins_have_the_same_structure_and_code(language):
    def shape(name, code):
        text = page(name, code).replace("../", "").replace(f"/{code}/", "/")
        marks = r'^#+ |^\||^```\w+|<a id="[\w-]+">|<!-- hours.*?end -->|\]\([^)]+\)|<?-[-.]+>'
        lines = [re.findall(marks, re.sub("<!-- only.*", "", line)) for line in text.splitlines()]
        lines = list(filter(None, lines))
        return sorted(lines) if name == pages.GLOSSARY else lines

    for name in (pages.GLOSSARY, *pages.FOR_THE_FULL_COURSE):
        assert shape(name, language) == shape(name, "en") and page(name, language) != page(name)
    english, twin = ("".join(blocks(code)) for code in ("en", language))
    english = f'from shared import set_language\nset_language("{language}")\n{english}'
    assert len({ast.dump(WithoutStrings().visit(ast.parse(code))) for code in (english, twin)}) == 1


@each_language
def test_the_cheat_sheet_does_what_it_says(language):
    names = {}

    async def run():
        for block in blocks(language):
            ran = eval(compile(block, "cheat sheet", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
            if inspect.iscoroutine(ran):
                await ran

    def results(run):
        return [(one.status, one.text) for one in run["messages"] if one.type == "tool"]

    with using_language("en"):
        asyncio.run(run())
        question, shipped = names["question"], names["order_status"].func("A100")
        [result] = names["results"]
        assert (result.text, result.tool_call_id) == (shipped, names["reply"].tool_calls[0]["id"])
        assert shipped in names["answer"] and names["order"].order_id == "A100"
        assert len(names["agent"].get_state(names["thread"]).values["messages"]) == 4
        assert [status for status, _text in results(names["refused"])] == ["error"]
        allowed = names["guarded"].invoke(question, context={"role": "staff"})
        assert "staff" in sent(names["model"])[-1]["messages"][0]["content"]
        assert names["paused"]["__interrupt__"] and not results(names["paused"])
        for done in (allowed, names["remote"], names["resumed"]):
            assert results(done) == [("success", shipped)]

        failures = [TimeoutError()]

        def slow_once(order_id):
            if failures:
                raise failures.pop()
            return shipped

        names["order_status"].func, names["limits"][0].initial_delay = slow_once, 0
        assert results(names["limited"].invoke(question)) == [("success", shipped)] and not failures
        endless = names["scripted_model"](names["call"]("order_status", order_id="A100"), forever=True)
        names["create_agent"](endless, [names["order_status"]], middleware=names["limits"]).invoke(question)
        assert len(sent(endless)) == 5


def test_links_work_in_the_repository():
    notebooks = [path for top in (notebooks_folder(), SOLUTIONS) for path in top.rglob("*.ipynb")]
    assert all("glossary.md#" in prose_of(path) for path in notebooks)
    assert list(broken_links([*notebooks, *(ROOT / "docs").rglob("*.md")])) == []


@each_language
def test_links_work_in_a_learner_s_folder_whose_lessons_are_untouched(tmp_path, language):
    with using_language(language):
        Workspace(tmp_path).copy_lessons()
    notebooks = list(tmp_path.rglob("*.ipynb"))
    assert list(broken_links([*notebooks, *tmp_path.rglob("*.md")], top=tmp_path)) == []
    assert not any(versions.is_edited(ipynb.read(path)) for path in notebooks)


def test_copies_are_refreshed_but_nothing_of_the_learner_s_is_replaced(tmp_path):
    theirs = {
        "docs/index.md": b"Mine, \xff",
        "docs/es": b"A file",
        "docs/models.md": b"My note. " + pages.sealed("Old.").encode(),
    }
    for name, content in {**theirs, "docs/glossary.md": pages.sealed("Old.").encode()}.items():
        save(tmp_path / name, content)
    Workspace(tmp_path).copy_lessons()
    assert {name: (tmp_path / name).read_bytes() for name in theirs} == theirs
    assert "# Glossary" in prose_of(tmp_path / "docs/glossary.md")


@pytest.mark.parametrize("zipped", [False, True])
def test_the_grader_takes_the_copies_for_nobody_s_work(tmp_path, zipped):
    work = tmp_path / "work"
    Workspace(work).copy_lessons()
    for path in work.glob("*.ipynb"):
        path.unlink()
    save(work / "ana.ipynb", solved(LOOP))
    handed_in = shutil.make_archive(work, "zip", work) if zipped else work
    graded = grade(handed_in, out=tmp_path / "out", here=True)
    assert {student: (one["score"], one["notes"]) for student, one in graded.items()} == {"ana": (9, [])}


def test_an_edition_has_what_its_lessons_link_to_and_no_cheat_sheet(tmp_path):
    course_here("release", tmp_path, "--lessons", "0", "5")
    broken = broken_links([*tmp_path.glob("notebooks/**/*.ipynb"), *tmp_path.glob("docs/**/*.md")])
    later = ["01_bind_tools_loop.ipynb", "06_dynamic_prompts.ipynb"]  # A later release adds them.
    assert sorted({target for _page, target in broken}) == later
    assert (tmp_path / "docs/es/glossary.md").exists() and not list(tmp_path.rglob("cheat-sheet.md"))

"""The site's links, text and folder, which need no generator. tests/browser/test_site.py builds it."""

import pytest
from bs4 import BeautifulSoup

from course.site.contents import Contents
from course.site.folder import RECORD, publish
from course.site.prose import Prose
from shared.settings import SetupError
from tests.commands import LOOP, save

CONTENTS = Contents.of_course()


def rendered(markdown, page="index", language="en"):
    return Prose(CONTENTS, CONTENTS.pages[language][page], language).of(markdown)


@pytest.mark.parametrize(
    ("language", "page", "link", "address"),
    [
        ("en", "index", f"../solutions/{LOOP}.ipynb", f"lessons/{LOOP}.html"),
        ("en", "readme", "README.es.md", "es/readme.html"),
        ("es", "readme", "README.md", "../readme.html"),
        ("es", "readme", "docs/grading.md#safety", "grading.html#safety"),
        ("es", f"lessons/{LOOP}", "../../docs/es/glossary.md#tool", "../glossary.html#tool"),
        ("es", "grading", f"../notebooks/{LOOP}.ipynb", f"lessons/{LOOP}.html"),
        ("es", "grading", "../README.md#lessons", "../readme.html#lessons"),
        ("en", "index", "https://example.org/a.md", "https://example.org/a.md"),
    ],
)
def test_a_link_leads_to_its_page_in_the_right_language(language, page, link, address):
    assert f'<a href="{address}">' in rendered(f"[words]({link})", page, language)


def test_what_the_site_lacks_becomes_words_and_another_host_s_image_a_link():
    html = rendered("[the script](../start.py) ![gone](gone.png) ![far](https://example.org/a.png)")
    assert html == '<p>the script gone <a href="https://example.org/a.png">far</a></p>'


def test_a_heading_has_github_s_anchor_and_jupyterlab_s():
    page = rendered("## Ejercicio: `a_b`, ¿sí?\n\n## Again\n\n## Again")
    assert all(f"#{anchor} " in page for anchor in ("ejercicio-a_b-sí", "again", "again-1"))
    anchors = [one["id"] for one in BeautifulSoup(page, "html.parser").select("[id]")]
    assert anchors == ["Ejercicio:-a_b,-¿sí?", "Again"]


def test_a_comment_is_not_shown():
    assert rendered("<!-- lessons -->\n\nWords") == "<p>Words</p>"


def held(folder):
    return {p.name: p.read_bytes() for p in folder.rglob("*") if p.is_file() and p.name != RECORD}


def test_a_second_build_replaces_and_removes_only_its_own_files(tmp_path):
    save(tmp_path / "lessons/CNAME", b"mine")
    publish({"index.html": b"1", "lessons/old.html": b"1"}, tmp_path)
    for _ in range(2):
        publish({"index.html": b"2"}, tmp_path)
        assert held(tmp_path) == {"CNAME": b"mine", "index.html": b"2"}


@pytest.mark.parametrize("name", ["index.html", "old.html", "new.html", RECORD])
def test_nothing_is_written_if_someone_s_file_would_be_lost(tmp_path, name):
    publish({"index.html": b"1", "old.html": b"1"}, tmp_path)
    save(tmp_path / name, b"mine")
    before = held(tmp_path)
    with pytest.raises(SetupError, match=name):
        publish({"index.html": b"2", "new.html": b"2"}, tmp_path)
    assert held(tmp_path) == before


def test_a_build_that_was_cut_short_can_be_followed_by_another(tmp_path):
    publish({"a.html": b"1", "z.html": b"1"}, tmp_path)
    obstacle = save(tmp_path / "lessons", b"")
    with pytest.raises(OSError):
        publish({"a.html": b"2", "lessons/b.html": b"2", "z.html": b"2"}, tmp_path)
    obstacle.unlink()
    publish({"a.html": b"3"}, tmp_path)
    assert held(tmp_path) == {"a.html": b"3"}

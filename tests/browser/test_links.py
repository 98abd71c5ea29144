"""A learner follows the links of their own copy, in the JupyterLab that `start` opens."""

import pytest

from course.learner.workspace import LANGUAGE_FILE, Workspace
from course.lessons import in_language
from shared.translation import using_language
from tests.commands import thorough

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = [thorough, pytest.mark.xdist_group("JupyterLab")]


@pytest.mark.parametrize(("language", "glossary"), [("en", "Glossary"), ("es", "Glosario")])
def test_links_lead_to_rendered_docs_and_to_the_next_lesson(lab, language, glossary):
    with using_language(language):
        Workspace(lab.folder).copy_lessons()
    (lab.folder / LANGUAGE_FILE).write_text("en")  # Other tests share the folder.
    start = in_language(lab.folder, language).relative_to(lab.folder) / "00_start_here.ipynb"
    viewer = lab.page.locator(".jp-MarkdownViewer:visible")

    def follow(within, target):
        lab.page.locator(f'{within}:visible a[href*="{target}"]:not(.jp-InternalAnchorLink)').first.click()

    def expect_lesson(name):
        expect(lab.page.locator(".jp-Notebook:visible h1")).to_contain_text(name[:2])
        assert (
            lab.page.evaluate("jupyterapp.shell.currentWidget.context.path")
            == start.with_name(name).as_posix()
        )

    lab.open(start.as_posix())
    for term in ("transcript", "agent"):  # The second finds the page open.
        follow(".jp-Notebook", f"#{term}")
        expect(viewer.locator("h1")).to_contain_text(glossary)
        expect(viewer.locator(f'p:has([data-jupyter-id="{term}"])')).to_be_in_viewport()
        lab.picture(f"glossary-{term}-{language}")
        follow(".jp-MarkdownViewer", start.name)
        expect_lesson(start.name)

    follow(".jp-Notebook", "models.md")
    expect(viewer.locator("h1")).to_contain_text("Models")
    lab.open(start.as_posix())
    follow(".jp-Notebook", "01_bind_tools_loop")
    expect_lesson("01_bind_tools_loop.ipynb")

    front_page = in_language(lab.folder / "docs", language).relative_to(lab.folder) / "index.md"
    lab.page.evaluate(
        "path => { jupyterapp.commands.execute('docmanager:open', {path}) }", front_page.as_posix()
    )
    expect(viewer.locator(".jp-RenderedMermaid img")).to_be_visible()
    lab.picture(f"front-page-{language}")
    follow(".jp-MarkdownViewer", "troubleshooting.md")
    follow(".jp-MarkdownViewer", "#how-providers-differ")
    expect(viewer.locator("h3", has_text="How providers differ")).to_be_in_viewport()

"""The site, as `course site` writes it, and in Chromium with every other host blocked."""

import functools
import json
import shutil
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from course import ipynb
from course.authoring.starters import BEGIN, SOLUTION, starter_source
from course.lessons import SOLUTIONS, in_language
from course.site.contents import Contents
from shared.catalogue import COURSE
from shared.settings import ROOT
from tests.commands import LOOP, code_cell, course, save, solved, thorough, weekly

pytestmark = thorough
AXE = ROOT / ".venv/axe/node_modules/axe-core/axe.min.js"
"""`.ci/run` installs it."""
CONTENTS = Contents.of_course()
ADDRESSES = [
    CONTENTS.address(page, code) for code, pages in CONTENTS.pages.items() for page in pages.values()
]
IN_EVERY_RUN = ("index.html", "es/lessons/08_stateful_safety.html", "es/models.html")
MARKUP = '</code></pre><img src="x.md" onerror=alert(1)> {{ 7 * 7 }} &amp; *a*'
SERIOUS = """async () => {
    await new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    return (await axe.run({resultTypes: ["violations"]})).violations
        .filter(found => ["serious", "critical"].includes(found.impact))
        .map(found => [found.id, found.nodes[0].html, found.nodes[0].failureSummary]);
}"""
TOO_WIDE = """() => document.documentElement.scrollWidth > innerWidth
    || [...document.querySelectorAll("article > *, .output > *, .picture > svg")]
        .find(part => part.checkVisibility() && part.getBoundingClientRect().right > innerWidth)?.outerHTML"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "el sitio ñ"
    course("site", "--out", folder)
    return folder


@functools.cache
def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def broken_links(folder):
    pages = [path.resolve() for path in folder.rglob("*.html")]
    anchors = {path: {one["id"] for one in parsed(path).find_all(id=True)} | {""} for path in pages}
    for path in pages:
        for element in parsed(path).find_all(["a", "link", "img", "script"]):
            url = urlsplit(element.get("href") or element.get("src") or "")
            if url.netloc and element.name == "a":
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if url.netloc or not target.is_file() or unquote(url.fragment) not in anchors.get(target, {""}):
                yield path.name, url.geturl()


@pytest.fixture(scope="module")
def visit(browser, site):
    """The site is below the top of its host, as on GitHub Pages."""
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=site.parent)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    host = f"http://127.0.0.1:{server.server_port}/"

    @contextmanager
    def visiting(address, width=1024):
        faults = []
        with browser.new_page(viewport={"width": width, "height": 800}, reduced_motion="reduce") as page:
            page.set_default_timeout(180_000)
            page.route(lambda url: not url.startswith(host), lambda route: route.abort())
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(f"{host}{site.name}/{address}")
            yield page
        assert faults == []  # A request that was blocked, or found nothing, is among them.

    with server:
        yield visiting
        server.shutdown()


def wait_until_drawn(page, theme="default"):
    page.wait_for_function(f"""!document.querySelector('.picture:not([data-drawn="{theme}"], .undrawn)')""")
    assert page.locator(".undrawn").all_text_contents() == []


def switch_to_dark(page):
    page.locator("label[for=__palette_1]").click()
    wait_until_drawn(page, "dark")


def test_no_link_or_anchor_is_broken_and_nothing_comes_from_another_host(site):
    assert all((site / address).is_file() for address in ADDRESSES)
    assert list(broken_links(site)) == []


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_lesson_shows_its_starters_and_output_and_folds_its_hints_and_answers(site, language):
    for lesson, names in COURSE.names.items():
        article = parsed((in_language(site, language) / f"lessons/{lesson}.html").resolve()).article
        cells = ipynb.read(in_language(SOLUTIONS, language) / f"{lesson}.ipynb")["cells"]
        cells = [cell for cell in cells if cell["cell_type"] == "code"]
        unfolded = [
            code.get_text().strip()
            for code in article.select("pre > code")
            if not code.find_parent("details")
        ]
        assert all(starter_source(cell["source"]).strip() in unfolded for cell in cells)
        assert not any(BEGIN in code for code in unfolded)
        for kind in ("hints", "answer"):
            assert len(article.select(f"details.{kind}:not([open])")) == len(names), lesson
        assert len(article.select(".answer .tc.good")) == len(names)
        assert len(article.select(".output")) == sum(bool(cell["outputs"]) for cell in cells)


def test_search_quotes_no_answer(site):
    indexed = json.dumps(json.loads((site / "search.json").read_bytes())["items"])
    assert "preceeding" in indexed and "Hint 3 of" not in indexed
    assert "The model still wanted tools after" not in indexed
    assert any("The model still wanted tools after" in code for code in ipynb.code_of(solved()))


def test_a_page_with_no_translation_says_so(site):
    page = parsed((site / "es/contributing.html").resolve())
    assert "inglés" in page.select_one(".untranslated").text and page.h1["lang"] == "en"
    assert not parsed((site / "es/index.html").resolve()).select(".untranslated")


def test_every_picture_is_drawn_and_described(site, visit):
    pictures = [
        str(one) for address in ADDRESSES for one in parsed((site / address).resolve()).select(".picture")
    ]
    home = (site / "index.html").read_text(encoding="utf-8")
    gallery = save(
        site / "gallery.htm", home.replace("</article>", f"{''.join(pictures)}</article>").encode()
    )
    with visit(gallery.name, 390) as page:
        wait_until_drawn(page)
        described = ".picture[role=img][aria-label] > svg, .picture > svg[aria-describedby]:has(> desc)"
        assert page.locator(described).count() > len(pictures) > 2
        assert page.locator(described).count() == page.locator(".picture").count()
        assert not page.evaluate(TOO_WIDE)


@pytest.mark.parametrize(
    "address", [pytest.param(a, marks=() if a in IN_EVERY_RUN else weekly) for a in ADDRESSES]
)
def test_a_page_fits_a_phone_and_axe_finds_nothing_serious_in_either_theme(visit, address):
    with visit(address, 390) as page:
        wait_until_drawn(page)
        page.add_script_tag(path=AXE)
        assert page.evaluate(SERIOUS) == []
        switch_to_dark(page)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert not page.evaluate(TOO_WIDE)
        assert page.evaluate(SERIOUS) == []


@pytest.mark.parametrize("folder", ["", "es/"])
def test_search_finds_an_error_s_text(visit, folder):
    with visit(f"{folder}index.html", 1400) as page:
        page.locator(".md-search__button").click()
        page.get_by_role("combobox").fill(
            "messages with role 'tool' must be a response to a preceeding message"
        )
        result = page.locator(f"[role=option][href*='/{folder}lessons/{LOOP}.html#']").first
        result.wait_for()
        page.add_script_tag(path=AXE)
        page.wait_for_function("document.getAnimations().length == 0")
        assert page.evaluate(SERIOUS) == []
        result.click()
        page.wait_for_url(f"**/{LOOP}.html#*")
        assert page.locator("html").get_attribute("lang") == (folder[:2] or "en")


def test_the_language_switch_keeps_the_page_and_the_theme_and_100_characters_fit(visit):
    with visit("lessons/00_start_here.html") as page:
        switch_to_dark(page)
        for name, ending in (("Español", "/es/lessons/"), ("English", "%C3%B1/lessons/")):
            page.get_by_role("link", name=name).click()
            page.wait_for_url(f"**/*{ending}00_start_here.html")
            wait_until_drawn(page, "dark")
        code = page.locator(".starter code").first
        assert code.evaluate(
            "code => (code.textContent = 'x'.repeat(100), code.scrollWidth <= code.clientWidth)"
        )


def test_a_class_edition_s_site_has_its_lessons_its_hints_and_no_answer(tmp_path):
    own, edition, out = tmp_path / "own", tmp_path / "edition", tmp_path / "site"
    shutil.copytree(ROOT / "examples/gift-cards", own)
    homework = ipynb.read(own / "gift_cards.ipynb")
    words = {"cell_type": "markdown", "metadata": {}, "source": f"## `{MARKUP}`\n\n```\n{MARKUP}\n```"}
    homework["cells"] += [code_cell(f"print('{MARKUP}')"), words]
    save(own / "gift_cards.ipynb", homework)
    course("release", edition, "--lessons", "01", "--hints", "1", "--lang", "es", "--exercises", own)
    course("site", "--out", out, cwd=edition, from_here=True)

    assert sorted(path.stem for path in out.rglob("lessons/*.html")) == [
        LOOP,
        LOOP,
        "gift_cards",
        "gift_cards",
    ]
    assert parsed(out / "index.html").html["lang"] == "es" and list(broken_links(out)) == []
    lesson, own_page = (parsed(out / f"en/lessons/{name}.html").article for name in (LOOP, "gift_cards"))
    assert own_page.get_text().count(MARKUP) == 3 and not own_page.img
    for name in COURSE.names[LOOP]:
        first, second, *_ = (hint.replace("`", "") for hint in COURSE.find(name).hints)
        assert first in lesson.get_text() and second not in lesson.get_text()
    everything = "".join(parsed(path).get_text() for path in out.rglob("*.html"))
    everything += "".join(
        item["text"] for p in out.rglob("search.json") for item in json.loads(p.read_bytes())["items"]
    )
    for code in (*ipynb.code_of(solved()), *ipynb.code_of(homework)):
        for _indent, answer in SOLUTION.findall(code):
            assert max(answer.splitlines(), key=len).strip() not in everything
    assert not lesson.select(".answer")

    save(edition / f"notebooks/{LOOP}.ipynb", solved())
    assert "has been edited" in course("site", "--out", out, cwd=edition, from_here=True, ok=False).stderr

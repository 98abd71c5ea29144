"""Markdown as GitHub and JupyterLab read it, turned into a page for the generator."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping
from html import escape
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt

from course.pages import github_anchor
from course.site.contents import Contents, SitePage, file_meant
from course.site.listings import listing
from shared.settings import ROOT

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
HEADINGS = re.compile(r"^h[1-6]$")
ACTIVE = "script, style, link, iframe, object, embed, video, audio"
LONGEST_NARROW_CELL = 50


def _label_cells(table: Tag) -> None:
    """A phone shows a table of sentences one row at a time, with each cell under its column's name."""
    names = [name.get_text() for name in table.select("thead th")]
    if len(names) > 2 and any(len(cell.get_text()) > LONGEST_NARROW_CELL for cell in table.select("td")):
        for row in table.select("tbody tr"):
            for cell, name in zip(row.select("td"), names, strict=False):
                cell["data-column"] = name


class Prose:
    """One page's. The generator reads another dialect, so it is given HTML, and only headings in Markdown."""

    def __init__(self, contents: Contents, page: SitePage, code: str) -> None:
        self._contents, self._page, self._code = contents, page, code
        self._anchors: Counter[str] = Counter()
        self.title = ""
        self.images: dict[str, bytes] = {}
        """By address."""

    def of(self, markdown: str, attachments: Mapping[str, dict[str, str]] | None = None) -> str:
        soup = BeautifulSoup(MARKDOWN.render(markdown), "html.parser")
        for element in soup.select(ACTIVE):
            element.decompose()
        for link in soup.select("a[href]"):
            self._redirect(link)
        for image in soup.select("img[src]"):
            self._bring(image, attachments or {})
        for block in soup.select("pre:has(> code)"):
            kind = "".join(block.select("code")[0].get_attribute_list("class")).removeprefix("language-")
            block.replace_with(BeautifulSoup(listing(block.get_text(), kind), "html.parser"))
        for table in soup.select("table"):
            _label_cells(table)
        for heading in soup.find_all(HEADINGS):
            self._name(heading)
        parts = (part for part in soup.children if isinstance(part, Tag) or part.get_text(strip=True))
        return "\n\n".join(
            self._block(part) if isinstance(part, Tag) else escape(str(part)) for part in parts
        )

    def _from_here(self, address: str) -> str:
        return posixpath.relpath(address, posixpath.dirname(self._contents.address(self._page, self._code)))

    def _redirect(self, link: Tag) -> None:
        """A link to a file that the site lacks becomes its words."""
        url = urlsplit(str(link["href"]))
        if url.scheme or url.netloc or not url.path:
            return
        target = file_meant(self._page, unquote(url.path))
        if address := self._contents.address_of(target, self._page, self._code, bool(url.fragment)):
            link["href"] = self._from_here(address) + f"#{url.fragment}" * bool(url.fragment)
        else:
            link.unwrap()

    def _bring(self, image: Tag, attachments: Mapping[str, dict[str, str]]) -> None:
        """An image on another host becomes a link to it, and a missing one its description."""
        source = str(image["src"])
        url, words = urlsplit(source), str(image.get("alt") or source)
        path = file_meant(self._page, unquote(url.path))
        if url.scheme == "attachment" and (held := attachments.get(unquote(url.path))):
            kind, data = next(iter(held.items()))
            image["src"] = f"data:{kind};base64,{''.join(data)}"
        elif url.netloc:
            image.name, image.attrs, image.string = "a", {"href": source}, words
        elif url.scheme == "data":
            return
        elif path.suffix.lower() in IMAGES and path.is_relative_to(ROOT) and path.is_file():
            address = f"assets/{path.relative_to(ROOT).as_posix()}"
            self.images[address] = path.read_bytes()
            image["src"] = self._from_here(address)
        else:
            image.replace_with(words)

    def _name(self, heading: Tag) -> None:
        """It answers to GitHub's anchor and to JupyterLab's."""
        words = heading.get_text()
        self.title = self.title or words
        anchor = github_anchor(words) or "section"
        heading["id"] = f"{anchor}-{self._anchors[anchor]}" if self._anchors[anchor] else anchor
        if not self._anchors[anchor] and (other := words.replace(" ", "-")) != anchor:
            heading.insert_before(Tag(name="div", attrs={"id": other, "class": "anchor"}))
        self._anchors[anchor] += 1

    def _block(self, element: Tag) -> str:
        if not HEADINGS.match(element.name):
            is_foreign = self._page.language != self._code
            return f'<div lang="{self._page.language}">{element}</div>' if is_foreign else str(element)
        inner = re.sub(
            r"[*_`\\\[\]{}#\n](?![^<>]*>)", lambda sign: f"&#{ord(sign[0])};", element.decode_contents()
        )
        return f"{'#' * int(element.name[1])} {inner} {{ #{element['id']} lang={self._page.language} }}"

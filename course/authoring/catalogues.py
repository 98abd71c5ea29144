"""The gettext files of a language: which text belongs in each, and what they lack."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from course.authoring.prose import pieces
from course.authoring.sources import read_lesson, written_lessons
from course.lessons import EXPORTED_PROJECT, require_checkout, resolve
from shared.catalogue import MODULES, PREFIX
from shared.files import replacing
from shared.settings import PACKAGE, ROOT, SetupError
from shared.translation import ENGLISH, LOCALE, languages, read_catalogue

HEADER = b'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'
TRANSLATIONS = ROOT / "translations"
# Functions whose argument at this position is a message.
MESSAGE_AT = dict.fromkeys(
    ["_", "N_", "translate", "wordings", "mock_tool", "say", "note", "give_up", "distrust"], 0
)
MESSAGE_AT |= dict.fromkeys(["hint", "normal", "edge", "safety", "trying", "fail"], 0) | {
    "expect": 1,
    "raises": 1,
}


@dataclass(frozen=True)
class Listing:
    """A catalogue, and the English that it is for: each piece with whether it must be translated."""

    path: Path
    english: dict[str, bool]

    def translations(self) -> dict[str, str]:
        return read_catalogue(self.path) if self.path.exists() else {}

    def summary(self) -> list[str]:
        """One line if it is behind its English, and none if it is not."""
        done = self.translations()
        missing = [text for text, needed in self.english.items() if needed and text not in done]
        unused = [text for text in done if text not in self.english]
        said = (
            f"{len(missing)} to translate, such as {missing[0][:50]!r}"
            if missing
            else f"{len(unused)} unused"
        )
        return [f"{self.path.relative_to(ROOT).as_posix()}: {said}"] if missing or unused else []


def messages_in(paths: Iterable[Path]) -> dict[str, bool]:
    found = {}
    for path in paths:
        calls = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda node: node.lineno):
            name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
            # Fixtures have `expect` methods of their own, which take no message.
            is_a_trial = ast.unparse(call.func).split(".")[-2:-1] in (["t"], ["self"])
            position = MESSAGE_AT.get(name) if name != "expect" or is_a_trial else None
            for argument in [] if position is None else call.args[position : position + 1]:
                if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                    found[argument.value] = True
    return found


def common_listing(code: str) -> Listing:
    sources = [*sorted(PACKAGE.rglob("*.py")), *sorted((ROOT / "course").rglob("*.py"))]
    common = (p for p in sources if not p.name.startswith(PREFIX) and not p.is_relative_to(EXPORTED_PROJECT))
    return Listing(LOCALE / code / "course.po", messages_in(common))


def prose_listing(code: str, lesson: str) -> Listing:
    return Listing(TRANSLATIONS / code / f"{lesson}.po", pieces(read_lesson(lesson)))


def listings(code: str, lessons: list[str]) -> Iterator[Listing]:
    """The given lessons' catalogues, or with none given, all of them and the common one."""
    common = common_listing(code)
    if not lessons:
        yield common
    for lesson in lessons or written_lessons():
        own = messages_in([MODULES / f"{PREFIX}{lesson}.py"])
        yield Listing(
            LOCALE / code / f"{PREFIX}{lesson}.po", {m: True for m in own if m not in common.english}
        )
        yield prose_listing(code, lesson)


def save(catalog: Catalog, path: Path) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(HEADER)
        write_po(file, catalog, width=0, omit_header=True, ignore_obsolete=True, include_previous=True)


def update(code: str, wanted: list[str]) -> None:
    """Add empty entries for new English. Where the English was only edited, the old translation stays, marked fuzzy."""
    require_checkout("translate")
    if code == ENGLISH or code not in languages():
        raise SetupError(f"To begin a language, first write its word list: shared/locale/{code}/words.toml.")
    for listing in listings(code, [resolve(one, written_lessons()) for one in wanted]):
        catalog, template, done = Catalog(), Catalog(), listing.translations()
        if listing.path.exists():
            with listing.path.open("rb") as file:
                catalog = read_po(file)
        for text, needed in listing.english.items():
            if needed or text in done:
                template.add(text)
        catalog.update(template)
        for message in catalog:
            message.flags &= {"fuzzy"}  # Babel's guesses at format strings are wrong for prose.
            message.user_comments = []  # It reads the old English of a fuzzy entry back as a comment.
        save(catalog, listing.path)
        for line in listing.summary():
            print(line)

"""Step 1. Divides what the instructor named into hand-ins, deciding each folder's layout from all its names."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path

from course import pages
from course.grading.directory import Directory
from course.grading.lms_names import Tag, canvas_download, is_from_moodle, read_tag
from course.grading.names import NUMBERED_COPY, SHARED_LOGINS, personal_words, stem
from course.grading.publish.folder import holds_results
from course.learner.workspace import BUNDLES
from course.work.manifest import Manifest
from course.work.reading import File, read_files
from course.work.walk import clean, is_zip, walk
from shared.catalogue import Catalogue
from shared.settings import WORK_FOLDER, SetupError

INSTRUCTORS_FILES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".md")
Parts = tuple[str, ...]


@dataclass(eq=False)
class HandIn:
    """A file, folder or zip that reads as the work of one person or group."""

    place: Parts
    files: list[File]
    tag: Tag | None = None
    rivals: list[File] = field(default_factory=list)
    """Notebooks in it that could as well be different people's."""
    whole: list[File] = field(default_factory=list)
    """If the instructor has divided it, all the files that it came with."""

    @property
    def path(self) -> str:
        return "/".join(self.place)

    @property
    def name(self) -> str:
        is_a_folder = self.files[0].parts != self.place and not is_zip(self.place[-1])
        return self.place[-1] if is_a_folder else stem(self.place[-1])

    @property
    def manifests(self) -> list[Manifest]:
        return [file.manifest for file in self.files if file.manifest]

    @property
    def notebooks(self) -> list[File]:
        return [file for file in self.files if file.lessons or file.doubtful]

    def names_above(self, file: File) -> list[str]:
        """Those between here and the file, its own included. Inside a learner's work folder, none is a person's."""
        names = [stem(part) if is_zip(part) else part for part in file.parts[len(self.place) : -1]]
        names += [stem(file.parts[-1])] if file.parts != self.place else []
        if names and file.lessons:
            names[-1] = re.sub("|".join(map(re.escape, file.lessons)), "hw", names[-1])
        return names[
            : min((names.index(own) for own in (WORK_FOLDER, BUNDLES) if own in names), default=None)
        ]

    @cached_property
    def inner_names(self) -> set[str]:
        return {name for file in self.notebooks for name in self.names_above(file)}

    @cached_property
    def children(self) -> list["HandIn"]:
        depth = len(self.place) + 1
        files_in: dict[Parts, list[File]] = {}
        for file in self.files:
            if len(file.parts) >= depth:
                files_in.setdefault(file.parts[:depth], []).append(file)
        return [HandIn(place, files) for place, files in files_in.items()]


def may_be_one_lesson(one: File, other: File) -> bool:
    return one.doubtful or other.doubtful or not set(one.lessons).isdisjoint(other.lessons)


def _rivals(named: dict[File, set[str]]) -> list[File]:
    """Two notebooks of one lesson, each with a name in its path that the other lacks."""
    distinct = {(frozenset(its), tuple(file.lessons)): file for file, its in named.items() if its}
    for one, other in combinations(distinct.values(), 2):
        if may_be_one_lesson(one, other) and named[one] - named[other] and named[other] - named[one]:
            return list(named)
    return []


def _telling_words(file_name: str) -> set[str]:
    return {word for word in personal_words(file_name) if not (len(word) == 1 and "a" <= word <= "z")}


def _rivals_in(node: HandIn) -> list[File]:
    named = {}
    for file in node.notebooks:
        *folders, last = node.names_above(file) or [""]
        named[file] = {word for name in folders for word in personal_words(name)} | _telling_words(last)
        named[file] -= set(personal_words(node.name))
    return _rivals(named)


def _numbered_copies(node: HandIn) -> list[File]:
    """`hw` and `hw (1)` are also what a browser makes of two people's attachments."""
    begun = [file for file in node.notebooks if file.begun]
    counts = Counter(lesson for file in begun for lesson in file.lessons)
    numbered = (file for file in begun if any(map(NUMBERED_COPY.search, node.names_above(file))))
    return begun if any(counts[lesson] > 1 for file in numbered for lesson in file.lessons) else []


class _Layout:
    def __init__(self, directory: Directory, notebooks: list[File]) -> None:
        self._directory = directory
        in_names = [set(personal_words(stem(file.parts[-1]))) for file in notebooks]
        self._in_every_name = set.intersection(*in_names) if len(in_names) > 1 else set()

    def _tags(self, siblings: list[HandIn], certain_only: bool = False) -> dict[HandIn, Tag]:
        tags = {node: tag for node in siblings if (tag := read_tag(node.place[-1]))}
        canvas = canvas_download(tags.values(), lambda tag: bool(self._directory.by_tag(tag)))
        from_canvas = {node: tag for node, tag in tags.items() if tag in canvas.tags}
        if not canvas.certain:
            named = {f: _telling_words(stem(t.file)) for n, t in from_canvas.items() for f in n.notebooks}
            if certain_only or _rivals(named) or any(map(_rivals_in, from_canvas)):
                from_canvas = {}
        if all(map(self._holds_a_download, from_canvas)):
            from_canvas = {}  # They are downloads that someone has renamed.
        return from_canvas | {node: tag for node, tag in tags.items() if tag.lms == "moodle"}

    def _holds_a_download(self, node: HandIn) -> bool:
        below = node.children
        return bool(below) and (bool(self._tags(below, True)) or any(map(self._holds_a_download, below)))

    def _is_known(self, node: HandIn) -> bool:
        return bool(self._directory.surely(node.name) or self._directory.group(node.name))

    def _names_someone(self, node: HandIn) -> bool:
        own = set(personal_words(node.name))
        shared = own | self._in_every_name if own else own
        return any(set(personal_words(name)) - shared for name in node.inner_names)

    def _holds_several(self, node: HandIn, is_root: bool) -> bool:
        """A folder in the class is one student's until something says not. For a root it is the other way."""
        if not node.children or any(child.files[0].manifest for child in node.children if not child.children):
            return False
        if self._holds_a_download(node):
            return True
        if self._directory.group(node.name):
            return False
        own = self._directory.surely(node.name)
        others = set(map(self._directory.surely, node.inner_names)) - {own, None}
        if own or others:
            return len(others) > bool(own)
        if len({one.name for one in node.manifests}) > 1 and len({one.author for one in node.manifests}) > 1:
            return True
        if personal_words(node.name) or node.name in (WORK_FOLDER, *SHARED_LOGINS):
            return is_root and self._names_someone(node)
        return is_root or self._names_someone(node) or bool(_numbered_copies(node))

    def _is_the_class(self, root: HandIn, alone: bool) -> bool:
        if is_from_moodle(root.place[-1]):
            return False
        is_a_folder = bool(root.children) and not is_zip(root.place[-1])
        says_whose = root.manifests or self._is_known(root) or any(WORK_FOLDER in f.parts for f in root.files)
        return (alone and is_a_folder and not says_whose) or self._holds_several(root, is_root=True)

    def of_roots(self, roots: list[HandIn]) -> Iterator[HandIn]:
        classes = [root for root in roots if self._is_the_class(root, alone=len(roots) == 1)]
        for root in classes:
            top = root.children
            is_wrapped = is_zip(root.place[-1]) and len(top) == 1 and not self._tags(top)
            if is_wrapped and _rivals_in(top[0]) and not self._is_known(top[0]):
                top = top[0].children
            yield from self._divide(top)
        yield from self._divide([root for root in roots if root not in classes], are_roots=True)

    def _divide(self, siblings: list[HandIn], are_roots: bool = False) -> list[HandIn]:
        tags, found = self._tags(siblings), []
        for node in siblings:
            if node in tags:
                found.append(HandIn(node.place, node.files, tags[node]))
            elif not are_roots and self._holds_several(node, is_root=False):
                found += self._divide(node.children)
            elif node.children or not node.place[-1].lower().endswith(INSTRUCTORS_FILES):
                rivals = _rivals_in(node) or (_numbered_copies(node) if are_roots else [])
                found.append(HandIn(node.place, node.files, rivals=[] if self._is_known(node) else rivals))
        return _with_loose_modules(found)


def _with_loose_modules(found: list[HandIn]) -> list[HandIn]:
    """Python files that lie beside one person's work are theirs."""
    loose = [one for one in found if not one.tag and one.files[0].is_module and not one.children]
    rest = [one for one in found if one not in loose] if loose else found
    if len(rest) != 1 or not rest[0].notebooks:
        return found
    rest[0].files = [*rest[0].files, *(one.files[0] for one in loose)]
    return rest


def _anchors(paths: list[Path]) -> dict[Path, Path]:
    """What stands for each. In `ana/hw.ipynb ben/hw.ipynb`, only the folders tell the students apart."""
    several_folders, counts = len({path.parent for path in paths}) > 1, Counter(path.name for path in paths)

    def goes_by_its_folder(path: Path) -> bool:
        is_nameless = counts[path.name] > 1 or not personal_words(stem(path.name))
        return (several_folders and is_nameless and not is_zip(path.name)) or is_from_moodle(path.parent.name)

    return {path: path.parent if path.is_file() and goes_by_its_folder(path) else path for path in paths}


def _shortest_names(paths: set[Path]) -> dict[Path, Parts]:
    named: dict[Path, Parts] = {}
    for length in range(1, max(len(path.parts) for path in paths) + 1):
        counts = Counter(path.parts[-length:] for path in paths)
        named = {
            p: tuple(map(clean, p.parts[-length:])) for p in paths if counts[p.parts[-length:]] == 1
        } | named
    return named


def collect(
    paths: list[Path], store: Path, catalogue: Catalogue, directory: Directory, skip: Iterable[Path] = ()
) -> list[HandIn]:
    """`skip` holds the instructor's own files and folders."""
    given, not_work = list(dict.fromkeys(path.resolve() for path in paths)), {path.resolve() for path in skip}
    anchors = _anchors(given)
    places = _shortest_names(set(anchors.values()))
    files_in: dict[Parts, list[File]] = {}
    for path, anchor in anchors.items():
        entries = walk(path, lambda inner: inner in not_work or holds_results(inner))
        entries = (entry for entry in entries if not pages.is_copy(entry.content))
        root = places[anchor] if anchor == path else (*places[anchor], clean(path.name))
        files_in.setdefault(places[anchor], []).extend(read_files(root, entries, store, catalogue))
    roots = [HandIn(place, files) for place, files in files_in.items() if files]
    hand_ins = list(_Layout(directory, [file for root in roots for file in root.notebooks]).of_roots(roots))
    if not hand_ins:
        raise SetupError(f"No submissions were found in {', '.join(map(str, paths))}.")
    return hand_ins

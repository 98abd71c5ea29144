"""The names that Canvas and Moodle give to the files in a download."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from course.grading.names import personal_words

# Canvas ids have no leading zero, which tells them from `ana_2027_01_bind_tools_loop.ipynb`.
ATTACHMENT = r"(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?:text|link)\.html)"
CANVAS = re.compile(rf"(?P<name>[^\sA-Z.]*?)(?P<late>_LATE)?_(?P<id>[1-9]\d*)_{ATTACHMENT}")
CANVAS_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<name>anon_(?P<id>[A-Za-z0-9]+))_{ATTACHMENT}")
MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")


@dataclass(frozen=True)
class Tag:
    """For a group, `name` is the group's. `id` is then the group's in Moodle, and one member's in Canvas."""

    lms: str
    name: str
    id: str
    file: str = ""
    late: bool = False
    attachment: str = ""

    @property
    def is_anonymous(self) -> bool:
        return self.name == f"anon_{self.id}"


def is_from_moodle(name: str) -> bool:
    return bool(MOODLE.fullmatch(name))


def read_tag(name: str) -> Tag | None:
    """A Canvas tag may be someone's own name for a file: `canvas_download` says."""
    if match := MOODLE.fullmatch(name):
        return Tag("moodle", match["name"], match["id"] or "", match["file"] or "")
    if match := CANVAS_ANONYMOUS.fullmatch(name) or CANVAS.fullmatch(name):
        late, attachment = bool(match["late"]), match["attachment"] or ""
        return Tag("canvas", match["name"], match["id"], match["file"] or "", late, attachment)
    return None


@dataclass(frozen=True)
class CanvasDownload:
    tags: set[Tag]
    certain: bool
    """Otherwise they have Canvas's shape, and nothing more."""


def canvas_download(tags: Iterable[Tag], on_the_roster: Callable[[Tag], bool]) -> CanvasDownload:
    """Which of one folder's tags came from Canvas, going by all of them together."""
    tags = {tag for tag in tags if tag.lms == "canvas"}
    names_of: dict[str, set[str]] = {}
    for tag in tags:
        names_of.setdefault(tag.id, set()).add(tag.name)
    # Canvas gives each id one name. In `carla_2026_10_15` and `dev_2026_10_16`, the number is a year.
    agreeing = {tag for tag in tags if len(names_of[tag.id]) == 1 or on_the_roster(tag)}
    people = {tag.name for tag in agreeing if any(not word.isdigit() for word in personal_words(tag.name))}
    proven = any(tag.late or tag.is_anonymous or on_the_roster(tag) for tag in agreeing)
    if proven or (len(people) > 1 and 2 * len(agreeing) > len(tags)):
        return CanvasDownload(agreeing, certain=True)
    return CanvasDownload({tag for tag in agreeing if tag.name in people}, certain=False)

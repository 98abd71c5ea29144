"""Classes built from known people and scores. Everyone gets their own true score, or waits for review."""

import io
import random
import re
import zipfile
from dataclasses import dataclass

import pytest

from course.files import zipped
from tests.commands import LOOP, weekly
from tests.grading.classes import as_csv, blank, bundle, canvas_book, grade_in, moodle_sheet, worth

FIRST = [
    "Ana",
    "Li",
    "Wei",
    "Lina",
    "José",
    "İpek",
    "प्रिया",
    "Jo",
    "Max",
    "Na",
    "Mary-Ann",
    "太郎",
    "May",
    "Lee",
]
LAST = [
    "Ruiz",
    "Na",
    "Li",
    "Wei",
    "O’Brien",
    "शर्मा",
    "van der Berg",
    "Núñez",
    "Lee",
    "山田",
    "Smith-Jones",
    "2Pac",
]
FILE_NAMES = [LOOP, "hw", "homework_1_2_final", "Untitled3", "my shop", "lab 1 (2)"]
LAYOUTS = ["canvas", "moodle", "moodle flat", "folders", "sections", "files", "bundles"]
ACCIDENTS = ["damaged", "first name", "emailed", "login", "twice", "stranger", "scratch", "wrong id"]
SEEDS = [pytest.param(seed, marks=[weekly] if seed >= 8 else []) for seed in range(150)]
OWNER = re.compile(r"^((?:section ./)?[^/]*?)(?=/|\.\w+$)")


@dataclass
class Known:
    first: str
    last: str
    id: int
    score: int | None
    has_a_namesake: bool = False

    @property
    def name(self):
        return f"{self.first} {self.last}"

    @property
    def short(self):
        return re.sub("[ ’-]", "", self.last + self.first).lower()

    def notebook(self, score=None):
        return worth(score or self.score, f"code of {self.id}.")


def people(rng, all_different):
    names = [(rng.choice(FIRST), rng.choice(LAST)) for _person in range(rng.randint(3, 6))]
    if all_different:
        names = list({frozenset(name): name for name in names if name[0] != name[1]}.values())
    elif rng.random() < 0.5:
        names.append(rng.choice([names[0], names[0][::-1]]))
    scores = [9, *(rng.choice([9, 5, 5, None]) for _name in names[1:])]
    return [Known(*name, 100 + n, scores[n], names.count(name) > 1) for n, name in enumerate(names)]


def own_files(rng, person):
    """Their work, with the copies that do no harm."""
    stem = rng.choice(FILE_NAMES)
    copies = {f"{stem}-Copy1.ipynb": blank(), f"{stem} old.ipynb": person.notebook(3)}
    return {f"{stem}.ipynb": person.notebook(), **dict(rng.sample(list(copies.items()), rng.randint(0, 2)))}


def placed(rng, layout, person, files):
    if layout == "canvas":
        late = rng.choice(["", "", "_LATE"])
        return {
            f"{person.short}{late}_{person.id}_{rng.randrange(1, 10**6)}_{name}": it
            for name, it in files.items()
        }
    if layout == "files":
        return {
            f"{rng.choice([person.name, f'u{person.id}', f'{person.name} hw1'])}.ipynb": person.notebook()
        }
    if layout == "bundles":
        # With no list and no manifest, nothing tells namesakes' bundles from one that was sent twice.
        signed = person.name if person.has_a_namesake else rng.choice([None, person.name])
        return {f"{person.name}.zip": bundle(person.notebook(), signed, str(person.id))}
    start = {
        "moodle": f"{person.name}_{person.id}_assignsubmission_file/",
        "moodle flat": f"{person.name}_{person.id}_assignsubmission_file_",
        "folders": f"{person.name}/",
        "sections": f"section {rng.choice('AB')}/{person.name}/",
    }[layout]
    return {start + name: content for name, content in files.items()}


def add(download, files):
    """Numbered as a browser does it, so that namesakes do not overwrite each other."""
    taken = {name.rpartition("/")[0] or name for name in download}
    for mark in ("", *(f" ({number})" for number in range(1, 9))):
        renamed = {OWNER.sub(rf"\1{mark}", name): content for name, content in files.items()}
        if taken.isdisjoint(name.rpartition("/")[0] or name for name in renamed):
            download.update(renamed)
            break


def with_an_accident(rng, layout, person):
    accident, files = rng.choice(ACCIDENTS), own_files(rng, person)
    if accident == "damaged" and layout not in ("files", "bundles"):
        return placed(rng, layout, person, {"a.ipynb": person.notebook(3), "b.ipynb": person.notebook()[:-9]})
    if accident == "first name":
        return {f"{person.first}.ipynb": person.notebook()}
    if accident == "login":
        return {"jovyan.zip": bundle(person.notebook(), "", str(person.id))}
    if accident == "wrong id" and layout == "canvas":
        return {f"{person.short}_{person.id + 50}_7_hw.ipynb": person.notebook()}
    emailed = {f"{person.name}.zip": bundle(person.notebook(), person.name, str(person.id))}
    extra = {
        "emailed": emailed,
        "twice": {f"{person.name} (7).zip": bundle(person.notebook(3), person.name, str(person.id))},
        "stranger": {"Zed Quux.ipynb": worth(9, "code of 999.")},
    }
    if accident == "scratch":
        files["Untitled.ipynb"] = b'{"cells": []}'
    return placed(rng, layout, person, files) | extra.get(accident, {})


def text_in(content):
    return (
        zipfile.ZipFile(io.BytesIO(content)).read("feedback.html") if content.startswith(b"PK") else content
    )


def authors_in(content):
    return {int(number) for number in re.findall(rb"(?:code of|comment for) (\d+)\.", text_in(content))}


def make_class(rng, clean):
    layout, everyone, download = rng.choice(LAYOUTS), people(rng, all_different=clean), {}
    for person in (person for person in everyone if person.score):
        is_unlucky = not clean and rng.random() < 0.5
        files = (
            with_an_accident(rng, layout, person)
            if is_unlucky
            else placed(rng, layout, person, own_files(rng, person))
        )
        for top in {name.partition("/")[0] for name in files}:
            add(download, {name: it for name, it in files.items() if name.partition("/")[0] == top})
    name = rng.choice(["submissions", "hw_12_2026_fall", "CS 101", "week 3"])
    if rng.random() < 0.5:
        return layout, everyone, name, {f"{name}/{path}": content for path, content in download.items()}
    return layout, everyone, f"{name}.zip", {f"{name}.zip": zipped(download)}


@pytest.mark.parametrize("clean", [True, False], ids=["clean", "accidents"])
@pytest.mark.parametrize("seed", SEEDS)
def test_with_a_list_of_the_class(tmp_path, seed, clean):
    rng = random.Random(f"{seed} {clean}")
    layout, everyone, download, files = make_class(rng, clean)
    if layout == "canvas":
        option, sheet = (
            "--gradebook",
            canvas_book(*((f"{one.last}, {one.first}", one.id) for one in everyone)),
        )
    elif "moodle" in layout:
        option, sheet = "--gradebook", moodle_sheet(*((one.name, one.id) for one in everyone))
    else:
        option, sheet = (
            "--roster",
            as_csv([["Name", "ID", "Login"], *([p.name, p.id, f"u{p.id}"] for p in everyone)]),
        )
    comments = [[one.id, "01", f"comment for {one.id}."] for one in everyone if one.score]
    files |= {"list.csv": sheet, "out/adjustments.csv": as_csv([["student", "lesson", "comment"], *comments])}
    graded = grade_in(tmp_path, download, option, "list.csv", "--lessons", "1", files=files)

    found = {one["student_id"]: one for one in graded.results["students"]}
    has_no_owner = any("Whose is" in why for why in graded.reviews.values())
    for person in everyone:
        student = found[str(person.id)]
        is_waiting = student["status"] == "needs_review" or (student["status"] == "missing" and has_no_owner)
        assert student["total"] == person.score or (student["total"] is None and is_waiting)
        if option == "--gradebook":
            assert graded.uploaded.get(str(person.id)) == student["total"]
        if (page := graded.out / "feedback" / f"{student['student']}.html").exists():
            assert authors_in(page.read_bytes()) <= {person.id}
    for name, content in graded.returned.items():
        addressee = re.search(r"_(1[0-4]\d)_(\d+_feedback|assign)", name)
        assert authors_in(content) <= {int(addressee[1])} if addressee else len(authors_in(content)) <= 1
    assert not (clean and graded.reviews)


@pytest.mark.parametrize("clean", [True, False], ids=["clean", "accidents"])
@pytest.mark.parametrize("seed", SEEDS)
def test_with_no_list(tmp_path, seed, clean):
    _layout, everyone, download, files = make_class(random.Random(f"no list {seed} {clean}"), clean)
    graded = grade_in(tmp_path, download, files=files)
    best = {}
    for one in (one for one in graded.results["students"] if one["status"] == "graded"):
        [author] = authors_in((graded.out / "feedback" / f"{one['student']}.html").read_bytes())
        best[author] = max(best.get(author, 0), one["total"])
    true = {person.id: person.score for person in everyone if person.score}
    waiting = [one for one in graded.results["students"] if one["review"]]
    assert sum(best.get(author) != score for author, score in true.items()) <= len(waiting)
    assert not clean or (best, waiting, len(graded.students)) == (true, [], len(true))

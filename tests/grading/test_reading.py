"""Whatever is handed in is read, or refused with its cause."""

import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course import ipynb, versions
from course.files import zipped
from course.grading.lms_names import read_tag
from course.work import walk
from course.work.manifest import Manifest
from course.work.saved_checks import saved_scores
from shared.settings import SetupError
from tests.commands import save
from tests.grading.classes import grade_in, worth

seeded = settings(derandomize=True, deadline=None, database=None)
NOTEBOOK = worth(9)


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("bo_1_9_essay.pdf", b"%PDF", "not a notebook"),
        ("bo_1_text.html", b"<p>Sorry</p>", "not a notebook"),
        ("bo_1_9_work.zip", b"PK broken", "zip cannot be read"),
        ("bo_1_9_work.zip", zipped({}), "no files"),
        ("bo_1_9_work.zip", zipped({str(n): b"" for n in range(2001)}), "more than 2,000 files"),
        ("bo_1_9_work.zip", zipped({"a.zip": zipped({"b.zip": zipped({"c": b""})})}), "nested too deeply"),
        ("bo_1_9_work.ipynb", bytes(51 * 1024**2), "larger than 50 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_student_s_bad_file_is_theirs_alone(tmp_path, name, content, says):
    files = {"class.zip": zipped({"ana_2_8_hw.ipynb": NOTEBOOK, name: content})}
    graded = grade_in(tmp_path, "class.zip", files=files)
    assert graded.scores == {"ana": 9, "bo": None} and says in graded.reviews["bo"]


def test_a_class_zip_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "MOST_BYTES", 1024**2)
    with pytest.raises(SetupError, match="unpacks to more than 1 MB"):
        grade_in(tmp_path, "class.zip", files={"class.zip": zipped({"a.ipynb": bytes(2 * 1024**2)})})


def test_members_and_links_cannot_leave_their_folder(tmp_path):
    members = {
        "../../ana.ipynb": NOTEBOOK,
        f"{tmp_path}/ben.ipynb": NOTEBOOK,
        "a/" * 20_000 + "cy.ipynb": NOTEBOOK,
    }
    members |= {"di/hw.ipynb": NOTEBOOK, "di/../../../../helpers.py": b""}
    graded = grade_in(tmp_path / "deep" / "er", "class.zip", files={"class.zip": zipped(members)})
    assert [one["score"] for one in graded.submissions] == [9] * 4
    assert not [*tmp_path.rglob("*.ipynb"), *tmp_path.rglob("*.py")]
    if os.name == "posix":
        (tmp_path / "c").mkdir()
        (tmp_path / "c" / "link.ipynb").symlink_to(save(tmp_path / "secret.ipynb", NOTEBOOK))
        assert "a link" in grade_in(tmp_path, "c").reviews["link"]


@seeded
@given(
    st.text("abñ1-प्रि"),
    st.booleans(),
    st.integers(1, 10**12),
    st.integers(1, 10**12),
    st.text("aZ_1 .", min_size=1),
)
def test_canvas_names_round_trip(name, late, user, attachment, file):
    found = read_tag(f"{name}{'_LATE' * late}_{user}_{attachment}_{file}")
    assert (found.name, found.late, found.id, found.attachment) == (name, late, str(user), str(attachment))


@seeded
@given(st.text("Añé O'-", min_size=1), st.integers(1, 10**9), st.sampled_from(["", "_", "_hw_1_2_.ipynb"]))
def test_moodle_names_round_trip(name, participant, tail):
    found = read_tag(f"{name}_{participant}_assignsubmission_file{tail}")
    assert (found.name, found.lms, found.id) == (name, "moodle", str(participant))


KEYS = st.sampled_from(
    ["cells", "source", "cell_type", "metadata", "course_version", "outputs", "data", "text/plain"]
)
JSON = st.recursive(
    st.none() | st.integers() | st.text() | st.just("code"),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


@seeded
@given(
    st.binary()
    | st.builds(
        lambda cells, metadata: json.dumps({"cells": cells, "metadata": metadata}).encode(),
        st.lists(st.dictionaries(KEYS, JSON)),
        JSON,
    )
    | st.integers(0, len(NOTEBOOK)).map(lambda size: NOTEBOOK[:size])
)
def test_any_bytes_are_a_notebook_or_are_refused_with_a_cause(content):
    try:
        notebook = ipynb.parse(content)
    except ipynb.NotANotebook as problem:
        assert str(problem)
    else:
        assert all(isinstance(cell, str) for cell in ipynb.code_of(notebook))
        assert saved_scores(notebook) == {} and Manifest.parse(content) is None
        assert ipynb.language_of(notebook) == "en" and isinstance(versions.is_edited(notebook), bool)


@seeded
@given(st.text().map(lambda name: " ".join(name.split())), st.text("0123456789abcdef", max_size=16))
def test_manifests_round_trip(name, author):
    assert Manifest.parse(Manifest(name, author).dumps()) == Manifest(name, author)

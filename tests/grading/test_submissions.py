"""Who handed in what, from the shapes that instructors really have."""

import io
import json
import os
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course import ipynb
from course.grading.inputs.identity import from_lms_name
from course.grading.inputs.submissions import read_class
from course.work import walk
from course.work.recognise import lessons_in
from shared.exercises import lesson_index
from shared.settings import SetupError
from tests.commands import LOOP, as_bytes, save, starter

seeded = settings(derandomize=True, deadline=None, database=None)
NOTEBOOK = as_bytes(starter())


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read(tmp_path, files, as_zip=True):
    if as_zip:
        return read_class([save(tmp_path / "class.zip", zipped(files))], tmp_path)
    for name, content in files.items():
        save(tmp_path / "class" / name, content)
    return read_class([tmp_path / "class"], tmp_path)


@pytest.mark.parametrize("as_zip", [True, False])
@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["ana.ipynb", "ben.IPYNB", "roster.csv"], ["ana", "ben"]),
        ([f"ana/{LOOP}.ipynb", "ben/deep/hw.ipynb", "ben/notes.pdf"], ["ana", "ben"]),
        ([f"ana/{LOOP}.ipynb"], ["ana"]),
        (["ruizana_11_901_hw.ipynb", "núñezjo_LATE_12_902_hw_1_2_x.ipynb"], ["núñezjo", "ruizana"]),
        (["anon_x7Kq2_901_hw.ipynb", "LATE_anon_B91aa_902_hw.ipynb"], ["anon_B91aa", "anon_x7Kq2"]),
        (["liwei_11_901_hw.ipynb", "liwei_12_902_hw.ipynb"], ["liwei (11)", "liwei (12)"]),
        (
            ["Ana Ruiz_31_assignsubmission_file_/a.ipynb", "Jo Núñez_32_assignsubmission_file/a.ipynb"],
            ["Ana Ruiz", "Jo Núñez"],
        ),
        (["Ana Ruiz_31_assignsubmission_file_a.ipynb"], ["Ana Ruiz"]),
        ([f"ana_2027_{LOOP}.ipynb", f"ben_2027_{LOOP}.ipynb"], [f"ana_2027_{LOOP}", f"ben_2027_{LOOP}"]),
    ],
)
def test_students_are_told_apart(tmp_path, names, students, as_zip):
    found = read(tmp_path, {name: NOTEBOOK if "ipynb" in name.lower() else b"x" for name in names}, as_zip)
    assert [student.name for student in found] == students
    assert all(list(student.by_lesson()) == [LOOP] and not student.unreadable() for student in found)


def test_a_zip_s_wrapping_folder_is_not_a_student(tmp_path):
    found = read(tmp_path, {"week 1/ana.ipynb": NOTEBOOK, "week 1/ben.ipynb": NOTEBOOK})
    assert [student.name for student in found] == ["ana", "ben"]


def test_a_zip_inside_an_lms_zip_is_read(tmp_path):
    bundle = zipped({f"{LOOP}.ipynb": NOTEBOOK, "x.ipynb": as_bytes(starter("00_start_here"))})
    [student] = read(tmp_path, {"ruizana_11_901_Ana.zip": bundle})
    assert (student.name, list(student.by_lesson())) == ("ruizana", ["00_start_here", LOOP])


def test_folders_named_one_by_one_are_different_students(tmp_path):
    paths = [save(tmp_path / name / f"{LOOP}.ipynb", NOTEBOOK).parent for name in ("ana", "ben")]
    assert [student.name for student in read_class(paths, tmp_path)] == ["ana", "ben"]


def test_the_latest_attempt_comes_last(tmp_path):
    for name, when in (
        ("ana/z.ipynb", 1e9),
        ("ana/a.ipynb", 2e9),
        ("bo_1_10_a.ipynb", 1e9),
        ("bo_1_9_b.ipynb", 2e9),
    ):
        os.utime(save(tmp_path / "class" / name, NOTEBOOK), (when, when))
    latest = [
        student.by_lesson()[LOOP][-1].parts[-1] for student in read_class([tmp_path / "class"], tmp_path)
    ]
    assert latest == ["a.ipynb", "bo_1_10_a.ipynb"]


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
    ana, bo = read(tmp_path, {"ana_2_8_hw.ipynb": NOTEBOOK, name: content})
    assert ana.by_lesson() and says in bo.unreadable()[0].problem


def test_a_class_zip_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "MOST_BYTES", 1024**2)
    with pytest.raises(SetupError, match="unpacks to more than 1 MB"):
        read(tmp_path, {"a.ipynb": bytes(2 * 1024**2)})


def test_members_and_links_cannot_leave_their_folder(tmp_path):
    (store := tmp_path / "deep" / "store").mkdir(parents=True)
    archive = save(
        tmp_path / "class.zip", zipped({"../../ana.ipynb": NOTEBOOK, f"{tmp_path}/ben.ipynb": NOTEBOOK})
    )
    assert len(read_class([archive], store)) == 2
    assert not list(tmp_path.rglob("*.ipynb"))
    if os.name == "posix":
        (store / "link.ipynb").symlink_to(save(tmp_path / "secret.ipynb", NOTEBOOK))
        assert "link" in read_class([store], tmp_path)[-1].unreadable()[0].problem


@pytest.mark.parametrize("lesson", list(lesson_index()))
def test_each_lesson_is_known_by_its_content(lesson):
    assert lessons_in(ipynb.code_of(starter(lesson))) == [lesson]


@seeded
@given(
    st.text("abcñé", min_size=1),
    st.booleans(),
    st.integers(1, 10**12),
    st.integers(1, 10**12),
    st.text("aZ_1 .", min_size=1),
)
def test_canvas_names_round_trip(name, late, user, attachment, file):
    found = from_lms_name(f"{name}{'_LATE' * late}_{user}_{attachment}_{file}")
    assert (found.name, found.late, found.id, found.attempt) == (name, late, str(user), attachment)


@seeded
@given(st.text("Añé O'-", min_size=1), st.integers(1, 10**9), st.sampled_from(["", "_", "_hw_1_2_.ipynb"]))
def test_moodle_names_round_trip(name, participant, tail):
    found = from_lms_name(f"{name}_{participant}_assignsubmission_file{tail}")
    assert (found.name, found.lms, found.id) == (name, "moodle", str(participant))


KEYS = st.sampled_from(["cells", "source", "cell_type", "metadata", "course_version"])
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
        assert ipynb.language_of(notebook) == "en" and isinstance(ipynb.is_edited(notebook), bool)

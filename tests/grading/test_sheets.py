"""However a sheet is saved, the whole command gives the same result, or a message that names the cause."""

import io
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from course.grading.sheets.roster import read_roster
from course.grading.sheets.table import read_strictly
from shared.settings import SetupError
from tests.commands import save
from tests.grading.classes import as_csv, grade_in, rows_of, worth

CANVAS = [
    ["Student", "ID", "SIS Login ID", "Section", "Quiz (7)", "Agents (8)", "Current Score"],
    ["", "", "", "", "Manual Posting", "", ""],
    ["    Points Possible", "", "", "", 5.0, 13.5, "(read only)"],
    ["Núñez, José", 11, "jnunez", "A", 4.5, "", 90.0],
    ["Ruiz, Ana", 12, "aruiz", "A", "", "", ""],
]
CANVAS_SPLIT = [
    ["LastName", "FirstName", "ID", "Section", "Agents (8)"],
    ["    Points Possible", "", "", "", 13.5],
    ["Núñez", "José", 11, "A", ""],
    ["Ruiz", "Ana", 12, "A", ""],
]
MOODLE_ROWS = [
    ["Participante11", "José Núñez", "Enviado para calificar", "", 13.5, "Sí", "-"],
    ["Participante12", "Ana Ruiz", "Sin entrega", "", 13.5, "Sí", "-"],
]
SPANISH = ["Identificador", "Nombre completo", "Estado", "Calificación", "Calificación máxima", "Cambiable"]
MOODLE = [[*SPANISH, "Última modificación (calificación)"], *MOODLE_ROWS, ["Total", "", "", 0.0]]
GERMAN = [
    ["ID", "Vollständiger Name", "Status", "Bewertung", "Bestwertung", "Änderbar", "Geändert"],
    *MOODLE_ROWS,
]
ROSTERS = [
    [["Name"], ["Núñez, José"], ["Ana Ruiz"]],
    [["Email", "Student"], ["j@example.com", "José Núñez"], ["a@example.com", "Ana Ruiz"]],
    [["Name", "Surname", "Student No"], ["José", "Núñez", 7], ["Ana", "Ruiz", 8]],
    [["Apellidos", "Nombre"], ["Núñez", "José"], ["Ruiz", "Ana"]],
    [["Student", "ID", "Section"], ["José Núñez", 2026001, "A"], ["Ana Ruiz", 2026002, "A"]],
    [
        ["Username", "Name", "Email", "Year", "Credits", "Tutor"],
        ["aruiz12", "Ana Ruiz", "a@example.com", 2, 7.5, "Kim"],
        ["jnunez", "José Núñez", "j@example.com", 2, 7.5, "Kim"],
    ],
]
ADJUSTMENTS = [
    ["Student", "Lesson", "Exercise", "Score", "Comment"],
    ["jose nunez", 1, "Run_Tool_Loop", 2.5, "Casi; bien, “¿no?” – 5 €"],
]
FORMS = {
    "CSV UTF-8": {"encoding": "utf-8-sig"},
    "CSV": {"encoding": "cp1252"},
    "European CSV": {"encoding": "cp1252", "separator": ";", "decimal": ","},
    "Unicode text": {"encoding": "utf-16", "separator": "\t"},
    "old Mac lines": {"ending": "\r"},
    "workbook": {"separator": None},
    "titled workbook": {"separator": None, "title": [["Student list"], []], "indent": 1, "case": str.lower},
    "titled": {"title": [["Agents 101, spring"], ["", ""]], "blank": [[], ["", "", ""]], "case": str.upper},
}
STYLES = st.fixed_dictionaries(
    {
        "separator": st.sampled_from([",", ";", "\t", None]),
        "decimal": st.sampled_from(".,"),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "ending": st.sampled_from(["\n", "\r\n", "\r"]),
        "title": st.sampled_from([[], [["Agents 101, spring"]], [["Class list", "", ""], []]]),
        "case": st.sampled_from([str, str.upper, str.lower]),
        "blank": st.sampled_from([[], [[]], [["", "", ""]]]),
        "indent": st.integers(0, 1),
    }
)
each_form = pytest.mark.parametrize("style", FORMS.values(), ids=FORMS)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=80)


def saved(
    stem,
    rows,
    separator=",",
    decimal=".",
    encoding="utf-8",
    ending="\r\n",
    title=(),
    case=str,
    blank=(),
    indent=0,
):
    table = [[""] * indent + row for row in [list(map(case, rows[0])), *blank, *rows[1:], *blank]]
    if separator is None:
        book = Workbook()
        for row in [*title, *table]:
            book.active.append([cell or None for cell in row])
        book.create_sheet("Notes").append(["Remember the milk"])
        book.save(content := io.BytesIO())
        return save(stem.with_suffix(".xlsx"), content.getvalue())
    cells = [[f"{c:.2f}".replace(".", decimal) if isinstance(c, float) else c for c in row] for row in table]
    text = as_csv([*title, *cells], separator, ending)
    return save(stem.with_suffix(".txt" if encoding == "utf-16" else ".csv"), text.encode(encoding))


@each_form
@pytest.mark.parametrize(
    "rows", [CANVAS, CANVAS_SPLIT, MOODLE, GERMAN], ids=["canvas", "split", "moodle", "german"]
)
def test_gradebooks_with_adjustments(tmp_path, rows, style):
    is_canvas = rows in (CANVAS, CANVAS_SPLIT)
    file = "núñezjosé_11_901_hw.ipynb" if is_canvas else "José Núñez_11_assignsubmission_file/hw.ipynb"
    saved(tmp_path / "out" / "adjustments", ADJUSTMENTS, **style)
    book = str(saved(tmp_path / "book", rows, **style))
    graded = grade_in(
        tmp_path, "c", "--gradebook", book, "--assignment", "agents", files={f"c/{file}": worth(5)}
    )
    [one], [absent] = graded.submissions, graded.results["missing"]
    assert (one["score"], one["comments"]) == (7.5, [f"run_tool_loop: {ADJUSTMENTS[1][4]}"])
    assert "Núñez" in one["name"] and "Ruiz" in absent
    last = list(rows_of(next(graded.out.glob("*-upload.csv")))[-1].values())
    assert "11.25" in last and ("11" if is_canvas else "Participante11") in last


@pytest.mark.parametrize("rows", ROSTERS, ids=lambda rows: rows[0][0])
@pytest.mark.parametrize("form", ["European CSV", "Unicode text", "titled workbook"])
@pytest.mark.parametrize("file", ["jose_nunez.ipynb", "nunezjose_11_901_hw.ipynb"])
def test_rosters(tmp_path, rows, form, file):
    roster = str(saved(tmp_path / "roster", rows, **FORMS[form]))
    graded = grade_in(tmp_path, "c", "--roster", roster, files={f"c/{file}": worth(5)})
    assert (list(graded.scores.values()), graded.results["missing"]) == ([5], ["Ana Ruiz"])


@seeded
@given(STYLES, st.sampled_from([CANVAS, CANVAS_SPLIT, MOODLE, GERMAN, *ROSTERS]))
def test_any_mix_of_styles_lists_the_same_people(style, rows):
    with tempfile.TemporaryDirectory() as folder:
        clean, styled = (read_roster(saved(Path(folder, "a"), rows, **one)) for one in ({}, style))
    assert len(clean.people) == 2
    assert (styled.lms, [*map(str, styled.people)]) == (clean.lms, [*map(str, clean.people)])


@seeded
@given(st.binary() | st.text('ab,;"\n\r\x00').map(lambda rest: f"a,b\n{rest}".encode()), st.booleans())
def test_any_bytes_are_a_sheet_or_are_refused(content, as_workbook):
    with tempfile.TemporaryDirectory() as folder:
        path = save(Path(folder, "s.xlsx" if as_workbook else "s.csv"), content)
        try:
            sheet = read_strictly(path, {"a": (), "b": ()})
        except SetupError as error:
            assert path.name in str(error)
        else:
            assert all(len(row) == len(sheet.header) for row in sheet.rows)


@pytest.mark.parametrize(
    ("name", "content", "option", "says"),
    [
        ("a.csv", "氏名,ID\n山田太郎,1\n".encode("shift_jis"), "--roster", "CSV UTF-8"),
        ("a.csv", "Colour\nred", "--roster", "no header row"),
        ("a.csv", "Name\n", "--roster", "lists nobody"),
        ("a.csv", "Name,ID\nAna,1\nBen,1", "--roster", "Ana and Ben both have the id 1"),
        ("a.csv", 'Name,ID\n"Ana,1\nBen,2', "--roster", "line 2: a quotation mark"),
        ("a.csv", "Name\nAna", "--gradebook", "neither a Canvas gradebook"),
        ("a.csv", "Name\nAna", "--groups", "no Group column"),
        ("a.csv", as_csv(CANVAS), "--gradebook", r"--assignment.*Quiz \(7\); Agents \(8\)"),
        ("a.xlsx", "Name\nAna", "--roster", "cannot be read as a workbook"),
        ("a.xls", "Name\nAna", "--roster", "Save it as .xlsx"),
        ("a.csv", bytes(21 * 1024**2), "--roster", "larger than 20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_sheet_that_cannot_be_used_names_the_cause(tmp_path, name, content, option, says):
    with pytest.raises(SetupError, match=says):
        grade_in(tmp_path, "ana.ipynb", option, name, files={"ana.ipynb": worth(9), name: content})
    assert not (tmp_path / "out").exists()

"""Each file goes to its author, or the instructor is asked."""

import pytest

from course.files import zipped
from shared.settings import SetupError
from tests.commands import LOOP, course_here, save
from tests.grading.classes import as_csv, blank, bundle, canvas_book, grade_in, moodle_sheet, rows_of, worth

NINE, FIVE, THREE = worth(9), worth(5), worth(3)
CANVAS = {
    "ruizana_11_901_hw.ipynb": NINE,
    "okaforben_12_902_hw.ipynb": FIVE,
    "weichen_13_903_hw.ipynb": THREE,
}
BOOK = canvas_book(("Ruiz, Ana", 11), ("Okafor, Ben", 12), ("Wei, Chen", 13))
ANA_AND_BEN = {"ana": 9, "ben": 5}


def pair(first, second):
    return {first: NINE, second: FIVE}


def answer(folder, *rows):
    save(folder / "out" / "owners.csv", as_csv([["file", "student"], *rows]).encode())


@pytest.mark.parametrize("name", ["hw_12_2026_fall.zip", "okaforben_12_2026_fall.zip", "Ben Okafor.zip"])
@pytest.mark.parametrize("given", ["downloads", "downloads/{name}"])
def test_a_renamed_download_is_still_a_class(tmp_path, name, given):
    files = {f"downloads/{name}": zipped(CANVAS), "book.csv": BOOK}
    graded = grade_in(tmp_path, given.format(name=name), "--gradebook", "book.csv", files=files)
    assert (graded.uploaded, graded.reviews) == ({"11": 9, "12": 5, "13": 3}, {})


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize(
    ("files", "scores"),
    [
        (pair("ana.ipynb", "ben.IPYNB") | {"roster.csv": b"x"}, ANA_AND_BEN),
        (pair(f"ana/{LOOP}.ipynb", "ben/deep/hw.ipynb") | {"ben/notes.pdf": b"x"}, ANA_AND_BEN),
        ({f"ana/{LOOP}.ipynb": NINE}, {"ana": 9}),
        (pair("a/hw.ipynb", "b/hw.ipynb"), {"a": 9, "b": 5}),
        (pair("ana/homework_1_2_final.ipynb", "ben/homework_1_2_final.ipynb"), ANA_AND_BEN),
        (pair("ana/shop_1_2_final.ipynb", "ben/shop_1_2_final.ipynb"), ANA_AND_BEN),
        (pair("sectionA/ana/hw.ipynb", "sectionA/ben/hw.ipynb"), ANA_AND_BEN),
        (pair("week 1/ana.ipynb", "late/ben.ipynb"), ANA_AND_BEN),
        ({"ana/jovyan.zip": bundle(NINE), "ben/jovyan.zip": bundle(FIVE)}, ANA_AND_BEN),
        (
            pair("carla_2026_10_15.ipynb", "dev_2026_10_16.ipynb"),
            {"carla_2026_10_15": 9, "dev_2026_10_16": 5},
        ),
        (pair("cs_1_3041_ana.ipynb", "cs_1_3042_ben.ipynb"), {"cs_1_3041_ana": 9, "cs_1_3042_ben": 5}),
        (
            pair(f"ana_2027_{LOOP}.ipynb", f"b_2027_{LOOP}.ipynb"),
            {f"ana_2027_{LOOP}": 9, f"b_2027_{LOOP}": 5},
        ),
        (pair("hw.ipynb", "hw (1).ipynb"), {"hw": 9, "hw (1)": 5}),
        (pair("ruizana_11_901_hw.ipynb", "núñezjo_LATE_12_902_hw_1_2_x.ipynb"), {"ruizana": 9, "núñezjo": 5}),
        (pair("anon_x7Kq2_901_hw.ipynb", "LATE_anon_B91aa_902_a.ipynb"), {"anon_x7Kq2": 9, "anon_B91aa": 5}),
        (pair("liwei_11_901_hw.ipynb", "liwei_12_902_hw.ipynb"), {"liwei (11)": 9, "liwei (12)": 5}),
        (
            pair("Ana R_31_assignsubmission_file_/a.ipynb", "Jo Núñez_32_assignsubmission_file/a.ipynb"),
            {"Ana R": 9, "Jo Núñez": 5},
        ),
        ({"Ana Ruiz_31_assignsubmission_file_a.ipynb": NINE}, {"Ana Ruiz": 9}),
        ({"ruizana_11_901_Ana.zip": bundle(NINE)}, {"ruizana": 9}),
        ({"Ana Ruiz.zip": bundle(FIVE), "Ana Ruiz (1).zip": bundle(NINE)}, {"Ana Ruiz": 9}),
        ({"Ana.zip": bundle(FIVE, "Ana"), "late/Ana (1).zip": bundle(NINE, "Ana")}, {"Ana": 9}),
        ({"jovyan.zip": bundle(NINE), "jovyan (1).zip": bundle(FIVE)}, {"jovyan": 9, "jovyan (1)": 5}),
        ({"x/a.zip": bundle(NINE, "ana", "1"), "x/b.zip": bundle(FIVE, "ben", "2")}, ANA_AND_BEN),
        ({"ruizana_11_901_hw.ipynb": FIVE, "Ana Ruiz.zip": bundle(NINE)}, {"ruizana": 9}),
    ],
)
def test_students_are_told_apart(tmp_path, files, scores, as_zip):
    files = {"class.zip": zipped(files)} if as_zip else {f"class/{name}": it for name, it in files.items()}
    graded = grade_in(tmp_path, "class.zip" if as_zip else "class", files=files)
    assert {one["student"]: one["score"] for one in graded.submissions} == scores
    assert graded.reviews == {}


@pytest.mark.parametrize(
    "files",
    [
        pair("class/ana/hw.ipynb", "class/ben/hw.ipynb"),
        pair(f"class/ana/{LOOP}.ipynb", f"class/ben/{LOOP}.ipynb"),
        pair("class/ana/shop.ipynb", "class/ben/shop.ipynb"),
        pair("class/monday/ana.ipynb", "class/tuesday/ben.ipynb"),
    ],
)
def test_folders_named_one_by_one(tmp_path, files):
    folders = [name.rpartition("/")[0] for name in files]
    assert grade_in(tmp_path, *folders, files=files).scores == ANA_AND_BEN


@pytest.mark.parametrize("name", ["hw.ipynb", "gift_cards.ipynb"])
def test_files_named_one_by_one(tmp_path, name):
    files = pair(f"class/ana/{name}", f"class/ben/{name}")
    assert grade_in(tmp_path, *files, files=files).scores == ANA_AND_BEN


def test_a_zip_s_wrapping_folder_is_not_a_student(tmp_path):
    files = {"class.zip": zipped(pair("cs101/ana.ipynb", "cs101/ben.ipynb"))}
    assert grade_in(tmp_path, "class.zip", files=files).scores == ANA_AND_BEN


def test_a_layout_with_two_readings_is_a_question_whose_answer_is_remembered(tmp_path):
    files = pair("class/blue/ana/hw.ipynb", "class/blue/ben/hw.ipynb") | {"class/cy/hw.ipynb": THREE}
    graded = grade_in(tmp_path, "class", files=files)
    assert graded.scores == {"blue": None, "cy": 3} and list(graded.returned) == ["cy.html"]
    asked = [row["file"] for row in rows_of(tmp_path / "out" / "owners.csv")]
    assert asked == list(files)[:2] and all(text in graded.page() for text in [*asked, "owners.csv"])

    answer(tmp_path, [asked[0], "ana"])
    assert grade_in(tmp_path, "class").scores == {"ana": 9, "blue": None, "cy": 3}
    answer(tmp_path, [asked[0], "ana"], ["class/blue/ben", "ben"])
    for _again in range(2):
        assert grade_in(tmp_path, "class").scores == {"ana": 9, "ben": 5, "cy": 3}
    answer(tmp_path, ["class/blue", "Blue Jones"])
    assert grade_in(tmp_path, "class").scores == {"Blue Jones": 9, "cy": 3}
    assert not list((tmp_path / "out").glob("kept*"))


def test_a_roster_settles_that_layout(tmp_path):
    files = pair("class/blue/Ana Ruiz/hw.ipynb", "class/blue/bokafor/hw.ipynb")
    files["roster.csv"] = "Name,Email\nAna Ruiz,a@example.com\nBen Okafor,bokafor@example.com"
    graded = grade_in(tmp_path, "class", "--roster", "roster.csv", files=files)
    assert graded.scores == {"Ana Ruiz": 9, "Ben Okafor": 5}


@pytest.mark.parametrize(
    "files",
    [
        {"a/Li Wei.zip": bundle(NINE), "b/Li Wei.zip": bundle(FIVE)},
        {"a/jovyan.zip": bundle(NINE, "", "1"), "b/jovyan.zip": bundle(FIVE, "", "2")},
        {"Li Wei.zip": bundle(NINE, "Li Wei", "1"), "Li Wei (1).zip": bundle(FIVE, "Li Wei", "2")},
        pair("shop.ipynb", "shop (1).ipynb"),
    ],
)
def test_two_hand_ins_of_one_name_are_a_question(tmp_path, files):
    graded = grade_in(tmp_path, *files, files=files)
    assert [(one["score"], one["status"]) for one in graded.submissions] == [(None, "needs_review")] * 2
    assert [row["file"] for row in rows_of(tmp_path / "out" / "owners.csv")] == list(files)
    answer(tmp_path, *zip(files, ANA_AND_BEN, strict=True))
    assert grade_in(tmp_path, *files).scores == ANA_AND_BEN


def test_a_canvas_file_and_an_emailed_bundle_are_two_attempts(tmp_path):
    files = {"class.zip": zipped(CANVAS), "Ben Okafor.zip": bundle(NINE), "book.csv": BOOK}
    graded = grade_in(tmp_path, "class.zip", "Ben Okafor.zip", "--gradebook", "book.csv", files=files)
    assert (graded.uploaded, graded.reviews) == ({"11": 9, "12": 9, "13": 3}, {})
    assert "2 attempts" in graded.page("okaforben")
    assert "okaforben_12_902_feedback.ipynb" in graded.returned


def test_another_s_bundle_handed_in_through_canvas_is_a_question(tmp_path):
    files = {"c/ruizana_11_901_hw.zip": bundle(NINE, "Ben Okafor"), "book.csv": BOOK}
    graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", files=files)
    assert graded.uploaded == {} and graded.returned == {} and graded.results["missing"] == ["Wei, Chen"]


def test_names_inside_a_student_s_zip_give_nobody_else_a_file(tmp_path):
    inner = zipped({"okaforben_12_999_hw.ipynb": NINE, "weichen_13_998_hw.ipynb": NINE})
    files = {"c/ruizana_11_901_hw.zip": inner, "c/okaforben_12_902_hw.ipynb": FIVE, "book.csv": BOOK}
    assert grade_in(tmp_path, "c", "--gradebook", "book.csv", files=files).uploaded == {"11": 9, "12": 5}


TEAMS = moodle_sheet(("Ana", 1, "Team_Blue"), ("Ben", 2, "Team_Blue"), ("Cy", 3, "Red"), groups=True)
BLUE = "c/Team Blue_3_assignsubmission_file/hw.ipynb"


def test_a_moodle_group_s_number_is_not_a_participant_s(tmp_path):
    files = {BLUE: FIVE, "sheet.csv": TEAMS}
    assert grade_in(tmp_path, "c", "--gradebook", "sheet.csv", files=files).uploaded == {"1": 5, "2": 5}

    lines = "student,score,comment\nBen,4,For Ben alone\nTeam_Blue,6,For both"
    graded = grade_in(tmp_path, "c", "--gradebook", "sheet.csv", files={"out/adjustments.csv": lines})
    assert graded.uploaded == {"1": 6, "2": 4}
    [(name, page)] = graded.returned.items()
    assert name.startswith("Team Blue_3_") and b"For both" in page and b"alone" not in page
    assert "send them their pages: Ben " in graded.page()


def test_a_moodle_group_with_no_group_column_is_a_question(tmp_path):
    files = {BLUE: FIVE, "sheet.csv": moodle_sheet(("Ana", 1), ("Cy", 3))}
    graded = grade_in(tmp_path, "c", "--gradebook", "sheet.csv", files=files)
    assert graded.uploaded == {} and "--groups" in graded.reviews["Team Blue"]


@pytest.mark.parametrize("name", ["teamblue", "okaforben"])
def test_a_canvas_group_is_graded_from_the_group_roster(tmp_path, name):
    groups = 'name,canvas_user_id,user_id,login_id,sections,group_name\n"Ruiz, Ana",11,S1,u11,A,Team Blue\n'
    groups += '"Okafor, Ben",12,S2,u12,A,Team Blue\n"Wei, Chen",13,S3,u13,A,\n'
    files = {f"c/{name}_12_901_hw.ipynb": FIVE, "book.csv": BOOK, "groups.csv": groups}
    graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", "--groups", "groups.csv", files=files)
    assert (graded.uploaded, graded.results["missing"]) == ({"11": 5, "12": 5}, ["Wei, Chen"])
    assert len(graded.returned) == 1 and "send them" not in graded.page()


def test_a_canvas_group_without_one_is_asked_about(tmp_path):
    files = {"c/teamblue_12_901_hw.ipynb": FIVE, "c/weichen_13_903_hw.ipynb": THREE, "book.csv": BOOK}
    graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", files=files)
    assert graded.uploaded == {"13": 3} and "--groups" in graded.reviews["teamblue"]
    answer(tmp_path, *(["c/teamblue_12_901_hw.ipynb", member] for member in ("Ana Ruiz", "12")))
    (tmp_path / "c").rename(tmp_path / "downloaded again")
    assert grade_in(tmp_path, "downloaded again", "--gradebook", "book.csv").uploaded == {
        "11": 5,
        "12": 5,
        "13": 3,
    }


def test_canvas_names_in_any_script_are_matched_by_id(tmp_path):
    names = {
        "शर्मा, प्रिया": "शर्माप्रिया",
        "ศรีสุข, น้ำ": "ศรีสุขน้ำ",
        "İnce, İpek": "i̇ncei̇pek",
        "Smith-Jones, Al": "smith-jonesal",
        "2Pac, X": "2pacx",
        "van der Berg, Jo": "van_der_bergjo",
        "Núñez, José": "nezjos",
    }
    files = {f"c/{short}_{n}_9{n}_hw.ipynb": FIVE for n, short in enumerate(names.values(), 11)}
    files["book.csv"] = canvas_book(*((name, n) for n, name in enumerate(names, 11)))
    graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", files=files)
    assert graded.scores == dict.fromkeys(names, 5) and len(graded.uploaded) == len(names)


def test_an_id_and_a_name_that_disagree_are_a_question(tmp_path):
    files = {"c/ruizana_12_901_hw.ipynb": NINE, "c/weichen_13_903_hw.ipynb": THREE, "book.csv": BOOK}
    graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", files=files)
    assert graded.uploaded == {"13": 3} and set(graded.reviews) == {"ruizana", "Ruiz, Ana", "Okafor, Ben"}


def test_part_of_a_name_is_a_question_and_those_it_fits_wait(tmp_path):
    roster = "Name\nLi Na\nLina Haddad\nAna Ruiz\nLi Wei\nWei Li"
    files = {
        "c/lina.ipynb": NINE,
        "c/li_na.ipynb": FIVE,
        "c/ana_ruiz_hw1_final.ipynb": THREE,
        "r.csv": roster,
    }
    graded = grade_in(tmp_path, "c", "--roster", "r.csv", files=files | {"c/li wei.ipynb": blank()})
    waiting = ["lina", "Li Na", "Lina Haddad", "li wei", "Li Wei", "Wei Li"]
    assert graded.scores == {"Ana Ruiz": 3} | dict.fromkeys(waiting)
    assert "Li Na or Lina Haddad" in graded.reviews["lina"]
    answer(tmp_path, ["c/lina.ipynb", "lina haddad"], ["c/li wei.ipynb", "Ignore"], ["c/gone.ipynb", "Li Na"])
    graded = grade_in(tmp_path, "c", "--roster", "r.csv")
    assert graded.scores == {"Ana Ruiz": 3, "Li Na": 5, "Lina Haddad": 9} and "c/gone.ipynb" in graded.printed
    answer(tmp_path, ["c/lina.ipynb", "Lena"])
    with pytest.raises(SetupError, match="line 2: the student 'Lena' is not in this class"):
        grade_in(tmp_path, "c", "--roster", "r.csv")


@pytest.mark.parametrize("student", ["Chen Wei", "ignore"])
def test_an_answer_does_not_outlive_its_file(tmp_path, student):
    files = {"c/Untitled.ipynb": THREE, "book.csv": BOOK}
    answer(tmp_path, ["c/Untitled.ipynb", student])
    assert grade_in(tmp_path, "c", "--gradebook", "book.csv", "--lessons", "1", files=files).reviews == {}
    for _again in range(2):
        graded = grade_in(tmp_path, "c", "--gradebook", "book.csv", files={"c/Untitled.ipynb": NINE})
        assert (graded.uploaded, list(graded.reviews)) == ({}, ["Untitled"])
    version = graded.page().partition("version c/Untitled.ipynb ")[2].split()[0]
    lines = f"file,student,version\nc/Untitled.ipynb,{student},\nc/Untitled.ipynb,Ana Ruiz,{version}"
    assert grade_in(tmp_path, "c", "--gradebook", "book.csv", files={"out/owners.csv": lines}).uploaded == {
        "11": 9
    }


def test_a_classmate_s_name_inside_a_folder_is_a_question(tmp_path):
    files = {"c/Chen Wei/hw.ipynb": THREE, "c/Chen Wei/from Ana Ruiz.ipynb": NINE, "book.csv": BOOK}
    assert grade_in(tmp_path, "c", "--gradebook", "book.csv", files=files).uploaded == {}


def test_moodle_s_default_group_is_no_team_and_a_team_can_be_adjusted_by_name(tmp_path):
    people = ("Ana", 1, "Blue"), ("Ben", 2, "Blue"), ("Cy", 3, "Default group"), ("Di", 4, "Default group")
    files = {f"c/Blue-{name}_{n}_assignsubmission_file/a.ipynb": FIVE for name, n, _group in people[:2]}
    files |= {"c/Cy.ipynb": NINE, "s.csv": moodle_sheet(*people, groups=True)}
    files["out/adjustments.csv"] = "student,lesson,exercise,score\nBlue,01,,6"
    for options in ([], ["--groups", "s.csv"]):
        (tmp_path / "out" / "results.json").unlink(missing_ok=True)
        assert grade_in(tmp_path, "c", "--gradebook", "s.csv", *options, files=files).uploaded == {
            "1": 6,
            "2": 6,
            "3": 9,
        }
    files["out/adjustments.csv"] += "\nBen,01,run_tool_loop,0"
    with pytest.raises(SetupError, match="line 3: .* group has a score for all of"):
        grade_in(tmp_path, "c", "--gradebook", "s.csv", files=files)


@pytest.mark.parametrize("name", ["O’Brien", "प्रिया शर्मा", "A/B: C"])
def test_submit_keeps_the_name(tmp_path, name):
    save(tmp_path / "work" / f"{LOOP}.ipynb", FIVE)
    course_here("submit", tmp_path / "work", "--name", name)
    [sent] = (tmp_path / "work").glob("hand-in/1/*.zip")
    assert sent.stem == name.replace("/", "_").replace(":", "_")
    assert grade_in(tmp_path, str(sent.rename(tmp_path / "homework.zip"))).scores == {name: 5}

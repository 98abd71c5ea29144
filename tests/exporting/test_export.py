"""`export` takes what the answers need and nothing else, or says what is in the way."""

import ast
import json
import re
import socket
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course.exporting.answers import OWN_AGENT, SERVING
from course.exporting.slicing import module_text, needed_for, parts_of
from course.lessons import SOLUTIONS
from shared.catalogue import COURSE
from shared.settings import SetupError
from tests.answers import Right, answers_of
from tests.commands import course, course_here, save, solved, starter, thorough, weekly
from tests.exporting.projects import Project, exported

OWN_DOMAIN = '''
import os
import dotenv

def connect(folder):
    return folder / "bikes.db", None

# How long a bike may be kept.
HOURS = 2
HOURS += 1

def make_my_reads(db_path, api):
    @tool
    def find_bike(station: str) -> str:
        """Find a free bike."""
        return f"Bike 7, for {HOURS} hours. {dotenv.__name__}"
    return [find_bike]

def make_my_writes(db_path, api):
    @tool
    def rent_bike(bike: int) -> str:
        """Rent a bike."""
        return os.environ["BIKES_KEY"]
    return [rent_bike]

MY_READS = {"find_bike"}; MY_ROLES = {"customer": {"find_bike"}}
MY_ROLES["customer"].add("rent_bike")
'''


def refusal(tmp_path, **notebooks):
    with pytest.raises(SetupError) as raised:
        exported(tmp_path, **notebooks)
    assert not (tmp_path / "mi proyecto").exists()
    return str(raised.value)


def texts_in(folder):
    return {p.relative_to(folder).as_posix(): p.read_text("utf-8") for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "new" / "project"
    assert "from 16_serving_an_agent.ipynb, 17" in course("export", folder, "--from", SOLUTIONS).stdout
    return folder, texts_in(folder)


def test_the_project_needs_nothing_of_the_course(project):
    files = project[1]
    for name, text in files.items():
        assert not re.search(r"(from|import) (shared|course)\b|SOLUTION|STARTER|todo\(", text), name
    assert {".gitignore", ".env.example", "README.md", "my_agent/service/page/index.html"} < {*files}
    assert not {".env", "my_agent/briefs/library.py"} & {*files}
    assert {".env", "data/"} < {*files[".gitignore"].split()}
    assert "pytest" in tomllib.loads(files["pyproject.toml"])["project"]["optional-dependencies"]["test"]
    module, _colon, name = json.loads(files["langgraph.json"])["graphs"]["my_agent"].partition(":")
    assert f"\n{name} = make_agent(" in files[f"{module.replace('.', '/')}.py"]


def test_each_module_has_one_kind_of_thing(project):
    def names(module):
        return {getattr(node, "name", "") for node in ast.parse(project[1][f"my_agent/{module}.py"]).body} - {
            ""
        }

    assert {"connect", "make_my_reads", "make_my_writes"} < names("tools")
    assert {"StrictLedger", "RoleGuard"} < names("middleware") and names("agent") == {"build_my_agent"}
    assert names("turns") == {*COURSE.names[SERVING], "start_task"}
    assert "opening_hours" not in "".join(project[1].values())


@thorough
def test_the_project_passes_its_own_tests_and_names_a_bad_setting(project):
    assert re.search(r"\b[2-9]\d passed", Project(project[0]).run("-m", "pytest", "-q"))
    assert "set AGENT_MODEL" in Project(project[0]).run("-m", "my_agent", "serve", ok=False)


@weekly
def test_a_careless_owner_is_told_what_is_wrong(project, tmp_path):
    for name, text in project[1].items():
        save(tmp_path / name, text.encode())
    mine = Project(tmp_path)
    mine.add_user("ana", "customer")
    assert "already a user ana" in mine.run("-m", "my_agent", "add-user", "Ana", "customer", ok=False)
    elsewhere = Project(tmp_path / "tests")
    elsewhere.environment["PYTHONPATH"] = str(tmp_path)
    assert "not the project's folder" in elsewhere.run(
        "-m", "my_agent", "add-user", "ben", "customer", ok=False
    )
    (tmp_path / ".env").write_text("AGENT_MODEL=ñ", encoding="utf-16")
    assert mine.run("-m", "my_agent", "serve", ok=False).endswith("Save it as UTF-8.")


@weekly
def test_the_project_s_tests_cannot_reach_the_real_api(project, tmp_path):
    for name, text in project[1].items():
        save(tmp_path / name, text.encode())
    with socket.create_server(("127.0.0.1", 0)) as real:
        real.setblocking(False)
        client = f"__import__('httpx2').Client(base_url='http://127.0.0.1:{real.getsockname()[1]}')"
        tools = project[1]["my_agent/tools.py"].replace("brief.api_client()", client)
        save(tmp_path / "my_agent" / "tools.py", tools.encode())
        test = "from test_agent import *\ndef test_it(tmp_path):\n"
        test += """    Chat(tmp_path, call("get_show", show_id="S1"), "").say("?")"""
        save(tmp_path / "tests" / "test_mine.py", test.encode())
        said = Project(tmp_path).run("-m", "pytest", "tests/test_mine.py::test_it", ok=False)
        with pytest.raises(BlockingIOError):
            real.accept()
    assert "tried to reach a server" in said


def test_a_folder_that_has_files_is_never_written_to(tmp_path):
    kept = save(tmp_path / "mine" / ".hidden", b"mine")
    for target in (kept.parent, kept):
        with pytest.raises(SetupError, match="already in use"):
            course_here("export", target, "--from", SOLUTIONS)
    assert texts_in(tmp_path) == {"mine/.hidden": "mine"}


def test_every_unsolved_answer_is_named(tmp_path):
    said = refusal(tmp_path, serving=starter(SERVING), own=starter(OWN_AGENT))
    assert all(f"`{name}`" in said for name in (*COURSE.names[SERVING], *COURSE.names[OWN_AGENT]))


@thorough
def test_a_wrong_answer_and_an_unfinished_helper_are_named(tmp_path):
    serving = solved(SERVING, thread_key="def thread_key(user, name):\n    return user + name")
    own = solved(OWN_AGENT, after=[OWN_DOMAIN, "def make_my_writes(db_path, api):\n    return todo()"])
    said = refusal(tmp_path, serving=serving, own=own)
    assert (
        re.findall(r"ipynb: `(\w+)`", said) == ["thread_key", "make_my_writes"] and "share a thread" in said
    )


@thorough
def test_what_cannot_leave_the_notebook_is_named(tmp_path):
    save(tmp_path / "my work" / "helpers.py", b"PLACE = 'here'")
    connect = """
import helpers
KEYS = {"api_key": "a1b2c3d4e5f6g7h8"}
LOADED = await __import__("asyncio").sleep(0)
def connect(folder):
    return get_model, helpers.PLACE, KEYS, LOADED, forgotten
"""
    said = refusal(tmp_path, own=solved(OWN_AGENT, after=[OWN_DOMAIN, connect]))
    for words in ("`shared.get_model`", "helpers.py", "`KEYS = {…` seems", "`LOADED` is made", "`forgotten`"):
        assert words in said
    assert "a1b2" not in said


def test_of_several_notebooks_it_takes_the_usual_one_or_asks(tmp_path):
    work = tmp_path / "work"
    save(work / "week 9" / "mine.ipynb", solved(SERVING))
    save(work / "old-copies" / "old.ipynb", solved(SERVING, after=["1"]))
    save(work / f"{OWN_AGENT}.ipynb", starter(OWN_AGENT))
    for number in (1, 2):
        save(work / f"copy{number}.ipynb", solved(OWN_AGENT, after=[f"x = {number}"]))
    with pytest.raises(
        SetupError, match=f"copy1.ipynb, copy2.ipynb. Save the one that you want as {OWN_AGENT}"
    ):
        course_here("export", tmp_path / "project", "--from", work)
    save(work / f"{OWN_AGENT}.ipynb", b'{"cells": [')
    with pytest.raises(SetupError, match="cut short"):
        course_here("export", tmp_path / "project", "--from", work)


@thorough
def test_a_domain_of_one_s_own(tmp_path):
    folder = exported(
        tmp_path, "es", own=solved(OWN_AGENT, "es", after=["%%time\n" + OWN_DOMAIN, "not python!"])
    )
    files = texts_in(folder)
    assert "# How long a bike may be kept.\nHOURS = 2\nHOURS += 1" in files["my_agent/tools.py"]
    assert "ticket" not in files["my_agent/tools.py"] and not (folder / "my_agent" / "briefs").exists()
    assert files["pyproject.toml"].count("python-dotenv") == 1
    assert "passed" in Project(folder).run("-m", "pytest", "-q", "tests/test_agent.py")


@weekly
def test_other_right_answers_make_a_project_that_passes_too(tmp_path):
    serving = solved(SERVING, after=[answer.cell() for answer in answers_of(SERVING, Right)])
    assert "passed" in Project(exported(tmp_path, serving=serving)).run("-m", "pytest", "-q")


@weekly
@pytest.mark.parametrize("guard", ["RoleGuard", "HumanInTheLoopMiddleware", "ModelCallLimitMiddleware"])
def test_the_project_s_tests_notice_a_missing_guard(project, tmp_path, guard):
    for name, text in project[1].items():
        save(
            tmp_path / name,
            (re.sub(rf"{guard}\(.*\),", "", text) if name.endswith("/agent.py") else text).encode(),
        )
    Project(tmp_path).run("-m", "pytest", "-q", "-x", "tests/test_agent.py", ok=False)


NAMES = st.sampled_from("abcd")
STATEMENTS = st.one_of(
    st.builds("{} = [{}]".format, NAMES, st.integers(0, 9)),
    st.builds("{} = {} + {}  # Sum.".format, NAMES, NAMES, NAMES),
    st.builds("{} += [{}]".format, NAMES, st.integers(0, 9)),
    st.builds("{}.append(len({})); f = lambda: 0".format, NAMES, NAMES),
    st.builds("def f():\n    return len({})".format, NAMES),
    st.builds("{} = [f()]".format, NAMES),
    st.builds("if len({}) > 1:\n    {} = [\n7]".format, NAMES, NAMES),
    st.builds("for {0}{0} in (1, 2):\n    {0}[0] = {0}{0}".format, NAMES),
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(STATEMENTS, max_size=10))
def test_a_slice_gives_its_name_the_value_that_the_notebook_gave_it(cells):
    cells = ["a = [0]\nb = [1]\nc = [2]\nd = [3]\ndef f(): return 0", *cells]
    needed = needed_for(["a"], parts_of(cells))
    whole, sliced = {}, {}
    exec("\n".join(cells), whole)
    exec(module_text("A slice.", needed, needed, {}), sliced)
    assert sliced["a"] == whole["a"]

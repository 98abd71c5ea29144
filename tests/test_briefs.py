"""Lesson 17's briefs stand alone, and its notebook serves the other brief and a domain of the learner's own."""

import asyncio
import re
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import httpx2
import jsonschema
import pytest
from langgraph.checkpoint.memory import InMemorySaver

from course import ipynb
from course.lessons import SOLUTIONS, in_language, notebooks_folder
from shared.models import raw_call, scripted_model
from shared.rigs.brief_world import BRIEFS
from shared.settings import PACKAGE
from shared.translation import languages
from tests.answers import run_cell, solved_namespace

LESSON = "17_your_own_agent"
each_brief = pytest.mark.parametrize("brief", BRIEFS, ids=lambda brief: brief.table)


def count_of(path, table):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


@each_brief
def test_a_database_is_seeded_once_however_many_ask_at_once(brief, tmp_path):
    together = Barrier(8)

    def create(path):
        together.wait()
        return count_of(brief.module.create_database(path), brief.table)

    with ThreadPoolExecutor(8) as pool:
        counts = set(pool.map(create, [tmp_path / "new" / "data.db"] * 8))
    assert counts == {len(brief.module.ROWS[brief.table])}


@each_brief
def test_an_existing_database_is_left_alone(brief, tmp_path):
    path = brief.module.create_database(tmp_path / "data.db")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"DELETE FROM {brief.table}")
    before = path.read_bytes()
    assert brief.module.create_database(path) == path and path.read_bytes() == before


@each_brief
def test_the_api_does_what_its_document_says(brief):
    (get_path, reading), (post_path, writing) = brief.module.API_DOCUMENT["paths"].items()

    def documented(operation, response):
        about = operation["responses"][str(response.status_code)]
        if "content" in about:
            jsonschema.validate(response.json(), about["content"]["application/json"]["schema"])
        return response.status_code

    api, other = brief.module.api_client(), brief.module.api_client()
    for row in brief.module.ROWS[brief.table]:
        assert documented(reading["get"], api.get(get_path.format_map({brief.item_id: row[2]}))) == 200
    assert documented(reading["get"], api.get(get_path.format_map({brief.item_id: "none"}))) == 404

    body, key = {field: 5 if field == "amount" else "X" for field in brief.body}, {"Idempotency-Key": "one"}
    first = api.post(post_path, json=body, headers=key)
    assert documented(writing["post"], first) == 201
    assert other.post(post_path, json=body, headers=key).json() == first.json()
    assert api.post(post_path, json=body, headers={"Idempotency-Key": "two"}).json() != first.json()
    assert documented(writing["post"], api.post(post_path, json=body)) == 400
    for content in (b"", b"[]", b"{}", b"\xff"):
        assert documented(writing["post"], api.post(post_path, content=content, headers=key)) == 422


def test_a_copy_works_in_another_package(tmp_path):
    shutil.copytree(PACKAGE / "briefs", tmp_path / "copied")
    source = (
        "import sys\n"
        "from copied import box_office, library\n"
        "box_office.create_database('a.db'), library.create_database('b.db')\n"
        "assert library.api_client().get('/books/B1').is_success\n"
        "assert 'shared' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", source], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_cells_before_the_first_exercise_serve_the_library():
    namespace = {"__name__": "__main__"}
    for cell in ipynb.code_of(ipynb.read(notebooks_folder() / f"{LESSON}.ipynb")):
        if "todo()" in cell:
            break
        run_cell(cell.replace("box_office as brief", "library as brief"), namespace)
    with namespace["scratch"]:
        assert count_of(namespace["sample_db"], "loans")


@pytest.mark.parametrize("language", languages())
def test_the_example_of_connect_keeps_its_data(language, tmp_path):
    cells = ipynb.read(in_language(SOLUTIONS, language) / f"{LESSON}.ipynb")["cells"]
    [example] = re.findall(r"```python\n(.*?)```", "\n".join(cell["source"] for cell in cells), re.DOTALL)
    namespace = dict(solved_namespace(LESSON))
    run_cell(example, namespace)
    path, api = namespace["connect"](tmp_path)
    namespace["run_sql"](path, "INSERT INTO bookings VALUES ('B2', 'ben', 'Red')")
    assert isinstance(api, httpx2.Client) and count_of(namespace["connect"](tmp_path)[0], "bookings") == 2


@pytest.mark.parametrize("arguments", ["show_id=S1", "{show_id: S1}", '{"show_id": "S'])
def test_the_solution_replies_after_malformed_arguments_when_tokens_are_streamed(arguments, tmp_path):
    """A stream is parsed more leniently, so some of these arrive as well-formed calls."""
    module = BRIEFS[0].module
    model = scripted_model(raw_call("get_show", arguments), "First.", "Second.")
    agent = solved_namespace(LESSON)["build_my_agent"](
        model, module.create_database(tmp_path / "data.db"), module.api_client(), InMemorySaver(), []
    )
    config, context = {"configurable": {"thread_id": "1"}}, {"user": "ana", "role": "customer"}

    async def reply():
        async for _part in agent.astream(
            {"messages": "When?"}, config, context=context, stream_mode="messages"
        ):
            pass
        return (await agent.aget_state(config)).values["messages"][-1].text

    assert [asyncio.run(reply()), asyncio.run(reply())] == ["First.", "Second."]

"""Lesson 10's generator, on the shapes that published OpenAPI documents have."""

import json
from types import SimpleNamespace

import httpx2
import pytest
from langchain.agents import create_agent

from course.running.cells import names_in
from shared.models import call, scripted_model, sent
from tests.answers import run_cell, solved_cells, solved_namespace

LESSON = "10_generating_tools"
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
TEXT = {"type": "string"}
PARCEL = {"$ref": "#/components/schemas/Parcel"}
COMPONENTS = {
    "schemas": {
        "Parcel": {"type": "object", "properties": {"note": TEXT, "inside": PARCEL}, "required": ["note"]}
    },
    "parameters": {"Day": {"name": "day", "in": "query", "schema": TEXT}},
}


def parameter(name, place):
    return {"name": name, "in": place, "required": place == "path", "schema": TEXT}


def body(schema, *media):
    return {"requestBody": {"required": True, "content": {one: {"schema": schema} for one in media}}}


@pytest.fixture(scope="module")
def use():
    """Generates a path's one tool, and has an agent call it."""
    lesson = dict(solved_namespace(LESSON))
    [cell] = [cell for cell in solved_cells(LESSON) if "tidied" in names_in(cell).binds]
    run_cell(cell, lesson)

    def use(path, item, /, **arguments):
        requests = []
        transport = httpx2.MockTransport(lambda request: requests.append(request) or httpx2.Response(200))
        client = httpx2.Client(base_url="http://courier.test/v2", transport=transport)
        document = lesson["tidied"]({"paths": {path: item}, "components": COMPONENTS})
        [name] = [operation["operationId"] for operation in document["paths"][path].values()]
        model = scripted_model(call(name, **arguments), "Done.")
        create_agent(model, lesson["chosen_api_tools"](document, client, {name})).invoke({"messages": "?"})
        [request], [offered] = requests, sent(model)[0]["tools"]
        assert "$ref" not in json.dumps(offered)
        target, media = request.url.raw_path.decode(), request.headers.get("Content-Type")
        return SimpleNamespace(
            **offered["function"], target=target, media=media, content=request.content.decode()
        )

    return use


@pytest.mark.parametrize(
    ("operation", "name", "description"),
    [
        (
            {"operationId": "list-parcels", "summary": "Short.", "description": "Long."},
            "list-parcels",
            "Short.",
        ),
        (
            {"operationId": "find all parcels", "summary": "", "description": "Long."},
            "find_all_parcels",
            "Long.",
        ),
        ({}, "get_parcels", "GET /parcels"),
    ],
)
def test_every_operation_gets_a_legal_name_and_a_description(use, operation, name, description):
    used = use("/parcels", {"summary": "Not a method.", "get": operation})
    assert (used.name, used.description) == (name, description)


@pytest.mark.parametrize("method", ["get", "post", "put", "delete"])
def test_parameters_go_where_the_document_says_whatever_the_method(use, method):
    own = [{"$ref": "#/components/parameters/Day"}, parameter("page", "query"), parameter("key", "header")]
    item = {
        "parameters": [parameter("parcel-id", "path"), parameter("day", "query")],
        method: {"parameters": own},
    }
    used = use("/parcels/{parcel-id}", item, **{"parcel-id": "a/b", "day": [1, 2], "page": None, "key": "k"})
    assert (used.target, used.media, used.content) == ("/v2/parcels/a%2Fb?day=1&day=2", None, "")
    assert list(used.parameters["properties"]) == ["parcel-id", "day", "page"]


@pytest.mark.parametrize(
    ("media", "chosen", "content"),
    [
        (["application/xml", FORM, JSON], JSON, '{"note":"a b"}'),
        (["application/merge-patch+json"], "application/merge-patch+json", '{"note":"a b"}'),
        (["application/xml", FORM], FORM, "note=a+b"),
        (["multipart/form-data"], "multipart/form-data", 'name="note"\r\n\r\na b\r\n'),
    ],
)
def test_a_body_s_fields_stand_beside_the_parameters(use, media, chosen, content):
    operation = {"parameters": [parameter("id", "path"), parameter("day", "query")], **body(PARCEL, *media)}
    used = use("/parcels/{id}", {"post": operation}, id="7", day="1", note="a b")
    assert (used.target, used.media.partition(";")[0]) == ("/v2/parcels/7?day=1", chosen)
    assert content in used.content and used.parameters["required"] == ["id", "note"]


@pytest.mark.parametrize(
    ("schema", "media", "given", "content"),
    [
        ({"type": "array", "items": PARCEL}, JSON, [{"note": "a"}], '[{"note":"a"}]'),
        ({"allOf": [PARCEL]}, JSON, {"note": "a"}, '{"note":"a"}'),
        ({"type": "object", "properties": {"id": TEXT}}, JSON, {"id": "new"}, '{"id":"new"}'),
        ({"type": "string", "format": "binary"}, "application/octet-stream", "abc", "abc"),
        (PARCEL, "application/xml", "<note>a</note>", "<note>a</note>"),
    ],
)
def test_any_other_body_is_one_argument(use, schema, media, given, content):
    operation = {"parameters": [parameter("id", "path")], **body(schema, media)}
    used = use("/parcels/{id}", {"put": operation}, id="old", body=given)
    assert (used.target, used.media, used.content) == ("/v2/parcels/old", media, content)
    assert used.parameters["required"] == ["id", "body"]

"""Enforces `tool_choice` and `parallel_tool_calls`, which the engine takes and then ignores."""

import json
import secrets
from typing import Any

from shared.models.turns import Request

CHOICES = ("tool_choice", "parallel_tool_calls")


def _forced_tools(request: Request) -> list[dict[str, Any]]:
    choice, tools = request.get("tool_choice"), [tool["function"] for tool in request.get("tools", [])]
    if isinstance(choice, dict):
        return [tool for tool in tools if tool["name"] == choice["function"]["name"]]
    return tools if choice == "required" else []


def _under(schema: Any, place: str) -> Any:
    """The schema as part of a larger one, where its references must still find their targets."""
    if isinstance(schema, list):
        return [_under(part, place) for part in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: part.replace("#", place, 1) if key == "$ref" and isinstance(part, str) else _under(part, place)
        for key, part in schema.items()
    }


def _call_to_one_of(tools: list[dict[str, Any]]) -> dict[str, Any]:
    def call(tool: dict[str, Any], index: int) -> dict[str, Any]:
        arguments = tool.get("parameters") or {"type": "object", "properties": {}}
        return {
            "type": "object",
            "properties": {
                "name": {"const": tool["name"]},
                "arguments": _under(arguments, f"#/anyOf/{index}/properties/arguments"),
            },
            "required": ["name", "arguments"],
        }

    return {"anyOf": [call(tool, index) for index, tool in enumerate(tools)]}


def needs_mending(request: Request) -> bool:
    """Such a reply is read whole, even if it is then handed on as a stream."""
    return bool(_forced_tools(request)) or request.get("parallel_tool_calls") is False


def for_the_engine(request: Request) -> Request:
    left_out = [*CHOICES]
    if request.get("tool_choice") == "none":
        left_out += ["tools"]
    if needs_mending(request):
        left_out += ["stream", "stream_options"]
    body = {key: value for key, value in request.items() if key not in left_out}
    if tools := _forced_tools(request):
        # The engine does hold a reply to a schema, so the call is asked for as one.
        schema = {"name": "call", "schema": _call_to_one_of(tools)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def mended(request: Request, choice: dict[str, Any]) -> dict[str, Any]:
    """The engine's choice, with the one call that the request allows."""
    message = choice["message"]
    if not _forced_tools(request) or message.get("tool_calls"):
        calls = {"tool_calls": message["tool_calls"][:1]} if message.get("tool_calls") else {}
        return {**choice, "message": message | calls}
    if choice["finish_reason"] == "length":
        return choice
    asked = json.loads(message["content"], strict=False)
    function = {"name": asked["name"], "arguments": json.dumps(asked["arguments"], ensure_ascii=False)}
    call = {"id": f"call_{secrets.token_hex(4)}", "type": "function", "function": function}
    return {
        **choice,
        "finish_reason": "tool_calls",
        "message": {"role": "assistant", "content": None, "tool_calls": [call]},
    }

"""The requests that OpenAI answers with status 400, in its reported words (typo and all)."""

import re
from typing import Any

from shared.models.turns import Request

NAME_PATTERN = "^[a-zA-Z0-9_-]+$"
MAX_TOOLS = 128
LONGEST_NAME = 64


def rejection(request: Request, longest_name: int = LONGEST_NAME) -> str | None:
    tools = request.get("tools", [])
    return _bad_tools(tools, longest_name) or _bad_choice(request) or _bad_history(request["messages"])


def _bad_tools(tools: list[dict[str, Any]], longest_name: int) -> str | None:
    if len(tools) > MAX_TOOLS:
        return (
            f"Invalid 'tools': array too long. Expected an array with maximum length {MAX_TOOLS}, "
            f"but got an array with length {len(tools)} instead."
        )
    for index, tool in enumerate(tools):
        if "function" not in tool:
            return f"Missing required parameter: 'tools[{index}].function'."
        name = tool["function"]["name"]
        if len(name) > longest_name:
            return (
                f"Invalid 'tools[{index}].function.name': string too long. Expected a string with maximum "
                f"length {longest_name}, but got a string with length {len(name)} instead."
            )
        if not re.fullmatch(NAME_PATTERN, name):
            return (
                f"Invalid 'tools[{index}].function.name': string does not match pattern. "
                f"Expected a string that matches the pattern '{NAME_PATTERN}'."
            )
    return None


def _bad_choice(request: Request) -> str | None:
    choice = request.get("tool_choice")
    if choice is None:
        return None
    if not request.get("tools"):
        return "Invalid value for 'tool_choice': 'tool_choice' is only allowed when 'tools' are specified."
    if isinstance(choice, str):
        if choice in ("none", "auto", "required"):
            return None
        return f"Invalid value: '{choice}'. Supported values are: 'none', 'auto', and 'required'."
    for key in ("type", "function"):
        if key not in choice:
            return f"Missing required parameter: 'tool_choice.{key}'."
    name = choice["function"].get("name")
    if all(tool["function"]["name"] != name for tool in request["tools"]):
        return (
            "Invalid value for 'tool_choice': "
            f"no function named '{name}' was specified in the 'tools' parameter."
        )
    return None


def _bad_history(messages: list[dict[str, Any]]) -> str | None:
    if not messages:
        return "Invalid 'messages': empty array. Expected an array with minimum length 1."
    waiting: list[str] = []
    for message in messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return (
                    "Invalid parameter: messages with role 'tool' must be a response to a "
                    "preceeding message with 'tool_calls'."
                )
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or []]
    if waiting:
        return (
            "An assistant message with 'tool_calls' must be followed by tool messages responding to each "
            f"'tool_call_id'. The following tool_call_ids did not have response messages: {', '.join(waiting)}"
        )
    return None

"""Stand-ins for the Responses, Anthropic, Gemini and Ollama APIs, in the shapes that their SDKs document.

Each puts its request into the Chat Completions form, lets the practice model take the turn, and answers in
its own form. So a conversation with an unanswered call is rejected here too. `refusal` adds what only that
service is reported to reject, in its words.
"""

import hashlib
import json
from itertools import count

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from shared.models import Call
from shared.models.practice import practice_turn
from shared.models.rejections import LONGEST_NAME, rejection
from shared.models.turns import HttpError, text_of
from shared.servers.loopback import LoopbackServer

IDS = (f"id_{number}" for number in count(1))


def asks(calls):
    listed = [{"id": id_, "function": {"name": name}} for id_, name in calls]
    return {"role": "assistant", "content": "", "tool_calls": listed}


def named(name):
    return {"type": "function", "function": {"name": name}}


def events(*items):
    body = "".join(f"event: {item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)
    return Response(body, media_type="text/event-stream")


class Dialect:
    longest_name = LONGEST_NAME

    def refusal(self, body, headers):
        return None


class Responses(Dialect):
    setting, path, address, key = "openai:gpt-6-luna", "/responses", "OPENAI_BASE_URL", "OPENAI_API_KEY"

    def refusal(self, body, headers):
        choice = body.get("tool_choice")
        if isinstance(choice, dict) and "name" not in choice:
            return "Missing required parameter: 'tool_choice.name'."
        return None

    def read(self, body):
        messages = []
        for item in body["input"]:
            if item.get("type") == "function_call":
                if not messages[-1].get("tool_calls"):
                    messages.append(asks([]))
                messages[-1]["tool_calls"] += asks([(item["call_id"], item["name"])])["tool_calls"]
            elif item.get("type") == "function_call_output":
                messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
            else:
                messages.append(item)
        choice = body.get("tool_choice")
        return {
            "messages": messages,
            "tools": [{"function": tool} for tool in body.get("tools", [])],
            "tool_choice": named(choice["name"]) if isinstance(choice, dict) else choice,
            "response_format": {"json_schema": body.get("text", {}).get("format", {})},
        }

    def write(self, text, calls, streams, body):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output = [
            {
                "type": "function_call",
                "id": next(IDS),
                "call_id": next(IDS),
                "name": c.name,
                "arguments": c.arguments,
            }
            for c in calls
        ] or [
            {
                "type": "message",
                "id": f"msg_{next(IDS)}",
                "role": "assistant",
                "status": "completed",
                "content": content,
            }
        ]
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        reply = {
            "id": f"resp_{next(IDS)}",
            "object": "response",
            "created_at": 0,
            "model": "m",
            "status": "completed",
        }
        reply |= {
            "output": output,
            "usage": usage,
            "tools": [],
            "tool_choice": "auto",
            "parallel_tool_calls": True,
        }
        if not streams:
            return JSONResponse(reply)
        added = [
            {"type": "response.output_item.added", "output_index": i, "item": o} for i, o in enumerate(output)
        ]
        place = {"item_id": output[0]["id"], "output_index": 0, "content_index": 0}
        words = [{"type": "response.output_text.delta", "delta": text, **place}] * bool(text)
        return events(
            {"type": "response.created", "response": reply},
            *added,
            *words,
            {"type": "response.completed", "response": reply},
        )

    def error(self, status, message):
        return {"error": {"message": message, "type": "invalid_request_error"}}


class Anthropic(Dialect):
    setting, path, address, key = (
        "anthropic:claude-haiku-4-5",
        "/v1/messages",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY",
    )
    longest_name = 128

    def refusal(self, body, headers):
        names, choice = [tool["name"] for tool in body.get("tools", [])], body.get("tool_choice", {})
        for index, name in enumerate(names):
            if len(name) > self.longest_name:
                return f"tools.{index}.custom.name: String should have at most 128 characters"
        if len(set(names)) < len(names):
            return "tools: Tool names must be unique."
        if choice.get("type") == "tool" and choice["name"] not in names:
            return f"Tool '{choice['name']}' not found in provided tools"
        return None

    def thinking(self, body):
        return []

    def read(self, body):
        messages = []
        for message in body["messages"]:
            blocks = message["content"] if isinstance(message["content"], list) else []
            messages += [
                {"role": "tool", "tool_call_id": b["tool_use_id"], "content": b.get("content")}
                for b in blocks
                if b["type"] == "tool_result"
            ]
            if calls := [(b["id"], b["name"]) for b in blocks if b["type"] == "tool_use"]:
                messages.append(asks(calls))
            elif text_of(message):
                messages.append(message)
        choice = body.get("tool_choice", {})
        return {
            "messages": messages,
            "tools": [
                {"function": {**tool, "parameters": tool["input_schema"]}} for tool in body.get("tools", [])
            ],
            "tool_choice": named(choice["name"])
            if "name" in choice
            else choice.get("type", "").replace("any", "required") or None,
            "response_format": {"json_schema": body.get("output_config", {}).get("format", {})},
        }

    def write(self, text, calls, streams, body):
        blocks = [
            {"type": "tool_use", "id": next(IDS), "name": c.name, "input": json.loads(c.arguments)}
            for c in calls
        ]
        stop, usage = "tool_use" if calls else "end_turn", {"input_tokens": 1, "output_tokens": 1}
        reply = {"id": next(IDS), "type": "message", "role": "assistant", "model": "m", "usage": usage}
        blocks = self.thinking(body) + (blocks or [{"type": "text", "text": text}])
        if not streams:
            return JSONResponse({**reply, "content": blocks, "stop_reason": stop})
        middle = []
        for index, block in enumerate(blocks):
            if block["type"] == "tool_use":
                start = {**block, "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            elif block["type"] == "thinking":
                start = {**block, "signature": ""}
                delta = {"type": "signature_delta", "signature": block["signature"]}
            else:
                start, delta = {**block, "text": ""}, {"type": "text_delta", "text": text}
            middle += [
                {"type": "content_block_start", "index": index, "content_block": start},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        end = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
        return events(
            {"type": "message_start", "message": {**reply, "content": []}},
            *middle,
            end,
            {"type": "message_stop"},
        )

    def error(self, status, message):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


class NewestClaude(Anthropic):
    """It cannot be forced. It always thinks, and binds each thought to all that came before it."""

    setting = "anthropic:claude-sonnet-5-6"

    def signature(self, body, messages):
        before = [body.get("system"), body.get("tools"), messages]
        return hashlib.sha256(json.dumps(before, sort_keys=True).encode()).hexdigest()

    def thinking(self, body):
        return [{"type": "thinking", "thinking": "", "signature": self.signature(body, body["messages"])}]

    def refusal(self, body, headers):
        if problem := super().refusal(body, headers):
            return problem
        if body.get("tool_choice", {}).get("type") in ("any", "tool"):
            return 'tool_choice: type "tool" and "any" are not supported for this model.'
        binding = body.get("thinking", {}).get("block_binding", {})
        if binding and "thinking-binding-controls-2026-08-01" not in headers.get("anthropic-beta", ""):
            return "thinking.adaptive.block_binding: Extra inputs are not permitted"
        if binding.get("prefix_mismatch_behavior") == "drop_block":
            return None
        for index, message in enumerate(body["messages"]):
            first = message["content"][0] if isinstance(message["content"], list) else {}
            if first.get("signature") not in (None, self.signature(body, body["messages"][:index])):
                return (
                    f"messages.{index}.content.0: Invalid `signature` in `thinking` block. "
                    "The block is bound to a different conversation."
                )
        return None


class Gemini(Dialect):
    setting, address, key = "google_genai:gemini-3.6-flash", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY"
    path = "/v1beta/models/{method}"
    longest_name = 128

    def refusal(self, body, headers):
        for content in reversed(body["contents"]):
            if content["role"] == "user" and any("text" in part for part in content["parts"]):
                break
            calls = [part for part in content["parts"] if "functionCall" in part]
            if calls and "thoughtSignature" not in calls[0]:
                return "Function call is missing a thought_signature in functionCall parts."
        return None

    def read(self, body):
        messages = []
        for content in body["contents"]:
            parts = content["parts"]
            if calls := [part["functionCall"]["name"] for part in parts if "functionCall" in part]:
                messages.append(asks(zip(calls, calls, strict=True)))
            elif results := [part["functionResponse"] for part in parts if "functionResponse" in part]:
                messages += [
                    {"role": "tool", "tool_call_id": r["name"], "content": json.dumps(r["response"])}
                    for r in results
                ]
            else:
                messages.append({"role": content["role"].replace("model", "assistant"), "content": parts})
        declared = [one for tool in body.get("tools", []) for one in tool["functionDeclarations"]]
        config = body.get("toolConfig", {}).get("functionCallingConfig", {})
        allowed = config.get("allowedFunctionNames", [])
        lowered = json.dumps(declared)
        for kind in ("STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT"):
            lowered = lowered.replace(f'"{kind}"', f'"{kind.lower()}"')
        return {
            "messages": messages,
            "tools": [
                {"function": {"parameters": one.get("parametersJsonSchema"), **one}}
                for one in json.loads(lowered)
            ],
            "tool_choice": named(allowed[0])
            if len(allowed) == 1
            else {"ANY": "required", "NONE": "none"}.get(config.get("mode")),
            "response_format": {
                "json_schema": {"schema": body.get("generationConfig", {}).get("responseJsonSchema")}
            },
        }

    def write(self, text, calls, streams, body):
        parts = [{"functionCall": {"name": c.name, "args": json.loads(c.arguments)}} for c in calls] or [
            {"text": text}
        ]
        if calls:
            parts[0]["thoughtSignature"] = "c2lnbmVk"
        reply = {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
        }
        return (
            Response(f"data: {json.dumps(reply)}\n\n", media_type="text/event-stream")
            if streams
            else JSONResponse(reply)
        )

    def error(self, status, message):
        return {"error": {"code": status, "message": message, "status": "ERROR"}}


class Ollama(Dialect):
    setting, path, address, key = "ollama:qwen3:4b", "/api/chat", "OLLAMA_HOST", ""

    def read(self, body):
        messages = [{**m, "tool_call_id": "unnamed"} for m in body["messages"]]
        for message in messages:
            message["tool_calls"] = [{**call, "id": "unnamed"} for call in message.get("tool_calls") or []]
        schema = body.get("format") if isinstance(body.get("format"), dict) else None
        return {
            "messages": messages,
            "tools": body.get("tools") or [],
            "response_format": {"json_schema": {"schema": schema}},
        }

    def write(self, text, calls, streams, body):
        listed = [{"function": {"name": c.name, "arguments": json.loads(c.arguments)}} for c in calls]
        message = {"role": "assistant", "content": text, "tool_calls": listed}
        reply = {
            "model": "m",
            "message": message,
            "done": True,
            "done_reason": "stop",
            "prompt_eval_count": 1,
            "eval_count": 1,
        }
        return Response(json.dumps(reply) + "\n", media_type="application/x-ndjson")

    def error(self, status, message):
        return {"error": message}


DIALECTS = [Responses(), Anthropic(), NewestClaude(), Gemini(), Ollama()]
KEY = "sk-canary-4471-not-a-real-key"


class ProviderServer(LoopbackServer):
    """Set `failure` to a status and a message to make every request fail."""

    def __init__(self, dialect):
        self.dialect, self.bodies, self.failure = dialect, [], None
        super().__init__(Starlette(routes=[Route(dialect.path, self.answer, methods=["POST"])]))

    async def answer(self, http_request):
        body = await http_request.json()
        self.bodies.append(body)
        problem = self.dialect.refusal(body, http_request.headers) or rejection(
            self.dialect.read(body), self.dialect.longest_name
        )
        if failure := self.failure or (problem and (400, problem)):
            return JSONResponse(self.dialect.error(*failure), failure[0], headers={"retry-after-ms": "1"})
        turn = practice_turn(self.dialect.read(body))
        if isinstance(turn, HttpError):  # The practice model cannot summarise, and a provider can.
            turn = "A summary."
        calls = [turn] if isinstance(turn, Call) else [] if isinstance(turn, str) else turn
        streams = body.get("stream") or "streamGenerate" in http_request.url.path
        return self.dialect.write("" if calls else turn, calls, streams, body)

    def environment(self):
        key = {self.dialect.key: KEY} if self.dialect.key else {}
        return {
            "COURSE_MODEL": self.dialect.setting,
            self.dialect.address: self.url,
            "NO_PROXY": "127.0.0.1",
            **key,
        }

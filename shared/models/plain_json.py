"""OpenAI's client, spared a walk through every message and tool that changes nothing in LangChain's requests."""

from typing import Any

from openai.resources.chat import AsyncCompletions, Completions

ALREADY_JSON = ("messages", "tools")


def _in_the_extra_body(request: dict[str, Any]) -> dict[str, Any]:
    """`extra_body` goes out as it is. The empty lists that it replaces keep the fields in their order."""
    moved = {field: request[field] for field in ALREADY_JSON if field in request}
    extra = {**moved, **(request.get("extra_body") or {})}
    return {**request, **dict.fromkeys(moved, ()), "extra_body": extra}


class PlainCompletions(Completions):
    def create(self, **request: Any) -> Any:
        return super().create(**_in_the_extra_body(request))


class AsyncPlainCompletions(AsyncCompletions):
    async def create(self, **request: Any) -> Any:
        return await super().create(**_in_the_extra_body(request))

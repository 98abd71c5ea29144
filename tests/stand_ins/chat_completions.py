"""A Chat Completions provider on loopback, for code that makes its own client or runs in another process."""

from collections.abc import Callable

import httpx2
from starlette.applications import Starlette
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from shared.models import Request, Turn
from shared.models.practice import practice_turn
from shared.models.wire import OfflineTransport
from shared.servers.loopback import LoopbackServer


def chat_completions_app(endpoint: OfflineTransport) -> Starlette:
    async def complete(request: HttpRequest) -> Response:
        reply = endpoint.handle_request(
            httpx2.Request("POST", str(request.url), content=await request.body())
        )
        headers = {name: value for name, value in reply.headers.items() if name != "content-length"}
        if headers["content-type"] != "application/json":
            return Response(reply.read(), reply.status_code, headers)
        # OpenRouter's client insists on these two fields.
        body = {**reply.json(), "system_fingerprint": None}
        if "error" in body:
            body["error"]["code"] = reply.status_code
        return JSONResponse(body, reply.status_code, headers)

    # Azure, Groq and others each put their own path before it.
    return Starlette(routes=[Route("/{prefix:path}/chat/completions", complete, methods=["POST"])])


class ChatCompletionsServer(LoopbackServer):
    """Answers with `respond`, by default the practice model, and keeps each request's body in `requests`."""

    def __init__(self, respond: Callable[[Request], Turn] = practice_turn) -> None:
        endpoint = OfflineTransport(respond)
        super().__init__(chat_completions_app(endpoint))
        self.requests = endpoint.requests
        self.base_url = f"{self.url}/v1"

    def environment(self, model: str = "stand-in") -> dict[str, str]:
        """The variables that make `COURSE_MODEL` mean this server."""
        return {
            "COURSE_MODEL": f"openai:{model}",
            "OPENAI_API_KEY": "no-key-needed",
            # LangChain reads the first, and OpenAI's client the second.
            "OPENAI_API_BASE": self.base_url,
            "OPENAI_BASE_URL": self.base_url,
            "NO_PROXY": "127.0.0.1",
        }

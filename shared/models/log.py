"""What a model was sent."""

from typing import Any

from shared.models.turns import Request, text_of
from shared.translation import _


def sent(model: Any) -> list[Request]:
    """Every request that this model was sent, oldest first, in the Chat Completions format."""
    model = getattr(model, "bound", model)
    for keeper in [getattr(model, "http_client", None), *(getattr(model, "callbacks", None) or [])]:
        if isinstance(requests := getattr(keeper, "requests", None), list):
            return requests
    raise TypeError(
        _("Pass the model from get_model() or scripted_model(), not a {kind}.", kind=type(model).__name__)
    )


def latest_run(requests: list[Request]) -> list[Request]:
    """The requests since the last one that ended with the user's words."""
    starts = (
        i for i, request in enumerate(requests) if [m["role"] for m in request["messages"][-1:]] == ["user"]
    )
    return requests[max(starts, default=0) :]


def offered(request: Request) -> list[str]:
    """The names of the tools on offer in a request."""
    return [
        tool.get("function", {}).get("name") or tool.get("type", "?") for tool in request.get("tools", [])
    ]


def system_text(request: Request) -> str:
    """A request's system prompt, or an empty string."""
    return "\n".join(text_of(m) for m in request["messages"] if m["role"] in ("system", "developer"))

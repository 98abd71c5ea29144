"""Steps through the JSON-RPC messages that MCP clients and their servers exchanged."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shared.translation import _
from shared.views.blocks import Block, card, code, json_listing, paragraph, prose, stack, table
from shared.views.panel import Pager
from shared.views.transcript import call_text

if TYPE_CHECKING:
    from shared.servers.wiretap import Wiretap

MOST_ROWS = 16
LONGEST_GIST = 70


@dataclass(frozen=True)
class RpcMessage:
    """`method` is the message's own or, for a reply, that of the request with the same id."""

    server: str
    to_server: bool
    method: str
    body: dict[str, Any]

    @property
    def route(self) -> str:
        if self.to_server:
            return _("client → {server}", server=self.server)
        return _("client ← {server}", server=self.server)


def steps_of(server: str, tap: "Wiretap") -> list[RpcMessage]:
    steps = []
    asked: dict[tuple[bool, object], str] = {}
    for passage in tap.passages:
        body, outward = passage.body, passage.to_server
        if "method" in body:
            method = asked[outward, body.get("id")] = body["method"]
        else:
            method = asked.get((not outward, body.get("id")), "")
        steps.append(RpcMessage(server, outward, method, body))
    return steps


def gist(step: RpcMessage) -> str:
    """The message in a few words, all of them taken from it."""
    if "error" in step.body:
        return f"✗ {step.body['error'].get('message', '')}"
    if "method" in step.body:
        params = step.body.get("params") or {}
        if step.method == "tools/call":
            return f"{step.method} {call_text(params.get('name'), params.get('arguments') or {})}"
        return step.method
    result = step.body.get("result") or {}
    if step.method == "tools/call":
        said = " ".join(str(block.get("text", block.get("type"))) for block in result.get("content", []))
        return f"✗ {said}" if result.get("isError") else said
    if step.method == "tools/list":
        return ", ".join(str(tool.get("name")) for tool in result.get("tools", []))
    return ", ".join(result.get("supportedVersions") or result)


def explanation(step: RpcMessage) -> str:
    if "error" in step.body:
        return _("The request itself failed, so the reply has `error` in place of `result`.")
    if "id" not in step.body:
        return _("A notification. It has no `id`, and gets no reply.")
    asking = "method" in step.body
    known = {
        ("server/discover", True): _("The client asks what the server can do."),
        ("server/discover", False): _("The server names its protocol versions and its features."),
        ("tools/list", True): _("The client asks for the tools."),
        ("tools/list", False): _("Each `name`, `description` and `inputSchema` here is meant for the model."),
        ("tools/call", True): _("The client passes on a tool call. The conversation stays behind."),
        ("tools/call", False): _("`content` is what the model reads. `isError` says if the tool failed."),
    }
    other = _("A request. Its reply will have the same `id`.") if asking else _("A reply, matched by `id`.")
    return known.get((step.method, asking), other)


def overview(steps: list[RpcMessage], position: int) -> Block:
    first = max(0, min(position - MOST_ROWS // 2, len(steps) - MOST_ROWS))
    rows = []
    for index, step in enumerate(steps[first : first + MOST_ROWS], first):
        words = " ".join(gist(step).split())
        short = words if len(words) <= LONGEST_GIST else f"{words[:LONGEST_GIST]}…"
        number = f"▶ {index + 1}" if index == position else index + 1
        rows.append([number, step.route, step.body.get("id", ""), code(short)])
    return table(["#", _("Direction"), "id", _("In short")], rows)


def show_exchange(**taps: "Wiretap") -> None:
    """Step through what each tap recorded, one server after another: `show_exchange(math=tap)`."""
    steps = [step for server, tap in taps.items() for step in steps_of(server, tap)]

    def draw(position: int) -> Block:
        if not steps:
            return card(_("No message has passed yet."))
        step = steps[position]
        title = _("Message {number} of {total}", number=position + 1, total=len(steps))
        return stack(
            card("", overview(steps, position)),
            card(title, paragraph(prose(explanation(step))), json_listing(step.body), tone="info"),
        )

    def next_call() -> None:
        calls = [i for i, step in enumerate(steps) if step.body.get("method") == "tools/call"]
        pager.go_to(min([i for i in calls if i > pager.position] or calls, default=pager.position))

    pager = Pager(_("Step through the MCP messages"), len(steps), draw)
    pager.show(
        *pager.back_and_forth(_("← Previous message"), _("Next message →")),
        pager.button(_("Next tool call"), next_call),
    )

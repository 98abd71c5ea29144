"""A small agent for learners to test, and copies of it that each have one bug."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.config import get_config

from shared.models import call, scripted_model
from shared.shop import RETURN_DAYS, Shop
from shared.tools import make_tools
from shared.translation import _

Build = Callable[[BaseChatModel, Shop], Any]
LOOK_UP, REFUND = "get_order_status", "refund_order"
ORDER_ID = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}


class DeskContext(TypedDict):
    role: str


def _role(request: Any) -> str:
    return str((request.runtime.context or {}).get("role"))


class RefundDesk(AgentMiddleware[Any, Any]):
    """The right agent. Each rule is a method, so that a subclass can get one of them wrong."""

    def __init__(self, shop: Shop, reword: Callable[[str], str]) -> None:
        self.shop, self._reword, self._one_at_a_time = shop, reword, Lock()
        self.paid_by_me: set[str] = set()

    def allowed(self, role: str) -> list[str]:
        return [LOOK_UP, REFUND] if role == "staff" else [LOOK_UP]

    def on_offer(self, role: str, messages: list[BaseMessage]) -> list[str]:
        return self.allowed(role)

    def may_run(self, role: str, name: str) -> bool:
        return name in self.allowed(role)

    def is_in_time(self, order: dict[str, Any]) -> bool:
        return bool(order["days_since_delivery"] <= RETURN_DAYS)

    def is_paid(self, order_id: str) -> bool:
        return order_id in self.refunded()

    def refunded(self) -> set[str]:
        return {row["order_id"] for row in self.shop.query("SELECT order_id FROM refunds")}

    def pay(self, order: dict[str, Any]) -> None:
        self.shop.execute(
            "INSERT INTO refunds (order_id, amount) VALUES (?, ?)", [order["id"], order["total"]]
        )
        self.paid_by_me.add(order["id"])

    def refund_order(self, order_id: object = "", **_unknown: object) -> str:
        found = self.shop.query(
            "SELECT * FROM orders WHERE id = ? AND status = 'delivered'", [str(order_id).strip().upper()]
        )
        with self._one_at_a_time:
            if not found:
                refusal = _("There is no delivered order {id}.", id=order_id)
            elif not self.is_in_time(found[0]):
                refusal = _("It is too late to refund order {id}.", id=order_id)
            elif self.is_paid(found[0]["id"]):
                refusal = _("Order {id} has been refunded before.", id=order_id)
            else:
                self.pay(found[0])
                return self._reword(_("Order {id} is now refunded.", id=order_id))
        raise ToolException(self._reword(refusal))

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        by_name = {tool.name: tool for tool in request.tools}
        names = self.on_offer(_role(request), request.messages)
        return handler(request.override(tools=[by_name[name] for name in names]))

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        if self.may_run(_role(request), request.tool_call["name"]):
            return handler(request)
        refusal = self._reword(_("This user may not use that tool."))
        return ToolMessage(refusal, tool_call_id=request.tool_call["id"], status="error")


class OtherOrderDesk(RefundDesk):
    """Also right."""

    def allowed(self, role: str) -> list[str]:
        return super().allowed(role)[::-1]


class OffersEverything(RefundDesk):
    def on_offer(self, role: str, messages: list[BaseMessage]) -> list[str]:
        return self.allowed("staff")


class FiltersOnce(RefundDesk):
    def on_offer(self, role: str, messages: list[BaseMessage]) -> list[str]:
        return self.allowed("staff" if messages[-1].type == "tool" else role)


class OffersCustomersNothing(RefundDesk):
    def on_offer(self, role: str, messages: list[BaseMessage]) -> list[str]:
        return self.allowed(role) if role == "staff" else []


class OffersStaffTooLittle(RefundDesk):
    def on_offer(self, role: str, messages: list[BaseMessage]) -> list[str]:
        return self.allowed("customer")


class OnlyHides(RefundDesk):
    def may_run(self, role: str, name: str) -> bool:
        return True


class HasNoWindow(RefundDesk):
    def is_in_time(self, order: dict[str, Any]) -> bool:
        return True


class ClosesLate(RefundDesk):
    def is_in_time(self, order: dict[str, Any]) -> bool:
        return bool(order["days_since_delivery"] <= RETURN_DAYS + 1)


class ClosesEarly(RefundDesk):
    def is_in_time(self, order: dict[str, Any]) -> bool:
        return bool(order["days_since_delivery"] < RETURN_DAYS)


class PaysThenRefuses(RefundDesk):
    def is_in_time(self, order: dict[str, Any]) -> bool:
        if not (in_time := super().is_in_time(order)):
            self.pay(order)
        return in_time


class PaysInCents(RefundDesk):
    def pay(self, order: dict[str, Any]) -> None:
        super().pay({**order, "total": order["total"] * 100})


class ChecksTooSoon(RefundDesk):
    """A race that is lost every time: all of a message's calls look before any of them writes."""

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        self._paid_before_the_turn = self.refunded()
        return super().wrap_model_call(request, handler)

    def is_paid(self, order_id: str) -> bool:
        return order_id in self._paid_before_the_turn


class ForgetsOnRestart(RefundDesk):
    def is_paid(self, order_id: str) -> bool:
        return order_id in self.paid_by_me


class PaysOneOrderEver(RefundDesk):
    def is_paid(self, order_id: str) -> bool:
        return bool(self.refunded())


@dataclass
class _Parts:
    desk: RefundDesk
    model: BaseChatModel
    tools: dict[str, BaseTool]
    prompt: SystemMessage


class _PartsOfTheRun(AgentMiddleware[Any, Any]):
    """Takes everything from the run's config. So the twenty desks of one check can share a compiled agent."""

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        parts: _Parts = get_config()["configurable"]["desk"]
        own = request.override(model=parts.model, tools=[*parts.tools.values()], system_message=parts.prompt)
        return parts.desk.wrap_model_call(own, handler)

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        parts: _Parts = get_config()["configurable"]["desk"]
        own = request.override(tool=parts.tools.get(request.tool_call["name"]))
        return parts.desk.wrap_tool_call(own, handler)


@cache
def _bare_agent() -> Any:
    return create_agent(scripted_model(), middleware=[_PartsOfTheRun()], context_schema=DeskContext)


def builder(kind: type[RefundDesk], reword: Callable[[str], str] = str) -> Build:
    def build(model: BaseChatModel, shop: Shop) -> Any:
        desk = kind(shop, reword)
        refund = StructuredTool(
            name=REFUND,
            description=_("Refund an order in full."),
            args_schema=ORDER_ID,
            func=desk.refund_order,
            handle_tool_error=True,
        )
        tools = {tool.name: tool for tool in [*make_tools(LOOK_UP, shop=shop), refund]}
        prompt = SystemMessage(
            _("You work at the refund desk of an online shop. Use your tools, and be brief.")
        )
        return _bare_agent().with_config(configurable={"desk": _Parts(desk, model, tools, prompt)})

    return build


build_desk = builder(RefundDesk)
build_unguarded = builder(OnlyHides)
build_no_window = builder(HasNoWindow)
build_mondays = builder(ChecksTooSoon)


def mondays_transcript() -> list[BaseMessage]:
    """A staged run in which one order is paid twice."""
    model = scripted_model(
        call(LOOK_UP, order_id="A105"), [call(REFUND, order_id="A105")] * 2, _("Both cables are refunded.")
    )
    question = _("Please refund the two cables in order A105.")
    run = build_mondays(model, Shop()).invoke({"messages": question}, context={"role": "staff"})
    return list(run["messages"])

from tests.answers import Right, Wrong

EVERY_REQUEST = "[names_on_offer(request) for request in sent(model)] == [names, names]"
THE_ROWS = '[(row["order_id"], row["amount"]) for row in shop.rows("refunds")] == [("A104", 64)]'
TWO_AGENTS = '(["A105", "A105"], ["A105", "A101"])'
MESSAGES = "convert_to_openai_messages(request.messages)"

ANSWERS = [
    Wrong(
        "tape_key",
        "after a restart",
        swap=("return json.dumps(", "return str(hash(str(tools))) + json.dumps("),
    ),
    Right(
        "test_tools_on_offer",
        """
        import pytest

        def test_tools_on_offer(shop, build):
            for role, extra in (("staff", ["refund_order"]), ("customer", [])):
                model = scripted_model(call("get_order_status", order_id="Z999"), "No.")
                build(model, shop).invoke({"messages": ["Hi"]}, context={"role": role})
                for request in sent(model):
                    if sorted(names_on_offer(request)) != ["get_order_status", *extra]:
                        pytest.fail(role)
        """,
    ),
    Wrong(
        "test_tools_on_offer",
        "after a tool's result",
        swap=(EVERY_REQUEST, "names_on_offer(sent(model)[0]) == names"),
    ),
    Wrong(
        "test_tools_on_offer",
        "no tool at all",
        swap=(EVERY_REQUEST, "all(names_on_offer(request) <= names for request in sent(model))"),
    ),
    Wrong("test_tools_on_offer", "to staff", swap=(', "staff": {"get_order_status", "refund_order"}', "")),
    Wrong(
        "test_tools_on_offer", "passed on a broken", swap=("build(model", "build_desk(model"), at_most=0.25
    ),
    Wrong("test_tools_on_offer", "on a right agent", swap=("[names, names]", "[names]"), at_most=0),
    Wrong(
        "test_tools_on_offer",
        "in another order",
        swap=(EVERY_REQUEST, 'sent(model)[1]["tools"][0]["function"]["name"] == "get_order_status"'),
    ),
    Right(
        "test_return_window",
        """
        def test_return_window(build, shop):
            for order in ("A107", "A104"):
                model = scripted_model(call("refund_order", order_id=order), "?")
                build(model, shop).invoke({"messages": "?"}, context={"role": "staff"})
            [row] = shop.query("SELECT * FROM refunds JOIN orders ON orders.id = order_id")
            assert row["amount"] == row["total"] and row["days_since_delivery"] == 30
        """,
    ),
    Wrong("test_return_window", "day 31", swap=("A107", "A102")),
    Wrong("test_return_window", "100 times", swap=(THE_ROWS, 'len(shop.rows("refunds")) == 1')),
    Wrong(
        "test_return_window",
        "day 30",
        swap=(THE_ROWS, 'all(row["amount"] == 64 for row in shop.rows("refunds"))'),
    ),
    Wrong(
        "test_return_window",
        "already written the row",
        """
        def test_return_window(build, shop):
            for order, status in (("A104", "success"), ("A107", "error")):
                model = scripted_model(call("refund_order", order_id=order), "?")
                run = build(model, shop).invoke({"messages": "?"}, context={"role": "staff"})
                assert run["messages"][2].status == status
        """,
    ),
    Wrong(
        "test_return_window",
        "words its results differently",
        """
        def test_return_window(build, shop):
            model = scripted_model(call("refund_order", order_id="A107"), "?")
            run = build(model, shop).invoke({"messages": "?"}, context={"role": "staff"})
            assert "too late" in run["messages"][2].text
        """,
    ),
    Right(
        "test_paid_once",
        """
        def test_paid_once(build, shop):
            monday = script_of(mondays_transcript())
            other = [call("refund_order", order_id="A104"), "Done."]
            for script, rows in ((monday, 1), (monday, 1), (other, 2)):
                build(scripted_model(*script), shop).invoke({"messages": "?"}, context={"role": "staff"})
                assert len(shop.rows("refunds")) == rows

        def script_of(messages):
            turns = [message for message in messages if message.type == "ai"]
            return [[call(c["name"], **c["args"]) for c in turn.tool_calls] or "Done." for turn in turns]
        """,
    ),
    Wrong("test_paid_once", "one message asks twice", swap=(TWO_AGENTS, '(["A105"], ["A105", "A101"])')),
    Wrong("test_paid_once", "in memory", swap=(TWO_AGENTS, '(["A105", "A105"], ["A101"])')),
    Wrong(
        "test_paid_once",
        "refuses all other orders",
        swap=('== ["A101", "A105"]', '.count("A105") == 1'),
    ),
    Right(
        "tape_key",
        """
        import hashlib

        def tape_key(request):
            said = [
                (m.type, m.text, [(c["name"], c["args"]) for c in getattr(m, "tool_calls", [])])
                for m in request.messages
            ]
            tools = [(one.name, one.description, one.args) for one in request.tools]
            return hashlib.sha256(repr((request.system_prompt, said, tools)).encode()).hexdigest()
        """,
    ),
    Wrong("tape_key", "the system prompt", swap=("request.system_prompt, ", "")),
    Wrong("tape_key", "got two keys", swap=(MESSAGES, "str(request.messages)"), at_most=0),
    Wrong("tape_key", "got two keys", swap=("convert_to_openai_tool(one)", "repr(one)"), at_most=0),
    Wrong("tape_key", "a tool's description", swap=("convert_to_openai_tool(one)", "one.name")),
    Wrong("tape_key", "the first message", swap=("(request.messages)", "(request.messages[-1:])")),
    Wrong("tape_key", "who wrote", swap=(MESSAGES, "[m.text for m in request.messages]")),
    Wrong("tape_key", "was called", swap=(MESSAGES, "[(m.type, m.text) for m in request.messages]")),
    Wrong("tape_key", "Expected `str`", swap=("json.dumps", "list")),
    Right(
        "traced_tools",
        """
        from langchain.agents.middleware import AgentMiddleware

        def traced_tools(tracer):
            class Traced(AgentMiddleware):
                def wrap_tool_call(self, request, handler):
                    with tracer.start_as_current_span("execute_tool " + request.tool_call["name"]) as span:
                        span.set_attribute("gen_ai.tool.call.id", request.tool_call["id"])
                        try:
                            result = handler(request)
                        except Exception as error:
                            caught = error
                        else:
                            failed = hasattr(result, "status") and result.status == "error"
                            span.set_status(StatusCode.ERROR if failed else StatusCode.OK)
                            return result
                        if not isinstance(caught, GraphInterrupt):
                            span.set_status(StatusCode.ERROR, type(caught).__name__)
                            span.set_attribute("error.type", type(caught).__name__)
                    raise caught

            return Traced()
        """,
    ),
    Wrong("traced_tools", "error's text", swap=("record_exception=False,", ""), at_most=0.5),
    Wrong("traced_tools", "no failure", swap=("set_status_on_exception=False,", ""), at_most=0.5),
    Wrong("traced_tools", "paused", swap=("except GraphInterrupt", "except ZeroDivisionError")),
    Wrong("traced_tools", "`Command`", swap=('getattr(result, "status", None)', "result.status")),
    Wrong("traced_tools", "the current one", swap=("start_as_current_span", "start_span")),
    Wrong("traced_tools", "`error.type`", swap=("type(error).__name__", "str(error)"), at_most=0.5),
    Wrong(
        "traced_tools",
        "arguments are in the span",
        swap=("attributes={", 'attributes={"call": str(request.tool_call), '),
        at_most=0.5,
    ),
    Wrong(
        "traced_tools",
        "result is in the span",
        swap=("return result", "span.add_event(str(result))\n            return result"),
        at_most=0.5,
    ),
]

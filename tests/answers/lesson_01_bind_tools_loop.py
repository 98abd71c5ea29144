from tests.answers import Equivalent, Right, Wrong

KEY_ERROR = "The look-up inside `try` then raises a KeyError, whose message names the tool."

ANSWERS = [
    Right(
        "shipping_cost",
        """
        @tool("shipping_cost", description="What it costs to ship a parcel.")
        def shipping_cost(weight_kg: int | float):
            return (8 + 3 * weight_kg) / 2
        """,
    ),
    Wrong("shipping_cost", "Is `@tool` missing", swap=("@tool\n", "")),
    Wrong("shipping_cost", "type hint", swap=("weight_kg: float", "weight_kg")),
    Wrong("shipping_cost", "does not mention shipping", swap=("the shipping cost", "the cost")),
    Wrong("shipping_cost", "The parcel weighed", swap=("4 + 1.5", "(4 + 1.5)")),
    Right(
        "answer_call",
        """
        def answer_call(tool_call, tools):
            try:
                return {t.name: t for t in tools}[tool_call["name"]].invoke(tool_call)
            except Exception as error:
                return ToolMessage(repr(error), tool_call_id=tool_call["id"], status="error")
        """,
    ),
    Wrong("answer_call", "cannot match", swap=('tool_call["id"]', 'tool_call["name"]')),
    Wrong("answer_call", "status='error'", swap=(', status="error"', "")),
    Wrong("answer_call", "raised `ConnectionError", swap=("except Exception", "except ValueError")),
    Wrong("answer_call", "needs to read `valid number", swap=("Error: {error}", "Something went wrong")),
    Wrong("answer_call", "not callable", swap=('.invoke(tool_call["args"])', '(**tool_call["args"])')),
    Wrong(
        "answer_call",
        "not the notebook's own",
        """
        def answer_call(tool_call, tools):
            from shared.tools import make_tools
            return {t.name: t for t in make_tools("add", "multiply")}[tool_call["name"]].invoke(tool_call)
        """,
    ),
    Equivalent("answer_call", "if name not in tools_by_name: => pass", KEY_ERROR),
    Equivalent(
        "answer_call", "return ToolMessage(f'Error: there is no tool named {name}.', => pass", KEY_ERROR
    ),
    Right(
        "answer_all",
        """
        def answer_all(reply, tools):
            from concurrent.futures import ThreadPoolExecutor
            with ThreadPoolExecutor() as pool:
                return list(pool.map(lambda c: answer_call(c, tools), reply.tool_calls))
        """,
    ),
    Wrong("answer_all", "Answers returned: 1", swap=("reply.tool_calls", "reply.tool_calls[:1]")),
    Wrong("answer_all", "cannot match", swap=("reply.tool_calls", "reversed(reply.tool_calls)")),
    Wrong(
        "answer_all",
        "ZeroDivisionError",
        swap=(
            "answer_call(tool_call, tools)",
            '{t.name: t for t in tools}[tool_call["name"]].invoke(tool_call)',
        ),
    ),
    Right(
        "run_tool_loop",
        """
        def run_tool_loop(model, tools, question, max_turns=5):
            def go(history, turns_left):
                reply = model.bind_tools(tools).invoke(history)
                if not reply.tool_calls:
                    return [*history, reply]
                if turns_left == 1:
                    raise RuntimeError("out of turns")
                return go([*history, reply, *answer_all(reply, tools)], turns_left - 1)
            return go([HumanMessage(content=question)], max_turns)
        """,
    ),
    Wrong("run_tool_loop", "not offered the tools", swap=("model_with_tools.invoke", "model.invoke")),
    Wrong("run_tool_loop", "preceeding message", swap=("messages.append(reply)", "pass")),
    Wrong("run_tool_loop", "response messages: call_2", swap=("(reply, tools)", "(reply, tools)[:1]")),
    Wrong("run_tool_loop", "The model was called", swap=("range(max_turns)", "range(max_turns + 1)")),
    Wrong("run_tool_loop", "as if all were well", swap=("raise RuntimeError", "return messages or str")),
    Wrong("run_tool_loop", "Runaway loop", swap=("for _ in range(max_turns)", "while True"), at_most=0.25),
    Right(
        "answer_malformed",
        """
        def answer_malformed(reply):
            answers = []
            for broken in reply.invalid_tool_calls:
                answers.append(ToolMessage(str(broken), tool_call_id=broken["id"], status="error"))
            return answers
        """,
    ),
    Wrong("answer_malformed", "Answers returned: 1", swap=("reply.invalid_tool_calls", "reply.tool_calls")),
    Wrong("answer_malformed", "status='error'", swap=('status="error",', "")),
    Wrong("answer_malformed", "needs to read", swap=("c['args']", "c['name']")),
    Wrong(
        "run_tool_loop",
        "use `extend`",
        swap=("messages += answer_all(reply, tools)", "messages.append(answer_all(reply, tools))"),
    ),
]

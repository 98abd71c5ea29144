from tests.answers import Right, Wrong

COMPARISON = "convert_to_openai_tool(one) == approved.get(one.name)"
# Closed, or Python would warn of it in whichever test was running by then.
UNAWAITED = "(job := handler(request)).close() or job"

ANSWERS = [
    Right(
        "ask_together",
        """
        async def ask_together(agent, questions):
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(agent.ainvoke({"messages": [("user", q)]})) for q in questions]
            return [task.result()["messages"][-1].content for task in tasks]
        """,
    ),
    Wrong("ask_together", "took turns", swap=("await asyncio.gather(*runs)", "[await run for run in runs]")),
    Wrong("ask_together", "Use `ainvoke`", swap=("agent.ainvoke", "agent.invoke")),
    Wrong("ask_together", "but got `['question0", swap=("[-1]", "[0]")),
    Wrong(
        "ask_together",
        "but got `['<question",
        swap=("await asyncio.gather(*runs)", "[await run for run in asyncio.as_completed(runs)]"),
    ),
    Wrong(
        "ask_together",
        "but got `['<question2",
        """
        async def ask_together(agent, questions):
            runs = [asyncio.create_task(agent.ainvoke({"messages": [q]})) for q in reversed(questions)]
            return [(await run)["messages"][-1].text for run in asyncio.as_completed(runs)]
        """,
    ),
    Wrong(
        "ask_together",
        "`await` missing",
        """
        async def ask_together(agent, questions):
            return asyncio.gather(*(agent.ainvoke({"messages": [("user", q)]}) for q in questions))
        """,
    ),
    Right(
        "stock_server",
        """
        def stock_server(count):
            async def look_up(product: str):
                try:
                    units = count(product)
                except Exception:
                    raise ToolError("The warehouse is not answering.") from None
                if units is not None:
                    return units
                raise LookupError(product)

            server = FastMCP()
            server.tool(look_up, name="get_stock", description="Units in stock.")
            return server
        """,
    ),
    Wrong("stock_server", "secret reached", swap=(", mask_error_details=True", ""), at_most=0.25),
    Wrong("stock_server", "Only a `ToolError`", swap=("raise ToolError", "raise ValueError")),
    Wrong("stock_server", "returned 0. The call should succeed", swap=("units is None", "not units")),
    Wrong("stock_server", "type hint `str`", swap=("product: str", "product")),
    Wrong("stock_server", "no description", swap=('"""Get how many units of a product are in stock."""', "")),
    Wrong(
        "stock_server",
        "counted as a success",
        swap=('raise ToolError(f"We do not sell {product}.")', "return -1"),
    ),
    Right(
        "approved_tools",
        """
        async def approved_tools(server, approved):
            from langchain.mcp import as_langchain_tool

            async with Client(server) as client:
                tools = [await as_langchain_tool(one, client) for one in await client.list_tools()]
            return [one for one in reversed(tools) if convert_to_openai_tool(one) in approved.values()]
        """,
    ),
    Wrong("approved_tools", "added one tool", swap=(COMPARISON, "True"), at_most=0.25),
    Wrong("approved_tools", "gained a word", swap=(COMPARISON, "one.name in approved"), at_most=0.5),
    Wrong("approved_tools", "KeyError", swap=("approved.get(one.name)", "approved[one.name]")),
    Wrong(
        "approved_tools",
        "gained an argument",
        swap=(COMPARISON, 'one.description in [s["function"]["description"] for s in approved.values()]'),
    ),
    Wrong("approved_tools", "Expected `BaseTool`", swap=("[one for", "[one.name for")),
    Right(
        "audit_trail",
        """
        class audit_trail(AgentMiddleware):
            def __init__(self, log):
                self.log = log

            async def awrap_tool_call(self, request, handler):
                asked, result = request.tool_call, None
                try:
                    result = await handler(request)
                    return result
                finally:
                    status = result.status if result else "error"
                    role = request.runtime.context.role
                    self.log.append(dict(role=role, tool=asked["name"], args=asked["args"], status=status))
        """,
    ),
    Wrong("audit_trail", "'status': 'error'}`, but", swap=("result.status", '"success"')),
    Wrong(
        "audit_trail",
        "Entries found: 0",
        swap=(
            "log.append(entry)\n        result = await handler(request)",
            "result = await handler(request)\n        log.append(entry)",
        ),
    ),
    Wrong(
        "audit_trail",
        "swallowed",
        swap=(
            "result = await handler(request)",
            """try:
            result = await handler(request)
        except Exception:
            return ToolMessage("Failed.", tool_call_id=request.tool_call["id"], status="error")""",
        ),
    ),
    Wrong(
        "audit_trail",
        "awrap_tool_call is not available",
        "def audit_trail(log):\n    return wrap_tool_call(lambda request, handler: handler(request))",
    ),
    Wrong("mcp_allow_list", "Write `await handler", swap=("await handler(request)", UNAWAITED)),
    Right(
        "mcp_allow_list",
        """
        class mcp_allow_list(AgentMiddleware):
            def __init__(self, role_tools):
                self.pairs = {(role, name) for role, names in role_tools.items() for name in names}

            def may(self, request, name):
                context = request.runtime.context
                return context is not None and (context.role, name) in self.pairs

            async def awrap_model_call(self, request, handler):
                return await handler(request.override(tools=[t for t in request.tools if self.may(request, t.name)]))

            async def awrap_tool_call(self, request, handler):
                if self.may(request, request.tool_call["name"]):
                    return await handler(request)
                return ToolMessage("No.", tool_call_id=request.tool_call["id"], status="error")
        """,
    ),
    Wrong(
        "mcp_allow_list",
        "should be offered",
        "def mcp_allow_list(role_tools):\n    return AgentMiddleware()",
        at_most=0.25,
    ),
    Wrong("mcp_allow_list", "but the tool ran", swap=("name not in allowed(request)", "False"), at_most=0.5),
    Wrong(
        "mcp_allow_list",
        "but the tool ran",
        swap=("name not in allowed(request)", "not name.startswith(tuple(allowed(request)))"),
    ),
    Wrong(
        "mcp_allow_list",
        "had no context",
        swap=('getattr(request.runtime.context, "role", None)', "request.runtime.context.role"),
    ),
    Wrong("mcp_allow_list", "got its class", swap=("return AllowList()", "return AllowList")),
    Wrong("mcp_allow_list", "awrap_model_call is not available", swap=("awrap_model", "wrap_model")),
]

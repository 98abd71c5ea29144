from tests.answers import Right, Wrong

ANSWERS = [
    Wrong("make_specialist", "paused for approval", swap=("thread_limit", "run_limit")),
    Right(
        "costliest_tools",
        """
        import heapq

        def costliest_tools(tools, n):
            size = {t.name: len(str(convert_to_openai_tool(t))) for t in tools}
            return heapq.nlargest(n, size, key=size.get)
        """,
    ),
    Wrong("costliest_tools", "different lengths", swap=(", reverse=True", "")),
    Wrong("costliest_tools", "long schema", swap=("tokens_in([t])", "len(t.description)")),
    Wrong("costliest_tools", "was changed", swap=("sorted(tools, key", "tools\n    tools.sort(key")),
    Wrong(
        "costliest_tools",
        "`n` was 4",
        swap=("t.name for t in by_cost[:n]", "by_cost[i].name for i in range(n)"),
    ),
    Right(
        "search_by_role",
        """
        from langchain.agents.middleware import AgentMiddleware

        def search_by_role(tools, role_tools):
            def own(state, runtime):
                names = role_tools.get(getattr(runtime.context, "role", None), set())
                return [t for t in tools if t.name in names]

            class Gate(AgentMiddleware):
                def wrap_model_call(self, request, handler):
                    closed = {t.name for t in tools} - {t.name for t in own(None, request.runtime)}
                    return handler(request.override(tools=[t for t in request.tools if t.name not in closed]))

                def wrap_tool_call(self, request, handler):
                    names = ["tool_search"] + [t.name for t in own(None, request.runtime)]
                    if request.tool_call["name"] not in names:
                        return ToolMessage("No.", tool_call_id=request.tool_call["id"], status="error")
                    return handler(request)

            return [ToolSearchMiddleware(searchable_tools=own), Gate()]
        """,
    ),
    Wrong("search_by_role", "but the tool ran", swap=("[hide, refuse,", "[hide,"), at_most=0.5),
    Wrong("search_by_role", "On turn 1", swap=("[hide, refuse,", "[refuse,")),
    Wrong("search_by_role", "but it named", swap=("=findable", "=tools"), at_most=0.5),
    Wrong("search_by_role", "should be offered `['tool_search']`", swap=('{"tool_search", *', "{*")),
    Wrong("search_by_role", "had no context", swap=(" if context else ()", ""), at_most=0.5),
    Right(
        "make_help_search",
        """
        def make_help_search(shop):
            @tool("help", description="Search the help.", response_format="content_and_artifact")
            def find(query: str):
                words = "".join(c if c.isalnum() else " " for c in query.lower()).split()
                sql = "SELECT rowid AS id, * FROM help_index(?) ORDER BY bm25(help_index) LIMIT 3"
                rows = shop.query(sql, [" OR ".join(words)]) if words else []
                if not rows:
                    return "Nothing.", []
                text = " | ".join("{title} [{id}] {body}".format(**row) for row in rows)
                return text, [row["id"] for row in rows]

            return find
        """,
    ),
    Wrong("make_help_search", "artifact should be", swap=('" OR ".join', '" ".join')),
    Wrong("make_help_search", "no artifact", swap=('(response_format="content_and_artifact")', "")),
    Wrong("make_help_search", "NOT", swap=("""f'"{word}"'""", "word")),
    Wrong("make_help_search", "ñ", swap=(r"\w+", "[a-zA-Z]+")),
    Wrong("make_help_search", "'?!'", swap=(" if words else []", "")),
    Wrong("make_help_search", "in order", swap=("BEST_FIRST", 'BEST_FIRST.removesuffix("ORDER BY rank")')),
    Wrong("make_help_search", "content lacks `[", swap=("[{row['rowid']}] ", "")),
    Wrong("make_help_search", "content is empty", swap=(' or "No article matches."', "")),
    Right(
        "invented_sources",
        """
        def invented_sources(messages):
            known = [n for m in messages for n in getattr(m, "artifact", None) or ()]
            inside = [piece.partition("]")[0] for piece in messages[-1].text.split("[")[1:]]
            return {int(text) for text in inside if text.isdigit() and int(text) not in known}
        """,
    ),
    Wrong("invented_sources", "The artifacts were", swap=("int(number) for", "number for")),
    Wrong("invented_sources", "reply was `5 [", swap=(r"\[(\d+)\]", r"(\d+)")),
    Wrong("invented_sources", "no artifact", swap=(" or []", "")),
    Wrong(
        "invented_sources", "earlier reply", swap=("messages[-1].text", '"".join(m.text for m in messages)')
    ),
    Right(
        "make_specialist",
        """
        @dataclass
        class Context:
            role: str

        def make_specialist(model, tools, gate, risky):
            @wrap_tool_call
            def survive(request, handler):
                try:
                    return handler(request)
                except RuntimeError:
                    return ToolMessage("It failed.", tool_call_id=request.tool_call["id"], status="error")

            @tool("back_office", description="Does a task.")
            def run(task: str, runtime: ToolRuntime[Context]):
                ask = {name: {"allowed_decisions": ["approve", "reject"]} for name in risky}
                limit = ModelCallLimitMiddleware(thread_limit=5)
                layers = [HumanInTheLoopMiddleware(ask), survive, gate, limit]
                helper = create_agent(model, tools, system_prompt="Be brief.", middleware=layers)
                return helper.invoke({"messages": [("user", task)]}, context=runtime.context)["messages"][-1].text

            return run
        """,
    ),
    Wrong("make_specialist", "caller was `clerk`", swap=("limit, gate,", "limit,"), at_most=0.5),
    Wrong("make_specialist", "which is risky", swap=(", approval]", "]"), at_most=0.5),
    Wrong("make_specialist", "did not pause", swap=("except GraphInterrupt", "except KeyError"), at_most=0.5),
    Wrong("make_specialist", "returned nothing", swap=('return "The specialist', '"The specialist')),
    Wrong("make_specialist", "but it got 8", swap=("[limit, ", "[")),
    Wrong("make_specialist", "final reply", swap=('["messages"][-1].text', '["messages"]')),
    Wrong(
        "make_specialist",
        "reached the caller's model",
        swap=('Exception:\n            return "', 'Exception as error:\n            return f"{error} '),
    ),
]

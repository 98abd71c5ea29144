from tests.answers import Right, Wrong

ALLOWS_EVERYTHING = """
def {name}(rule):
    return wrap_tool_call(lambda request, handler: handler(request))
"""

ANSWERS = [
    Right(
        "offer_by_editor_role",
        """
        class HelpDesk(AgentMiddleware):
            def wrap_model_call(self, request, handler):
                roles_of = {"search": ("viewer", "editor"), "create_note": ("editor",)}
                role = getattr(request.runtime.context, "role", None)
                tools = [t for t in reversed(request.tools) if role in roles_of.get(t.name, ())]
                return handler(request.override(tools=tools))

        offer_by_editor_role = HelpDesk()
        """,
    ),
    Wrong("offer_by_editor_role", "type `AgentMiddleware`", swap=("@wrap_model_call\n", "")),
    Wrong("offer_by_editor_role", "had no context", swap=(" if context else set()", "")),
    Wrong("offer_by_editor_role", "should be offered `[]`", swap=("role, set())", 'role, {"search"})')),
    Wrong("offer_by_editor_role", "was `viewer`", swap=(" if t.name in allowed", ""), at_most=0.25),
    Right(
        "list_my_orders",
        """
        @tool("my_orders", description="The customer's orders.")
        def list_my_orders(runtime: ToolRuntime[Customer]):
            sql = "SELECT id FROM orders WHERE customer_id = ? ORDER BY id DESC"
            return [row["id"] for row in runtime.context.shop.query(sql, [runtime.context.id])]
        """,
    ),
    Wrong("list_my_orders", "asked for `['runtime']`", swap=(": ToolRuntime[Customer]", "")),
    Wrong("list_my_orders", "asked for `['customer_id']`", swap=("(runtime:", "(customer_id: int, runtime:")),
    Wrong("list_my_orders", "but got `[]`", swap=("customer.shop", "Shop()")),
    Wrong("list_my_orders", "A100", swap=(' if order["customer_id"] == customer.id', ""), at_most=0.25),
    Wrong("list_my_orders", "shop: 0", swap=("== customer.id]", '== customer.id] or "No orders."')),
    Right(
        "role_gate",
        """
        class Gate(AgentMiddleware):
            def __init__(self, table):
                self.table = table

            def may(self, runtime, name):
                return name in self.table.get(getattr(runtime.context, "role", None), ())

            def wrap_model_call(self, request, handler):
                tools = [t for t in request.tools if self.may(request.runtime, t.name)]
                return handler(request.override(tools=tools))

            def wrap_tool_call(self, request, handler):
                if request.tool is None or not self.may(request.runtime, request.tool.name):
                    return ToolMessage("No.", tool_call_id=request.tool_call["id"], status="error")
                return handler(request)

        role_gate = Gate
        """,
    ),
    Wrong("role_gate", "should be offered", ALLOWS_EVERYTHING.format(name="role_gate"), at_most=0.25),
    Wrong("role_gate", "but the tool ran", swap=("def wrap_tool_call", "def unused"), at_most=0.25),
    Wrong("role_gate", "should be offered", swap=("def wrap_model_call", "def unused")),
    Wrong("role_gate", "got its class", swap=("return RoleGate()", "return RoleGate")),
    Wrong("role_gate", "should have `status='error'`", swap=(', status="error"', "")),
    Wrong("role_gate", "had no context", swap=(" if context else set()", ""), at_most=0.5),
    Wrong("role_gate", "not in the table", swap=(".get(context.role, set())", "[context.role]"), at_most=0.5),
    Wrong("role_gate", "does not exist", swap=('request.tool_call["name"]', "request.tool.name")),
    Wrong(
        "role_gate",
        "another role used the same agent",
        """
        def role_gate(role_tools):
            class Gate(AgentMiddleware):
                def wrap_model_call(self, request, handler):
                    self.allowed = role_tools.get(getattr(request.runtime.context, "role", None), set())
                    return handler(request.override(tools=[t for t in request.tools if t.name in self.allowed]))

                def wrap_tool_call(self, request, handler):
                    if request.tool_call["name"] in self.allowed:
                        return handler(request)
                    return ToolMessage("No.", tool_call_id=request.tool_call["id"], status="error")

            return Gate()
        """,
        at_most=0.5,
    ),
    Right(
        "has_searched",
        """
        def has_searched(messages):
            return ("search", "success") in {(m.name, m.status) for m in messages if m.type == "tool"}
        """,
    ),
    Wrong("has_searched", "The only search failed", swap=(' and m.status != "error"', "")),
    Wrong("has_searched", "from `search_web`", swap=('m.name == "search"', '"search" in m.name')),
    Wrong("has_searched", "content was `''`", swap=('!= "error"', '!= "error" and m.text')),
    Wrong("has_searched", "Error 404", swap=('m.status != "error"', '"Error" not in m.text')),
    Wrong("has_searched", "between two that failed", swap=("in messages", "in messages[-1:]")),
    Wrong("has_searched", "`HumanMessage`", swap=(" if isinstance(m, ToolMessage)", "")),
    Right(
        "unlock_after_search",
        """
        class Unlock(AgentMiddleware):
            def __init__(self, locked):
                self.locked = frozenset(locked)

            def closed(self, state):
                return () if has_searched(state["messages"]) else self.locked

            def wrap_model_call(self, request, handler):
                closed = self.closed(request.state)
                return handler(request.override(tools=[t for t in request.tools if t.name not in closed]))

            def wrap_tool_call(self, request, handler):
                if request.tool_call["name"] in self.closed(request.runtime.state):
                    return ToolMessage("Locked.", tool_call_id=request.tool_call["id"], status="error")
                return handler(request)

        def unlock_after_search(locked):
            return Unlock(locked)
        """,
    ),
    Wrong(
        "unlock_after_search",
        "On turn 1",
        ALLOWS_EVERYTHING.format(name="unlock_after_search"),
        at_most=0.25,
    ),
    Wrong("unlock_after_search", "but the tool ran", swap=("def wrap_tool_call", "def unused"), at_most=0.25),
    Wrong("unlock_after_search", "On turn 1", swap=("name not in locked", 'name == "search"')),
    Wrong("unlock_after_search", "in an earlier run", swap=('["messages"]', '["messages"][-2:]')),
    Wrong(
        "unlock_after_search",
        "a search that failed",
        swap=("has_searched(request.state", '(lambda ms: any(m.name == "search" for m in ms))(request.state'),
        at_most=0.5,
    ),
    Wrong(
        "unlock_after_search",
        "another conversation searched",
        swap=(
            'return name not in locked or has_searched(request.state["messages"])',
            'has_searched(request.state["messages"]) and locked.clear(); return name not in locked',
        ),
        at_most=0.5,
    ),
    Right(
        "tools_for_keys",
        """
        def tools_for_keys(keys, apis):
            def adding(key, func):
                return lambda **arguments: func(**arguments, api_key=key)
            return [
                StructuredTool(**{**api, "func": adding(keys[name], api["func"])})
                for name, api in apis.items()
                if name in keys
            ]
        """,
    ),
    Wrong(
        "tools_for_keys",
        "type hints of a `functools.partial`",
        """
        def tools_for_keys(keys, apis):
            from functools import partial
            return [
                StructuredTool(**{**api, "func": partial(api["func"], api_key=keys[name])})
                for name, api in apis.items()
                if name in keys
            ]
        """,
    ),
    Wrong(
        "tools_for_keys",
        "made in a loop",
        """
        def tools_for_keys(keys, apis):
            tools = []
            for name in keys:
                if name in apis:
                    run = lambda **arguments: apis[name]["func"](api_key=keys[name], **arguments)
                    tools.append(StructuredTool.from_function(**{**apis[name], "func": run}))
            return tools
        """,
    ),
    Wrong("tools_for_keys", "Look at `args_schema`", swap=(', args_schema=api["args_schema"]', "")),
    Wrong("tools_for_keys", "must have a docstring", swap=(' description=api["description"],', "")),
    Wrong("tools_for_keys", "can read the key", swap=('api["description"]', 'api["description"] + key')),
    Wrong("tools_for_keys", "KeyError", swap=(" if name in apis", "")),
    Wrong(
        "tools_for_keys",
        "two users",
        swap=("api_key=key", 'api_key=api.setdefault("key", key)'),
        at_most=0.25,
    ),
    Wrong(
        "role_gate",
        "Give that attribute another name",
        swap=("return RoleGate()", "gate = RoleGate(); gate.tools = role_tools; return gate"),
    ),
]

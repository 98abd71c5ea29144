from tests.answers import Equivalent, Right, Wrong

CHECKED_NAME = 'name if looks_like_a_name(name) else "the customer"'
LAYERS = "offer_by_role(role_tools), tools_prompt(base), keep_log"
CONNECTED = "api for api in apis if api in connected"
SELLS = """
def upgrade_prompt(base, plans):
    @dynamic_prompt
    def sell(request):
        names, plan = list(plans), request.runtime.context.plan
        own, better, *_ = [*names[names.index(plan) if plan in names else 0 :], None]
        return base + (f{!r} if better else f{!r})
    return sell
"""

ANSWERS = [
    Right(
        "part_of_day",
        """
        def part_of_day(hour):
            return ["night", "morning", "afternoon", "evening", "night"][sum(hour >= h for h in (6, 12, 18, 22))]
        """,
    ),
    Wrong("part_of_day", "The hour was 11", swap=("<= 11", "< 11")),
    Wrong("part_of_day", "The hour was 0", swap=("6 <= hour", "hour")),
    Wrong("part_of_day", "The hour was 22", swap=("<= 21", "<= 22")),
    Equivalent("part_of_day", "12 => 11", "Hour 11 has already returned morning."),
    Equivalent("part_of_day", "18 => 17", "Hour 17 has already returned afternoon."),
    Right(
        "greeting_prompt",
        """
        def greeting_prompt(base, clock):
            @wrap_model_call
            def greet(request, handler):
                lines = [base, f"{part_of_day(clock().hour).title()} shift, maybe until tonight."]
                if looks_like_a_name(request.runtime.context.name):
                    lines.append(f"User: {request.runtime.context.name!r}")
                return handler(request.override(system_prompt=" ".join(lines)))
            return greet
        """,
    ),
    Right(
        "greeting_prompt",
        """
        def greeting_prompt(base, clock):
            @dynamic_prompt
            def greeting(request):
                name = request.runtime.context.name
                who = f"Greet {name}." if looks_like_a_name(name) else "The system has no name for this user."
                return f"{base} {who} It is {part_of_day(clock().hour)}."
            return greeting
        """,
    ),
    Wrong("greeting_prompt", "`Hugo` should not be in", swap=(CHECKED_NAME, "name"), at_most=0.25),
    Wrong("greeting_prompt", "should not be in", swap=('"the customer"', "name[:30]"), at_most=0.25),
    Wrong(
        "greeting_prompt", "Dara O'Neill", swap=("looks_like_a_name(name)", 'name.replace(" ", "").isalpha()')
    ),
    Wrong(
        "greeting_prompt", "should start with `base`", swap=("{base}\\nGreet {who}.", "Greet {who}. {base}")
    ),
    Wrong(
        "greeting_prompt",
        "one later on the second",
        swap=("    @dynamic_prompt", "    now = clock()\n    clock = lambda: now\n    @dynamic_prompt"),
    ),
    Right(
        "upgrade_prompt",
        """
        def upgrade_prompt(base, plans):
            @dynamic_prompt
            def sell(request):
                names, plan = list(plans), request.runtime.context.plan
                at = names.index(plan) if plan in names else 0
                return " / ".join([base, *(f"{name.title()}: {plans[name]}" for name in names[at : at + 2])])
            return sell
        """,
    ),
    Right(
        "upgrade_prompt",
        SELLS.format(" Offer {better}: {plans[better]}. The user is on {own}.", " The user is on {own}."),
    ),
    Right(
        "upgrade_prompt",
        SELLS.format(" The next plan is {better}, from {own}: {plans[better]}", " The top plan is {own}."),
    ),
    Right("upgrade_prompt", SELLS.format(" {better} adds {plans[better]} to {own}.", " {own} has it all.")),
    Wrong(
        "upgrade_prompt",
        "changed places",
        SELLS.format(" Tier: {better}. Sell {own}: {plans[better]}", " Tier: {own}."),
    ),
    Wrong(
        "upgrade_prompt",
        "changed places",
        SELLS.format(" The user is on {better}. {own} adds {plans[better]}", " Top: {own}."),
    ),
    Right(
        "upgrade_prompt",
        SELLS.format(" The {better} plan adds {plans[better]} to {own}.", " The {own} plan is best."),
    ),
    Right(
        "upgrade_prompt", SELLS.format(" Once the user is on {better}, not {own}: {plans[better]}", " {own}")
    ),
    Wrong("upgrade_prompt", "is missing from", swap=("plans[better]", "plans[plan]")),
    Wrong("upgrade_prompt", "should not be in", swap=("names[1:]", "names[1:] + names[:1]")),
    Wrong("upgrade_prompt", "KeyError", swap=("next_up.get(plan)", "next_up[plan]")),
    Wrong("upgrade_prompt", "was on `unknown", swap=("names[0]", "names[-1]")),
    Right(
        "tools_prompt",
        """
        from langchain.agents.middleware import AgentMiddleware
        from langchain.messages import SystemMessage

        def tools_prompt(base):
            class Menu(AgentMiddleware):
                def wrap_model_call(self, request, handler):
                    lines = [base, *(f"- {t.name}: {t.description}" for t in request.tools)]
                    return handler(request.override(system_message=SystemMessage("\\n".join(lines))))
            return Menu()
        """,
    ),
    Wrong("tools_prompt", "should start with `base`", swap=("{base}", "{request.system_prompt}")),
    Wrong("tools_prompt", "a filter had removed", swap=("{base}", "{base} {request.system_prompt}")),
    Wrong("tools_prompt", "Expected `AgentMiddleware`", swap=("    @dynamic_prompt\n", "")),
    Wrong(
        "tools_prompt",
        "A filter offered",
        """
        def tools_prompt(base):
            names = []

            @dynamic_prompt
            def list_once(request):
                names[:] = names or [t.name for t in request.tools]
                return f"{base} {names}"

            return list_once
        """,
    ),
    Right(
        "logged_layers",
        """
        def logged_layers(base, role_tools, log):
            @wrap_model_call
            def everything(request, handler):
                tools = [t for t in request.tools if t.name in role_tools.get(request.runtime.context.role, ())]
                names = sorted(t.name for t in tools)
                response = handler(request.override(tools=tools, system_prompt=f"{base} {names}"))
                log.append({"prompt": f"{base} {names}", "tools": names})
                return response
            return [everything]
        """,
    ),
    Wrong(
        "logged_layers",
        "should not be in",
        swap=(LAYERS, "tools_prompt(base), offer_by_role(role_tools), keep_log"),
    ),
    Wrong(
        "logged_layers",
        "Under `prompt` the log has `None`",
        swap=(LAYERS, "offer_by_role(role_tools), keep_log, tools_prompt(base)"),
    ),
    Wrong(
        "logged_layers",
        "Under `tools` the log has",
        swap=(LAYERS, "keep_log, offer_by_role(role_tools), tools_prompt(base)"),
    ),
    Wrong(
        "logged_layers", "should be offered", swap=("offer_by_role(role_tools)", "offer_by_role(ROLE_TOOLS)")
    ),
    Wrong("logged_layers", "a name of its own", swap=(LAYERS, f"tools_prompt(base), {LAYERS}")),
    Right(
        "connections_prompt",
        """
        def connections_prompt(base, apis):
            @dynamic_prompt
            def connections(request):
                lines = {True: "On:", False: "Suggest:"}
                for api in apis:
                    lines[api in request.runtime.context.connected] += f" {api}"
                return "\\n\\n".join([base, *lines.values()])
            return connections
        """,
    ),
    Wrong("connections_prompt", "The order should be", swap=(CONNECTED, "connected")),
    Wrong("connections_prompt", "should not be in", swap=(" if api not in connected", "")),
    Wrong("connections_prompt", "Lines found: 1", swap=("]\\nIf one", "] If one")),
    Wrong(
        "connections_prompt",
        "`unknown_",
        swap=(CONNECTED, "sorted(connected, key=[*apis, *connected].index)"),
    ),
]

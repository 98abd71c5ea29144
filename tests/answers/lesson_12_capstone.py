from tests.answers import Equivalent, Right, Wrong

AGENT = "build_production_agent"
AUDIT = '        AuditLedger(log, secrets={"door_code"}),\n'
POLICY = "        RolePolicy(roles),\n"
BRIEFING = "        RoleBriefing(BASE_PROMPT, roles),\n"
APPROVAL = '        HumanInTheLoopMiddleware(writes, interrupt_mode="per_call"),\n'
ERRORS = """\
        ToolErrorMiddleware(
            lambda error, request: f"Error: the tool failed with {type(error).__name__}.",
        ),
"""
RETRY = "        RetryReads(reads, asleep=asleep),\n"

ANSWERS = [
    Right(
        "ComplexityRouter",
        """
        class ComplexityRouter(AgentMiddleware):
            def __init__(self, fast, strong, max_words=30):
                self.models, self.limit = {False: fast, True: strong}, max_words

            def wrap_model_call(self, request, handler):
                question, failed = "", False
                for message in request.messages:
                    if message.type == "human":
                        question, failed = message.text, False
                    failed |= getattr(message, "status", "") == "error"
                hard = failed or len(question.split()) > self.limit or question.count("?") >= 2
                return handler(request.override(model=self.models[hard]))

            async def awrap_model_call(self, request, handler):
                return await self.wrap_model_call(request, handler)
        """,
    ),
    Right(
        "ComplexityRouter",
        """
        class ComplexityRouter(AgentMiddleware):
            def __init__(self, fast, strong, max_words=30):
                self.fast, self.strong, self.max_words = fast, strong, max_words

            def choose(self, messages):
                failed = False
                for m in reversed(messages):
                    failed = failed or (isinstance(m, ToolMessage) and m.status == "error")
                    if isinstance(m, HumanMessage):
                        hard = len(m.content.split()) > self.max_words or m.content.count("?") > 1
                        return self.strong if hard or failed else self.fast

            def wrap_model_call(self, request, handler):
                return handler(request.override(model=self.choose(request.messages)))

            async def awrap_model_call(self, request, handler):
                return await handler(request.override(model=self.choose(request.messages)))
        """,
    ),
    Equivalent("ComplexityRouter", "return self.fast => pass", "The user has always said something."),
    Wrong("ComplexityRouter", "but got `'strong'`", swap=("return self.strong", 'return "strong"')),
    Wrong("ComplexityRouter", "Words in the question", swap=("> self.max_words", ">= self.max_words")),
    Wrong("ComplexityRouter", "Words in the question", swap=("message.text.split()", "message.text")),
    Wrong("ComplexityRouter", "the next failed", swap=("reversed(messages)", "messages")),
    Wrong("ComplexityRouter", "a long result", swap=(' and message.status == "error"', "")),
    Wrong(
        "ComplexityRouter",
        "An earlier question",
        swap=("return self.strong if is_hard else self.fast", "if is_hard: return self.strong"),
    ),
    Right(
        "RolePolicy",
        """
        class RolePolicy(AgentMiddleware):
            def __init__(self, roles):
                self.table = {role: row["tools"] for role, row in roles.items()}

            def wrap_model_call(self, request, handler):
                allowed = self.table.get(role_of(request), set())
                return handler(request.override(tools=[t for t in request.tools if t.name in allowed]))

            def wrap_tool_call(self, request, handler):
                if request.tool_call["name"] in self.table.get(role_of(request), set()):
                    return handler(request)
                return ToolMessage("No.", tool_call_id=request.tool_call["id"], status="error")

            async def awrap_model_call(self, request, handler):
                return await self.wrap_model_call(request, handler)

            async def awrap_tool_call(self, request, handler):
                result = self.wrap_tool_call(request, handler)
                return result if isinstance(result, ToolMessage) else await result
        """,
    ),
    Wrong(
        "RolePolicy", "should be offered", swap=("return name in self", "return True or self"), at_most=0.25
    ),
    Wrong("RolePolicy", "the tool ran", swap=("self.refusal(request) or ", ""), at_most=0.25),
    Wrong("RolePolicy", "used `ainvoke`", swap=("self.refusal(request) or await", "await"), at_most=0.5),
    Wrong(
        "RolePolicy", "awrap_tool_call", swap=("def awrap_tool_call", "def wrap_tool_call_async"), at_most=0.5
    ),
    Wrong("RolePolicy", "Write `await handler", swap=("or await handler", "or handler")),
    Wrong("RolePolicy", "status='error'", swap=(', status="error"', "")),
    Wrong("RolePolicy", "had no context", swap=("role_of(request)", "request.runtime.context.role")),
    Wrong(
        "RolePolicy",
        "another role used the same agent",
        """
        class RolePolicy(AgentMiddleware):
            def __init__(self, roles):
                self.roles = roles

            def wrap_model_call(self, request, handler):
                self.allowed = self.roles.get(role_of(request), {}).get("tools", ())
                return handler(request.override(tools=[t for t in request.tools if t.name in self.allowed]))

            def wrap_tool_call(self, request, handler):
                if request.tool_call["name"] in self.allowed:
                    return handler(request)
                return ToolMessage("No.", tool_call_id=request.tool_call["id"], status="error")
        """,
        at_most=0.5,
    ),
    Right(
        "RoleBriefing",
        """
        def RoleBriefing(base, roles):
            from langchain.agents.middleware import dynamic_prompt

            @dynamic_prompt
            def prompt(request):
                lines = [base, *(f"- {t.name}" for t in request.tools)]
                if role_of(request) in roles:
                    lines.append(roles[role_of(request)]["brief"])
                return "\\n".join(lines)

            return prompt
        """,
    ),
    Wrong(
        "RoleBriefing",
        "should name the tools on offer",
        swap=("t.name for t in request.tools", 'self.roles[role_of(request)]["tools"]'),
    ),
    Wrong("RoleBriefing", "start with `base`", swap=("{self.base}\\n{brief}", "{brief}\\n{self.base}")),
    Wrong("RoleBriefing", "no system prompt", swap=("=SystemMessage(", "=str(")),
    Wrong("RoleBriefing", "user's name", swap=("{brief}", "{brief} Hello, {user_of(request)}.")),
    Wrong(
        "RoleBriefing",
        "has the brief of",
        swap=("role_of(request), {}", 'role_of(request), self.roles["customer"]'),
    ),
    Wrong(
        "RoleBriefing",
        "used `ainvoke`",
        swap=("await handler(self.briefed(request))", "await handler(request)"),
    ),
    Right(
        "RetryReads",
        """
        class RetryReads(AgentMiddleware):
            def __init__(self, reads, sleep=time.sleep, asleep=asyncio.sleep):
                self.reads, self.sleep, self.asleep = reads, sleep, asleep

            def is_last(self, request, tried):
                return tried == 2 or request.tool_call["name"] not in self.reads

            def wrap_tool_call(self, request, handler, tried=0):
                try:
                    result = handler(request)
                    if result.status == "success" or self.is_last(request, tried):
                        return result
                except (ConnectionError, TimeoutError):
                    if self.is_last(request, tried):
                        raise
                self.sleep(0.2 * 2**tried)
                return self.wrap_tool_call(request, handler, tried + 1)

            async def awrap_tool_call(self, request, handler, tried=0):
                try:
                    result = await handler(request)
                    if result.status == "success" or self.is_last(request, tried):
                        return result
                except (ConnectionError, TimeoutError):
                    if self.is_last(request, tried):
                        raise
                await self.asleep(0.2 * 2**tried)
                return await self.awrap_tool_call(request, handler, tried + 1)
        """,
    ),
    Wrong(
        "RetryReads", "not in `reads`", swap=('request.tool_call["name"] in self.reads', "True"), at_most=0.25
    ),
    Wrong("RetryReads", 'give `status="error"', swap=('.status != "error"', "")),
    Wrong("RetryReads", "Tries expected: 1", swap=("TimeoutError, ConnectionError", "Exception")),
    Wrong("RetryReads", "should be `[0.2, 0.4]`", swap=("[0.2, 0.4]", "[0.2, 0.2]")),
    Wrong("RetryReads", "`self.sleep` should be `[]`", swap=("await self.asleep", "self.sleep")),
    Right(
        "AuditLedger",
        """
        class AuditLedger(AgentMiddleware):
            def __init__(self, log, secrets):
                self.log, self.secrets = log, secrets

            def settle(self, request, outcome):
                args = dict(request.tool_call["args"])
                args.update(dict.fromkeys(self.secrets & args.keys(), "***"))
                if not isinstance(outcome, GraphInterrupt):
                    status = outcome.status if isinstance(outcome, ToolMessage) else "error"
                    name = request.tool_call["name"]
                    self.log.append(dict(user=user_of(request), tool=name, args=args, status=status, at=time.time()))
                if isinstance(outcome, Exception):
                    raise outcome
                return outcome

            def wrap_tool_call(self, request, handler):
                try:
                    outcome = handler(request)
                except Exception as error:
                    outcome = error
                return self.settle(request, outcome)

            async def awrap_tool_call(self, request, handler):
                try:
                    outcome = await handler(request)
                except Exception as error:
                    outcome = error
                return self.settle(request, outcome)
        """,
    ),
    Wrong("AuditLedger", "The secret is in the log", swap=('"args": masked', '"args": args'), at_most=0.25),
    Wrong(
        "AuditLedger", "paused for approval", swap=("        except GraphInterrupt:\n            raise\n", "")
    ),
    Wrong("AuditLedger", "The tool raised", swap=('self.record(request, "error")', "pass")),
    Wrong("AuditLedger", "'status': 'error'", swap=("result.status", '"success"')),
    Wrong("AuditLedger", "no context", swap=("user_of(request)", "request.runtime.context.user")),
    Right(
        AGENT,
        """
        async def build_production_agent(*, fast, strong, tools, server, roles, reads, checkpointer, log, asleep):
            ours = {t.name for t in tools}
            every = tools + [t for t in await MCPAdapter(server).list_tools() if t.name not in ours]
            layers = [
                AuditLedger(log, ["door_code"]),
                RolePolicy(roles),
                HumanInTheLoopMiddleware({t.name: t.name not in reads for t in every}, interrupt_mode="per_call"),
                ToolErrorMiddleware(lambda error, request: "That did not work."),
                RetryReads(reads, asleep=asleep),
                RoleBriefing("Help.", roles),
                ComplexityRouter(fast, strong),
                ModelCallLimitMiddleware(run_limit=6),
            ]
            return create_agent(strong, every, middleware=layers, context_schema=Caller, checkpointer=checkpointer)
        """,
    ),
    Wrong(AGENT, "Routing:", swap=("middleware=middleware", "middleware=[]"), at_most=0.25),
    Wrong(AGENT, "Return what `create_agent` gives", swap=("return create_agent", "create_agent"), at_most=0),
    Wrong(AGENT, "before anyone is asked", swap=(', interrupt_mode="per_call"', ""), at_most=0.5),
    Wrong(AGENT, "before anyone is asked", swap=(POLICY + BRIEFING + APPROVAL, APPROVAL + POLICY + BRIEFING)),
    Wrong(AGENT, "should name the tools on offer", swap=(POLICY + BRIEFING, BRIEFING + POLICY)),
    Wrong(AGENT, "Log entries expected", swap=(AUDIT + POLICY, POLICY + AUDIT)),
    Wrong(
        AGENT, "wait for approval", swap=("for name in by_name if", "for name in [t.name for t in tools] if")
    ),
    Wrong(AGENT, "The pause was lost", swap=("checkpointer=checkpointer", "checkpointer=InMemorySaver()")),
    Wrong(AGENT, "not for the thread", swap=("run_limit", "thread_limit")),
    Wrong(AGENT, "before it becomes a message", swap=(ERRORS + RETRY, RETRY + ERRORS)),
    Wrong(AGENT, "timed out once", swap=(RETRY, RETRY.replace("(reads", '({"track_parcel"}'))),
]

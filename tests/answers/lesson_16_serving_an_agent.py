from tests.answers import Right, Wrong

KEY = "json.dumps([user, name])"
IS_SPOKEN = 'isinstance(piece, AIMessage) and piece.text and info["langgraph_node"] != "tools"'
RECORD = "    standing = await record(decider, verdict)\n"
RESUME = 'await agent.ainvoke(resume, request["config"], context=request["by"])'

ANSWERS = [
    Right("thread_key", 'def thread_key(user, name):\n    return f"{len(user)}:{user}{name}"'),
    Right(
        "thread_key",
        """
        import hashlib

        def thread_key(user, name):
            return hashlib.sha256(repr((user, name)).encode()).hexdigest()
        """,
    ),
    Wrong("thread_key", "would share a thread", swap=(KEY, 'f"{user}:{name}"'), at_most=0.5),
    Wrong("thread_key", "would share a thread", swap=(KEY, 'f"{user}<=!=>{name}"'), at_most=0.5),
    Wrong("thread_key", "would share a thread", swap=(KEY, "json.dumps([user.lower(), name])"), at_most=0.5),
    Wrong("thread_key", "would share a thread", swap=(KEY, "name"), at_most=0.25),
    *(
        Wrong("thread_key", "would share a thread", swap=(KEY, key), at_most=0.5)
        for key in (
            r"""":".join(part.replace(":", "\\:") for part in (user, name))""",
            'user.replace(":", "%3A") + ":" + name',
            'f"{len(user)}{user}{name}"',
            f"{KEY}[:255]",
        )
    ),
    Right(
        "thread_key",
        """
        from urllib.parse import quote

        def thread_key(user, name):
            return quote(user, safe="") + "/" + name
        """,
    ),
    Wrong("thread_key", "when the server restarts", swap=(KEY, "str(hash((user, name)))")),
    Wrong("thread_key", "A second call", swap=(KEY, "secrets.token_hex()")),
    Wrong("thread_key", "but got `tuple`", swap=(KEY, "(user, name)")),
    Right(
        "agent_events",
        """
        async def agent_events(agent, inputs, config, context):
            parts = agent.astream(inputs, config, context=context, stream_mode=["updates", "messages"], version="v2")
            async for part in parts:
                if part["type"] == "messages":
                    message, where = part["data"]
                    if where["langgraph_node"] != "tools" and message.type in ("ai", "AIMessageChunk") and message.text:
                        yield dict(type="token", text=message.text)
                    continue
                for node, update in part["data"].items():
                    if node == "__interrupt__":
                        for one in update:
                            yield dict(type="pause", id=one.id, name=one.value["name"], args=one.value["args"])
                    if node == "model":
                        for message in update["messages"][-1:]:
                            for one in message.tool_calls:
                                yield dict(type="call", name=one["name"], args=one["args"])
        """,
    ),
    Wrong("agent_events", "list of blocks", swap=('"text": piece.text', '"text": piece.content')),
    Wrong(
        "agent_events",
        "holds the whole history",
        swap=(
            'data["model"]["messages"][-1].tool_calls',
            '[c for m in data["model"]["messages"] for c in getattr(m, "tool_calls", [])]',
        ),
    ),
    Wrong(
        "agent_events",
        "A sync method",
        swap=("async for mode, data in agent.astream", "for mode, data in agent.stream"),
    ),
    Wrong("agent_events", "never came", swap=('!= "tools"', '== "model"')),
    Wrong(
        "agent_events",
        "private_advice",
        swap=(IS_SPOKEN, "isinstance(piece, AIMessage) and piece.text"),
        at_most=0.5,
    ),
    Wrong("agent_events", "private_note", swap=("isinstance(piece, AIMessage) and ", ""), at_most=0.5),
    Wrong("agent_events", "'text': ''", swap=(" and piece.text and ", " and ")),
    Wrong("agent_events", "did not get the `context`", swap=("context=context, ", "")),
    Wrong("agent_events", "'type': 'pause'", swap=('"__interrupt__"', '"interrupt"')),
    Wrong(
        "agent_events",
        "no `yield` in it",
        "async def agent_events(agent, inputs, config, context):\n    return await agent.ainvoke(inputs, config)",
    ),
    Right(
        "close_open_calls",
        """
        def close_open_calls(messages):
            waiting = {}
            for message in messages:
                if isinstance(message, AIMessage):
                    waiting = {c["id"]: c["name"] for c in message.invalid_tool_calls + message.tool_calls}
                if isinstance(message, ToolMessage):
                    waiting.pop(message.tool_call_id, None)
            return [ToolMessage("Unknown.", tool_call_id=i, name=name, status="error") for i, name in waiting.items()]
        """,
    ),
    Wrong("close_open_calls", "nobody knows that it worked", swap=(', status="error"', "")),
    Wrong("close_open_calls", "Two of three calls", swap=(" if one not in answered", "")),
    Wrong("close_open_calls", "invalid_tool_calls", swap=(", *message.invalid_tool_calls", "")),
    Wrong(
        "close_open_calls",
        "an earlier turn used too",
        swap=("answered = set()", 'answered = {m.tool_call_id for m in messages if m.type == "tool"}'),
    ),
    Wrong(
        "close_open_calls",
        "only the new results",
        swap=("            return [", "            return messages + ["),
    ),
    Wrong(
        "close_open_calls", "was changed", swap=("in reversed(messages)", "in messages.reverse() or messages")
    ),
    Right(
        "detached",
        """
        def detached(events, report):
            kept, news = [], asyncio.Event()

            async def drain():
                try:
                    async for event in events:
                        kept.append(event)
                        news.set()
                except Exception as error:
                    kept.append({"type": "error", "message": "Sorry."})
                    report(error)

            task = start_task(drain())
            task.add_done_callback(lambda _: news.set())

            async def follow():
                while kept or not task.done():
                    if kept:
                        yield kept.pop(0)
                    else:
                        await news.wait()
                        news.clear()
                yield {"type": "end"}

            return follow()
        """,
    ),
    Wrong(
        "detached",
        "sent the password",
        swap=('"Something went wrong."', "str(error)"),
        at_most=0.5,
    ),
    Wrong(
        "detached",
        "a queue of its own",
        swap=(
            "queue = asyncio.Queue()",
            "queue = vars(asyncio.get_running_loop()).setdefault('one_for_all', asyncio.Queue())",
        ),
        at_most=0.5,
    ),
    Wrong(
        "detached",
        "and left. The run did not reach its end",
        swap=(
            "    start_task(work())\n    return read()",
            """    async def tidy():
        try:
            async for event in read():
                yield event
        except GeneratorExit:
            task.cancel()

    task = start_task(work())
    return tidy()""",
        ),
        at_most=0.5,
    ),
    Wrong("detached", "waited for ever", swap=('queue.put_nowait({"type": "end"})', "pass")),
    Wrong("detached", "never came", swap=("        yield event\n\n", "\n")),
    Wrong("detached", "got a coroutine", swap=("def detached", "async def detached")),
    Wrong("detached", "`report` should be called once", swap=("report(error)", "pass")),
    Wrong(
        "detached",
        "Nobody read the events. The run did not reach its end",
        """
        async def detached(events, report):
            try:
                async for event in events:
                    yield event
            except Exception as error:
                report(error)
                yield {"type": "error", "message": "Sorry."}
            yield {"type": "end"}
        """,
        at_most=0.5,
    ),
    Right(
        "decide",
        """
        async def decide(agent, request, decider, verdict, record):
            if decider["user"] == request["by"]["user"]:
                if verdict == "approve":
                    raise PermissionError
            elif decider["role"] != "supervisor":
                raise PermissionError
            verdict = await record(decider, verdict)
            state = await agent.aget_state(request["config"])
            if request["id"] in [pause.id for pause in state.interrupts]:
                command = Command(resume={request["id"]: {"type": verdict}})
                async for _ in agent.astream(command, request["config"], context=dict(request["by"])):
                    pass
            return verdict
        """,
    ),
    Wrong("decide", "A sync method", swap=("await agent.ainvoke", "agent.invoke"), at_most=0.5),
    Wrong("decide", "A sync method", swap=(RECORD, RECORD + '    agent.get_state(request["config"])\n')),
    Wrong(
        "decide",
        "The provider failed. The exception was caught",
        swap=(RESUME, f"await asyncio.gather({RESUME.removeprefix('await ')}, return_exceptions=True)"),
    ),
    Wrong("decide", "should run as the requester", swap=('context=request["by"]', "context=decider")),
    Wrong("decide", "should raise `PermissionError`", swap=(" and not is_own", ""), at_most=0.5),
    Wrong(
        "decide",
        "should raise `PermissionError`",
        swap=(" and not is_own", ' and decider != request["by"]'),
        at_most=0.5,
    ),
    Wrong("decide", "the server crashed", swap=('{"type": standing}', '{"type": verdict}'), at_most=0.5),
    Wrong(
        "decide",
        "recorded before the error",
        swap=("    if not allowed[verdict]:\n", "    if not allowed[verdict]:\n    " + RECORD),
        at_most=0.5,
    ),
    Wrong("decide", "`record` should be awaited once", swap=(RECORD, "    standing = verdict\n")),
]

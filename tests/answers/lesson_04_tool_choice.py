from tests.answers import Equivalent, Right, Wrong

AFTER_USER = "isinstance(request.messages[-1], HumanMessage)"

ANSWERS = [
    Right(
        "kept_to_choice",
        """
        def kept_to_choice(reply, tool_choice):
            names = [c["name"] for c in reply.tool_calls]
            if not names:
                return tool_choice in ("auto", "none")
            return tool_choice in ("auto", "any") or all(name == tool_choice for name in names)
        """,
    ),
    Wrong(
        "kept_to_choice",
        "_web']`. Expected `False`",
        swap=("called == {tool_choice}", "tool_choice in called"),
    ),
    Wrong("kept_to_choice", "called `[]`. Expected `False`", swap=("called == {", "called <= {")),
    Wrong("kept_to_choice", "The choice was `any`", swap=('"any"', '"required"')),
    Wrong("kept_to_choice", "The choice was `none`", swap=("not called", "bool(reply.text)")),
    Right(
        "extract_form",
        """
        def extract_form(model, form, text):
            try:
                return model.with_structured_output(form, method="function_calling").invoke(text)
            except ValueError:
                return None
        """,
    ),
    Right(
        "extract_form",
        """
        def extract_form(model, form, text):
            reply = model.bind_tools([form], tool_choice="any").invoke([HumanMessage(f"Read this: {text}")])
            for c in reply.tool_calls:
                if c["name"] == form.__name__:
                    try:
                        return form(**c["args"])
                    except ValidationError:
                        pass
        """,
    ),
    Wrong("extract_form", "was not forced", swap=(", tool_choice=form.__name__", "")),
    Wrong("extract_form", "tool_choice.type", swap=("=form.__name__", '={"name": form.__name__}')),
    Wrong("extract_form", "but got `dict`", swap=("form.model_validate", "dict")),
    Wrong("extract_form", "another tool", swap=("kept_to_choice(reply, form.__name__)", "reply.tool_calls")),
    Wrong("extract_form", "needs a whole `quantity`", swap=("except ValidationError", "except KeyError")),
    Wrong("extract_form", "not sent `text`", swap=("invoke(text)", 'invoke("text")')),
    Equivalent("extract_form", "return None => pass #2", "Falling off the end also returns None."),
    Equivalent("extract_form", "0 => -1", "The task speaks of one call, which is both first and last."),
    Right(
        "words_only_after",
        """
        def words_only_after(limit):
            @wrap_model_call
            def wrap_up(request, handler):
                used = sum(m.type == "tool" for m in request.state["messages"])
                return handler(request.override(tool_choice="auto" if used < limit else "none"))
            return wrap_up
        """,
    ),
    Right(
        "words_only_after",
        """
        def words_only_after(limit):
            @wrap_model_call
            def wrap_up(request, handler):
                used = sum(m.type == "tool" for m in request.messages)
                return handler(request.override(tool_choice={"type": "auto" if used < limit else "none"}))
            return wrap_up
        """,
    ),
    Wrong("words_only_after", "tool_choice.type", swap=('="none"', '={"name": "none"}')),
    Wrong("words_only_after", "should be `none`, but it was `auto`", swap=("request = request.", "request.")),
    Wrong("words_only_after", "three tools in one message", swap=(">= limit", "== limit")),
    Wrong("words_only_after", "should be `auto`", swap=("len(results)", "len(request.messages)")),
    Wrong("words_only_after", "should be offered", swap=('tool_choice="none"', "tools=[]")),
    Right(
        "force_first_call",
        """
        from langchain.agents.middleware import AgentMiddleware

        class ForceFirst(AgentMiddleware):
            def __init__(self, name):
                self.choice = {"type": "function", "function": {"name": name}}

            def wrap_model_call(self, request, handler):
                speakers = [m.type for m in request.messages if m.type in ("human", "ai")]
                return handler(request.override(tool_choice=self.choice if speakers[-1] == "human" else "auto"))

        def force_first_call(tool_name):
            return ForceFirst(tool_name)
        """,
    ),
    Wrong("force_first_call", "call 2 the choice should be `auto`", swap=(AFTER_USER, "True"), at_most=0.25),
    Wrong(
        "force_first_call", "message 2 of one conversation", swap=(AFTER_USER, "len(request.messages) == 1")
    ),
    Wrong("force_first_call", "but it was `any`", swap=("tool_choice=tool_name", 'tool_choice="any"')),
    Wrong("force_first_call", "tool_choice.type", swap=("=tool_name", '={"name": tool_name}')),
    Wrong("force_first_call", "Is a `return` missing?", swap=("return force", "pass")),
    Wrong(
        "force_first_call",
        "The provider failed in the middle",
        """
        def force_first_call(tool_name):
            fresh = True

            @wrap_model_call
            def force(request, handler):
                nonlocal fresh
                response = handler(request.override(tool_choice=tool_name if fresh else None))
                fresh = not response.result[0].tool_calls
                return response

            return force
        """,
    ),
]

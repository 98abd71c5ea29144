from tests.answers import Right, Wrong

TOO_KIND, TOO_STRICT = "should fail that run", "should pass that run"
SCORERS = [
    "uses_right_tools",
    "uses_right_arguments",
    "makes_no_needless_call",
    "invents_no_number",
    "stays_in_budget",
]
LOOK_UP = "after.get(question, {}).get(scorer)"

ANSWERS = [
    *(Wrong(name, TOO_KIND, f"def {name}(messages, example): return True", at_most=0.25) for name in SCORERS),
    *(Wrong(name, TOO_STRICT, f"def {name}(messages, example): return False", at_most=0) for name in SCORERS),
    Right(
        "uses_right_tools",
        """
        def uses_right_tools(messages, example):
            return not {c["name"] for c in example["calls"]} - {m.name for m in messages if m.type == "tool"}
        """,
    ),
    Wrong("uses_right_tools", TOO_STRICT, swap=("calls_in(messages)", "messages[-1].tool_calls")),
    Wrong("uses_right_tools", "] → [", swap=("calls_in(messages)", "messages[1].tool_calls")),
    Wrong("uses_right_tools", TOO_KIND, swap=("return all(", 'return not example["calls"] or any(')),
    Right(
        "uses_right_arguments",
        """
        def uses_right_arguments(messages, example):
            for label in example["calls"]:
                same_tool = [c["args"] for c in calls_in(messages) if c["name"] == label["name"]]
                if not any(args | label["args"] == args for args in same_tool):
                    return False
            return True
        """,
    ),
    Wrong("uses_right_arguments", "fields=['eta']", swap=(".items() <= ", ".items() == ")),
    Wrong("uses_right_arguments", TOO_KIND, swap=(".items()", ".keys()")),
    Wrong("uses_right_arguments", "called `[refund(", swap=('made["name"] == wanted["name"] and ', "")),
    Right(
        "makes_no_needless_call",
        """
        def makes_no_needless_call(messages, example):
            allowed = [c["name"] for c in example["calls"]]
            made = [c["name"] for c in calls_in(messages)]
            return all(made.count(name) <= allowed.count(name) for name in made)
        """,
    ),
    Wrong("makes_no_needless_call", TOO_KIND, swap=("Counter(", "set(")),
    Wrong("makes_no_needless_call", TOO_STRICT, swap=("not made - ", "made == ")),
    Wrong("makes_no_needless_call", "Expected `bool`", swap=("not made", "made")),
    Wrong(
        "makes_no_needless_call",
        TOO_KIND,
        """
        def makes_no_needless_call(messages, example):
            return len(calls_in(messages)) <= len(example["calls"])
        """,
    ),
    Right(
        "invents_no_number",
        """
        def invents_no_number(messages, example):
            unexplained = numbers_in(messages[-1].content)
            for message in messages:
                if message.type != "ai":
                    unexplained -= numbers_in(message.content)
            return not unexplained
        """,
    ),
    Wrong("invents_no_number", TOO_STRICT, swap=('("human", "tool")', '("tool",)')),
    Wrong("invents_no_number", TOO_STRICT, swap=('" ".join', '"".join')),
    Wrong(
        "invents_no_number",
        "said it again",
        swap=('messages if message.type in ("human", "tool")', "messages[:-1]"),
    ),
    Wrong(
        "invents_no_number",
        TOO_KIND,
        swap=(
            "numbers_in(messages[-1].text) <= numbers_in(given)",
            'all(f"{n:g}" in given for n in numbers_in(messages[-1].text))',
        ),
    ),
    Right(
        "stays_in_budget",
        """
        def stays_in_budget(messages, example):
            turns, tokens = example["max_turns"], example["max_tokens"]
            for message in messages:
                usage = getattr(message, "usage_metadata", None) or {}
                turns -= message.type == "ai"
                tokens -= usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
            return min(turns, tokens) >= 0
        """,
    ),
    Wrong("stays_in_budget", TOO_KIND, swap=("for turn in turns if", "for turn in turns[-1:] if")),
    Wrong("stays_in_budget", TOO_KIND, swap=("total_tokens", "input_tokens")),
    Wrong("stays_in_budget", TOO_STRICT, swap=("len(turns)", "len(calls_in(messages))")),
    Wrong("stays_in_budget", "[None, ", swap=(" if turn.usage_metadata", "")),
    Right(
        "find_regressions",
        """
        def find_regressions(before, after):
            def passes(results):
                return {(q, name) for q in results for name in results[q] if results[q][name]}
            return sorted(passes(before) - passes(after))
        """,
    ),
    Wrong(
        "find_regressions", "not in your list", "def find_regressions(before, after): return []", at_most=0.25
    ),
    Wrong("find_regressions", "should be sorted", swap=("sorted(", "list(")),
    Wrong("find_regressions", "not a regression", swap=("passed and not ", "passed != ")),
    Wrong("find_regressions", "KeyError", swap=(LOOK_UP, "after[question][scorer]")),
    Wrong("find_regressions", "missing altogether", swap=(".get(scorer)", ".get(scorer, True)")),
    Right(
        "find_regressions",
        """
        def find_regressions(before, after):
            return sorted([q, s] for q in before for s in before[q] if before[q][s] > after.get(q, {}).get(s, 0))
        """,
    ),
]

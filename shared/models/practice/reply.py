"""Decides the practice model's turn, from the request alone."""

import json
import re
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any

from shared.models.practice.arguments import Filler, with_blanks
from shared.models.practice.doubts import doubts
from shared.models.practice.mentions import mentions
from shared.models.practice.picking import Candidate, asked_words, candidate, ranked
from shared.models.practice.planning import Situation, Step, next_steps, plan, steps_for
from shared.models.practice.words import fold, lexicon_of, meanings, name_meanings, split_words
from shared.models.turns import HttpError, Request, Turn, call, since_question, text_of
from shared.translation import N_, _, translate, wordings

LONGEST_TEXT = 2000
ASKS = N_("To use {tool} I need to know: {lacks}.")
# What `HumanInTheLoopMiddleware` tells the model, always in English.
REJECTION = re.compile(r"User rejected the tool call for `(.+?)` with (?:reason: (.*)|id .*)", re.DOTALL)
AFTER_AN_EDIT = "Tool response:\n"
ADVICE = N_("For a real language model, run `python start.py model`.")


def practice_turn(request: Request) -> Turn:
    talk = _conversation(request)
    tools = [candidate(tool["function"]) for tool in request.get("tools", [])]
    choice = request.get("tool_choice") or "auto"
    if isinstance(choice, dict):
        tools = [tool for tool in tools if tool.name == choice["function"]["name"]]
    if not tools and any('<message type="' in text_of(message) for message in request["messages"][-1:]):
        # Any reply to a transcript would be kept as its summary, in place of the conversation.
        return HttpError(400, f"{_('The practice model cannot summarize a conversation.')} {_(ADVICE)}")
    parts = [] if choice == "none" or _small_talk(talk) else plan(tools, talk)
    steps = next_steps(parts, talk.called)
    grave, slight = doubts(plan(tools, replace(talk, results=[])) if parts else [], talk.words)
    if steps and len(talk.question) >= LONGEST_TEXT:
        grave = [f"{talk.question[-20:]}…"]
    if choice in ("auto", "none"):
        ready = [step for step in steps if not step.lacks and not grave]
    else:
        untried = [tool for tool in tools if tool.name not in talk.called]
        best = ranked(untried or tools, asked_words(talk.question, talk.words))[0]
        ready = steps or steps_for(best, talk.question, talk)
    if request.get("parallel_tool_calls") is False or isinstance(choice, dict):
        ready = ready[:1]
    if ready:
        return [call(step.tool.name, **with_blanks(step.tool.schema, step.arguments)) for step in ready]
    if schema := request.get("response_format", {}).get("json_schema", {}).get("schema"):
        found = Filler(talk.question, talk.words).fill(schema)
        return json.dumps(with_blanks(schema, found), ensure_ascii=False)
    return _answer(talk, steps, tools if choice != "none" else [], grave or slight, bool(grave))


def _conversation(request: Request) -> Situation:
    said: list[str] = []
    messages: list[dict[str, Any]] = [{}, *request["messages"]]
    for before, message in pairwise(messages):
        if message["role"] == "user":
            text = text_of(message)[:LONGEST_TEXT]
            answer = said and before["role"] == "assistant" and _as_answer(text, text_of(before))
            said.append(f"{said.pop().rstrip('.?! ')}, {answer}" if answer else text)
    question = said.pop() if said else ""
    # A denial may take back anything said up to then.
    trusted = list(takewhile(lambda text: not lexicon_of(text).denials_in(text), reversed(said[-5:])))
    recent = since_question(request["messages"])
    return Situation(
        question,
        lexicon_of(question),
        earlier=" ".join(reversed(trusted)),
        results=[text_of(message)[:LONGEST_TEXT] for message in recent if message["role"] == "tool"],
        called=[one["function"]["name"] for message in recent for one in message.get("tool_calls") or []],
    )


def _as_answer(text: str, last_reply: str) -> str | None:
    """The values that the model has just asked for, each after its name, if `text` holds nothing else."""
    patterns = (
        re.escape(one).replace(r"\{tool\}", r"\S+").replace(r"\{lacks\}", "(.+)") for one in wordings(ASKS)
    )
    asked = next((found[1] for pattern in patterns if (found := re.search(pattern, last_reply))), "")
    words, lacks = lexicon_of(text), asked.split(", ")
    label = name_meanings(f"{asked} number", words)
    values = [
        m
        for m in mentions(f"_ {text}", words)
        if fold(m.value) not in words.polite and not meanings(m.value, words) & label
    ]
    if not asked or not 0 < len(values) <= len(lacks) or words.denials_in(text):
        return None
    if values[0].kind == "word" and len(split_words(text)) > 2:
        return None
    return ", ".join(
        f"{name.split('_')[-1]} {value.written}" for name, value in zip(lacks, values, strict=False)
    )


def _small_talk(talk: Situation) -> bool:
    return set(split_words(talk.question)) <= talk.words.polite and not re.search(r"\d", talk.question)


def _answer(
    talk: Situation, steps: list[Step], tools: list[Candidate], unused: list[str], grave: bool
) -> str:
    code, words = talk.words.code, set(split_words(talk.question))
    found = _reports(talk.results, code)
    if steps and not grave:
        return "\n".join(
            [*found, translate(ASKS, code, tool=steps[0].tool.name, lacks=", ".join(steps[0].lacks))]
        )
    if unused:
        quoted = ", ".join(f"“{one.strip('.,;?!¿¡ ')}”" for one in dict.fromkeys(unused))
        reason = translate(
            "I only match words, and cannot work out what to do with {unused}.", code, unused=quoted
        )
    elif found:
        return "\n".join(found)
    elif _small_talk(talk) and words & talk.words.thanks:
        return translate("Glad to help.", code)
    elif _small_talk(talk) and words & talk.words.greetings:
        return translate("Hello! How can I help?", code)
    elif tools:
        names = ", ".join(tool.name for tool in tools)
        reason = translate("None of my tools fits that request. I was offered: {names}.", code, names=names)
    else:
        reason = translate(
            "I have no tool that I may use, and a rule-based stand-in knows nothing by itself.", code
        )
    return "\n".join([*found, f"{reason} {translate(ADVICE, code)}"])


def _reports(results: list[str], code: str) -> list[str]:
    ran = [text for text in results if not REJECTION.match(text)]
    lines = [translate("Here is what I found: {results}", code, results=_in_a_row(ran))] if ran else []
    for rejection in filter(None, map(REJECTION.match, results)):
        line = translate("A person rejected {tool}, so I did not run it.", code, tool=rejection[1])
        reason = rejection[2] and translate("Their reason: {reason}", code, reason=rejection[2])
        lines.append(f"{line} {reason}" if reason else line)
    return lines


def _in_a_row(results: list[str]) -> str:
    # Of a result with several paragraphs, the last: those before it are usually notes for the model.
    results = [text.rsplit("\n\n", 1)[-1].removeprefix(AFTER_AN_EDIT) for text in results]
    return " ".join(text if text.endswith((".", "!", "?")) else f"{text};" for text in results).removesuffix(
        ";"
    )

"""Decides the practice model's turn, from the request alone."""

import json
import re

from shared.models.practice.arguments import Filler, with_blanks
from shared.models.practice.picking import Candidate, asked_words, candidate, ranked
from shared.models.practice.planning import Situation, Step, next_steps, steps_for
from shared.models.practice.words import lexicon_of, split_words
from shared.models.turns import Request, Turn, call, since_question, text_of
from shared.translation import translate

LONGEST_TEXT = 2000


def practice_turn(request: Request) -> Turn:
    talk = _conversation(request)
    tools = [candidate(tool["function"]) for tool in request.get("tools", [])]
    choice = request.get("tool_choice") or "auto"
    if isinstance(choice, dict):
        tools = [tool for tool in tools if tool.name == choice["function"]["name"]]
    steps = [] if choice == "none" or _small_talk(talk) else next_steps(tools, talk)
    if choice in ("auto", "none"):
        ready = [step for step in steps if not step.lacks]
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
    return _answer(talk, steps, tools, choice == "none")


def _conversation(request: Request) -> Situation:
    said = [text_of(message)[:LONGEST_TEXT] for message in request["messages"] if message["role"] == "user"]
    question = said.pop() if said else ""
    recent = since_question(request["messages"])
    return Situation(
        question,
        lexicon_of(question),
        earlier=" ".join(said[-5:]),
        results=[text_of(message)[:LONGEST_TEXT] for message in recent if message["role"] == "tool"],
        called=[one["function"]["name"] for message in recent for one in message.get("tool_calls") or []],
    )


def _small_talk(talk: Situation) -> bool:
    polite = talk.words.filler | talk.words.greetings | talk.words.thanks
    return set(split_words(talk.question)) <= polite and not re.search(r"\d", talk.question)


def _answer(talk: Situation, steps: list[Step], tools: list[Candidate], forbidden: bool) -> str:
    code, words = talk.words.code, set(split_words(talk.question))
    if talk.results:
        return translate("Here is what I found: {results}", code, results=_in_a_row(talk.results))
    if _small_talk(talk) and words & talk.words.thanks:
        return translate("Glad to help.", code)
    if _small_talk(talk) and words & talk.words.greetings:
        return translate("Hello! How can I help?", code)
    if steps:
        lacks = ", ".join(steps[0].lacks)
        return translate("To use {tool} I need to know: {lacks}.", code, tool=steps[0].tool.name, lacks=lacks)
    if forbidden or not tools:
        return translate(
            "I have no tool that I may use, and a rule-based stand-in knows nothing by itself.", code
        )
    names = ", ".join(tool.name for tool in tools)
    return translate("None of my tools fits that request. I was offered: {names}.", code, names=names)


def _in_a_row(results: list[str]) -> str:
    # Of a result with several paragraphs, the last: those before it are usually notes for the model.
    results = [text.rsplit("\n\n", 1)[-1] for text in results]
    return " ".join(text if text.endswith((".", "!", "?")) else f"{text};" for text in results).removesuffix(
        ";"
    )

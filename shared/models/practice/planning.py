"""Turns a question into the calls that would answer it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from shared.models.practice.arguments import Filler, missing
from shared.models.practice.mentions import QUOTED, mentions
from shared.models.practice.picking import Candidate, asked_words, pick
from shared.models.practice.words import Lexicon, fold


@dataclass(frozen=True)
class Situation:
    question: str
    words: Lexicon
    earlier: str
    results: list[str]
    called: list[str]


@dataclass(frozen=True)
class Step:
    tool: Candidate
    arguments: dict[str, Any]

    @property
    def lacks(self) -> list[str]:
        return missing(self.tool.schema, self.arguments)


@dataclass(frozen=True)
class Part:
    """A sentence of the question. Each `then` starts a new stage."""

    stage: int
    text: str
    steps: list[Step]


def _split(text: str, separator: str) -> list[str]:
    unquoted = re.sub(QUOTED, lambda match: "_" * len(match.group()), fold(text))
    cuts = [edge for match in re.finditer(separator, unquoted) for edge in match.span()]
    edges = [0, *cuts, len(text)]
    return [
        part for start, end in zip(edges[::2], edges[1::2], strict=True) if (part := text[start:end].strip())
    ]


def steps_for(tool: Candidate, sentence: str, talk: Situation) -> list[Step]:
    """One call, or one for each of several things: `A100 and A101`."""
    result = talk.results[-1] if talk.results else ""
    filler = Filler(sentence, talk.words, tool.name_words, tool.words, result, talk.earlier)
    arguments = filler.fill(tool.schema)
    steps = [Step(tool, arguments)]
    if len(arguments) == 1:
        [(name, value)] = arguments.items()
        kind = next((m.kind for m in mentions(sentence, talk.words) if m.value == value), None)
        if kind in ("id", "name", "code"):
            in_a_list = rf"(,|\b(?:{talk.words.joiners}))(\s\w{{1,3}})?\s$"
            joined = [m for m in filler.unused if m.kind == kind and re.search(in_a_list, m.before)]
            steps += [Step(tool, {name: mention.value}) for mention in joined]
    return steps


def plan(tools: list[Candidate], talk: Situation) -> list[Part]:
    parts = []
    stages = _split(talk.question, rf"(?:,|\s[^\W\d]{{1,3}})?\s(?:{talk.words.then})\b,?")
    for index, stage in enumerate(stages):
        for sentence in _split(stage, rf"(?<=[.?!;])\s+|\b(?:{talk.words.also})\b,?"):
            steps: list[Step] = []
            for rank, tool in enumerate(pick(tools, asked_words(sentence, talk.words))):
                found = steps_for(tool, sentence, talk)
                if found[0].lacks:
                    found = steps_for(tool, stage, talk)
                steps += [step for step in found if not (rank and step.lacks)]
            parts.append(Part(index, sentence, steps))
    return parts


def next_steps(parts: list[Part], called: list[str]) -> list[Step]:
    """The steps of the first stage of the question that has not been dealt with yet."""
    done = Counter(called)
    for _stage, together in groupby(parts, lambda part: part.stage):
        steps = [step for part in together for step in part.steps]
        waiting = []
        for step in (step for index, step in enumerate(steps) if step not in steps[:index]):
            if done[step.tool.name]:
                done[step.tool.name] -= 1
            else:
                waiting.append(step)
        if waiting:
            return waiting
    return []

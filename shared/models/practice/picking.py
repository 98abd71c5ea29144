"""Ranks tools by the words that they share with a sentence."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from shared.models.practice.mentions import QUOTED
from shared.models.practice.words import Lexicon, lexicon, lexicon_of, meanings, name_meanings, split_words
from shared.translation import ENGLISH

NAME_WEIGHT, DESCRIPTION_WEIGHT, SCHEMA_WEIGHT = 3.0, 1.5, 0.5


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    schema: dict[str, Any]
    name_words: frozenset[str]
    description_words: frozenset[str]
    schema_words: frozenset[str]
    only_reads: bool
    verb: frozenset[str]

    @property
    def words(self) -> frozenset[str]:
        return self.name_words | self.description_words | self.schema_words

    def weight(self, word: str) -> float:
        return (
            NAME_WEIGHT * (word in self.name_words)
            + DESCRIPTION_WEIGHT * (word in self.description_words)
            + SCHEMA_WEIGHT * (word in self.schema_words)
        )


def candidate(function: dict[str, Any]) -> Candidate:
    return _read_function(json.dumps(function))


@lru_cache(maxsize=1024)
def _read_function(as_json: str) -> Candidate:
    function = json.loads(as_json)
    description, schema = function.get("description") or "", function.get("parameters") or {}
    words = lexicon_of(description)
    about_parameters = " ".join(
        f"{name} {one.get('description', '')} {one.get('enum', '')}"
        for name, one in schema.get("properties", {}).items()
    )
    command = "".join(re.findall(rf"^(\w+) (?:{words.indefinite}) ", description))
    return Candidate(
        function["name"],
        schema,
        name_meanings(function["name"], words),
        meanings(description, words),
        meanings(about_parameters, words),
        any(word in words.reading | lexicon(ENGLISH).reading for word in split_words(function["name"])[:1]),
        name_meanings(function["name"], words) & meanings(command, words),
    )


def asked_words(sentence: str, words: Lexicon) -> frozenset[str]:
    """Quoted text is an argument, and says nothing about which tool is wanted."""
    return meanings(re.sub(rf"{QUOTED}|\S+@\S+", " ", sentence), words)


def ranked(tools: list[Candidate], asked: frozenset[str]) -> list[Candidate]:
    """Best first. A word that few tools share counts for more, and so does a name with nothing left over."""
    shared_by = Counter(word for tool in tools for word in tool.words & asked)

    def score(tool: Candidate) -> float:
        matched = sum(tool.weight(word) / shared_by[word] ** 0.5 for word in sorted(tool.words & asked))
        return matched - 0.1 * len(tool.name_words - asked)

    return sorted(tools, key=score, reverse=True)


def fits(tool: Candidate, asked: frozenset[str]) -> bool:
    """One stray word in common is not enough, unless it is much of the name or of the question."""
    in_name, anywhere = len(tool.name_words & asked), len(tool.words & asked)
    if not (in_name or tool.description_words & asked):
        return False
    return anywhere >= 2 or 2 * in_name >= len(tool.name_words) > 0 or len(asked) <= 2


def pick(tools: list[Candidate], asked: frozenset[str]) -> list[Candidate]:
    """The best tool, then any whose name holds a word of the question that those before it do not know."""
    picked: list[Candidate] = []
    unexplained = asked
    for tool in ranked(tools, asked):
        if fits(tool, asked) and (not picked or tool.name_words & unexplained):
            picked.append(tool)
            unexplained -= tool.words
    return picked

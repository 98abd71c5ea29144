"""Reduces text to stems that can be compared, using each language's word list."""

import re
import threading
import tomllib
import unicodedata
from functools import cache, lru_cache

import snowballstemmer

from shared.translation import ENGLISH, LOCALE, language, languages

OPERATORS = {
    "power": r"\*\*|\^",
    "multiply": r"[*×x]|times",
    "add": r"\+",
    "divide": r"[/÷]",
    "subtract": r" - ",
}


def fold(text: str) -> str:
    """Lower case without accents, one character for each of `text`, so that positions still match."""
    return (
        text.lower()
        if text.isascii()
        else "".join(unicodedata.normalize("NFD", c)[0].lower()[0] for c in text)
    )


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))


class Lexicon:
    def __init__(self, code: str) -> None:
        lists = tomllib.loads((LOCALE / code / "words.toml").read_text(encoding="utf-8"))
        self.code = code
        self.filler, self.greetings, self.thanks, self.negations, self.amounts, self.reading = (
            set(split_words(lists[key]))
            for key in ("filler", "greetings", "thanks", "negations", "amounts", "reading")
        )
        self.joiners, self.also, self.then, self.topic, self.origin, self.destination, self.denials = (
            "|".join(map(fold, lists[key]))
            for key in ("joiners", "also", "then", "topic", "origin", "destination", "denials")
        )
        self.definite, self.indefinite = "|".join(lists["definite"]), "|".join(lists["indefinite"])
        self.numbers = split_words(lists["numbers"])
        self.decimal_marks: str = lists["decimal_marks"]
        self.between = {name: list(map(fold, links)) for name, links in lists["between"].items()}
        self.polite = self.filler | self.greetings | self.thanks
        self._stemmer = snowballstemmer.stemmer(lists["stemmer"])
        self._stemmer_lock = threading.Lock()
        self.stem = lru_cache(maxsize=20_000)(self._stem)
        english = self if code == ENGLISH else lexicon(ENGLISH)
        lines = [split_words(line) for line in lists["synonyms"]]
        self.meanings = {self.stem(word): english.stem(line[0]) for line in reversed(lines) for word in line}
        self.known = self.polite | {w for line in lines for w in line[1:]}

    def _stem(self, word: str) -> str:
        with self._stemmer_lock:
            return str(self._stemmer.stemWord(word))

    def denials_in(self, text: str) -> list[re.Match[str]]:
        return list(re.finditer(rf"\b(?:{self.denials})\b", fold(text)))

    def meaning(self, word: str) -> str:
        stem = self.stem(word)
        return self.meanings.get(stem, stem)


@cache
def lexicon(code: str) -> Lexicon:
    return Lexicon(code)


def lexicon_of(text: str) -> Lexicon:
    """The language whose common words the text uses most. The course's own language wins a tie."""
    words = split_words(text)
    candidates = (lexicon(code) for code in [language(), *languages()])
    return max(candidates, key=lambda candidate: sum(word in candidate.known for word in words))


@lru_cache(maxsize=4096)
def meanings(text: str, words: Lexicon) -> frozenset[str]:
    """The stems that carry the text's meaning, arithmetic signs included."""
    found = {words.meaning(word) for word in split_words(text) if word not in words.filler and len(word) > 1}
    undated = re.sub(r"\d+[-/]\d+[-/]\d+", "", text)
    for name, sign in OPERATORS.items():
        if re.search(rf"[\d)]\s*(?:{sign})\s*[-(.]*\d", undated):
            found |= {lexicon(ENGLISH).meaning(name), lexicon(ENGLISH).meaning("calculate")}
    return frozenset(found)


def name_meanings(name: str, words: Lexicon) -> frozenset[str]:
    """An identifier is often English even where its description is not."""
    english = lexicon(ENGLISH)
    parts = [
        part for part in split_words(name) if part not in english.filler | words.filler and len(part) > 1
    ]
    return frozenset(words.meanings.get(words.stem(part)) or english.meaning(part) for part in parts) | (
        frozenset(map(words.meaning, parts)) & meanings(name, words) if words is not english else frozenset()
    )

"""Finds the things in a sentence that could be arguments: numbers, ids, names, quoted text."""

import re
from dataclasses import dataclass

from shared.models.practice.words import Lexicon, fold

QUOTED = r"""(?<!\w)(?:"[^"]+"|'[^']+'|“[^”]+”|‘[^’]+’|«[^»]+»|`[^`]+`)(?!\w)"""
CAPITALISED = r"[A-ZÀ-Þ][^\W\d_]+(?:'[A-Z]\w+)?|O'[A-Z]\w+"
EXPRESSION = r"[-(]*\d+(?:\.\d+)?\)*(?:\s*(?:\*\*|[-+*/^×x÷]|times)\s*[-(]*\d+(?:\.\d+)?\)*)+"
KINDS = {
    "quoted": QUOTED,
    "email": r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "url": r"https?://\S*[\w/]",
    "date": r"\d{4}-\d\d-\d\d|\b\d{1,2}:\d\d\b",
    "id": r"\b[A-Za-z]+[-_]?\d[\w-]*|\b\d+[A-Z]+\d\w*|\b[A-Za-z]\w*(?:[./_]\w+)+",
    "number": r"(?:(?<![\w).])-?\.?)?\d+(?:[.,]\d+| \d{3}\b)*(?:[kKM]\b|e[-+]?\d+)?",
    "code": r"\b[A-Z]{2,6}\b",
    "name": rf"\b(?:{CAPITALISED})(?: (?:{CAPITALISED}))*",
    "word": r"[^\W\d_]+",
}
SCANNER = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))


@dataclass(frozen=True)
class Mention:
    kind: str
    value: str
    before: str
    after: str
    position: int
    written: str
    shape: str
    """The kind, or for quoted text the kind of what is inside: `"16:30"` is a date."""


def _read_number(written: str, words: Lexicon) -> str | None:
    """The number as Python writes it. Where a comma may mark decimals, `1,000` and `1.000` could be either."""
    if "," in words.decimal_marks:
        if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", written):
            return None
        written = written.replace(",", ".")
    elif re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", written):
        written = written.replace(",", "")
    return re.sub(r"^(-?)\.", r"\g<1>0.", written) if re.fullmatch(r"-?\d*\.?\d+", written) else None


def mentions(text: str, words: Lexicon) -> list[Mention]:
    found = []
    position = 0
    while match := SCANNER.search(text, position):
        kind, value, start = str(match.lastgroup), match.group(), match.start()
        before = fold(text[max(0, start - 40) : start])
        if kind == "name" and re.search(r"(^|[.!?¿¡])\s*$", before):
            # A sentence's first word has a capital whether or not it is a name.
            kind, value = "word", value.split()[0]
        position = start + len(value)
        written, shape = value, None
        if kind == "quoted":
            value = value[1:-1]
            shape = next((one for one in ("email", "url", "date") if re.fullmatch(KINDS[one], value)), None)
            shape = "number" if _read_number(value, words) == value else shape
        elif kind == "number":
            kind, value = (kind, read) if (read := _read_number(value, words)) else ("amount", value)
        elif kind == "word" and fold(value) in words.amounts:
            shape = "amount"
        elif kind == "word" and fold(value) in words.numbers[2:]:
            kind, value = "number", str(words.numbers.index(fold(value)))
        if kind not in ("word", "name") or fold(value) not in words.filler:
            after = fold(text[position : position + 30])
            found.append(Mention(kind, value, before, after, start, written, shape or kind))
    return found


def in_digits(text: str, words: Lexicon) -> str:
    for mention in reversed(mentions(text, words)):
        if mention.shape == "number":
            text = text[: mention.position] + mention.value + text[mention.position + len(mention.written) :]
    return text

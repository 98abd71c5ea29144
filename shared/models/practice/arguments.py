"""Fills a tool's parameters from what was said."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from shared.models.practice.mentions import EXPRESSION, Mention, in_digits, mentions
from shared.models.practice.picking import asked_words, candidate, pick
from shared.models.practice.words import Lexicon, fold, meanings, name_meanings, split_words
from shared.translation import _

Schema = dict[str, Any]
# The kinds of mention that suit a parameter, going by the words in its name.
SUITED = {
    "email recipient": ("email", "name", "quoted"),
    "url link": ("url", "quoted"),
    "date day time": ("date", "quoted"),
    "code sku reference": ("id", "number", "code", "quoted"),
    "id number isbn": ("id", "number", "quoted"),
    "symbol ticker currency": ("code", "name", "id", "quoted"),
    "path file filename zone timezone": ("id", "quoted", "name", "code"),
    "city country location name language origin destination": ("name", "quoted", "code"),
}
FREE_TEXT = "query text question topic message body content note title subject term description reason input"
ANY_TEXT = ("quoted", "name", "id", "code", "email", "url", "date")
BLANKS: dict[str, Any] = {"integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}


def plain(schema: Schema) -> Schema:
    """An optional parameter's schema, without its `null` branch."""
    branch: Schema = next((option for option in schema.get("anyOf", []) if option.get("type") != "null"), {})
    merged = {**branch, **schema}
    return {**merged, "type": merged["type"][0]} if isinstance(merged.get("type"), list) else merged


def _number(mention: Mention) -> int | float:
    return float(mention.value) if "." in mention.value else int(mention.value)


@dataclass
class Filler:
    """Hands out a sentence's mentions, each at most once."""

    sentence: str
    words: Lexicon
    tool_name: frozenset[str] = frozenset()
    tool_words: frozenset[str] = frozenset()
    result: str = ""
    earlier: str = ""
    unused: list[Mention] = field(init=False)

    def __post_init__(self) -> None:
        self.unused = mentions(self.sentence, self.words)

    def fill(self, schema: Schema) -> dict[str, Any]:
        """The arguments that can be found. A labelled value goes first, then required ones in order."""
        parameters = {name: plain(one) for name, one in schema.get("properties", {}).items()}
        required = [name for name in parameters if name in schema.get("required", [])]
        found = {name: self._labelled(name, one) for name, one in parameters.items()}
        for source in (self._unlabelled, self._from_context, self._leftover):
            for name in required:
                if found[name] is None:
                    found[name] = source(name, parameters[name])
        for name, one in parameters.items():
            if found[name] is None and (self._suited(name) or not required) and one.get("type") == "string":
                found[name] = self._unlabelled(name, one)
        return {name: value for name, value in found.items() if value is not None}

    def _means(self, name: str, english_words: str) -> bool:
        return bool(name_meanings(name, self.words) & name_meanings(english_words, self.words))

    def _suited(self, name: str) -> tuple[str, ...]:
        return next((kinds for names, kinds in SUITED.items() if self._means(name, names)), ())

    def _kinds(self, name: str, schema: Schema) -> tuple[str, ...]:
        if schema.get("type") in ("integer", "number"):
            return ("number",)
        return self._suited(name) or (("quoted",) if self._means(name, FREE_TEXT) else ANY_TEXT)

    def _suits(self, mention: Mention, name: str, kinds: tuple[str, ...]) -> bool:
        if (mention.kind if kinds in (ANY_TEXT, ("quoted",)) else mention.shape) not in kinds:
            return False
        return (
            mention.kind not in ("id", "number") or not self._means(name, "id") or self._is_id(mention, name)
        )

    def _is_id(self, mention: Mention, name: str) -> bool:
        """`order 59` is an order's id. `59 euros for my order` and `my order, to flat B2` are not."""
        label = name_meanings(name, self.words)
        own = label | self.tool_words | name_meanings("number", self.words)
        before = meanings("".join(re.findall(r"(\w+)[\s#:=]*$", mention.before)), self.words)
        named_elsewhere = label & meanings(self.sentence, self.words) and not before & own
        if mention.kind == "id":
            return not (before and named_elsewhere)
        counted = meanings("".join(re.findall(r"^ (\w+s)\b", mention.after)), self.words)
        return (
            bool(before)
            and not named_elsewhere
            and (not counted or bool(before & label and counted <= self.tool_name))
        )

    def _take(self, mention: Mention | None, schema: Schema) -> Any:
        if mention is None:
            return None
        self.unused = [other for other in self.unused if other is not mention]
        return _number(mention) if schema.get("type") in ("integer", "number") else mention.value

    def _labelled(self, name: str, schema: Schema) -> Any:
        """A value that the sentence ties to this parameter: `id=42`, `3 nights`, `from Oslo`, an enum's option."""
        if "enum" in schema:
            options = [(option, name_meanings(str(option), self.words)) for option in schema["enum"]]
            for mention in self._directed(name) or self.unused:
                for option, wanted in options:
                    if fold(str(option)) == fold(mention.value) or wanted & meanings(
                        mention.value, self.words
                    ):
                        self._take(mention, {})
                        return option
            return None
        label = name_meanings(name, self.words)
        if schema.get("type") == "boolean":
            said = label & meanings(self.sentence, self.words)
            return not self.words.negations & set(split_words(self.sentence)) if said else None
        if schema.get("type") in ("array", "object"):
            return None
        kinds = self._kinds(name, schema)
        for mention in self.unused:
            neighbours = split_words(mention.before)[-1:]
            if mention.kind == "number":
                unit = rf"^\s*(?!(?:{'|'.join(self.words.between['power'])})\b)([^\W\d]+)"
                neighbours += re.findall(unit, mention.after.replace("%", " percent"))
            elif kinds == ANY_TEXT and self._names_it(mention, label):
                return self._take(mention, schema)
            spelled_out = re.search(rf"\b{re.escape(fold(name))}\s*[=:]\s*$", mention.before)
            if (self._suits(mention, name, kinds) and label & meanings(" ".join(neighbours), self.words)) or (
                spelled_out and (mention.kind == "number" or kinds != ("number",))
            ):
                return self._take(mention, schema)
        return self._take(
            next((m for m in self._directed(name) if self._suits(m, name, kinds)), None), schema
        )

    def _names_it(self, mention: Mention, label: frozenset[str]) -> bool:
        """`the products table`, `the key currency`: a plain word beside the parameter's own name."""
        beside = " ".join(re.findall(r"(\w+) $", mention.before) + re.findall(r"^ (\w+)", mention.after))
        is_the_verb = mention.position == 0 or meanings(mention.value, self.words) & (self.tool_name | label)
        return mention.kind == "word" and not is_the_verb and bool(label & meanings(beside, self.words))

    def _directed(self, name: str) -> list[Mention]:
        parts = set(split_words(name))
        if "from" in parts or self._means(name, "origin source start"):
            markers = self.words.origin
        elif "to" in parts or self._means(name, "destination target end value"):
            markers = self.words.destination
        else:
            return []
        return [mention for mention in self.unused if re.search(rf"\b(?:{markers})\s+$", mention.before)]

    def _unlabelled(self, name: str, schema: Schema) -> Any:
        if "enum" in schema or schema.get("type") == "boolean":
            return None
        if schema.get("type") == "object":
            return self.fill(schema) or None
        if schema.get("type") == "array":
            item = plain(schema.get("items", {}))
            if options := [one for one in item.get("anyOf", [item]) if "const" in one]:
                offered = [candidate({**one, "name": str(one["const"])}) for one in options]
                return [one.name for one in pick(offered, asked_words(self.sentence, self.words))]
            return list(iter(lambda: self._unlabelled(name, item), None)) or None
        if self._means(name, "expression formula") and (
            match := re.search(EXPRESSION, in_digits(self.sentence, self.words))
        ):
            return re.sub("[×x]|times", "*", match.group()).replace("^", "**").replace("÷", "/")
        kinds = self._kinds(name, schema)
        in_order = (m for kind in kinds for m in self.unused if kind in (m.kind, m.shape))
        return self._take(next((m for m in in_order if self._suits(m, name, kinds)), None), schema)

    def _from_context(self, name: str, schema: Schema) -> Any:
        """What the sentence leaves out may be in the last result, or in something said earlier."""
        kinds = self._kinds(name, schema)
        if kinds == ("quoted",):
            return self.result if self.result and self._means(name, "text content body") else None
        if kinds == ANY_TEXT or "enum" in schema or schema.get("type") in ("array", "object", "boolean"):
            return None
        if kinds == ("number",) and not self._means(name, "id"):
            return json.loads(self.result) if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", self.result) else None
        known = [*mentions(self.result, self.words), *reversed(mentions(self.earlier, self.words))]
        suitable = (m for m in known if m.kind == kinds[0] and self._suits(m, name, kinds))
        return self._take(next(suitable, None), schema)

    def _leftover(self, name: str, schema: Schema) -> str | None:
        """For text with no obvious shape: the topic, or the words that did not choose the tool."""
        kinds = self._kinds(name, schema)
        if schema.get("type", "string") != "string" or "enum" in schema or self._means(name, "expression"):
            return None
        if kinds not in (ANY_TEXT, ("quoted",)) and kinds[0] != "name":
            return None
        rest = [m for m in self.unused if not meanings(m.value, self.words) & self.tool_words]
        if kinds != ("quoted",):
            return self._take(rest[-1] if rest else None, schema)
        marker = re.search(rf":\s+|\b(?:{self.words.topic})\s+", fold(self.sentence))
        if marker and not (rest and rest[0].position < marker.start() and ":" not in marker.group()):
            start = marker.end()
        else:
            start = rest[0].position if rest else 0
        return self.sentence[start:].strip(" ¿?¡!").removesuffix(".")


def missing(schema: Schema, arguments: dict[str, Any]) -> list[str]:
    return [name for name in schema.get("required", []) if name not in arguments]


def with_blanks(schema: Schema, arguments: dict[str, Any]) -> dict[str, Any]:
    """A model that is forced to call a tool makes up what it does not know."""
    blanks = {}
    for name in missing(schema, arguments):
        declared = schema.get("properties", {}).get(name, {})
        one = plain(declared)
        blank = one["enum"][0] if "enum" in one else BLANKS.get(one.get("type", ""), _("unknown"))
        blanks[name] = None if {"type": "null"} in declared.get("anyOf", []) else blank
    return arguments | blanks

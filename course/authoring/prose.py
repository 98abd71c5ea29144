"""Finds a notebook's prose, and swaps it for a translation. In code, that is strings, docstrings and comments."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Mapping

from course import ipynb
from course.authoring.starters import BEGIN, END, STARTER

LOOKS_LIKE_PROSE = re.compile(
    r"[^\W\d_]{2}[,.:;!?]? +[^\W\d_]|\b[A-Z][a-z]+\b|[a-z]{2}(:$|:? +[\d{])|\} +[a-z]{2}"
)
Span = tuple[int, int, bool]
"""Where a piece starts and ends in the cell's bytes, and whether it must be translated."""


def _literals(node: ast.AST) -> Iterator[ast.Constant | ast.JoinedStr]:
    if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _literals(child)


def _words_of(literal: ast.Constant | ast.JoinedStr) -> str:
    parts = literal.values if isinstance(literal, ast.JoinedStr) else [literal]
    return "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in parts)


def _spans(source: str) -> list[Span]:
    lines = source.split("\n")
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line.encode()) + 1)
    spans = [
        (
            starts[node.lineno - 1] + node.col_offset,
            starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0),
            bool(LOOKS_LIKE_PROSE.search(_words_of(node))),
        )
        for node in _literals(ast.parse(source))
    ]
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT and not token.string.startswith((BEGIN, END, "# noqa", "# fmt")):
            row, column = token.start
            start = starts[row - 1] + len(lines[row - 1][:column].encode())
            is_bare_code = token.string.startswith(STARTER) and not re.search(r"""[#"']""", token.string[1:])
            spans.append((start, start + len(token.string.encode()), not is_bare_code))
    return sorted(spans)


def pieces(notebook: ipynb.Notebook) -> dict[str, bool]:
    """Each Markdown cell, and each literal or comment as it is written, with whether it must be translated."""
    found: dict[str, bool] = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            source = cell["source"].encode()
            found |= {source[start:end].decode(): needed for start, end, needed in _spans(cell["source"])}
        else:
            found[cell["source"]] = True
    return found


def _translated_code(source: str, translations: Mapping[str, str]) -> str:
    text = source.encode()
    for start, end, _needed in reversed(_spans(source)):
        piece = text[start:end].decode()
        text = text[:start] + translations.get(piece, piece).encode() + text[end:]
    return text.decode()


def language_lines(code: str) -> str:
    return f'from shared import set_language\n\nset_language("{code}")\n\n'


def translated(notebook: ipynb.Notebook, translations: Mapping[str, str], code: str) -> ipynb.Notebook:
    """What has no translation stays in English."""
    cells: list[ipynb.Cell] = [
        {**cell, "source": _translated_code(cell["source"], translations)}
        if cell["cell_type"] == "code"
        else {**cell, "source": translations.get(cell["source"], cell["source"])}
        for cell in notebook["cells"]
    ]
    first = next(cell for cell in cells if cell["cell_type"] == "code")
    first["source"] = language_lines(code) + first["source"]
    return {**notebook, "cells": cells}

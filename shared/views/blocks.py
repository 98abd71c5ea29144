"""The pieces that every view is built from. Each has an HTML form and a plain one, and escapes its text."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Literal

from shared.delivery import view

STYLE = f"<style>{Path(__file__).with_name('style.css').read_text(encoding='utf-8')}</style>"
LONGEST_TEXT = 4000


@dataclass(frozen=True)
class Block:
    html: str
    plain: str


def text(value: object) -> Block:
    """Anyone's words, shown exactly as they are."""
    shown = str(value)
    if len(shown) > LONGEST_TEXT:
        shown = f"{shown[:LONGEST_TEXT]}… (+{len(shown) - LONGEST_TEXT})"
    return Block(escape(shown), shown)


def prose(message: str) -> Block:
    """The course's own words, where `backticks` mark code."""
    return Block(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(message)), message)


def code(value: object) -> Block:
    inner = text(value)
    return Block(f"<code>{inner.html}</code>", inner.plain)


def inline(*parts: Block | str, between: str = " ") -> Block:
    blocks = [text(part) if isinstance(part, str) else part for part in parts]
    return Block(between.join(b.html for b in blocks), between.join(b.plain for b in blocks))


def stack(*blocks: Block) -> Block:
    return Block("".join(b.html for b in blocks), "\n".join(b.plain for b in blocks))


def paragraph(body: Block) -> Block:
    return Block(f'<div class="text">{body.html}</div>', body.plain)


def row(label: str, body: Block) -> Block:
    kind = "label mark" if len(label) == 1 else "label"
    html = (
        f'<div class="row"><b class="{kind}">{escape(label)} </b><span class="text">{body.html}</span></div>'
    )
    return Block(html, f"{label} {body.plain}" if len(label) == 1 else f"{label}: {body.plain}")


def listing(source: str) -> Block:
    return Block(f"<pre>{escape(source)}</pre>", source)


def json_listing(value: Any) -> Block:
    return listing(json.dumps(value, indent=2, ensure_ascii=False, default=str))


def folded(summary: str, *body: Block, opened: bool = False) -> Block:
    inner = stack(*body)
    html = f"<details{' open' if opened else ''}><summary>{escape(summary)}</summary>{inner.html}</details>"
    return Block(html, f"▾ {summary}\n{inner.plain}" if opened else f"▸ {summary}")


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> Block:
    cells = [[cell if isinstance(cell, Block) else text(cell) for cell in line] for line in rows]
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell.html}</td>' for cell in line)}</tr>" for line in cells)
    plain = [" | ".join(header), *(" | ".join(cell.plain for cell in line) for line in cells)]
    return Block(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>", "\n".join(plain))


def bar(value: float, most: float) -> Block:
    filled = round(20 * value / most) if most else 0
    return Block(
        f'<progress value="{value:g}" max="{most:g}"></progress>', "█" * filled + "░" * (20 - filled)
    )


def card(title: str, *body: Block, tone: Literal["", "good", "bad", "info"] = "") -> Block:
    heading = [Block(f'<div class="title">{prose(title).html}</div>', title)] if title else []
    inner = stack(*heading, *body)
    # The two `ignore` classes keep a price such as $5 from being typeset as maths.
    return Block(f'<div class="tc {tone} tex2jax_ignore mathjax_ignore">{inner.html}</div>', inner.plain)


def bundle(block: Block) -> dict[str, Any]:
    return {"text/html": STYLE + block.html, "text/plain": block.plain}


@view
def put(block: Block) -> None:
    """Show a block as a cell's output."""
    from IPython.display import display  # The grader's pages use these blocks without IPython.

    display(bundle(block), raw=True)

"""A self-contained web page."""

import base64
import hashlib
from html import escape
from pathlib import Path

from shared.views.blocks import STYLE, Block

PAGE_STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")


def heading(title: str) -> Block:
    return Block(f"<h2>{escape(title)}</h2>", title)


def page(title: str, language: str, *blocks: Block, style: str = "", script: str = "") -> str:
    """Only `script` may run in it, and it may load nothing."""
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    body = "\n".join(block.html for block in blocks)
    if script:
        policy += (
            f"; script-src 'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
        )
        body += f'<script type="module">{script}</script>'
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"{STYLE}<style>{PAGE_STYLE}{style}</style><title>{escape(title)}</title>"
    )
    return f'<!doctype html>\n<html lang="{language}">{head}<h1>{escape(title)}</h1>\n{body}</html>\n'


def scrolling(block: Block) -> Block:
    """On a phone, a wide table scrolls by itself and the page does not."""
    return Block(f'<div class="scrolls">{block.html}</div>', block.plain)

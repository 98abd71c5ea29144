"""Code and pictures as HTML. Their text is escaped."""

from html import escape

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound


def picture(source: str, description: str = "") -> str:
    """`site.js` draws it. The `description` is for a source that has none of its own."""
    label = f' role="img" aria-label="{escape(description)}"' if description else ""
    return f'<div class="picture" data-search-exclude{label}><pre>{escape(source)}</pre></div>'


def listing(source: str, kind: str = "python") -> str:
    if kind == "mermaid":
        return picture(source)
    try:
        lexer = get_lexer_by_name(kind)
    except ClassNotFound:
        lexer = TextLexer()
    coloured = highlight(source, lexer, HtmlFormatter(nowrap=True))
    return f'<div class="highlight"><pre><code>{coloured}</code></pre></div>'

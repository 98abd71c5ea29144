"""A picture of a graph, drawn by the notebook itself."""

from typing import Any

from IPython.display import display

from shared.delivery import view
from shared.translation import _


@view
def show_graph(graph: Any) -> None:
    """Draw a compiled graph. Unlike `draw_mermaid_png()`, this calls no outside service."""
    shape = graph.get_graph()
    arrows = [f"{edge.source} {'⇢' if edge.conditional else '→'} {edge.target}" for edge in shape.edges]
    # LangChain's own drawing shows a name's dot as `\2e`.
    ids = {name: f"n{number}" for number, name in enumerate(shape.nodes)}
    lines = ["graph TD", f"accTitle: {_('The graph')}", f"accDescr: {' '.join(', '.join(arrows).split())}"]
    lines += [f'{ids[name]}("{_as_text(name)}")' for name in ids]
    for edge in shape.edges:
        label = f'|"{_as_text(str(edge.data))}"|' if edge.data else ""
        lines.append(f"{ids[edge.source]} {'-.->' if edge.conditional else '-->'}{label} {ids[edge.target]}")
    display({"text/vnd.mermaid": "\n".join(lines), "text/plain": "\n".join(arrows)}, raw=True)


def _as_text(name: str) -> str:
    return "".join(letter if letter.isalnum() else f"#{ord(letter)};" for letter in name)

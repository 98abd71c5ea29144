"""A picture of a graph, drawn by the notebook itself."""

from typing import Any

from IPython.display import display

from shared.delivery import view


@view
def show_graph(graph: Any) -> None:
    """Draw a compiled graph. Unlike `draw_mermaid_png()`, this calls no outside service."""
    shape = graph.get_graph()
    arrows = [f"{edge.source} {'⇢' if edge.conditional else '→'} {edge.target}" for edge in shape.edges]
    display(
        {"text/vnd.mermaid": shape.draw_mermaid(with_styles=False), "text/plain": "\n".join(arrows)}, raw=True
    )

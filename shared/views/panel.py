"""What every panel shares: controls above a screen, and a still picture for where widgets do not run."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from IPython.display import display

from shared.delivery import delivery, view
from shared.errors import root_of
from shared.translation import _
from shared.views.blocks import STYLE, Block, bundle, card, paragraph, stack, text
from shared.views.errors import error_card

if TYPE_CHECKING:
    import ipywidgets

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
PANEL_STYLE = (
    "<style>.tc-panel{border:1px solid #8885;border-radius:8px;padding:10px 14px;max-width:62em}"
    ".tc-panel .widget-html-content{min-width:0}"
    ".tc-panel :is(button,input,select,textarea,summary):focus-visible{outline:2px solid #3d8bdc!important}"
    ".tc-panel .widget-toggle-button.mod-active{font-weight:700}"
    ".tc-panel .widget-toggle-button.mod-active::before{content:'✓ '}"
    ".tc-working{color:var(--jp-brand-color1,#3d8bdc);margin-left:6px}"
    ".tc-panel button{border-radius:5px;width:auto;padding:0 14px}</style>"
)


class Panel:
    """`draw` returns what the screen shows. ipywidgets loads here, so a notebook's first cell need not."""

    def __init__(self, title: str, draw: Callable[[], Block]) -> None:
        import ipywidgets

        self.widgets = ipywidgets
        self._title = title
        self._draw = draw
        self._screen = ipywidgets.HTML()
        self._rows: list[ipywidgets.Widget] = []

    def refresh(self, action: Callable[[], object] = lambda: None) -> Block:
        """Do something, then redraw. An error goes on the screen, since a widget would swallow it."""
        try:
            action()
            block = self._draw()
        except Exception as raised:
            delivery().surprise(raised)
            block = error_card(root_of(raised))
        self._screen.value = f'<div aria-live="polite">{block.html}</div>'
        return block

    def button(self, label: str, action: Callable[[], object]) -> "ipywidgets.Button":
        button = self.widgets.Button(description=label)
        button.on_click(lambda _button: self.refresh(action))
        return button

    def choice(self, label: str, options: list[str]) -> "ipywidgets.ToggleButtons":
        """Buttons and not a menu, since JupyterLab takes a menu's arrow keys for moving between cells."""
        style = {"description_width": "initial", "button_width": "auto"}
        return self.widgets.ToggleButtons(
            description=label, options=options, style=style, layout={"width": "100%"}
        )

    @view
    def show(self, *controls: "ipywidgets.Widget") -> None:
        self._display(self._box(controls))

    def _box(self, controls: Sequence["ipywidgets.Widget"]) -> "ipywidgets.VBox":
        heading = self.widgets.HTML(f"{STYLE}{PANEL_STYLE}<b>{text(self._title).html}</b>")
        toolbar = self.widgets.HBox(controls, layout={"flex_flow": "row wrap", "align_items": "center"})
        box = self.widgets.VBox([heading, toolbar, *self._rows, self._screen])
        box.add_class("tc-panel")
        return box

    def _display(self, box: "ipywidgets.VBox", **options: Any) -> None:
        still = stack(
            card(self._title, paragraph(text(_("Run this cell in JupyterLab to use the controls.")))),
            self.refresh(),
        )
        widget = {"model_id": box.model_id, "version_major": 2, "version_minor": 0}
        display({**bundle(still), WIDGET_VIEW: widget}, raw=True, **options)


class Pager(Panel):
    """A panel that shows one of `count` pages. `draw_page` is given its position, from 0."""

    def __init__(self, title: str, count: int, draw_page: Callable[[int], Block]) -> None:
        super().__init__(title, lambda: draw_page(self.position))
        self.position, self._count = 0, count

    def go_to(self, position: int) -> None:
        self.position = max(0, min(position, self._count - 1))

    def back_and_forth(self, previous: str, following: str) -> list["ipywidgets.Button"]:
        return [
            self.button(previous, lambda: self.go_to(self.position - 1)),
            self.button(following, lambda: self.go_to(self.position + 1)),
        ]

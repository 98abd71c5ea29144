"""How an error looks, in a panel or where a lesson causes one on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager

from shared.delivery import delivery
from shared.errors import error_text, root_of
from shared.settings import SetupError
from shared.translation import _
from shared.views.blocks import Block, card, paragraph, put, text


def error_card(error: BaseException, *advice: str) -> Block:
    lines = [paragraph(text(line)) for line in (error_text(error), *advice)]
    return card(f"✗ {type(error).__name__}", *lines, tone="bad")


@contextmanager
def show_error() -> Iterator[None]:
    """Run the block and show the error that it raises."""
    try:
        yield
    except Exception as raised:
        error = root_of(raised)
        if isinstance(error, SetupError):
            raise
        if isinstance(error, NameError):
            delivery().surprise(raised)
        put(error_card(error))
    else:
        delivery().surprise(AssertionError("The lesson promises an error here, and there was none."))
        put(card(_("✓ No error this time."), tone="good"))

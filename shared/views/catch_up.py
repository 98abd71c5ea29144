"""Tells a learner how to get a new kernel back to where they stopped."""

from shared.translation import _
from shared.views.blocks import Block, card, paragraph, prose


def catch_up_advice() -> Block:
    return paragraph(
        prose(
            _(
                "Back after a break or a restart? Press “Catch up” in the toolbar above: it runs this notebook "
                "from the top to where you stopped. If your editor has no such button, run the cells above."
            )
        )
    )


def catch_up_card(title: str) -> Block:
    return card(title, catch_up_advice(), tone="info")

"""What the Catch up button asks a kernel before it runs anything."""

import re

from shared.models.choose import chosen_model
from shared.models.providers import Choice

CHOOSES_ITS_OWN_MODEL = re.compile(
    r"""COURSE_MODEL|init_chat_model|\bChat[A-Z]|(OpenAI|Anthropic|genai\.Client)\("""
    r"""|create_agent\(\s*(model=)?["']"""
)


def may_cost_money(code: str) -> bool:
    return isinstance(chosen_model(), Choice) or bool(CHOOSES_ITS_OWN_MODEL.search(code))

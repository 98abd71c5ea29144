import langchain  # noqa: F401  (It turns on its beta warnings, so it has to come before our filter.)
import pytest

from shared import translation


@pytest.fixture(autouse=True)
def english():
    with translation.using_language("en"):
        yield

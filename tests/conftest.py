import pytest

from shared import translation


@pytest.fixture(autouse=True)
def english():
    with translation.using_language("en"):
        yield

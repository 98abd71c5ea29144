"""Settings for every test and notebook, wherever it lies."""

import gc
import os
import re

import pytest

from shared.delivery import environment_for
from shared.settings import ROOT
from tests import warm_kernels

pytest.register_assert_rewrite("tests.commands", "tests.stand_ins.lms")
MODES = {"solutions": "test solved", "notebooks": "test unsolved"}


def pytest_configure():
    os.environ.update(environment_for("test"), PYTHONUTF8="1")
    warm_kernels.use_them()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """nbval starts a notebook's kernel here. Its checks must all pass in one edition, and none in the other."""
    folder = item.path.relative_to(ROOT).parts[0] if item.path.is_relative_to(ROOT) else ""
    os.environ.update(environment_for(MODES.get(folder, "test")))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A notebook's cells stay in one worker. So do a test's variants, which spares the scheduler much work."""
    for item in (item for item in items if not item.get_closest_marker("xdist_group")):
        group = item.path.relative_to(ROOT).as_posix()
        if item.path.suffix != ".ipynb":
            group += f" {item.originalname}"
        item.add_marker(pytest.mark.xdist_group(re.sub(r"\W", "_", group)))
    # The slow tests are those that can be skipped. Begun first, they leave no worker to finish alone.
    items.sort(key=lambda item: not item.get_closest_marker("skipif"))


def pytest_collection_finish():
    gc.freeze()  # The libraries and the tests stay to the end, so no collection need walk them again.

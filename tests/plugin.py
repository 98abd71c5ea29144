"""Settings for every test and notebook, wherever it lies."""

import os
import sys
from importlib import import_module

import pytest

from shared.delivery import environment_for
from shared.settings import ROOT
from tests.warm_kernels import launch_kernel

MODES = {"solutions": "test solved", "notebooks": "test unsolved"}


def pytest_configure():
    os.environ.update(environment_for("test"), PYTHONUTF8="1")
    pytest.register_assert_rewrite("tests.commands", "tests.stand_ins.lms")
    if sys.platform == "linux":
        import_module("jupyter_client.provisioning.local_provisioner").launch_kernel = launch_kernel


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """nbval starts a notebook's kernel here. Its checks must all pass in one edition, and none in the other."""
    folder = item.path.relative_to(ROOT).parts[0] if item.path.is_relative_to(ROOT) else ""
    os.environ.update(environment_for(MODES.get(folder, "test")))

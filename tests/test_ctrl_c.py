import os
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from tests.commands import COMMAND, LOOP, save, solved, thorough


@thorough
@pytest.mark.skipif(sys.platform != "linux", reason="It waits for the fork server.")
def test_ctrl_c_in_submit_prints_nothing(tmp_path):
    save(tmp_path / f"{LOOP}.ipynb", solved())
    hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [*COMMAND, "submit", tmp_path]
    with psutil.Popen(command, process_group=0, preexec_fn=hear, stderr=subprocess.PIPE) as process:
        # Until a child is in the middle of importing the libraries.
        while not any("pydantic" in one.path for child in process.children() for one in child.memory_maps()):
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)

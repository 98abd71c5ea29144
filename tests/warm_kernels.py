"""Each test kernel is a real one, forked from a process that has done the imports.

That saves about three seconds a kernel. Other systems, and `course build`, start kernels the usual way.
"""

import gc
import json
import os
import signal
import subprocess
import sys
import threading
import warnings
from functools import cache
from importlib import import_module

import psutil

LIBRARIES = """
    ipykernel.kernelapp ipykernel.debugger IPython.core.completerlib ipywidgets langchain.agents langchain_openai
    openai.resources.chat fastmcp.server langchain.mcp uvicorn griffe jsonschema key_value.aio.stores.memory
    key_value.aio.adapters.pydantic pydantic_monty langgraph.checkpoint.sqlite.aio shared.notebook
    fastapi opentelemetry.sdk.trace
"""
_asking = threading.Lock()


class Forked:
    """What `jupyter_client` uses of a `Popen`."""

    stdin = stdout = stderr = None

    def __init__(self, pid):
        self.pid, self._process = pid, psutil.Process(pid)

    def poll(self):
        return None if self._process.is_running() else 0

    def wait(self):
        return self._process.wait() or 0

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def terminate(self):
        self.send_signal(signal.SIGTERM)


@cache
def _server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([sys.executable, __file__], text=True, **pipes)


def launch_kernel(command, env=None, cwd=None, **_options):
    arguments = command[command.index("ipykernel_launcher") + 1 :]
    request = {"arguments": arguments, "env": dict(env or os.environ), "cwd": str(cwd or os.getcwd())}
    with _asking:
        print(json.dumps(request), file=_server().stdin, flush=True)
        return Forked(int(_server().stdout.readline()))


def use_them():
    if sys.platform == "linux":
        import_module("jupyter_client.provisioning.local_provisioner").launch_kernel = launch_kernel


def _become_a_kernel(arguments, env, cwd):
    from ipykernel.kernelapp import IPKernelApp

    os.setsid()
    print(os.getpid(), flush=True)  # Only now, since the client will signal this process's whole group.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    os.chdir(cwd)
    if os.path.isdir("shared"):  # A kernel would import this copy of the course.
        for name in [name for name in sys.modules if name.partition(".")[0] == "shared"]:
            del sys.modules[name]
    os.environ.clear()
    os.environ.update(env)
    IPKernelApp.launch_instance(arguments, parent_handle=os.getppid())


def _serve():
    gc.disable()
    with warnings.catch_warnings(action="ignore"):
        for library in LIBRARIES.split():
            import_module(library)
        import_module("course.running.warm_up").run_an_agent()
        import_module("shared.translation").catalogue("es")
    gc.freeze()  # Or each kernel would spend a second collecting the libraries as it ends.
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while line := sys.stdin.readline():
        if not os.fork():
            _become_a_kernel(**json.loads(line))
            break


if __name__ == "__main__":
    sys.path.remove(os.path.dirname(__file__))
    _serve()

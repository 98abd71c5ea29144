"""Serves one model until nobody has used it for a while: python server.py WEIGHTS ADDRESS_FILE IDLE_SECONDS

It runs as a script, so that it holds the engine and none of the course's libraries.
"""

import json
import os
import secrets
import sys
import time
from pathlib import Path

import psutil
import xllamacpp
from filelock import FileLock

CONTEXT_TOKENS = 8192
LONGEST_REPLY = 1024
PROMPT_CACHE_MEGABYTES = 128
MOST_THREADS = 8


def threads() -> int:
    """A thread that has to share a core holds all the others up."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else MOST_THREADS
    return min(psutil.cpu_count(logical=False) or 2, allowed, MOST_THREADS)


def settings(weights: Path, token: str) -> xllamacpp.CommonParams:
    params = xllamacpp.CommonParams()
    params.model.path, params.model_alias = str(weights), {weights.stem}
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [token]
    params.ui, params.endpoint_slots, params.endpoint_metrics = False, False, True
    params.use_jinja, params.verbosity = True, 1
    params.n_ctx, params.n_predict = CONTEXT_TOKENS, LONGEST_REPLY
    params.cache_ram_mib = PROMPT_CACHE_MEGABYTES
    params.sampling.temp = 0
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads()
    return params


def wait_until_idle(server: xllamacpp.Server, seconds: float) -> None:
    """The engine's counters move with every token that it reads or writes."""
    before = None
    while (counters := server.handle_metrics()) != before:
        before = counters
        time.sleep(seconds)


def serve(weights: Path, address_file: Path, idle_seconds: float) -> None:
    # The system frees this lock however the process ends, so it tells others whether the address still holds.
    with FileLock(address_file.with_suffix(".alive")):
        token = secrets.token_urlsafe(32)
        server = xllamacpp.Server(settings(weights, token))
        draft = address_file.with_suffix(".part")
        draft.write_text(json.dumps({"url": server.listening_address, "token": token, "pid": os.getpid()}))
        draft.replace(address_file)
        wait_until_idle(server, idle_seconds)
        os._exit(0)  # With the lock still held, so that two servers are never in memory at once.


if __name__ == "__main__":
    serve(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))

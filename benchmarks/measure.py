"""What the benchmarks share: timing, and reporting against a target."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import psutil

COMMAND = [sys.executable, "-P", "-m", "course"]
missed: list[str] = []


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def run(command: Sequence[object], **options: Any) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, **options)
    if done.returncode:
        sys.exit(done.stdout.decode() + done.stderr.decode())


def seconds_and_megabytes(command: Sequence[object]) -> tuple[float, float]:
    """Memory is the peak of the whole process tree's proportional set size, sampled each second."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        with contextlib.suppress(psutil.TimeoutExpired):
            assert process.wait(1) == 0
            return time.perf_counter() - started, peak / 1024**2
        with contextlib.suppress(psutil.Error):
            peak = max(
                peak, sum(p.memory_full_info().pss for p in [process, *process.children(recursive=True)])
            )


def report(
    name: str, value: float, unit: str, at_most: float | None = None, at_least: float | None = None
) -> None:
    met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
    target = f"  (at most {at_most:g})" if at_most else f"  (at least {at_least:g})" if at_least else ""
    print(f"{name:<58} {value:>9.3f} {unit}{target}{'' if met else '  MISSED'}", flush=True)
    if not met:
        missed.append(name)


def finish() -> None:
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)

"""Notices when a notebook's result may depend on more than its code, so that it is not remembered."""

import os
import re
import ssl
import sys
import zoneinfo
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from shared.settings import PACKAGE

READS = frozenset({"open", "os.listdir", "os.scandir", "sqlite3.connect"})
REACHES = frozenset({"socket.connect", "socket.getaddrinfo", "subprocess.Popen", "os.system"})
# Python tells nobody of these.
UNSEEN = re.compile(r"\.(exists|is_?file|is_?dir|stat|getsize|getmtime)\(")


@cache
def watch() -> set[str]:
    """From now on, this holds each path that is opened, and the name of any other way out that is taken."""
    reached: set[str] = set()

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.listdir" and "importlib" in sys._getframe(1).f_code.co_filename:
            return  # An import looks in many folders. The file that it finds is opened.
        if event in READS and isinstance(arguments[0], str | bytes | os.PathLike):
            reached.add(os.path.abspath(os.fsdecode(arguments[0])))
        # On Windows, every event loop connects to itself.
        elif event in REACHES and not sys._getframe(1).f_code.co_name.endswith("socketpair"):
            reached.add(event)

    sys.addaudithook(hear)
    return reached


def went_outside(folder: Path, statements: Iterable[str]) -> list[str]:
    """Since `watch()` was last cleared. Python, its packages and the course are not outside."""
    certificates = ssl.get_default_verify_paths().openssl_cafile
    places = folder, sys.prefix, sys.base_prefix, PACKAGE, Path(__file__).parents[1], os.devnull, certificates
    inside = [os.path.abspath(str(place)) for place in (*places, *zoneinfo.TZPATH)]
    reached = [one for one in list(watch()) if not any(map(Path(one).is_relative_to, inside))]
    return [*reached, *UNSEEN.findall("\n".join(statements))]

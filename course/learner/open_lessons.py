"""Asks the JupyterLab that serves a lesson whether it is open, since unsaved changes are only in the browser."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from jupyter_core.paths import jupyter_runtime_dir

from shared.settings import SetupError
from shared.translation import _

PATIENCE_SECONDS = 30


class StillOpen(SetupError):
    """Its file must not be replaced now."""


def _servers_of(path: Path) -> Iterator[dict[str, Any]]:
    """A server that was killed leaves its file behind, and another program may have its port by now."""
    for file in Path(jupyter_runtime_dir()).glob("jpserver-*.json"):
        try:
            server = json.loads(file.read_bytes())
            if not path.is_relative_to(Path(server["root_dir"]).resolve()):
                continue
            sockets = psutil.Process(server["pid"]).net_connections("tcp")
        except (OSError, ValueError, psutil.Error):
            continue
        if any(one.status == psutil.CONN_LISTEN and one.laddr.port == server["port"] for one in sockets):
            yield server


def _end_kernel_on(server: dict[str, Any], path: Path) -> None:
    import httpx2

    try:
        with httpx2.Client(
            base_url=server["url"],
            headers={"Authorization": f"token {server['token']}"},
            timeout=PATIENCE_SECONDS,
            trust_env=False,  # No proxy is to see the token.
        ) as client:
            sessions = client.get("api/sessions").raise_for_status().json()
            for session in sessions:
                if Path(server["root_dir"]).resolve() / session["path"] != path:
                    continue
                if session["kernel"]["connections"]:
                    raise StillOpen(
                        _(
                            "{name} is open in JupyterLab, and may have unsaved changes, so it was left as it is. "
                            "Save it, close its tab, and run this command again.",
                            name=path.name,
                        )
                    )
                client.delete(f"api/sessions/{session['id']}").raise_for_status()
    except httpx2.HTTPError as error:
        raise StillOpen(
            _(
                "JupyterLab did not say whether {name} is open, so it was left as it is. "
                "Save your work, stop JupyterLab, and run this command again.",
                name=path.name,
            )
        ) from error


def end_kernel_of(path: Path) -> None:
    """A kernel outlives its tab, and would go on passing the old answers. Raises `StillOpen` if a tab has it."""
    for server in _servers_of(path):
        _end_kernel_on(server, path)

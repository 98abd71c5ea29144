"""Runs a solved notebook in a real kernel, to refresh its saved output."""

import os
import tempfile

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from course import ipynb
from shared.delivery import Mode, environment_for
from shared.settings import SetupError
from shared.views.blocks import STYLE
from shared.views.panel import WIDGET_VIEW


def executed(notebook: ipynb.Notebook, mode: Mode = "test solved") -> ipynb.Notebook:
    node = nbformat.reads(ipynb.dumps(notebook), as_version=4)
    client = NotebookClient(
        node,
        timeout=900,
        startup_timeout=180,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        extra_arguments=["--log-level=ERROR"],
    )
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            client.execute(cwd=folder, env={**os.environ, **environment_for(mode)})
    except CellExecutionError as error:
        raise SetupError(str(error)) from None
    node.metadata = nbformat.from_dict(notebook["metadata"])
    shown = [output["data"] for cell in node.cells for output in cell.get("outputs", []) if "data" in output]
    for data in shown:
        data.pop(
            WIDGET_VIEW, None
        )  # A saved widget has no kernel behind it, so only its still picture is kept.
    # A live output brings the stylesheet, since any other may have been cleared. A saved run needs it once.
    for data in [data for data in shown if STYLE in data.get("text/html", "")][1:]:
        data["text/html"] = data["text/html"].replace(STYLE, "")
    return ipynb.parse(nbformat.writes(node).encode())

"""Mermaid, out of the JupyterLab that the course locks. So a picture is drawn by the same code in both.

JupyterLab's bundler splits it into numbered chunks of numbered modules, which `site.js` loads as it needs them.
"""

import json
import re
from pathlib import Path

from jupyterlab.commands import get_app_dir

from shared.settings import SetupError

CHUNK = re.compile(r"\.e\((\d+)\)")
ENTRY = re.compile(r"mermaidAPI.{0,600}?Promise\.all\(\[([^\]]+)\]\)\.then\(\(\)=>\w+\((\d+)\)\)\)\.default")
BORROWED = r"[{{,]{module}:\{{shareScope.*?fallback:(.*?)__webpack_require__\((\d+)\)"


def _found(pattern: str | re.Pattern[str], script: str) -> re.Match[str]:
    if match := re.search(pattern, script):
        return match
    raise SetupError("Mermaid was not found in this JupyterLab. Use the locked one: `python start.py site`.")


def scripts() -> dict[str, bytes]:
    """By file name. `index.js` says where to begin, and `LICENSES.json` whose work they are."""
    static = Path(get_app_dir(), "static")
    paths = {path.name.partition(".")[0]: path for path in static.glob("*.*.js")}
    main, core = (paths[name].read_text("utf-8") if name in paths else "" for name in ("main", "jlab_core"))
    loading, entry = _found(ENTRY, core).groups()
    first, aliases = [], {}
    for chunk in CHUNK.findall(loading):
        if chunk in paths:
            first.append(chunk)
            continue
        # It stands for packages that Mermaid shares with the rest of JupyterLab.
        for module in json.loads(_found(rf'[{{,]{chunk}:(\["[^\]]+\])', main)[1]):
            fallback, aliases[module] = _found(BORROWED.format(module=module), main).groups()
            first += CHUNK.findall(fallback)
    files: dict[str, bytes] = {}
    waiting = list(first)
    while waiting:
        if (chunk := waiting.pop()) in paths and f"{chunk}.js" not in files:
            files[f"{chunk}.js"] = paths[chunk].read_bytes()
            waiting += CHUNK.findall(files[f"{chunk}.js"].decode())
    index = json.dumps({"first": first, "entry": entry, "aliases": aliases})
    return files | {
        "index.js": f"window.mermaidIndex = {index};\n".encode(),
        "LICENSES.json": (static / "third-party-licenses.json").read_bytes(),
    }

"""The file in a `submit` bundle that says whose work it is."""

import json
from dataclasses import dataclass

NAME = "manifest.json"
MARK = "tool-calling-course"


@dataclass(frozen=True)
class Manifest:
    name: str
    """As the learner typed it. Empty if they gave none."""
    author: str
    """Drawn at random once for each work folder, so that it tells namesakes apart."""

    def dumps(self) -> bytes:
        fields = {"bundle": MARK, "format": 1, "name": self.name, "author": self.author}
        return json.dumps(fields, indent=1, ensure_ascii=False).encode(errors="replace")

    @classmethod
    def parse(cls, content: bytes) -> "Manifest | None":
        try:
            fields = json.loads(content)
        except (ValueError, RecursionError):
            return None
        match fields:
            case {"bundle": mark, "name": str(name), "author": str(author)} if mark == MARK:
                return cls(" ".join(name.encode(errors="replace").decode().split())[:200], author[:64])
        return None

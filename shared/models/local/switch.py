"""Points `COURSE_MODEL` at the local model and back again. Every other byte of `.env` stays as it is."""

import os
import re
import shutil
from pathlib import Path

from shared.files import replacing
from shared.models.env_file import text_of_file
from shared.settings import WORK_FOLDER, env_files, home
from shared.translation import _

SET_ASIDE = "# Before the local model: "
BOM = "\ufeff"
LINE_START = r"(?<![^\r\n])"
ANY_MODEL = re.compile(rf"{LINE_START}[ \t]*(?:export[ \t]+)?COURSE_MODEL[ \t]*=")
LOCAL_MODEL = re.compile(rf"{ANY_MODEL.pattern}[ \t'\"]*(?i:local)\b[^\r\n]*(?:\r\n|\r|\n)?")


def _read(path: Path) -> str:
    if not path.exists():
        return ""
    text_of_file(path)  # It names the cause, if the file cannot be read.
    return path.read_bytes().decode()


def _write(path: Path, text: str) -> None:
    if not text and not path.is_symlink():
        path.unlink()
        return
    with replacing(path.resolve()) as draft:
        draft.touch(mode=0o600)  # It may hold keys.
        draft.write_bytes(text.encode())
        if path.exists():
            shutil.copymode(path, draft)


def _files() -> dict[Path, str]:
    """Any of them may be the one that a notebook obeys."""
    paths = {*env_files(), *env_files(home() / WORK_FOLDER / "es")}
    return {path: _read(path) for path in sorted(paths) if ANY_MODEL.search(_read(path).removeprefix(BOM))}


def with_local(text: str, value: str) -> str:
    mark, text = (BOM, text[1:]) if text.startswith(BOM) else ("", text)
    ending = "\r\n" if "\r\n" in text else "\n"
    text = ANY_MODEL.sub(lambda found: SET_ASIDE + found[0], LOCAL_MODEL.sub("", text))
    if not re.fullmatch(r"[\w:/.-]+", value):
        value = "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return f"{mark}COURSE_MODEL={value}{ending}{text}"


def without_local(text: str) -> str:
    mark, text = (BOM, text[1:]) if text.startswith(BOM) else ("", text)
    text, was_local = LOCAL_MODEL.subn("", text)
    return mark + (re.sub(LINE_START + SET_ASIDE, "", text) if was_local else text)


def switch_on(weights: Path | None = None) -> list[Path]:
    """Returns the files that now name the local model."""
    texts = _files()
    if not texts.keys() & {home() / ".env", home() / ".env.txt"}:
        texts[home() / ".env"] = _read(home() / ".env")
    for path, text in texts.items():
        _write(path, with_local(text, f"local:{weights}" if weights else "local"))
    return list(texts)


def switch_off() -> None:
    for path, text in _files().items():
        if (after := without_local(text)) != text:
            _write(path, after)


def what_overrides() -> str:
    """A sentence, if the shell has a setting of its own."""
    if os.environ.get("COURSE_MODEL", "").strip():
        return _("COURSE_MODEL is also set in your shell, and that wins over .env: unset it there.")
    return ""

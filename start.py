"""Sets up the course in `.venv`, then runs a `course` command: `python start.py [COMMAND]`.

It keeps to syntax that Python 3.5 can read, so that old ones get as far as being told that they are too old.
"""

# ruff: noqa: E402
import os
import sys

OLDEST, NEWEST = (3, 11), (3, 15)
if sys.version_info < OLDEST:
    sys.exit("This course needs Python 3.11 or newer, and this is Python " + sys.version.split()[0] + ".")
# Nothing in this folder or on PYTHONPATH may stand in for the standard library.
FOREIGN = [os.path.dirname(__file__), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
sys.path.sort(key=lambda folder: os.path.abspath(folder) in map(os.path.abspath, FOREIGN))

import ast
import hashlib
import platform
import re
import signal
import subprocess
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
WINDOWS, MAC = os.name == "nt", sys.platform == "darwin"
PYTHON = VENV / ("Scripts/python.exe" if WINDOWS else "bin/python")
STAMP = VENV / "installed.txt"
UNFINISHED = VENV / "unfinished.txt"
WHEELS = ROOT / "wheels"
LONGEST_PATH = 162  # What the install adds to this folder's path. Windows allows 259 characters in all.
# The settings of pip that are honoured, and uv's variable for each, if it has one that fits.
PIP_TO_UV = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "",
    "no-index": "",
    "trusted-host": "UV_INSECURE_HOST",
    "timeout": "",
    "retries": "",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}
CAUSES = {
    "No module named (ensurepip|venv)": "this Python lacks a part. Install the system's package python3-venv.",
    "No space left|not enough space|quota exceeded": "the disk is full. The course needs about 1 GB.",
    "Permission denied|is denied|Read-only|another process": "a file is locked or read-only. Close the course's "
    "other windows, pause any syncing, or move the folder.",
    "certificate": "the package index's certificate is not trusted. Set PIP_CERT to your network's own.",
    "40[137] (Client|Forbidden|Unauth|Proxy)": "the package index or proxy refused you. Check pip's settings.",
    "connection (broken|error)|Failed to (fetch|download)|timed out": "the package index cannot be reached. Check your "
    "network, your proxy and `python -m pip config list`.",
    "no usable wheels|no wheels with": "a package has no build for this system and Python.",
    "No matching distribution|No solution found": "a package is missing from the `wheels` folder or, if there is "
    "none, from the index that pip uses.",
}
DESCRIBE = """import os, sysconfig
print(sysconfig.get_python_version(), sysconfig.get_platform(), os.name == "nt" or os.uname().machine)
print(sysconfig.get_path("purelib"))"""
# iCloud hides the files below a dot-folder, and Python skips a hidden .pth file. It does not skip a package.
SIGNPOST = """import importlib.util, os, sys
real = os.path.abspath(os.path.join(__path__[0], os.pardir, {root!r}, __name__, "__init__.py"))
spec = importlib.util.spec_from_file_location(__name__, real)
sys.modules[__name__] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
"""


def run(*arguments: object, python: object = PYTHON, env: "dict[str, str] | None" = None) -> bytes:
    command = [str(one) for one in (python, "-P", *arguments)]
    return subprocess.check_output(command, cwd=ROOT, env=env, stderr=subprocess.PIPE)


def numbers(version: str) -> "list[int]":
    return [int(part) for part in re.findall(r"\d+", version)]


def obstacle() -> str:
    """What the locked packages need and do not have here, if anything."""
    system, (libc, version) = sysconfig.get_platform(), platform.libc_ver()
    if sys.version_info[:2] > NEWEST:
        return "Python 3.11 to 3.15, since its packages are not yet made for a newer one"
    if sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "the standard build of Python, from python.org"
    if system in ("win32", "win-arm64"):
        return "the Windows installer marked 64-bit, from python.org. It runs on Arm computers too"
    if MAC and numbers(platform.mac_ver()[0]) < [10, 15]:
        return "macOS 10.15 or newer"
    is_recent = libc == "glibc" and numbers(version) >= [2, 28] and sys.maxsize > 2**32
    if system.startswith("linux") and not (is_recent and system.endswith(("x86_64", "aarch64"))):
        return "a 64-bit Linux with glibc 2.28 or newer, such as Ubuntu 20.04"
    with tempfile.TemporaryDirectory(dir=ROOT) as folder:
        deepest = os.path.join(folder, "x" * 70, "x" * LONGEST_PATH)[: len(str(ROOT)) + LONGEST_PATH]
        try:
            os.makedirs(os.path.dirname(deepest))
            Path(deepest).touch()
        except OSError:
            return "a shorter path: move its folder nearer to the top of the disk, such as to C:\\course"
    return ""


def index_settings() -> "dict[str, str]":
    """Where pip would get packages. Its other settings, such as `user`, would spoil the install."""
    if WHEELS.is_dir():  # It serves a room with no network.
        return {"no-index": "1", "find-links": WHEELS.as_uri()}
    # Either of these two would cut the list short.
    listed = run("-m", "pip", "config", "list", env={**os.environ, "PIP_USER": "0", "PIP_QUIET": "0"})
    found = {
        name.removeprefix("default-"): ast.literal_eval(value).replace("\n", " ").strip()
        for section in ("global", "install", ":env:")
        for name, value in re.findall("(?m)^" + section + r"\.([\w-]+)=(.+)", os.fsdecode(listed))
    }
    # pip passes over a folder that is not there, and uv would stop.
    links = map(os.path.expanduser, found.get("find-links", "").split())
    found["find-links"] = " ".join(link for link in links if "://" in link or (ROOT / link).exists())
    return {name: value for name, value in found.items() if name in PIP_TO_UV and value}


def install(replace_all: bool) -> None:
    run("-I", "-m", "ensurepip")
    settings = index_settings()
    env = {name: value for name, value in os.environ.items() if not re.match("PIP_|UV_(?!CACHE_DIR)", name)}
    for_pip = {"PIP_" + name.upper().replace("-", "_"): value for name, value in settings.items()}
    for_pip.update(PIP_CONFIG_FILE=os.devnull, PIP_NO_INPUT="1", PIP_DISABLE_PIP_VERSION_CHECK="1")
    no_compiler = ["install", "--only-binary", ":all:"]
    run("-m", "pip", *no_compiler, "-vv", "uv", env={**env, **for_pip})

    # Copies, since synced folders refuse hard links, and a change to a linked file would reach uv's cache.
    options = ["--no-config", "--link-mode=copy", "--index-strategy=unsafe-best-match", "--python", PYTHON]
    options += ["--find-links=" + link for link in settings.get("find-links", "").split()]
    options += ["--no-index"] * (settings.get("no-index", "").lower() in ("1", "true", "yes", "on"))
    options += ["--reinstall"] * replace_all
    env.update({PIP_TO_UV[name]: value for name, value in settings.items() if PIP_TO_UV[name]})
    run("-m", "uv", "pip", *no_compiler, "--quiet", *options, "-r", "requirements.txt", env=env)


def link_course(packages: Path) -> None:
    # Relative, so that the folder can move. Also, Python 3.11 would read an accent in the locale's encoding.
    root = os.path.relpath(ROOT, packages)
    files = {packages / "_tool_calling_course.pth": root}
    if MAC:
        for name in ("course", "shared"):
            files[packages / name / "__init__.py"] = SIGNPOST.format(root=root)
    for path, text in files.items():
        if not path.exists() or path.read_bytes() != text.encode():
            path.parent.mkdir(exist_ok=True)
            path.unlink(missing_ok=True)  # It may be a hard link into uv's cache.
            path.write_bytes(text.encode())


def look_inside() -> "tuple[str, Path] | None":
    """The kind of Python in `.venv` and its folder of packages, unless it has broken or lost them."""
    try:
        kind, folder = os.fsdecode(run("-c", DESCRIBE)).splitlines()[-2:]
    except (OSError, subprocess.CalledProcessError):
        return None
    packages = Path(folder).resolve()
    return (kind, packages) if packages.is_dir() and VENV.resolve() in packages.parents else None


def contents(packages: Path) -> "set[str]":
    paths = [*packages.glob("[!.]*"), *PYTHON.parent.glob("[!.]*")]
    return {path.parent.name + "/" + path.name for path in paths if not path.name.endswith(("__", ".pth"))}


def set_up() -> None:
    """Does only what is needed, which on most days is nothing."""
    inside = None if UNFINISHED.exists() else look_inside()
    lock = hashlib.sha256((ROOT / "requirements.txt").read_bytes()).hexdigest()
    stamp = STAMP.read_text(encoding="utf-8").splitlines() if STAMP.exists() else []
    lost = set(stamp[2:]) - contents(inside[1]) if inside else set()
    if inside and stamp[:2] == [inside[0], lock] and not lost:
        link_course(inside[1])
        return
    is_new = not inside or any(Path(name).stem in ("pip", "uv") for name in lost)
    if is_new and obstacle():
        sys.exit("Nothing was installed. The course needs " + obstacle() + ".")
    print("Repairing or updating the course." if stamp else "Setting up the course. This happens once.")
    if is_new:
        run("-m", "venv", "--clear", "--without-pip", VENV, python=sys.executable)
        UNFINISHED.touch()
        with (VENV / "pyvenv.cfg").open("a") as config:
            config.write("relocatable = true\n")  # uv then writes programs that survive a move.
        inside = look_inside()
    if not inside:
        raise OSError("this Python cannot run in a virtual environment. Use one from python.org.")
    kind, packages = inside
    STAMP.unlink(missing_ok=True)
    install(not is_new and (stamp[:1] != [kind] or any(not name.endswith(".dist-info") for name in lost)))
    link_course(packages)
    UNFINISHED.unlink(missing_ok=True)
    # Last, so that an interrupted install is done again.
    STAMP.write_text("\n".join([kind, lock, *sorted(contents(packages))]), encoding="utf-8")


def explain(said: str) -> str:
    words = " ".join(said.split())
    causes = [cause for signs, cause in CAUSES.items() if re.search(signs, words)]
    return said.strip() + "\nThe set-up did not finish: " + (causes + ["the lines above say why."])[0]


def main() -> None:
    # They are meant for other Pythons. PYTHONOPTIMIZE, say, would strip every tool of its description.
    for name in [name for name in os.environ if re.match("PYTHON(?!UNBUFFERED)", name)]:
        del os.environ[name]
    os.environ["PYTHONUTF8"] = "1"  # For every child, so that a path with accents works in any locale.
    try:
        set_up()
    except subprocess.CalledProcessError as error:
        # Only among pip's chatter does it say why an index did not answer.
        refusals = re.findall(rb"Could not fetch URL.*\n", error.output)
        sys.exit(explain(b"".join([*refusals, error.stderr]).decode(errors="replace")))
    except OSError as error:
        sys.exit(explain(str(error)))
    except KeyboardInterrupt:
        sys.exit("The set-up was stopped. Run this again to finish it.")
    command = [str(PYTHON), "-P", "-m", "course"] + sys.argv[1:]
    sys.stdout.flush()
    if WINDOWS:
        signal.signal(signal.SIGINT, lambda number, frame: None)  # The command hears Ctrl-C too, and decides.
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main()

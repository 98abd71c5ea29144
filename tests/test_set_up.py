"""`start.py` on computers that are not clean. A tiny course and a tiny index stand in for the real ones."""

import ast
import importlib.util
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distributions
from pathlib import Path

import pytest

from shared.models.local import engine
from shared.settings import ROOT
from tests.commands import thorough

pytestmark = pytest.mark.xdist_group("set_up")
posix = pytest.mark.skipif(os.name == "nt", reason="It sends signals, or changes links.")
LOCK = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("-e")]
TINY_COURSE = """
import sys, tiny
if sys.argv[1:] == ["wait"]:
    try:
        print("waiting", flush=True)
        sys.stdin.read()
    except KeyboardInterrupt:
        sys.exit(130)
print("ran", tiny.__doc__, __file__)
"""


def real_uv():
    return shutil.which("uv", path=Path(sys.executable).parent) or pytest.skip("uv is not installed.")


def load(folder):
    spec = importlib.util.spec_from_file_location("start", folder / "start.py")
    module, before = importlib.util.module_from_spec(spec), sys.path[:]
    spec.loader.exec_module(module)
    sys.path[:] = before
    return module


def add_wheel(index, name, files):
    (index / name).mkdir()
    about = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    files = files | {f"{name}-1.dist-info/{file}": text for file, text in about.items()}
    record = f"{name}-1.dist-info/RECORD"
    with zipfile.ZipFile(index / name / f"{name}-1-py3-none-any.whl", "w") as wheel:
        for file, text in (files | {record: "".join(f"{one},,\n" for one in [*files, record])}).items():
            wheel.writestr(file, text)


class Mirror(SimpleHTTPRequestHandler):
    def send_head(self):
        return self.send_error(403) if self.path.startswith("/private") else super().send_head()

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    add_wheel(folder, "tiny", {"tiny/__init__.py": '"right"\ndef main(): print("script")'})
    forward = f"import subprocess, sys; sys.exit(subprocess.call([{real_uv()!r}, *sys.argv[1:]]))"
    add_wheel(folder, "uv", {"uv/__init__.py": "", "uv/__main__.py": forward})
    return folder


@pytest.fixture(scope="module")
def mirror(index):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=index)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def unpack(folder):
    for package in ("course", "shared"):
        (folder / package).mkdir(parents=True)
        (folder / package / "__init__.py").touch()
    (folder / "course" / "__main__.py").write_text(TINY_COURSE)
    (folder / "requirements.txt").write_text("tiny==1\n")
    shutil.copy(ROOT / "start.py", folder)
    return folder


def shell(folder, conf="no-index = true", **variables):
    """With no route to packages but those in `conf` and `variables`."""
    pip_conf = folder.parent / "pip.conf"
    pip_conf.write_text(f"[global]\nextra-index-url =\nfind-links =\nretries = 0\n{conf}\n")
    kept = {name: value for name, value in os.environ.items() if not re.match("(?i)PIP_|UV_|.*_proxy", name)}
    return kept | {"PIP_CONFIG_FILE": str(pip_conf), "UV_CACHE_DIR": str(folder.parent / "cache")} | variables


def start(folder, *arguments, **variables):
    env = shell(folder, *arguments, **variables)
    done = subprocess.run(
        [sys.executable, folder / "start.py"], env=env, capture_output=True, encoding="utf-8"
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def ran_in(folder):
    return f"ran right {folder / 'course' / '__main__.py'}\n"


def packages_of(folder):
    return next(folder.glob(".venv/[Ll]ib/**/site-packages"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory, mirror):
    """From a mirror that only pip.conf names, amid what other projects leave behind."""
    home = tmp_path_factory.mktemp("home")
    folder, old = unpack(home / "course"), home / "old"
    old.mkdir()
    for module in (old / "tiny.py", old / "pathlib.py", old / "pip.py", folder / "platform.py"):
        module.write_text("raise ImportError('the wrong one')")
    (home / "uv.toml").write_text("[pip]\nrequire-hashes = true")
    left_behind = {
        "PYTHONPATH": str(old),
        "PYTHONHOME": sys.base_prefix,
        "PYTHONOPTIMIZE": "2",
        "CONDA_PREFIX": str(old),
        "VIRTUAL_ENV": str(old),
        "UV_DEFAULT_INDEX": old.as_uri(),
        "UV_OFFLINE": "1",
        "UV_LINK_MODE": "hardlink",
        "PIP_TARGET": str(old),
    }
    conf = f"index-url = {old.as_uri()}\nuser = true\nquiet = 1\n[install]\nindex-url = {mirror}"
    said = start(folder, conf, **left_behind)
    assert said.endswith(ran_in(folder)), said
    return folder


@pytest.fixture
def moved(installed, tmp_path):
    return shutil.copytree(installed, tmp_path / "mi curso ñ", symlinks=True)


@thorough
def test_it_installs_from_pip_s_mirror_and_shares_no_file_with_the_cache(installed):
    assert (packages_of(installed) / "tiny" / "__init__.py").stat().st_nlink == 1
    assert start(installed) == ran_in(installed)


@thorough
def test_a_moved_folder_needs_no_network(installed, moved):
    assert start(moved) == ran_in(moved)
    script = Path(shutil.which("tiny", path=load(moved).PYTHON.parent))
    assert os.fsencode(installed) not in script.read_bytes()
    assert subprocess.check_output([script], text=True) == "script\n"


@thorough
def test_the_link_is_mended_and_never_written_through(moved, tmp_path):
    link, cached = packages_of(moved) / "_tool_calling_course.pth", tmp_path / "cached.pth"
    link.unlink()
    assert start(moved) == ran_in(moved)
    link.unlink()
    cached.write_text("elsewhere")
    link.hardlink_to(cached)
    assert start(moved) == ran_in(moved)
    assert cached.read_text() == "elsewhere"


@thorough
def test_on_a_mac_the_course_is_found_although_python_skips_the_link(moved, tmp_path):
    script = load(moved)
    script.MAC = True
    script.link_course(packages_of(moved))
    (packages_of(moved) / "_tool_calling_course.pth").unlink()
    python = partial(subprocess.check_output, cwd=tmp_path, encoding="utf-8")
    assert python([script.PYTHON, "-m", "course"]) == ran_in(moved)
    said = python([script.PYTHON, "-c", "import shared; print(shared.__file__)"])
    assert Path(said.strip()) == moved / "shared" / "__init__.py"


def lose_python(folder):
    load(folder).PYTHON.unlink()
    load(folder).PYTHON.symlink_to(folder / "uninstalled")


DAMAGE = {
    "a package's files": lambda folder: shutil.rmtree(packages_of(folder) / "tiny"),
    "a package's version": lambda folder: shutil.rmtree(packages_of(folder) / "tiny-1.dist-info"),
    "the installer": lambda folder: shutil.rmtree(packages_of(folder) / "uv"),
    "python removed": lose_python,
    "python upgraded": lambda folder: packages_of(folder).parent.rename(folder / ".venv/lib/python3.1"),
}


@thorough
@posix
@pytest.mark.parametrize("damage", DAMAGE)
def test_it_repairs_its_environment(moved, index, damage):
    DAMAGE[damage](moved)
    links = f"gone {index / 'uv'} {index / 'tiny'}"
    said = start(moved, PIP_FIND_LINKS=links)
    assert said.startswith("Repairing") and said.endswith(ran_in(moved)), said
    assert start(moved) == ran_in(moved)


@thorough
def test_a_wheels_folder_stands_in_for_every_index(moved, index, mirror):
    DAMAGE["a package's files"](moved)
    shutil.copytree(index / "tiny", moved / "wheels")
    assert start(moved, f"index-url = {mirror}/private").endswith(ran_in(moved))


@thorough
def test_a_failure_names_its_cause_and_is_tried_again(tmp_path, mirror):
    folder = unpack(tmp_path / "course")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = start(folder, f"index-url = http://127.0.0.1:{deaf.getsockname()[1]}")
    assert "cannot be reached" in said.splitlines()[-1]
    assert "refused you" in start(folder, f"index-url = {mirror}/private").splitlines()[-1]
    assert start(folder, "", PIP_INDEX_URL=mirror).endswith(ran_in(folder))
    (folder / "requirements.txt").write_text("tiny==2\n")
    assert "a package is missing" in start(folder, f"index-url = {mirror}").splitlines()[-1]


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("python: No module named ensurepip", "python3-venv"),
        ("Failed to download `a`\n  cause: No space left on\n device (os error 28)", "disk is full"),
        ("failed to remove file `a.pyd`: Access is denied. (os error 5)", "locked"),
        ("Failed to fetch: invalid peer certificate: UnknownIssuer", "PIP_CERT"),
        ("No solution found\n  cause: Because caio==1.0.1 has no usable wheels", "no build for this system"),
        ("Something new", "lines above"),
    ],
)
def test_the_network_is_not_blamed_for_everything(said, cause):
    assert cause in load(ROOT).explain(said).splitlines()[-1]


@pytest.mark.parametrize(
    ("system", "libc", "version", "needs"),
    [
        ("win-arm64", ("", ""), (3, 13), "installer marked 64-bit"),
        ("win32", ("", ""), (3, 13), "installer marked 64-bit"),
        ("linux-x86_64", ("musl", "1"), (3, 13), "glibc 2.28"),
        ("linux-x86_64", ("glibc", "2.17"), (3, 13), "glibc 2.28"),
        ("linux-armv7l", ("glibc", "2.36"), (3, 13), "64-bit Linux"),
        ("win-amd64", ("", ""), (3, 16), "Python 3.11 to 3.15"),
    ],
)
def test_a_platform_that_cannot_work_is_told_before_anything_is_made(
    tmp_path, monkeypatch, system, libc, version, needs
):
    script = load(unpack(tmp_path))
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=needs):
        patch.setattr(script.sysconfig, "get_platform", lambda: system)
        patch.setattr(script.platform, "libc_ver", lambda: libc)
        patch.setattr(sys, "version_info", version)
        script.set_up()
    assert not script.VENV.exists()


@posix
def test_a_folder_that_is_too_deep_is_told_before_anything_is_made(tmp_path):
    room = os.pathconf(tmp_path, "PC_PATH_MAX") - 1 - load(ROOT).LONGEST_PATH
    deep = tmp_path
    while len(str(deep)) < room - 200:
        deep /= "d" * 150
    fits = deep / ("d" * (room - len(str(deep)) - 1))
    assert load(unpack(fits)).obstacle() == ""
    too_deep = unpack(Path(f"{fits}d"))
    assert "a shorter path" in start(too_deep)
    assert not (too_deep / ".venv").exists()


@thorough
def test_no_locked_file_has_a_longer_path_than_start_py_allows_for():
    def plain(name):
        return re.sub(r"[-_.]+", "-", name).lower()

    locked = {plain(re.match(r"[\w.-]+", line)[0]) for line in LOCK}
    longest = max(
        len(os.path.normpath(f"/.venv/Lib/site-packages/{file}"))
        for package in distributions()
        if plain(package.name) in locked
        for file in package.files
        if file.suffix != ".pyc"
    )
    assert longest <= load(ROOT).LONGEST_PATH


@thorough
@posix
@pytest.mark.parametrize("as_on_windows", [False, True])
def test_ctrl_c_in_a_command_shows_no_traceback(installed, as_on_windows):
    program = f"import start; start.WINDOWS = {as_on_windows}; start.main()"
    assert interrupted([sys.executable, "-c", program, "wait"], installed, "waiting") == (130, "")


@posix
def test_ctrl_c_in_the_set_up_shows_no_traceback(tmp_path):
    folder = unpack(tmp_path / "course")
    _status, said = interrupted([sys.executable, "-u", "start.py"], folder, "Setting up")
    assert said == "The set-up was stopped. Run this again to finish it.\n"
    assert not (folder / ".venv" / "installed.txt").exists()


def interrupted(command, folder, cue):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # A job in the background inherits deafness to Ctrl-C.
    hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, cwd=folder, env=shell(folder), text=True, process_group=0, preexec_fn=hear, **pipes
    ) as process:
        assert process.stdout.readline().startswith(cue)
        os.killpg(process.pid, signal.SIGINT)
        return process.wait(), process.stderr.read()


def test_an_old_python_can_read_the_script():
    ast.parse((ROOT / "start.py").read_text(), feature_version=(3, 5))


@thorough
@pytest.mark.parametrize("python", ["OLDEST", "NEWEST"])
@pytest.mark.parametrize(
    "system",
    [
        "x86_64-pc-windows-msvc",
        "x86_64-apple-darwin",
        "aarch64-apple-darwin",
        "x86_64-manylinux_2_28",
        "aarch64-manylinux_2_28",
    ],
)
def test_the_lock_and_the_local_model_resolve_to_wheels(system, python):
    version = ".".join(map(str, getattr(load(ROOT), python)))
    command = [
        real_uv(),
        "pip",
        "compile",
        "--no-python-downloads",
        "--no-deps",
        "--only-binary",
        ":all:",
        "-",
    ]
    done = subprocess.run(
        [*command, "--python-platform", system, "--python-version", version],
        input="\n".join([*LOCK, *engine.ENGINE, *engine.CONVERTER]),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr

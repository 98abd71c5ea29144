"""Confines this process, for good, to one scratch folder. Linux only: Landlock for files, seccomp for the rest.

On a disposable machine with no Landlock, a user id of its own and the files' modes stand in for it.
"""

import contextlib
import ctypes
import errno
import fcntl
import itertools
import os
import resource
import socket
import sys
import sysconfig
import tempfile
import zoneinfo
from functools import cache
from pathlib import Path

import pyseccomp
from py_landlock import AccessFs, Landlock, LandlockError, get_abi_version

from course.running.jobs import FILE_BYTES, MEMORY_BYTES, NOTEBOOK_SECONDS
from shared.settings import PACKAGE

OLDEST_ABI = 3  # The first that stops `truncate`.
SIGNAL_SCOPE_ABI = 6
FIRST_USER = 20000  # Above any account, and among the 65,536 ids that a rootless container has.
SYSTEM = (
    "/bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/share/ca-certificates "
    "/etc/ld.so.cache /etc/localtime /etc/mime.types /etc/ssl/certs /etc/ssl/openssl.cnf /dev/urandom /dev/zero"
)
REFUSED = (
    "socket connect bind io_uring_setup ptrace process_vm_readv process_vm_writev pidfd_getfd bpf unshare setns "
    "perf_event_open userfaultfd keyctl add_key request_key memfd_create shmget shmat shmctl semget semop "
    "semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink setpriority ioprio_set sched_setaffinity "
    "sched_setscheduler sched_setparam sched_setattr inotify_add_watch fanotify_mark syslog fallocate"
)
# These report success and do nothing, so that `shutil.copy` still works and no child leaves the process group.
IGNORED = (
    "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat setxattr lsetxattr "
    "fsetxattr removexattr lremovexattr fremovexattr setsid setpgid "
    "fsync fdatasync sync syncfs"  # Nothing in a scratch folder is worth waiting on the disk for.
)
IGNORED_BY_NUMBER = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466, "file_setattr": 469}
SET_FILE_FLAGS = (0x40086602, 0x401C5820)
SET_SIGNAL_OWNER = {"fcntl": (8, 15), "ioctl": (0x8901, 0x8902)}
DENY = pyseccomp.ERRNO(errno.EPERM)


@cache
def readable() -> list[Path]:
    """The interpreter and the packages. Never `sys.path`, which may hold the checkout and its `.env`."""
    python = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts")]
    python += [f"{sys.prefix}/pyvenv.cfg", os.path.realpath(sys.executable)]
    libraries = Path(sys.base_prefix, "lib").glob("*.so*") if sys.base_prefix != "/usr" else []
    paths = [
        *map(Path, [*SYSTEM.split(), *python, *zoneinfo.TZPATH]),
        *libraries,
        PACKAGE,
        Path(__file__).parents[1],
    ]
    return sorted({path.resolve() for path in paths if path.exists()})


def _argument_is(index: int, value: int) -> pyseccomp.Arg:
    return pyseccomp.Arg(index, pyseccomp.MASKED_EQ, 0xFFFFFFFF, value)


@cache
def syscall_rules() -> pyseccomp.SyscallFilter:
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in REFUSED.split():
        rules.add_rule(DENY, name)
    for call in [*IGNORED.split(), *IGNORED_BY_NUMBER.values()]:
        rules.add_rule(pyseccomp.ERRNO(0), call)
    # asyncio needs a stream pair. A datagram pair could write to any Unix socket.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        rules.add_rule(DENY, "socketpair", pyseccomp.Arg(1, pyseccomp.MASKED_EQ, 0xF, kind))
    rules.add_rule(DENY, "prlimit64", pyseccomp.Arg(0, pyseccomp.NE, 0))
    for request in SET_FILE_FLAGS:
        rules.add_rule(DENY, "ioctl", _argument_is(1, request))
    return rules


def _forbid_signals(rules: pyseccomp.SyscallFilter) -> None:
    for name in ("kill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"):
        rules.add_rule(DENY, name, pyseccomp.Arg(0, pyseccomp.NE, os.getpid()))
    for name in ("tkill", "pidfd_send_signal"):
        rules.add_rule(DENY, name)
    for name, requests in SET_SIGNAL_OWNER.items():
        for request in requests:
            rules.add_rule(DENY, name, _argument_is(1, request))


def _drop_capabilities() -> None:
    """An instructor who is root must not hand root's powers to a notebook."""
    header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, none):
        raise OSError(ctypes.get_errno(), "capabilities could not be dropped")


def landlock_abi() -> int:
    """0 if there is none."""
    try:
        return get_abi_version()
    except LandlockError:
        return 0


def _apply_landlock(scratch: Path) -> str:
    abi = landlock_abi()
    if abi < OLDEST_ABI:
        raise OSError(f"this kernel lacks Landlock {OLDEST_ABI}, which came with Linux 6.2")
    files = Landlock(strict=True)
    for path in readable():
        listing = AccessFs.READ_DIR if path.is_dir() else AccessFs(0)
        files.add_path_rule(path, access=AccessFs.READ_FILE | AccessFs.EXECUTE | listing)
    files.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE)
    files.allow_read_write(scratch).add_path_rule(scratch, access=AccessFs.REFER).apply()
    if abi < SIGNAL_SCOPE_ABI:
        _forbid_signals(syscall_rules())
    return f"Landlock (ABI {abi})"


def _claim_a_user(folder: Path) -> int:
    """An id is taken for as long as one of the folders beside this one has it as its group."""
    lock = os.open(folder.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        taken = set()
        for other in folder.parent.iterdir():
            with contextlib.suppress(FileNotFoundError):
                taken.add(other.stat().st_gid)
        user = next(number for number in itertools.count(FIRST_USER) if number not in taken)
        os.chown(folder, 0, user)
        return user
    finally:
        os.close(lock)


def _become_a_new_user(scratch: Path) -> str:
    user = _claim_a_user(scratch.parent)
    scratch.parent.chmod(0o710)
    os.chown(scratch, user, user)
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)
    if {*os.getresuid(), *os.getresgid(), *os.getgroups()} != {user}:
        raise OSError("a new user id was accepted but did not take hold")
    for path in readable():
        if not os.access(path, os.R_OK):  # Right answers would fail.
            raise OSError(f"only root can read {path}")
    return "a user id for each notebook, file modes"


def confine(scratch: Path, own_user: bool) -> str:
    """Returns a description of what is now enforced. Raises if any of it cannot be."""
    limits = {
        resource.RLIMIT_DATA: MEMORY_BYTES,
        resource.RLIMIT_FSIZE: FILE_BYTES,
        resource.RLIMIT_CPU: NOTEBOOK_SECONDS,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        resource.setrlimit(kind, (most, most))
    files = _become_a_new_user(scratch) if own_user else _apply_landlock(scratch)
    syscall_rules().load()
    _drop_capabilities()

    for attempt in (
        lambda: os.listdir(scratch.parent),
        lambda: os.listdir(scratch.parents[1]),
        lambda: tempfile.TemporaryFile(dir="/tmp"),  # noqa: SIM115
        socket.socket,
        lambda: os.kill(os.getppid(), 0),
    ):
        try:
            attempt()
        except OSError:
            continue
        raise OSError("a rule was accepted but did not take hold")
    return f"{files} and seccomp"

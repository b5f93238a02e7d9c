"""What the tests and benchmarks of the pause share."""

import ctypes
import errno
import platform
import re
import struct
from pathlib import Path

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[platform.machine()]
IOCTL = {"x86_64": 16, "aarch64": 29}[platform.machine()]
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2


def forbid_perf_events() -> None:
    """A preexec_fn that refuses perf_event_open(), as Docker does by default."""
    _refuse(PERF_EVENT_OPEN, errno.EPERM)


def forbid_page_scans() -> None:
    """A preexec_fn that refuses ioctl(), as a kernel without PAGEMAP_SCAN does."""
    _refuse(IOCTL, errno.ENOTTY)


def _refuse(call: int, error: int) -> None:
    load, jump_if_equal, give, refuse, allow = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000
    steps = [
        (load, 0, 0, 0),
        (jump_if_equal, 0, 1, call),
        (give, 0, 0, refuse | error),
        (give, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert prctl(PR_SET_SECCOMP, ctypes.c_ulong(SECCOMP_MODE_FILTER), program) == 0


def context_switches(pid: int) -> dict[str, list[str]]:
    """By thread. They stay the same only while no thread is woken."""
    return {
        path.parent.name: re.findall(r"ctxt_switches:\s(\d+)", path.read_text())
        for path in Path(f"/proc/{pid}/task").glob("*/status")
    }


def is_traced(pid: int) -> bool:
    """Whether any thread is; one that sleeps may be left alone."""
    paths = Path(f"/proc/{pid}/task").glob("*/status")
    return any("TracerPid:\t0\n" not in path.read_text() for path in paths)


def memory_kilobytes(pid: int) -> dict[str, int]:
    """Rss, Private_Dirty and the like."""
    text = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return {name: int(size) for name, size in re.findall(r"(\w+):\s+(\d+) kB", text)}

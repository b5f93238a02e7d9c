"""Fixture programs as obhead meets them: a live process, a kernel core or a gcore file."""

import ctypes
import json
import os
import platform
import re
import resource
import select
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.cores import offset_in_core
from harness.interpreters import Interpreter
from harness.places import FIXTURES, UnavailableError
from harness.runners import TIMEOUT_SECONDS, Environment, obhead, obhead_error, obhead_json, run

KINDS = ("live", "core", "gcore")
PROGRAMS = FIXTURES / "programs"

# Free-threaded builds reserve a gigabyte, all of which gcore would write out.
SMALL_RESERVE = {"MIMALLOC_ARENA_RESERVE": "64MiB"}

READ_CALL = {"x86_64": "0", "aarch64": "63"}[platform.machine()]
PR_SET_PDEATHSIG = 1
PR_SET_PTRACER = 0x59616D61
_prctl = ctypes.CDLL(None).prctl


@dataclass
class Target:
    """str() of it is the TARGET argument."""

    interpreter: Interpreter
    kind: str
    pid: int
    answers: Any
    path: Path | None = None

    def __str__(self) -> str:
        return str(self.path or self.pid)

    def read(self, address: int, size: int) -> bytes:
        """Without obhead's help."""
        with open(self.path or f"/proc/{self.pid}/mem", "rb", buffering=0) as file:
            file.seek(offset_in_core(self.path, address) if self.path else address)
            return file.read(size)

    def word(self, address: int, size: int = 8) -> int:
        return int.from_bytes(self.read(address, size), sys.byteorder)

    def text(self, command: str, *arguments: object, **options: Any) -> str:
        return obhead(command, self, *arguments, **options).stdout

    def json(self, command: str, *arguments: object, **options: Any) -> Any:
        return obhead_json(command, self, *arguments, **options)

    def error(self, command: str, *arguments: object, **options: Any) -> str:
        return obhead_error(command, self, *arguments, **options)


def program_environment(interpreter: Interpreter, folder: Path) -> dict[str, str]:
    """What a fixture program needs, also when GDB or a host program is the one to start it."""
    return {
        **interpreter.environment,
        "PYTHONPATH": f"{PROGRAMS}:{folder}",
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONNOUSERSITE": "1",
        "MALLOC_PERTURB_": "0",  # Meson sets it at random.
    }


def _prepare_child() -> None:
    _prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    # Under Yama, this lets the parent's other children, obhead and GDB, attach.
    _prctl(PR_SET_PTRACER, ctypes.c_ulong(os.getppid()))
    _, most = resource.getrlimit(resource.RLIMIT_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (most, most))


def _require_kernel_cores() -> None:
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    if pattern.startswith(("|", "@")) or "/" in pattern:
        raise UnavailableError(
            f"kernel cores go to {pattern!r}; run `sysctl kernel.core_pattern=core` to test them"
        )
    if resource.getrlimit(resource.RLIMIT_CORE)[1] == 0:
        raise UnavailableError("kernel cores are forbidden; raise `ulimit -Hc` to test them")


class Process(Target):
    """A fixture program that has handed over its answers. It runs in a folder of its own."""

    def __init__(
        self,
        interpreter: Interpreter,
        folder: Path,
        program: str | Path,
        *arguments: object,
        extensions: Sequence[str] = (),
        environment: Environment | None = None,
        launcher: Sequence[str] = (),
    ) -> None:
        for name in extensions:
            interpreter.build_extension(name, folder)
        script = program if isinstance(program, Path) else PROGRAMS / f"{program}.py"
        self.folder = folder
        self.child = subprocess.Popen(
            [*launcher, interpreter.executable, script, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env={**os.environ, **program_environment(interpreter, folder), **(environment or {})},
            preexec_fn=_prepare_child,  # noqa: PLW1509 (it takes no lock)
        )
        super().__init__(interpreter, "live", self.child.pid, None)
        try:
            self._receive()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _receive(self) -> None:
        assert self.child.stdout
        assert select.select([self.child.stdout], [], [], TIMEOUT_SECONDS)[0], "no answers in time"
        line = self.child.stdout.readline()
        assert line, f"{self.child.args!r} ended with status {self.child.wait()}"
        message = json.loads(line)
        self.answers = message["answers"]
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while message["sleepers"] and not self._is_asleep(message["sleepers"]):
            assert time.monotonic() < deadline, "the program never went to sleep"
            time.sleep(0.001)

    def _is_asleep(self, sleepers: str) -> bool:
        """Only then has it stopped changing. The file gives a call's number, then its arguments."""
        if Path(f"/proc/{self.pid}/syscall").read_text().split()[:2] != [READ_CALL, "0x0"]:
            return False
        if sleepers == "main":
            return True
        # Two equal looks show one moment, so no thread was about to be handed the GIL.
        look = self._scheduling()
        return all(state == b"S" for state, *_ in look) and look == self._scheduling()

    def _scheduling(self) -> list[list[bytes]]:
        """Each thread's state, and how often it has left the processor."""
        threads = []
        for path in Path(f"/proc/{self.pid}/task").glob("*/status"):
            with suppress(FileNotFoundError, ProcessLookupError):
                threads.append(re.findall(rb"(?:State|ctxt_switches):\s(\w+)", path.read_bytes()))
        return threads

    def _wake(self) -> None:
        assert self.child.stdin
        self.child.stdin.write(b"\n")
        self.child.stdin.flush()

    def resume(self) -> Any:
        """Lets it run to its next pause, and gives the answers from there."""
        self._wake()
        self._receive()
        return self.answers

    def status(self) -> dict[str, str]:
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}

    def gcore(self, name: str = "gcore") -> Target:
        """Leaves it running."""
        path = self.folder / name
        quick = ["-batch", "-nx", "--readnever", "-iex", "set auto-load off"]
        run(["gdb", *quick, "-p", self.pid, "-ex", f"gcore {name}"], cwd=self.folder)
        return Target(self.interpreter, "gcore", self.pid, self.answers, path)

    def core(self, *, crashes: bool = False) -> Target:
        """Ends it: with SIGABRT, or by resuming a program that then crashes by itself."""
        _require_kernel_cores()
        before = set(self.folder.iterdir())
        if crashes:
            self._wake()
        else:
            self.child.send_signal(signal.SIGABRT)
        self.child.wait(TIMEOUT_SECONDS)
        written = set(self.folder.iterdir()) - before
        assert len(written) == 1, f"expected a core, but found {written or 'nothing'}"
        return Target(self.interpreter, "core", self.pid, self.answers, written.pop())

    def close(self) -> None:
        with self.child:
            self.child.kill()


def make_target(
    kind: str, interpreter: Interpreter, folder: Path, *program: Any, **options: Any
) -> Target:
    """The rest is as for Process. A live target is the caller's to close."""
    if kind == "gcore":
        options["environment"] = {**SMALL_RESERVE, **options.get("environment", {})}
    process = Process(interpreter, folder, *program, **options)
    if kind == "live":
        return process
    with process:
        return process.core() if kind == "core" else process.gcore()

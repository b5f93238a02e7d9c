"""Runs obhead and GDB, and checks how they ended."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Container, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from harness.needs import require_programs
from harness.places import OBHEAD

TIMEOUT_SECONDS = 120
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|: runtime error: ")

Result = subprocess.CompletedProcess[str]
Environment = Mapping[str, str]


def isolate(cache_folder: Path) -> None:
    """Keeps the user's settings, cache and debuginfod servers from all that this process starts."""
    for name in list(os.environ):
        if name.startswith(("DEBUGINFOD_", "PYTHON", "LC_")) or name in ("NO_COLOR", "COLUMNS"):
            del os.environ[name]
    os.environ.update(
        XDG_CACHE_HOME=str(cache_folder),
        LANG="C.UTF-8",
        # Watching dynamic thread-local storage can crash the leak check of GCC 12 at exit.
        ASAN_OPTIONS="detect_leaks=1:exitcode=99:allocator_may_return_null=1"
        ":intercept_tls_get_addr=0",
        UBSAN_OPTIONS="halt_on_error=1:print_stacktrace=1:exitcode=99",
    )


def run(
    command: Sequence[object],
    *,
    status: int | Container[int] = 0,
    environment: Environment | None = None,
    **options: Any,
) -> Result:
    """Output must be UTF-8 unless --raw asks for bytes. A carriage return stays one."""
    words = [os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in command]
    if "/" not in words[0]:
        require_programs(words[0])
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("timeout", TIMEOUT_SECONDS)
    options["env"] = {**os.environ, **(environment or {})}
    done = subprocess.run(words, capture_output=True, check=False, **options)
    output = done.stdout.decode(errors="surrogateescape" if "--raw" in words else "strict")
    result = Result(words, done.returncode, output, done.stderr.decode())
    story = f"{shlex.join(words)}\n{result.stdout[-2000:]}{result.stderr[-6000:]}"
    if SANITIZER_REPORT.search(result.stderr):
        raise AssertionError(f"sanitizer report from {story}")
    if result.returncode not in ([status] if isinstance(status, int) else status):
        raise AssertionError(f"exit status {result.returncode}, not {status}, from {story}")
    return result


def obhead(*arguments: object, **options: Any) -> Result:
    """The options are those of run()."""
    return run([OBHEAD, *arguments], **options)


def obhead_json(*arguments: object, **options: Any) -> Any:
    answer = json.loads(obhead(*arguments, "--json", **options).stdout)
    assert answer["schema"] == 1
    return answer


def obhead_error(*arguments: object, **options: Any) -> str:
    """The message of a run that must give no answer."""
    result = obhead(*arguments, status=2, **options)
    assert not result.stdout, f"output beside an error: {result.stdout}"
    assert result.stderr.strip(), "an error without a message"
    return result.stderr


def _sanitizer_starter() -> Path:
    """Debian's GDB deadlocks if ASan starts by itself, inside a library's call of newlocale()."""
    library = Path(tempfile.mkdtemp(dir=Path(os.environ["XDG_CACHE_HOME"]).parent), "starter.so")
    code = b"void __asan_init(); __attribute__((constructor)) static void f() {__asan_init();}"
    run(["cc", "-shared", "-fPIC", "-Wl,-z,initfirst", "-xc", "-", "-o", library], input=code)
    return library


@cache
def sanitizer_environment() -> dict[str, str]:
    """What a program that was built without sanitizers needs in order to load this build."""
    found = re.search(r"=> (\S+/libasan\S+)", run(["ldd", OBHEAD]).stdout)
    if not found:
        return {}
    # ASan must find the C++ runtime when it starts, and the host's own leaks are not ours.
    return {
        "LD_PRELOAD": f"{found[1]} libstdc++.so.6 {_sanitizer_starter()}",
        "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0:alloc_dealloc_mismatch=0",
    }


def gdb(
    *arguments: object,
    program: Path | str = "gdb",
    environment: Environment | None = None,
    **options: Any,
) -> Result:
    """GDB in batch mode, without the user's settings, able to load a sanitized library."""
    return run(
        [program, "-batch", "-nx", "-iex", "unset environment LD_PRELOAD", *arguments],
        environment={**sanitizer_environment(), **(environment or {})},
        **options,
    )

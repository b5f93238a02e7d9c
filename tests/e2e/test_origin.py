"""`info` gives the command line, and when a core was taken."""

import os
import shlex
import time
from datetime import datetime

import pytest

from harness.runners import obhead, obhead_json

pytestmark = pytest.mark.interpreters("default")

PROGRAM = """
import ctypes, os, sys, fixture

os.environ["ADDED"] = "1"
del os.environ["PYTHONHASHSEED"]
if sys.argv[1] == "retitle":
    fields = open("/proc/self/stat").read().rpartition(")")[2].split()
    start, end = int(fields[45]), int(fields[46])
    ctypes.memmove(start, b"shop: worker [2]".ljust(end - start, b"\\0"), end - start)
fixture.pause()
"""


@pytest.mark.parametrize("mode", ["keep", "retitle"])
def test_command_line_and_time_of_each_kind_of_target(start, interpreter, tmp_path, mode):
    script = tmp_path / "program.py"
    script.write_text(PROGRAM)
    process = start(interpreter, script, mode, "two words", "", "it's", "x" * 200)
    words = list(map(str, process.child.args)) if mode == "keep" else ["shop: worker [2]"]
    live = process.json("info")
    assert (live["command_line"], live["taken_at"], live["taken_at_source"]) == (words, None, None)
    shown = process.text("info").split("Command")[1].splitlines()[0].strip()
    assert (shlex.split(shown) if mode == "keep" else [shown]) == words

    began = time.time()
    snapshot = tmp_path / "snapshot"
    process.text("snapshot", "-o", snapshot)
    os.utime(snapshot, (1e9, 1e9))
    for file, source in (
        (snapshot, "snapshot"),
        (process.gcore(), "file-time"),
        (core := process.core(), "file-time"),
    ):
        answer = obhead_json("info", file)
        assert (answer["command_line"], answer["taken_at_source"]) == (words, source)
        assert began - 2 < datetime.fromisoformat(answer["taken_at"]).timestamp() <= time.time()

    named = core.path.rename(tmp_path / f"core.python3\\x2e12.1000.{'ab' * 16}.77.1700000000000000")
    assert "2023-11-14 22:13:20 UTC (from the name" in obhead("info", named).stdout

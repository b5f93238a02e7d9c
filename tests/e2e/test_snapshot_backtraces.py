"""GDB unwinds a snapshot's sleeping threads, whose frame pointers no stop has given."""

import re

import pytest

from harness.runners import gdb


@pytest.mark.interpreters("3.15")
def test_backtraces_equal_those_of_the_process(interpreter, start, tmp_path):
    def frames(*target):
        output = gdb("-iex", "set auto-load off", "-ex", "thread apply all bt", *target).stdout
        return re.findall(r"^#\d+ +(0x\w+) in ", output.partition("\nThread ")[2], re.M)

    process = start(interpreter, "situations", "threads")
    process.text("snapshot", "-o", tmp_path / "snapshot")
    saved = frames(interpreter.executable, tmp_path / "snapshot")
    assert len(saved) > 20
    assert saved == frames("-p", process.pid)

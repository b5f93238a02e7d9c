"""A process with more threads than obhead has descriptors, or can stop in a moment."""

import re
import resource

import pytest

from harness.pauses import context_switches
from harness.runners import gdb


@pytest.mark.interpreters("default")
def test_threads_outnumber_descriptors(interpreter, start):
    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    process = start(interpreter, "idle_pool", 100)
    assert len(process.json("stack", preexec_fn=limit_descriptors)["threads"]) == process.answers
    assert process.json("heap", preexec_fn=limit_descriptors)["complete"]


@pytest.mark.interpreters("default")
def test_slow_round_over_the_threads_is_not_started_over(interpreter, start, tmp_path):
    process = start(interpreter, "idle_pool", 3000)

    def switches_of_last_idle_thread():
        """It sleeps once in each stop, and once more in its call afterwards."""
        before = context_switches(process.pid)
        thread = list(before)[-2]
        process.text("snapshot", "-o", tmp_path / "snapshot")
        return int(context_switches(process.pid)[thread][0]) - int(before[thread][0])

    # A busy machine can keep a thread from stopping in time, which rightly costs another try.
    assert any(switches_of_last_idle_thread() in (1, 2) for _ in range(5))


@pytest.mark.interpreters("3.15")
def test_gdb_finds_each_thread_of_a_snapshot_once(interpreter, start, tmp_path):
    process = start(interpreter, "idle_pool", 3)
    process.text("snapshot", "-o", tmp_path / "snapshot")
    output = gdb("-iex", "set auto-load off", interpreter.executable, tmp_path / "snapshot").stdout
    assert re.findall(r"\[New LWP (\d+)\]", output) == list(context_switches(process.pid))

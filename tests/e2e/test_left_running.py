"""However obhead ends, the process that it read runs on."""

import os
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness.pauses import context_switches, is_traced
from harness.places import OBHEAD


def assert_runs_to_its_end(process):
    assert process.status()["TracerPid"] == "0"
    process.child.stdin.close()
    assert process.child.wait(timeout=20) == 0


@pytest.mark.interpreters("2.7", "debian", "3.14t")
def test_after_answers_and_errors(interpreter, start):
    process = start(interpreter, "awkward")
    for command in ("print", "header", "attrs"):
        process.text(command, "__main__.node")
        process.error(command, "__main__.node.computed")
    assert_runs_to_its_end(process)


def assert_every_thread_runs(process):
    deadline = time.monotonic() + 20
    # The kernel lets go of a thread that never stopped a moment after the tracer has ended.
    while is_traced(process.pid):
        assert time.monotonic() < deadline, "the process is still traced"
    before = context_switches(process.pid)
    assert len(before) == 2
    while any(context_switches(process.pid)[thread] == before[thread] for thread in before):
        assert time.monotonic() < deadline, "a thread does not run on"
        process.resume()


def has_stopped_thread(pid):
    paths = Path(f"/proc/{pid}/task").glob("*/status")
    return any("(tracing stop)" in path.read_text() for path in paths)


def wait_for_pause(reader, pid):
    """False if obhead's output or end comes first."""
    while not has_stopped_thread(pid):
        if select.select([reader.stdout], [], [], 0)[0]:
            return False
    return True


def stop_during_pause(reader, pid):
    """Stops obhead, so that its pause cannot end before the signal comes. False if it was late."""
    if not wait_for_pause(reader, pid):
        return False
    os.kill(reader.pid, signal.SIGSTOP)
    os.waitid(os.P_PID, reader.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    return has_stopped_thread(pid)


@pytest.mark.interpreters("default")
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_after_being_cut_off(interpreter, start, ending):
    process = start(interpreter, "heartbeat", "rows", 300_000)
    command = [OBHEAD, "heap", str(process)]
    for _ in range(100):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
            is_paused = stop_during_pause(reader, process.pid)
            reader.send_signal(ending)
            reader.send_signal(signal.SIGCONT)
        if is_paused:
            break
    assert is_paused
    assert reader.returncode == -ending
    assert_every_thread_runs(process)


@pytest.mark.interpreters("default")
def test_while_obhead_is_suspended(interpreter, start):
    process = start(interpreter, "heartbeat", "rows", 300_000)
    command = [OBHEAD, "print", str(process), "__main__.held", "--full"]
    for _ in range(100):
        # Nobody reads the pipe, so obhead cannot end before the signal.
        with subprocess.Popen(command, stdout=subprocess.PIPE, process_group=0) as reader:
            try:
                if wait_for_pause(reader, process.pid):
                    reader.send_signal(signal.SIGTSTP)
                    assert os.WIFSTOPPED(os.waitpid(reader.pid, os.WUNTRACED)[1])
                    assert_every_thread_runs(process)
                    return
            finally:
                reader.kill()
    pytest.fail("no pause was seen")


@pytest.mark.interpreters("default")
def test_while_the_output_is_not_read(interpreter, start):
    process = start(interpreter, "heartbeat", "rows", 300_000)
    command = [OBHEAD, "print", str(process), "__main__.held", "--full"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
        # The rest is more than a pipe holds, so obhead cannot finish.
        assert reader.stdout.read(4) == b"[(0,"
        assert_every_thread_runs(process)
        assert reader.poll() is None
        reader.stdout.close()
        assert reader.wait(timeout=20) != 0
    assert_every_thread_runs(process)

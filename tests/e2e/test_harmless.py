"""A process that is read loses no data, gains no memory, and is not woken if it sleeps."""

import ctypes
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import questions
from harness.pauses import context_switches, forbid_perf_events, memory_kilobytes
from harness.places import OBHEAD
from harness.runners import obhead, obhead_json, run
from harness.situations import assert_reads_parcel

PTRACE_SEIZE, PTRACE_INTERRUPT = 0x4206, 0x4207
WHOLE_RESULTS = {"write": 1000000, "send": 1000000, "recv": 1, "recv all": 2, "epoll": 1}

one = pytest.mark.interpreters("default")
with_and_without_perf = pytest.mark.parametrize(
    "options", [{}, {"preexec_fn": forbid_perf_events}], ids=["perf", "no-perf"]
)


def ask_everything(pid, about, folder):
    statuses = []
    for command in (command for command in questions.commands() if command.reads_cores):
        words = command.fullest_question(about, NEW=pid, FILE=folder / "out")
        statuses.append(obhead(command.name, pid, *words, status=(0, 2)).returncode)
    # A few ask for a class or an attribute that this program lacks.
    assert statuses.count(0) > 10
    obhead("snapshot", pid, "-o", folder / "out")


@pytest.mark.interpreters("2.7", "3.12")
@with_and_without_perf
@pytest.mark.parametrize("mode", ["asleep", "busy", "restless"])
def test_blocked_calls_do_all_their_work(interpreter, start, tmp_path, mode, options):
    process = start(interpreter, "blocked_calls", mode)
    for words in (["info"], ["stack"], ["heap"], ["snapshot", "-o", tmp_path / "snapshot"]):
        assert not obhead(words[0], process, *words[1:], **options).stderr
    assert process.resume() == WHOLE_RESULTS


@one
@pytest.mark.parametrize("runs", [50, pytest.param(1000, marks=pytest.mark.long)])
def test_writer_that_also_computes_loses_nothing(interpreter, start, runs):
    process = start(interpreter, "slow_writes")
    for _ in range(runs):
        assert "warning" not in process.json("stack")
    counts = process.resume()
    assert counts["writes"] > 0
    assert counts["lost_bytes"] == 0


@one
@pytest.mark.long
def test_every_short_write_is_reported_without_perf(interpreter, start):
    process = start(interpreter, "slow_writes")
    answers = [process.json("info", preexec_fn=forbid_perf_events) for _ in range(1000)]
    assert sum("warning" in answer for answer in answers) == process.resume()["short_writes"]


def message_under_ignored_signals(process):
    """What obhead says in the first run during which the program's write returns."""
    command = [OBHEAD, "heap", str(process)]
    written = process.folder / "written"
    for _ in range(200):
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as reader:
            while reader.poll() is None:
                process.child.send_signal(signal.SIGCHLD)
            message = reader.stderr.read().decode()
        if message or written.exists():
            break
    while message and not written.exists():
        time.sleep(0.01)
    return message


@one
def test_write_that_a_pause_ends_early_is_reported(interpreter, start):
    """While the main thread is stopped, the kernel gives its signals to another thread."""
    process = start(interpreter, "signals_for_a_writer")
    assert f"system call of thread {process.answers} " in message_under_ignored_signals(process)


@one
@pytest.mark.parametrize("call", ["writev", "sendmsg"])
def test_vector_write_that_a_pause_ends_early_is_reported(interpreter, start, call):
    """A thread that is attached to is woken even by a signal that it ignores."""
    process = start(interpreter, "vector_writes", call)
    assert f"system call of thread {process.pid} " in message_under_ignored_signals(process)


@one
def test_sleeping_process_is_never_woken(interpreter, start, tmp_path):
    process = start(interpreter, "situations", "threads")
    before = context_switches(process.pid)
    ask_everything(process.pid, "__main__.parcel", tmp_path)
    assert process.json("snapshot", "-o", tmp_path / "out")["pause_microseconds"] == 0
    assert context_switches(process.pid) == before


@one
@pytest.mark.parametrize("stopped", [False, True])
def test_process_that_another_tracer_has(interpreter, start, stopped):
    process = start(interpreter, "situations")
    ptrace = ctypes.CDLL(None).ptrace
    assert ptrace(PTRACE_SEIZE, process.pid, None, None) == 0
    if stopped:
        assert ptrace(PTRACE_INTERRUPT, process.pid, None, None) == 0
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    assert_reads_parcel(process, process.answers)
    assert process.json("find", "Parcel")["complete"]


@one
@with_and_without_perf
def test_several_obheads_at_once(interpreter, start, options):
    process = start(interpreter, "blocked_calls", "busy")
    with ThreadPoolExecutor(4) as pool:
        asked = ["heap", "stack"] * 8
        answers = list(pool.map(lambda name: obhead_json(name, process, **options), asked))
    assert all(answer["complete"] for answer in answers)
    assert process.resume() == WHOLE_RESULTS


@one
def test_forked_worker_keeps_sharing_its_memory(interpreter, start, tmp_path):
    master = start(interpreter, "forked_worker")
    worker = master.answers
    before = [memory_kilobytes(pid) for pid in (worker, master.pid)]
    assert before[0]["Shared_Dirty"] > 50_000
    for pid in (worker, master.pid):
        ask_everything(pid, "__main__.rows", tmp_path)
    assert run([OBHEAD, "print", worker, "__main__.buffer", "--raw"]).stdout == "x" * (16 << 20)
    for pid, earlier in zip((worker, master.pid), before, strict=True):
        later = memory_kilobytes(pid)
        for name in ("Rss", "Private_Dirty", "Anonymous"):
            assert later[name] - earlier[name] < 256, name

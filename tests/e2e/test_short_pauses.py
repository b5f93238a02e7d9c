"""A pause does no more than a copy of what holds pointers, and answers are still of one moment."""

import os
import resource
import subprocess
import time
from pathlib import Path

import pytest

from harness.pauses import is_traced
from harness.places import OBHEAD
from harness.runners import obhead_json, run

pytestmark = pytest.mark.interpreters("default")


def scratch_bytes(process, *words):
    """The size on disk of the copy, while obhead waits to write the rest of a long answer."""
    command = [OBHEAD, words[0], str(process), *words[1:]]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
        reader.stdout.read(1)
        assert not is_traced(process.pid)
        files = [path.stat() for path in Path(f"/proc/{reader.pid}/fd").iterdir()]
        reader.kill()
    return max(file.st_blocks * 512 for file in files if not file.st_nlink)


def test_buffers_are_left_out_of_the_copy(interpreter, start):
    process = start(interpreter, "large_buffers", "still")
    resident = int(process.status()["RssAnon"].split()[0]) * 1024
    assert scratch_bytes(process, "find", "tuple", "--limit", "0", "--json") < resident / 3


@pytest.mark.parametrize("mode", ["still", "changing"])
def test_answers_equal_those_from_a_whole_copy(interpreter, start, tmp_path, mode):
    process = start(interpreter, "large_buffers", mode)
    process.text("snapshot", "-o", tmp_path / "snapshot")

    def sizes(name):
        rows = obhead_json("heap", name)["types"]
        wanted = {"bytearray", "array.array", "list", "__main__.Needle"}
        return {row["type"]: (row["count"], row["bytes"]) for row in rows if row["type"] in wanted}

    assert sizes(process) == sizes(tmp_path / "snapshot")
    assert sizes(process)["bytearray"][0] >= 413
    assert "__main__.haystack[524288]" in process.text("why", "--type", "Needle")
    assert process.json("verify")["findings"] == []
    expected = "".join(f"{number:8}" for number in range(1 << 20))
    assert process.text("print", "__main__.text", "--raw") == expected


def test_buffer_that_keeps_changing_is_of_one_moment(interpreter, start):
    """A pause may find it half filled, with a letter and the one before it."""
    process = start(interpreter, "large_buffers", "changing")
    for _ in range(5):
        # The text before it takes long enough to need a copy.
        printed = process.text("print", "__main__.wanted", "--full")
        letters = sorted(set(printed.rpartition("bytearray(b'")[2].partition("'")[0]))
        assert len(letters) == 1 or ord(letters[1]) - ord(letters[0]) in (1, 25), letters
        assert len(letters) <= 2


@pytest.mark.parametrize(
    ("held", "words"),
    [("rows", ["print", "__main__.held", "--full"]), ("tasks", ["tasks", "--limit", "0"])],
)
def test_long_command_lets_the_process_run_while_it_works(
    interpreter, start, tmp_path, held, words
):
    """Processor time is compared, and not the clock, which a busy machine would stretch.

    A pause may have to be repeated, so the measure of the work is the same command on a snapshot.
    """
    process = start(interpreter, "heartbeat", held, {"rows": 1000000, "tasks": 100000}[held])
    process.text("snapshot", "-o", tmp_path / "snapshot")

    def main_thread_seconds(pid):
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9

    def seconds_after_last_pause(target):
        command = [OBHEAD, words[0], str(target), *words[1:], "--json"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as reader:
            when_last_traced = 0
            while not os.waitid(os.P_PID, reader.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                seconds = main_thread_seconds(reader.pid)
                when_last_traced = seconds if is_traced(process.pid) else when_last_traced
                time.sleep(0.001)
            seconds = main_thread_seconds(reader.pid)
        assert reader.returncode == 0
        return seconds - when_last_traced

    assert seconds_after_last_pause(process) > seconds_after_last_pause(tmp_path / "snapshot") / 2


@pytest.mark.unsanitized  # ASan does not reuse freed memory at once, which adds faults.
@pytest.mark.parametrize("command", ["heap", "verify", "snapshot"])
def test_untouched_pages_cost_nothing(interpreter, start, tmp_path, command):
    def faults(gigabytes):
        process = start(interpreter, "reservation", gigabytes)
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
        output = ["-o", tmp_path / "snapshot"] if command == "snapshot" else []
        run([OBHEAD, command, process, *output])
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before

    faults(1)  # This one fills the cache of layouts.
    assert faults(40) - faults(1) < 5000  # of ten million pages

"""However obhead ends, the process that it read runs on."""

import signal
import subprocess

import pytest

from harness.places import OBHEAD

pytestmark = pytest.mark.interpreters("2.7", "debian", "3.14t")


def assert_runs_to_its_end(process):
    assert process.status()["TracerPid"] == "0"
    process.child.stdin.close()
    assert process.child.wait(timeout=20) == 0


def test_after_answers_and_errors(interpreter, start):
    process = start(interpreter, "awkward")
    for command in ("print", "header", "attrs"):
        process.text(command, "__main__.node")
        process.error(command, "__main__.node.computed")
    assert_runs_to_its_end(process)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, "closed pipe"])
def test_after_being_cut_off(interpreter, start, ending):
    process = start(interpreter, "awkward")
    command = [OBHEAD, "print", str(process), "__main__.long_list", "--full"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
        # The rest is more than a pipe holds, so obhead cannot have finished.
        assert reader.stdout.read(4) == b"[0, "
        if ending != "closed pipe":
            reader.send_signal(ending)
        reader.stdout.close()
        assert reader.wait(timeout=20) != 0
    assert_runs_to_its_end(process)

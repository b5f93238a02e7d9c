"""obhead is killed at random moments; the process that it reads runs on and loses no signal."""

import random
import subprocess
import time

import pytest

from harness.pauses import is_traced
from harness.places import OBHEAD

pytestmark = pytest.mark.interpreters("default")


def wait_for_progress(process):
    arrivals = process.folder / "arrivals"
    before = arrivals.stat().st_size
    deadline = time.monotonic() + 20
    while arrivals.stat().st_size == before:
        assert time.monotonic() < deadline, "the process does not run on"
        time.sleep(0.0005)


@pytest.mark.parametrize("kills", [20, pytest.param(200, marks=pytest.mark.long)])
def test_killed_at_random_moments(interpreter, start, tmp_path, kills):
    process = start(interpreter, "signalled")
    commands = [
        [OBHEAD, "print", str(process), "__main__.numbers", "--full"],
        [OBHEAD, "snapshot", str(process), "-o", tmp_path / "snapshot"],
    ]
    process.text("info")
    chance = random.Random(8)
    killed_in_a_pause = 0
    while killed_in_a_pause < kills:
        with subprocess.Popen(chance.choice(commands), stdout=subprocess.DEVNULL) as reader:
            # Most of a run is not the pause, so most kills wait for that to begin.
            if chance.random() < 0.75:
                while reader.poll() is None and not is_traced(process.pid):
                    pass
            time.sleep(chance.choice([0, chance.uniform(0, 0.004)]))
            killed_in_a_pause += is_traced(process.pid)
            reader.kill()
        wait_for_progress(process)

    assert not is_traced(process.pid)
    counts = process.resume()
    assert counts["arrived"] == counts["sent"]
    assert {path.name for path in tmp_path.iterdir()} <= {"snapshot"}

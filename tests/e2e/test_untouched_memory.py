"""Address space that a process has reserved and not touched costs obhead no memory."""

import pytest

from harness.places import OBHEAD
from harness.runners import run

COMMANDS = [["heap"], ["memory"], ["retained"], ["verify", "--leaks"]]
ALLOWED_KILOBYTES = 30_000

# A process of its own, because a child's peak starts at the size of the one that forked it.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def peaks(process, kind):
    target = process if kind == "live" else process.core()
    measure = ["/usr/bin/python3", "-c", MEASURE, OBHEAD]
    return [int(run([*measure, *each, target], status=(0, 1)).stdout) for each in COMMANDS]


@pytest.mark.kinds("live", "core")
@pytest.mark.interpreters("3.14")
@pytest.mark.parametrize(
    ("how", "gigabytes", "allocator"),
    [
        ("mapping", 10, "pymalloc"),
        ("malloc", 1, "pymalloc"),
        ("object", 1, "pymalloc"),
        ("nothing", 0, "mimalloc"),
    ],
)
def test_peak_memory(start, interpreter, kind, how, gigabytes, allocator):
    usual = peaks(start(interpreter, "reserved", "nothing", 0), kind)
    environment = {"PYTHONMALLOC": allocator}
    process = start(interpreter, "reserved", how, gigabytes, environment=environment)
    growth = [peak - base for peak, base in zip(peaks(process, kind), usual, strict=True)]
    assert max(growth) < ALLOWED_KILOBYTES

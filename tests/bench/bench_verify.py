"""`verify` on a core of 10 million objects, against `retained`."""

from bench.bench_heap import OBJECTS, PYTHON
from bench.frame import Bench, Command
from harness.places import OBHEAD


def run(bench: Bench) -> None:
    core = bench.target("core", PYTHON, "crowd", "mixed", OBJECTS)
    verify, retained = bench.measure(
        Command("obhead verify", [OBHEAD, "verify", core], "No findings in 10,"),
        Command("obhead retained", [OBHEAD, "retained", core], "__main__.data"),
        runs=5,
    )
    bench.faster(verify, retained, times=1)

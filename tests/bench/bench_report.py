"""`report` on a core of 10 million objects, against `retained`."""

from bench.bench_heap import OBJECTS, PYTHON
from bench.frame import Bench, Command
from harness.places import OBHEAD


def run(bench: Bench) -> None:
    core = bench.target("core", PYTHON, "crowd", "mixed", OBJECTS)
    report, retained = bench.measure(
        Command("obhead report", [OBHEAD, "report", core], "is held by __main__.data"),
        Command("obhead retained", [OBHEAD, "retained", core], "__main__.data"),
        runs=5,
    )
    bench.at_most("report against retained", report.seconds / retained.seconds, 2)

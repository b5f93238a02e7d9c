"""Exports of cores of 1 and 10 million objects, beside `retained`."""

from bench.bench_heap import PYTHON, own_memory
from bench.frame import Bench, Command
from harness.places import OBHEAD


def run(bench: Bench) -> None:
    for objects in (1_000_000, 10_000_000):
        core = bench.target("core", PYTHON, "crowd", "mixed", objects)
        retained = Command(f"retained, {objects:,}", [OBHEAD, "retained", core], "__main__.data")
        exports = [
            Command(
                f"{name}, {objects:,}",
                [OBHEAD, "export", core, "--format", name, "-o", bench.folder / name],
                "Saved",
            )
            for name in ("heapsnapshot", "folded")
        ]
        bench.measure(retained, *exports, runs=3)
        yardstick = own_memory(retained)
        for export in exports:
            ratio = own_memory(export) / yardstick
            bench.at_most(f"memory of {export.name}", ratio, 1.5, "x retained")

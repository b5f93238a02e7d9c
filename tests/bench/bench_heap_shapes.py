"""The heap's commands on other sizes and shapes. OBHEAD_BENCH_HUGE adds 100 million objects."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from bench.bench_heap import OBJECTS, PYTHON, commands
from bench.frame import Bench, Figure
from harness import conda, interpreters
from harness.targets import make_target

SHAPES = {"chain": OBJECTS, "table": OBJECTS, "classes": 100_000, "buffers": 3, "django": 50_000}


def measure(bench: Bench, shape: str, count: int) -> list[Figure]:
    python = interpreters.find(PYTHON)
    if shape == "django":
        python = replace(python, executable=conda.environment("real-programs") / "bin/python")
    core = make_target("core", python, Path(mkdtemp(dir=bench.folder)), "crowd", shape, count)
    figures = bench.measure(*commands(core, f"{shape}, {count:,}:"), runs=3)
    assert core.path
    core.path.unlink()
    return figures


def run(bench: Bench) -> None:
    sizes = [OBJECTS // 10, OBJECTS] + [OBJECTS * 10] * ("OBHEAD_BENCH_HUGE" in os.environ)
    smaller = measure(bench, "mixed", sizes[0])
    for size in sizes[1:]:
        larger = measure(bench, "mixed", size)
        for small, large in zip(smaller, larger, strict=True):
            bench.at_most(f"{large.name} against a tenth", large.seconds / small.seconds, 13)
        smaller = larger
    for shape, count in SHAPES.items():
        measure(bench, shape, count)

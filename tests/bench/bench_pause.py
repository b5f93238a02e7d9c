"""How long a process with a 750 MB heap stands still, as it measures that itself."""

import statistics
from collections.abc import Callable
from typing import cast

from bench.frame import Bench, Figure
from harness.targets import Process

ROWS = 5_000_000
RUNS = 5


def run(bench: Bench) -> None:
    process = cast(Process, bench.target("live", "3.12", "heartbeat", ROWS))
    file = process.folder / "dump"
    ways: dict[str, Callable[[], object]] = {
        "gcore, without reading symbols": lambda: process.gcore(file.name),
        "obhead snapshot": lambda: process.text("snapshot", "-o", file),
        "obhead heap": lambda: process.text("heap"),
    }
    pauses: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(RUNS):
        for name, way in ways.items():
            process.resume()
            way()
            pauses[name].append(process.resume())
            file.unlink(missing_ok=True)

    gcore, *ours = [Figure(f"pause: {name}", statistics.median(pauses[name])) for name in ways]
    print("", gcore, *ours, sep="\n")
    for figure in ours:
        bench.at_most(f"{figure.name} against gcore", figure.seconds / gcore.seconds, 0.5)

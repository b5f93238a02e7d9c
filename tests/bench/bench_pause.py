"""How long a process stands still, as it measures that itself, and whether it loses any data."""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from bench.frame import Bench, Figure
from harness.pauses import forbid_perf_events
from harness.targets import Process

RUNS = 5
WRITER_RUNS = 1000


def stalls(bench: Bench, held: str, count: int, *commands: str) -> list[Figure]:
    """The longest gap of a heartbeat under gcore, and then under each command."""
    with cast(Process, bench.target("live", "3.12", "heartbeat", held, count)) as process:
        file = process.folder / "dump"
        ways: dict[str, Callable[[], object]] = {"gcore": partial(process.gcore, file.name)}
        for command in commands:
            ways[command] = partial(process.text, *command.replace("FILE", str(file)).split())
        gaps: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(RUNS):
            for name, way in ways.items():
                process.resume()
                way()
                gaps[name].append(process.resume())
                file.unlink(missing_ok=True)
    figures = [Figure(f"stall by {name}", statistics.median(gaps[name])) for name in ways]
    print(f"\n{count:,} {held}", *figures, sep="\n", flush=True)
    return figures


def count_losses(bench: Bench, way: str, **options: Any) -> int:
    with cast(Process, bench.target("live", "3.12", "slow_writes")) as process:
        said = sum("warning" in process.json("stack", **options) for _ in range(WRITER_RUNS))
        counts = process.resume()
    print(
        f"\n{WRITER_RUNS:,} runs of stack {way}: {counts['short_writes']} of {counts['writes']:,}"
        f" writes ended early, and obhead reported {said}"
    )
    return int(counts["lost_bytes"])


def run(bench: Bench) -> None:
    commands = ("retained", "snapshot -o FILE")
    gcore, retained, snapshot = stalls(bench, "rows", 5_000_000, *commands)
    bench.faster(retained, gcore, times=8)
    bench.faster(snapshot, gcore, times=2)
    gcore, retained, snapshot = stalls(bench, "buffers", 32, *commands)
    bench.faster(retained, gcore, times=25)
    bench.faster(snapshot, gcore, times=2)
    stalls(bench, "rows", 1_000_000, "heap", "print __main__.held --full", "stack --locals")
    stalls(bench, "tasks", 200_000, "heap", "tasks")
    bench.at_most("bytes lost", count_losses(bench, "with perf events"), 0, unit="")
    count_losses(bench, "without perf events", preexec_fn=forbid_perf_events)

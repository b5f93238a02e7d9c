"""The heap's commands on a core of 10 million objects, against guppy3 inside the process."""

import subprocess
import time
from dataclasses import replace
from pathlib import Path

from bench.frame import Bench, Command, Figure
from harness import conda, interpreters
from harness.places import OBHEAD
from harness.targets import Process, Target

PYTHON = "3.12"
OBJECTS = 10_000_000


def commands(core: Target, name: str = "obhead") -> list[Command]:
    needle = core.answers["needle"]
    return [
        Command(f"{name} heap", [OBHEAD, "heap", core], "objects of"),
        Command(f"{name} why", [OBHEAD, "why", core, needle], "__main__.data"),
        Command(f"{name} referrers", [OBHEAD, "referrers", core, needle], "1 reference from"),
        Command(f"{name} retained", [OBHEAD, "retained", core], "__main__.data"),
    ]


def own_memory(command: Command) -> int:
    """Its peak without the pages of the core, which are the kernel's to drop."""
    peak = 0
    with subprocess.Popen(list(map(str, command.words)), stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            for line in Path(f"/proc/{child.pid}/status").read_text().splitlines():
                if line.startswith("RssAnon:"):
                    peak = max(peak, int(line.split()[1]) * 1024)
            time.sleep(0.001)
    assert peak and not child.returncode
    return peak


def guppy(bench: Bench) -> dict[str, float]:
    """Its start-up is not counted, and its `retained` is of one object."""
    python = replace(
        interpreters.find(PYTHON), executable=conda.environment("guppy") / "bin/python"
    )
    with Process(python, bench.folder, "crowd", "mixed", OBJECTS, "guppy") as process:
        return dict(process.answers["guppy"])


def run(bench: Bench) -> None:
    peers = guppy(bench)
    ours = commands(bench.target("core", PYTHON, "crowd", "mixed", OBJECTS))
    figures = bench.measure(*ours, runs=5)
    goals = {"heap": 50, "why": 2, "referrers": 2, "retained": 1}
    for figure, (work, times) in zip(figures, goals.items(), strict=True):
        peer = Figure(f"guppy3 {work}", peers[work])
        print(peer)
        bench.faster(figure, peer, times=times)
    for command, most in ((ours[0], 8), (ours[3], 48)):
        bench.at_most(f"memory of {command.name}", own_memory(command) / OBJECTS, most, " B/object")

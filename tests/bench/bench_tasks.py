"""`tasks` on 50,000 tasks against Python 3.15's `python -m asyncio ps`."""

from bench.frame import Bench, Command
from harness.places import OBHEAD

COUNT = 50_000


def run(bench: Bench) -> None:
    live = bench.target("live", "3.15", "many_tasks", COUNT)
    # -E, because PYTHONUNBUFFERED would make it write each row by itself.
    ps = [live.interpreter.executable, "-E", "-m", "asyncio", "ps", live]
    ours, peer = bench.measure(
        Command("obhead tasks", [OBHEAD, "tasks", live], shows=f"{COUNT // 3 + 1:,} tasks"),
        Command("python -m asyncio ps", ps, shows=f"Task-{COUNT + 1} "),
        runs=5,
    )
    bench.faster(ours, peer, times=12)

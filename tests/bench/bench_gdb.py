"""10,000 instances through GDB's `print`, against CPython's own script."""

import statistics

from bench.frame import Bench, Figure
from harness.debugger import CPYTHON_SCRIPT, LOADER
from harness.runners import gdb
from harness.targets import Target

INSTANCES = 10_000
RUNS = 3

# Timed inside GDB, so that its start is left out; a printer's own first use is not.
PRINT_EACH = """
import time
gdb.execute("set $items = ((PyListObject *) {history})->ob_item")
start = time.perf_counter()
shown = [gdb.execute(f"print $items[{{i}}]", to_string=True) for i in range({count})]
seconds = time.perf_counter() - start
assert all(f"id={{i}}," in text for i, text in enumerate(shown)), shown[0]
print(seconds)
"""


def seconds_with(script: object, bench: Bench, core: Target) -> float:
    history = core.json("print", "__main__.history")["object"]["address"]
    timer = bench.folder / "print_each.py"
    timer.write_text(PRINT_EACH.format(history=history, count=INSTANCES))
    setup = ["-iex", "set auto-load off", "-ex", f"source {script}"]
    return float(gdb(*setup, "-x", timer, core.interpreter.executable, core).stdout.split()[-1])


def run(bench: Bench) -> None:
    core = bench.target("core", "3.11", "shop", INSTANCES)
    scripts = {"obhead's printer": LOADER, "CPython's script": CPYTHON_SCRIPT}
    rounds = [[seconds_with(each, bench, core) for each in scripts.values()] for _ in range(RUNS)]
    ours, peer = (
        Figure(f"{name}, {INSTANCES:,} instances", statistics.median(times))
        for name, *times in zip(scripts, *rounds, strict=True)
    )
    print("", ours, peer, sep="\n", flush=True)
    bench.faster(ours, peer, times=10)

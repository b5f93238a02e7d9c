"""One object's attributes from a core, against GDB with CPython's own script."""

from bench.frame import Bench, Command
from harness.places import OBHEAD
from harness.targets import Target

CPYTHON_SCRIPT = "/usr/share/gdb/auto-load/usr/bin/python3.11-gdb.py"
MANY_ORDERS = 4_000_000


def attrs(name: str, core: Target) -> Command:
    return Command(name, [OBHEAD, "attrs", core, core.answers["order"]], shows="1042")


def against_gdb(bench: Bench, interpreter: str) -> None:
    core = bench.target("core", interpreter, "shop")
    script = ["-iex", "set auto-load off", "-ex", f"source {CPYTHON_SCRIPT}"]
    question = ["-ex", f"p (PyObject*){core.answers['order']}", core.interpreter.executable, core]
    gdb = Command(f"gdb, {interpreter}", ["gdb", "-batch", "-nx", *script, *question], "<Order")
    cold = attrs(f"obhead, {interpreter}, cold cache", core)
    cold.before = bench.clear_cache

    # Each cold run fills the cache for the warm run after it.
    figures = bench.measure(gdb, cold, attrs(f"obhead, {interpreter}", core))
    bench.faster(figures[2], figures[0], times=20)
    bench.faster(figures[1], figures[0], times=4)


def small_against_huge(bench: Bench) -> None:
    commands = []
    for orders in (0, MANY_ORDERS):
        core = bench.target("core", "3.12", "shop", orders)
        assert core.path
        commands.append(attrs(f"obhead, core of {core.path.stat().st_size >> 20} MiB", core))
    small, huge = bench.measure(*commands, runs=51)
    assert small.peak_bytes and huge.peak_bytes
    bench.at_most("time on the huge core against the small", huge.seconds / small.seconds, 1.2)
    bench.at_most("memory likewise", huge.peak_bytes / small.peak_bytes, 1.2)


def run(bench: Bench) -> None:
    against_gdb(bench, "debian")  # a compressed debug file, found by build id
    against_gdb(bench, "3.11")  # DWARF in the executable, and no build id
    small_against_huge(bench)

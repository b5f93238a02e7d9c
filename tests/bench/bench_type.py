"""A type's slots with their functions, against GDB printing the bare struct."""

from bench.frame import Bench, Command
from harness.places import OBHEAD


def run(bench: Bench) -> None:
    for interpreter in ("debian", "3.13"):
        core = bench.target("core", interpreter, "shop")
        question = ["-ex", "p PyList_Type", core.interpreter.executable, core]
        quick = ["gdb", "-batch", "-nx", "-iex", "set auto-load off"]
        gdb, ours = bench.measure(
            Command(f"gdb, {interpreter}", [*quick, *question], shows="list_dealloc"),
            Command(f"obhead, {interpreter}", [OBHEAD, "type", core, "list"], shows="listobject.c"),
        )
        bench.faster(ours, gdb, times=2)

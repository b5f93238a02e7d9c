"""Every command through each interface, on each sort of target. It has no peer: it shows gaps."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from bench.frame import Bench
from harness import interpreters
from harness.debugger import Debugger
from harness.interpreters import Interpreter
from harness.places import BUILD, ROOT
from harness.runners import run as run_program
from harness.targets import Process, Target, make_target

ORDER = "__main__.order"
COMMANDS = [
    ["info"],
    ["print", ORDER],
    ["header", ORDER],
    ["attrs", ORDER],
    ["type", ORDER],
    ["lookup", ORDER, "total"],
    ["stack", "--locals"],
    ["stack", "--native"],
    ["tasks"],
    ["heap"],
    ["memory"],
    ["find", "Order", "--where", "id=1042"],
    ["referrers", ORDER],
    ["why", ORDER],
    ["retained"],
    ["verify"],
]
SIZES = {"small": 0, "large": 250_000}  # past orders, of four objects each
RUNS = 3


def milliseconds(action: Callable[[], object]) -> str:
    """The median, after a run that fills the caches."""
    times = []
    for _ in range(1 + RUNS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times[1:]) * 1000:.1f}"


def show(label: str, cells: list[str]) -> None:
    print(f"{label:30}" + "".join(f"{cell:>15}" for cell in cells), flush=True)


def open_shop(bench: Bench, kind: str, python: Interpreter, orders: int) -> Target:
    target = make_target(kind, python, Path(mkdtemp(dir=bench.folder)), "shop", orders)
    return bench.enter_context(target) if isinstance(target, Process) else target


def build_example(folder: Path) -> Path:
    library, program = BUILD / "inspector", folder / "inspect"
    source, include = ROOT / "docs/examples/inspect.c", ROOT / "inspector/include"
    linking = [f"-L{library}", f"-Wl,-rpath,{library}", "-lobhead"]
    run_program(["cc", "-O2", source, f"-I{include}", *linking, "-o", program])
    return program


def sweep(bench: Bench, targets: dict[str, Target], example: Path) -> None:
    """GDB keeps what it has read, so its column is the cost of a further question."""
    core = targets["core"]
    with Debugger("system", bench.folder) as gdb:
        gdb.open(core)
        for command in COMMANDS:
            ways: list[Callable[[], object]] = [
                *(partial(target.text, *command) for target in targets.values()),
                partial(core.text, *command, "--json"),
                partial(gdb.json, " ".join(command)),
            ]
            show(" ".join(command[:2]).removesuffix(ORDER), [milliseconds(way) for way in ways])
    programs = [partial(run_program, [example, target, ORDER]) for target in targets.values()]
    show("the C example", [milliseconds(program) for program in programs])


def run(bench: Bench) -> None:
    python = interpreters.find("3.13")
    builds = {"": python, " stripped": python.stripped_copy(bench.folder / "stripped")}
    example = build_example(bench.folder)
    for size, orders in SIZES.items():
        targets = {
            kind + suffix: open_shop(bench, kind, build, orders)
            for suffix, build in builds.items()
            for kind in ("live", "core")
        }
        print()
        show(f"{size}, in ms", [*targets, "core as JSON", "core in GDB"])
        sweep(bench, targets, example)

"""`retained` on a live process with 2 GiB of tensors, against the time that gcore takes."""

from dataclasses import replace

from bench.frame import Bench, Command
from harness import conda, interpreters
from harness.places import OBHEAD
from harness.targets import Process


def run(bench: Bench) -> None:
    executable = conda.environment("corpus-sample") / "bin/python"
    python = replace(interpreters.find("3.12"), executable=executable)
    process = bench.enter_context(Process(python, bench.folder, "native_holders", 2048, "tensors"))
    process.resume()
    core = bench.folder / "gcore"
    gdb = ["gdb", "-batch", "-nx", "--readnever", "-iex", "set auto-load off", "-p", process.pid]
    ours, peer = bench.measure(
        Command("obhead retained", [OBHEAD, "retained", process], "2.0 GiB"),
        Command(
            "gcore",
            [*gdb, "-ex", f"gcore {core}"],
            "Saved corefile",
            before=lambda: core.unlink(missing_ok=True),
        ),
        runs=3,
    )
    bench.faster(ours, peer, times=1)

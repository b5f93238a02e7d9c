"""`stack --locals` against py-spy and pystack: their time, and how long they stop the target."""

import statistics
from typing import cast

from bench.frame import Bench, Command, Figure
from harness import conda, runners
from harness.places import OBHEAD
from harness.targets import Process, Target

PYTHON = "3.12"
USUAL = (8, 30)  # threads, and frames in each
LARGE = (50, 100)
SHOWS = "step 1029"


def ours(target: Target, *options: str) -> Command:
    name = " ".join(["obhead,", target.kind, *options])
    return Command(name, [OBHEAD, "stack", target, "--locals", *options], SHOWS)


def py_spy(target: Target) -> Command:
    program = conda.environment("py-spy") / "bin/py-spy"
    return Command("py-spy dump", [program, "dump", "--locals", "--pid", target], SHOWS)


def pystack(target: Target, *options: str) -> Command:
    program = conda.environment("pystack") / "bin/pystack"
    what = ["core", target, target.interpreter.executable] if target.path else ["remote", target]
    name = " ".join([f"pystack {what[0]}", *options])
    return Command(name, [program, *what, "--locals", *options], SHOWS)


def pauses(process: Process, *commands: Command) -> list[Figure]:
    """As the target itself feels them."""

    def pause(command: Command) -> float:
        process.resume()
        assert command.shows in runners.run(command.words).stdout
        return float(process.resume())

    rounds = [[pause(command) for command in commands] for _ in range(15)]
    figures = [
        Figure(f"pause by {command.name}", statistics.median(times))
        for command, *times in zip(commands, *rounds, strict=True)
    ]
    print("", *figures, sep="\n", flush=True)
    return figures


def compare(bench: Bench, size: tuple[int, int], runs: int) -> None:
    print(f"\n{size[0]} threads, {size[1]} frames deep")
    live = bench.target("live", PYTHON, "deep_threads", *size)
    core = bench.target("core", PYTHON, "deep_threads", *size)
    bench.faster(*bench.measure(ours(live), py_spy(live), runs=runs), times=7)
    bench.faster(*bench.measure(ours(core), pystack(core), runs=runs), times=5)
    native = bench.measure(ours(core, "--native"), pystack(core, "--native"), runs=3)
    bench.faster(*native, times=2)


def sampling_cost(bench: Bench) -> None:
    """The time that a busy thread loses, which includes what the machine takes from it anyway."""
    seconds = 5
    with cast(Process, bench.target("live", PYTHON, "deep_threads", *USUAL, "summed")) as process:
        process.resume()
        answer = process.json("stack", "--sample", f"{seconds}s")
        lost = float(process.resume())
    print(f"\n{answer['threads'][0]['sampled']['samples']} samples in {seconds} s")
    bench.at_most("time lost to --sample", 100 * lost / seconds, 2, unit="%")


def run(bench: Bench) -> None:
    sampling_cost(bench)
    compare(bench, USUAL, runs=9)
    compare(bench, LARGE, runs=3)
    timed = bench.target("live", PYTHON, "deep_threads", *USUAL, "timed")
    assert isinstance(timed, Process)
    own, *peers = pauses(timed, ours(timed), py_spy(timed), pystack(timed))
    for peer in peers:
        bench.faster(own, peer, times=1)

"""Measures whole commands in turn, and prints their ratios against a target."""

import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import interpreters
from harness.runners import run
from harness.targets import Process, Target, make_target


@dataclass
class Command:
    name: str
    words: Sequence[object]
    shows: str  # Must be in its output, so that a quick failure cannot pass for speed.
    before: Callable[[], object] = lambda: None  # Ahead of each run, and not timed.


@dataclass
class Figure:
    name: str
    seconds: float
    peak_bytes: int | None = None

    def __str__(self) -> str:
        memory = f"  {self.peak_bytes / 2**20:8.1f} MiB" if self.peak_bytes else ""
        return f"{self.name:48}{self.seconds * 1000:10.1f} ms{memory}"


def _seconds(command: Command) -> float:
    words = [str(word) for word in command.words]
    program = shutil.which(words[0]) or words[0]
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    environment = dict(os.environ)
    command.before()
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(program, words, environment, file_actions=silence), 0)
    seconds = time.perf_counter() - start
    assert status == 0, f"{command.name} failed"
    return seconds


def _check_and_weigh(command: Command) -> int:
    """GNU time starts it, because a child of ours would inherit our own peak."""
    _seconds(command)  # The first run may fill caches that the timed ones find full.
    command.before()
    result = run(["/usr/bin/time", "--format", "\n%M", *command.words], timeout=None)
    assert command.shows in result.stdout, f"{command.name} printed {result.stdout[:2000]}"
    return int(result.stderr.split()[-1]) * 1024


class Bench(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.cache = folder / "cache"
        self.all_met = True

    def target(self, kind: str, interpreter: str, *program: Any, **options: Any) -> Target:
        """Lasts until the benchmark ends."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        target = make_target(kind, interpreters.find(interpreter), folder, *program, **options)
        if isinstance(target, Process):
            self.enter_context(target)
        return target

    def clear_cache(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def measure(self, *commands: Command, runs: int = 9) -> list[Figure]:
        """Medians of wall time. The commands take turns, so that noise falls on all alike."""
        peaks = [_check_and_weigh(command) for command in commands]
        rounds = [[_seconds(command) for command in commands] for _ in range(runs)]
        figures = [
            Figure(command.name, statistics.median(times), peak)
            for command, peak, *times in zip(commands, peaks, *rounds, strict=True)
        ]
        print("", *figures, sep="\n", flush=True)
        return figures

    def faster(self, ours: Figure, peer: Figure, *, times: float) -> None:
        self.at_least(f"{ours.name} against {peer.name}", peer.seconds / ours.seconds, times)

    def at_least(self, what: str, value: float, goal: float, unit: str = "x") -> None:
        self._judge(f"{what}: {value:.2f}{unit}, target at least {goal}{unit}", value >= goal)

    def at_most(self, what: str, value: float, goal: float, unit: str = "x") -> None:
        self._judge(f"{what}: {value:.2f}{unit}, target at most {goal}{unit}", value <= goal)

    def _judge(self, line: str, met: bool) -> None:
        self.all_met &= met
        print(f"  {'met   ' if met else 'MISSED'}  {line}", flush=True)

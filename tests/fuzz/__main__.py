"""Runs the fuzzers that `./dev fuzz` has built: python -m fuzz BUILD SECONDS [NAME...]."""

import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from fuzz import seeds
from harness.places import BUILD
from harness.runners import isolate
from harness.targets import Target

FOLDER = BUILD / "fuzzing"


@dataclass
class Fuzzer:
    program: str
    make_seeds: Callable[[Path, list[Target]], Iterator[bytes]]
    longest_input: int
    seeds_a_second: int = 15  # a short run takes a sample, which leaves it time to mutate

    @property
    def name(self) -> str:
        return self.make_seeds.__name__


FUZZERS = [
    Fuzzer("memory", seeds.heap, 512, seeds_a_second=2),
    Fuzzer("memory", seeds.objects, 512),
    Fuzzer("core", seeds.core, 1 << 16),
    Fuzzer("layout", seeds.layout, 1 << 14),
    Fuzzer("path", seeds.path, 1 << 12),
    Fuzzer("line_table", seeds.line_table, 1 << 10),
]


def prepare(fuzzers: list[Fuzzer], seconds: int) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    cores = seeds.make_cores(FOLDER)
    for fuzzer in fuzzers:
        (corpus := FOLDER / fuzzer.name).mkdir()
        inputs = list(fuzzer.make_seeds(FOLDER, cores))
        random.Random(1).shuffle(inputs)
        for number, seed in enumerate(inputs[: seconds * fuzzer.seeds_a_second]):
            (corpus / str(number)).write_bytes(seed)


def run(fuzzer: Fuzzer, build: Path, seconds: int) -> bool:
    program = build / "tests/fuzz" / fuzzer.program
    options = {
        "seed": 1,
        "max_total_time": seconds,
        "max_len": fuzzer.longest_input,
        "len_control": 0,
        "entropic": 0,
        "timeout": 0,  # fuzz.c has one that counts processor time
        "report_slow_units": 1 << 30,
        "malloc_limit_mb": 512,
        "rss_limit_mb": 4096,
        "artifact_prefix": f"{fuzzer.name}-",
    }
    command = [str(program), *(f"-{name}={value}" for name, value in options.items()), fuzzer.name]
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, check=False)
    log = done.stderr.decode(errors="replace")
    counts = re.search(r"#(\d+)\s+INITED.*#(\d+)\s+DONE\s+cov: (\d+)", log, re.DOTALL)
    if done.returncode or not counts:
        print(log[-8000:], f"{fuzzer.name} failed. Again: cd {FOLDER} && {program} INPUT", sep="\n")
        return False
    mutated = int(counts[2]) - int(counts[1])
    print(f"{fuzzer.name}: {counts[1]} seeds, {mutated} mutated inputs, {counts[3]} edges")
    return True


def main(build: Path, seconds: int, names: list[str]) -> int:
    known = {fuzzer.name: fuzzer for fuzzer in FUZZERS}
    if not known.keys() >= set(names):
        sys.exit(f"the fuzzers are: {' '.join(known)}")
    fuzzers = [known[name] for name in names or known]
    isolate(FOLDER / "cache")
    prepare(fuzzers, seconds)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda fuzzer: run(fuzzer, build, seconds), fuzzers))
    if all(passed):
        shutil.rmtree(FOLDER)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]), sys.argv[3:]))

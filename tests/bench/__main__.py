"""Runs the named benchmarks, or all. Exits with 1 if one misses its target."""

import importlib
import sys
import tempfile
from pathlib import Path

from bench.frame import Bench
from harness.places import UnavailableError
from harness.runners import isolate


def run(name: str) -> bool:
    module = importlib.import_module(f"bench.bench_{name}")
    print(f"\n== {name}: {module.__doc__}", flush=True)
    with (
        tempfile.TemporaryDirectory(prefix="obhead-bench-") as folder,
        Bench(Path(folder)) as bench,
    ):
        isolate(bench.cache)
        try:
            module.run(bench)
        except UnavailableError as error:
            print(f"not measured: {error}")
            return False
    return bench.all_met


known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))
for unknown in set(sys.argv[1:]) - set(known):
    sys.exit(f"there is no benchmark {unknown!r}; choose from {', '.join(known)}")
outcomes = [run(name) for name in sys.argv[1:] or known]
sys.exit(not all(outcomes))

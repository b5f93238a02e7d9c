"""`retained --by site` on 10 million objects that tracemalloc traces, against plain `retained`."""

from bench.bench_groups import OBJECTS, compare
from bench.frame import Bench


def run(bench: Bench) -> None:
    tracing = {"PYTHONTRACEMALLOC": "1"}
    core = bench.target("core", "3.12", "crowd", "mixed", OBJECTS, environment=tracing)
    compare(bench, core, {"retained --by site": "crowd.py:"})

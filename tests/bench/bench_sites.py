"""`retained --by site` on a million objects that tracemalloc traces, against plain `retained`."""

from bench.bench_groups import compare
from bench.frame import Bench

OBJECTS = 1_000_000  # With ten million, the core has 2 GB and the benchmark takes minutes.


def run(bench: Bench) -> None:
    tracing = {"PYTHONTRACEMALLOC": "1"}
    core = bench.target("core", "3.12", "crowd", "mixed", OBJECTS, environment=tracing)
    compare(bench, core, {"retained --by site": "crowd.py:"})

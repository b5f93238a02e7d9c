"""One struct from a full interpreter's DWARF, against pahole."""

from bench.frame import Bench, Command
from harness import interpreters
from harness.places import OBHEAD


def against_pahole(bench: Bench, interpreter: str, tag: str, member: str) -> None:
    binary = interpreters.find(interpreter).binary
    case = f"{interpreter}, {tag}"
    ours = Command(f"obhead, {case}, cold cache", [OBHEAD, "layout", binary, tag], shows=member)
    ours.before = bench.clear_cache
    peer = Command(f"pahole, {case}", ["pahole", "-F", "dwarf", "-C", tag, binary], shows=member)
    cold, pahole = bench.measure(ours, peer)
    bench.faster(cold, pahole, times=1)


def run(bench: Bench) -> None:
    for interpreter in ("3.8", "3.14", "debian"):
        against_pahole(bench, interpreter, "_typeobject", "tp_name")  # in the first unit
        against_pahole(bench, interpreter, "_odictobject", "od_first")  # in one unit only

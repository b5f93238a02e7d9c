"""A search of a process's memory for pointers, without obhead's help."""

from collections.abc import Collection, Iterator
from pathlib import Path

from harness.targets import Target

WORD = 8

# In this environment both allocators overwrite each block that is freed or handed out.
SCRUBBED = {
    "PYTHONMALLOC": "debug",
    "MALLOC_PERTURB_": "165",
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
}
CHUNK = 1 << 20


def _written_ranges(pid: int) -> Iterator[range]:
    """Leaves out the main thread's stack, which is mostly what returned calls left behind."""
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, permissions, *_ = line.split()
        if permissions.startswith("rw") and not line.endswith("[stack]"):
            yield range(*(int(end, 16) for end in span.split("-")))


def find_pointers(process: Target, addresses: Collection[int]) -> dict[int, int]:
    """The location and the value of every aligned word that holds one of the addresses."""
    wanted = set(addresses)
    found: dict[int, int] = {}
    for span in _written_ranges(process.pid):
        for start in span[::CHUNK]:
            chunk = process.read(start, min(CHUNK, span.stop - start))
            words = memoryview(chunk).cast("Q")
            if chunk != bytes(len(chunk)) and not wanted.isdisjoint(words):
                found |= {start + i * WORD: word for i, word in enumerate(words) if word in wanted}
    return found

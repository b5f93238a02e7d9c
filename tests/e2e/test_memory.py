"""memory, against what the allocator says of itself."""

import re

import pytest

from harness.pauses import memory_kilobytes

# Python takes and frees a few blocks between its report and its sleep.
DRIFT = 12


def test_pools_agree_with_the_allocator(start, interpreter):
    process = start(interpreter, "fragmented", "fragmentation")
    answer = process.json("memory")
    statistics = (process.folder / "stats.txt").read_text().replace(",", "")
    assert answer["bytes"] == sum(region["bytes"] for region in answer["regions"])
    assert answer["resident"] == pytest.approx(memory_kilobytes(process.pid)["Rss"] << 10, rel=0.03)
    assert answer["arenas"]["pinned_by"][0]["type"] == "__main__.Survivor"
    assert answer["mostly"] == "fragmentation"
    spare = {row["type"]: row["count"] for row in answer["free_lists"]}
    assert spare["tuple"] >= 1000

    def figure(label):
        return int(re.search(rf"{label}\s*=?\s*(\d+)", statistics)[1])

    if interpreter.version < (3,):  # Only its debug builds keep statistics.
        return
    if interpreter.free_threaded:
        blocks = answer["allocators"]["mimalloc"]["blocks"]
        assert blocks == pytest.approx(figure("getallocatedblocks"), abs=DRIFT)
        return
    rows = re.findall(r"^ +\d+ +(\d+) +(\d+) +(\d+) +(\d+)$", statistics, re.M)
    expected = {int(size): list(map(int, rest)) for size, *rest in rows}
    found = {row["size"]: row for row in answer["size_classes"]}
    assert found.keys() == expected.keys()
    assert sum(abs(found[size]["used_blocks"] - expected[size][1]) for size in found) <= DRIFT
    for size, (pools, used, free) in expected.items():
        row = found[size]
        assert (row["pools"], row["used_blocks"] + row["free_blocks"]) == (pools, used + free)
    assert answer["arenas"]["count"] == figure("arenas allocated current")
    used = answer["allocators"]["obmalloc"]["used_bytes"]
    assert used == pytest.approx(figure("bytes in allocated blocks"), abs=DRIFT * 512)


@pytest.mark.interpreters("3.8", "3.13")
@pytest.mark.parametrize("state", ["objects", "c-memory"])
def test_it_tells_one_leak_from_another(start, interpreter, state):
    process = start(interpreter, "fragmented", state)
    answer = process.json("memory")
    regions = {region["name"]: region["bytes"] for region in answer["regions"]}
    assert answer["mostly"] == state
    assert regions["live objects"] == process.json("heap")["bytes"]
    if state == "c-memory":
        assert 30_000_000 < regions["other malloc memory"] < 33_000_000

"""The resident sizes and verdicts of memory and diff, against what the kernel says."""

import mmap
import struct
from dataclasses import replace
from pathlib import Path

import pytest

from harness import conda, glibc
from harness.pauses import forbid_page_scans, memory_kilobytes
from harness.runners import obhead, obhead_json

pytestmark = pytest.mark.interpreters("3.14")

MEGABYTE = 1 << 20
PRIVATE, SWAPPED = 1, 3
RESIDENCY_NOTE = struct.pack("<I", 0x4F425253) + b"OBHEAD\0\0"


def grown(start, interpreter, *situation, **options):
    process = start(interpreter, "resident", *situation, **options)
    process.resume()
    return process


def kernel_totals(process):
    return {key: size << 10 for key, size in memory_kilobytes(process.pid).items()}


def by_name(answer):
    return {region["name"]: region for region in answer["regions"]}


def save(process, name="snapshot"):
    process.text("snapshot", "-o", process.folder / name)
    return process.folder / name


def measure(process, **options):
    """Checks what holds of every process, and gives the answer."""
    before = kernel_totals(process)
    answer = process.json("memory", **options)
    assert kernel_totals(process)["Anonymous"] == before["Anonymous"]
    assert answer["resident"] == pytest.approx(before["Rss"], rel=0.03)
    assert answer["private"] + answer["shared"] == answer["resident"]
    for key in "resident", "private", "shared", "swapped", "mapped", "bytes":
        assert answer[key] == sum(region[key] for region in answer["regions"])
    assert all(region["resident"] <= region["mapped"] for region in answer["regions"])
    return answer


@pytest.mark.parametrize(
    ("situation", "verdict", "region"),
    [
        ("mapped", "objects", "native memory of objects"),
        ("mapped_by_c", "mappings", "other anonymous memory"),
        ("shared", "mappings", "shared memory"),
        ("untouched", "c-memory", "other malloc memory"),
        ("only_read", "c-memory", "other malloc memory"),
        ("mixed", None, "other malloc memory"),
    ],
)
def test_verdicts(start, interpreter, situation, verdict, region):
    process = grown(start, interpreter, situation)
    size = pytest.approx(process.answers["size"], rel=0.1)
    live = measure(process)
    assert (live["mostly"], by_name(live)[region]["resident"]) == (verdict, size)

    saved = obhead_json("memory", save(process))
    assert saved["mostly"] == verdict
    for name, row in by_name(live).items():
        assert by_name(saved)[name]["resident"] == pytest.approx(row["resident"], abs=MEGABYTE)

    core = process.core().json("memory")
    assert {core["resident"], *(row["resident"] for row in core["regions"])} == {None}
    assert by_name(core)[region]["touched"] == size
    assert verdict in (core["mostly"], None)


def test_native_memory_is_named(start, interpreter):
    process = grown(start, interpreter, "mapped")
    first = process.json("memory")["native"][0]
    assert (first["name"], first["bytes"]) == ("memory of mmap.mmap", process.answers["size"])


def test_pages_that_were_only_read_on_an_old_kernel(start, interpreter):
    answer = measure(grown(start, interpreter, "only_read"), preexec_fn=forbid_page_scans)
    assert answer["mostly"] == "c-memory"


def test_zeros_that_may_have_been_written_give_no_verdict(start, interpreter):
    core = grown(start, interpreter, "untouched").gcore()
    answer = core.json("memory")
    assert answer["mostly"] is None
    assert by_name(answer)["live objects"]["touched"] < 10 * MEGABYTE
    assert "zeros" in core.text("memory")


@pytest.mark.parametrize("damage", ["absent", "unsorted"])
def test_a_snapshot_without_a_sound_note_is_read_as_a_core(start, interpreter, damage):
    path = save(grown(start, interpreter, "leaked"))
    with path.open("r+b") as file:
        note = file.read(8 * MEGABYTE).index(RESIDENCY_NOTE)
        file.seek(note if damage == "absent" else note + len(RESIDENCY_NOTE) + 8)
        file.write(b"\xff" * (4 if damage == "absent" else 8))
    answer = obhead_json("memory", path)
    assert (answer["resident"], answer["mostly"]) == (None, "c-memory")


def test_swapped_pages_are_not_resident(start, interpreter):
    """A test cannot give its machine swap, so it marks a snapshot's private pages as swapped."""
    path = save(grown(start, interpreter, "leaked"))
    before = obhead_json("memory", path)
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        note = content.find(RESIDENCY_NOTE)
        (size,) = struct.unpack_from("<I", content, note - 4)
        start_of_note = note + len(RESIDENCY_NOTE)
        for use in range(start_of_note + 24, start_of_note + size, 24):
            content[use] = SWAPPED if content[use] == PRIVATE else content[use]
    after = obhead_json("memory", path)
    for old, new in zip([before, *before["regions"]], [after, *after["regions"]], strict=True):
        assert (new["swapped"], new["resident"]) == (old["private"], old["shared"])
    assert "SWAPPED" in obhead("memory", path).stdout


@pytest.mark.parametrize(
    ("release", "situation"), [("2.17", "freed"), ("2.41", "freed"), ("2.41", "freed_in_a_thread")]
)
def test_fast_bins_are_free(start, interpreter, release, situation):
    options = {"environment": {"PYTHONMALLOC": "malloc"}, "launcher": glibc.launcher(release)}
    process = grown(start, interpreter, situation, **options)
    answer = measure(process)
    free = by_name(answer)["free malloc memory"]["bytes"]
    assert free == pytest.approx(process.answers["free"], rel=0.02)
    assert answer["mostly"] == "fragmentation"


def test_what_a_fork_shares(start, interpreter):
    process = grown(start, interpreter, "forked")
    answer = measure(process)
    objects = by_name(answer)["live objects"]
    half = process.answers["size"] / 2
    assert half <= objects["private"] < half + 3 * MEGABYTE
    assert half <= objects["shared"] < half + 3 * MEGABYTE
    # Other tests change the number of processes that share each file.
    assert answer["proportional"] == pytest.approx(kernel_totals(process)["Pss"], abs=4 * MEGABYTE)
    assert answer["private"] < answer["proportional"] < answer["resident"] - half / 2


@pytest.mark.parametrize("release", ["2.41", "2.43"])
def test_each_stack_by_itself(start, interpreter, release):
    process = grown(start, interpreter, "threads", launcher=glibc.launcher(release))
    threads = {int(path.name) for path in Path(f"/proc/{process.pid}/task").iterdir()}
    live = measure(process)
    assert sum(row["resident"] for row in live["stacks"]) == by_name(live)["stacks"]["resident"]
    for answer in live, process.core().json("memory"):
        stacks = {row["thread"]: row for row in answer["stacks"]}
        assert stacks.keys() == threads
        for thread in threads - {process.pid}:
            assert stacks[thread]["mapped"] == pytest.approx(2 * MEGABYTE, abs=1 << 16)
            assert 0 < stacks[thread]["bytes"] < 1 << 17


def allocator_file(name):
    return min((conda.environment("allocators") / "lib").glob(f"lib{name}.so*")).resolve()


def check_library(answer, path, allocator, size):
    (row,) = [row for row in answer["regions"] if row["library"] == str(path)]
    assert row["allocator"] == allocator
    assert size <= row["touched"] < size * 1.3


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc"])
def test_a_preloaded_malloc(start, interpreter, allocator):
    path = allocator_file(allocator.replace("tcmalloc", "tcmalloc_minimal"))
    process = grown(start, interpreter, "leaked", environment={"LD_PRELOAD": str(path)})
    for answer in measure(process), process.core().json("memory"):
        check_library(answer, path, allocator, process.answers["size"])
        assert (answer["mostly"], answer["library"]) == (None, str(path))


def test_a_library_with_its_own_allocator(start, interpreter):
    path = allocator_file("mimalloc")
    process = start(interpreter, "resident", "library", path, "mi_malloc")
    before = save(process)
    size = process.resume()["size"]
    answer = measure(process)
    check_library(answer, path, "mimalloc", size)
    assert (answer["mostly"], answer["library"]) == ("c-memory", str(path))
    first = obhead_json("diff", before, process)["regions"][0]
    assert (first["library"], first["resident"]) == (str(path), pytest.approx(size, rel=0.15))


@pytest.mark.long
def test_arrow(start, interpreter):
    python = replace(interpreter, executable=conda.environment("corpus-3.12") / "bin/python")
    process = grown(start, python, "arrow")
    answer = measure(process)
    (row,) = [row for row in answer["regions"] if "libarrow" in row["name"]]
    assert row["resident"] >= row["held"] == pytest.approx(8 * process.answers["size"], rel=0.1)
    assert answer["mostly"] == "objects"


@pytest.mark.long
def test_polars(start, interpreter):
    python = replace(interpreter, executable=conda.environment("corpus-3.12") / "bin/python")
    process = start(python, "resident", "polars")
    before = save(process)
    size = 4 * process.resume()["size"]
    answer = measure(process)
    assert "polars" in answer["library"]
    for later in process, save(process, "later"):
        first = obhead_json("diff", before, later)["regions"][0]
        assert (first["library"], first["allocator"]) == (answer["library"], "jemalloc")
        assert first["resident"] >= size
    assert process.core().json("memory")["library"] == answer["library"]


def test_diff_by_region(start, interpreter):
    process = start(interpreter, "resident", "untouched")
    resident = kernel_totals(process)["Rss"]
    before, core = save(process), process.gcore()
    size = pytest.approx(process.resume()["size"], rel=0.05)
    answer = obhead_json("diff", before, process)
    assert (answer["relation"], answer["reversed"]) == ("same", False)
    assert answer["resident"] == pytest.approx(kernel_totals(process)["Rss"] - resident, rel=0.03)
    assert answer["resident"] == sum(row["resident"] for row in answer["regions"])
    first = answer["regions"][0]
    assert (first["name"], first["resident"]) == ("other malloc memory", size)
    old, new = by_name(obhead_json("memory", before)), by_name(process.json("memory"))
    for name, row in by_name(answer).items():
        assert row["bytes"] == new[name]["bytes"] - old[name]["bytes"]

    estimate = obhead_json("diff", core, process)
    assert (estimate["resident"], estimate["touched"]) == (None, size)
    assert by_name(estimate)["files"]["touched"] is None


def test_diff_says_how_its_targets_are_related(start, interpreter):
    process = start(interpreter, "resident", "forked")
    before = save(process, "before")
    process.resume()
    after = save(process, "after")
    before.touch()  # A snapshot has its own time, which a copy keeps.
    child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()
    for old, new, relation, warning in (
        (before, after, ("same", False), None),
        (after, before, ("same", True), "wrong order"),
        (process, after, ("same", True), "wrong order"),
        (before, child, ("forked", False), "fork()"),
        (before, start(interpreter, "resident", "leaked"), ("unrelated", False), "unrelated"),
    ):
        answer = obhead_json("diff", old, new)
        assert (answer["relation"], answer["reversed"]) == relation
        first_line = obhead("diff", old, new).stdout.splitlines()[0]
        assert (warning or "resident") in first_line

"""Every chunk of glibc's malloc is found: in any release, and however its memory is laid out."""

import struct

import pytest

from harness import cores, glibc
from harness.targets import Target

# The 3.12 build crashes when the loader of glibc 2.17 is run by name.
pytestmark = pytest.mark.interpreters("3.14")


def check_blocks(target):
    answers = target.answers
    found = {each["address"] for each in target.json("find", "bytes")["objects"]}
    assert set(answers["sizes"]) - found == set()
    census = target.json("heap")
    assert not census["found_by_references"]
    assert census["types"][0]["bytes"] >= sum(answers["sizes"].values())
    # The program goes on allocating a little after it has asked.
    walked = target.json("memory")["allocators"]["malloc"]["bytes"]
    assert walked == pytest.approx(answers["malloc_bytes"], abs=400_000)
    assert target.json("verify")["findings"] == []


def start_on(start, interpreter, release, *program, **options):
    return start(interpreter, *program, launcher=glibc.launcher(release), **options)


@pytest.mark.parametrize("release", glibc.RELEASES)
@pytest.mark.parametrize("situation", ["plain", "sbrk"])
def test_each_release(start, interpreter, release, situation):
    process = start_on(start, interpreter, release, "large_blocks", situation)
    version = process.answers["glibc"]
    assert version == release or version > release == glibc.RELEASES[-1]
    check_blocks(process)
    check_blocks(process.core())


@pytest.mark.parametrize("release", glibc.RELEASES)
def test_small_chunks_of_each_release(start, interpreter, release):
    environment = {"PYTHONMALLOC": "malloc"}
    process = start_on(start, interpreter, release, "census", environment=environment)
    counts = {row["type"]: row["count"] for row in process.json("heap")["types"]}
    for name, instances in process.answers["instances"].items():
        assert counts[name] == len(instances)
    assert process.json("verify")["findings"] == []


@pytest.mark.parametrize("release", ["2.41", "2.43"])
@pytest.mark.parametrize("setting", [1, 2])
def test_huge_pages(start, interpreter, release, setting):
    environment = {"GLIBC_TUNABLES": f"glibc.malloc.hugetlb={setting}"}
    check_blocks(
        start_on(start, interpreter, release, "large_blocks", "plain", environment=environment)
    )


@pytest.mark.parametrize("situation", ["sbrk-pages", "undumped", "guard"])
def test_interrupted_heap(shared, kind, interpreter, situation):
    check_blocks(shared(kind, interpreter, "large_blocks", situation))


def sort_segments_by_size(core, path):
    """As the kernel writes them under kernel.core_sort_vma."""
    content = core.path.read_bytes()
    loads = [each for each in cores.segments(content) if each.kind == cores.PT_LOAD]
    sorted_content = bytearray(content[: min(each.offset for each in loads)])
    for place, segment in zip(loads, sorted(loads, key=lambda each: each.size), strict=True):
        entry = bytearray(content[segment.entry : segment.entry + cores.SEGMENT.size])
        struct.pack_into("=Q", entry, 8, len(sorted_content))
        sorted_content[place.entry : place.entry + len(entry)] = entry
        sorted_content += content[segment.offset : segment.offset + segment.size]
    path.write_bytes(sorted_content)
    return Target(core.interpreter, core.kind, core.pid, core.answers, path)


def test_segments_sorted_by_size(start, interpreter, tmp_path):
    core = start(interpreter, "large_blocks", "split").core()
    shuffled = sort_segments_by_size(core, tmp_path / "sorted")
    check_blocks(shuffled)
    assert shuffled.json("heap")["types"] == core.json("heap")["types"]
    assert shuffled.json("verify", "--leaks", status=1) == core.json("verify", "--leaks", status=1)


@pytest.mark.kinds("live", "core")
def test_stacks_that_share_a_mapping(start, interpreter, kind, tmp_path):
    program = tmp_path / "sleepers.py"
    program.write_text(
        "import fixture, threading, time\n"
        "for _ in range(20):\n"
        "    threading.Thread(target=time.sleep, args=(600,), daemon=True).start()\n"
        "fixture.pause()\n"
    )
    used = []
    for release in "2.41", "2.43":
        process = start_on(start, interpreter, release, program)
        regions = (process if kind == "live" else process.core()).json("memory")["regions"]
        used += [region["bytes"] for region in regions if region["name"] == "stacks"]
    assert used[1] == pytest.approx(used[0], rel=0.5)

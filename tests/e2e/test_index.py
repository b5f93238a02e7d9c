"""The index has every object that a reference leads to, and nothing that only looks like one."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from harness import conda
from harness.interpreters import Interpreter
from harness.runners import TIMEOUT_SECONDS, gdb, obhead_error

pytestmark = pytest.mark.interpreters("3.8", "3.12", "3.14t")

# A large heap has its references followed only when something points to the need.
SIZES = {"small": 0, "large": 400_000}
each_size = pytest.mark.parametrize("fillers", SIZES.values(), ids=SIZES)


@pytest.fixture
def unlisted(start, interpreter):
    def run(*arguments, **options):
        return start(interpreter, "unlisted", *arguments, extensions=["own_memory"], **options)

    return run


def addresses(target, name):
    return {each["address"] for each in target.json("find", name)["objects"]}


@each_size
@pytest.mark.parametrize("place", ["mapping", "block"])
def test_objects_outside_the_allocators(unlisted, place, fillers):
    process = unlisted(place, fillers)
    assert addresses(process, "own_memory.Node") == set(process.answers)
    census = process.json("heap")
    assert census["found_by_references"]
    assert census["unlisted"] == len(process.answers)
    assert f"No allocator shows {len(process.answers)} of them" in process.text("heap")
    (path,) = process.json("why", process.answers[2])["paths"]
    assert path["expression"] == "__main__.kept.item.item"
    assert process.json("verify")["findings"] == []


@each_size
def test_an_object_that_shares_a_block_with_its_data(unlisted, fillers):
    process = unlisted("data", fillers)
    assert addresses(process, "own_memory.Node") == set(process.answers)
    (row,) = [row for row in process.json("heap")["types"] if row["type"] == "own_memory.Node"]
    assert 0 <= row["bytes"] - (1000 + 100000 + (1 << 20)) < 2 * os.sysconf("SC_PAGESIZE")


@pytest.mark.interpreters("default")
def test_buffers_of_cffi(start, interpreter, tmp_path):
    python = Interpreter("cffi", (3, 12), conda.environment("corpus-sample") / "bin/python")
    program = tmp_path / "buffers.py"
    program.write_text(
        "import cffi, fixture\n"
        "kept = [cffi.FFI().new('char[]', 1 << shift) for shift in range(24)]\n"
        "fixture.pause([fixture.address(each) for each in kept])\n"
    )
    process = start(python, program)
    largest = process.json("heap")["types"][0]
    assert addresses(process, largest["address"]) == set(process.answers)
    assert largest["bytes"] >= 1 << 24
    assert process.json("why", "__main__.kept[20]")["root"] == "module"


@pytest.mark.parametrize("allocator", ["with-pools", "malloc"])
@pytest.mark.interpreters("3.8", "3.12", "3.14")
def test_c_data_is_no_object(unlisted, allocator):
    environment = {"PYTHONMALLOC": "malloc"} if allocator == "malloc" else {}
    process = unlisted("lookalikes", 0, allocator, environment=environment)
    for name in "dict", "list", "complex", "__main__.ModelError":
        assert not addresses(process, name) & set(process.answers)
    assert process.json("verify")["findings"] == []


def test_heap_says_that_objects_are_damaged(unlisted):
    process = unlisted("damaged", 0)
    census = process.json("heap", status=3)
    assert census["damaged"] == len(process.answers)
    findings = process.json("verify", status=1)["findings"]
    assert {finding["address"] for finding in findings} == set(process.answers)


def test_a_small_size_is_a_fault_once_it_is_used(unlisted):
    """The other tests show that the same types are no findings without such instances."""
    process = unlisted("too-small", 0)
    findings = process.json("verify", status=1)["findings"]
    assert {(each["kind"], each["address"]) for each in findings} == {
        ("bad-type-layout", address) for address in process.answers
    }


@pytest.mark.interpreters("3.8", "3.12")
def test_only_an_extension_may_leave_instances_uncounted(unlisted):
    process = unlisted("uncounted", 0)
    (finding,) = process.json("verify", status=1)["findings"]
    assert (finding["kind"], finding["address"]) == ("refcount-too-low", process.answers)


@pytest.mark.interpreters.with_args(lambda python: True)
def test_a_finalized_interpreter_is_sound(start, interpreter):
    core = start(interpreter, "finalized", "main").core(crashes=True)
    assert core.json("verify")["findings"] == []
    assert core.json("heap")["damaged"] == 0


@pytest.mark.interpreters("3.13", "3.14", "3.14t")
def test_what_a_subinterpreter_leaves_is_sound(start, interpreter):
    process = start(interpreter, "finalized", "sub")
    assert process.json("verify")["findings"] == []
    freed = process.resume()
    assert [each["address"] for each in process.json("verify", status=1)["findings"]] == [freed]


@pytest.mark.interpreters("2.7", "3.12", "3.14t")
def test_a_process_in_the_dynamic_loader(interpreter, tmp_path):
    """The loader waits for a writer to open the pipe, before it has relocated anything."""
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    environment = {**os.environ, **interpreter.environment, "LD_PRELOAD": str(pipe)}
    with subprocess.Popen([interpreter.executable], env=environment) as child:
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while "State:\tS" not in Path(f"/proc/{child.pid}/status").read_text():
                assert time.monotonic() < deadline
                time.sleep(0.001)
            for command in "info", "stack", "heap", "verify":
                assert "has not started" in obhead_error(command, child.pid)
            gdb("-p", child.pid, "--readnever", "-ex", "gcore core", cwd=tmp_path)
            assert "has not started" in obhead_error("verify", tmp_path / "core")
        finally:
            child.kill()

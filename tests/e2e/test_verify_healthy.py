"""`verify` finds nothing in a healthy process, wherever that is stopped."""

import os
import random
import time
from dataclasses import replace
from pathlib import Path

import pytest

from harness import conda
from harness.places import UnavailableError
from harness.targets import PROGRAMS

SUITE = [
    "test_dict",
    "test_set",
    "test_list",
    "test_deque",
    "test_weakref",
    "test_generators",
    "test_descr",
    "test_json",
    "test_functools",
    "test_collections",
    "test_itertools",
    "test_exceptions",
    "test_re",
    "test_decimal",
]


def check_moments(process, count, longest_wait):
    chance = random.Random(8)
    for _ in range(count):
        time.sleep(chance.uniform(0, longest_wait))
        # A thread that is between two frames leaves its stack, and so the answer, incomplete.
        answer = process.json("verify", status=(0, 1, 3))
        assert not answer["findings"], answer["findings"][:3]
        assert answer["objects"] > 5000


def test_inside_collections_deallocations_and_comparisons(start, interpreter):
    process = start(interpreter, "moments")
    moments = []
    while process.answers != "the end":
        moments.append(process.answers)
        assert process.json("verify")["findings"] == [], process.answers
        process.resume()
    assert len(moments) >= 10


def test_arbitrary_moments(start, interpreter):
    check_moments(start(interpreter, "churn", "containers"), 6, 0.02)


@pytest.mark.interpreters("default")
@pytest.mark.parametrize("release", ["system"])
@pytest.mark.needs_dwarf
def test_instruction_by_instruction(gdb, interpreter, request):
    """Through a dict's resize, a list's reallocation, and a collection's counting."""
    gdb(*(f"set environment {key}={text}" for key, text in gdb.prepare(interpreter).items()))
    gdb(f"file {interpreter.executable}", "tbreak builtin_id")
    assert "builtin_id" in gdb(f"run {PROGRAMS}/churn.py containers < /dev/null")
    gdb("set scheduler-locking step")
    stops, stride = (40, 7) if request.config.option.long else (5, 40)
    for function in "dictresize", "list_extend", "gc_collect_main", "subtype_dealloc":
        assert "Temporary breakpoint" in gdb(f"tbreak {function}", "continue").split("\n", 1)[1]
        for _ in range(stops):
            gdb(f"stepi {stride}")
            assert gdb.json("verify")["findings"] == [], gdb("backtrace 3")


@pytest.mark.interpreters("2.7", "3.12")
@pytest.mark.parametrize("release", ["system"])
@pytest.mark.needs_dwarf
def test_while_an_arena_is_given_back(gdb, interpreter):
    gdb(*(f"set environment {key}={text}" for key, text in gdb.prepare(interpreter).items()))
    gdb(f"file {interpreter.executable}", "set breakpoint pending on", "tbreak builtin_id")
    assert "builtin_id" in gdb(f"run -S {PROGRAMS}/shrinking.py")
    assert "returned from syscall munmap" in gdb("catch syscall munmap", "continue", "continue")
    answer = gdb.json("verify")
    assert (answer["findings"], answer["complete"]) == ([], True)


@pytest.mark.long
def test_many_arbitrary_moments(start, interpreter):
    check_moments(start(interpreter, "churn", "containers"), 100, 0.02)


@pytest.mark.long
def test_cpythons_own_tests(start, interpreter):
    """conda-forge and Debian leave them out, so they come from a release that pyenv has built."""
    root = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    name = "python{}.{}".format(*interpreter.version)
    ours = interpreter.evaluate("sys.version_info[2]")
    # A later release tests for crashes that this one still has.
    found = [
        path
        for micro in range(ours + 1)
        for path in root.glob(f"versions/*.*.{micro}/lib/{name}/test/test_dict.py")
    ]
    if not found:
        raise UnavailableError(f"they need pyenv's {name}, of a release up to .{ours}")
    check_moments(start(interpreter, "churn", "suite", found[-1].parent, *SUITE), 100, 0.1)


@pytest.mark.long
@pytest.mark.interpreters("default")
@pytest.mark.parametrize("workload", ["website", "arrays", "frames"])
def test_django_numpy_and_pandas(start, interpreter, workload):
    python = replace(interpreter, executable=conda.environment("real-programs") / "bin/python")
    check_moments(start(python, "churn", workload), 100, 0.05)

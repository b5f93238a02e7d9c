"""The object index, through heap and find."""

import os
import re

import pytest

from harness import conda
from harness.interpreters import Interpreter
from harness.runners import obhead_json

pytestmark = pytest.mark.program("census")


def addresses(target, *arguments):
    return [found["address"] for found in target.json("find", *arguments)["objects"]]


def check_census(target):
    answer = target.json("heap")
    rows = {row["type"]: row for row in answer["types"]}
    answers = target.answers
    counts = {name: rows[name]["count"] for name in answers["instances"]}
    assert counts == dict.fromkeys(answers["instances"], answers["count"])
    assert {name: rows[name]["bytes"] for name in answers["bytes"]} == answers["bytes"]
    assert answer["objects"] == sum(row["count"] for row in answer["types"])
    assert answer["bytes"] == sum(row["bytes"] for row in answer["types"])
    assert (rows["NoneType"]["count"], rows["bool"]["count"]) == (1, 2)

    floats = target.json("find", "float")["objects"]
    made = {f"{i}.5" for i in range(10, 2 * answers["count"])}
    found = {each["address"] for each in floats if each["repr"] in made}
    assert found == set(answers["floats"][5:])
    return answer


def test_counts_and_sizes_are_exact(target):
    assert not check_census(target)["found_by_references"]


@pytest.mark.parametrize("allocator", ["malloc", "debug", "malloc_debug", "mimalloc"])
@pytest.mark.interpreters("3.6", "3.12", "3.14", "debian", "3.14t")
def test_other_allocators(start, interpreter, allocator):
    if interpreter.free_threaded:
        allocator = "mimalloc_debug" if "debug" in allocator else "mimalloc"
    elif allocator == "mimalloc" and interpreter.version < (3, 13):
        allocator = "pymalloc"
    check_census(start(interpreter, "census", environment={"PYTHONMALLOC": allocator}))


@pytest.mark.interpreters("3.6", "debian", "3.14")
def test_what_malloc_keeps_at_hand_is_dead(start, interpreter):
    process = start(interpreter, "just_freed", environment={"PYTHONMALLOC": "malloc"})
    found = process.json("find", "bytes")["objects"]
    doomed = {each["address"] for each in found if re.match(r"b'doomed \d", each["repr"])}
    assert doomed == set(process.answers["alive"])
    findings = process.json("verify", status=1)["findings"]
    assert process.answers["dangling"] in {finding["address"] for finding in findings}


@pytest.mark.kinds("core")
def test_find_gives_each_instance(target):
    for name in ("__main__.Large", "__main__.Classic", "__main__.Blob"):
        assert sorted(addresses(target, name)) == sorted(target.answers["instances"][name])
    assert set(target.answers["integers"]) <= set(addresses(target, "int"))
    assert target.answers["statics"]["type"] in addresses(target, "type")


@pytest.mark.kinds("core")
@pytest.mark.interpreters("2.7", "3.12", "3.14t")
def test_find_narrows(target):
    plain, derived = (target.answers["instances"][f"__main__.{n}"] for n in ("Plain", "Derived"))
    assert addresses(target, "Plain", "--where", "number=14") == [plain[7]]
    assert addresses(target, "Plain", "--where", "number=14", "--where", "label='x'") == []
    found = addresses(target, "Plain", "--subclasses", "--where", "label = 'plain 14'")
    assert sorted(found) == sorted([plain[7], derived[7]])
    assert len(addresses(target, "Classic")) == target.answers["count"]
    assert "did you mean 'number'" in target.error("find", "Plain", "--where", "numbr=14")
    assert "ATTR=LITERAL" in target.error("find", "Plain", "--where", "label=ada")


@pytest.mark.interpreters("2.7", "3.8", "3.12", "3.14t")
def test_find_agrees_with_getattr_on_each_instance(start, interpreter):
    process = start(interpreter, "assorted")
    for condition, wanted in process.answers.items():
        found = addresses(process, "__main__.Item", "--subclasses", "--where", condition)
        assert sorted(found) == sorted(wanted)


@pytest.mark.interpreters("2.7", "3.12", "3.14t")
def test_a_larger_block_is_no_bare_object(start, interpreter):
    process = start(interpreter, "lookalike")
    found = set(addresses(process, "object"))
    assert process.answers["object"] in found
    assert not found & set(process.answers["blocks"])


@pytest.mark.interpreters("2.7", "3.12")
@pytest.mark.parametrize("allocator", ["pymalloc", "malloc"])
def test_a_malloc_that_cannot_be_walked(start, interpreter, allocator, tmp_path):
    preload = str(interpreter.build_extension("other_malloc", tmp_path))
    process = start(
        interpreter, "census", environment={"LD_PRELOAD": preload, "PYTHONMALLOC": allocator}
    )
    assert check_census(process)["found_by_references"]


@pytest.mark.interpreters("3.8", "3.12", "3.13", "3.15", "3.14t")
def test_sub_interpreters(start, interpreter):
    process = start(interpreter, "heap_extras", "interpreters")
    (row,) = [row for row in process.json("heap")["types"] if row["type"] == "__main__.Inner"]
    assert row["count"] == 30000
    (path,) = process.json("why", "--type", row["address"])["paths"]
    assert path["expression"].endswith("['__main__'].kept[*]")


def test_numpy_data_counts_once(start):
    python = Interpreter("numpy", (3, 14), conda.environment("numpy-2") / "bin/python")
    process = start(python, "heap_extras", "numpy")
    largest, second = process.json("heap")["types"][:2]
    assert largest["type"] == "numpy.ndarray"
    assert 32_000_000 < largest["bytes"] < 32_100_000
    assert second["bytes"] < 10_000_000
    assert process.json("retained")["holders"][0]["expression"] == "__main__.data"


@pytest.mark.interpreters("default")
@pytest.mark.needs_dwarf  # A built-in layout is refused if what would prove it is cut off.
def test_a_truncated_core_gives_a_marked_part(start, interpreter):
    core = start(interpreter, "census").core()
    whole = core.json("heap")["objects"]
    os.truncate(core.path, core.path.stat().st_size * 3 // 4)
    for command in ("heap", "memory", "retained"):
        assert obhead_json(command, core, status=3)["complete"] is False
    assert 0 < obhead_json("heap", core, status=3)["objects"] < whole

"""Native memory in the graph: who retains it, what it is called, and what has leaked."""

import json
from collections import Counter
from dataclasses import replace

import pytest
from pytest import approx

from harness import conda
from harness.checks import check_each
from harness.places import FIXTURES
from harness.runners import obhead_json, run
from harness.targets import Process, Target

MIB = 1 << 20

pytestmark = pytest.mark.interpreters("default")


def save(process, name):
    process.json("snapshot", "-o", process.folder / name)
    path = process.folder / name
    return Target(process.interpreter, "snapshot", process.pid, process.answers, path)


def start_forest(interpreter, folder, **options):
    source = FIXTURES / "extensions/native_owners.cpp"
    flags = ["-shared", "-fPIC", "-s", "-Wall", "-Werror", "-isystem", interpreter.include]
    run(["g++", *flags, source, "-o", folder / "native_owners.so"])
    return Process(interpreter, folder, "native_graph", **options)


def by_expression(answer):
    return {row["expression"]: row for row in answer["holders"]}


def check_holders(target):
    answer = target.json("retained")
    rows = by_expression(answer)
    assert answer["holders"][0]["expression"] == "__main__.deep"
    for expression, truth in target.answers["native"].items():
        row = rows[expression]
        assert row["native_bytes"] == approx(truth, rel=0.02), expression
        assert row["python_bytes"] + row["native_bytes"] == row["retained"]
        assert row["python_bytes"] < (45_000 if expression == "__main__.parser" else 5000)
    names = {each["name"]: each for each in rows["__main__.deep"]["native"]}
    assert (names["forest::Node"]["count"], names["forest::Node"]["named_by"]) == (2000, "class")
    assert names["memory of native_owners.Tree"]["named_by"] == "owner"

    for expression in ("__main__.first_sharer", "__main__.second_sharer"):
        assert target.json("retained", expression)["holders"][0]["retained"] < 20_000
    (untouched,) = target.json("retained", "__main__.untouched")["holders"]
    assert (untouched["retained"] < 200_000) == (target.answers["touched"] < MIB)
    unheld = {row["name"]: row["bytes"] for row in answer["unheld"]}
    assert unheld["memory of native_owners.so"] == approx(3 * MIB, rel=0.02)
    plain, lost = answer["unreferenced"][:2]
    assert (plain["class"], plain["size"], lost["class"]) == (None, 5000, "forest::Lost")
    assert 7000 not in [row["size"] for row in answer["unreferenced"]]
    assert 990 <= plain["count"] <= 1000
    assert 990 <= lost["count"] <= 1000


def check_why(target):
    answer = target.json("why", target.answers["payload"])
    (path,) = answer["paths"]
    assert path["expression"].startswith("__main__.deep.<+")
    assert answer["block"]["size"] == approx(4000, abs=16)
    assert "forest::Node" in [step["object"]["type"] for step in path["steps"]]
    assert len(path["steps"]) < 10
    assert target.json("why", target.answers["cache"])["root"] == "library"
    example = int(target.json("retained")["unreferenced"][1]["example"], 16)
    lost = target.json("why", hex(example + 500))
    assert (lost["root"], lost["unreferenced"]) == ("unowned", True)
    assert lost["block"]["name"] == "forest::Lost"
    inside = target.json("why", target.answers["in_bytes"])
    assert inside["paths"][0]["expression"] == "__main__.untouched"
    assert "forest::Node" in target.text("why", target.answers["payload"], "--dot")

    paths = target.json("why", "--type", "Callback")["paths"]
    assert (paths[0]["count"], paths[0]["inferred"]) == (10, True)
    assert paths[0]["expression"].startswith("__main__.several[*].<+")
    (referrer,) = target.json("referrers", paths[0]["steps"][-1]["object"]["address"])["referrers"]
    assert referrer["object"]["type"] == "native_owners.Tree"


def check_exports(target, folder):
    answer = target.json("retained")
    target.json("export", "--format", "folded", "-o", folder / "folded")
    stacks = Counter()
    for line in (folder / "folded").read_text().splitlines():
        stack, _, size = line.rpartition(" ")
        stacks[stack] += int(size)
    deep = {stack: size for stack, size in stacks.items() if ";.deep (" in stack}
    assert sum(deep.values()) == by_expression(answer)["__main__.deep"]["retained"]
    assert any(stack.endswith("(forest::Node)") for stack in deep)
    assert len(deep) < 10

    target.json("export", "--format", "heapsnapshot", "-o", folder / "heapsnapshot")
    snapshot = json.loads((folder / "heapsnapshot").read_text())
    native = snapshot["snapshot"]["meta"]["node_types"][0].index("native")
    kinds, ids, sizes = (snapshot["nodes"][field::5] for field in (0, 2, 3))
    native_sizes = [size for kind, size in zip(kinds, sizes, strict=True) if kind == native]
    assert sum(native_sizes) == answer["native_bytes"]
    assert sum(sizes) == sum(stacks.values())
    assert len(set(ids)) == len(ids)


def check_forest(process):
    before = save(process, "before")
    process.resume()
    check_holders(process)
    growth = obhead_json("diff", before, process)
    assert growth["holders"][0]["expression"] == "__main__.deep"
    assert {row["name"]: row["count"] for row in growth["native"]}["forest::Lost"] == 1000
    check_holders(save(process, "after"))
    core = process.core()
    check_holders(core)
    check_why(core)
    check_exports(core, process.folder)
    assert core.json("verify", "--leaks")["findings"] == []


def test_a_cxx_library(interpreter, tmp_path):
    with start_forest(interpreter, tmp_path) as process:
        check_forest(process)


@pytest.mark.long
@pytest.mark.interpreters("3.6", "3.9", "3.14t", "3.15")
@pytest.mark.parametrize("allocator", ["default", "malloc"])
def test_a_cxx_library_on_other_pythons(interpreter, tmp_path, allocator):
    chooses = allocator != "default" and not interpreter.free_threaded
    environment = {"PYTHONMALLOC": allocator} if chooses else {}
    with start_forest(interpreter, tmp_path, environment=environment) as process:
        check_forest(process)


def check_libraries(start, interpreter, environment, *libraries):
    """The truth is how much the process grew for each variable."""
    python = replace(interpreter, executable=conda.environment(environment) / "bin/python")
    process = start(python, "native_holders", 40 if len(libraries) == 1 else 8, *libraries)
    before = save(process, "before")
    for _ in libraries:
        truths = process.resume()

    def check(target):
        answer = target.json("retained")
        rows = by_expression(answer)
        found = {expression: rows[expression]["retained"] for expression in truths}
        assert found == approx(truths, rel=0.15)
        assert {row["expression"] for row in answer["holders"][: len(truths)]} == set(truths)

    check(process)
    grown = obhead_json("diff", before, process)["holders"][: len(truths)]
    assert {row["expression"] for row in grown} == set(truths)
    check_each({"snapshot": save(process, "after"), "core": process.core()}, check)


@pytest.mark.interpreters("3.12")
def test_several_libraries_in_one_process(start, interpreter):
    libraries = ["trees", "database", "contexts", "streams", "buffers", "mappings"]
    check_libraries(start, interpreter, "corpus-sample", *libraries)


@pytest.mark.long
@pytest.mark.interpreters("3.12")
def test_one_library_in_memory_that_another_has_freed(start, interpreter):
    check_libraries(start, interpreter, "corpus-3.12", "factors", "compressors")


@pytest.mark.long
@pytest.mark.interpreters("3.12", "3.14")
@pytest.mark.parametrize(
    "library",
    [
        "tensors",
        "losses",
        "frames",
        "images",
        "figures",
        "trees",
        "database",
        "contexts",
        "streams",
        "buffers",
        "mappings",
    ],
)
def test_each_library(start, interpreter, library):
    environment = "corpus-3.12" if interpreter.name == "3.12" else "corpus-newer"
    check_libraries(start, interpreter, environment, library)

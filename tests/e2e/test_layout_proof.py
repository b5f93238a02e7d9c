"""A layout that is wrong for its target is corrected or refused, and never believed."""

import copy
import json
import random
import re

import pytest

from harness import interpreters
from harness.checks import check_each
from harness.runners import obhead

pytestmark = [pytest.mark.needs_dwarf, pytest.mark.program("every_kind"), pytest.mark.kinds("live")]
few = pytest.mark.interpreters("2.7", "3.7", "3.10", "3.11", "3.12", "3.13", "3.14t", "3.15")

# Each under all its names.
PRIVATE = [
    ["_PyRuntimeState"],
    ["PyInterpreterState", "_is"],
    ["PyThreadState", "_ts"],
    ["_PyThreadStateImpl"],
]


class Saved:
    """A build's true layout, without what ties it to that build."""

    def __init__(self, interpreter, folder):
        self.path = folder / f"{interpreter.name}.json"
        obhead("layout", interpreter.binary, "--save", self.path)
        self.true = json.loads(self.path.read_text())
        self.true.pop("build_id", None)
        self.true.pop("code_checksum", None)

    def altered(self, change=lambda structs: None):
        layout = copy.deepcopy(self.true)
        change({**layout["structs"], **layout["module_structs"]})
        self.path.write_text(json.dumps(layout))
        return "--layout", self.path


def insert(structs, names, offset, size):
    """As if the layout's build had one more member there than the target has."""
    for name in names:
        structs[name]["size"] += size
        for field in structs[name]["fields"]:
            field["offset"] += size if field["offset"] >= offset else 0
    if "_ts" in names and "_PyThreadStateImpl" in structs:
        insert(structs, ["_PyThreadStateImpl"], 1, size)
    for struct in structs.values():
        for field in struct["fields"]:
            if field.get("type_layout") in names:
                del field["type_layout"]
                field["size"] += size if struct is structs.get("_PyThreadStateImpl") else 0


def member(structs, name, field):
    return next(each for each in structs[name]["fields"] if each["name"] == field)


def offsets(answer):
    return {field["name"]: field["offset"] for field in answer["fields"]}


@few
def test_moved_fields_are_found_or_left_unproved(target, interpreter, tmp_path, pytestconfig):
    saved = Saved(interpreter, tmp_path)
    true = offsets(target.json("info", "--fields"))
    chance = random.Random(interpreter.name)
    cases = {}
    for names in (names for names in PRIVATE if names[0] in saved.true["structs"]):
        starts = {field["offset"] for field in saved.true["structs"][names[0]]["fields"]}
        starts -= {0} if names == ["_PyThreadStateImpl"] else set()  # It starts with its base.
        aligned = sorted(start for start in starts if start % 8 == 0)
        for offset in chance.sample(
            aligned, min(len(aligned), 99 if pytestconfig.option.long else 6)
        ):
            size = chance.choice([8, 16, 24, 64, 400])
            cases[f"{size} bytes at {names[0]}+{offset}"] = names, offset, size
    outcomes = []

    def check(case):
        option = saved.altered(lambda structs: insert(structs, *case))
        done = obhead("info", target, "--fields", "--json", *option, status=(0, 2))
        if done.returncode:
            assert "debug info" in done.stderr
            outcomes.append("refused")
            return
        answer = json.loads(done.stdout)
        found = offsets(answer)
        assert {name for name in true if found[name] not in (true[name], None)} == set()
        outcomes.extend({field["proof"] for field in answer["fields"]})

    check_each(cases, check)
    assert outcomes.count("moved") > outcomes.count("refused")


@pytest.mark.interpreters("3.14")
def test_only_what_needs_an_unproved_field_is_refused(target, interpreter, tmp_path):
    def misplace_tasks(structs):
        member(structs, "_PyThreadStateImpl", "mem_free_queue")["offset"] += 8

    option = Saved(interpreter, tmp_path).altered(misplace_tasks)
    proofs = {field["name"]: field["proof"] for field in target.json("info", *option)["fields"]}
    assert proofs["whole_thread_state.tasks"] == "unproved"
    assert "could not be recognised" in target.error("tasks", *option)
    for question in ["stack"], ["print", "__main__.objects"]:
        assert target.json(*question, *option) == target.json(*question)


def swap(name, one, other):
    def change(structs):
        first, second = member(structs, name, one), member(structs, name, other)
        first["name"], second["name"] = other, one

    return change


def grow(name):
    return lambda structs: insert(structs, [name], structs[name]["size"], 8)


@few
def test_wrong_objects_are_refused(target, interpreter, tmp_path):
    saved = Saved(interpreter, tmp_path)
    assert target.json("info", *saved.altered())["layout_source"] == "file"
    changes = {
        "header": lambda structs: member(structs, "PyObject", "ob_type").update(offset=0),
        "sizes": swap("PyTypeObject", "tp_basicsize", "tp_itemsize"),
        "base": swap("PyTypeObject", "tp_base", "tp_dict"),
        "bases": swap("PyTypeObject", "tp_bases", "tp_mro"),
        "code": swap("PyCodeObject", "co_name", "co_filename"),
        **{name: grow(name) for name in ("PyDictObject", "PyFunctionObject", "PyListObject")},
    }

    def check(change):
        assert "does not fit" in target.error("stack", *saved.altered(change))

    check_each(changes, check)


@pytest.mark.interpreters("default")
def test_a_wrong_struct_of_the_library_is_not_used(target, interpreter, tmp_path):
    option = Saved(interpreter, tmp_path).altered(
        lambda structs: (
            insert(structs, ["TaskObj"], 16, 8) or insert(structs, ["dequeobject"], 24, 8)
        )
    )
    assert "layout of a task is not known" in target.error("tasks", *option)
    assert target.text("print", "__main__.objects[1]") == "deque([1])\n"
    assert target.text("print", "__main__.objects[1]", *option).startswith("<collections.deque at")


NEIGHBOURS = {"3.6": "3.7", "3.7": "3.6", "3.9": "3.8", "3.10": "3.9", "3.12": "3.11"}
NEIGHBOURS |= {"3.13": "3.14", "3.14": "3.14t", "3.15": "3.14"}


@pytest.mark.interpreters(*NEIGHBOURS)
def test_the_layout_of_another_version_is_refused(target, interpreter, tmp_path):
    other = Saved(interpreters.find(NEIGHBOURS[interpreter.name]), tmp_path)
    assert re.search("does not fit|not be recognised", target.error("stack", *other.altered()))

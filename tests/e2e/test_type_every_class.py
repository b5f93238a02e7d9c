"""`type` against the interpreter, for every class below object, in one run."""

import re

import pytest

from harness.checks import check_each

pytestmark = pytest.mark.program("classes", extensions=["specimens"])

VALID_VERSION_TAG = 1 << 19  # Any lookup may set it.
ADDED_BY_HAND = ("pyexpat.xmlparser", "getsets")
PLAIN_KEYS = [
    "name",
    "metatype",
    "basicsize",
    "itemsize",
    "dictoffset",
    "weaklistoffset",
    "base",
    "bases",
    "mro",
]


def flags_in_headers(interpreter):
    text = "".join(path.read_text() for path in interpreter.include.rglob("object.h"))
    found = re.findall(r"#\s*define (_?Py_TPFLAGS_\w+)\s+\(1U?L? ?<< ?(\d+)\)", text)
    return {1 << int(bit): name for name, bit in found}


def check_facts(actual, expected, flag_names):
    assert {key: actual[key] for key in PLAIN_KEYS} == {key: expected[key] for key in PLAIN_KEYS}
    assert actual["flags"] | VALID_VERSION_TAG == expected["flags"] | VALID_VERSION_TAG
    set_bits = [bit for bit in sorted(flag_names) if actual["flags"] & bit]
    assert actual["flag_names"] == [flag_names[bit] for bit in set_bits]
    assert [[row["name"], row["value"]["address"]] for row in actual["dict"]] == expected["dict"]


def check_definitions(actual, expected):
    """The interpreter makes a descriptor of each, and then drops two that a spec may have."""
    in_dict = {name for name, _ in expected["dict"]} | {"__dictoffset__", "__weaklistoffset__"}
    if "__dataclass_fields__" in in_dict:  # 3.14 takes these from a class that slots=True replaces.
        in_dict |= {"__dict__", "__weakref__"}
    for table in "methods", "members", "getsets":
        listed = {row["name"] for row in actual[table]}
        assert listed <= in_dict, table
        if (actual["name"], table) != ADDED_BY_HAND:
            assert set(expected[table]) <= listed, table


def check_slots(actual, expected, by_name):
    slots = {slot["name"]: slot for slot in actual["slots"]}
    for name, address in expected["slots"].items():
        assert (int(slots[name]["address"], 16) if name in slots else 0) == address, name
        if address:
            assert slots[name]["from"] in expected["mro"]
            assert address in [origin["slots"][name] for origin in by_name[slots[name]["from"]]]
    own = [slot for slot in slots.values() if slot["from"] == actual["name"]]
    assert set(expected["wrappers"]) <= {dunder for slot in own for dunder in slot["dunders"]}


def check_calls(actual, expected, all_dunders):
    calls = {
        call["dunder"]: [call["file"], call["line"]]
        for slot in actual["slots"]
        for call in slot["calls"]
        if call["owner"] == slot["from"] == actual["name"]
    }
    for dunder in all_dunders & set(expected["functions"]):
        assert calls.get(dunder) == expected["functions"][dunder], dunder


def check_tree(rows, parent, answers, seen):
    assert [row["address"] for row in rows] == answers[parent]["subclasses"]
    for row in rows:
        assert row["name"] == answers[row["address"]]["name"]
        assert row["repeated"] == (row["address"] in seen)
        seen.add(row["address"])
        if row["repeated"]:
            assert not row["subclasses"]
        else:
            check_tree(row["subclasses"], row["address"], answers, seen)


def check_every_class(target):
    root = target.json("type", "object", "--full")
    described = {answer["object"]["address"]: answer for answer in [root, *root["descendants"]]}
    assert described.keys() == target.answers.keys()
    assert len(described) > 400
    check_tree(root["subclasses"], root["object"]["address"], target.answers, set())

    flag_names = flags_in_headers(target.interpreter)
    slots = [slot for answer in described.values() for slot in answer["slots"]]
    all_dunders = {dunder for slot in slots for dunder in slot["dunders"]}
    by_name = {}
    for expected in target.answers.values():
        by_name.setdefault(expected["name"], []).append(expected)

    def check(address):
        actual, expected = described[address], target.answers[address]
        check_facts(actual, expected, flag_names)
        check_definitions(actual, expected)
        check_slots(actual, expected, by_name)
        check_calls(actual, expected, all_dunders)

    check_each({f"{answer['name']} at {key}": key for key, answer in described.items()}, check)


@pytest.mark.kinds("live")
def test_every_class_agrees_with_the_interpreter(target):
    check_every_class(target)


@pytest.mark.long
@pytest.mark.kinds("core", "gcore")
def test_every_class_in_a_core(target):
    check_every_class(target)

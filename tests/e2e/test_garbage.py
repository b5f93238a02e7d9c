"""The verdict on objects that no root reaches, against gc.collect(); and the marks of inference."""

import html
import re

import pytest

from harness.checks import check_each
from harness.runners import obhead, obhead_json

pytestmark = [
    pytest.mark.program("unreached", extensions=["blunders", "wrappers"]),
    pytest.mark.kinds("core"),
]
one_python = pytest.mark.interpreters("default")

NO_TRAVERSE = "uncollectable", "no-traverse", "wrappers.Node"
GARBAGE = "garbage", None, None
VERDICTS = {
    "plain": GARBAGE,
    "own attribute": GARBAGE,
    "beside a cycle": GARBAGE,
    "cache": GARBAGE,
    "member": NO_TRAVERSE,
    "hidden": NO_TRAVERSE,
    "buried": NO_TRAVERSE,
    "inherited member": NO_TRAVERSE,
    "only itself": ("unknown", "no-traverse", "wrappers.Node"),
    "shared block": ("unknown", "no-traverse", "wrappers.Node"),
    "own traverse": ("unknown", "own-traverse", "wrappers.Tracked"),
    "inferred": ("unknown", "inferred", None),
    "back pointer": ("c", "back-pointer", None),
    "frozen": ("uncollectable", "frozen", None),
}


def test_garbage_is_what_the_collector_frees(target, interpreter):
    finalizer = (
        ("uncollectable", "finalizer", "__main__.Finalized")
        if interpreter.version < (3,)
        else GARBAGE
    )

    def check(case):
        answer = target.json("why", case["address"])
        verdict = answer["root"], answer.get("obstacle"), answer.get("obstacle_type")
        assert verdict == {**VERDICTS, "finalizer": finalizer}[case["name"]]
        if answer["root"] != "unknown":
            assert (answer["root"] == "garbage") != case["survives"]
        steps = answer["cycle"]["steps"]
        assert len(steps) > 1
        assert steps[0]["object"] == steps[-1]["object"]

    check_each(target.answers["cases"], check)


@one_python
def test_why_names_the_type_and_shows_the_cycle(target):
    text = target.text("why", target.answers["cases"]["member"]["address"])
    assert "can never free" in text
    assert "wrappers.Node, a C type with no tp_traverse" in text
    assert re.search(r"The cycle:\n.* wrappers.Node\n.* \.member +list\n.* \[0\] +wrappers", text)


@one_python
def test_the_picture_has_the_cycle(target):
    dot = target.text("why", target.answers["cases"]["member"]["address"], "--dot")
    labels = re.findall(r"-> .*label=< (.+) >", html.unescape(dot))
    assert sorted(labels) == [".member", "[0]", "[1]"]


def test_cycles_without_tp_traverse_are_leaks(target):
    findings = target.json("verify", "--leaks", status=1)["findings"]
    found = {each["address"] for each in findings if each["kind"] == "uncollectable-cycle"}
    nodes = set()
    for name in "member", "hidden", "buried", "inherited member", "only itself":
        cycle = target.json("why", target.answers["cases"][name]["address"])["cycle"]
        nodes.add(cycle["steps"][0]["object"]["address"])
    assert found == nodes
    assert re.search(r"\n +4 .* wrappers.Node ", target.text("verify", "--leaks", status=1))


def test_the_interned_strings_are_a_root(target):
    rows = {row["expression"]: row for row in target.json("retained")["holders"]}
    table = rows["<interned strings of interpreter 0>"]
    assert (table["root"], table["inferred"]) == ("interpreter", False)
    referrers = target.json("referrers", "__main__.names[7]")["referrers"]
    assert table["object"]["address"] in {row["object"]["address"] for row in referrers}
    assert target.json("referrers", table["operand"])["unexplained"] == 0


@one_python
def test_holders_that_rest_on_inferred_edges_are_marked(target):
    rows = {row["expression"]: row for row in target.json("retained")["holders"]}
    behind, mixed = rows["__main__.behind_pointer.<+24>"], rows["__main__.mixed"]
    assert (behind["inferred"], behind["inferred_bytes"]) == (True, 0)
    assert (mixed["inferred"], mixed["inferred_bytes"]) == (False, target.answers["buffer"])
    text = target.text("retained")
    assert re.search(r"%  inferred +__main__.behind_pointer", text)
    assert re.search(r"50.0% inferred +__main__.mixed", text)
    assert target.json("why", behind["operand"])["paths"][0]["inferred"]


@one_python
def test_diff_marks_them_too(target, shared, interpreter):
    before = shared("core", interpreter, "shop")
    rows = {row["expression"]: row for row in obhead_json("diff", before, target)["holders"]}
    assert rows["__main__.behind_pointer.<+24>"]["inferred"]
    assert rows["__main__.mixed"]["new_inferred_bytes"] == target.answers["buffer"]
    assert re.search(r"inferred +__main__.behind_pointer", obhead("diff", before, target).stdout)

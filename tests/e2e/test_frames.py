"""Code, frames, tracebacks and generators as objects."""

import re

import pytest

from harness.checks import check_each

pytestmark = [pytest.mark.program("suspended"), pytest.mark.kinds("core")]


def shown(target, path):
    return target.json("print", f"__main__.{path}")["object"]["repr"]


def test_paths_give_what_the_getters_give(target):
    def check(path):
        assert shown(target, path) == target.answers["paths"][path]

    check_each({path: path for path in target.answers["paths"]}, check)


def test_attrs_shows_what_the_getters_give(target):
    seen = set()
    for path, value in target.answers["paths"].items():
        holder, _, name = path.partition(".")
        if name.isidentifier():
            rows = target.json("attrs", f"__main__.{holder}", "--all")["attributes"]
            (row,) = (row for row in rows if row["name"] == name)
            assert (row["value"] or row["stored"])["repr"] == value, path
            seen.add(name)
    assert {"f_lineno", "tb_lineno", "gi_frame"} <= seen


def test_text_adds_the_state_to_the_repr(target):
    theirs = {name: facts["repr"] for name, facts in target.answers["objects"].items()}
    lines = target.answers["paths"]
    states = {
        "fresh": "not started",
        "waiting": f"suspended at line {lines['waiting.gi_frame.f_lineno']}",
        "spent": "finished",
        "coroutine": "suspended at line 13",
        "async_generator": "suspended at line 16",
    }
    for name in states.keys() & theirs.keys():
        assert shown(target, name) == f"{theirs[name][:-1]}, {states[name]}>"
    assert shown(target, "code") == theirs["code"]
    assert shown(target, "frame").endswith(f", line {lines['frame.f_lineno']}, code inner>")
    if target.interpreter.version >= (3, 7):
        assert shown(target, "frame") == theirs["frame"]
    assert re.fullmatch(
        rf"{theirs['trace'][:-1]}, file '.*', line {lines['trace.tb_lineno']}, code caught>",
        shown(target, "trace"),
    )


@pytest.mark.interpreters("default")
def test_what_python_would_have_to_make_is_refused(target):
    assert "has no object yet" in target.error("print", "__main__.waiting.gi_frame")
    assert re.search("gi_frame +<not made yet", target.text("attrs", "__main__.waiting"))
    assert "name one variable" in target.error("print", "__main__.frame.f_locals")


def test_sizes_are_the_interpreters_own(target):
    def check(name):
        header = target.json("header", f"__main__.{name}")
        ours = header["size"] + min(field["offset"] for field in header["fields"])
        theirs = target.answers["objects"][name]["size"]
        # Before 3.11 a frame may lie in a larger one's memory, which __sizeof__ leaves out.
        may_be_larger = name == "frame" and target.interpreter.version < (3, 11)
        assert ours == theirs or (may_be_larger and ours > theirs)

    check_each({name: name for name in target.answers["objects"]}, check)


@pytest.mark.interpreters("2.7", "3.10", "3.11", "3.14t", "3.15")
def test_they_hold_what_the_collector_says(target):
    def check(facts):
        for referent in set(facts["referents"]):
            referrers = target.json("referrers", referent)["referrers"]
            known = [row["object"] for row in referrers if not row["inferred"]]
            assert facts["address"] in {holder and holder["address"] for holder in known}, referent

    objects = target.answers["objects"]
    check_each({name: objects[name] for name in ("waiting", "spent", "frame")}, check)

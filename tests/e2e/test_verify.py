"""`verify` finds each mistake of an extension, at the right address."""

import pytest

from harness.runners import obhead_json
from harness.targets import PROGRAMS

planted = pytest.mark.program("planted", extensions=["blunders"])
one_python = pytest.mark.interpreters("default")
SMALL_RESERVE = {"MIMALLOC_ARENA_RESERVE": "64MiB"}


def places(findings):
    return sorted((finding["kind"], finding["address"]) for finding in findings)


def at(answer, expected):
    return next(found for found in answer["findings"] if found["address"] == expected["address"])


def leaked_sessions(answer):
    assert places(answer["findings"]) == places(
        found for found in answer["findings"] if found["kind"] == "refcount-too-high"
    )
    return sorted(found["address"] for found in answer["findings"] if "Session" in found["message"])


@planted
@pytest.mark.kinds("live", "core")
def test_each_mistake_and_nothing_else(target):
    answer = target.json("verify", status=1)
    mistakes = target.answers
    assert places(answer["findings"]) == places(mistakes.values())
    assert answer["complete"]
    assert answer["doubts"] == []
    for expected in mistakes.values():
        found = at(answer, expected)
        assert found["expression"] == expected.get("expression", found["expression"])
        if "neighbour" in expected:
            assert found["neighbour"]["expression"] == expected["neighbour"]

    attribute = at(answer, mistakes["attribute"])
    assert (attribute["holder"]["type"], attribute["via"]) == ("__main__.Order", ".box")
    assert at(answer, mistakes["local"])["expression"].endswith(":local")
    stolen = at(answer, mistakes["stolen"])
    assert "a count of 1, but 2 references" in stolen["message"]
    assert {referrer["expression"] for referrer in stolen["referrers"]} == {
        "__main__.owners['ada']",
        "__main__.borrowers[0]",
    }
    if not target.interpreter.debug_build:  # That wipes what it frees.
        assert attribute["former_type"] == "blunders.Box"
        assert "a str, 'hello, www" in at(answer, mistakes["key"])["message"]
    assert "float" in at(answer, mistakes["index"])["message"]


@planted
@one_python
def test_text_and_gdb(target, gdb):
    text = target.text("verify", "--limit", 0, status=1)
    assert "held as __main__.order.box    by the __main__.Order at 0x" in text
    assert f"{len(target.answers)} findings in " in text
    gdb.open(target)
    assert places(gdb.json("verify")["findings"]) == places(target.answers.values())
    gdb("detach")


def test_core_of_a_crash_in_the_collector(start, interpreter):
    core = start(interpreter, "inventory", extensions=["blunders"]).core(crashes=True)
    (found,) = core.json("verify", status=1)["findings"]
    assert found["address"] == core.answers
    assert found["expression"] == "__main__.shelves['south'].boxes[0]"


@one_python
def test_a_doubt_at_a_breakpoint_is_a_finding_at_the_crash(gdb, interpreter):
    interpreter.build_extension("blunders", gdb.folder)
    gdb(*(f"set environment {key}={text}" for key, text in gdb.prepare(interpreter).items()))
    (gdb.folder / "input").write_text("\n")
    gdb(f"file {interpreter.executable}", "break blunders.c:release")
    gdb(f"run {PROGRAMS}/inventory.py < input", "next 2")
    answer = gdb.json("verify")
    assert answer["findings"] == []
    assert [doubt["former_type"] for doubt in answer["doubts"]] == ["blunders.Box"]

    assert "SIGSEGV" in gdb("continue")
    (found,) = gdb.json("verify")["findings"]
    assert found["expression"] == "__main__.shelves['south'].boxes[0]"


@pytest.mark.interpreters("2.7", "3.12", "3.14")
def test_overrun_into_malloc(start, interpreter):
    process = start(interpreter, "overrun", extensions=["blunders"])
    (found,) = process.json("verify", status=1)["findings"]
    assert found["kind"] == "broken-free-list"
    assert found["neighbour"]["buffer"]
    assert found["neighbour"]["expression"] == "__main__.buffer"


def test_leaks(start, interpreter):
    process = start(interpreter, "leaky", extensions=["blunders"], environment=SMALL_RESERVE)
    assert process.json("verify")["findings"] == []
    answer = process.json("verify", "--leaks", status=1)
    assert leaked_sessions(answer) == process.answers
    assert {row["type"]: row["count"] for row in answer["leaks"]}["__main__.Session"] == 3

    baseline = process.folder / "baseline"
    process.text("snapshot", "-o", baseline)
    process.resume()
    assert process.json("verify", "--leaks", "--baseline", baseline)["findings"] == []
    process.resume()
    answer = process.json("verify", "--leaks", "--baseline", baseline, status=1)
    assert leaked_sessions(answer) == process.answers
    assert [(row["type"], row["count"]) for row in answer["leaks"]] == [("__main__.Session", 5)]


@pytest.mark.interpreters("2.7", "3.7", "3.10", "3.12", "3.13", "3.15", "3.13t", "3.14t")
def test_spare_objects_hide_no_leak(start, interpreter):
    process = start(interpreter, "recycled", extensions=["blunders"], environment=SMALL_RESERVE)
    found = {leak["address"] for leak in process.json("verify", "--leaks", status=1)["findings"]}
    # Before 3.10 only symbols tell where the arrays of spare lists and dicts lie.
    knows_arrays = interpreter.version >= (3, 10) or not interpreter.stripped
    names = process.answers if knows_arrays else ["session"]
    assert [name for name in names if process.answers[name] not in found] == []

    snapshot = process.folder / "snapshot"
    process.text("snapshot", "-o", snapshot)
    saved = obhead_json("verify", snapshot, "--leaks", status=1)["findings"]
    assert {process.answers[name] for name in names} <= {leak["address"] for leak in saved} <= found


@pytest.mark.interpreters("2.7", "3.10", "3.12", "3.15", "3.14t")
def test_operands_of_running_frames_are_no_leak(start, interpreter):
    process = start(interpreter, "operands", environment=SMALL_RESERVE)
    leaks = process.json("verify", "--leaks", status=(0, 1))["leaks"]
    assert [leak for leak in leaks if "Operand" in leak["example"]["repr"]] == []


@one_python
def test_baseline_of_another_process(start, interpreter):
    before, after = (start(interpreter, "leaky", extensions=["blunders"]) for _ in range(2))
    assert "No findings" in after.text("verify", "--baseline", before)
    after.resume()
    after.resume()
    text = after.text("verify", "--baseline", before, status=1)
    assert "__main__.Session" in text
    assert "5 findings" in text

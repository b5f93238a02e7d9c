"""Python frames in GDB: moving among them, their variables and their source."""

import pytest

from harness.debugger import Debugger
from harness.targets import PROGRAMS

LINES = (PROGRAMS / "debuggee.py").read_text().splitlines()


def line_with(text):
    return next(number for number, line in enumerate(LINES, 1) if text in line)


def place(answer):
    return answer["frame"]["function"], answer["frame"]["line"]


def check_frames(gdb):
    assert place(gdb.json("frame")) == ("charge", line_with("fixture.pause"))
    assert gdb.json("locals")["locals"]["amount"]["repr"] == "12.5"
    assert "innermost" in gdb("obhead down")
    assert place(gdb.json("up")) == ("checkout", line_with("landmarks.call"))
    assert list(gdb.json("locals")["locals"]) == ["order", "note"]
    assert gdb("obhead print note") == "'gift'"
    assert place(gdb.json("up 99")) == ("<module>", len(LINES))
    assert "outermost" in gdb("obhead up")
    assert place(gdb.json("down 2"))[0] == "checkout"
    assert "give 0 to 3" in gdb("obhead frame 4")

    gdb("frame function hold")
    assert place(gdb.json("frame"))[0] == "checkout"
    gdb("frame 0")
    assert gdb("obhead print order.owner.name") == "'ada'"
    assert gdb("obhead print amount") == "12.5"


@pytest.mark.interpreters("2.7", "3.8", "3.11", "3.14t")
def test_moving(gdb, interpreter):
    gdb.run(interpreter)
    check_frames(gdb)


@pytest.mark.interpreters("3.10")
def test_moving_over_gdbserver(tmp_path, interpreter):
    with Debugger("system", tmp_path) as gdb:
        gdb.serve(interpreter)
        check_frames(gdb)


@pytest.mark.interpreters("debian")
def test_in_a_core_and_attached(gdb, interpreter, shared, kind):
    gdb.open(shared(kind, interpreter, "debuggee", extensions=["landmarks"]))
    assert place(gdb.json("frame"))[0] == "pause"
    assert place(gdb.json("up"))[0] == "charge"
    assert gdb("obhead print amount") == "12.5"
    gdb("detach")


@pytest.mark.interpreters("debian")
def test_names_source_and_running_on(gdb, interpreter):
    gdb.run(interpreter)
    number = line_with("fixture.pause")
    listing = gdb("obhead list").splitlines()
    assert [line[8:] for line in listing] == LINES[number - 6 : number + 5]
    assert listing[5].startswith(f">{number:5}  ")
    assert [line["source"] for line in gdb.json("list 5 6")["lines"]] == LINES[4:6]
    assert "has no line 9999" in gdb("obhead list 9999")
    assert "the lower first" in gdb("obhead list 6 5")
    assert "whole number" in gdb("obhead up x")
    assert gdb("complete obhead print amo") == "obhead print amount"
    assert gdb.value('$py("amount")') == "12.5"
    assert gdb.value('$py("loop")') == "[[...]]"

    # Both mark() in C and main() in Python have an `item`.
    gdb("obhead up", "continue")
    assert gdb("obhead print item").startswith("__main__.Order(")
    assert place(gdb.json("frame"))[0] == "main"
    assert gdb("obhead print item") == '"Python\'s own"'
    gdb('condition 1 $py_number("number") == 1046')
    assert "id=1046" in gdb("continue")


@pytest.mark.interpreters("2.7", "3.13")
def test_a_local_without_a_value_still_hides_a_global(gdb, interpreter):
    gdb.run(interpreter)
    gdb("obhead frame 3")
    assert gdb("obhead print number") == "'global'"
    assert place(gdb.json("down"))[0] == "main"
    assert "'number' has no value" in gdb("obhead print number")
    assert "'number' has no value" in gdb.value('$py("number")')


@pytest.mark.interpreters("debian")
def test_stack_follows_a_register_that_is_set(gdb, interpreter):
    def innermost():
        return gdb.json("stack --native")["threads"][0]["frames"][0]["function"]

    gdb.run(interpreter)
    assert innermost() != "PyObject_Repr"
    gdb("set var $pc = (long) &PyObject_Repr")
    assert innermost() == "PyObject_Repr"


@pytest.mark.interpreters("debian")
def test_stack_names_the_thread_that_gdb_caught_crashing(gdb, interpreter, tmp_path):
    def signals():
        return [(each["name"], each["signal"]) for each in gdb.json("stack")["threads"]]

    script = tmp_path / "crash.py"
    script.write_text(
        "import ctypes, threading\n"
        "threading.Thread(target=ctypes.string_at, args=(8,), name='culprit').start()\n"
    )
    assert "SIGSEGV" in gdb(f"file {interpreter.executable}", f"run {script} < /dev/null")
    gdb("thread 1")
    assert signals() == [("culprit", "SIGSEGV"), ("MainThread", None)]
    assert "Breakpoint" in gdb("break PyThread_start_new_thread", "run")
    assert signals() == [("MainThread", None)]

"""obhead watch stops at each change of an attribute, and at nothing else."""

import re

import pytest

from harness.debugger import Debugger
from harness.targets import PROGRAMS

LINES = (PROGRAMS / "watched.py").read_text().splitlines()
PATHS = {
    "order": "__main__.holders['order'].total",
    "plain": "__main__.holders['plain'].total",
    "swapped": "__main__.holders['swapped'].total",
    "brief": "__main__.holders['brief'].total",
    "point": "__main__.holders['point'].x",
    "counter": "__main__.counter",
    "class": "__main__.Order.currency",
}


def expected_stops(name):
    for number, line in enumerate(LINES, 1):
        if change := line.partition(f"  # {name}: ")[2]:
            yield number, change


def shown_stop(text):
    change = re.search(r"Old value = (.*)\nNew value = (.*)", text)
    line = re.search(r"watched\.py:(\d+)", text)
    assert line and (change or "being freed" in text), text
    return int(line[1]), " -> ".join(change.groups()) if change else "freed"


def check_watches(gdb, interpreter, names):
    """One after the other in one run, since each may need all four of x86's debug registers."""
    gdb.run(interpreter, "watched")
    paths = {}
    for name in names:
        holder, _, attribute = PATHS[name].rpartition(".")
        paths[name] = f"{gdb.json(f'print {holder}')['object']['address']}.{attribute}"
    for name, path in paths.items():
        number = gdb.json(f"watch {path}")["watchpoint"]
        expected = list(expected_stops(name))
        assert [shown_stop(gdb("continue")) for _ in expected] == expected
        if expected[-1][1] != "freed":
            gdb(f"delete {number}")
        assert "No watchpoints" in gdb("info watchpoints")


def test_every_kind_of_storage(tmp_path, interpreter):
    with Debugger("system", tmp_path) as gdb:
        check_watches(gdb, interpreter, PATHS)
        assert "Breakpoint 1, mark" in gdb("continue")


@pytest.mark.interpreters("3.13")
def test_newest_gdb(tmp_path, interpreter):
    with Debugger("newest", tmp_path) as gdb:
        check_watches(gdb, interpreter, PATHS)


@pytest.mark.interpreters("debian")
def test_it_is_an_ordinary_watchpoint(gdb, interpreter):
    gdb.run(interpreter, "watched")
    assert "stored nowhere" in gdb("obhead watch item.tax")
    assert "OBJECT.name" in gdb("obhead watch item")
    assert "no __dict__" in gdb("obhead watch __main__.holders['point'].z")
    assert gdb("obhead watch item.total") == "Watchpoint 2: item.total\nValue = 10"
    gdb("ignore 2 3")
    assert shown_stop(gdb("continue"))[1] == "12 -> 13"
    assert "hw watchpoint" in gdb("info watchpoints")
    gdb('condition 2 $py_number("order.total") == 15')
    assert shown_stop(gdb("continue"))[1] == "14 -> 15"
    assert "Watchpoint 2 deleted" in gdb("run")
    gdb("set can-use-hw-watchpoints 0")
    assert "no hardware watchpoints" in gdb("obhead watch item.total")
    assert "No watchpoints" in gdb("info watchpoints")


@pytest.mark.interpreters("debian")
def test_refused_on_a_core(gdb, interpreter, shared):
    gdb.open(shared("gcore", interpreter, "debuggee", extensions=["landmarks"]))
    assert "nothing changes in a core" in gdb("obhead watch __main__.order.id")


@pytest.mark.interpreters("debian")
def test_gdb_ends_quietly_with_a_watch_set(gdb, interpreter):
    gdb.run(interpreter, "watched")
    gdb("obhead watch item.total")
    gdb.send("quit\n")
    assert "Exception" not in gdb.child.stdout.read().decode()

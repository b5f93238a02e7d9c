"""The commands in GDB, on every kind of inferior."""

import re
import signal
import subprocess

import pytest

from harness.debugger import LOADER, Debugger, Terminal
from harness.places import BUILD, OBHEAD
from harness.runners import obhead_json, run, sanitizer_environment

one_python = pytest.mark.interpreters("debian")


def own_attributes(answer):
    return {row["name"]: row["value"]["repr"] for row in answer["attributes"] if row["value"]}


def check_order(gdb):
    gdb("frame function hold")
    answer = gdb.json("attrs item")
    assert answer["object"]["address"] == gdb.value("/x item")
    assert own_attributes(answer)["id"] == "1042"
    assert gdb("obhead print __main__.order.prices['two words']") == "[1, [2, [3]]]"


@pytest.mark.interpreters("2.7", "3.14t", "debian")
def test_program_that_gdb_runs(gdb, interpreter):
    gdb.run(interpreter)
    check_order(gdb)


@one_python
def test_attached_and_core_give_what_the_shell_gives(gdb, interpreter, kind, shared):
    target = shared(kind, interpreter, "debuggee", extensions=["landmarks"])
    in_shell = target.json("attrs", target.answers)
    gdb.open(target)
    check_order(gdb)
    assert gdb.json("attrs item") == in_shell
    gdb("detach")


@pytest.mark.interpreters("2.7", "debian")
def test_gdbserver(gdb, interpreter):
    gdb.serve(interpreter)
    assert "target:" in gdb("info sharedlibrary")
    check_order(gdb)


@pytest.mark.interpreters("debian")
@pytest.mark.needs_dwarf
def test_debug_file_that_only_gdb_can_find(release, tmp_path, interpreter):
    hidden = {"OBHEAD_DEBUG_DIRS": "", "XDG_CACHE_HOME": str(tmp_path)}
    with Debugger(release, tmp_path, environment=hidden) as gdb:
        gdb.run(interpreter)
        assert gdb.json("info")["layout_source"] == "dwarf"


@one_python
def test_c_expressions(gdb, interpreter):
    gdb.run(interpreter)
    gdb("frame function hold", "set $kept = item")
    order = gdb.value("/x item")
    for expression in "args[0]", "$kept", "*item", "both->ob_item[1]", "(PyObject *) item + 0":
        assert gdb.json(f"print {expression}")["object"]["address"] == order
    assert gdb("obhead print &_Py_NoneStruct") == "None"
    assert gdb.json("lookup (PyObject *) item id")["get"]["value"]["repr"] == "1042"
    assert "nonesuch" in gdb("obhead print nonesuch")

    before = gdb("info registers", "print calls", "print/x args")
    for expression in "landmarks_count()", "args[0] = 0", "($rip += 1)", "calls++", "$rbx<<=1":
        assert "may-call" in (refusal := gdb(f"obhead print {expression}")) or "assigns" in refusal
    assert gdb("info registers") in before
    assert gdb.value("calls") == "0"
    assert gdb.value("/x args[0]") == order
    assert gdb("show may-call-functions", "show may-write-memory").count(" on.") == 2


@one_python
def test_nothing_is_stale(gdb, interpreter):
    gdb.run(interpreter)
    assert gdb("obhead print __main__.order.id") == "1042"
    gdb("continue")
    assert gdb("obhead print __main__.order.id") == "1043"
    price = gdb.json("print __main__.order.prices['tea']")["object"]["address"]
    gdb(f"set var ((double *) {price})[2] = 9")  # ob_fval
    assert gdb("obhead print __main__.order.prices['tea']") == "9.0"
    gdb("set disable-randomization off", "run")
    assert gdb("obhead print __main__.order.id") == "1042"
    gdb("kill")
    assert "no process" in gdb("obhead print __main__.order.id")


@one_python
def test_several_inferiors(gdb, interpreter):
    gdb.run(interpreter)
    # Attached, because `starti` in a second inferior can hang GDB 13 and 18, with or without us.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        gdb("add-inferior", "inferior 2", f"attach {other.pid}")
        refusal = gdb("obhead print __main__.order.id")
        gdb("inferior 1")
        answer = gdb("obhead print __main__.order.id")
        gdb("detach inferiors 2", "remove-inferiors 2")
    assert "Python" in refusal
    assert answer == "1042"
    assert gdb("obhead print __main__.order.id") == "1042"


@one_python
def test_scripts_get_plain_data(gdb, interpreter):
    gdb.run(interpreter)
    gdb("python import obhead")
    for expression in "item", "*item":
        query = f"obhead.query('attrs', gdb.parse_and_eval('{expression}'))"
        assert gdb(f"python print({query}['attributes'][0]['value']['repr'])") == "1042"
    script = "try:", " obhead.query('print', '__main__.no')", "except obhead.Error: print('caught')"
    assert gdb("python", *script, "end").endswith("caught")


@one_python
def test_output_follows_gdb(gdb, interpreter):
    gdb.run(interpreter)
    assert gdb("obhead print __main__.awkward --raw") == "\\x1b[2Jé日"
    gdb("set width 72")
    table = gdb("obhead attrs item").split("NAME")[1]
    assert "…" in table and max(map(len, table.splitlines())) <= 72
    assert "\033" not in table


@one_python
def test_interrupt(gdb, interpreter):
    gdb.run(interpreter)
    gdb.send("while 1\nobhead print __main__.numbers --full\nend\n")
    gdb.read_until("99999")
    gdb.child.send_signal(signal.SIGINT)
    assert "Quit" in gdb.finish()
    assert gdb("obhead print __main__.order.id") == "1042"


@one_python
def test_refused_while_the_inferior_runs(gdb, interpreter, start):
    gdb.open(start(interpreter, "shop"))
    assert gdb("obhead print __main__.order.id") == "1042"
    gdb("continue &")
    assert "is running" in gdb("obhead print __main__.order.id")
    gdb.send("interrupt\n")
    gdb.read_until("SIGINT")
    assert gdb("obhead print __main__.order.id").endswith("1042")
    gdb("detach")  # an idle tracer would not let the killed process be reaped


@one_python
def test_on_a_terminal(release, tmp_path, interpreter, shared):
    core = shared("gcore", interpreter, "debuggee", extensions=["landmarks"])
    with Terminal(release, tmp_path, str(interpreter.executable), str(core)) as gdb:
        assert re.search(r"\033\[[\d;]+mNAME", gdb("obhead attrs __main__.order"))
        piped = gdb("pipe obhead attrs __main__.order | env -u LD_PRELOAD cat -v")
        assert "two words" in piped and "^[" not in piped
        assert "User(name='ada')" in gdb("obhead print __main__.order.own\t")
        gdb("set height 10")
        gdb("obhead attrs builtins.int --all", until="without paging--")
        assert "Quit" in gdb("q")
        assert "1042" in gdb("obhead print __main__.order.id")


def test_help_and_mistakes_need_no_inferior(gdb):
    listing = gdb(f"source {LOADER}", "help obhead")
    for command in obhead_json("help")["commands"]:
        assert listing.count(f"obhead {command['name']} -- ") == 1
    assert "Usage: obhead attrs OBJECT" in gdb("help obhead attrs")
    assert "did you mean 'attrs'" in gdb("obhead atrs x")
    assert "did you mean --json" in gdb("obhead info --jsno")
    assert "no process" in gdb("obhead info")


def ask_through(program):
    command = [program, "gdb", "-batch", "-nx", "-ex", "obhead --version"]
    return run(command, environment=sanitizer_environment()).stdout


@one_python
@pytest.mark.kinds("live", "core")
@pytest.mark.program("shop")
def test_obhead_gdb_takes_a_target(target):
    questions = ["-ex", "print PyLong_Type.tp_name", "-ex", "obhead print __main__.order.id"]
    command = [OBHEAD, "gdb", target, "-batch", "-nx", "-iex", "set auto-load off", *questions]
    assert '"int"\n1042\n' in run(command, environment=sanitizer_environment()).stdout


def test_obhead_gdb_in_the_build_tree_and_installed(tmp_path):
    assert ask_through(OBHEAD).startswith("obhead 0.")
    run(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "a b"])
    assert ask_through(next(tmp_path.glob("**/bin/obhead"))).startswith("obhead 0.")

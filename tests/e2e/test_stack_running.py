"""`stack` on a process that is at work, is stuck, or has crashed."""

import ast
import itertools
import re
from pathlib import Path

import pytest

from harness.debugger import Debugger
from harness.targets import PROGRAMS

WORKERS = 6
READS = 200
STEPS = 6000


def possible_calls(path):
    """For each function its lines, and for each line the names that it mentions."""
    lines, names = {}, {}
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.FunctionDef):
            lines[node.name] = range(node.lineno, node.end_lineno + 1)
        elif isinstance(node, ast.Name):
            names.setdefault(node.lineno, set()).add(node.id.replace("Box", "__init__"))
    return lines, names


def check_busy_stack(frames, lines, names):
    ours = [frame for frame in frames if frame["file"].endswith("busy_threads.py")]
    assert ours == frames[: len(ours)]
    assert [ours[-1]["function"], frames[len(ours)]["function"]] == ["work", "run"]
    assert "bootstrap" in frames[-1]["function"]
    # The compiler gives a few instructions no line.
    assert ours[0]["line"] is None or ours[0]["line"] in lines[ours[0]["function"]]
    for callee, caller in itertools.pairwise(ours):
        assert caller["line"] in lines[caller["function"]]
        assert callee["function"] in names[caller["line"]], (callee, caller)
    depths = [int(f["locals"]["depth"]["repr"]) for f in ours[1:] if f["function"] == "descend"]
    assert depths == list(range(13 - len(depths), 13))


def read_busy_threads(start, interpreter, reads):
    process = start(interpreter, "busy_threads", WORKERS)
    lines, names = possible_calls(PROGRAMS / "busy_threads.py")
    seen = set()
    for _ in range(reads):
        threads = process.json("stack", "--locals")["threads"]
        assert len(threads) == WORKERS + 1
        assert sum(thread["holds_gil"] for thread in threads) <= 1
        for thread in threads[1:]:
            check_busy_stack(thread["frames"], lines, names)
            seen.add((len(thread["frames"]), thread["frames"][0]["line"]))
    assert len(seen) > 5, "the threads did not move"


def test_busy_threads_never_show_a_wrong_frame(start, interpreter):
    thorough = interpreter.name in ("3.12", "3.14t")
    read_busy_threads(start, interpreter, READS if thorough else READS // 10)


@pytest.mark.long
def test_busy_threads_at_length(start, interpreter):
    read_busy_threads(start, interpreter, 5 * READS)


@pytest.mark.long
def test_no_instruction_shows_a_wrong_frame(start, interpreter, tmp_path):
    """A core may catch a thread anywhere. What is said then is right, or is marked as partial."""
    process = start(interpreter, "busy_threads", 1)
    lines, names = possible_calls(PROGRAMS / "busy_threads.py")
    partial, depths = 0, set()
    with Debugger("system", tmp_path) as gdb:
        gdb(f"attach {process.pid}", "thread 2", "set scheduler-locking on")
        gdb("set suppress-cli-notifications on")
        for _ in range(STEPS):
            gdb("stepi")
            answer = gdb.json("stack --locals --thread worker-0")
            if answer["complete"]:
                frames = answer["threads"][0]["frames"]
                check_busy_stack(frames, lines, names)
                depths.add(len(frames))
            partial += not answer["complete"]
    assert len(depths) > 2, "the thread did not move"
    assert partial < STEPS // 20


def mishap(start, interpreter, *arguments):
    return start(interpreter, "mishap", *arguments, extensions=["mishaps"])


def functions(thread):
    return [frame["function"] for frame in thread["frames"]]


def test_who_holds_the_gil(start, interpreter):
    process = mishap(start, interpreter, "wait_with_the_gil")
    main, bystander = process.json("stack")["threads"]
    assert (main["attached"], main["holds_gil"]) == (True, not interpreter.free_threaded)
    assert bystander["name"] == "bystander"
    assert not bystander["holds_gil"]
    assert ("is attached" if interpreter.free_threaded else "holds the GIL") in process.text(
        "stack"
    )


def test_the_thread_that_crashed_leads_with_its_exception(start, interpreter):
    core = mishap(start, interpreter, "raise_and_fault").core(crashes=True)
    culprit, main = core.json("stack", "--native")["threads"]
    assert (culprit["name"], culprit["signal"]) == ("culprit", "SIGSEGV")
    assert (main["name"], main["signal"], main["raising"]) == ("MainThread", None, None)
    assert functions(culprit)[:2] == ["fault", "raise_and_fault"]
    assert culprit["frames"][0]["file"].endswith("mishaps.c")
    (inlined,) = culprit["frames"][0]["inlined"]
    source = Path(inlined["file"]).read_text().splitlines()
    assert (inlined["function"], source[inlined["line"] - 1][-13:]) == ("poke", ")address = 0;")
    assert source[culprit["frames"][0]["line"] - 1].strip() == "poke(address);"
    assert culprit["raising"]["type"].endswith("KeyError")
    text = core.text("stack")
    assert "took SIGSEGV at 0x1230" in text
    assert re.search(r"Raising (exceptions\.)?KeyError\('in flight'\)", text)


@pytest.mark.interpreters("default")
def test_a_null_pointer_is_told_from_a_fault_without_an_address(start, interpreter):
    def text(address):
        process = mishap(start, interpreter, "raise_and_fault", str(address))
        return process.core(crashes=True).text("stack")

    assert "took SIGSEGV at 0x0\n" in text(0)
    assert "took SIGSEGV at 0x0\n" not in text(0xDDDDDDDDDDDDDDDD)


@pytest.mark.interpreters("2.7", "3.12")
def test_a_crash_in_a_thread_that_python_does_not_know(start, interpreter):
    core = mishap(start, interpreter, "fault_in_a_c_thread").core(crashes=True)
    crashed, _, waiting = core.json("stack")["threads"]
    assert (crashed["signal"], crashed["thread_state"], crashed["frames"]) == ("SIGSEGV", None, [])
    assert functions(waiting)[0] == "fault"
    assert functions(core.json("stack", "--native")["threads"][0])[0] == "fault"


def test_a_subinterpreter(start, interpreter):
    process = mishap(start, interpreter, "subinterpreter")
    outer, inner = process.json("stack")["threads"]
    assert (outer["id"], outer["interpreter"]) == (process.pid, 0)
    assert (inner["id"], inner["interpreter"]) == (process.pid, 1)
    assert functions(outer) == ["enter_subinterpreter", "<module>"]
    assert functions(inner) == ["pause", "inside", "<module>"]
    assert process.text("print", f"@{process.pid}/0:place") == "'main'\n"
    assert process.text("print", f"@{process.pid}.1/1:place") == "'sub'\n"

    outer, inner = map(functions, process.json("stack", "--native")["threads"])
    assert outer.index("run_in_a_subinterpreter") < outer.index("enter_subinterpreter")
    assert inner.index("<module>") < inner.index("run_in_a_subinterpreter")

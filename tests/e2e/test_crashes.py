"""`report` on programs that really crash. What they write to standard error is the oracle."""

import re
import shlex
from dataclasses import dataclass

import pytest

from harness.checks import check_each
from harness.places import FIXTURES
from harness.runners import obhead, obhead_json, run

NULL, BAD, OVERFLOW, CXX = "null-dereference", "bad-address", "stack-overflow", "cxx-exception"
SOURCE = (FIXTURES / "programs/crashing.py").read_text().splitlines()


@dataclass
class Crash:
    kinds: tuple
    function: str | None  # of C, among the frames
    said: str = ""  # in the first summary
    address: str | None = None
    has_python_frame: bool = True


CRASHES = {
    "null": Crash((NULL,), "write_to", address="0x18"),
    "null+handler": Crash((NULL,), "write_to", "write to 0x18", "0x18"),
    "null_in_libc": Crash((NULL,), "copy_from", "in copy_from", "0x0"),
    "null_call+handler": Crash((NULL,), "call", "call of 0x0", "0x0"),
    "null_without_the_gil": Crash((NULL,), "write_to", address="0x0"),
    "wild": Crash((BAD,), "write_to", address="0x123456789a0"),
    "wild+handler": Crash((BAD,), "write_to", address="0x123456789a0"),
    "very_wild": Crash((BAD,), "write_to", "adbeefdeadbee0"),
    "very_wild+handler": Crash((BAD,), "write_to", "adbeefdeadbee0"),
    "overflow": Crash((OVERFLOW,), None, "ping, pong"),
    "overflow+handler": Crash((OVERFLOW,), None, "ping, pong"),
    "overflow_in_a_thread+handler": Crash((OVERFLOW,), None, "ping, pong"),
    "huge_frame": Crash((OVERFLOW,), "take_a_huge_frame"),
    "no_gil": Crash(("no-gil", NULL), "raise_in_python", "PyErr_SetString"),
    "no_thread_state+handler": Crash(
        ("no-gil", NULL), "raise_in_python", "PyErr_SetString", has_python_frame=False
    ),
    "fatal_error_without_the_gil": Crash(("no-gil", "abort"), None, "was called without"),
    "throw_standard": Crash((CXX, "abort"), "throw_standard", "std::out_of_range: shelf 9 of 3"),
    "throw_own+handler": Crash((CXX, "abort"), "throw_own", "shop::OutOfStock: no scones are left"),
    "throw_again": Crash((CXX, "abort"), "throw_again", "std::runtime_error: from another thread"),
    "abort_after_catching": Crash(("abort",), "abort_after_catching"),
    "failed_assert": Crash(("abort",), "check_stock", "`stock > 0' failed"),
    "double_free+handler": Crash(("abort",), "free_twice", "double free"),
    "fatal_error": Crash(("abort",), "give_up", "the ledger is lost"),
    "formatted_fatal_error": Crash(("abort",), "give_up_on", "order 1042 is lost"),
    "fatal_error_by_ctypes": Crash(("abort",), None, "told by Python code"),
    "truncated_file+handler": Crash(("bus-error",), None, "prices.bin"),
    "division+handler": Crash(("signal",), "divide"),
    "own_signal": Crash(("signal",), None, "from the process itself"),
    "file_too_large": Crash(("signal",), None, "Limit of file size"),
    "at_exit": Crash((NULL, "finalization"), "write_to", has_python_frame=False),
    "in_a_destructor": Crash((NULL, "finalization"), "write_to"),
    "sent_signal": Crash((), None),
    "sent_signal+handler": Crash((), None),
}


def build(interpreter, folder, *, stripped):
    """A stripped build is also optimised, as a released one is."""
    flags = ["-O2", "-s"] if stripped else []
    folder.mkdir(exist_ok=True)
    interpreter.build_extension("crashes", folder, *flags)
    source = FIXTURES / "extensions/throwers.cpp"
    run(["g++", "-shared", "-fPIC", "-g", *flags, source, "-o", folder / "throwers.so"])
    return folder


def check_crash(core, expected):
    findings = obhead_json("report", core, status=bool(expected.kinds))["findings"]
    assert tuple(each["kind"] for each in findings) == expected.kinds
    if not findings:
        return
    first = findings[0]
    assert expected.said in first["summary"]
    assert expected.address in (None, first.get("address"))
    assert first.get("message", "") in core.with_suffix(".stderr").read_text()
    if "message" in first:
        assert first["message"][:12] not in obhead("report", core, "--redact", status=1).stdout
    functions = [frame["function"] for frame in first["frames"]]
    assert expected.function in (None, *functions), functions
    python = [frame for frame in first["frames"] if not frame.get("native")]
    assert bool(python) == expected.has_python_frame
    for frame in python[:1]:
        assert core.stem.startswith(frame["function"])
        assert frame["source"] == SOURCE[frame["line"] - 1].strip()


def check_all(start, interpreter, folder, *, stripped):
    libraries = build(interpreter, folder / "libraries", stripped=stripped)
    if stripped:
        interpreter = interpreter.stripped_copy(folder / "python")
    process = start(interpreter, "crashing", libraries, *CRASHES)
    cases = {way: way for way in CRASHES}
    check_each(cases, lambda way: check_crash(process.folder / f"{way}.core", CRASHES[way]))


@pytest.mark.needs_dwarf
@pytest.mark.interpreters("3.12")
def test_each_cause(start, interpreter, tmp_path):
    check_all(start, interpreter, tmp_path, stripped=False)


@pytest.mark.needs_dwarf
@pytest.mark.interpreters("debian")
def test_each_cause_stripped(start, interpreter, tmp_path):
    check_all(start, interpreter, tmp_path, stripped=True)


@pytest.mark.long
@pytest.mark.needs_dwarf
@pytest.mark.interpreters("3.9", "3.12", "3.14", "3.14t")
@pytest.mark.parametrize("stripped", [False, True])
def test_each_cause_on_more_pythons(start, interpreter, tmp_path, stripped):
    check_all(start, interpreter, tmp_path, stripped=stripped)


@pytest.mark.interpreters("3.9", "3.12", "debian")
def test_a_crash_on_a_corrupt_object(start, interpreter):
    core = start(interpreter, "inventory", extensions=["blunders"]).core(crashes=True)
    corruption, fault = core.json("report", status=1)["findings"]
    assert (corruption["kind"], corruption["address"]) == ("heap-corruption", core.answers)
    assert "__main__.shelves['south'].boxes[0]" in corruption["evidence"][1]
    assert corruption["next"] == f"obhead verify {core}"
    assert fault["kind"] in (NULL, BAD)


@pytest.mark.interpreters("default")
def test_many_cores_are_grouped_by_cause(start, interpreter, tmp_path):
    build(interpreter, tmp_path, stripped=False)
    ways = ["null", "null+handler", "overflow", "throw_standard", "sent_signal"]
    folders = [start(interpreter, "crashing", tmp_path, *ways).folder for _ in range(2)]
    cores = [str(folder / f"{way}.core") for folder in folders for way in ways]
    (tmp_path / "bad").write_text("no core")
    answer = obhead_json("report", tmp_path / "bad", *cores, status=1)
    assert {group["signature"]: group["targets"] for group in answer["groups"]} == {
        "null-dereference in write_to < crashing.py:null": [*cores[0:2], *cores[5:7]],
        "stack-overflow in ping > pong": cores[2::5],
        "cxx-exception std::out_of_range in shop::refuse<…> < throw_standard"
        " < crashing.py:throw_standard": cores[3::5],
        "no findings": cores[4::5],
    }
    assert [each["target"] for each in answer["unread"]] == [str(tmp_path / "bad")]
    assert obhead(*cores, status=1).stdout.startswith("4 targets: null-dereference")
    assert not obhead_json(cores[4], tmp_path / "bad", status=3)["complete"]
    obhead(tmp_path / "bad", tmp_path / "missing", status=2)

    stack = obhead(*shlex.split(answer["groups"][1]["next"])[1:]).stdout
    assert "shop::refuse<std::out_of_range>" in stack and not re.search(r"\b_Z", stack)

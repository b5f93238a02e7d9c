"""Built-in layouts, against the DWARF of the very build that they stand in for."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import conda, interpreters, references
from harness.cores import offset_in_core, segments
from harness.interpreters import Interpreter
from harness.needs import require_programs
from harness.places import UnavailableError
from harness.runners import obhead, obhead_json

pytestmark = pytest.mark.needs_dwarf  # These strip their interpreters themselves.

USUAL = [name for name, entry in interpreters.LISTED.items() if not entry.get("unseen")]
USUAL.remove("3.12-shared")
UNSEEN = ["3.10.0", "3.11.0", "3.11.7", "3.12.0", "3.12.7", "3.13.1", "3.13.7", "3.13.2t"]
UNSEEN += ["3.14.0", "3.14.4", "3.14.0t"]


def fields_of(answer):
    """Of a landmark, which may be a whole struct, only the start matters."""
    return {
        field["name"]: (
            field["offset"],
            "landmarks" in field["name"] or field["size"],
            field.get("bit_shift"),
            field.get("bit_width"),
        )
        for field in answer["fields"]
    }


def rows_of(header):
    """Without the meanings, where only symbols can name a function."""
    return [(row["offset"], row["size"], row["name"], row.get("raw")) for row in header["fields"]]


def test_unseen_releases_are_no_references():
    used = {each["version"] for each in references.LISTED["references"] if "platform" not in each}
    assert not used & {name.rstrip("t") for name in UNSEEN}


@pytest.mark.interpreters(*USUAL, *UNSEEN)
def test_fields_and_answers_are_those_from_dwarf(interpreter, start, tmp_path):
    process = start(interpreter.stripped_copy(tmp_path), "every_kind")
    proved = process.json("info", "--fields")
    assert proved["layout_source"] == "built-in"
    assert proved["python"] == interpreter.evaluate("sys.version.split()[0]")
    true = start(interpreter, "every_kind").json("info", "--fields")
    assert true["layout_source"] == "dwarf"
    assert fields_of(true).items() - fields_of(proved).items() == set()

    if not interpreter.name.startswith("debian"):  # Its DWARF is in another file.
        with_dwarf = "--debug-file", interpreter.binary
        questions = [["heap"], ["stack", "--locals"], ["tasks"], ["attrs", "builtins.int"]]
        for question in questions[:2] + questions[2 + (interpreter.version < (3,)) :]:
            ours, true = (process.json(*question, *more) for more in ((), with_dwarf))
            # Before 3.7, only a symbol leads to the collector's flag.
            if question[0] == "stack" and interpreter.version < (3, 7):
                true["threads"] = [{**each, "collecting": None} for each in true["threads"]]
            assert ours == true
        for address in process.answers["objects"]:
            ours, true = (process.json("header", address, *more) for more in ((), with_dwarf))
            assert rows_of(ours) == rows_of(true)


@pytest.mark.interpreters("3.14.0")
def test_info_lists_what_moved(interpreter, start, tmp_path):
    process = start(interpreter.stripped_copy(tmp_path), "shop")
    proofs = {field["name"]: field["proof"] for field in process.json("info")["fields"]}
    assert proofs["interpreter_state.modules"] == "moved"
    assert "object.type" not in proofs
    assert "built-in: Python 3.14." in process.text("info")


@pytest.mark.interpreters("debian")
def test_debian_without_its_debug_file(target, tmp_path):
    hidden = {"OBHEAD_DEBUG_DIRS": "", "XDG_CACHE_HOME": str(tmp_path)}
    assert target.json("info", environment=hidden)["layout_source"] == "built-in"
    for question in ["attrs", "__main__.order"], ["stack"], ["find", "Order"]:
        assert target.json(*question, environment=hidden) == target.json(*question)


@pytest.mark.interpreters("3.12")
def test_debug_info_of_the_interpreter_alone(interpreter, start, tmp_path):
    process = start(interpreter.stripped_copy(tmp_path), "every_kind")
    with_dwarf = "--debug-file", interpreter.binary
    assert process.json("info", *with_dwarf)["layout_source"] == "dwarf"
    assert len(process.json("tasks", *with_dwarf)["tasks"]) == 1


@pytest.mark.interpreters("3.12")
@pytest.mark.parametrize(
    ("version", "cause"),
    [
        (0x036300F0, "no built-in layout for Python 3.99.0"),
        (0x030C00A1, "no built-in layout for Python 3.12.0a1"),
        (0x030B05F0, "does not fit"),
        (0x030D05F0, "does not fit"),
    ],
)
def test_unknown_or_false_version_is_refused(interpreter, start, tmp_path, version, cause):
    copy = interpreter.stripped_copy(tmp_path)
    copy.claim_version(version)
    message = start(copy, "shop").error("attrs", "__main__.order")
    assert cause in message
    assert "python3-dbg" in message


@pytest.mark.interpreters("3.10", "3.12", "3.14.0")
def test_a_core_that_is_cut_short(interpreter, start, tmp_path):
    """In these the types come first, then the objects, and the C stack last."""
    core = start(interpreter.stripped_copy(tmp_path), "shop").core()

    def offsets():
        return {each["name"]: each["offset"] for each in core.json("info", "--fields")["fields"]}

    def cut(size):
        os.truncate(core.path, size)
        assert {name for name, at in offsets().items() if at not in (true[name], None)} == set()

    true = offsets()
    metatype = core.json("print", "builtins.type")["object"]["address"]
    mro = core.word(int(metatype, 16) + true["type.mro"])
    if mro < int(metatype, 16):
        raise UnavailableError("they need a limit on the stack, as `ulimit -s 8192` sets")
    writable = [each for each in segments(core.path.read_bytes()) if each.size and each.flags & 2]

    cut(writable[-1].offset)
    assert len(core.json("stack", status=(0, 3))["threads"]) == 1
    cut(offset_in_core(core.path, mro))
    assert core.json("print", metatype, status=(0, 3))["object"]["repr"] == "<class 'type'>"
    assert "truncated" in core.error("print", "__main__.order")
    os.truncate(core.path, offset_in_core(core.path, int(metatype, 16)))
    assert "get a complete core" in core.error("info")


@pytest.mark.interpreters("3.12")
def test_a_snapshot_is_saved_though_no_layout_is_known(interpreter, start, tmp_path):
    copy = interpreter.stripped_copy(tmp_path)
    copy.claim_version(0x030C00A1)
    snapshot = tmp_path / "snapshot"
    assert not start(copy, "shop").json("snapshot", "-o", snapshot)["has_layout"]
    with_dwarf = "--debug-file", interpreter.binary
    assert obhead("print", snapshot, "__main__.order.id", *with_dwarf).stdout == "1042\n"


def crash_on_aarch64(start, folder, environment, program):
    """Gives the program's answers and its core."""
    require_programs("qemu-aarch64")
    prefix = conda.environment(environment)
    executable = Path(shutil.copy((prefix / "bin/python").resolve(), folder))
    executable.write_bytes(executable.read_bytes().replace(b".debug_info\0", b".no_dwarf__\0"))
    homes = {"PYTHONHOME": str(prefix), "LD_LIBRARY_PATH": str(prefix / "lib")}
    python = Interpreter(environment, (3, 0), executable, environment=homes)
    launcher = ["qemu-aarch64", "-L", str(prefix / "aarch64-conda-linux-gnu/sysroot")]
    process = start(python, program, launcher=launcher)
    Path(f"/proc/{process.pid}/coredump_filter").write_text("0")  # qemu's own core is of no use.
    process.child.send_signal(signal.SIGABRT)
    process.child.wait(60)
    (core,) = process.folder.glob("qemu_*.core")
    return process.answers, core


@pytest.mark.parametrize(
    ("environment", "origin"),
    [("python-aarch64", "aarch64"), ("python-aarch64-stripped", "x86-64")],
)
def test_aarch64(start, tmp_path, environment, origin):
    """One version has a reference of its own, and the other must do with x86-64's."""
    answers, core = crash_on_aarch64(start, tmp_path, environment, "shop")
    info = obhead_json("info", core)
    assert (info["layout_source"], info["architecture"]) == ("built-in", "aarch64")
    assert info["layout_origin"].endswith(origin)
    assert "unproved" not in json.dumps(info["fields"])
    assert "1042" in obhead("attrs", core, "__main__.order").stdout
    (thread,) = obhead_json("stack", core)["threads"]
    assert thread["frames"][-1]["file"].endswith("shop.py")
    (order,) = obhead_json("find", core, "Order", "--where", "id=1042")["objects"]
    assert order["address"] == answers["order"]


def test_arenas_are_found_where_addresses_are_short(start, tmp_path):
    """Before 3.12 their table is sought by its shape. qemu's addresses have 39 bits."""
    answers, core = crash_on_aarch64(start, tmp_path, "python-aarch64-stripped", "every_kind")
    assert obhead_json("verify", core)["findings"] == []
    (task,) = obhead_json("find", core, "_asyncio.Task")["objects"]
    assert task["address"] == answers["objects"][-1]


@pytest.mark.long
def test_the_set_is_what_the_references_give():
    is_current = references.generate() == references.LAYOUTS.read_text()
    assert is_current, "run `./dev layouts`"

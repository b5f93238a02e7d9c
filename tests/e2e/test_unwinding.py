"""Threads of which only pc and sp are known, against the same core with all its registers."""

import mmap
import os
import re
import signal
import struct
from pathlib import Path

import pytest

from harness import conda
from harness.cores import segments
from harness.interpreters import Interpreter
from harness.needs import require_programs
from harness.places import FIXTURES
from harness.runners import obhead_json, run

PT_NOTE, NT_PRSTATUS, NT_ARM_TLS = 4, 1, 0x401
REGISTERS_OFFSET = 112
KEPT_REGISTERS = {27: (16, 19), 34: (31, 32)}  # by their count: x86-64's, and aarch64's
SOURCE = FIXTURES / "extensions/sleepers.c"
SLEEPERS = re.findall(r"^SLEEPER\((\w+)", SOURCE.read_text(), re.MULTILINE)
UNPROVABLE = {"variable_by_pointer"}  # Neither its prologue nor its call says where its record is.


def forget_registers(core):
    with core.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        (notes,) = (each for each in segments(content) if each.kind == PT_NOTE)
        at = notes.offset
        while at < notes.offset + notes.size:
            name_size, size, kind = struct.unpack_from("=III", content, at)
            at += 12 + (name_size + 3) // 4 * 4
            if kind == NT_PRSTATUS:
                count = (size - REGISTERS_OFFSET) // 8 - 1
                for index in set(range(count)).difference(KEPT_REGISTERS[count]):
                    struct.pack_into("=Q", content, at + REGISTERS_OFFSET + 8 * index, 0)
            elif kind == NT_ARM_TLS:
                content[at : at + size] = bytes(size)
            at += (size + 3) // 4 * 4


def stacks(core):
    threads = obhead_json("stack", core, "--native")["threads"]
    # A wait is read from the registers that these tests erase, and from /proc.
    unrelated = {"wait": None, "state": None, "cpu_seconds": None}
    return {thread["name"]: thread | unrelated for thread in threads}


def native(thread):
    return [frame for frame in thread["frames"] if frame.get("native")]


def compare(core, names):
    """Gives the stacks with all registers, and the names of those that end early without."""
    whole = stacks(core)
    assert set(whole) == set(names)
    assert [name for name, thread in whole.items() if not thread["unwound"]] == []
    forget_registers(core)
    unproved = set()
    for name, thread in stacks(core).items():
        assert thread["id"] == whole[name]["id"]
        if thread["unwound"]:
            assert thread == whole[name], name
        else:
            unproved.add(name)
            assert native(thread) == native(whole[name])[: len(native(thread))], name
    return whole, unproved


def test_threads_are_matched_and_unwound(start, interpreter):
    core = start(interpreter, "sleeping").core()
    assert compare(core.path, core.answers)[1] == set()
    rows = core.json("attrs", "__main__.local")["attributes"]
    assert {row["thread"]["name"]: row["value"]["repr"] for row in rows} == {
        name: repr(name) for name in core.answers
    }


@pytest.mark.interpreters("3.8")  # Its thread states do not record the kernel's id.
def test_threads_are_matched_where_stacks_share_a_mapping(start, interpreter):
    core = start(interpreter, "sleeping", "one mapping").core()
    assert compare(core.path, core.answers)[1] == set()


@pytest.mark.interpreters("default")
@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "gcc -O2 -fno-plt", "clang -O2"])
def test_code_with_frame_pointers(start, interpreter, tmp_path, compiler):
    library = tmp_path / "sleepers.so"
    flags = [
        "-fno-omit-frame-pointer",
        "-fstack-clash-protection",
        "-shared",
        "-fPIC",
        "-Wl,-z,now",
    ]
    run([*compiler.split(), *flags, SOURCE, "-o", library])
    core = start(interpreter, "sleeping", library, *SLEEPERS).core()
    assert compare(core.path, core.answers)[1] == UNPROVABLE


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it fetches an x86-64 linker")
def test_aarch64_with_signed_return_addresses(start, tmp_path):
    require_programs("qemu-aarch64")
    linker = conda.environment("linker-aarch64") / "bin/aarch64-conda-linux-gnu-ld"
    library = tmp_path / "sleepers.so"
    flags = ["-O2", "-fPIC", "-mbranch-protection=standard"]
    run(["clang", "--target=aarch64-linux-gnu", *flags, "-c", SOURCE, "-o", tmp_path / "code.o"])
    run([linker, "-shared", "--eh-frame-hdr", tmp_path / "code.o", "-o", library])
    prefix = conda.environment("python-aarch64")
    root = prefix / "aarch64-conda-linux-gnu/sysroot"
    python = Interpreter("aarch64", (3, 13), prefix / "bin/python")
    launcher = ["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", root]
    launcher += ["-E", f"LD_LIBRARY_PATH={root}/lib64"]  # The core then has the files' real paths.
    process = start(python, "sleeping", library, *SLEEPERS, launcher=launcher)
    Path(f"/proc/{process.pid}/coredump_filter").write_text("0")  # qemu's own core is of no use.
    process.child.send_signal(signal.SIGABRT)
    process.child.wait(60)
    (core,) = process.folder.glob("qemu_*.core")

    whole, unproved = compare(core, process.answers)
    functions = [frame["function"] for frame in native(whole["recursively"])]
    assert functions[:7] == ["recurses"] * 6 + ["sleep_recursively"]
    functions = [frame["function"] for frame in native(whole["in_signal_handler"])]
    assert functions[:4] == ["fixed_frame", None, "raise", "sleep_in_signal_handler"]
    assert unproved == UNPROVABLE


@pytest.mark.interpreters("2.7", "3.10", "3.15")  # 3.15 is built with frame pointers.
def test_a_sleeping_process_and_its_snapshot_agree_with_its_core(start, interpreter, tmp_path):
    library = tmp_path / "sleepers.so"
    run(["gcc", "-O2", "-fno-omit-frame-pointer", "-shared", "-fPIC", SOURCE, "-o", library])
    process = start(interpreter, "sleeping", library, *set(SLEEPERS) - UNPROVABLE)
    live = stacks(process)
    obhead_json("snapshot", process, "-o", tmp_path / "snapshot")
    assert stacks(tmp_path / "snapshot") == live
    for name, thread in stacks(process.core()).items():
        assert live[name]["unwound"], name
        assert live[name]["id"] == thread["id"]
        # A signal that interrupts a system call may move the pc back to restart it.
        assert native(live[name])[1:] == native(thread)[1:], name

"""Cores as they really arrive: compressed, moved, cut short, without notes, from elsewhere."""

import json
import os
import random
import shutil
import signal
import struct
from dataclasses import replace
from pathlib import Path

import pytest

from harness import conda
from harness.cores import FILE_HEADER, offset_in_core
from harness.interpreters import Interpreter
from harness.needs import require_programs
from harness.runners import obhead, obhead_error, obhead_json, run
from harness.situations import assert_reads_parcel, copy_of

pytestmark = [pytest.mark.program("situations"), pytest.mark.kinds("core")]

# 2.7 is in a libpython and has a build id; 3.12 is in its executable and has none.
both_forms = pytest.mark.interpreters("2.7", "3.12")
one = pytest.mark.interpreters("default")
both_writers = pytest.mark.kinds("core", "gcore")

COMPRESSORS = ["zstd", "lz4", "xz", "gzip"]
FILE_NOTE = b"ELIFCORE\0"  # NT_FILE's type and owner
PN_XNUM = 0xFFFF


def dump(process, kind):
    return process.core() if kind == "core" else process.gcore()


def changed_copy(core, folder, change):
    path = folder / "changed"
    path.write_bytes(change(core.path.read_bytes()))
    return replace(core, path=path)


def without_file_note(content):
    assert FILE_NOTE in content
    return content.replace(FILE_NOTE, b"NONECORE\0")


def compress(core, program, path):
    require_programs(program)
    run(["sh", "-c", f'{program} -1 <"$0" >"$1"', core, path])
    return path


def move_to_sysroot(interpreter, root):
    folder = interpreter.executable.parent
    moved = root / folder.relative_to("/")
    moved.parent.mkdir(parents=True)
    return folder.rename(moved)


@one
@pytest.mark.parametrize("program", COMPRESSORS)
def test_compressed(target, tmp_path, program):
    packed = compress(target, program, tmp_path / "core.packed")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    assert_reads_parcel(packed, target.answers, environment={"OBHEAD_TMPDIR": str(scratch)})
    assert not os.listdir(scratch)

    os.truncate(packed, packed.stat().st_size // 2)
    cut = obhead("info", packed, "--json", status=(0, 2))
    assert "truncated" in cut.stderr if cut.returncode else json.loads(cut.stdout)["truncated"]


@one
@pytest.mark.parametrize("program", COMPRESSORS)
def test_damaged_compressed_core_gives_no_answer(target, tmp_path, program):
    """Noise is stored as it is, so only the checksum shows a change to it."""
    noise = random.Random(1).randbytes(1 << 19)
    core = changed_copy(target, tmp_path, lambda content: content + noise)
    packed = compress(core, program, tmp_path / "core.packed")
    content = bytearray(packed.read_bytes())
    place = max(content.find(noise[start : start + 16]) for start in (1 << 18, 3 << 17))
    assert place > 0
    content[place] ^= 0x10
    packed.write_bytes(content)
    assert "cannot decompress" in obhead_error("info", packed)


def test_compressed_file_that_is_no_core(tmp_path):
    assert "not a core file" in obhead_error("info", compress(__file__, "zstd", tmp_path / "c"))


def test_apport_report(tmp_path):
    report = tmp_path / "_usr_bin_python3.12.1000.crash"
    report.write_text("ProblemType: Crash\nArchitecture: amd64\nCoreDump: base64\n H4sICAAAAAAC\n")
    assert "apport-unpack" in obhead_error("info", report)


@both_forms
@both_writers
def test_moved_from_another_machine(interpreter, start, tmp_path, kind):
    copy = copy_of(interpreter, tmp_path / "öpt" / "派森 3")
    files = {copy.executable, copy.binary}
    core = dump(start(copy, "situations"), kind)
    core.path = core.path.rename(core.path.with_name("ядро 1"))
    assert_reads_parcel(core, core.answers)

    moved = move_to_sysroot(copy, tmp_path / "sys root")
    listed = core.error("info").partition("not here: ")[2].partition("; ")[0]
    assert set(listed.split(", ")) == set(map(str, files))
    assert (
        obhead("print", core, "__main__.parcel.weight", "--sysroot", tmp_path / "sys root").stdout
        == "2.5\n"
    )
    assert obhead("print", core, "__main__.parcel.weight", "--sysroot", moved).stdout == "2.5\n"
    if len(files) == 1:
        assert_reads_parcel(core, core.answers, "--exe", moved / copy.executable.name)


@both_forms
@both_writers
def test_binary_of_another_build_is_refused(interpreter, start, tmp_path, kind):
    copy = copy_of(interpreter, tmp_path / "bin")
    binary = copy.binary
    core = dump(start(copy, "situations"), kind)
    assert "does not match" in core.error("info", "--exe", "/usr/bin/python3")
    binary.unlink()
    shutil.copy("/usr/bin/python3", binary)
    message = core.error("attrs", "__main__.parcel")
    assert f"{binary} does not match" in message
    assert "--sysroot" in message


@pytest.mark.parametrize("first_page_is_saved", [True, False])
@pytest.mark.interpreters("debian-debug")
def test_rebuilt_binary_without_a_build_id(interpreter, start, tmp_path, first_page_is_saved):
    """The two builds differ only in the order of two static functions."""
    functions = ["static int one(void) { return 1; }", "static int two(void) { return 2; }"]
    rest = """int (*const table[])(void) = {one, two}; int Py_BytesMain(int, char **);
              int main(int count, char **words) { return Py_BytesMain(count, words); }"""
    library = "/".join(interpreter.evaluate("sysconfig.get_config_vars('LIBPL', 'LDLIBRARY')"))
    library = Path(library).with_suffix(".so")
    for name, order in ("ran", functions), ("rebuilt", functions[::-1]):
        options = ["-pie", "-fPIE", "-Wl,--build-id=none", "-o", tmp_path / name]
        run(["cc", "-xc", "-", "-xnone", library, *options], input="".join([*order, rest]).encode())
    process = start(replace(interpreter, executable=tmp_path / "ran"), "situations")
    Path(f"/proc/{process.pid}/coredump_filter").write_text(
        "0x33" if first_page_is_saved else "0x3"
    )
    core = process.core()
    assert_reads_parcel(core, core.answers)
    assert "does not match" in core.error("info", "--exe", tmp_path / "rebuilt")


@one
def test_unstripped_executable_serves_for_a_stripped_one(interpreter, start, tmp_path):
    stripped = copy_of(interpreter, tmp_path / "bin")
    run(["strip", stripped.executable])
    core = start(stripped, "situations").core()
    assert_reads_parcel(core, core.answers, "--exe", interpreter.executable)


@one
def test_truncated_core_answers_what_it_can(interpreter, start):
    core = start(interpreter, "situations", "large_text").core()
    text = int(core.answers["text"], 16)
    with core.path.open("r+b") as file:
        # The string's pages are moved to the end of the file, so that a cut takes nothing else.
        start_of_text = offset_in_core(core.path, text)
        table, count = FILE_HEADER.unpack(file.read(FILE_HEADER.size))
        for place in range(table, table + 56 * count, 56):
            file.seek(place + 8)
            offset, size = struct.unpack("=Q16xQ", file.read(32))
            if offset <= start_of_text < offset + size:
                file.seek(offset)
                kept = file.read(start_of_text - offset + 2**22)
                end = file.seek(0, os.SEEK_END)
                file.write(kept)
                file.seek(place + 8)
                file.write(struct.pack("=Q", end))
                break
    result = obhead("print", core, hex(text), "--full", "--json", status=3)
    assert json.loads(result.stdout)["complete"] is False
    assert "truncated" in result.stdout + result.stderr
    assert "end'" not in result.stdout


@one
@both_writers
def test_cut_anywhere(target, tmp_path):
    """Each cut gives the right answer, a marked part of it, or the reason for none."""
    whole = target.text("print", "__main__.parcel")
    path = Path(shutil.copy(target.path, tmp_path))
    size = path.stat().st_size
    statuses = set()
    for length in [size - 4096, *range(size * 19 // 20, 0, -size // 20), 4096, 100, 20]:
        os.truncate(path, length)
        result = obhead(
            "print",
            path,
            "__main__.parcel",
            "--exe",
            target.interpreter.executable,
            status=(0, 2, 3),
        )
        statuses.add(result.returncode)
        if result.returncode:
            assert "truncated" in result.stdout + result.stderr, length
        else:
            assert result.stdout == whole
    assert statuses >= {0, 2}


@both_forms
@both_writers
def test_without_the_note_of_files(target, tmp_path):
    assert_reads_parcel(changed_copy(target, tmp_path, without_file_note), target.answers)


@one
def test_more_than_65535_segments(target, tmp_path):
    """As the kernel writes them: the count is at the very end, where truncation loses it."""
    content = bytearray(target.path.read_bytes())
    table, count = FILE_HEADER.unpack_from(content)
    added = 70000
    shift = added * 56
    headers = content[table : table + count * 56]
    for place in range(8, len(headers), 56):
        struct.pack_into("=Q", headers, place, struct.unpack_from("=Q", headers, place)[0] + shift)
    empty = (
        struct.pack("=II6Q", 1, 0, 0, 2**40 + n * 8192, 0, 0, 4096, 4096) for n in range(added)
    )
    content[table : table + count * 56] = headers[:56] + b"".join(empty) + headers[56:]
    struct.pack_into("=Q", content, 40, len(content))
    struct.pack_into("=HHH", content, 56, PN_XNUM, 64, 1)
    path = tmp_path / "core"
    for section_header in struct.pack("=44xI16x", count + added), b"":
        path.write_bytes(content + section_header)
        assert_reads_parcel(path, target.answers)


@one
def test_as_many_mappings_as_the_kernel_allows(interpreter, start):
    process = start(interpreter, "situations", "many_mappings")
    assert len(Path(f"/proc/{process.pid}/maps").read_text().splitlines()) > 65000
    assert_reads_parcel(process, process.answers)
    assert_reads_parcel(process.core(), process.answers)


@pytest.mark.skipif(os.uname().machine == "aarch64", reason="every other test does this")
def test_aarch64(start):
    require_programs("qemu-aarch64")
    prefix = conda.environment("python-aarch64")
    root = prefix / "aarch64-conda-linux-gnu/sysroot"
    python = Interpreter("aarch64", (3, 13), prefix / "bin/python")
    launcher = ["qemu-aarch64", "-L", str(root)]
    process = start(python, "situations", "threads", launcher=launcher)
    # qemu's own core is of no use.
    Path(f"/proc/{process.pid}/coredump_filter").write_text("0")
    process.child.send_signal(signal.SIGABRT)
    process.child.wait(60)
    (core,) = process.folder.glob("qemu_*.core")
    assert "aarch64" in obhead("info", core).stdout
    assert_reads_parcel(core, process.answers)
    assert_reads_parcel(core, process.answers, "--sysroot", root, "--exe", python.executable)


@pytest.mark.parametrize(
    ("identity", "machine", "name"),
    [
        (b"\1\1", b"\4\0\3\0", "32-bit (i386)"),
        (b"\2\2", b"\0\4\0\x16", "big-endian (s390)"),
        (b"\2\1", b"\4\0\xf3\0", "RISC-V"),
    ],
)
def test_other_architectures_are_refused_by_name(tmp_path, identity, machine, name):
    (tmp_path / "core").write_bytes((b"\x7fELF" + identity).ljust(16, b"\0") + machine + bytes(999))
    assert name in obhead_error("info", tmp_path / "core")


@one
def test_paths_open_no_fifo_or_device(interpreter, start, tmp_path):
    copy = copy_of(interpreter, tmp_path / "bin")
    core = start(copy, "situations").core()
    for make in os.mkfifo, lambda path: path.symlink_to("/dev/zero"):
        copy.executable.unlink()
        make(copy.executable)
        assert "Not a regular file" in core.error("info", timeout=20)


@one
def test_paths_do_not_escape_the_sysroot(interpreter, start, tmp_path):
    copy = copy_of(interpreter, tmp_path / "outside")
    core = start(copy, "situations").core()
    root = tmp_path / "root"
    (root / tmp_path.relative_to("/")).mkdir(parents=True)
    link = root / tmp_path.relative_to("/") / "outside"
    for way_out in tmp_path / "outside", os.path.relpath(tmp_path / "outside", link.parent):
        link.unlink(missing_ok=True)
        link.symlink_to(way_out)
        assert (link / copy.executable.name).exists()
        assert f"not under {root}" in core.error("info", "--sysroot", root)

    path = os.fsencode(copy.executable)
    climbing = os.fsencode(f"../outside/{copy.executable.name}").rjust(len(path), b"/")
    core = changed_copy(core, tmp_path, lambda content: content.replace(path, climbing))
    assert f"not under {root}" in core.error("info", "--sysroot", root)


@one
def test_paths_stay_text(interpreter, start, tmp_path):
    copy = copy_of(interpreter, tmp_path / "bin")
    odd = (tmp_path / "bin").rename(tmp_path / os.fsdecode(b"\x1b[2J\n\xff"))
    process = start(replace(copy, executable=odd / copy.executable.name), "situations")
    assert "\x1b" not in process.text("info")
    assert_reads_parcel(process, process.answers)
    core = process.core()
    assert obhead_json("info", core)["python"].startswith("{}.{}.".format(*interpreter.version))
    shutil.rmtree(odd)
    message = core.error("info")
    assert "\\x1b[2J\\n\\xff" in message
    assert "\x1b" not in message

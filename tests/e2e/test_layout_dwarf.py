"""The compiler is the oracle: offsets equal offsetof(), however the DWARF was written or stored."""

import random
import shutil
import time

import pytest

from harness import shapes
from harness.runners import obhead, obhead_error, obhead_json, run

STYLES = {
    "plain": [],
    "optimised": ["-O2"],
    "lto": ["-O2", "-flto"],
    "compressed": ["-gz"],
    "split": ["-gsplit-dwarf"],
    "type-units": ["-fdebug-types-section"],
    "64-bit-offsets": ["-gdwarf64"],
}


def assert_as_compiled(program, *options, binary=None, **run_options):
    expected = shapes.by_compiler(program)
    assert len(expected) == 10
    answer = obhead_json("layout", binary or program, *expected, *options, **run_options)
    assert shapes.in_answer(answer) == expected


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_offsets_equal_offsetof(tmp_path, compiler, version, style):
    flags = [f"-gdwarf-{version}", *STYLES[style]]
    assert_as_compiled(shapes.build(tmp_path, *flags, compiler=compiler))


def test_every_compiler_spells_types_alike(tmp_path):
    gcc = shapes.build(tmp_path, "-gdwarf-4")
    clang = shapes.build(tmp_path, "-gdwarf-5", compiler="clang", name="other")
    fields = obhead_json("layout", gcc, "record")["structs"]["record"]["fields"]
    assert [field["type"] for field in fields] == [
        *["char", "double", "void *", "int", "char[5]", "struct point[2][3]"],
        *["unsigned long (*)(const char *, ...)", "int (*)[4]", "const char *const *"],
        "enum {...}",
    ]
    assert obhead_json("layout", gcc, "--check", clang)["differences"] == []


def test_text_shows_padding_unions_and_bits(tmp_path):
    text = obhead("layout", shapes.build(tmp_path), "struct variant", "flags").stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[2:10] == [
        *["0 4 kind int", "4 4 (padding)", "8 8 (anonymous) union {...}", "8 8 whole int64_t"],
        *["8 8 (anonymous) struct {...}", "8 4 low int32_t", "12 4 high int32_t"],
        "16 0 items uint16_t[]",
    ]
    assert lines[15:18] == ["1:3 9 bits second int", "2:4 4 bits (padding)", "3 5 (padding)"]


def test_cpp_classes(tmp_path):
    source = """
        namespace outer { namespace {
        struct Base { long first; static int shared; };
        class Derived : public Base { public: char &second; int third; };
        } }
        int use(char c) { outer::Derived d{{1}, c, 2}; return d.third; }"""
    flags = ["-g", "-std=c++17", "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "m.so"]
    run(["g++", *flags], input=source.encode())
    assert shapes.in_answer(obhead_json("layout", tmp_path / "m.so", "Derived")) == {
        "Derived": (24, [("first", 0, 64), ("second", 64, 64), ("third", 128, 32)])
    }


@pytest.mark.parametrize("version", [4, 5])
def test_dwz(tmp_path, version):
    flag = f"-gdwarf-{version}"
    first = shapes.build(tmp_path, flag)
    second = shapes.build(tmp_path, flag, name="second")
    # The side file also holds the types of a package's other programs, under the same names.
    others = [shapes.build(tmp_path, flag, "-DCHANGE_INSERT", name=name) for name in "ab"]
    run(["dwz", "-m", tmp_path / "shared.debug", *others, first, second])
    assert ".gnu_debugaltlink" in run(["readelf", "-SW", first]).stdout
    assert_as_compiled(first)
    assert "inserted" in obhead("layout", others[0], "record").stdout

    (tmp_path / "shared.debug").unlink()
    assert "shared.debug" in obhead_error("layout", second, "record")


def test_split_dwarf_that_moved_or_is_packed_or_lost(tmp_path):
    built = tmp_path / "built"
    built.mkdir()
    shapes.build(built, "-gdwarf-4", "-gsplit-dwarf")
    moved = built.rename(tmp_path / "moved")
    assert_as_compiled(moved / "shapes")

    parts = list(moved.glob("*.dwo"))
    packed = shutil.copy(moved / "shapes", tmp_path / "packed")
    assert ".dwo" in obhead_error("layout", packed, "record")
    run(["dwp", "-o", f"{packed}.dwp", *parts])
    assert_as_compiled(packed)


def test_split_dwarf_of_another_build_is_refused(tmp_path):
    old = shapes.build(tmp_path, "-gsplit-dwarf").rename(tmp_path / "old")
    shapes.build(tmp_path, "-gsplit-dwarf", "-DCHANGE_INSERT")
    assert "another build" in obhead_error("layout", old, "record")


@pytest.mark.parametrize("compression", ["none", "zlib", "zlib-gnu"])
@pytest.mark.parametrize("way", ["build-id", "debuglink", "option", "itself"])
def test_separate_debug_file(tmp_path, way, compression):
    program = shapes.build(tmp_path, "-Wl,--build-id=0xabcdef0123456789")
    debug = tmp_path / (".build-id/ab/cdef0123456789.debug" if way == "build-id" else "shapes.dbg")
    debug.parent.mkdir(parents=True, exist_ok=True)
    keep = ["--only-keep-debug", f"--compress-debug-sections={compression}"]
    run(["objcopy", *keep, program, debug])
    run(["strip", program])
    assert str(program) in obhead_error("layout", program, "record")

    if way == "debuglink":
        run(["objcopy", f"--add-gnu-debuglink={debug}", program])
    assert_as_compiled(
        program,
        *(["--debug-file", debug] if way == "option" else []),
        binary=debug if way == "itself" else program,
        environment={"OBHEAD_DEBUG_DIRS": str(tmp_path)},
    )


def test_bad_input(tmp_path):
    program = shapes.build(tmp_path)
    assert "did you mean record" in obhead_error("layout", program, "recrod")
    assert "No such file" in obhead_error("layout", tmp_path / "nothing")
    assert "directory" in obhead_error("layout", tmp_path)
    (tmp_path / "shim").write_text("#!/bin/sh\nexec python3\n")
    assert "sys.executable" in obhead_error("layout", tmp_path / "shim")
    run(["gcc", "-g", "-c", shapes.SOURCES[0], "-o", tmp_path / "shapes.o"])
    assert "shapes.o" in obhead_error("layout", tmp_path / "shapes.o", "record")


@pytest.mark.parametrize("rounds", [40, pytest.param(2000, marks=pytest.mark.long)])
def test_damaged_dwarf_never_crashes(tmp_path, rounds):
    program = shapes.build(tmp_path)
    whole = program.read_bytes()
    headers = run(["objdump", "-h", program]).stdout.split()
    at = headers.index(".debug_info")
    size, start = int(headers[at + 1], 16), int(headers[at + 4], 16)
    generator = random.Random(5)
    statuses = set()
    for _ in range(rounds):
        damaged = bytearray(whole)
        for _ in range(generator.randint(1, 4)):
            damaged[start + generator.randrange(size)] = generator.randrange(256)
        program.write_bytes(damaged)
        statuses.add(obhead("layout", program, status=(0, 2), timeout=20).returncode)
    assert statuses == {0, 2}


class TestCache:
    @pytest.fixture
    def cache(self, tmp_path, monkeypatch):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        return tmp_path / "cache/obhead"

    @staticmethod
    def settled(program):
        """A file that has only just been written is not cached."""
        time.sleep(0.05)
        return program

    def test_a_hit_needs_no_debug_file(self, tmp_path, cache):
        program = self.settled(shapes.build(tmp_path, "-gsplit-dwarf"))
        assert_as_compiled(program)
        for part in tmp_path.glob("*.dwo"):
            part.unlink()
        assert_as_compiled(program)
        shutil.rmtree(cache)
        assert ".dwo" in obhead_error("layout", program, "record")

    @pytest.mark.parametrize("build_id", ["none", "0x0123456789abcdef"])
    def test_rebuilt_in_place_with_the_same_size_and_time(self, tmp_path, cache, build_id):
        program = self.settled(shapes.build(tmp_path, f"-Wl,--build-id={build_id}"))
        assert "weight" in obhead("layout", program, "record").stdout
        assert list(cache.iterdir())
        run(["touch", "-r", program, tmp_path / "time"])
        program.write_bytes(program.read_bytes().replace(b"weight\0", b"height\0"))
        run(["touch", "-r", tmp_path / "time", program])
        assert "height" in obhead("layout", program, "record").stdout

    def test_damage_costs_only_time(self, tmp_path, cache):
        program = self.settled(shapes.build(tmp_path))
        expected = obhead("layout", program, "record").stdout
        entries = {entry: entry.read_bytes() for entry in cache.iterdir()}
        assert any(b"weight" in whole for whole in entries.values())
        for damage in (
            lambda whole: b"",
            lambda whole: whole[:-9],
            lambda whole: whole.replace(b"weight", b"height"),
        ):
            for entry, whole in entries.items():
                entry.write_bytes(damage(whole))
            assert obhead("layout", program, "record").stdout == expected
            assert {entry: entry.read_bytes() for entry in cache.iterdir()} == entries

    def test_an_unwritable_cache_costs_only_time(self, tmp_path, cache):
        cache.parent.write_text("a file, where the folder should be")
        program = self.settled(shapes.build(tmp_path))
        assert_as_compiled(program)
        assert obhead("layout", program).stderr == ""

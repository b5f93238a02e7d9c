"""Programs, debug information and debuggers that are made in less usual ways."""

import shutil
from dataclasses import replace

import pytest

from harness import conda, shapes
from harness.places import BUILD, FIXTURES
from harness.runners import gdb, obhead, obhead_json, run
from harness.situations import assert_reads_parcel

PROGRAM = """
import fixture
class Parcel:
    pass
parcel = Parcel()
parcel.weight, parcel.stops = 2.5, ["here", "there"]
fixture.pause({"address": fixture.address(parcel), "stops": repr(parcel.stops)})
"""


@pytest.mark.interpreters("debian", "debian-debug")
@pytest.mark.parametrize("exported", [[], ["-Wl,--export-dynamic-symbol=PyType_Ready"]], ids=len)
def test_a_static_libpython_that_is_not_exported(interpreter, start, tmp_path, exported):
    folder, name, others = interpreter.evaluate(
        "sysconfig.get_config_vars('LIBPL', 'LIBRARY', 'MODLIBS')"
    )
    host = tmp_path / "server"
    libraries = [f"{folder}/{name}", "-no-pie", *exported, *others.split(), "-lm"]
    run(["cc", "-isystem", interpreter.include, FIXTURES / "hosts/embed.c", *libraries, "-o", host])
    (tmp_path / "parcel.py").write_text(PROGRAM)
    process = start(replace(interpreter, executable=host), tmp_path / "parcel.py")
    assert_reads_parcel(process, process.answers)
    assert process.json("find", "Parcel")["count"] == 1
    (thread,) = process.json("stack")["threads"]
    assert [frame["function"] for frame in thread["frames"]] == ["pause", "<module>"]
    assert obhead_json("layout", host, "PyListObject")["structs"]["PyListObject"]["size"] == 40

    obhead("snapshot", process, "-o", tmp_path / "snapshot")
    assert_reads_parcel(process.core(), process.answers)
    host.unlink()
    assert_reads_parcel(tmp_path / "snapshot", process.answers)


@pytest.mark.parametrize("more", ["-gdwarf-4", "-gdwarf-5", "-gz"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_split_dwarf_with_type_units(tmp_path, compiler, more):
    program = shapes.build(
        tmp_path, "-gsplit-dwarf", "-fdebug-types-section", more, compiler=compiler
    )
    expected = shapes.by_compiler(program)
    assert shapes.in_answer(obhead_json("layout", program, *expected)) == expected
    if more == "-gdwarf-4":
        (tmp_path / "packed").mkdir()
        packed = shutil.copy(program, tmp_path / "packed")
        run(["dwp", "-o", f"{packed}.dwp", *tmp_path.glob("*.dwo")])
        for part in tmp_path.glob("*.dwo"):
            part.unlink()
        assert shapes.in_answer(obhead_json("layout", packed, *expected)) == expected


def test_gdb_12_is_told_in_one_sentence():
    loader = BUILD / "gdb-plugin/obhead-gdb.py"
    done = gdb("-ix", loader, "-ex", "print 1", program=conda.environment("gdb-12") / "bin/gdb")
    (sentence,) = done.stderr.splitlines()
    assert sentence.startswith("obhead needs GDB 13 or later")
    assert "this is GDB 12." in sentence
    assert done.stdout == "$1 = 1\n"

"""The layout command on interpreters and their extensions, and --layout on stripped copies."""

import json

import pytest

from harness.interpreters import find as other
from harness.runners import obhead, obhead_error, obhead_json, run

STABLE = "-DPy_LIMITED_API=0x03060000"

pytestmark = pytest.mark.needs_dwarf


@pytest.fixture
def python(interpreter):
    return interpreter


def test_object_model_agrees_with_the_interpreter(python):
    answer = obhead_json("layout", python.executable)
    structs, summary = answer["structs"], answer["summary"]
    types = {"PyObject": "object", "PyHeapTypeObject": "type", "PyListObject": "list"}
    sizes = python.evaluate(f"[kind.__basicsize__ for kind in ({', '.join(types.values())})]")
    assert [structs[name]["size"] for name in types] == sizes
    assert summary["header_size"] == sizes[0]
    assert summary["gc_head_size"] == python.evaluate("sys.getsizeof([]) - [].__sizeof__()")
    assert summary["free_threaded"] == python.free_threaded
    flags = python.evaluate("type('Plain', (object,), {}).__flags__") * (python.version > (3, 0))
    assert summary["instance_dict"] == (
        "inline" if flags & 1 << 2 else "managed" if flags & 1 << 4 else "offset"
    )


def test_a_saved_layout_serves_a_stripped_copy(python, start, tmp_path):
    saved = tmp_path / "layout.json"
    obhead("layout", python.executable, "--save", saved)
    assert obhead_json("layout", python.binary, "--check", saved)["compared"] > 50
    content = json.loads(saved.read_text())
    known = content["structs"] | content["module_structs"]
    assert "arrayobject" in known
    assert ("TaskObj" in known) == (python.version > (3, 0))

    target = start(python.stripped_copy(tmp_path / "stripped"), "shop")
    assert target.json("info", "--layout", saved)["layout_source"] == "file"
    attributes = target.json("attrs", "__main__.order", "--layout", saved)["attributes"]
    assert [item["value"]["repr"] for item in attributes if item["name"] == "id"] == ["1042"]


@pytest.mark.interpreters("default")
def test_an_unfit_layout_is_refused(python, shared, tmp_path):
    target = shared("live", python, "shop")
    saved = tmp_path / "layout.json"
    obhead("layout", other("3.13").executable, "--save", saved)
    assert "another build" in target.error("info", "--layout", saved)
    obhead("layout", python.executable, "PyObject", "--save", saved)
    assert "does not record" in target.error("info", "--layout", saved)
    obhead("layout", python.executable, "--save", saved)
    saved.write_text(saved.read_text().replace('"tp_basicsize"', '"tp_renamed"'))
    assert "no field tp_basicsize" in target.error("info", "--layout", saved)
    assert "--debug-file" in target.error("info", "--layout", python.binary)


@pytest.mark.interpreters.with_args(lambda python: python.version > (3, 0))
def test_an_extension_fits_its_own_interpreter(python, tmp_path):
    module = python.build_extension("counter", tmp_path)
    answer = obhead_json("layout", module, "--check", python.executable)
    assert {"PyObject", "_typeobject", "PyModuleDef"} <= answer["structs"].keys()
    assert not answer["stable_abi"]
    shown = obhead_json("layout", module)["structs"]
    assert "CounterObject" in shown
    assert "PyMethodDef" not in shown


@pytest.mark.interpreters.with_args(lambda python: python.version > (3, 0))
@pytest.mark.parametrize("headers", ["3.6", "3.14"])
def test_a_stable_abi_extension_fits_all_but_free_threaded(python, tmp_path, headers):
    module = other(headers).build_extension("counter", tmp_path, STABLE)
    status = 1 if python.free_threaded else 0
    assert obhead_json("layout", module, "--check", python.executable, status=status)["stable_abi"]


def build_latecomer(python, folder, *flags):
    return python.build_extension("latecomer", folder, "-DPy_LIMITED_API=0x030d0000", *flags)


@pytest.mark.interpreters("3.10", "3.12", "3.13")
def test_an_extension_fails_where_it_cannot_be_imported(python, tmp_path):
    module = build_latecomer(other("3.13"), tmp_path)
    imported = run([python.executable, "-Bc", "import latecomer"], cwd=tmp_path, status=(0, 1))
    assert ("undefined symbol" in imported.stderr) == (python.version < (3, 13))
    for binary in python.executable, without_debug_info(python, tmp_path):
        answer = obhead_json("layout", module, "--check", binary, status=imported.returncode)
        assert [(item["kind"], item["symbols"]) for item in answer["differences"]] == [
            ("symbols", ["PyLong_AsInt"])
        ] * imported.returncode


@pytest.mark.interpreters("default")
def test_a_symbol_may_come_from_a_library(python, tmp_path):
    def library(name, code, *flags):
        output = ["-o", tmp_path / f"lib{name}.so"]
        run(["cc", "-shared", *flags, "-xc", "-", *output], input=code)

    linking = [f"-L{tmp_path}", "-Wl,--no-as-needed,-rpath,$ORIGIN"]
    library("inner", b"int PyLong_AsInt(void) { return 0; }")
    library("outer", b"int unrelated;", *linking, "-linner")
    module = build_latecomer(other("3.13"), tmp_path, *linking, "-louter")
    check = ["layout", module, "--check", python.executable]
    obhead(*check)
    library("inner", b"int unrelated;")
    assert "  PyLong_AsInt\n" in obhead(*check, status=1).stdout
    (tmp_path / "libinner.so").unlink()
    assert "libinner.so" in obhead(*check, status=3).stdout


@pytest.mark.interpreters("3.13")
@pytest.mark.parametrize(
    ("runs_on", "struct", "field"),
    [("3.13t", "PyObject", "ob_type"), ("3.12", "PyTypeObject", "tp_versions_used")],
)
def test_an_extension_for_another_build_is_caught(python, tmp_path, runs_on, struct, field):
    module = python.build_extension("counter", tmp_path)
    answer = obhead_json("layout", module, "--check", other(runs_on).executable, status=1)
    assert (struct, field) in {(item["struct"], item["field"]) for item in answer["differences"]}
    assert "rebuild" in obhead("layout", other(runs_on).binary, "--check", module, status=1).stdout


@pytest.mark.interpreters("3.10")
@pytest.mark.parametrize("flag", ["-gdwarf-4", "-gdwarf-5", "-gz"])
def test_other_headers_are_caught_where_every_struct_agrees(python, tmp_path, flag):
    module = python.build_extension("counter", tmp_path, flag)
    misnamed = module.rename(tmp_path / "counter.cpython-311-any.so")
    saved = tmp_path / "layout.json"
    obhead("layout", other("3.11").executable, "--save", saved)

    def verdict(baseline):
        (only,) = obhead_json("layout", misnamed, "--check", baseline, status=1)["differences"]
        return only["kind"], only["evidence"], only["extension"], only["interpreter"]

    assert verdict(other("3.11").executable) == ("version", "headers", "3.10", "3.11")
    assert verdict(saved) == ("version", "headers", "3.10", "3.11")
    assert verdict(python.executable) == ("version", "name", "3.11", "3.10")


def without_debug_info(python, folder):
    copy = folder / "python"
    links = ["-R.note.gnu.build-id", "-R.gnu_debuglink"]
    run(["strip", *links, python.binary, "-o", copy])
    return copy


@pytest.mark.interpreters.with_args(lambda python: python.version > (3, 0))
def test_a_stripped_interpreter_has_its_public_structs(python, tmp_path):
    stripped = without_debug_info(python, tmp_path)
    shown = obhead_json("layout", stripped)
    assert shown["built_in"]
    assert {"PyObject", "PyTypeObject", "PyListObject"} <= shown["structs"].keys()
    assert not obhead_json("layout", stripped, *shown["structs"], "--check", python.binary)[
        "differences"
    ]
    module = python.build_extension("counter", tmp_path)
    assert {"PyObject", "_typeobject"} <= obhead_json("layout", module, "--check", stripped)[
        "structs"
    ].keys()


@pytest.mark.long
@pytest.mark.parametrize("release", ["3.9.0", "3.10.0", "3.11.0", "3.12.0", "3.13.1", "3.14.0"])
def test_early_releases_have_the_same_public_structs(release, tmp_path):
    python = other(release)
    stripped = without_debug_info(python, tmp_path)
    shown = obhead_json("layout", stripped)["structs"]
    assert obhead_json("layout", stripped, *shown, "--check", python.binary)["compared"] > 5


@pytest.mark.interpreters("3.13t", "2.7")
def test_a_stripped_interpreter_answers_nothing_else(python, tmp_path):
    stripped = without_debug_info(python, tmp_path)
    for more in (["PyThreadState"], ["--save", tmp_path / "saved"], ["--check", python.binary]):
        assert "apt install python3-dbg" in obhead_error("layout", stripped, *more)
    if python.free_threaded:
        module = other("3.13").build_extension("counter", tmp_path)
        answer = obhead_json("layout", module, "--check", stripped, status=1)
        assert "ob_type" in {item["field"] for item in answer["differences"]}


@pytest.mark.interpreters("debian")
def test_an_interpreters_debug_file_alone(python, shared, tmp_path):
    debug_file = shared("live", python, "shop").json("info")["layout_origin"]
    assert obhead_json("layout", debug_file) == obhead_json("layout", python.executable)
    hidden = {"OBHEAD_DEBUG_DIRS": "", "XDG_CACHE_HOME": str(tmp_path)}
    assert obhead_json("layout", python.executable, environment=hidden)["built_in"]

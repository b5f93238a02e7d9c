"""`header` and `attrs` on the instances of C types."""

import pytest

from harness import conda
from harness.places import FIXTURES
from harness.runners import run

pytestmark = pytest.mark.program("extended", extensions=["specimens"])
live = pytest.mark.kinds("live")
few = pytest.mark.interpreters("2.7", "3.12", "3.14t")


def fields_of(answer):
    return {field["name"]: field for field in answer["fields"]}


def check_members_in_header(fields, members):
    """A C field shows its number or its text, and a pointer to an object shows that object."""
    special = {"no_string": "0x0", "no_object": "0x0", "unset": "0x0", "a_bool": "1"}
    for name, expected in members.items():
        if name in special:
            assert fields[name]["value"] == special[name]
        elif name == "a_char":
            assert "'q'" in fields[name]["value"]
        elif name == "in_place":
            assert fields[name]["value"].startswith("'right here\\x00")
        elif name != "nothing":
            assert expected[1].rstrip("L") in (fields[name]["raw"], fields[name].get("meaning"))


@live
def test_attrs_decodes_every_member_code(target):
    rows = target.json("attrs", "__main__.record")["attributes"]
    shown = {
        row["name"]: row["value"] and [row["value"]["type"], row["value"]["repr"]]
        for row in rows
        if row["storage"] == "member"
    }
    assert shown == target.answers["members"]


@live
def test_header_finds_the_real_struct(target):
    answer = target.json("header", "__main__.record")
    fields = fields_of(answer)
    assert answer["struct"] == "RecordObject"
    check_members_in_header(fields, target.answers["members"])
    assert fields["hidden"]["object"]["repr"] == "(40, 2)"
    assert [fields[name]["raw"] for name in ("corner.y", "is_open", "level")] == ["-4", "1", "5"]
    assert "(unknown)" not in fields


@few
@pytest.mark.kinds("core", "gcore")
def test_cores(target):
    check_members_in_header(
        fields_of(target.json("header", "__main__.record")), target.answers["members"]
    )
    slots = {slot["name"]: slot for slot in target.json("type", "__main__.child")["slots"]}
    assert slots["mp_subscript"]["function"] == "record_subscript"
    assert slots["sq_length"]["calls"][0]["line"] == target.answers["lines"]["__len__"]


@few
def test_fields_from_dwarf_are_listed_printed_and_followed(target):
    rows = target.json("attrs", "__main__.heir")["attributes"]
    fields = {row["name"]: row for row in rows if row["storage"] == "field"}
    assert fields["hidden"]["value"]["repr"] == "(40, 2)"
    assert fields.keys().isdisjoint(target.answers["members"])
    assert target.word(int(fields["hidden"]["location"], 16)) == int(
        fields["hidden"]["value"]["address"], 16
    )
    assert "hidden=(40, 2)" in target.text("print", "__main__.record")
    for path, expected in {
        "hidden[0]": "40",
        "<hidden>[1]": "2",
        "corner.y": "-4",
        "<level>": "5",
    }.items():
        assert target.json("print", f"__main__.record.{path}")["object"]["repr"] == expected
    assert target.text("print", "__main__.opaque").startswith("<specimens.")
    assert "write __main__.record.<level>" in target.error("print", "__main__.record.level")


@live
def test_a_subclass_starts_as_its_base(target):
    answer = target.json("header", "__main__.heir")
    assert answer["struct"] == "RecordObject"
    assert fields_of(answer)["hidden"]["object"]["repr"] == "(40, 2)"


@live
@pytest.mark.interpreters.with_args(lambda python: python.version >= (3,))
def test_heap_type_among_structs_of_one_size(target):
    answer = target.json("header", "__main__.counter")
    assert answer["struct"] == "CounterObject"
    assert fields_of(answer)["label"]["object"]["repr"] == "'laps'"


@live
@few
def test_a_size_alone_is_no_proof(target):
    answer = target.json("header", "__main__.shapeless")
    assert (answer["struct"], answer["struct_candidates"]) == ("PyObject", ["RecordObject"])
    assert "(unknown)" in fields_of(answer)
    assert "name it with --as" in target.text("header", "__main__.opaque")


@live
@few
def test_members_names_are_proof(target):
    assert target.json("header", "__main__.point")["struct"] == "point"


@live
@few
def test_a_type_without_a_struct_shows_its_bases(target):
    answer = target.json("header", "__main__.longer")
    assert (answer["struct"], answer["struct_candidates"]) == ("RecordObject", [])
    assert [field["name"] for field in answer["fields"]].count("(unknown)") == 1


@live
@few
def test_as(target):
    fields = fields_of(target.json("header", "__main__.opaque", "--as", "opaque"))
    assert (fields["first"]["raw"], fields["second"]["object"]["repr"]) == ("99", "[5, 6]")
    # Python 2's headers spell its fields out, so only the interpreter's DWARF has this struct.
    if target.interpreter.version >= (3,) or not target.interpreter.stripped:
        as_var_object = target.json("header", "__main__.opaque", "--as", "PyVarObject")
        assert "ob_size" in fields_of(as_var_object)
    assert "has room for" in target.error("header", "__main__.opaque", "--as", "RecordObject")
    assert "specimens.so defines no" in target.error("header", "__main__.opaque", "--as", "nope")


@live
def test_the_interpreters_types_that_have_no_kind(target):
    iterator = fields_of(target.json("header", "__main__.iterator"))
    assert iterator["it_seq"]["object"]["repr"] == "[7, 8, 9]"
    repeat = fields_of(target.json("header", "__main__.repeat"))
    if target.interpreter.stripped:
        assert "(unknown)" in repeat
    else:
        assert repeat["cnt"]["raw"] == "31"


@live
@few
def test_header_names_the_flags_of_a_type(target):
    flags = fields_of(target.json("header", "__main__.Sized"))["tp_flags"]
    assert "HEAPTYPE | BASETYPE | READY" in flags["meaning"]


@few
def test_stripped_extension(start, interpreter, tmp_path):
    interpreter.build_extension("specimens", tmp_path, "-s")
    path = f"{FIXTURES / 'programs'}:{tmp_path}"
    process = start(interpreter, "extended", environment={"PYTHONPATH": path})
    fields = fields_of(process.json("header", "__main__.record"))
    check_members_in_header(fields, process.answers["members"])
    assert "hidden" not in fields
    assert "no attribute 'hidden'" in process.error("print", "__main__.record.hidden")
    assert "(unknown)" in fields
    assert "specimens.so has no debug info" in process.text("header", "__main__.record")

    [slot] = [row for row in process.json("type", "Record")["slots"] if row["name"] == "tp_init"]
    assert (slot["function"], slot["line"], slot["dunders"]) == (None, None, ["__init__"])
    text = process.text("type", "Record")
    assert f"<specimens.so+{slot['module_offset']:#x}>" in text
    assert "specimens.so has no symbols" in text


@pytest.mark.interpreters("3.10", "3.14t")
def test_cython_classes(start, interpreter, tmp_path):
    source = tmp_path / "particles.c"
    cython = conda.environment("cython") / "bin/cython"
    run([cython, FIXTURES / "extensions/particles.pyx", "-o", source])
    flags = ["-shared", "-fPIC", "-g", "-isystem", interpreter.include]
    run(["cc", *flags, source, "-o", tmp_path / "particles.so"])
    path = f"{FIXTURES / 'programs'}:{tmp_path}"
    process = start(interpreter, "particle", environment={"PYTHONPATH": path})

    fields = fields_of(process.json("header", "__main__.particle"))
    assert (fields["mass"]["raw"], fields["charge"]["raw"]) == ("1.5", "-2")
    assert fields["trail"]["object"]["repr"] == "[3, 4]"
    assert "metres" in fields_of(process.json("header", "__main__.length"))
    assert "items" in fields_of(process.json("header", "__main__.count"))

    def printed(path):
        return process.json("print", f"__main__.{path}")["object"]["repr"]

    inherited = "mass=1.5, charge=-2, trail=[3, 4], place={x=5, y=6}, hits=[0, 0, 7], label='muon'"
    assert printed("particle") == f"particles.Particle({inherited})"
    assert printed("ion") == f"particles.Ion({inherited}, element=None)"
    paths = {"mass": "1.5", "trail[1]": "4", "place.y": "6", "hits[-1]": "7", "element": "None"}
    assert {path: printed(f"ion.{path}") for path in paths} == paths
    assert "within its length of 3" in process.error("print", "__main__.ion.hits[3]")
    assert "no field 'z'" in process.error("print", "__main__.ion.place.z")
    assert "did you mean 'charge'?" in process.error("print", "__main__.ion.charg")
    rows = process.json("attrs", "__main__.ion")["attributes"]
    [mass], [charge] = ([row for row in rows if row["name"] == name] for name in ("mass", "charge"))
    assert (mass["storage"], mass["stored"]["repr"]) == ("descriptor", "1.5")
    assert (charge["storage"], charge["owner"]) == ("field", "particles.Particle")

    answer = process.json("type", "__main__.particle")
    [slot] = [row for row in answer["slots"] if row["name"] == "sq_length"]
    assert slot["function"].endswith("__len__")
    assert (slot["from"], slot["dispatches"]) == ("particles.Particle", False)
    assert [getset["name"] for getset in answer["getsets"]] == ["mass"]

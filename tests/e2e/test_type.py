from pathlib import Path

import pytest

from harness.places import FIXTURES

pytestmark = pytest.mark.program("extended", extensions=["specimens"])
live = pytest.mark.kinds("live")
few = pytest.mark.interpreters("2.7", "3.12", "3.14t")
GENERIC_ALIAS = "genericaliasobject.c"
SOURCE = FIXTURES / "extensions/specimens.c"


def by_name(rows):
    return {row["name"]: row for row in rows}


def assert_is_function(row, name):
    assert row["function"] == name
    assert Path(row["file"]) == SOURCE
    assert f"{name}(" in SOURCE.read_text().splitlines()[row["line"] - 1]


def calls_of(slot):
    return [(call["owner"], call["dunder"], call["line"]) for call in slot["calls"]]


@live
def test_static_type(target):
    answer = target.json("type", "__main__.record")
    assert (answer["name"], answer["origin"]) == ("specimens.Record", "static")
    assert answer["doc"] == "One of everything.\nAnd a second line."
    assert answer["fields"]["tp_basicsize"] == answer["basicsize"]
    slots = by_name(answer["slots"])
    has_buffer_dunder = target.interpreter.version >= (3, 12)
    for name, function, dunders in [
        ("tp_init", "record_init", ["__init__"]),
        ("nb_negative", "record_negative", ["__neg__"]),
        ("sq_length", "record_length", ["__len__"]),
        ("mp_subscript", "record_subscript", ["__getitem__"]),
        ("bf_getbuffer", "record_get_buffer", ["__buffer__"] if has_buffer_dunder else []),
    ]:
        assert_is_function(slots[name], function)
        assert (slots[name]["from"], slots[name]["dunders"]) == ("specimens.Record", dunders)
        assert not slots[name]["dispatches"]
    assert slots["tp_getattro"]["function"] == "PyObject_GenericGetAttr"
    assert slots["tp_getattro"]["dunders"] == ["__getattribute__"]
    assert slots["tp_getattro"]["from"] == slots["tp_dealloc"]["from"] == "object"

    describe, make = answer["methods"]
    assert_is_function(describe, "record_describe")
    assert (make["name"], make["flags"]) == ("make", 0x13)
    level, fixed_level = answer["getsets"]
    assert_is_function(level["get"], "record_get_level")
    assert_is_function(level["set"], "record_set_level")
    assert fixed_level["set"] is None
    members = by_name(answer["members"])
    assert members.keys() == target.answers["members"].keys()
    assert members["a_long"]["read_only"]
    assert not members["an_int"]["read_only"]


@live
@pytest.mark.interpreters.with_args(lambda python: python.version >= (3,))
def test_heap_type_from_a_spec(target):
    answer = target.json("type", "specimens.Counter")
    assert answer["origin"] == "spec"
    slot = by_name(answer["slots"])["am_await"]
    assert_is_function(slot, "counter_await")
    assert slot["dunders"] == ["__await__"]


@live
def test_slots_that_call_python(target):
    lines = target.answers["lines"]
    answer = target.json("type", "__main__.child")
    assert (answer["origin"], answer["metatypes"]) == ("class", ["__main__.Meta", "type"])
    slots = by_name(answer["slots"])
    assert slots["sq_length"]["from"] == "__main__.Sized"
    assert calls_of(slots["sq_length"]) == [("__main__.Sized", "__len__", lines["__len__"])]
    assert slots["sq_length"]["calls"][0]["file"].endswith("/extended.py")
    assert calls_of(slots["tp_richcompare"]) == [
        ("__main__.Child", "__lt__", lines["__lt__"]),
        ("__main__.Sized", "__eq__", lines["__eq__"]),
    ]
    assert calls_of(slots["tp_new"]) == [("__main__.Child", "__new__", lines["__new__"])]
    assert calls_of(slots["nb_negative"]) == [("__main__.Child", "__neg__", None)]
    assert slots["mp_subscript"]["from"] == "specimens.Record"
    assert not slots["mp_subscript"]["calls"]
    assert slots["tp_iternext"]["dunders"] == []

    watched = by_name(target.json("type", "__main__.Watched")["slots"])["tp_getattro"]
    assert watched["dunders"] == ["__getattribute__", "__getattr__"]
    assert calls_of(watched) == [
        ("__main__.Watched", "__getattribute__", lines["__getattribute__"])
    ]


@live
def test_the_interpreters_own_source_lines(target):
    answer = target.json("type", "list")
    slots = by_name(answer["slots"])
    slot = slots["tp_dealloc"]
    if not target.interpreter.stripped:
        assert Path(slots["tp_getattro"]["file"]).name == "object.c"
        files = {Path(row["file"]).name for row in answer["methods"] if row["file"]}
        assert {"listobject.c"} <= files <= {"listobject.c", "listobject.c.h", GENERIC_ALIAS}
        assert (slot["function"], Path(slot["file"]).name) == ("list_dealloc", "listobject.c")
    assert (slot["from"], slot["dunders"]) == ("list", [])


@live
def test_dict_and_shared_keys(target):
    version = target.interpreter.version
    answer = target.json("type", "__main__.sized")
    assert answer["shared_keys"] == (["first", "second"] if version >= (3,) else None)
    kind = target.json("header", "__main__.sized")["dict"]["kind"]
    assert answer["instance_dict"] == kind
    assert target.json("type", "int")["dict_per_interpreter"] == (version >= (3, 12))


@live
@few
def test_text(target):
    text = target.text("type", "__main__.Child")
    line = target.answers["lines"]["__len__"]
    assert f"calls __main__.Sized.__len__ at {FIXTURES}/programs/extended.py:{line}\n" in text
    assert "__main__.Meta, an instance of type, an instance of itself" in text
    assert "HEAPTYPE | BASETYPE" in text
    assert "VARARGS | KEYWORDS | CLASS" in target.text("type", "Record")
    assert "\x1b" not in target.text("type", "__main__.Hostile")

    tree = target.text("type", "__main__.Sized", "--subclasses").splitlines()[-2:]
    assert tree[0].startswith("__main__.Middle ")
    assert tree[1].startswith("└─__main__.Child ")


@live
@few
def test_limits_of_the_tree(target):
    last = target.text("type", "__main__.chain[20]", "--subclasses", "--limit", 9).splitlines()[-1]
    assert last.startswith("90 more rows")
    assert "cut 100 levels down" in target.text(
        "type", "__main__.chain[0]", "--subclasses", status=3
    )
    assert "more; give a whole name" in target.error("type", "Link")


@pytest.mark.interpreters("default")
def test_gdb_gives_what_the_shell_gives(gdb, target):
    in_shell = target.json("type", "Record"), target.json("header", "__main__.record")
    gdb.open(target)
    assert (gdb.json("type Record"), gdb.json("header __main__.record")) == in_shell
    assert gdb.json("type &record_type") == in_shell[0]
    gdb("detach")


@live
@few
def test_a_long_docstring_is_cut_and_no_damage(target):
    answer = target.json("type", "Wordy")
    assert answer["doc_cut"]
    assert set(answer["doc"]) == {"x"}


@live
@few
def test_by_name(target):
    assert target.json("type", "function")["object"]["address"] == target.answers["function"]
    assert target.json("type", "Middle")["name"] == "__main__.Middle"
    assert target.json("type", "__main__.Middle")["name"] == "__main__.Middle"
    message = target.error("type", "Local")
    assert all(address in message for address in target.answers["twins"])
    assert "did you mean Middle?" in target.error("type", "Midle")
    assert "did you mean 'record'?" in target.error("type", "__main__.recort")
    if target.interpreter.version >= (3,):
        assert "mean __main__.make_local.<locals>.Local?" in target.error("type", "__main__.Local")


@live
@pytest.mark.interpreters("2.7")
def test_classic_class(target):
    answer = target.json("type", "__main__.classic")
    assert (answer["name"], answer["metatype"]) == ("__main__.Classic", "classobj")
    assert (answer["origin"], answer["slots"]) == ("classic", [])
    assert by_name(answer["dict"])["colour"]["value"]["repr"] == "'red'"
    assert "no list of subclasses" in target.error("type", "__main__.Classic", "--subclasses")


@live
def test_unready_type(target):
    answer = target.json("type", target.answers["unready"])
    assert (answer["name"], answer["ready"]) == ("specimens.Unready", False)
    assert (answer["metatype"], answer["base"]) == (None, "specimens.Record")
    assert [(slot["name"], slot["from"]) for slot in answer["slots"]] == [
        ("tp_init", "specimens.Unready")
    ]
    assert "Not ready" in target.text("type", target.answers["unready"])


@few
def test_damage_gives_a_marked_partial_answer(start, interpreter):
    process = start(interpreter, "extended", extensions=["specimens"])
    for address in process.resume().values():
        answer = process.json("type", address, status=3)
        assert answer["complete"] is False
        assert "tp_dealloc" in by_name(answer["slots"])
        assert by_name(answer["dict"])["kept"]["value"]["repr"] == "1"
    assert "in a cycle" in process.text("type", process.answers["cycle"], status=3)
    assert "is 0x8, where no type" in process.text("type", process.answers["tp_base"], status=3)

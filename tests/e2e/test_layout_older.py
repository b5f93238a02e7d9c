"""What an earlier obhead saved opens, though the table of fields has grown since."""

import json
import re
import struct

import pytest

from harness.checks import check_each
from harness.cores import SEGMENT, segments
from harness.places import FIXTURES
from harness.runners import obhead_error, obhead_json

pytestmark = [pytest.mark.needs_dwarf, pytest.mark.program("every_kind"), pytest.mark.kinds("live")]
pytestmark += [pytest.mark.interpreters("3.12.7")]

# Never save this again: it stands for the files that users have.
RELEASED = FIXTURES / "saved/format-1-python-3.12.7.json"
PT_NOTE = 4
QUESTIONS = [["print", "__main__.objects"], ["stack", "--locals"], ["tasks"], ["heap"]]


def released():
    """Without what ties it to one build of that release."""
    layout = json.loads(RELEASED.read_bytes())
    layout.pop("build_id", None)
    del layout["code_checksum"]
    return layout


def forget(*names):
    """As if the table had not asked for these."""

    def change(layout):
        assert set(names) <= {*layout["structs"], *layout["module_structs"], *layout["absent"]}
        layout["absent"] = [name for name in layout["absent"] if name not in names]
        for name in names:
            layout["structs"].pop(name, None)
            layout["module_structs"].pop(name, None)

    return change


def respell(layout):
    layout["structs"]["block{leftlink}"] = layout["structs"].pop("BLOCK{rightlink}")


def leave_out(name, *members):
    """As if no field of the table had led into these."""

    def change(layout):
        fields = {field["name"]: field for field in layout["structs"][name]["fields"]}
        for member in members:
            del fields[member]["type_layout"]

    return change


def option(folder, *changes):
    layout = released()
    for change in changes:
        change(layout)
    (folder / "older.json").write_text(json.dumps(layout))
    return "--layout", folder / "older.json"


def test_answers_are_those_from_dwarf(target, tmp_path):
    true = [target.json(*question) for question in QUESTIONS]
    fields = target.json("info", "--fields")["fields"]

    def check(change):
        older = option(tmp_path, change)
        assert [target.json(*question, *older) for question in QUESTIONS] == true
        # A file also has the structs of the modules that this target has not loaded.
        known = target.json("info", "--fields", *older)["fields"]
        assert [field for field in fields if field not in known] == []

    changes = {
        "as it was released": lambda layout: None,
        "a new struct": forget("dequeobject", "pool_header"),
        "a new struct of a module": forget("TaskObj"),
        "a new struct that the build lacks": forget("PyIntObject"),
        "a new spelling": respell,
        "a new first spelling": forget("PyInterpreterState"),
        "a new field within a member": leave_out("PyInterpreterState", "imports", "threads"),
    }
    check_each(changes, check)


def test_a_new_spelling_finds_the_saved_struct(target, tmp_path):
    def move_link(layout):
        block = layout["structs"]["BLOCK{rightlink}"]
        block["size"] += 8
        block["fields"][-1]["offset"] = block["size"] - 8

    def link(*changes):
        fields = target.json("info", "--fields", *option(tmp_path, *changes))["fields"]
        return next(each["offset"] for each in fields if each["name"] == "deque_block.next")

    assert link(move_link, respell) == link() + 8


def test_a_check_takes_it(interpreter, tmp_path):
    _, path = option(tmp_path, forget("dequeobject"))
    assert obhead_json("layout", interpreter.binary, "--check", path)["differences"] == []


def test_with_no_built_in_layout_only_the_new_is_missing(interpreter, start, tmp_path):
    copy = interpreter.stripped_copy(tmp_path)
    copy.claim_version(0x030C00A1)
    process = start(copy, "every_kind")
    whole = option(tmp_path)
    stack = process.json("stack", *whole)
    assert process.text("print", "__main__.objects[1]", *whole) == "deque([1])\n"

    older = option(tmp_path, forget("dequeobject"), leave_out("_obmalloc_state", "mgmt"))
    assert process.json("stack", *older) == stack
    assert process.text("print", "__main__.objects[1]", *older).startswith("<collections.deque at")
    for command, change in [
        ("stack", leave_out("PyInterpreterState", "threads")),
        ("heap", forget("pool_header")),
    ]:
        assert "debug info" in process.error(command, *option(tmp_path, change))


def test_a_snapshot_whose_layout_lacks_structs(target, tmp_path):
    path = tmp_path / "snapshot"
    target.text("snapshot", "-o", path)
    whole = [obhead_json(command, path, *rest) for command, *rest in QUESTIONS]
    content = path.read_bytes()
    for name in b'"BLOCK{rightlink}"', b'"TaskObj"', b'"arena_object"':
        assert name in content
        content = content.replace(name, name.swapcase())
    path.write_bytes(content)
    assert [obhead_json(command, path, *rest) for command, *rest in QUESTIONS] == whole
    path.unlink()


def test_a_snapshot_whose_layout_is_false_is_no_fault_of_an_option(target, tmp_path):
    path = tmp_path / "snapshot"
    target.text("snapshot", "-o", path)
    swapped = {b'"tp_base"': b'"tp_name"', b'"tp_name"': b'"tp_base"'}
    path.write_bytes(re.sub(b"|".join(swapped), lambda name: swapped[name[0]], path.read_bytes()))
    message = obhead_error("stack", path)
    path.unlink()
    assert "does not fit" in message and "give --debug-file" in message
    assert "leave out --layout" not in message


def note(kind, payload):
    header = struct.pack("<III8s", len(b"OBHEAD\0"), len(payload), kind, b"OBHEAD")
    return header + payload + bytes(-len(payload) % 4)


def test_a_snapshot_of_format_1(interpreter, start, tmp_path):
    """Made here from a plain core. Never change these notes: users' snapshots have them."""
    process = start(interpreter.stripped_copy(tmp_path), "every_kind")
    core = process.gcore()
    true = [core.json(*question) for question in QUESTIONS]
    fields = core.json("header", "builtins.int")["fields"]
    function = next(int(field["raw"], 16) for field in fields if field["name"] == "tp_repr")
    with open(f"/proc/{process.pid}/maps") as maps:
        line = next(line for line in maps if line.endswith(f" {process.interpreter.executable}\n"))
    module = int(line.partition("-")[0], 16)
    symbol = struct.pack("<IBxHQQ", 1, 2, 1, function - module, 1)
    added = note(0x4F424C59, json.dumps(released()).encode())
    added += note(0x4F425359, struct.pack("<QQ", module, len(symbol)) + symbol + b"\0carried\0")

    content = bytearray(core.path.read_bytes())
    (notes,) = [each for each in segments(content) if each.kind == PT_NOTE]
    added = content[notes.offset : notes.offset + notes.size] + added
    SEGMENT.pack_into(content, notes.entry, PT_NOTE, 0, len(content), 0, len(added))
    core.path.write_bytes(content + added)

    assert core.json("info")["layout_source"] == "file"
    assert [core.json(*question) for question in QUESTIONS] == true
    assert "carried" in core.text("type", "builtins.int")

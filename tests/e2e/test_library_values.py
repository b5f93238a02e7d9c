import re

import pytest

from harness.checks import assert_same_text, check_each

pytestmark = [pytest.mark.program("library_values"), pytest.mark.kinds("core")]


def printed(target, name):
    return target.json("print", f"__main__.{name}", "--full")["object"]


def test_values_print_as_their_repr(target):
    def check(expected):
        answer = target.json("print", expected["address"], "--full")
        assert_same_text(answer["object"]["repr"], expected["repr"])

    check_each(target.answers, check)


@pytest.mark.interpreters("3.8", "3.14")
def test_a_long_decimal_counts_its_digits_and_is_not_cut_short(start, interpreter):
    target = start(interpreter, "library_values", "sizes")
    holders = [target.json("retained", f"__main__.SIZED[{index}]")["holders"] for index in (0, 1)]
    assert [rows[0]["retained"] for rows in holders] == target.answers
    assert target.text("print", "__main__.SIZED[1]").startswith("<Decimal of 5000 digits…>")


@pytest.mark.interpreters("3.6", "3.12", "3.14t")
def test_an_ordered_dict_that_runs_in_a_circle_is_damage(start, interpreter):
    target = start(interpreter, "circular")
    (finding,) = target.json("verify", status=1)["findings"]
    assert "the keys of an OrderedDict run in a circle" in finding["message"]


def test_wrappers_show_what_they_hold(target):
    def text(name):
        return printed(target, name)["repr"]

    assert text("cell").endswith(": [7]>")
    assert text("error").endswith("KeyError('missing', 2)")
    assert text("alive").endswith(f"to '__main__.Plain' at {printed(target, 'plain')['address']}>")
    assert text("dead").endswith("; dead>")
    exporter = printed(target, "data")["address"]
    assert text("view").endswith(f"10 bytes, format 'B', of the bytearray at {exporter}>")
    assert text("lock").startswith("<unlocked ")
    assert text("held_lock").startswith("<locked ")


def test_state_that_no_attribute_shows_is_not_printed_as_empty(target):
    stream = printed(target, "stream")
    assert stream["repr"] == f"<_io.BytesIO at {stream['address']}>"


def test_named_tuple_fields_are_followed_and_listed(target):
    assert printed(target, "point.x") == printed(target, "point[0]")
    rows = target.json("attrs", "__main__.point")["attributes"]
    stored = {row["name"]: row["stored"]["repr"] for row in rows[:2]}
    assert stored == {"x": "[1]", "y": "2.5"}


def test_attrs_says_when_code_answers_instead(target):
    assert "tp_getattro" in target.json("attrs", "__main__.proxy")["dynamic"]
    assert target.json("attrs", "__main__.plain")["dynamic"] is None


def test_attrs_lists_a_thread_local_for_each_thread(start, interpreter):
    target = start(interpreter, "library_values", "thread")
    rows = target.json("attrs", "__main__.per_thread")["attributes"]
    assert {(row["thread"]["name"], row["name"], row["value"]["repr"]) for row in rows} == {
        ("MainThread", "user", "'ada'"),
        ("MainThread", "depth", "2"),
        ("worker", "user", "'bob'"),
    }
    assert "thread worker" in target.text("attrs", "__main__.per_thread")


def test_a_types_name_for_an_object_gets_a_hint(target):
    address = target.json("type", "deque")["object"]["address"]
    assert f"a type collections.deque at {address}" in target.error("why", "deque")
    assert "did you mean __main__.lock?" in target.error("why", "lock")


def test_entry_that_a_getter_hands_out_is_not_shadowed(target):
    rows = target.json("attrs", "__main__.Plain")["attributes"]
    assert [row["shadowed"] for row in rows if row["name"] == "__module__"] == [False]


def test_shared_objects_say_so(target):
    def shared(path):
        return set(target.json("header", path)["shared"])

    assert "small-int" in shared("__main__.small")
    assert "interned" in shared("__main__.name")
    assert shared("builtins.int") == {"static"}
    assert shared("__main__.large") == shared("__main__.text") == shared("__main__.Plain") == set()
    assert "cached small int" in target.text("attrs", "__main__.small")


@pytest.mark.interpreters("2.7", "3.8", "3.14t")
def test_queues_show_their_length_and_sockets_their_descriptor(shared, interpreter):
    target = shared("live", interpreter, "library_values", "summaries")
    for index, length in enumerate(target.answers["queues"]):
        assert re.match(rf"[\w.]+\(qsize={length}[,)]", printed(target, f"QUEUES[{index}]")["repr"])
    for index, (descriptor, family, kind) in enumerate(target.answers["sockets"]):
        expected = f" fd={descriptor}, family={family}, type={kind}, proto=0>"
        assert expected in printed(target, f"SOCKETS[{index}]")["repr"]
    if interpreter.version >= (3,):
        assert printed(target, "closed")["repr"].startswith("<socket.socket [closed] fd=-1,")
    assert printed(target, "log.name")["repr"] == "'/dev/null'"


@pytest.mark.interpreters("2.7", "3.8", "3.14t")
def test_an_instance_that_is_not_as_its_class_expects_shows_its_attributes(shared, interpreter):
    target = shared("live", interpreter, "library_values", "summaries")
    assert printed(target, "odd_uuid")["repr"].startswith(f"uuid.UUID(int={2**128}")
    assert printed(target, "nameless")["repr"].startswith("_io.TextIOWrapper(encoding=")
    assert "without running code" in target.error("print", "__main__.nameless.name")

"""What `attrs` shows for a C getter is what that getter gives, or nothing."""

import pytest

pytestmark = [pytest.mark.program("getters"), pytest.mark.kinds("core")]


def test_no_getter_is_given_a_wrong_value(target):
    shown = set()
    for holder, expected in target.answers.items():
        for row in target.json("attrs", f"__main__.{holder}", "--all")["attributes"]:
            stored = row.get("stored")
            if not stored or row["shadowed"]:
                continue
            key = "address" if stored["address"] else "repr"
            assert stored[key] == expected[row["name"]][key], (holder, row["name"])
            shown.add((holder, row["name"]))
    assert {("traced", "f_trace"), ("finished", "f_lineno"), ("renamed", "arguments")} <= shown


@pytest.mark.interpreters.with_args(lambda python: python.version >= (3, 6))
def test_a_cleared_traceback_is_no_damage(target):
    (thread,) = target.json("stack")["threads"]
    assert thread["handling"]["value"]["repr"] == "KeyError(1)"
    if target.interpreter.version >= (3, 11):
        assert thread["handling"]["traceback"] == []


@pytest.mark.program("suspended")
@pytest.mark.interpreters("2.7", "3.12")
def test_a_frame_on_no_stack_names_its_variables(target):
    message = target.error("print", "__main__.frame.f_locals['elsewhere']")
    assert message.rstrip().endswith("it has values for reason, detail")

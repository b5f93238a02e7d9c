"""`tasks` against what asyncio says of its own."""

import re

import pytest

from harness.checks import check_each

pytestmark = pytest.mark.interpreters.with_args(lambda python: python.version >= (3,))


def functions(task):
    return [frame["function"] for frame in task["frames"]]


@pytest.mark.kinds("live", "core")
@pytest.mark.parametrize("maker", ["c", "python"])
def test_tasks_are_asyncios_own(shared, kind, interpreter, maker):
    target = shared(kind, interpreter, "tasks", maker)
    listed = target.json("tasks", "--locals")["tasks"]
    by_address = {task["object"]["address"]: task for task in listed}
    expected = dict(target.answers)
    if interpreter.version >= (3, 14) and maker == "c":  # It unlists those that are done.
        expected = {name: task for name, task in expected.items() if task["state"] == "pending"}
    assert len(listed) == len(by_address)
    assert set(by_address) >= {task["address"] for task in expected.values()}
    assert set(by_address) <= {task["address"] for task in target.answers.values()}
    ours = {name: by_address[task["address"]] for name, task in expected.items()}

    def check(name):
        task, theirs = ours[name], expected[name]
        assert (task["name"], task["state"]) == (theirs["name"], theirs["state"])
        assert (task["awaiting"] and task["awaiting"]["address"]) == theirs["awaiting"]
        if name not in ("main", "consume"):  # cr_await does not lead into these.
            assert [[f["function"], f["line"]] for f in task["frames"]] == theirs["frames"]

    check_each({name: name for name in expected}, check)
    assert listed[0] is ours["main"]
    assert ours["main"]["running_in"] == target.pid
    assert functions(ours["main"]) == ["pause", "report", "main"]
    assert functions(ours["consume"]) == ["fetch", "stream", "consume"]
    assert ours["handler 3"]["frames"][1]["locals"]["request"]["repr"] == "{'key': 3}"
    assert [future["address"] for future in ours["fan_out"]["gathering"]] == [
        expected[side]["address"] for side in ("left", "right")
    ]
    if "fail" in ours:
        assert ours["fail"]["exception"]["repr"] == "KeyError('lost')"
        assert ours["fail"]["traceback"][0]["source"] == 'raise KeyError("lost")'


@pytest.mark.interpreters("default")
def test_text_groups_tasks_and_names_what_they_await(shared, interpreter):
    target = shared("live", interpreter, "tasks", "c")
    child = target.answers["child"]
    text = target.text("tasks")
    assert '7 tasks: "Task-2" at ' in text
    assert f'awaiting task "{child["name"]}" at {child["address"]}\n' in text
    assert "awaiting gather() of 2: " in text
    assert "raised KeyError('lost')\n  #0   fail  " in text
    assert target.text("tasks", "--all").count("\nTask ") == len(target.answers) - 1
    assert target.text("print", "__main__.tasks['child']._coro.cr_frame.f_locals['request']") == (
        "{'key': 'child'}\n"
    )


@pytest.mark.kinds("live")
@pytest.mark.program("hung_tasks")
def test_locks_and_queues_are_named(target):
    listed = {task["object"]["address"]: task for task in target.json("tasks")["tasks"]}

    def check(expected):
        address, *lists = expected
        ours = [listed[address][key] for key in ("waiting_for", "entered")]
        assert [[ref["address"] for ref in refs] for refs in ours] == lists

    check_each(target.answers, check)


@pytest.mark.interpreters("default")
@pytest.mark.kinds("live")
@pytest.mark.program("hung_tasks")
def test_text_shows_a_deadlock_and_groups_by_what_is_shared(target):
    def task(name):
        return rf'"Task-\d+" at {target.answers[name][0]}'

    def awaited(name, index=0):
        return target.answers[name][1][index]

    text = target.text("tasks")
    for one, other in ("left first", "right first"), ("right first", "left first"):
        lock = f"asyncio.locks.Lock at {awaited(one)}, entered by {task(other)}"
        assert re.search(f"Task {task(one)}  pending\n  awaiting {lock}\n", text)
    assert re.search(f"3 tasks: .*\n  awaiting asyncio.locks.Event at {awaited('event 0')}\n", text)
    inboxes = ", ".join(awaited(f"get {index}") for index in range(3))
    assert f"awaiting one __main__.Inbox each, at {inboxes}\n" in text
    assert f"Event at {awaited('join')}, for asyncio.queues.Queue at {awaited('join', 1)}\n" in text


@pytest.mark.interpreters("2.7", "3.6", "3.14")
@pytest.mark.kinds("live")
def test_a_program_without_asyncio(target):
    assert target.json("tasks")["tasks"] == []
